"""Calling a tool as an agent does, with the person's click if the tool waits for one."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from webmcp_proxy.authoring.browser.chromium import Tab, chromium, tab_at
from webmcp_proxy.authoring.browser.hosting import Hosted, Hosting
from webmcp_proxy.authoring.pages import Page, Unavailable
from webmcp_proxy.config import Config, FormRule
from webmcp_proxy.config.forms import DEFAULT_TIMEOUT

if TYPE_CHECKING:
    from playwright.sync_api import Dialog, Request, Route

_REGISTER_SECONDS = 4
_REQUEST_SECONDS = 5  # For a tool to fill its form, and then for the page to send it.
_ANSWER_SECONDS = 20  # Beyond a script tool's own deadline.
_REFUSAL = "Nothing was sent|Form validation failed"
_NOT_PART_OF_A_FORM = ("image", "font", "stylesheet", "media", "script")

# Chromium marks a form that waits. A script tool moves the focus to its button. A form with
# no button is sent by Enter, so it stands for one.
_WAITING_BUTTON = """(script) => {
    const submits = (control) => /^(submit|image)$/.test(control.type) && !control.disabled;
    const form = [...document.forms].find((each) => script
        ? each.matches(script.selector) && !each.hasAttribute("toolname")
        : each.matches(":tool-form-active:not([toolautosubmit])"));
    const owned = (css) => [...document.querySelectorAll(css)]
        .filter((control) => form && (control.form ?? control.closest("form")) === form);
    if (script?.submit) return owned(script.submit)[0];
    return owned("button, input").find(submits) ?? (script && form);
}"""
_TOKENS = """[
    ...[...document.querySelectorAll("input[type=hidden i], input[type=password i]")]
        .map((each) => each.value),
    ...[...document.querySelectorAll("form[action], [formaction]")]
        .map((each) => each.getAttribute("formaction") ?? each.getAttribute("action"))
        .flatMap((action) => [...new URLSearchParams(action.split("?")[1]).values()]),
].map((value) => value.slice(0, 200)).filter((value) => value.length >= 8)"""
_HAS_FOCUS = "(button) => button === document.activeElement"
_INVALID = """(button) => {
    const form = button.form ?? button.closest("form");
    const controls = form.noValidate || button.formNoValidate ? [] : [...form.elements];
    return controls.filter((each) => each.willValidate && !each.validity.valid)
        .map((each) => `${each.name || each.id}: ${each.validationMessage}`);
}"""
_PRESS = "(button) => button.localName == 'form' ? button.requestSubmit() : button.click()"


@dataclass
class Call:
    status: str = "Unanswered"  # Or Chromium's Completed, Error or Canceled; or Blocked.
    output: Any = None
    error: str | None = None
    requests: list[dict[str, str]] = field(default_factory=list)
    clicked: bool = False  # The tool waited for the person, and we stood in.
    tokens: list[str] = field(default_factory=list)  # The longer hidden values of its forms.

    @property
    def has_failed(self) -> bool:
        blocks = self.output if isinstance(self.output, list) else [self.output]
        results = [each.get("result", each) for each in blocks if isinstance(each, dict)]
        return self.status not in ("Completed", "Blocked") or any(
            isinstance(each, dict) and (each.get("outcome") == "error" or each.get("isError"))
            for each in results
        )

    @property
    def notes(self) -> list[str]:
        """What a person should know, to read the result right."""
        notes = {
            "The tool waited for the person's click, which was made for you.": self.clicked,
            "The request was blocked, so nothing reached the site.": self.status == "Blocked",
            "The agent would get no answer.": self.status == "Unanswered",
            "The agent learns nothing from the next page; add [[forms.results]].": self.output
            == [],
        }
        return [note for note, applies in notes.items() if applies]

    def as_json(self, *, discreet: bool = False) -> dict[str, Any]:
        """If `discreet`, the requests are shown without the page's tokens."""
        shown = {key: value for key, value in vars(self).items() if value is not None}
        tokens = shown.pop("tokens")
        if discreet and tokens:
            spelt = "|".join("".join(map(_any_spelling, token)) for token in tokens)
            shown["requests"] = [
                {key: re.sub(rf"(?:{spelt})[^&\"\s]*", "…", text) for key, text in request.items()}
                for request in self.requests
            ]
        return shown


def _any_spelling(character: str) -> str:
    encoded = "".join(f"%{byte:02X}" for byte in character.encode(errors="replace"))
    return rf"(?:\\?{re.escape(character)}|{encoded}|\+)"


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


def call_tool(
    page: Page, config: Config, name: str, arguments: dict[str, Any], send: bool, cookie: str = ""
) -> Call:
    rule = next((rule for rule in config.forms if rule.name == name), None)
    with Hosting(config) as hosting, chromium() as browser:
        hosted = hosting.of(page, online=send)
        with tab_at(browser, hosted, page.name, cookie) as tab:
            if not tab.wait_until(lambda: name in tab.tools(), _REGISTER_SECONDS):
                others = ", ".join(tab.tools()) or "none; webmcp-proxy check says why"
                raise Unavailable(page.name, f'has no tool "{name}"; its tools: {others}')
            return _Caller(tab, hosted, rule, send).call(name, arguments)


