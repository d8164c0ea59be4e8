"""How stamp() scales: real pages, and synthetic ones at the sizes that the docs promise.

python benchmarks/stamping.py FOLDER_OF_PAGES
"""

import sys
import time
from pathlib import Path

import rig

from webmcp_proxy import stamp
from webmcp_proxy.config import parse_config

RESULTS = """mode = "attributes"
[[forms.results]]
outcome = "success"
selector = "body"
items = "li"
fields = { url = "a@href" }"""
SEARCH_RULE = rig.RULE.replace('"form"', '"form[role=search]"')
LAST_RULE = rig.RULE.replace('"form"', '"#last-1"')
SCRIPT = 'mode = "script"'
MANY_RULES = "".join(
    rig.RULE.replace('"t"', f'"t{n}"').replace('"form"', f'"form.c{n}"') for n in range(200)
)
CONTROL = "<p><label>Name <input name=a{}></label></p>"
RADIO = "<label><input type=radio name=r{} value=1></label><input type=radio name=r{} value=2>"


def repeated(unit: str, count: int) -> str:
    return "".join(unit.replace("{}", str(n)) for n in range(count))


def microseconds(pages: list[bytes], rules: str) -> float:
    """The best of five passes, per page. By the clock, so that the side process counts too."""
    config = parse_config(rules)
    passes = []
    for _ in range(5):
        started = time.perf_counter()
        for page in pages:
            stamp(page, config, path="/")
        passes.append(time.perf_counter() - started)
    return min(passes) / len(pages) * 1e6


def main() -> None:
    pages = rig.pages_with_forms(Path(sys.argv[1]), 100)
    real = b"".join(page.partition(b"<body")[2] for page in pages)
    form = "<form class=c{}>" + repeated(CONTROL, 10) + "</form>"
    cases = {
        "real pages, one rule": (pages, rig.RULE),
        "real pages, a rule for the search form": (pages, SEARCH_RULE),
        "real pages, 200 rules": (pages, MANY_RULES),
        "real pages, script mode": (pages, rig.RULE + SCRIPT),
        "real pages, a result with a list": (pages, rig.RULE + RESULTS),
        "10 MB of real markup, the form last": (
            [real[: 10 << 20] + b"<form id=last-1>"],
            LAST_RULE,
        ),
    }
    for scale in (1, 10):
        shapes = {
            f"{100 * scale:,} forms, 200 rules": (repeated(form, 100 * scale), MANY_RULES),
            f"{1000 * scale:,} controls": ("<form>" + repeated(CONTROL, 1000 * scale), rig.RULE),
            f"{1000 * scale:,} radios in groups": (
                "<form>" + repeated(f"<fieldset>{RADIO}</fieldset>", 500 * scale),
                rig.RULE,
            ),
            f"{1000 * scale:,} options": (
                "<form><select>" + repeated("<option>{}", 1000 * scale) + "</select></form>",
                rig.RULE,
            ),
        }
        cases |= {name: ([page.encode()], rules) for name, (page, rules) in shapes.items()}
    print("| Input | Time of stamp(), ms |\n|---|--:|")
    for name, case in cases.items():
        print(f"| {name} | {microseconds(*case) / 1000:.2f} |", flush=True)


if __name__ == "__main__":
    main()
