"""What the browser script says of rules on the page in the publisher's own browser.

The server cannot call into that browser. So it notes which rules it lacks, the inspector has them
explained, and the cards are made again.
"""

import hashlib
import json
from contextlib import suppress
from typing import Any

from cachetools import LRUCache

from webmcp_proxy.authoring.browser import NoBrowser
from webmcp_proxy.authoring.browser.chromium import explain_script
from webmcp_proxy.authoring.browser.explaining import Explainer, form_key
from webmcp_proxy.authoring.browser.explanation import Explanation, RegisteredTool
from webmcp_proxy.authoring.pages import Unavailable
from webmcp_proxy.authoring.stamped import StampedPage
from webmcp_proxy.browser.settings import rule_settings
from webmcp_proxy.config import FormRule
from webmcp_proxy.config.selectors import attribute_equals

NO_FORM = Explanation.model_validate({"matches": 0, "hasOpener": False})

_form_tools: LRUCache[object, RegisteredTool | None] = LRUCache(64)


def explainer_script() -> str:
    """`with` gives the script the frame's window, whatever that page's policy lets it load."""
    run = f"(() => {{ {explain_script()}\nreturn explaining; }})()"
    return f"function explainerFor(view) {{ with (view) return {run}; }}"


class LiveJudge:
    def __init__(self, explained: dict[str, Explanation | None]) -> None:
        self._explained = explained
        self.asked: dict[str, dict[str, Any]] = {}  # Each rule as the script takes it.

    @property
    def is_lacking(self) -> bool:
        return not self.asked.keys() <= self._explained.keys()

    def explain(self, page: StampedPage, rule: FormRule) -> Explanation | None:
        settings = rule_settings(rule)
        key = hashlib.sha256(json.dumps(settings).encode()).hexdigest()[:16]
        self.asked[key] = settings
        return self._explained.get(key)

    def form_tool(self, page: StampedPage, name: str) -> RegisteredTool | None:
        """Only Chromium makes a tool of attributes, and the publisher may use another browser."""
        forms = (form for form in page.document.forms if page.tool_name(form) == name)
        rule = page.rule_of(next(forms))
        selector = rule.selector if rule else attribute_equals("toolname", name)
        key = page.config.digest, name, form_key(page, selector)
        if key not in _form_tools:
            with suppress(NoBrowser, Unavailable), Explainer(page.config) as explainer:
                _form_tools[key] = explainer.form_tool(page, name)
        return _form_tools.get(key)
