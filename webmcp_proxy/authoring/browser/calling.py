"""Calling a page's tools as an agent does, and doing the person's part where a tool waits."""

import json
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from webmcp_proxy.authoring.browser.call_report import CallReport
from webmcp_proxy.authoring.browser.chromium import Tab, chromium, first_line, tab_at
from webmcp_proxy.authoring.browser.explanation import signature
from webmcp_proxy.authoring.browser.hosting import Hosted, Hosting
from webmcp_proxy.authoring.browser.request_log import RequestLog
from webmcp_proxy.authoring.pages import Page, Unavailable
from webmcp_proxy.config import Config, FormRule, Origin
from webmcp_proxy.config.forms import DEFAULT_TIMEOUT, RESULT_TOOL
from webmcp_proxy.urls import name_of, site_of

if TYPE_CHECKING:
    from playwright.sync_api import Dialog

PAUSE_SECONDS = 3.0  # Form plugins take a quicker click for a robot's.

Answers = list[dict[str, Any]]  # Chromium's answers to one call join such a list as they come.

_REGISTER_SECONDS = 6
_RESULT_SECONDS = 6  # The next page has this long to offer form_result.
_REQUEST_SECONDS = 10  # With the network cut, a tool has this long to try to send its form.
_ANSWER_SECONDS = 20  # We wait this much longer than the rule's timeout.
_REACTION_SECONDS = 1
_ASK_AGAIN_MS = 100
_SETTLE_MS = 400
_REFUSAL = re.compile("nothing was sent|form validation failed", re.IGNORECASE)
_TOKENS = """[
    ...[...document.querySelectorAll("input[type=hidden i], input[type=password i]")]
        .map((each) => each.value),
    ...[...document.querySelectorAll("form[action], [formaction]")]
        .map((each) => each.getAttribute("formaction") ?? each.getAttribute("action"))
        .flatMap((action) => [...new URLSearchParams(action.split("?")[1]).values()]),
].map((value) => value.slice(0, 200)).filter((value) => value.length >= 8)"""


@dataclass(frozen=True, slots=True)
class Person:
    """What the person whom we stand in for agrees to."""

    sends: bool = False
    consents: bool = False
    cookie: str = field(default="", repr=False)  # Their login, as a Cookie header.


def parse_input(text: str | bytes) -> dict[str, Any]:
    """Read a tool's input from JSON. A ValueError says what is wrong with it."""
    example = 'as in {"q": "fern"}'
    try:
        value = json.loads(text)
        json.dumps(value, allow_nan=False)
    except (ValueError, RecursionError) as error:
        raise ValueError(
            f"is not JSON ({error}); it needs straight double quotes, {example}"
        ) from None
    if not isinstance(value, dict):
        raise ValueError(f"must be an object, {example}")
    return value


@contextmanager
def caller_at(page: Page | str, config: Config, person: Person) -> Iterator["BrowserCaller"]:
    """`page` is a URL, or a page that is not asked for again."""
    name = page if isinstance(page, str) else page.name
    with Hosting(config) as hosting, chromium() as browser:
        if isinstance(page, str):
            hosted = hosting.at(page)
        else:
            hosted = hosting.saved(
                page, online=person.sends or page.is_fetched, sends_forms=person.sends
            )
        with tab_at(browser, hosted, name, person.cookie) as tab:
            if site_of(landed := tab.page.url) == site_of(hosted.url) or not isinstance(page, str):
                yield BrowserCaller(tab, hosted, name, config, person)
                return
        # A copy of a site may well redirect to the live one.
        if person.sends and not _is_the_same_server(page, landed, config.origin):
            raise Unavailable(page, f"redirects to {landed}; to send there, name that address")
        # It redirected to another of the site's names, where it came without our rules.
        hosted = hosting.at(landed)
        is_same_site = site_of(landed) == site_of(page).replace("http:", "https:", 1)
        with tab_at(browser, hosted, landed, person.cookie if is_same_site else "") as tab:
            yield BrowserCaller(tab, hosted, landed, config, person)


