"""Holding a prediction against what Chromium really registers."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from webmcp_proxy.authoring.browser.built_page import as_built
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
_BUILD_SECONDS = 0.6  # For scripts to build their forms, once the page has loaded.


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
                built = as_built(page.source, hosted.to_site(tab.snapshot()), page.config)
                registered = tab.tools(hosted.to_site)
        except Unavailable as error:
            return report.findings.extend(PageReport.of_failure(error).findings)
        for tool in predicted.values():
            report.findings += _differences(tool, registered.get(tool.name))
        report.tools = [
            _as_tool(registered[t.name], page) if t.mode == "auto" and t.name in registered else t
            for t in report.tools
        ]
        report.tools += [
            _as_tool(t, page) for name, t in registered.items() if name not in predicted
        ]
        with suppress(Unavailable):
            live = StampedPage(built, page.config)
            self._note_built_forms(report, page, live, set(registered))

    def _note_built_forms(
        self, report: PageReport, page: StampedPage, live: StampedPage, registered: set[str]
    ) -> None:
        unmatched, found = {rule.name for rule in report.unmatched}, set(registered)
        known = {_marks(form)[0] for form in page.forms}
        report.findings += missed_by_the_server(page, live)
        maker = Handles(0)
        handles = [maker.of(form) for form in live.forms]
        chooser = Chooser(handles)
        for form, handle in zip(live.forms, handles, strict=True):
            rule = live.rule_of(form.element)
            if rule and rule.name in unmatched:
                found.add(rule.name)
            elif live.tool_name(form.element) is None and known.isdisjoint(_marks(form)):
                selector = chooser.choose([handle]).selector
                message = f"JavaScript builds the form {selector}; scan --browser proposes a rule"
                report.findings.append(Finding("built-by-script", "info", None, message))
        report.unmatched = [rule for rule in report.unmatched if rule.name not in found]
        if live.forms:
            report.findings = [each for each in report.findings if each.code != "no-forms"]


def missed_by_the_server(served: StampedPage, built: StampedPage) -> list[Finding]:
    """The rules that only the server applies, whose form is there only once scripts have run."""
    fix = 'mode = "auto"' if served.config.injection.script else "dynamic = true"
    message = f"JavaScript builds its form, so it is no tool; set {fix}"
    return [
        Finding("built-by-script", "error", rule.name, message)
        for rule in served.unmatched
        if not rule.needs_script and rule in built.stamping.taken.values()
    ]


def _marks(form: Form) -> list[object]:
    """What a form is known by, the surest first. A script may have given it its id."""
    own_id = form.element.get("id")
    names = frozenset(field.control.get("name") for field in form.fields)
    return [own_id, names] if is_stable(own_id) else [names]


def _differences(tool: Tool, real: dict[str, Any] | None) -> Iterator[Finding]:
    if real is None:
        message = (
            "Chromium does not register it, so a script removes or replaces the form; "
            'correct the selector, or in mode "attributes" set dynamic = true'
        )
        yield Finding("browser-lacks-tool", "error", tool.name, message)
        return
    if tool.mode == "auto":
        return  # It is meant to follow what scripts and styles do.
    ours, theirs = tool.input_schema, real.get("inputSchema") or {}
    names = dict.fromkeys([*ours.get("properties", ()), *theirs.get("properties", ())])
    differing = [f'"{n[:60]}"' for n in names if _about(n, ours) != _about(n, theirs)]
    differing += ["the description"] * (tool.description != real["description"])
    if differing:
        message = (
            f"Chromium's tool differs from the prediction in {', '.join(differing[:8])}, mostly "
            'as scripts or styles change the form; mode = "auto" follows such changes'
        )
        yield Finding("browser-differs", "warning", tool.name, message)


def _about(name: str, schema: dict[str, Any]) -> object:
    return schema.get("properties", {}).get(name), name in schema.get("required", ())


def _as_tool(real: dict[str, Any], page: StampedPage) -> Tool:
    rule = next((rule for rule in page.rules if rule.name == real["name"]), None)
    mode, autosubmit = (rule.mode, rule.autosubmit) if rule else ("page", False)
    return Tool(real["name"], real["description"], mode, autosubmit, real.get("inputSchema") or {})
