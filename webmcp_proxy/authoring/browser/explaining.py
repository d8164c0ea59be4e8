"""Asking the browser script, in Chromium, what it makes of a rule."""

import json
import re
from collections.abc import Hashable, Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING

from selectolax.lexbor import LexborNode

from webmcp_proxy.authoring.browser.chromium import Tab, chromium, explain_script, failures_of
from webmcp_proxy.authoring.browser.explanation import Explanation, RegisteredTool
from webmcp_proxy.authoring.browser.scriptless import ScriptlessTab
from webmcp_proxy.authoring.stamped import StampedPage
from webmcp_proxy.browser.settings import rule_settings
from webmcp_proxy.config import Config, FormRule
from webmcp_proxy.page.parse.marking import MARKER

if TYPE_CHECKING:
    from playwright.sync_api import Browser

_GENERATED = re.compile(r"[0-9a-f]{8,64}")


def explain_in(tab: Tab, rules: Sequence[FormRule]) -> list[Explanation]:
    """For the page that the tab has now. The rules need not be in any config."""
    # Both ways go as text, because Playwright would drop a key named __proto__.
    ask = "return JSON.stringify(JSON.parse(rules).map((rule) => explaining.explain(rule)))"
    settings = json.dumps([rule_settings(rule) for rule in rules])
    answers = json.loads(tab.page.evaluate(f"(rules) => {{ {explain_script()}\n{ask} }}", settings))
    return [Explanation.model_validate(each) for each in answers]


class Explainer(ExitStack):
    """Explains rules on pages as they are served, once for each distinct form.

    Chromium starts at the first question, which raises NoBrowser if it cannot.
    """

    def __init__(self, config: Config, browser: "Browser | None" = None) -> None:
        super().__init__()
        self._config, self._given_browser = config, browser
        self._explained: dict[Hashable, Explanation] = {}
        self._form_tools: dict[Hashable, RegisteredTool | None] = {}

    @cached_property
    def browser(self) -> "Browser":
        return self._given_browser or self.enter_context(chromium())

    def explain(self, page: StampedPage, rule: FormRule) -> Explanation:
        key = rule.model_dump_json(), form_key(page, rule.selector), form_key(page, rule.open)
        if key not in self._explained:
            with failures_of(page.source.name):
                [self._explained[key]] = explain_in(self._tab.showing(page), [rule])
        return self._explained[key]

    def form_tool(self, page: StampedPage, name: str) -> RegisteredTool | None:
        """The tool that Chromium itself makes of a form's attributes, once they are stamped."""
        forms = [form for form in page.document.forms if page.tool_name(form) == name]
        rule = page.rule_of(forms[0])
        controls = (control.node for control in forms[0].controls)
        key = (
            rule and rule.model_dump_json(),
            *(_shape(n, page) for n in (forms[0].node, *controls)),
        )
        if key not in self._form_tools:
            with failures_of(page.source.name):
                tool = self._tab.showing(page).tools().get(name)
            self._form_tools[key] = RegisteredTool.model_validate(tool) if tool else None
        return self._form_tools[key]

    @cached_property
    def _tab(self) -> ScriptlessTab:
        return self.enter_context(ScriptlessTab(self.browser, self._config))


def form_key(page: StampedPage, selector: str | None) -> Hashable:
    """Equal for two pages on which the selector finds the same forms, tokens apart."""
    found = page.document.tree.css(page.document.linear(selector)) if selector else []
    return tuple(_shape(node, page) for node in found)


def _shape(root: LexborNode, page: StampedPage) -> Hashable:
    """The element's markup, without what differs from one page or visit to the next."""
    parts: list[Hashable] = []
    for node in root.traverse(include_text=True):
        if node.is_element_node:
            parts.append((node.tag, *_lasting_attributes(node, page)))
        elif node.is_text_node and node.parent and node.parent.tag != "script":
            parts.append(node.text_content)
    return tuple(parts)


def _lasting_attributes(node: LexborNode, page: StampedPage) -> Iterator[tuple[str, str]]:
    context = page.source.context
    for name, given in node.attributes.items():
        value = given or ""
        if name in ("id", "for"):
            yield name, _GENERATED.sub("0", value)
        elif name == "action":
            is_the_page = (
                value.partition("#")[0].removeprefix(context.origin or "") == context.target
            )
            yield name, "" if is_the_page else value
        elif name != MARKER and not (name == "value" and node.attrs.get("type") == "hidden"):
            yield name, value
