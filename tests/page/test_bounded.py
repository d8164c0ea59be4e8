import logging
import subprocess
import sys

import pytest

from tests.support.rules import config_of, rule
from webmcp_proxy import stamp
from webmcp_proxy.page.parse import bounded
from webmcp_proxy.side_process import SideProcess


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [("executable", "/no/such/python", "No such file"), ("frozen", True, "no Python")],
)
def test_without_a_side_process_a_long_page_stays_as_it_came(
    monkeypatch, caplog, name, value, cause
):
    monkeypatch.setattr(bounded, "_PROCESSES", (SideProcess(), SideProcess()))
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
