"""CPU time per request: webmcp-proxy beside cf-webmcp's engine (workerd) and nginx sub_filter.

    python benchmarks/compare.py FOLDER_OF_PAGES

Needs nginx, wrk, npm and two cores. docs/performance.md describes the method.
"""

import argparse
import statistics
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import httpx
import rig

WORKLOADS = {
    f"{kind}, {name}": (kind, coding)
    for kind in ("repeated", "tokens", "new")
    for name, coding in (("gzip", "gzip"), ("plain", "identity"))
} | {"asset": ("asset", "identity")}
HEADER = """\
| Workload | Ours, µs | Peer, µs | nginx, µs | Peer ÷ ours | nginx ÷ ours | Bytes, ours ÷ peer \
| p99, ms: ours, peer, nginx |
|---|--:|--:|--:|--:|--:|--:|--:|"""
BROTLI_PASSES = 20
BROTLI_HEADER = f"""
| Our bytes ÷ the origin's | First request | Second | Request {BROTLI_PASSES} |
|---|--:|--:|--:|"""


def check_answers(name: str, server: rig.Server, paths: list[str], coding: str) -> None:
    """A contender that stamps nothing would win."""
    with httpx.Client(headers={"accept-encoding": coding}) as client:
        for _ in range(3):  # The last answers are made as those under load will be.
            answers = [client.get(f"http://127.0.0.1:{server.port}{path}") for path in paths]
    expected = [rig.ASSET.encode()] if paths == ["/asset.css"] else [rig.STAMP, b"/_webmcp/"]
    stamped = sum(all(each in answer.content for each in expected) for answer in answers)
    codings = {answer.headers.get("content-encoding", "identity") for answer in answers}
    # In a few real pages, every form is inside a comment or a script.
    if stamped < 0.9 * len(paths) or codings != {coding}:
        raise SystemExit(f"{name} stamped {stamped} of {len(paths)} pages, in {codings}")


def row(workload: str, rounds: dict[str, list[rig.Round]]) -> str:
    def medians(field: str) -> list[float]:
        return [statistics.median(getattr(each, field) for each in of) for of in rounds.values()]

    ours, peer, nginx = medians("cpu_us")
    sent = medians("bytes_sent")
    cells = [f"{ours:.0f}", f"{peer:.0f}", f"{nginx:.0f}", f"**{peer / ours:.2f}**"]
    cells += [f"{nginx / ours:.2f}", f"{sent[0] / sent[1]:.2f}"]
    cells.append(", ".join(f"{p99:.0f}" for p99 in medians("p99_ms")))
    return f"| {workload} | {' | '.join(cells)} |"


def brotli_rows(server: rig.Server, folder: Path) -> str:
    """Our bytes over the origin's, as pages come back."""

    def size_of(path: str) -> int:
        with client.stream("GET", path) as answer:
            assert answer.headers["content-encoding"] == "br"
            return sum(map(len, answer.iter_raw()))

    cells = []
    with httpx.Client(base_url=f"http://127.0.0.1:{server.port}") as client:
        for quality in rig.BROTLI_QUALITIES:
            files = sorted(folder.glob(f"brotli/{quality}/*"))
            theirs = sum(file.stat().st_size for file in files)
            ratios = []
            for _ in range(BROTLI_PASSES):
                sizes = []
                for file in files:
                    sizes.append(size_of(f"/{file.relative_to(folder)}"))
                    time.sleep(0.06)  # Pages are compressed in spare time.
                ratios.append(sum(sizes) / theirs)
            cells.append(
                f"| Brotli {quality} | {ratios[0]:.2f} | {ratios[1]:.2f} | {ratios[-1]:.2f} |"
            )
    return "\n".join(cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("pages", type=Path, help="a folder of saved HTML pages")
    parser.add_argument("--count", type=int, default=100, help="pages to use")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--seconds", type=int, default=1, help="of each round")
    parser.add_argument("--workerd", help="its path; by default it is installed from npm")
    parser.add_argument("--only", action="append", choices=WORKLOADS, metavar="WORKLOAD")
    options = parser.parse_args()

    pages = rig.pages_with_forms(options.pages, options.count)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        rig.write_site(folder, pages)
        workerd = options.workerd or rig.install_workerd(folder)
        origin = stack.enter_context(rig.origin(folder)).port
        contenders = {
            "ours": stack.enter_context(rig.ours(folder, origin)),
            "peer": stack.enter_context(rig.peer(workerd, origin)),
            "nginx": stack.enter_context(rig.sub_filter(folder, origin)),
        }
        print(f"{len(pages)} pages, {sum(map(len, pages)) // len(pages) // 1000} kB on average\n")
        print(HEADER)
        for workload in options.only or WORKLOADS:
            kind, coding = WORKLOADS[workload]
            paths = rig.paths(kind, len(pages))
            rounds: dict[str, list[rig.Round]] = {name: [] for name in contenders}
            for name, server in contenders.items():
                check_answers(name, server, paths, coding)
            for _ in range(options.rounds):
                for name, server in contenders.items():
                    rounds[name].append(rig.load(server, folder, paths, coding, options.seconds))
            print(row(workload, rounds), flush=True)
        if not options.only:
            rig.write_brotli(folder, pages[:: max(len(pages) // 10, 1)])
            print(BROTLI_HEADER, brotli_rows(contenders["ours"], folder), sep="\n")


if __name__ == "__main__":
    main()
