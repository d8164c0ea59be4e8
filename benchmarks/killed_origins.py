"""Kills plain and TLS origins under load, and checks each body against the request that it names.

    python -m benchmarks.killed_origins [--seconds 30] [--keep FOLDER]

Each answer must be right, a 5xx, or the beginning of the right one. Any other is kept in a file.
"""

import argparse
import asyncio
import itertools
import json
import multiprocessing
import random
import re
import ssl
import sys
import tempfile
import time
import zlib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import trustme

from tests.support.servers import Command, free_port, is_listening, wait_until
from tests.support.sites import STAMPED, config_for, flushed
from tests.support.wire import Message, Wire

CLIENTS = 16
SECONDS_BETWEEN_KILLS = 0.25


class Plan(NamedTuple):
    """How the origin answers one request. Both sides derive it from the request's number."""

    body: bytes
    content_type: str
    framing: str
    coding: str
    cuts: list[int]
    pause: float


def plan_for(number: int) -> Plan:
    choose = random.Random(number)
    size = choose.choice([300, 5_000, 40_000, 300_000])
    rows = b"".join(b"<p>%d:%d %s" % (number, row, b"x" * 200) for row in range(size // 200))
    body = b"<!doctype html><head><title>%d</title></head>%s<form></form>%s" % (number, rows, rows)
    near_tags = [30, body.index(b"<form>") + 3]
    return Plan(
        body,
        choose.choice(["text/html", "text/html", "image/png"]),
        choose.choice(["length", "chunks", "none"]),
        choose.choice(["identity", "gzip"]),
        sorted({*choose.sample(near_tags, 1), *choose.sample(range(1, len(body)), 3)}),
        choose.choice([0, 0, 0.001, 0.03]),
    )


async def answer_requests(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(OSError, EOFError):
        while not writer.is_closing():
            plan = plan_for(int((await reader.readuntil(b"\r\n\r\n")).split()[1][1:]))
            edges = itertools.pairwise([0, *plan.cuts, None])
            pieces = flushed([plan.body[start:end] for start, end in edges], plan.coding)
            framing = {
                "length": f"Content-Length: {sum(map(len, pieces))}",
                "chunks": "Transfer-Encoding: chunked",
                "none": "Connection: close",
            }[plan.framing]
            head = f"Content-Type: {plan.content_type}\r\nContent-Encoding: {plan.coding}"
            writer.write(f"HTTP/1.1 200 OK\r\n{head}\r\n{framing}\r\n\r\n".encode())
            if plan.framing == "chunks":
                pieces = [b"%x\r\n%s\r\n" % (len(piece), piece) for piece in (*pieces, b"")]
            for piece in pieces:
                writer.write(piece)
                await asyncio.sleep(plan.pause)
            if plan.framing == "none":
                writer.close()


def run_origin(port: int, tls: ssl.SSLContext | None) -> None:
    async def serve() -> None:
        await asyncio.start_server(answer_requests, "127.0.0.1", port, ssl=tls)
        await asyncio.sleep(600)

    asyncio.run(serve())


def verdict(plan: Plan, answer: Message, script_tag: bytes) -> str:
    if answer.status >= 500:
        return "5xx"
    expected = plan.body
    if plan.content_type == "text/html":
        expected = expected.replace(b"<form>", STAMPED)
        expected = expected.replace(b"</head>", script_tag + b"</head>")
    body, is_complete = answer.body, answer.is_complete
    if plan.coding == "gzip":
        stream = zlib.decompressobj(31)
        body = stream.decompress(body)
        is_complete = is_complete and stream.eof
    if body == expected:
        return "whole"
    if expected.startswith(body):
        if not is_complete:
            return "visibly cut"
        return "cut, with no length to show it" if plan.framing == "none" else "MISMATCH"
    if plan.body.startswith(body):
        return "unstamped" if body == plan.body else "cut and unstamped"
    return "MISMATCH"


def hunt(folder: Path, tls: ssl.SSLContext | None, seconds: float, keep: Path) -> Counter[str]:
    port, tally, numbers = free_port(), Counter(), itertools.count()
    url = f"{'https' if tls else 'http'}://127.0.0.1:{port}"
    config = config_for(url, origin='ca_file = "ca.pem"').replace("attributes", "auto")
    (folder / "webmcp.toml").write_text(config)

    def start_origin() -> multiprocessing.Process:
        origin = multiprocessing.get_context("fork").Process(target=run_origin, args=(port, tls))
        origin.start()
        wait_until(lambda: is_listening(port))
        return origin

    def first_page(number: int) -> bytes:
        with Wire.to(proxy.port) as wire:
            return wire.request(f"/{number}").body

    def keep_asking(visitor: int) -> Counter[str]:
        verdicts: Counter[str] = Counter()
        while time.monotonic() < end:
            with suppress(EOFError, ConnectionError), Wire.to(proxy.port) as wire:
                while time.monotonic() < end:
                    plan = plan_for(number := next(numbers))
                    answer = wire.request(f"/{number}", headers={"Cookie": f"id={visitor % 4}"})
                    verdicts[found := verdict(plan, answer, script_tag)] += 1
                    if found == "MISMATCH":
                        name = f"{url.partition(':')[0]}-{number}-{plan.framing}-{plan.coding}"
                        (keep / name).write_bytes(answer.body)
                    if answer.status >= 500:
                        time.sleep(0.02)  # The origin is down.
        return verdicts

    with Command(folder, "serve", "--no-access-log") as proxy, ThreadPoolExecutor(CLIENTS) as pool:
        origin = start_origin()
        try:
            tags = (re.search(rb"<script.*?</script>", first_page(number)) for number in numbers)
            script_tag = next(filter(None, tags))[0]
            end = time.monotonic() + seconds
            verdicts = pool.map(keep_asking, range(CLIENTS))
            while time.monotonic() < end:
                time.sleep(SECONDS_BETWEEN_KILLS)
                origin.kill()
                origin.join()
                origin = start_origin()
                tally["kills"] += 1
            return sum(verdicts, tally)
        finally:
            origin.kill()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--seconds", type=float, default=30, help="for each kind of origin")
    parser.add_argument("--keep", type=Path, default=Path("mismatches"))
    options = parser.parse_args()
    options.keep.mkdir(exist_ok=True)
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    mismatches = 0
    with tempfile.TemporaryDirectory() as folder:
        authority.cert_pem.write_to_path(Path(folder) / "ca.pem")
        for name, context in (("plain", None), ("TLS", tls)):
            tally = hunt(Path(folder), context, options.seconds, options.keep)
            print(name, json.dumps(tally), flush=True)
            mismatches += tally["MISMATCH"]
    return 1 if mismatches else 0


if __name__ == "__main__":
    sys.exit(main())
