"""The processes of a benchmark: an origin, the contenders, and wrk. Linux only."""

import gzip
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import brotli
import psutil

PEER = Path(__file__).with_name("peer")
LOAD_CORE, CONTENDER_CORE = sorted(os.sched_getaffinity(0))[:2]
STAMP = b'toolname="t"'
BROTLI_QUALITIES = (5, 11)  # Those of an origin that compresses each answer, and of stored files.
ASSET = "".join(f".c{n} {{ margin: {n}px; }}\n" for n in range(100))[:2048]

# The rule of peer/forms.json.
RULE = """
[[forms]]
name = "t"
description = "A form."
selector = "form"
params = [{ selector = "input[name]", description = "A field." }]
"""
NGINX = """
daemon off; master_process off; pid %(folder)s/%(name)s.pid; error_log stderr;
events { worker_connections 1024; }
http {
  access_log off; keepalive_requests 1000000; sendfile on;
  types { text/html html; text/css css; }
  client_body_temp_path %(folder)s; proxy_temp_path %(folder)s; fastcgi_temp_path %(folder)s;
  uwsgi_temp_path %(folder)s; scgi_temp_path %(folder)s;
  %(body)s
}
"""
ORIGIN = """map $request_id $timing { ~^([0-9]*) 0.1$1; }
map $request_id $csrf { ~^(........)(.*) $2$1; }
server {
  listen 127.0.0.1:%(port)d; root %(folder)s;
  location /repeated/ { gzip_static on; }
  location /brotli/ { add_header Content-Encoding br; }
  location /new/ { rewrite ^/new/[^/]*/(.*) /tokens/$1; }
  location /tokens/ {
    gzip on; sub_filter_once off;
    sub_filter @NONCE@ $request_id; sub_filter @CSRF@ $csrf; sub_filter @TIMING@ $timing;
    add_header Content-Security-Policy "script-src 'nonce-$request_id' 'strict-dynamic'";
  }
}"""
# sub_filter cannot see through gzip, so it asks for plain pages, as its users must.
SUB_FILTER = """upstream origin { server 127.0.0.1:%(origin)d; keepalive 64; }
server {
  listen 127.0.0.1:%(port)d; gzip on;
  location / {
    proxy_pass http://origin; proxy_http_version 1.1; proxy_max_temp_file_size 0;
    proxy_set_header Connection ""; proxy_set_header Accept-Encoding "";
    sub_filter_once off;
    sub_filter '</head>' '<script src="/_webmcp/bootstrap.js" defer></script></head>';
    sub_filter '<form' '<form toolname="t" tooldescription="A form."';
    sub_filter '<input' '<input toolparamdescription="A field."';
  }
}"""
WRK_SCRIPT = """
local requests, turn, serial = {}, 0, os.time() * 100000
function init(paths)
  for i, path in ipairs(paths) do requests[i] = wrk.format("GET", path) end
end
function request()
  turn, serial = turn % #requests + 1, serial + 1
  return (requests[turn]:gsub("^GET /new/0/", string.format("GET /new/%.0f/", serial)))
end
function done(summary, latency)
  local e = summary.errors
  print("RESULT", summary.requests, summary.bytes, latency:percentile(50), latency:percentile(99),
    e.connect + e.read + e.write + e.status + e.timeout)
end
"""


@dataclass(frozen=True)
class Server:
    port: int
    process: psutil.Process

    @property
    def family(self) -> list[psutil.Process]:
        return [self.process, *self.process.children(recursive=True)]

    def cpu_seconds(self) -> float:
        return sum(sum(process.cpu_times()[:2]) for process in self.family)


@dataclass(frozen=True)
class Round:
    cpu_us: float
    bytes_sent: float
    p50_ms: float
    p99_ms: float
    per_second: float


