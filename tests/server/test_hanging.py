"""Nothing that hangs keeps a server from ending. The limits are cut to a fraction."""

import subprocess
import sys
from contextlib import contextmanager, suppress

import psutil
import pytest

from tests.support.servers import free_port, is_listening, wait_until
from tests.support.wire import Wire

SERVER = """
import asyncio, sys, time
from webmcp_proxy.config import parse_config
from webmcp_proxy.server import options, running, supervisor, watchdog, worker

async def app(scope, receive, send):
    if scope.get("path") == "/stuck-thread":
        asyncio.get_running_loop().run_in_executor(None, time.sleep, 600)
    if scope.get("path") == "/stuck-loop":
        watchdog.STALL_SECONDS, watchdog._FATAL_SECONDS = 0.75, 1
        time.sleep(600)
    await proxies[0](scope, receive, send)

if __name__ == "__main__":
    proxies, worker._CLEANUP_SECONDS, supervisor.STALL_SECONDS = [], 0.5, 0.75
    config = parse_config("[server]\\ndrain_delay = 0", origin="http://127.0.0.1:9")
    chosen = options.ServerOptions(port=int(sys.argv[1]), workers=int(sys.argv[2]))
    running.run_server(config, chosen, print, lambda proxy: proxies.append(proxy) or app)
"""


@contextmanager
def server(workers=1):
    port = free_port()
    command = [sys.executable, "-c", SERVER, str(port), str(workers)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            wait_until(lambda: is_listening(port), 60)
            with Wire.to(port) as wire:
                wire.socket.settimeout(60)
                assert wire.request("/_webmcp/ready").status == 200
                yield process, wire
        finally:
            process.kill()


def test_a_lone_worker_that_hangs_says_where_and_ends():
    with server() as (process, wire):
        wire.send_request("/stuck-loop")
        assert process.wait(30) == 1
        assert "in app" in process.stderr.read().partition("has been stuck")[2]


def test_a_thread_that_hangs_does_not_outlive_sigterm():
    with server() as (process, wire):
        wire.request("/stuck-thread")
        process.terminate()
        assert process.wait(30) == 0


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_a_frozen_worker_does_not_outlive_sigterm():
    with server(workers=2) as (process, wire):
        port = wire.socket.getsockname()[1]
        [frozen] = [
            child
            for child in psutil.Process(process.pid).children()
            if any(link.raddr and link.raddr.port == port for link in child.net_connections())
        ]
        frozen.suspend()
        try:
            process.terminate()
            assert process.wait(30) == 0
            assert not frozen.is_running()
        finally:
            with suppress(psutil.NoSuchProcess):
                frozen.kill()
