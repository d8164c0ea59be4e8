"""One library's form: the agent fills it, the person sends it, and each cell gets its verdict."""

import json
import sys
import time
from typing import Any

from playwright.sync_api import Error

from benchmarks.widgets.cells import KINDS, Verdict, input_for, judge
from benchmarks.widgets.site import LIBRARIES
from tests.support.agent import Agent
from tests.support.page_table import Site

RULE = """
[[forms]]
name = "book"
description = "Book a gardener."
selector = "#app"
"""
MOST_REPEATS = 2


def _call(agent: Agent, given: dict[str, Any]) -> Any:
    """Waits longer than a call may take, so that a slow one shows in the table."""
    call = agent.start("book", given)
    return agent.wait_until(lambda: agent.answers(call), 60)[0]["output"]


def try_library(
    agent: Agent, site: Site, name: str, is_verbose: bool
) -> tuple[dict[str, Verdict], float]:
    """Gives the verdicts, and the seconds that the longest call took."""

    def log(what: object, always: bool = False) -> None:
        if is_verbose or always:
            print(f"{name}: {what}", file=sys.stderr)

    agent.page.goto(f"{site.url}/{name}")
    button = agent.page.get_by_role("button", name="Book", exact=True)
    button.wait_for()
    agent.page.wait_for_timeout(600)  # The tool follows the form a moment after it is drawn.
    tool = agent.wait_until(lambda: agent.tools().get("book"))
    log(json.dumps(tool, separators=(",", ":")))
    kinds = LIBRARIES[name]["kinds"].split()
    inputs = {kind: input_for(KINDS[kind], tool["inputSchema"]["properties"]) for kind in kinds}

    # An agent that is refused a field leaves it out, and calls again.
    taken = [kind for kind in kinds if inputs[kind]]
    longest = 0.0
    for calls in range(len(kinds) + MOST_REPEATS + 1):
        started = time.monotonic()
        given = {key: value for kind in taken for key, value in inputs[kind].items()}
        answer = _call(agent, given)
        longest = max(longest, time.monotonic() - started)
        log(answer, always=answer["outcome"] == "error")
        faults = answer.get("fields", {})
        if "call again with the same input" in str(faults) and calls < MOST_REPEATS:
            continue
        refused = [kind for kind in taken if inputs[kind].keys() & faults.keys()]
        if not refused:
            break
        taken = [kind for kind in taken if kind not in refused]

    received: dict[str, Any] = {}
    try:
        if answer["outcome"] == "waiting":
            button.click(timeout=5000)
        received = json.loads(agent.wait_until(lambda: site.requests_to("/book"), 5)[0].body)
    except (AssertionError, Error) as error:
        log(f"nothing was sent: {error}", always=True)
        taken = []
    log(received)
    told = f"{tool['description']} {answer.get('message', '')}"
    verdicts = {kind: judge(KINDS[kind], received.get(kind), kind in taken, told) for kind in kinds}
    return verdicts, longest