def pages_with_forms(folder: Path, count: int) -> list[bytes]:
    """Evenly spread over the folder's sorted files."""
    pages = [file.read_bytes() for file in sorted(folder.rglob("*.htm*"))]
    pages = [page for page in pages if b"<form" in page and re.search(rb"<head[\s>]", page)]
    if not pages:
        raise SystemExit(f"{folder} has no page with a form")
    count = min(count, len(pages))
    return [pages[index * len(pages) // count] for index in range(count)]


def write_site(folder: Path, pages: list[bytes]) -> None:
    for kind in ("repeated", "tokens"):
        (folder / kind).mkdir()
    for number, page in enumerate(pages):
        (folder / f"repeated/{number}.html").write_bytes(page)
        (folder / f"repeated/{number}.html.gz").write_bytes(gzip.compress(page, 6))
        (folder / f"tokens/{number}.html").write_bytes(_with_tokens(page))
    (folder / "asset.css").write_text(ASSET)
    (folder / "paths.lua").write_text(WRK_SCRIPT)


def write_brotli(folder: Path, pages: list[bytes]) -> None:
    for quality in BROTLI_QUALITIES:
        (folder / f"brotli/{quality}").mkdir(parents=True)
        for number, page in enumerate(pages):
            file = folder / f"brotli/{quality}/{number}.html"
            file.write_bytes(brotli.compress(page, quality=quality))


def _with_tokens(page: bytes) -> bytes:
    page = re.sub(
        rb"(<script)(?=[\s>])", rb'\1 nonce="@NONCE@"', re.sub(rb' nonce="[^"]*"', b"", page)
    )
    page = re.sub(
        rb"<form\b[^>]*>", rb'\g<0><input type="hidden" name="csrf" value="@CSRF@">', page
    )
    return page + b"<!-- made in @TIMING@ s -->"


def paths(workload: str, count: int) -> list[str]:
    """wrk makes each request under /new/ one that was never made before."""
    folder = "new/0" if workload == "new" else workload
    return ["/asset.css"] if workload == "asset" else [f"/{folder}/{n}.html" for n in range(count)]


def origin(folder: Path):
    return nginx(folder, "origin", ORIGIN, LOAD_CORE)


def sub_filter(folder: Path, origin_port: int):
    return nginx(folder, "sub_filter", SUB_FILTER, CONTENDER_CORE, origin=origin_port)


def ours(
    folder: Path,
    origin_port: int,
    rules: str = RULE,
    workers: int = 1,
    scheme: str = "http",
    python: str = sys.executable,
):
    port = free_port()
    config = folder / f"{port}.toml"
    config.write_text(rules)
    command = [python, "-P", "-m", "webmcp_proxy", "serve", "-c", config, "--no-access-log"]
    command += ["--origin", f"{scheme}://127.0.0.1:{origin_port}"]
    command += ["--port", port, "--workers", workers]
    return _running(command, port, CONTENDER_CORE if workers == 1 else None)


def peer(workerd: str, origin_port: int):
    port = free_port()
    command = [workerd, "serve", PEER / "config.capnp"]
    command += [f"--external-addr=origin=127.0.0.1:{origin_port}"]
    return _running([*command, f"--socket-addr=http=127.0.0.1:{port}"], port, CONTENDER_CORE)


def install_workerd(folder: Path) -> str:
    quiet = ["--silent", "--no-package-lock", "--no-audit", "--no-fund"]
    subprocess.run(["npm", "install", *quiet, "--prefix", folder, "workerd"], check=True)
    return str(next(folder.glob("node_modules/@cloudflare/workerd-*/bin/workerd")))


def load(
    server: Server, folder: Path, paths: list[str], coding: str, seconds: int, connections: int = 32
) -> Round:
    command = ["taskset", "-c", LOAD_CORE, "wrk", "-t1", f"-c{connections}", f"-d{seconds}s"]
    command += ["-s", folder / "paths.lua", "-H", f"Accept-Encoding: {coding}"]
    command += [f"http://127.0.0.1:{server.port}", "--", *paths]
    before = server.cpu_seconds()
    output = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True)
    spent = server.cpu_seconds() - before
    requests, size, p50, p99, errors = map(int, output.stdout.partition("RESULT")[2].split())
    if errors:
        raise SystemExit(f"{errors} of {requests} requests failed:\n{output.stdout}")
    return Round(spent / requests * 1e6, size / requests, p50 / 1e3, p99 / 1e3, requests / seconds)


def nginx(folder: Path, name: str, body: str, core: int, **values: object):
    port = free_port()
    names = {"folder": folder, "name": name, "port": port, **values}
    config = folder / f"{name}.conf"
    config.write_text(NGINX % {**names, "body": body % names})
    return _running([shutil.which("nginx") or "/usr/sbin/nginx", "-c", config], port, core)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def _running(command: list, port: int, core: int | None) -> Iterator[Server]:
    pinned = [] if core is None else ["taskset", "-c", core]
    with subprocess.Popen(list(map(str, pinned + command)), stderr=subprocess.DEVNULL) as process:
        try:
            for _ in range(300):
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            else:
                raise SystemExit(f"{command[0]} did not start")
            yield Server(port, psutil.Process(process.pid))
        finally:
            process.terminate()
