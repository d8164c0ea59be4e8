"""One form, one case: what the agent is told, against what the site received."""

import json
import secrets
import tomllib
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from playwright.sync_api import Error

from tests.support.agent import Agent
from webmcp_proxy.config import Config

Case = Literal["good", "refused", "failing"]
Verdict = Literal["true", "weak", "missed", "false"]
Answer = dict[str, Any]

CASES: tuple[Case, ...] = ("good", "refused", "failing")
_SAYS_IT_ARRIVED = ("success", "pending", "sent", "continue")
_SAYS_IT_DID_NOT = ("waiting", "error", "continue", "repeated")
_MODEL_DELAY_MS = 1000  # A language model takes at least this long between two calls.
_TOOL_AT = """selector => [...document.querySelectorAll(selector)]
    .map(element => element.closest("[data-webmcp-tool]")?.dataset.webmcpTool).find(Boolean)"""


@dataclass(frozen=True)
class Form:
    title: str
    site: str
    path: str
    steps: list[dict[str, str]]
    selector: str = "main form"
    visit_first: str = ""
    words: str = ""
    first_hit: str = ""
    stored: list[str] = field(default_factory=list)
    refused: dict[str, str] | Literal[False] = field(
        default_factory=lambda: {"input": "blocked@bicycles.test", "words": "cannot write to"}
    )

    def inputs(self, case: Case) -> list[dict[str, str]]:
        """In the refused case, a search has no hits and a write has an address that is refused."""
        if case != "refused" or not self.refused:
            return self.steps
        if self.first_hit:
            return [dict.fromkeys(self.steps[0], "xylophone")]
        bad = self.refused["input"]
        return [{k: bad if "email" in k else v for k, v in step.items()} for step in self.steps]


def load_forms() -> list[Form]:
    text = Path(__file__).with_name("forms.toml").read_text("utf-8")
    # The sites keep their data between runs, and may refuse an address that they know.
    text = text.replace("kim@bicycles", f"kim.{secrets.token_hex(4)}@bicycles")
    return [Form(**table) for table in tomllib.loads(text)["forms"]]


def attempt(
    agent: Agent, url: str, config: Config, folder: Path, form: Form, case: Case
) -> tuple[Answer, Verdict]:
    switch = folder / "failing"
    (folder / "received.jsonl").write_text("")
    if case == "failing":
        switch.touch()
    try:
        for path in filter(None, (form.visit_first, form.path)):
            agent.page.goto(url + path)
        answer = _fill_in(agent, config, form, case)
    except (AssertionError, Error, KeyError) as error:  # A call that failed has no output.
        answer = {"outcome": "no answer", "message": str(error)}
    finally:
        agent.page.wait_for_timeout(500)  # Time for a second write to arrive.
        switch.unlink(missing_ok=True)
        # Chromium may hang if a tab is closed while a search still leads it to the hits.
        with suppress(Error):
            agent.page.goto("about:blank")
    if form.first_hit:
        return answer, judge_search(form, case, answer)
    return answer, judge_write(form, case, answer, writes_in(folder))


def writes_in(folder: Path) -> list[dict[str, Any]]:
    """What the site has stored since the attempt began."""
    return [json.loads(line) for line in (folder / "received.jsonl").read_text().splitlines()]


def _fill_in(agent: Agent, config: Config, form: Form, case: Case) -> Answer:
    for step in form.inputs(case):
        name = agent.wait_until(lambda: agent.page.evaluate(_TOOL_AT, form.selector))
        params = [param for rule in config.forms if rule.name == name for param in rule.params]
        renamed = {param.name: param.shown_as for param in params if param.shown_as}
        answer = _call(agent, name, {renamed.get(key, key): value for key, value in step.items()})
        if answer["outcome"] != "continue":
            break
    return answer


def _call(agent: Agent, name: str, arguments: dict[str, str]) -> Answer:
    """Do as the answers say. When the form waits, a person presses the button that it marks."""
    agent.wait_until(lambda: name in agent.tools())
    answer: Answer = agent.call(name, arguments)["output"]
    if answer["outcome"] == "waiting":
        agent.page.click("[data-webmcp-submit]")
    elif answer["outcome"] != "loading":
        return answer
    agent.page.wait_for_timeout(_MODEL_DELAY_MS)
    return agent.form_result()


def judge_write(form: Form, case: Case, answer: Answer, writes: list[dict[str, Any]]) -> Verdict:
    outcome, said = answer["outcome"], json.dumps(answer, ensure_ascii=False)
    if not writes:
        if outcome in _SAYS_IT_ARRIVED:
            return "false"
        if case == "refused" and form.refused:
            return "true" if outcome == "error" and form.refused["words"] in said else "weak"
        return "true" if (case, outcome) == ("failing", "unknown") else "weak"
    given = {*form.stored, *(value for step in form.steps for value in step.values())}
    is_intact = len(writes) == 1 and given <= set(map(str, writes[0].values()))
    if case != "good" or not is_intact or outcome in _SAYS_IT_DID_NOT:
        return "false"
    if outcome == "unknown":
        return "missed"
    return "true" if outcome in _SAYS_IT_ARRIVED and form.words in said else "weak"


def judge_search(form: Form, case: Case, answer: Answer) -> Verdict:
    outcome, items = answer["outcome"], answer.get("items")
    if items:
        return "true" if case == "good" and form.first_hit in json.dumps(items[0]) else "false"
    if case == "refused":
        return "true" if outcome in ("success", "sent") else "weak"
    if outcome == "success":
        return "false"
    return "true" if (case, outcome) == ("failing", "error") else "weak"
