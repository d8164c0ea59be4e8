"""Real widget libraries against kinds of field. Run it as: python -m benchmarks.widgets

Each library draws one form, behind a rule of three lines. The agent fills it, the person presses
its button, and each cell is judged by what the server received. Needs the test extra, Chromium
and npm.
"""

import argparse
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.widgets.cells import KINDS, Verdict
from benchmarks.widgets.site import LIBRARIES, bundled, routes_for
from benchmarks.widgets.trial import RULE, try_library
from tests.support.agent import Agent
from tests.support.page_table import proxied_site

FLAGS = ["--enable-features=WebMCP", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
SIGNS: dict[Verdict, str] = {
    "filled": "✓",
    "named": "named",
    "missed": "missed",
    "wrong": "**wrong**",
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="LIBRARY", help=f"of {', '.join(LIBRARIES)}")
    default = Path(tempfile.gettempdir(), "webmcp-widgets")
    parser.add_argument("--folder", type=Path, default=default, help="keeps the libraries")
    parser.add_argument("--autosubmit", action="store_true", help="the agent presses the button")
    parser.add_argument("--verbose", action="store_true", help="print tools, answers and requests")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(LIBRARIES):
        parser.error(f"no such library: {', '.join(unknown)}")
    return arguments


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main() -> int:
    arguments = parse_arguments()
    names = arguments.names or list(LIBRARIES)
    bundles = bundled(names, arguments.folder.absolute())
    rule = RULE + ("autosubmit = true" if arguments.autosubmit else "")
    totals: Counter[Verdict] = Counter()
    print_row("Library", *KINDS, "Longest call")
    print_row(*["---"] * (len(KINDS) + 2))
    with (
        tempfile.TemporaryDirectory() as folder,
        proxied_site(Path(folder), rule) as site,
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS) as browser,
    ):
        for name in names:
            site.reset()
            site.pages = routes_for(name, bundles)
            with browser.new_context() as context:
                agent = Agent(context.new_page())
                verdicts, seconds = try_library(agent, site, name, arguments.verbose)
            totals.update(verdicts.values())
            cells = [SIGNS[verdicts[kind]] if kind in verdicts else "" for kind in KINDS]
            print_row(LIBRARIES[name]["title"], *cells, f"{seconds:.1f} s")
    print(f"\nOf {totals.total()} cells:", ", ".join(f"{totals[each]} {each}" for each in SIGNS))
    return 1 if totals["wrong"] or totals["missed"] else 0


sys.exit(main())
