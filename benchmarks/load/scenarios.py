"""Each scenario gives its figures, and whether they keep the promise in its docstring."""

import re
import signal
import statistics
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from typing import Any

from websockets.sync.client import connect

from benchmarks.load.origin import GIGABYTE, MEGABYTE
from benchmarks.load.rig import NGINX, Rig, get, growth, megabytes, open_sockets
from tests.support import fronts
from tests.support.servers import free_port, wait_until
from tests.support.sites import config_for
from tests.support.wire import Wire

Outcome = tuple[dict[str, Any], bool]

MIX = ("/page", "/asset", "/write", "/unique", "/paused")


def _lost_nothing(tally: dict[str, Any]) -> bool:
    faults = ("unstamped", "5xx", "wrong", "broken")
    return tally["whole"] > 0 and not any(tally[fault] for fault in faults)


def reloads(rig: Rig) -> Outcome:
    """50 reloads under load lose no request, and each takes effect within two seconds."""
    proxy, delays = rig.start_proxy("--workers", "2"), []

    def is_everywhere(description: bytes) -> bool:
        with ThreadPoolExecutor(12) as clients:
            return all(
                clients.map(lambda _: description in get(proxy.port, "/page").body, range(12))
            )

    with rig.load(proxy.url, *MIX, connections=16) as tally:
        for number in range(50):
            saved = time.monotonic()
            # Renamed into place, since a file that is written in place must rest first.
            (rig.folder / "new").write_text(rig.config.replace('"d"', f'"{number}"'))
            (rig.folder / "new").replace(proxy.config_file)
            wait_until(partial(is_everywhere, f'"{number}"'.encode()))
            delays.append(time.monotonic() - saved)
    figures = {**tally, "slowest_reload_s": round(max(delays), 2)}
    return figures, _lost_nothing(tally) and max(delays) < 2


def rolling_restart(rig: Rig) -> Outcome:
    """Restarting two replicas behind the example's nginx, five times each, loses no request."""
    replicas = [rig.start_proxy(), rig.start_proxy()]
    ports = {8000: rig.origin_port, 8080: replicas[0].port, 8081: replicas[1].port}
    with fronts.nginx(NGINX, rig.folder, ports) as front, rig.load(front.url, *MIX) as tally:
        for turn in (0, 1) * 5:
            replicas[turn].process.send_signal(signal.SIGTERM)
            replicas[turn].process.wait(60)
            replicas[turn] = rig.start_proxy(port=replicas[turn].port)
    repeated = int(get(rig.origin_port, "/repeated-writes").body)
    complaints = re.findall(r"\*\d+ (.*?), client", (rig.folder / "front.log").read_text())
    figures = {**tally, "repeated_writes": repeated, "nginx_said": Counter(complaints)}
    return figures, _lost_nothing(tally) and not repeated


def origin_reloaded(rig: Rig) -> Outcome:
    """Reloading an nginx origin 40 times costs no POST."""
    nginx, port = rig.start_nginx_origin()
    (rig.folder / "webmcp.toml").write_text(config_for(f"http://127.0.0.1:{port}"))
    with rig.load(rig.start_proxy().url, "/write", connections=8) as tally:
        for _ in range(40):
            nginx.send_signal(signal.SIGHUP)
            time.sleep(0.2)
    return tally, _lost_nothing(tally)


def stalled_readers(rig: Rig) -> Outcome:
    """A client that stops reading a download costs under 1 MB, and pages are still stamped."""
    proxy, figures = rig.start_proxy(), {}
    with growth(proxy, figures, "mb_for_100"), ExitStack() as stack:
        for _ in range(100):
            client = stack.enter_context(Wire.to(proxy.port))
            client.send_request("/download?type=video/mp4")
            client.read_head()
        time.sleep(2)
        is_stamped = b"toolname" in get(proxy.port, "/page").body
    return figures, is_stamped and figures["mb_for_100"] < 100