class _Caller:
    def __init__(self, tab: Tab, hosted: Hosted, rule: FormRule | None, send: bool) -> None:
        self._tab, self._hosted, self._rule, self._send = tab, hosted, rule, send
        self._call = Call()
        self._answers: list[dict[str, Any]] = []
        self._has_navigated = self._answered_unsent = False
        self._before_click = 0  # How many requests came while the form was only being filled.

    def call(self, name: str, arguments: dict[str, Any]) -> Call:
        tab, call, rule = self._tab, self._call, self._rule
        tab.cdp.on("WebMCP.toolResponded", lambda answer: self._note_answer(answer))
        tab.page.context.on("request", lambda request: self._note_request(request))
        tab.page.on("dialog", lambda dialog: self._confirm(dialog))
        call.tokens = tab.page.evaluate(_TOKENS)
        if not self._send:
            tab.gate.shut()
            tab.page.context.route("**/*", _abort)  # Else an error page would replace this one.
        frame = tab.cdp.send("Page.getFrameTree")["frameTree"]["frame"]["id"]
        tab.cdp.send("WebMCP.invokeTool", {"frameId": frame, "toolName": name, "input": arguments})
        if not (rule and (rule.autosubmit or rule.mode == "draft")):
            self._stand_in_for_the_person()
        if call.error:
            return call
        if self._send or (rule and rule.mode == "draft"):
            seconds = ((rule and rule.timeout) or DEFAULT_TIMEOUT) + _ANSWER_SECONDS
            tab.wait_until(lambda: self._answers, seconds)
        else:
            tab.wait_until(
                lambda: self._answers or call.requests[self._before_click :], _REQUEST_SECONDS
            )
        tab.page.wait_for_timeout(400)  # For a second request, or a second and final answer.
        return self._concluded()

    def _note_answer(self, answer: dict[str, Any]) -> None:
        is_refusal = re.search(_REFUSAL, json.dumps(answer))
        self._answered_unsent = bool(is_refusal or (self._rule and self._rule.mode == "draft"))
        self._answers.append(answer)

    def _confirm(self, dialog: "Dialog") -> None:
        self._call.clicked |= dialog.type == "confirm"
        dialog.accept()

    def _note_request(self, request: "Request") -> None:
        from playwright.sync_api import Error

        if request.resource_type in _NOT_PART_OF_A_FORM or request.redirected_from:
            return
        with suppress(Error):  # A new window's first request has no frame.
            is_ours = request.frame == self._tab.page.main_frame
            self._has_navigated |= is_ours and request.is_navigation_request()
        shown = {"method": request.method, "url": self._as_site(request.url.encode())}
        if body := request.post_data_buffer:
            shown["body"] = self._as_site(body)
        self._call.requests.append(shown)

    def _stand_in_for_the_person(self) -> None:
        from playwright.sync_api import Error

        rule, page = self._rule, self._tab.page
        script = rule.model_dump() if rule and rule.mode == "script" else None

        def is_settled() -> bool:
            return bool(self._answers or self._has_navigated)

        def waits() -> bool:
            button = page.evaluate_handle(_WAITING_BUTTON, script).as_element()
            return button is not None and (not script or bool(button.evaluate(_HAS_FOCUS)))

        with suppress(Error):  # The page is gone, so the tool needed no click.
            # A hidden button takes no focus, but the tool has surely filled its form by then.
            self._tab.wait_until(lambda: is_settled() or waits(), _REQUEST_SECONDS)
            button = page.evaluate_handle(_WAITING_BUTTON, script).as_element()
            if button is None or is_settled():
                return
            if invalid := button.evaluate(_INVALID):
                self._call.status = "Waiting"
                self._call.error = f"The person has to complete the form. {' '.join(invalid)}"
            else:
                self._call.clicked, self._before_click = True, len(self._call.requests)
                button.evaluate(_PRESS)

    def _concluded(self) -> Call:
        call = self._call
        if call.requests and not self._send and not self._answered_unsent:
            call.status = "Blocked"  # Any answer would be about our blocking, not about the site.
        elif self._answers:
            answer = self._answers[-1]
            call.status = answer["status"]
            call.error = answer.get("errorText") or answer.get("exception", {}).get("description")
            call.output = json.loads(self._as_site(json.dumps(answer.get("output")).encode()))
            if isinstance(call.output, str) and call.output.startswith(("[", "{")):
                with suppress(ValueError):  # Chromium leaves JSON with Latin-1 letters unparsed.
                    call.output = json.loads(call.output)
        return call

    def _as_site(self, text: bytes) -> str:
        return self._hosted.to_site(text).decode(errors="replace")


def _abort(route: "Route") -> None:
    route.abort("aborted")