def _is_the_same_server(asked: str, landed: str, origin: Origin | None) -> bool:
    if origin and origin.connect_to and origin.base_url == site_of(asked):
        return False
    return len({name_of(site_of(url)).removeprefix("www.") for url in (asked, landed)}) == 1


class BrowserCaller:
    def __init__(self, tab: Tab, hosted: Hosted, name: str, config: Config, person: Person) -> None:
        self._tab, self._hosted, self._page_name = tab, hosted, name
        self._config, self._person = config, person
        self._log = RequestLog(tab.page, hosted.to_site, config.paths.namespace)
        self._report = CallReport()
        tab.page.on("dialog", lambda dialog: self._confirm(dialog))

    def call(self, name: str, arguments: dict[str, Any]) -> CallReport:
        from playwright.sync_api import Error

        tab = self._tab
        tool = self._tool(name)
        rules = [rule for rule in self._config.forms if rule.name == name]
        if not self._person.sends:
            tab.gate.shut()
            # Left to the gate, a navigation would put an error page in this one's place.
            tab.page.context.route("**/*", lambda route: route.abort("aborted"))
        elif any(rule.autosubmit for rule in rules) and tool["isWrite"]:
            tab.page.wait_for_timeout(PAUSE_SECONDS * 1000)
        report = self._report = CallReport(
            tokens=tab.page.evaluate(_TOKENS),
            signature=signature(name, tool.get("inputSchema") or {}),
            requests=self._log.begin(),
        )
        try:
            self._see_through(tab.invoke(name, arguments), rules)
        except Error as error:  # By now the form may be on its way, and the report must say so.
            report.status, report.output = "Unanswered", None
            report.error = f"Chromium failed during the call: {first_line(error)}"
        return report

    def _tool(self, name: str) -> dict[str, Any]:
        tab = self._tab
        seconds = _REGISTER_SECONDS if tab.status < 500 else 0
        if not tab.wait_until(lambda: tab.offers(name), seconds):
            others = ", ".join(tab.tools()) or "none; webmcp-proxy check says why"
            raise Unavailable(self._page_name, f'has no tool "{name}"; its tools: {others}')
        return tab.tools()[name]

    def _see_through(self, answers: Answers, rules: list[FormRule]) -> None:
        """Follow the call to its last answer, as an agent and a person would between them."""
        report = self._report
        timeout = max((rule.timeout or 0 for rule in rules), default=0) or DEFAULT_TIMEOUT
        seconds = timeout + _ANSWER_SECONDS if self._person.sends else _REQUEST_SECONDS
        self._await_first_answer(answers, seconds)
        if report.answer.get("outcome") == "waiting":
            if self._do_the_persons_part([]):
                self._ask_for_the_result(seconds)
        elif report.answer.get("outcome") == "loading":
            self._ask_for_the_result(seconds)
        is_draft = any(rule.mode == "draft" for rule in rules)
        if not self._person.sends and not is_draft and self._has_tried_to_send():
            # Any answer would be about our blocking, and not about the site.
            report.status, report.output, report.error = "Blocked", None, None

    def _await_first_answer(self, answers: Answers, seconds: float) -> None:
        """A tool that Chromium makes of a form's attributes stays open until the person's click."""
        tab = self._tab

        def is_over() -> bool:
            return bool(answers) or self._is_blocked

        tab.wait_until(lambda: is_over() or self._in_page("keepsCallOpen(form)"), seconds)
        if not is_over() and self._in_page("keepsCallOpen(form)"):
            if not self._do_the_persons_part(answers) and not answers:
                return
            tab.wait_until(is_over, seconds)
        if answers and answers[0]["status"] != "Completed":
            # Chromium follows its own error for a form that a timer sends with the next page.
            tab.page.wait_for_timeout(_SETTLE_MS)
        if answers:
            self._note_answer(answers[0 if answers[0]["status"] == "Completed" else -1])

    def _do_the_persons_part(self, answers: Answers) -> bool:
        """True if the form's button was pressed. Nothing is, once the open call has `answers`."""
        report = self._report
        if self._person.consents:
            report.ticked = self._in_page("giveConsent(form)") or []
        if self._person.sends and self._tab.wait_until(lambda: answers, PAUSE_SECONDS):
            return False
        obstacles = self._in_page("obstacles(form)")
        if obstacles is None:
            return not answers  # No form waits any more, so the page has gone on by itself.
        if obstacles:
            if not self._person.consents and self._in_page("untickedBoxes(form).length"):
                obstacles.append("With --consent, a box that must be ticked is ticked for you.")
            report.status = "Waiting"
            report.error = f"The person has to complete the form. {' '.join(obstacles)}"
            return False
        report.clicked = True
        self._in_page("send(form)")
        return True

    def _ask_for_the_result(self, seconds: float) -> None:
        """Ask form_result until it has something final to say."""
        tab, report = self._tab, self._report
        report.status, report.output = "Unanswered", None
        started = time.monotonic()
        # A publisher's own tool of that name might send something.
        names = [rule.name for rule in self._config.forms] + [t.name for t in self._config.tools]
        is_ours = RESULT_TOOL not in names
        while is_ours and not self._is_blocked and time.monotonic() - started < seconds:
            if not tab.wait_until(lambda: tab.offers(RESULT_TOOL), _RESULT_SECONDS):
                break
            if (answer := self._result_now(seconds)) is None:
                continue
            self._note_answer(answer)
            outcome = report.answer.get("outcome")
            # The page may take a moment to act on the click.
            is_early = outcome == "waiting" and time.monotonic() - started < _REACTION_SECONDS
            if outcome != "loading" and not is_early:
                return
            report.status, report.output = "Unanswered", None
            tab.page.wait_for_timeout(_ASK_AGAIN_MS)
        report.error = f"No page gave the outcome through {RESULT_TOOL}."

    def _result_now(self, seconds: float) -> dict[str, Any] | None:
        """None if the page went before it had answered."""
        from playwright.sync_api import Error

        answers: Answers = []
        with suppress(Error):
            answers = self._tab.invoke(RESULT_TOOL, {})
            self._tab.wait_until(lambda: answers or self._is_blocked, seconds)
        # At a navigation, Chromium answers an open call with the list of the next page's JSON-LD.
        is_answered = answers and answers[0]["status"] == "Completed"
        return (
            answers[0] if is_answered and not isinstance(answers[0].get("output"), list) else None
        )

    @property
    def _is_blocked(self) -> bool:
        """True if the page has tried to leave with the network cut, so that no answer will come."""
        return self._log.has_navigation and not self._person.sends

    def _has_tried_to_send(self) -> bool:
        report = self._report
        self._tab.page.wait_for_timeout(_SETTLE_MS)  # A second request may follow.
        is_refused = _REFUSAL.search(json.dumps([report.output, report.error]))
        return bool(report.requests) and report.outcome != "waiting" and not is_refused

    def _in_page(self, expression: str) -> Any:
        """Evaluate an expression of person.js about the `form` that waits. None if none does."""
        from playwright.sync_api import Error

        with suppress(Error):  # The page has gone.
            body = f"const form = waitingForm(document); return form && {expression}"
            return self._tab.evaluate_with("person.js", body)
        return None

    def _note_answer(self, answer: dict[str, Any]) -> None:
        report = self._report
        report.status = answer["status"]
        report.error = answer.get("errorText") or answer.get("exception", {}).get("description")
        report.output = json.loads(self._hosted.to_site(json.dumps(answer.get("output")).encode()))
        if isinstance(report.output, str) and report.output.startswith(("[", "{")):
            with suppress(ValueError):  # Chromium leaves JSON with Latin-1 letters unparsed.
                report.output = json.loads(report.output)

    def _confirm(self, dialog: "Dialog") -> None:
        self._report.clicked |= dialog.type == "confirm"
        dialog.accept()