def gigabytes(rig: Rig) -> Outcome:
    """A gigabyte down, up or gzipped adds under 50 MB to the process."""
    figures: dict[str, Any] = {}
    bomb = get(rig.origin_port, "/bomb").body

    def download(port: int, content_type: str) -> None:
        with Wire.to(port) as client:
            client.send_request(f"/download?type={content_type}")
            client.read_head()
            time.sleep(2)  # A slow reader must slow the origin.
            assert sum(map(len, iter(client.read_chunk, b""))) == GIGABYTE

    def upload(port: int) -> None:
        with Wire.to(port) as client:
            client.send_request("/upload", "POST", {"Content-Length": GIGABYTE})
            for _ in range(GIGABYTE // MEGABYTE):
                client.send(bytes(MEGABYTE))
            assert int(client.read_body(client.read_head()).body) == GIGABYTE

    def bombs(port: int, count: int) -> None:
        with ThreadPoolExecutor(count) as clients:
            assert all(clients.map(lambda _: get(port, "/bomb").body == bomb, range(count)))

    transfers = {
        "download_mb": lambda port: download(port, "video/mp4"),
        "html_download_mb": lambda port: download(port, "text/html"),
        "upload_mb": upload,
        "bomb_mb": lambda port: bombs(port, 1),
        "16_bombs_mb": lambda port: bombs(port, 16),
    }
    for name, transfer in transfers.items():
        with rig.start_proxy() as proxy:
            get(proxy.port, "/page")
            with growth(proxy, figures, name):
                transfer(proxy.port)
    return figures, max(figures.values()) < 50


def event_streams(rig: Rig) -> Outcome:
    """1,000 open event streams do not block a page, and are freed when their clients leave."""
    proxy = rig.start_proxy()
    get(proxy.port, "/page")
    sockets, memory = open_sockets(proxy), megabytes(proxy)
    with ExitStack() as stack:
        for _ in range(1000):
            client = stack.enter_context(Wire.to(proxy.port))
            client.send_request("/events")
            assert client.read_head().status == 200 and client.read_chunk()
        with rig.load(proxy.url, "/page", connections=1) as tally:
            time.sleep(3)
        held = {"sockets": open_sockets(proxy) - sockets, "mb": round(megabytes(proxy) - memory, 1)}
    left = time.monotonic()
    wait_until(lambda: open_sockets(proxy) <= sockets, 30)
    return {**tally, **held, "freed_s": round(time.monotonic() - left, 1)}, _lost_nothing(tally)


def huge_pages(rig: Rig) -> Outcome:
    """While 10 MB pages are being stamped, a small request's p99 stays under 50 ms."""
    proxy, delays = rig.start_proxy(), []
    with rig.load(proxy.url, "/huge", connections=2) as tally, ThreadPoolExecutor(64) as clients:

        def ask(due: float) -> None:
            assert b"toolname" in get(proxy.port, "/page").body
            delays.append((time.monotonic() - due) * 1000)

        # At a steady rate, so that a stall counts for every request that it would meet.
        asked = [time.sleep(0.01) or clients.submit(ask, time.monotonic()) for _ in range(2000)]
        for request in asked:
            request.result()
        memory = megabytes(proxy)
    p50, p99 = (round(statistics.quantiles(delays, n=100)[n - 1], 1) for n in (50, 99))
    figures = {"huge_pages": tally["whole"], "small_p50_ms": p50, "small_p99_ms": p99, "mb": memory}
    return figures, _lost_nothing(tally) and p99 < 50


def soak(rig: Rig) -> Outcome:
    """Five minutes of mixed load end with flat memory and no leaked socket."""
    proxy = rig.start_proxy("--metrics-port", str(free_port()), "--access-log")
    sockets, memory = open_sockets(proxy), []
    with rig.load(proxy.url, *MIX) as tally:
        for _ in range(10):
            until = time.monotonic() + 30
            while time.monotonic() < until:
                _come_and_go(proxy.port)
            proxy.process.send_signal(signal.SIGHUP)
            memory.append(megabytes(proxy))
    time.sleep(10)  # Idle connections to the origin close.
    leaked = open_sockets(proxy) - sockets
    figures = {**tally, "mb_every_30_s": memory, "leaked_sockets": leaked}
    is_flat = max(memory[5:]) < 1.05 * max(memory[:5])
    return figures, _lost_nothing(tally) and is_flat and leaked <= 0 and "Traceb" not in proxy.log


def _come_and_go(port: int) -> None:
    """Clients that leave in the middle of something."""
    for target in ("/events", "/paused", "/download?type=video/mp4"):
        with Wire.to(port) as client:
            client.send_request(target)
            client.read_head()
    with Wire.to(port) as client:
        client.send_request("/upload", "POST", {"Content-Length": GIGABYTE})
        client.send(bytes(100_000))
    with connect(f"ws://127.0.0.1:{port}/echo", proxy=None) as socket:
        socket.send("hello")
        assert socket.recv(60) == "hello"


ALL = (
    reloads,
    rolling_restart,
    origin_reloaded,
    stalled_readers,
    gigabytes,
    event_streams,
    huge_pages,
    soak,
)
