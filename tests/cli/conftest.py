from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, nullcontext

import pytest

from tests.conftest import CHROMIUM_NAMES
from tests.support.commands import Folder
from webmcp_proxy.authoring.browser import calling, explaining
from webmcp_proxy.authoring.browser.chromium import chromium
from webmcp_proxy.authoring.browser.gate import Gate
from webmcp_proxy.authoring.scanning import browsing
from webmcp_proxy.urls import is_loopback


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


@pytest.fixture(scope="session")
def browser_thread(program):
    """A thread with the commands' own Chromium, as Playwright allows one to a thread."""
    program(*CHROMIUM_NAMES)
    with ThreadPoolExecutor(1) as thread:
        stack = ExitStack()
        browser = thread.submit(stack.enter_context, chromium()).result()
        yield thread, browser
        thread.submit(stack.close).result()


@pytest.fixture
def in_browser(folder, browser_thread, monkeypatch):
    """Runs a command that needs Chromium, and sees to it that it asks for loopback alone."""
    thread, browser = browser_thread
    for module in (browsing, calling, explaining):
        monkeypatch.setattr(module, "chromium", lambda: nullcontext(browser))
    monkeypatch.setattr(f"{chromium.__module__}.chromium", lambda: nullcontext(browser))
    monkeypatch.setattr(calling, "PAUSE_SECONDS", 0)
    outside, connect = [], Gate.connect

    def connect_nearby(gate, host, port):
        if is_loopback(host):
            return connect(gate, host, port)
        outside.append(host)
        raise ConnectionRefusedError

    monkeypatch.setattr(Gate, "connect", connect_nearby)
    yield lambda *arguments: thread.submit(folder.run, *arguments).result()
    assert not outside
