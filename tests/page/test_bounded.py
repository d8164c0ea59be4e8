import logging
import subprocess
import sys
import threading
import time

import pytest

from tests.support.rules import config_of, rule
from webmcp_proxy import stamp
from webmcp_proxy.page.parse.side_queues import FOR_HUGE_PAGES, SideQueue, SiteUsage
from webmcp_proxy.side_process import SideProcess


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("executable", "/no/such/python", "No such file"),
        ("executable", "/bin/false", "status 1"),
        ("frozen", True, "no Python"),
    ],
)
def test_without_a_side_process_a_long_page_stays_as_it_came(
    monkeypatch, caplog, name, value, cause
):
    monkeypatch.setattr(FOR_HUGE_PAGES, "process", SideProcess())
    monkeypatch.setattr(sys, name, value, raising=False)
    page = b"<form><input name=q>" + b"<p>text</p>" * 200_000
    with caplog.at_level(logging.WARNING, "webmcp_proxy"):
        assert stamp(page, config_of(rule())) == page
    assert cause in caplog.text


@pytest.mark.skipif(sys.platform == "win32", reason="it cannot fork")
def test_a_forked_worker_gets_threads_of_its_own():
    program = """
import os, signal
from tests.support.servers import run_async
from webmcp_proxy.page.parse.bounded import in_thread
for _ in range(3):
    run_async(in_thread(os.getpid, 0))
if os.fork() == 0:
    signal.alarm(15)
    print(run_async(in_thread(os.getpid, 0)) == os.getpid(), flush=True)
    os._exit(0)
os.wait()
"""
    assert subprocess.check_output([sys.executable, "-c", program]) == b"True\n"


def test_a_site_with_slow_jobs_cannot_hold_up_a_site_with_quick_ones():
    queue, slow, quick, order = SideQueue(), SiteUsage(), SiteUsage(), []
    has_begun, is_queued = threading.Event(), threading.Event()
    jobs = [queue.submit(slow, lambda: (has_begun.set(), is_queued.wait(15), time.sleep(0.5)))]
    has_begun.wait(15)
    for site in (slow, slow, quick, quick, quick):
        jobs.append(queue.submit(site, lambda site=site: order.append(site)))
    assert len(queue) == 5
    is_queued.set()
    for job in jobs:
        job.result(15)
    assert order == [quick, quick, quick, slow, slow]


def test_a_site_that_ended_a_process_gets_another_even_for_jobs_that_wait_already():
    queue, costly, other = SideQueue(quarantine=SideQueue()), SiteUsage(), SiteUsage()
    is_queued = threading.Event()
    queue.submit(costly, lambda: (is_queued.wait(15), costly.quarantine()))
    waiting = queue.submit(costly, threading.get_ident)
    is_queued.set()
    assert waiting.result(15) == queue.submit(costly, threading.get_ident).result(15)
    assert waiting.result() != queue.submit(other, threading.get_ident).result(15)
