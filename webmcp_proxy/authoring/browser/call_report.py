"""What came of one call, as JSON and in words."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl

_FAILURES = ("error", "unknown", "waiting")
_PART = re.compile(r'; name="([^"]*)".*?\r\n\r\n(.*?)\r\n--', re.DOTALL)


@dataclass
class CallReport:
    # Chromium's Completed, Error or Canceled, or our own Unanswered, Blocked or Waiting.
    status: str = "Unanswered"
    output: Any = None
    error: str | None = None
    requests: list[dict[str, Any]] = field(default_factory=list)
    clicked: bool = False  # True if we pressed the button in the person's place.
    ticked: list[str] = field(default_factory=list)  # The labels of the boxes that we ticked.
    tokens: list[str] = field(default_factory=list)  # The longer hidden values of the page.
    signature: str = ""  # The tool's name and parameters.

    @property
    def answer(self) -> dict[str, Any]:
        """The tool's answer. In mode attributes, it is one of the next page's JSON-LD blocks."""
        if isinstance(self.output, list):
            results = (each.get("result") for each in self.output if isinstance(each, dict))
            return next((each for each in results if isinstance(each, dict)), {})
        return self.output if isinstance(self.output, dict) else {}

    @property
    def outcome(self) -> str:
        """The answer's own outcome, or else our word for how the call ended."""
        if self.status != "Completed":
            words = {"Blocked": "blocked", "Waiting": "waiting", "Error": "error"}
            return words.get(self.status, "unknown")
        if isinstance(outcome := self.answer.get("outcome"), str):
            return outcome
        if self.answer.get("isError"):
            return "error"
        return "drafted" if self.answer.get("submitted") is False else "answered"

    @property
    def has_failed(self) -> bool:
        return self.outcome in _FAILURES

    @property
    def notes(self) -> list[str]:
        """What a person should know, to read the result right."""
        notes = {
            "The request was blocked, so nothing reached the site.": self.status == "Blocked",
            "The agent would get no answer.": self.status == "Unanswered",
            'The agent learns nothing from the next page; set mode = "auto".': self.output == [],
            f"Ticked for you: {'; '.join(self.ticked)}": bool(self.ticked),
            "The tool waited for the person's click, which was made for you.": self.clicked,
        }
        return [note for note, applies in notes.items() if applies]

    def in_words(self) -> Iterator[str]:
        answer = self.answer
        is_plain = self.outcome in ("answered", "drafted") and "message" not in answer
        said = json.dumps(self.output, ensure_ascii=False) if is_plain else answer.get("message")
        yield f"{self.outcome}: {self.error or said or ''}".removesuffix(": ")
        if isinstance(reasons := answer.get("fields"), dict):
            lines = (f"{name}: {reason}" for name, reason in reasons.items())
            yield from (f"  {line}" for line in lines if line not in str(said))
        if self.outcome == "continue" and "parameters" in answer:
            yield f"The next step takes {json.dumps(answer['parameters'], ensure_ascii=False)}"
        if self.outcome == "error" and not self.requests:
            yield f"The tool is {self.signature}."
        if isinstance(items := answer.get("items"), list):
            for item in items:
                parts = item.values() if isinstance(item, dict) else [item]
                yield f"  - {'  '.join(map(str, parts))}"
        for request in self.requests:
            yield f"{request['method']} {request['url']} {request.get('status', '')}".rstrip()
            if self.status == "Blocked":
                yield from (f"  {line}" for line in fields_in(request.get("body", "")))
        yield from self.notes

    def as_json(self, *, discreet: bool = False) -> dict[str, Any]:
        """If `discreet`, the requests are shown without the page's tokens."""
        shown = {key: value for key, value in vars(self).items() if value is not None}
        del shown["tokens"], shown["signature"]
        if not self.ticked:
            del shown["ticked"]
        if discreet and self.tokens:
            spelt = "|".join("".join(map(_any_spelling, token)) for token in self.tokens)
            token = re.compile(rf"(?:{spelt})[^&\"\s]*")
            shown["requests"] = [
                each | {key: token.sub("…", each[key]) for key in ("url", "body") if key in each}
                for each in self.requests
            ]
        return shown


def fields_in(body: str) -> list[str]:
    """A form's body as a line for each field. Any other body is one line."""
    pairs = _PART.findall(body) if body.startswith("--") else []
    if re.fullmatch(r"[^\s{\[=&]+=\S*", body):
        pairs = parse_qsl(body, keep_blank_values=True)
    if pairs:
        return [f"{name} = {value}".rstrip() for name, value in pairs]
    return [body] if body else []


def _any_spelling(character: str) -> str:
    encoded = "".join(f"%{byte:02X}" for byte in character.encode(errors="replace"))
    return rf"(?:\\?{re.escape(character)}|{encoded}|\+)"
