"""CPU time per request for different visitors, against a plain and a TLS origin.

    python benchmarks/visitors.py [--before PYTHON]

PYTHON is an interpreter that has another release installed. Needs nginx, wrk and two cores.
"""

import argparse
import statistics
import sys
import tempfile
import threading
from contextlib import ExitStack
from pathlib import Path

import rig
import trustme

# The path, and what wrk does before each request.
WORKLOADS = {
    "anonymous": ("/page", ""),
    "200 visitors with cookies": ("/page", 'wrk.headers.Cookie = "id=" .. math.random(200)'),
    "each answer sets a cookie": ("/sets-cookie", ""),
    "writes": ("/page", 'wrk.method, wrk.body = "POST", "a=1"'),
}
ORIGIN = """server {
  listen 127.0.0.1:%(port)d; listen 127.0.0.1:%(tls_port)d ssl; default_type text/html;
  ssl_certificate %(folder)s/origin.pem; ssl_certificate_key %(folder)s/origin.pem;
  ssl_protocols TLSv1.2 TLSv1.3;
  location /page { return 200 "%(page)s"; }
  location /sets-cookie { add_header Set-Cookie id=$request_id; return 200 "%(page)s"; }
}"""
PAGE = "<!doctype html><head></head><form><input name=q></form>" + "<p>Some words." * 250
HEADER = """\
| Visitors | Origin | Before, µs | Now, µs | Most connections to the origin: before, now |
|---|---|--:|--:|--:|"""


def measure(server: rig.Server, folder: Path, path: str, seconds: int) -> tuple[float, int]:
    """CPU time per request, and the most connections to the origin that were open at once."""
    counts, is_over = [0], threading.Event()

    def count() -> None:
        while not is_over.wait(0.2):
            connections = server.process.net_connections("tcp")
            counts.append(sum(each.laddr.port != server.port for each in connections))

    counter = threading.Thread(target=count)
    counter.start()
    try:
        return rig.load(server, folder, [path], "identity", seconds).cpu_us, max(counts)
    finally:
        is_over.set()
        counter.join()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--before", metavar="PYTHON")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=int, default=1, help="of each round")
    options = parser.parse_args()

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        authority, tls_port = trustme.CA(), rig.free_port()
        authority.cert_pem.write_to_path(folder / "ca.pem")
        certificate = authority.issue_cert("127.0.0.1")
        certificate.private_key_and_cert_chain_pem.write_to_path(folder / "origin.pem")
        origin = rig.nginx(folder, "origin", ORIGIN, rig.LOAD_CORE, tls_port=tls_port, page=PAGE)
        ports = {"http": stack.enter_context(origin).port, "https": tls_port}
        rules = rig.RULE + '[origin]\nca_file = "ca.pem"'
        print(HEADER)
        for scheme, port in ports.items():
            servers = [
                stack.enter_context(rig.ours(folder, port, rules, scheme=scheme, python=python))
                for python in (options.before or sys.executable, sys.executable)
            ]
            for name, (path, change) in WORKLOADS.items():
                request = f'function request() {change} return wrk.format(nil, "{path}") end'
                (folder / "paths.lua").write_text(rig.WRK_SCRIPT + request)
                rounds = [
                    [measure(server, folder, path, options.seconds) for server in servers]
                    for _ in range(options.rounds)
                ]
                by_server = list(zip(*rounds, strict=True))
                times = [f"{statistics.median(cpu for cpu, _ in of):.0f}" for of in by_server]
                most = ", ".join(str(max(count for _, count in of)) for of in by_server)
                print(f"| {name} | {scheme} | {' | '.join(times)} | {most} |", flush=True)


if __name__ == "__main__":
    main()
