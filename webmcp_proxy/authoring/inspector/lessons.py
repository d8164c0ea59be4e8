"""What a rule learns when the publisher says that a real send worked, or that it was refused."""

import re
from collections.abc import Iterator
from textwrap import shorten
from typing import Any

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from webmcp_proxy.authoring.inspector.config_change import ConfigChange, Keys
from webmcp_proxy.authoring.inspector.written_rules import as_written
from webmcp_proxy.authoring.scanning.selector_parts import is_stable
from webmcp_proxy.config import Config
from webmcp_proxy.config.globs import path_of
from webmcp_proxy.urls import pathname_of
from webmcp_proxy.words import plain

_LONGEST_TEXT = 80
_FEWEST_LETTERS = 4
# An id, class or path counts alone only if it says the outcome. Others may show either one.
_NAMES_OF = {
    "success": re.compile(r"\b(success|sent|done|thank|confirm|complete|ok\b|danke|merci|gracias)"),
    "error": re.compile(r"\b(error|fail|invalid|danger|problem|refus|reject|not )"),
}
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")
_DAYS = r"(?:mon|tues|wednes|thurs|fri|satur|sun|to)day|tomorrow"
# A number may be part of a date or an amount, so the word on each side of it goes too.
_AROUND_A_NUMBER = r"(?:\S+ )?\S*\d\S*(?: \S+)?"


class Observation(BaseModel):
    """What the inspector saw after a call, and what the publisher made of it."""

    model_config = ConfigDict(alias_generator=to_camel)

    worked: bool
    answer: dict[str, Any]
    input: dict[str, Any] = {}
    url: str = ""
    was_redirected: bool = False
    marks: list[str] = []  # The new classes and ids around the answer's words, as in ".done".

    @property
    def outcome(self) -> str:
        return "success" if self.worked else "error"


def lesson(config: Config, target: str, seen: Observation) -> ConfigChange | str:
    """The change to the rule of the form at `target`, or else why there is none."""
    named = (rule for rule in config.forms if rule.name == seen.answer.get("tool"))
    rule = next((rule for rule in named if rule.applies_to(target)), None)
    if rule is None:
        return "The rule has changed since. Send the form again."
    told = seen.answer.get("outcome")
    if seen.worked and told in ("success", "pending"):
        return f"Good: the agent was told {told}, so the rule needs no change."
    is_contradicted = told in ("success", "pending") or (told == "error" and seen.worked)
    condition = next(_conditions(target, seen, is_contradicted), None)
    before = as_written(rule, config)
    results = before.get("results", [])
    new = {"outcome": seen.outcome, **(condition or {})}
    from_preset = [each.outcome for each in rule.results[len(results) :]]
    is_known = condition is None or new in results or "error" in from_preset
    if is_known and told == "error" and not seen.worked:
        return "Good: the agent was told error, so the rule needs no change."
    if condition is None:
        return "The page shows no address, mark or words that would be the same next time."
    # A result that this very page would match again is wrong, since the outcome is the other.
    disproved = [_path(target, seen), {"text": _lasting_words(seen)}, condition]
    kept = [each for each in results if _condition_of(each) not in disproved]
    # The first result that matches counts, and a false success does the most harm.
    ordered = [*kept, new] if seen.worked and not is_contradicted else [new, *kept]
    return ConfigChange(before=before, after=before | {"results": ordered})


def _condition_of(result: Keys) -> Keys:
    return {key: value for key, value in result.items() if key != "outcome"}


def _conditions(target: str, seen: Observation, is_contradicted: bool) -> Iterator[Keys]:
    """The best first. If the agent was told the opposite, the page's path misled it."""
    own = _NAMES_OF[seen.outcome]
    other = _NAMES_OF["error" if seen.worked else "success"]
    path, words = _path(target, seen), _lasting_words(seen)
    path_words = plain(path["paths"][0]) if path else ""
    if path and own.search(path_words) and not is_contradicted:
        yield path
    for selector in (mark for mark in seen.marks if is_stable(mark[1:])):
        if own.search(plain(selector)) and not other.search(plain(selector)):
            yield {"selector": selector}
    if path and seen.worked and not is_contradicted and not other.search(path_words):
        yield path
    if words:
        yield {"text": words}


def _path(target: str, seen: Observation) -> Keys | None:
    """A form's action answers for both outcomes, and so may the front page."""
    landed = pathname_of(seen.url or target)
    if not seen.was_redirected or landed in ("/", pathname_of(target)):
        return None
    parts = ["*" if re.search(r"\d", part) else part for part in path_of(landed).split("/")]
    glob = "/".join(parts)
    return {"paths": [glob]} if glob.strip("/*") else None


def _lasting_words(seen: Observation) -> str:
    """The first sentence that has neither the input nor a number, or else the longest such run."""
    if not seen.answer.get("untrusted"):  # The message is then our own.
        return ""
    given = [each for value in seen.input.values() for each in _as_list(value)]
    texts = {each.strip() for each in given if isinstance(each, str)} - {""}
    texts |= {text.split()[0] for text in texts if len(text.split()) <= 3}  # "Thanks, Ada!"
    echoes = [rf"(?<!\w){re.escape(text)}(?!\w)" for text in sorted(texts, key=len, reverse=True)]
    message = str(seen.answer.get("message", ""))[:1500]
    changing = re.compile("|".join([_AROUND_A_NUMBER, _DAYS, r"[*…]"]), re.IGNORECASE)
    masked = changing.sub("*", re.sub("|".join([*echoes, r"\*"]), "*", message, flags=re.I))
    sentences = [each.strip() for each in _SENTENCE_END.split(masked)]
    whole = [each for each in sentences if "*" not in each and " " in each]
    runs = sorted((run.strip() for each in sentences for run in each.split("*")), key=len)
    for text in (*whole, *reversed(runs)):
        if sum(map(str.isalpha, text)) >= _FEWEST_LETTERS and text.isprintable():
            return shorten(text, _LONGEST_TEXT, placeholder="") or text[:_LONGEST_TEXT]
    return ""


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]
