import os
import signal

import psutil
import pytest

from tests.support.servers import wait_until
from tests.support.sites import RULE
from webmcp_proxy.config import parse_config
from webmcp_proxy.page import PageContext
from webmcp_proxy.proxy.rewrite.side_process import SideProcess
from webmcp_proxy.stamper import page_rewriter


@pytest.fixture
def side():
    process = SideProcess()
    yield process
    process.stop()


def test_it_rewrites_as_this_process_does(side):
    more = """params = [{name = "q", description = "Q"}]
results = [{outcome = "success", selector = "ul", items = "li", fields = {url = "a@href"}}]
"""
    pages = page_rewriter(parse_config(RULE.format(injection="") + more))
    page = b"<!doctype html><head></head><form><input name=q></form><ul><li><a href=/a>a</a></ul>"
    for method in (pages.rewrite, pages.decided):
        expected = method(page, PageContext("/"))
        assert side.call(method, page, PageContext("/")) == expected
    assert pages.rewrite(page, PageContext("/")).answers


def test_it_is_replaced_after_a_crash(side):
    first = side.call(os.getpid)
    assert first == side.call(os.getpid) != os.getpid()
    with pytest.raises(EOFError):
        side.call(signal.raise_signal, signal.SIGKILL)
    assert side.call(os.getpid) != first


def test_it_ends_when_idle(side, monkeypatch):
    monkeypatch.setattr("webmcp_proxy.proxy.rewrite.side_process._IDLE_SECONDS", 0)
    pid = side.call(os.getpid)
    wait_until(lambda: not psutil.pid_exists(pid))
