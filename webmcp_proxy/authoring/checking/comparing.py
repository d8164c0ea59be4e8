"""Holding a prediction against what Chromium really registers."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from webmcp_proxy.authoring.browser.chromium import chromium, tab_at
from webmcp_proxy.authoring.browser.hosting import Hosting
from webmcp_proxy.authoring.checking.report import PageReport
from webmcp_proxy.authoring.checking.tools import Tool
from webmcp_proxy.authoring.forms.reading import Form
from webmcp_proxy.authoring.pages import Unavailable
from webmcp_proxy.authoring.scanning.selector_parts import Handles, is_stable
from webmcp_proxy.authoring.scanning.selectors import Chooser
from webmcp_proxy.authoring.stamped import StampedPage
from webmcp_proxy.config import Config
from webmcp_proxy.findings import Finding

if TYPE_CHECKING:
    from playwright.sync_api import Browser

_REGISTER_SECONDS = 3
_BUILD_SECONDS = 1  # For scripts to build their forms, once the page has loaded.


@contextmanager
def browser_for(config: Config) -> Iterator["Comparer"]:
    with Hosting(config) as hosting, chromium() as browser:
        yield Comparer(browser, hosting)


class Comparer:
    def __init__(self, browser: "Browser", hosting: Hosting) -> None:
        self._browser, self._hosting = browser, hosting

    def amend(self, report: PageReport, page: StampedPage) -> None:
        if any(finding.code == "webmcp-disabled" for finding in report.findings):
            return
        predicted = {tool.name: tool for tool in report.tools}
        hosted = self._hosting.of(page.source)
        try:
            with tab_at(self._browser, hosted, report.name) as tab:
                tab.wait_until(lambda: predicted.keys() <= tab.tools().keys(), _REGISTER_SECONDS)
                if page.document.tree.css_first("script, [onload]"):
                    tab.page.wait_for_timeout(_BUILD_SECONDS * 1000)
                registered = tab.tools(hosted.to_site)
                built = hosted.to_site(tab.page.content().encode(errors="replace"))
        except Unavailable as error:
            return report.findings.extend(PageReport.of_failure(error).findings)
        for tool in predicted.values():
            report.findings += _differences(tool, registered.get(tool.name))
        report.tools += [
            _as_tool(t, page) for name, t in registered.items() if name not in predicted
        ]
        visit = page.source.context._replace(charset="utf-8")
        with suppress(Unavailable):
            live = StampedPage(replace(page.source, body=built, context=visit), page.config)
            self._note_built_forms(report, page, live, set(registered))

    def _note_built_forms(
        self, report: PageReport, page: StampedPage, live: StampedPage, registered: set[str]
    ) -> None:
        unmatched = {rule.name for rule in report.unmatched}
        known = {_marks(form)[0] for form in page.forms}
        maker = Handles(0)
        handles = [maker.of(form) for form in live.forms]
        chooser = Chooser(handles)
        for form, handle in zip(live.forms, handles, strict=True):
            rule = live.rule_of(form.element)
            if rule and rule.name in unmatched:
                report.matched.add(rule.name)
                if rule.name not in registered:
                    message = "JavaScript builds its form, so it is no tool; set dynamic = true"
                    report.findings.append(Finding("built-by-script", "error", rule.name, message))
            elif live.tool_name(form.element) is None and known.isdisjoint(_marks(form)):
                message = (
                    f"JavaScript builds the form {chooser.choose([handle])[0]}; a rule for it "
                    'needs dynamic = true, or mode = "script"'
                )
                report.findings.append(Finding("built-by-script", "info", None, message))
        report.matched |= unmatched & registered
        report.unmatched = [rule for rule in report.unmatched if rule.name not in report.matched]
        if live.forms:
            report.findings = [each for each in report.findings if each.code != "no-forms"]


def _marks(form: Form) -> list[object]:
    """What a form is known by, the surest first. A script may have given it its id."""
    own_id = form.element.get("id")
    names = frozenset(field.control.get("name") for field in form.fields)
    return [own_id, names] if is_stable(own_id) else [names]


def _differences(tool: Tool, real: dict[str, Any] | None) -> Iterator[Finding]:
    if real is None:
        message = (
            "Chromium does not register it, so a script removes or replaces the form; "
            'set dynamic = true, or mode = "script"'
        )
        yield Finding("browser-lacks-tool", "error", tool.name, message)
        return
    ours, theirs = tool.input_schema, real.get("inputSchema") or {}
    names = dict.fromkeys([*ours.get("properties", ()), *theirs.get("properties", ())])
    differing = [f'"{n[:60]}"' for n in names if _about(n, ours) != _about(n, theirs)]
    differing += ["the description"] * (tool.description != real["description"])
    if differing:
        message = (
            f"Chromium's tool differs from the prediction in {', '.join(differing[:8])}, mostly "
            'as scripts or styles change the form; mode = "script" offers only what you list'
        )
        yield Finding("browser-differs", "warning", tool.name, message)


def _about(name: str, schema: dict[str, Any]) -> object:
    return schema.get("properties", {}).get(name), name in schema.get("required", ())


def _as_tool(real: dict[str, Any], page: StampedPage) -> Tool:
    rule = next((rule for rule in page.rules if rule.name == real["name"]), None)
    mode, autosubmit = (rule.mode, rule.autosubmit) if rule else ("page", False)
    return Tool(real["name"], real["description"], mode, autosubmit, real.get("inputSchema") or {})
