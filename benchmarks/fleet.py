"""Many sites in one worker. From the project's root: python -m benchmarks.fleet [PART...]

The parts are start, cpu, changes, hang and report. They need the test extra, nginx, wrk and two
cores, and take about two minutes together. Everything listens on loopback.
"""

import gzip
import json
import os
import shutil
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import psutil

from tests.support.folders import save
from tests.support.metrics import scrape
from tests.support.servers import Command, free_port, is_listening, wait_until
from tests.support.wire import Wire
from webmcp_proxy.server.sockets import allow_many_sockets

SITES = 200
LOAD_CORE, PROXY_CORE = sorted(os.sched_getaffinity(0))[:2]
ROW = '<div class="row"><a href="/item">An item</a><p>Some <b>words</b> about it.</p></div>\n'

# A page says for which host it was asked, and at which site's origin.
NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events { worker_connections 4096; }
http {
  access_log off; keepalive_requests 1000000; types { text/html html; text/css css; }
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
  uwsgi_temp_path .; scgi_temp_path .;
  server {
    listen 127.0.0.1:%d; root .;
    location = /who {
      default_type text/html;
      return 200 "<head></head><form id=contact></form> for $http_x_forwarded_host at $host.";
    }
  }
}
"""
SITE = """
hosts = ["s{n}.test", "*.s{n}.test"]
include = ["_search.toml"]
[origin]
base_url = "http://127.0.0.1:{port}"
host_header = "s{n}.origin"
[site]
domain = "s{n}.test"
name = "Site {n}"
[[forms]]
name = "contact"
description = "Write to s{n}, version {version}."
selector = "form#contact"
params = [{{ name = "email", description = "Where to reply." }}]
[[forms]]
name = "newsletter"
description = "Subscribe."
selector = "form.newsletter"
paths = ["/news/*"]
"""
SEARCH = "[[forms]]\nname = 'search'\ndescription = 'Search.'\nselector = 'form[role=search]'\n"
WRK = """
local requests, turn, threads = {}, 0, {}
function setup(thread) threads[#threads + 1] = thread end
function init(arguments)
  wrong = 0
  local first, last = tonumber(arguments[2]), tonumber(arguments[3])
  for n = 1, 200 do
    local host = "s" .. (first + n % (last - first + 1)) .. ".test"
    requests[n] = wrk.format("GET", arguments[1] .. "?" .. n, {Host = host})
  end
  if arguments[1] ~= "/who" then response = nil end
end
function request() turn = turn % #requests + 1; return requests[turn] end
function response(status, headers, body)
  local rule, host, origin = body:match("Write to s(%d+),.* for s(%d+).test at s(%d+).origin")
  if not rule or rule ~= host or host ~= origin then wrong = wrong + 1 end
end
function done(summary, latency)
  local e = summary.errors
  print(string.format('{"requests": %d, "failed": %d, "wrong": %d, "p99_ms": %.1f}',
    summary.requests, e.connect + e.read + e.write + e.status + e.timeout,
    threads[1]:get("wrong"), latency:percentile(99) / 1000))
end
"""


class Rig(ExitStack):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder, self.sites, self.origin_port = folder, folder / "sites", free_port()
        self.sites.mkdir()
        save(self.sites, _search=SEARCH, **{f"s{n}": self.site(n) for n in range(SITES)})
        forms = "<form role=search></form><form id=contact><input name=email></form>"
        (folder / "page.html").write_text(f"<!doctype html><head></head>{ROW * 600}{forms}")
        (folder / "asset.css").write_text("a{}" * 680)
        (folder / "wrk.lua").write_text(WRK)
        (folder / "nginx.conf").write_text(NGINX % self.origin_port)
        nginx = shutil.which("nginx") or "/usr/sbin/nginx"
        self.start(nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr")
        wait_until(lambda: is_listening(self.origin_port))

    def site(self, n: int, version: int = 0, port: int | None = None) -> str:
        return SITE.format(n=n, version=version, port=port or self.origin_port)

    def start(self, *command: object) -> subprocess.Popen[bytes]:
        pinned = map(str, ("taskset", "-c", LOAD_CORE, *command))
        process = self.enter_context(subprocess.Popen(list(pinned), stdout=subprocess.PIPE))
        self.callback(process.kill)
        return process

    def serve(self, config: str = "sites", *more: str) -> Command:
        proxy = Command(self.folder, "serve", "-c", config, "--no-access-log", *more)
        for thread in psutil.Process(self.enter_context(proxy).process.pid).threads():
            os.sched_setaffinity(thread.id, {PROXY_CORE})
        return proxy

    @contextmanager
    def load(self, proxy: Command, path: str, first: int, last: int) -> Iterator[dict[str, Any]]:
        """Runs wrk during the block, for a minute at most. Its tally is filled in afterwards."""
        options = ("-t1", "-c32", "-d60", "--timeout", 10, "-s", self.folder / "wrk.lua")
        wrk, tally = self.start("wrk", *options, proxy.url, "--", path, first, last), {}
        yield tally
        wrk.send_signal(signal.SIGINT)
        tally.update(json.loads(wrk.communicate()[0].splitlines()[-1]))


def has_version(proxy: Command, n: int, version: int) -> bool:
    with Wire.to(proxy.port) as wire:
        return b"version %d." % version in wire.request("/who", headers={"Host": f"s{n}.test"}).body


def cpu_seconds(proxy: Command) -> float:
    return sum(psutil.Process(proxy.process.pid).cpu_times()[:2])


def start(rig: Rig) -> dict[str, Any]:
    """Time to the first answer, memory and CPU when idle, and from a save to the new rules."""
    figures = {}
    for name, config in (("one_site", "sites/s0.toml"), ("fleet", "sites")):
        began, metrics_port = time.monotonic(), free_port()
        proxy = rig.serve(config, "--metrics-port", str(metrics_port))
        ready = time.monotonic() - began
        time.sleep(3)
        before = cpu_seconds(proxy)
        time.sleep(3)
        figures[name] = {
            "start_s": round(ready, 2),
            "idle_mb": round(psutil.Process(proxy.process.pid).memory_info().rss / 1e6),
            "idle_cpu_percent": round((cpu_seconds(proxy) - before) / 3 * 100, 1),
        }
    delays = []
    for n in range(1, 10):
        began = time.monotonic()
        save(rig.sites, **{f"s{n}": rig.site(n, 1)})
        wait_until(partial(has_version, proxy, n, 1))
        delays.append(time.monotonic() - began)
    began = time.monotonic()
    (rig.sites / "s0.toml").write_text(rig.site(0, 1))
    wait_until(partial(has_version, proxy, 0, 1))
    in_place = time.monotonic() - began
    with rig.load(proxy, "/who", 0, SITES - 1):
        time.sleep(2)
    before, series = cpu_seconds(proxy), len(scrape(metrics_port))
    return figures | {
        "reload_renamed_s": round(statistics.median(delays), 2),
        "reload_in_place_s": round(in_place, 2),
        "scrape": {"series": series, "cpu_s": round(cpu_seconds(proxy) - before, 2)},
    }


def cpu(rig: Rig) -> dict[str, Any]:
    """Microseconds a request, as the median of alternating rounds. Each asks for 200 URLs."""
    alone, fleet, figures = rig.serve("sites/s0.toml"), rig.serve(), {}
    contenders = {"alone": (alone, 0), "one_of_200": (fleet, 0), "all_200": (fleet, SITES - 1)}
    for path in ("/asset.css", "/page.html"):
        rounds: dict[str, list[float]] = {name: [] for name in contenders}
        for name, (proxy, last) in [*contenders.items()] * 7:
            before = cpu_seconds(proxy)
            with rig.load(proxy, path, 0, last) as tally:
                time.sleep(1)
            assert not tally["failed"], tally
            rounds[name].append((cpu_seconds(proxy) - before) / tally["requests"] * 1e6)
        figures[path] = {name: round(statistics.median(each[1:])) for name, each in rounds.items()}
    return figures


def changes(rig: Rig) -> dict[str, Any]:
    """50 changes under load. Every answer must have one site's rule, host and origin."""
    proxy = rig.serve()
    with rig.load(proxy, "/who", 0, SITES - 1) as tally:
        for version in range(1, 11):
            changed = [version, 50 + version]
            save(rig.sites, **{f"s{n}": rig.site(n, version) for n in changed}, s100=f"[{version}")
            save(rig.sites, extra=None if version % 2 == 0 else rig.site(SITES))
            (rig.sites / "s150.toml").write_text(rig.site(150, version))
            for n in (*changed, 150):
                wait_until(partial(has_version, proxy, n, version))
    said = {what: proxy.log.count(what) for what in ("config reloaded", "refused", "site removed")}
    return tally | said


def hang(rig: Rig) -> dict[str, Any]:
    """The other sites' answers, before and while 6,000 requests are sent to one silent origin."""
    silent = rig.enter_context(socket.create_server(("127.0.0.1", 0), backlog=4096))
    save(rig.sites, s0=rig.site(0, port=silent.getsockname()[1]))
    proxy, figures = rig.serve(), {}
    for phase, waiting in (("warming_up", 0), ("before", 0), ("hanging", 6000)):
        for _ in range(waiting):
            rig.enter_context(Wire.to(proxy.port)).send_request(headers={"Host": "s0.test"})
        assert has_version(proxy, 1, 0)  # It is accepted after all of those.
        time.sleep(1)
        with rig.load(proxy, "/who", 1, SITES - 1) as figures[phase]:
            time.sleep(5)
    del figures["warming_up"]
    return figures


def report(rig: Rig) -> dict[str, Any]:
    """A million lines. Of five, three are stamped pages, one an asset and one a call."""
    figures = {}
    for name, opener in (("text", open), ("json.gz", partial(gzip.open, compresslevel=1))):
        with opener(rig.folder / name, "wt") as log:
            log.writelines(_log_line(n, "json" in name) + "\n" for n in range(1_000_000))
        began = time.monotonic()
        command = [sys.executable, "-m", "webmcp_proxy", "report", "--json", rig.folder / name]
        with psutil.Popen(command, stdout=subprocess.PIPE) as process:
            process.stdout.peek()  # All is counted, and the answer does not fit into the pipe.
            memory = process.memory_info().rss
            calls = sum(row["calls"] for row in json.load(process.stdout)["calls"])
        assert calls == 200_000
        figures[name] = {"seconds": round(time.monotonic() - began, 1), "mb": round(memory / 1e6)}
    return figures


def _log_line(n: int, as_json: bool) -> str:
    moment, site = f"2027-03-{1 + n // 150_000:02}T09:30:00.000Z", f"s{n // 5 % SITES}"
    if n % 5 == 0:
        call = {"message": "call", "site": site, "tool": "contact", "outcome": "sent"}
        text = f"{moment} INFO call site={site} tool=contact outcome=sent"
        return json.dumps({"time": moment, "level": "info", **call}) if as_json else text
    page = {"stamped": ["search"], "findings": ["no-match"], "missed": ["contact"], "cache": "hit"}
    notes = ({"skipped": "not-html"} if n % 5 == 1 else page) | {"site": site, "id": f"{n:016x}"}
    if as_json:
        request = {"client": "203.0.113.7", "method": "GET", "path": f"/{n}", "status": 200}
        return json.dumps({"time": moment, **request, "bytes": 5120, "ms": 14.2, **notes})
    pairs = " ".join(f"{key}={''.join(value)}" for key, value in notes.items())
    return f"{moment} 203.0.113.7 GET /{n} 200 5120B 14.2ms {pairs}"


def main(names: list[str]) -> None:
    parts = {part.__name__: part for part in (start, cpu, changes, hang, report)}
    if not set(names) <= parts.keys():
        raise SystemExit(__doc__)
    allow_many_sockets()
    for name in names or parts:
        with tempfile.TemporaryDirectory() as folder, Rig(Path(folder)) as rig:
            print(name, json.dumps(parts[name](rig)), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
