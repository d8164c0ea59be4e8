"""Starting, and draining."""

import signal
import subprocess
import sys
from contextlib import ExitStack

import psutil
import pytest

from tests.support.servers import is_listening, wait_until
from tests.support.sites import STAMPED, running_site


def refused(*arguments):
    command = [sys.executable, "-m", "webmcp_proxy", "serve", *arguments]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60, cwd="/")
    assert result.returncode == 2
    return result.stderr


def test_an_origin_that_is_the_proxy_itself_is_refused():
    assert "would loop" in refused("--origin", "http://localhost:8080", "--port", "8080")


def test_a_port_in_use_is_refused_even_among_workers_that_share_theirs(fleet):
    arguments = ("--origin", fleet.origin.url, "--port", str(fleet.port), "--workers", "2")
    assert "choose another --host or --port" in refused(*arguments)


@pytest.mark.parametrize("workers", ["1", "2"])
def test_sigterm_fails_readiness_then_finishes_requests_then_ends_streams(tmp_path, workers):
    limits = "drain_delay = 1.5\ndrain_timeout = 1"
    with ExitStack() as stack:
        site = stack.enter_context(running_site(tmp_path, "--workers", workers, server=limits))
        slow, slow_origin = stack.enter_context(site.by_hand("/slow", "POST", body=b"x"))
        stuck, _ = stack.enter_context(site.by_hand("/stuck"))
        listener, stream = stack.enter_context(site.by_hand("/events"))
        stream.begin_chunks("text/event-stream")
        events = listener.read_head()

        site.proxy.process.send_signal(signal.SIGTERM)
        wait_until(lambda: site.request("/_webmcp/ready").status == 503)
        assert site.request().body == STAMPED
        just_connected = stack.enter_context(site.connect())
        wait_until(lambda: not is_listening(site.port))
        assert just_connected.request(method="POST", body=b"x").body == STAMPED

        slow_origin.reply(b"<form>")
        answer = slow.read_body(slow.read_head())
        assert (answer.body, answer.get("connection")) == (STAMPED, "close")
        assert not listener.read_body(events).is_complete
        assert stuck.read_head().status == 504
        assert site.proxy.process.wait(15) == 0
        assert "Traceback" not in site.proxy.log


def test_workers_do_not_outlive_a_killed_parent(tmp_path):
    with running_site(tmp_path, "--workers", "2", server="drain_delay = 0") as site:
        children = psutil.Process(site.proxy.process.pid).children()
        site.proxy.process.kill()
        wait_until(lambda: not any(map(is_alive, children)), 30)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
