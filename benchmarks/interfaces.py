"""What the proxy and the middleware cost beyond the five workloads of compare.py.

python benchmarks/interfaces.py FOLDER_OF_PAGES
"""

import asyncio
import logging
import statistics
import sys
import tempfile
import time
from pathlib import Path

import brotli
import rig

from webmcp_proxy import WebMCPMiddleware
from webmcp_proxy.config import parse_config
from webmcp_proxy.proxy.rewrite.codings import zstd

CODERS = {
    "identity": bytes,
    "br": lambda page: brotli.compress(page, quality=5),
    "zstd": zstd.compress,
}


async def through_middleware(bodies: list[list[bytes]], coding: str, passes: int) -> float:
    """CPU µs per page in the last pass. A body's parts are sent with a pause between them."""

    async def app(scope, receive, send):
        headers = [(b"content-type", b"text/html"), (b"content-encoding", coding.encode())]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        *early, last = bodies[int(scope["path"][1:])]
        for part in early:
            await send({"type": "http.response.body", "body": part, "more_body": True})
            await asyncio.sleep(0.04)
        await send({"type": "http.response.body", "body": last})

    async def discard(message):
        pass

    middleware = WebMCPMiddleware(app, parse_config(rig.RULE))
    for _ in range(passes):
        started = time.process_time()
        for number in range(len(bodies)):
            scope = {"type": "http", "method": "GET", "path": f"/{number}", "headers": []}
            await middleware(scope, None, discard)
    return (time.process_time() - started) / len(bodies) * 1e6


def middleware_rows(pages: list[bytes]) -> None:
    cases = {
        f"a new page, {coding}": ([[code(page)] for page in pages], coding, 1)
        for coding, code in CODERS.items()
    }
    cases["a repeated page"] = ([[page] for page in pages], "identity", 2)
    paused = [
        [b"".join(page.partition(b"<body")[at]) for at in (slice(1), slice(1, 3))] for page in pages
    ]
    cases["a new page that pauses after its head"] = (paused, "identity", 1)
    for name, case in cases.items():
        cost = statistics.median(asyncio.run(through_middleware(*case)) for _ in range(3))
        print(f"| Middleware, CPU for {name} | {cost:.0f} µs |", flush=True)


def server_rows(pages: list[bytes], folder: Path) -> None:
    rig.write_site(folder, pages)
    paths = {kind: rig.paths(kind, len(pages)) for kind in ("asset", "repeated", "tokens", "new")}
    with rig.origin(folder) as origin:
        with rig.ours(folder, origin.port) as proxy:
            for name, each in paths.items():
                direct, proxied = (rig.load(s, folder, each, "gzip", 3, 1) for s in (origin, proxy))
                added = proxied.p50_ms - direct.p50_ms
                print(f"| Added median latency, one connection, {name}, gzip | {added:.2f} ms |")
            rig.load(proxy, folder, paths["new"], "identity", 15)
            memory = proxy.process.memory_info().rss / 1e6
            print(f"| Memory of a worker under load, with its cache full | {memory:.0f} MB |")
        for workers in (1, 2):
            with rig.ours(folder, origin.port, workers=workers) as proxy:
                rig.load(proxy, folder, paths["new"], "identity", 3)
                rate = rig.load(proxy, folder, paths["new"], "identity", 5).per_second
                print(f"| New plain pages, {workers} worker(s) | {rate:.0f} a second |")


def main() -> None:
    logging.disable()  # Findings on the pages.
    pages = rig.pages_with_forms(Path(sys.argv[1]), 100)
    print("| Measure | Figure |\n|---|--:|")
    middleware_rows(pages)
    with tempfile.TemporaryDirectory() as folder:
        server_rows(pages, Path(folder))


if __name__ == "__main__":
    main()
