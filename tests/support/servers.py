"""Real servers on loopback: the proxy as its own process, and origins in threads."""

import asyncio
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import uvicorn


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, seconds=15):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return result


def replace_file(file, text):
    """By a rename, which `serve` takes up sooner than a write in place."""
    draft = file.with_name(f".{file.name}.new")
    draft.write_text(text, encoding="utf-8")
    draft.replace(file)


def is_listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
        return True
    return False


class Command:
    """A running `webmcp-proxy ARGUMENTS --port P`, with its output in a file."""

    def __init__(self, folder, *arguments, port=None, env=None):
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.config_file = folder / "webmcp.toml"
        self._output = folder / f"output-{self.port}.log"
        command = [sys.executable, "-m", "webmcp_proxy", *arguments, "--port", str(self.port)]
        with self._output.open("wb") as output:
            self.process = subprocess.Popen(
                command, cwd=folder, stdout=output, stderr=output, env=env
            )
        wait_until(lambda: self.process.poll() is not None or self._answers(), 60)
        assert self.process.poll() is None, self.log

    @property
    def log(self):
        return self._output.read_text()

    def reconfigure(self, text):
        """Save a config, and wait until it is in effect."""
        before = self.log.count("config reloaded")
        replace_file(self.config_file, text)
        wait_until(lambda: self.log.count("config reloaded") > before)

    def _answers(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port), 30) as client:
            client.sendall(b"GET /_webmcp/ready HTTP/1.1\r\nHost: localhost\r\n\r\n")
            return bool(client.recv(1))
        return False

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.send_signal(2)
        try:
            self.process.wait(15)
        finally:
            self.process.kill()


@contextmanager
def asgi_server(app, **settings):
    """Serve an ASGI app in a thread, and give its URL."""
    settings = {"log_config": None, "timeout_graceful_shutdown": 1, **settings}
    server = uvicorn.Server(uvicorn.Config(app, **settings))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        wait_until(lambda: server.started)
        try:
            yield f"http://127.0.0.1:{port}"
        finally:
            server.should_exit = True
            thread.join(10)


def run_async(coroutine):
    """In a thread, because Playwright keeps an event loop running in the main one."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, coroutine).result()
