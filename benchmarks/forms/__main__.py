"""From `scan` to a call, on real software. From the project's root: python -m benchmarks.forms

Each site is installed and scanned. Then, with no edit to the rules, each of its forms gets good
input, refused input and a failing server. Needs the test extra, Chromium, uv and npm, and for
MediaWiki, Debian's mediawiki, php-cli and php-sqlite3.
"""

import argparse
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import get_args

from playwright.sync_api import Browser, sync_playwright

from benchmarks.forms.recordings import Recorder
from benchmarks.forms.sites import SITES, Folder, installed
from benchmarks.forms.trial import CASES, Form, Verdict, attempt, load_forms, writes_in
from tests.support.agent import Agent
from tests.support.servers import Command, free_port, is_listening, wait_until
from webmcp_proxy import load_config

# The sites' pages name other hosts, and none may be reached.
FLAGS = ["--enable-features=WebMCP", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


@contextmanager
def scanned_and_served(name: str, folder: Folder) -> Iterator[Command]:
    site, port = SITES[name], free_port()
    for left_over in ("failing", "webmcp.toml"):
        (folder.path / left_over).unlink(missing_ok=True)
    with folder.start(*site.command.format(port=port).split()):
        wait_until(lambda: is_listening(port), 60)
        scan = ["scan", f"http://127.0.0.1:{port}/", "--crawl", "-o", "webmcp.toml"]
        folder.run(sys.executable, "-m", "webmcp_proxy", *scan)
        with Command(folder.path, "serve") as proxy:
            yield proxy


def print_row(browser: Browser, proxy: Command, form: Form, recorder: Recorder) -> list[Verdict]:
    config, folder = load_config(proxy.config_file), proxy.config_file.parent
    cells, verdicts = dict.fromkeys(CASES, ""), []
    for case in CASES:
        if case == "refused" and not form.refused:
            continue
        with browser.new_context() as context:
            recordings = recorder.listen(context)
            agent = Agent(context.new_page())
            answer, verdict = attempt(agent, proxy.url, config, folder, form, case)
        recorder.keep(form, case, recordings, bool(writes_in(folder)))
        verdicts.append(verdict)
        cells[case] = f"`{answer['outcome']}`"
        if verdict != "true":
            cells[case] += f" (**{verdict}**)"
            print(f"{form.title}, {case}: {answer}", file=sys.stderr)
    print("|", " | ".join([form.title, *cells.values()]), "|", flush=True)
    return verdicts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", nargs="*", metavar="SITE", help=f"of {', '.join(SITES)}")
    default = Path(tempfile.gettempdir(), "webmcp-forms")
    parser.add_argument("--folder", type=Path, default=default, help="keeps the installed sites")
    parser.add_argument("--record", action="store_true", help="renew the Node tests' recordings")
    arguments = parser.parse_args()
    if unknown := set(arguments.sites) - set(SITES):
        parser.error(f"no such site: {', '.join(unknown)}")

    print("| Form | Good input | Refused input | Failing server |\n|---|---|---|---|")
    rows, recorder = [], Recorder()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        for name in arguments.sites or SITES:
            with scanned_and_served(name, installed(name, arguments.folder.absolute())) as proxy:
                forms = [form for form in load_forms() if form.site == name]
                rows += [print_row(browser, proxy, form, recorder) for form in forms]
    if arguments.record:
        recorder.save()
    true_forms = sum(set(row) == {"true"} for row in rows)
    calls = Counter(verdict for row in rows for verdict in row)
    print(f"\n{true_forms} of {len(rows)} forms are true in every case.")
    print("Calls:", ", ".join(f"{calls[verdict]} {verdict}" for verdict in get_args(Verdict)))
    return 1 if calls["false"] else 0


sys.exit(main())
