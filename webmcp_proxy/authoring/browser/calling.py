"""Calling a page's tools as an agent does, and doing the person's part where a tool waits."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from webmcp_proxy.authoring.browser.call_report import CallReport
from webmcp_proxy.authoring.browser.chromium import Tab, chromium, first_line, tab_at
from webmcp_proxy.authoring.browser.explanation import signature
from webmcp_proxy.authoring.browser.hosting import Hosted, Hosting
from webmcp_proxy.authoring.fetching import Fetcher
from webmcp_proxy.authoring.pages import Page, Unavailable
from webmcp_proxy.config import Config, FormRule, Origin
from webmcp_proxy.config.forms import DEFAULT_TIMEOUT, RESULT_TOOL
from webmcp_proxy.urls import name_of, site_of

if TYPE_CHECKING:
    from playwright.sync_api import Dialog, Request, Response, Route

PAUSE_SECONDS = 3.0  # Form plugins take a quicker click for a robot's.

_REGISTER_SECONDS = 6
_RESULT_SECONDS = 6  # For the next page to offer form_result.
_REQUEST_SECONDS = 10  # For a tool to fill its form, and then for the page to send it.
_ANSWER_SECONDS = 20  # Beyond the tool's own deadline.
_REFUSAL = re.compile("nothing was sent|form validation failed", re.IGNORECASE)
_NOT_PART_OF_A_FORM = ("image", "font", "stylesheet", "media", "script")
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
    cookie: str = ""


def parse_input(text: str | bytes) -> dict[str, Any]:
    """Raises ValueError, with what is wrong."""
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
def caller_at(page: Page | str, config: Config, person: Person) -> Iterator["Caller"]:
    """`page` is a URL, or a page that is not asked for again."""
    name = page if isinstance(page, str) else page.name
    with Hosting(config) as hosting, chromium() as browser:
        if isinstance(page, str):
            hosted = hosting.at(page)
        else:
            hosted = hosting.saved(page, online=person.sends or page.is_fetched)
        with tab_at(browser, hosted, name, person.cookie) as tab:
            if site_of(landed := tab.page.url) == site_of(hosted.url) or not isinstance(page, str):
                yield Caller(tab, hosted, name, config, person)
                return
        # A copy of a site may well redirect to the live one.
        if person.sends and not _is_the_same_server(page, landed, config.origin):
            raise Unavailable(page, f"redirects to {landed}; to send there, name that address")
        # It redirected to another of the site's names, where it came without our rules.
        hosted = hosting.at(landed)
        with tab_at(browser, hosted, landed) as tab:
            yield Caller(tab, hosted, landed, config, person)


def _is_the_same_server(asked: str, landed: str, origin: Origin | None) -> bool:
    if origin and origin.connect_to and origin.base_url == site_of(asked):
        return False
    return len({name_of(site_of(url)).removeprefix("www.") for url in (asked, landed)}) == 1


class Caller:
    def __init__(self, tab: Tab, hosted: Hosted, name: str, config: Config, person: Person) -> None:
        self._tab, self._hosted, self._page_name = tab, hosted, name
        self._config, self._person = config, person
        self._report = CallReport()
        self._requests: dict[Request, dict[str, Any]] = {}
        self._is_leaving = False
        tab.page.context.on("request", lambda request: self._note_request(request))
        tab.page.context.on("response", lambda response: self._note_response(response))
        tab.page.on("dialog", lambda dialog: self._confirm(dialog))

    def call(self, name: str, arguments: dict[str, Any]) -> CallReport:
        from playwright.sync_api import Error

        tab, sends = self._tab, self._person.sends
        tool = self._tool(name)
        rules = [rule for rule in self._config.forms if rule.name == name]
        if not sends:
            tab.gate.shut()
            tab.page.context.route("**/*", lambda route: self._intercept(route))
        elif any(rule.autosubmit for rule in rules) and tool["isWrite"]:
            tab.page.wait_for_timeout(PAUSE_SECONDS * 1000)
        tokens, schema = tab.page.evaluate(_TOKENS), tool.get("inputSchema") or {}
        report = self._report = CallReport(tokens=tokens, signature=signature(name, schema))
        try:
            self._see_through(tab.invoke(name, arguments), rules)
        except Error as error:  # By now the form may be on its way, and the report must say so.
            report.status = "Unanswered"
            report.error = f"Chromium failed during the call: {first_line(error)}"
        return report

    def _see_through(self, answers: list[dict[str, Any]], rules: list[FormRule]) -> None:
        tab, report, sends = self._tab, self._report, self._person.sends
        is_draft = any(rule.mode == "draft" for rule in rules)
        seconds = max((rule.timeout or 0 for rule in rules), default=0) or DEFAULT_TIMEOUT
        self._wait_for(answers, seconds + _ANSWER_SECONDS if sends else _REQUEST_SECONDS)
        if report.status == "Waiting":
            return
        tab.page.wait_for_timeout(400)  # For a second request, or a second and final answer.
        if report.requests and not (sends or is_draft or _REFUSAL.search(json.dumps(answers))):
            report.status = "Blocked"  # Any answer would be about our blocking, not about the site.
        elif answers:
            # Chromium follows a script's answer with the next page's JSON-LD, and so it does
            # its own error for a form that a timer sends.
            self._note_answer(answers[0 if answers[0]["status"] == "Completed" else -1])
        if report.answer.get("outcome") == "loading":
            self._follow(seconds + _ANSWER_SECONDS)

    def _tool(self, name: str) -> dict[str, Any]:
        tab = self._tab
        if not tab.wait_until(
            lambda: tab.offers(name), _REGISTER_SECONDS if tab.status < 500 else 0
        ):
            others = ", ".join(tab.tools()) or "none; webmcp-proxy check says why"
            raise Unavailable(self._page_name, f'has no tool "{name}"; its tools: {others}')
        return tab.tools()[name]

    def _wait_for(self, answers: list[dict[str, Any]], seconds: float) -> None:
        tab, report = self._tab, self._report
        self._is_leaving = False

        def is_over() -> bool:
            # With the network cut, there may be nothing to wait for but the request.
            return bool(answers) or (self._is_leaving and not self._person.sends)

        tab.wait_until(lambda: is_over() or self._as_person("true"), seconds)
        if not is_over() and self._as_person("true"):
            self._do_the_persons_part(answers)
            tab.wait_until(lambda: is_over() or report.status == "Waiting", seconds)

    def _do_the_persons_part(self, answers: list[dict[str, Any]]) -> None:
        report = self._report
        if self._person.consents:
            report.ticked = self._as_person("giveConsent(form)") or []
        if self._person.sends and self._tab.wait_until(lambda: answers, PAUSE_SECONDS):
            return
        if obstacles := self._as_person("obstacles(form)"):
            if not self._person.consents and self._as_person("untickedBoxes(form).length"):
                obstacles.append("With --consent, a box that must be ticked is ticked for you.")
            report.status = "Waiting"
            report.error = f"The person has to complete the form. {' '.join(obstacles)}"
        else:
            report.clicked = True
            self._as_person("send(form)")

    def _as_person(self, expression: str) -> Any:
        """An expression of person.js, about the form that waits. None if there is none."""
        from playwright.sync_api import Error

        with suppress(Error):  # The page has gone.
            body = f"const form = waitingForm(document); return form && {expression}"
            return self._tab.evaluate_with("person.js", body)
        return None

    def _follow(self, seconds: float) -> None:
        """Ask the next page what became of the form."""
        tab = self._tab
        tab.wait_until(lambda: tab.has_moved_on, seconds)
        if tab.wait_until(lambda: tab.has_moved_on and tab.offers(RESULT_TOOL), _RESULT_SECONDS):
            answers = tab.invoke(RESULT_TOOL, {})
            if tab.wait_until(lambda: answers, seconds):
                self._note_answer(answers[0])

    def _note_answer(self, answer: dict[str, Any]) -> None:
        report = self._report
        report.status = answer["status"]
        report.error = answer.get("errorText") or answer.get("exception", {}).get("description")
        report.output = json.loads(self._as_site(json.dumps(answer.get("output")).encode()))
        if isinstance(report.output, str) and report.output.startswith(("[", "{")):
            with suppress(ValueError):  # Chromium leaves JSON with Latin-1 letters unparsed.
                report.output = json.loads(report.output)

    def _intercept(self, route: "Route") -> None:
        """Our script loads a part of itself at the first call. Nothing else is fetched."""
        ours = re.escape(f"{site_of(self._hosted.url)}{self._config.paths.namespace}/")
        if re.fullmatch(rf"{ours}[\w.-]+\.js", route.request.url):
            with suppress(Unavailable), Fetcher(self._config) as fetcher:
                script = fetcher.get(route.request.url, follow=lambda _: False)
                return route.fulfill(body=script.body, content_type="text/javascript")
        route.abort("aborted")  # Left to the gate, it would show an error page in this one's place.

    def _confirm(self, dialog: "Dialog") -> None:
        self._report.clicked |= dialog.type == "confirm"
        dialog.accept()

    def _note_request(self, request: "Request") -> None:
        from playwright.sync_api import Error

        is_our_count = request.url.endswith(f"{self._config.paths.namespace}/calls")
        if request.resource_type in _NOT_PART_OF_A_FORM or request.redirected_from or is_our_count:
            return
        with suppress(Error):  # A new window's first request has no frame.
            is_in_the_tab = request.frame == self._tab.page.main_frame
            self._is_leaving |= is_in_the_tab and request.is_navigation_request()
        shown = {"method": request.method, "url": self._as_site(request.url.encode())}
        if body := request.post_data_buffer:
            shown["body"] = self._as_site(body)
        self._requests[request] = shown
        # A search is fetched for the agent, and then opened for the person.
        if request.method != "GET" or shown["url"] not in (r["url"] for r in self._report.requests):
            self._report.requests.append(shown)

    def _note_response(self, response: "Response") -> None:
        """After a redirect, the last status counts."""
        request = response.request
        while request.redirected_from:
            request = request.redirected_from
        self._requests.get(request, {})["status"] = response.status

    def _as_site(self, text: bytes) -> str:
        return self._hosted.to_site(text).decode(errors="replace")
