"""How long `check --crawl` and `scan --crawl` take on a site of 100 pages.

python benchmarks/checking.py

Each page has the site's search, a comment form with a token of its own, 50 kB of markup and a
stylesheet of 2,000 rules. Every third page also has a form that no other page has.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PAGES = 100
RULES = "".join(
    f'[[forms]]\nname = "{name}"\ndescription = "Use it."\nselector = "#{name}"\n'
    for name in ("search", "comment", "order")
)


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


def file_name(number: int) -> str:
    """Letters, since a crawl takes pages that differ only in a number for one kind."""
    return f"{chr(97 + number // 26)}{chr(97 + number % 26)}.html" if number else "index.html"


def page(number: int) -> str:
    links = "".join(f'<a href="/{file_name(each)}">Page</a>' for each in range(1, PAGES))
    text = "".join(f'<p class="c{each}">{"Ferns like shade. " * 4}</p>' for each in range(500))
    order = f"""<form id=order method=post><label>Amount of item {number}
        <input type=number name=amount></label><button>Order</button></form>"""
    return f"""<!doctype html><title>Page</title><link rel=stylesheet href=/site.css>
        <form id=search role=search action=/><input type=search name=q></form>{links}{text}
        <form id=comment method=post><input type=hidden name=token value={number}>
        <label>Comment <textarea name=text></textarea></label><button>Send</button></form>
        {"" if number % 3 else order}"""


def seconds(folder: Path, name: str, site: str, environment: dict[str, str]) -> float:
    """The better of two runs, by the clock."""
    command = [sys.executable, "-m", "webmcp_proxy", name, site, "--crawl", "--json"]
    runs = []
    for _ in range(2):
        started = time.perf_counter()
        done = subprocess.run(
            command, cwd=folder, env=os.environ | environment, capture_output=True, check=True
        )
        runs.append(time.perf_counter() - started)
    pages = json.loads(done.stdout)["pages"]
    assert len(pages) >= PAGES - 1, "the crawl ended early"
    if name == "check":
        has_schemas = any("inputSchema" in tool for each in pages for tool in each["tools"])
        assert has_schemas == (not environment), "Chromium is missing"
    return min(runs)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "webmcp.toml").write_text(RULES)
        (folder / "site.css").write_text("".join(f".c{n} {{margin: 1px}}" for n in range(2000)))
        for number in range(PAGES):
            (folder / file_name(number)).write_text(page(number))
        with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=name)) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            site = f"http://127.0.0.1:{server.server_port}/"
            print("| Command | With Chromium | Without |\n|---|--:|--:|")
            for command in ("check", "scan"):
                times = (
                    seconds(folder, command, site, each)
                    for each in ({}, {"WEBMCP_CHROMIUM": "none"})
                )
                print(
                    f"| `{command} --crawl` |", " | ".join(f"{each:.1f} s" for each in times), "|"
                )
            server.shutdown()


if __name__ == "__main__":
    main()
