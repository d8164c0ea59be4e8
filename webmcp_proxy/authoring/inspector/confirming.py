"""The result that turns a `sent` into `success`, from what the page showed."""

import re
from textwrap import shorten
from typing import Any

from webmcp_proxy.authoring.checking.mending import Mend, Mender
from webmcp_proxy.config import Config
from webmcp_proxy.config.globs import path_of
from webmcp_proxy.urls import pathname_of

_LONGEST_TEXT = 120
_FEWEST_LETTERS = 4


def confirmation(config: Config, target: str, answer: Any, given: dict[str, Any]) -> Mend | None:
    """`target` is the form's page, and `given` the input of the call."""
    if not isinstance(answer, dict) or answer.get("outcome") != "sent":
        return None
    named = [rule for rule in config.forms if rule.name == answer.get("tool")]
    rule = next((rule for rule in named if rule.applies_to(target)), None)
    landed = pathname_of(str(answer.get("url") or target))
    sites_words = answer.get("untrusted") and answer.get("message")  # Else they are our own.
    if text := _lasting_words(str(sites_words or ""), given):
        condition: dict[str, Any] = {"text": text}
    elif landed != pathname_of(target):
        condition = {"paths": [re.sub(r"\d+", "*", path_of(landed))]}
    else:
        return None
    if rule is None:
        return None
    mender = Mender(config)
    keys = mender.as_written(rule)[1]
    results = [*keys.get("results", ()), {"outcome": "success", **condition}]
    return mender.replacing(rule, keys | {"results": results})


def _lasting_words(message: str, given: dict[str, Any]) -> str:
    """A glob, with a star for all that will differ next time: the input, and any number."""
    values = [
        each for value in given.values() for each in (value if isinstance(value, list) else [value])
    ]
    texts = {each.strip() for each in values if isinstance(each, str)} - {""}
    texts |= {text.split()[0] for text in texts if len(text.split()) <= 3}  # "Thanks, Ada!"
    echoes = [rf"(?<!\w){re.escape(text)}(?!\w)" for text in sorted(texts, key=len, reverse=True)]
    glob = re.sub("|".join([*echoes, r"[A-Za-z#-]*\d[\w-]*", r"[\n…]"]), "*", message)
    glob = re.sub(r"\*[\s*]*\*", "*", glob)
    glob = (shorten(glob, _LONGEST_TEXT, placeholder="") or glob[:_LONGEST_TEXT]).strip("* ")
    return glob if sum(map(str.isalpha, glob)) >= _FEWEST_LETTERS and glob.isprintable() else ""
