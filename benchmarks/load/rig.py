"""The processes of a load scenario. All listen on loopback, and end with the scenario."""

import json
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from tests.support.servers import Command, free_port, is_listening, wait_until
from tests.support.sites import config_for
from tests.support.wire import Message, Wire

HERE = Path(__file__).parent
NGINX = shutil.which("nginx") or "/usr/sbin/nginx"
NGINX_ORIGIN = """
daemon off; pid origin.pid; events {}
http {
  access_log off; client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
  uwsgi_temp_path .; scgi_temp_path .;
  server { listen 127.0.0.1:%d; return 200 "</html>"; }
}
"""


class Rig(ExitStack):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder, self.origin_port = folder, free_port()
        self.config = config_for(f"http://127.0.0.1:{self.origin_port}")
        (folder / "webmcp.toml").write_text(self.config)
        self.start_origin()

    def start_origin(self) -> None:
        command = [sys.executable, "-m", "uvicorn", "origin:app", "--log-level", "critical"]
        self.origin = self._started([*command, "--port", str(self.origin_port)], cwd=HERE)
        wait_until(lambda: is_listening(self.origin_port), 60)

    def start_nginx_origin(self) -> tuple[subprocess.Popen[bytes], int]:
        port = free_port()
        (self.folder / "origin.conf").write_text(NGINX_ORIGIN % port)
        command = [NGINX, "-p", str(self.folder), "-c", "origin.conf", "-e", "stderr"]
        nginx = self.enter_context(subprocess.Popen(command))
        self.callback(nginx.terminate)  # A kill would leave its worker behind.
        wait_until(lambda: is_listening(port), 60)
        return nginx, port

    def start_proxy(self, *arguments: str, port: int | None = None) -> Command:
        command = Command(self.folder, "serve", "--no-access-log", *arguments, port=port)
        return self.enter_context(command)

    @contextmanager
    def load(self, url: str, *paths: str, connections: int = 32) -> Iterator[dict[str, Any]]:
        """Runs wrk during the block, for ten minutes at most. Its tally is filled in afterwards."""
        limits = ["-t1", f"-c{connections}", "-d600", "--timeout", "60"]
        command = ["wrk", *limits, "-s", str(HERE / "tally.lua"), url, "--", *paths]
        wrk, tally = self._started(command, stdout=subprocess.PIPE), {}
        time.sleep(1)
        yield tally
        wrk.send_signal(signal.SIGINT)
        tally.update(json.loads(wrk.communicate()[0].splitlines()[-1]))

    def _started(self, command: list[str], **options: Any) -> subprocess.Popen[bytes]:
        process = self.enter_context(subprocess.Popen(command, **options))
        self.callback(process.kill)
        return process


def get(port: int, target: str) -> Message:
    with Wire.to(port) as wire:
        wire.socket.settimeout(120)
        return wire.request(target)


def megabytes(proxy: Command) -> float:
    return round(psutil.Process(proxy.process.pid).memory_info().rss / 1e6, 1)


def open_sockets(proxy: Command) -> int:
    """Not all files, as a side process adds two pipes."""
    links = []
    for file in Path(f"/proc/{proxy.process.pid}/fd").iterdir():
        with suppress(FileNotFoundError):  # It has just been closed.
            links.append(file.readlink().name)
    return sum(link.startswith("socket:") for link in links)


@contextmanager
def growth(proxy: Command, figures: dict[str, Any], name: str) -> Iterator[None]:
    """Note the most that the proxy's resident memory grew during the block."""
    samples, over = [megabytes(proxy)], threading.Event()

    def sample() -> None:
        while not over.wait(0.005):
            samples.append(megabytes(proxy))

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield
    finally:
        over.set()
        sampler.join()
    figures[name] = round(max(samples) - samples[0], 1)
