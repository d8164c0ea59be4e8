"""Comparing the tools of a page as served with those that it has once its scripts have run."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from webmcp_proxy.authoring.browser.built_page import as_built
from webmcp_proxy.authoring.browser.chromium import tab_at
from webmcp_proxy.authoring.browser.explaining import explain_in
from webmcp_proxy.authoring.browser.explanation import RegisteredTool
from webmcp_proxy.authoring.browser.hosting import Hosting
from webmcp_proxy.authoring.checking import fixes
from webmcp_proxy.authoring.checking.report import Inspection, PageReport
from webmcp_proxy.authoring.checking.tools import CheckedTool, Judged, rules_to_explain
from webmcp_proxy.authoring.forms.reading import Form
from webmcp_proxy.authoring.pages import Unavailable
from webmcp_proxy.authoring.scanning.selector_parts import FeatureReader, is_stable
from webmcp_proxy.authoring.scanning.selector_search import SelectorSearch
from webmcp_proxy.authoring.stamped import StampedPage
from webmcp_proxy.config.forms import RESULT_TOOL, SITE_FORMS_TOOL
from webmcp_proxy.findings import Finding

if TYPE_CHECKING:
    from playwright.sync_api import Browser

_REGISTER_SECONDS = 3
_BUILD_SECONDS = 0.6  # How long scripts may take to build forms after the page has loaded.


class Comparer:
    def __init__(self, browser: "Browser", hosting: Hosting) -> None:
        self._browser, self._hosting = browser, hosting

    def amend(self, report: PageReport, page: StampedPage) -> None:
        if any(finding.code == "webmcp-disabled" for finding in report.findings):
            return
        as_served = {tool.name: tool for tool in report.tools}
        hosted = self._hosting.of(page.source)
        try:
            with tab_at(self._browser, hosted, report.name, page.source.cookie) as tab:
                tab.wait_until(lambda: as_served.keys() <= tab.tools().keys(), _REGISTER_SECONDS)
                if page.document.tree.css_first("script, [onload]"):
                    tab.page.wait_for_timeout(_BUILD_SECONDS * 1000)
                built = as_built(page.source, hosted.to_site(tab.snapshot()), page.config)
                registered = tab.tools(hosted.to_site)
                live = StampedPage(built, page.config)
                rules = rules_to_explain(live)
                explained = dict(zip((r.name for r in rules), explain_in(tab, rules), strict=True))
        except Unavailable as error:
            return report.findings.extend(PageReport.of_failure(error).findings)
        for tool in as_served.values():
            report.findings += _differences(tool, registered.get(tool.name), page)
        report.tools = [
            _as_tool(registered[t.name], page) if t.mode == "auto" and t.name in registered else t
            for t in report.tools
        ]
        report.tools += [
            _as_tool(tool, page)
            for name, tool in registered.items()
            if name not in (*as_served, RESULT_TOOL, SITE_FORMS_TOOL)
        ]
        self._note_built_forms(report, page, live, set(registered))
        form_tools = {
            name: RegisteredTool.model_validate(t)
            for name, t in registered.items()
            if t.get("inputSchema")
        }
        for form in Inspection(live, Judged(explained, form_tools)).forms:
            # Only now can a form that a script builds be checked.
            served = as_served.get(form.name or "")
            if form.name in registered and (served is None or served.input_schema is None):
                report.findings += [each for each in form.findings if each not in report.findings]

    def _note_built_forms(
        self, report: PageReport, page: StampedPage, live: StampedPage, registered: set[str]
    ) -> None:
        unmatched, found = {rule.name for rule in report.unmatched}, set(registered)
        known = {_marks(form)[0] for form in page.forms}
        report.findings += missed_by_the_server(page, live)
        maker = FeatureReader(0)
        handles = [maker.of(form) for form in live.forms]
        chooser = SelectorSearch(handles)
        for form, handle in zip(live.forms, handles, strict=True):
            rule = live.rule_of(form.element)
            if rule and rule.name in unmatched:
                found.add(rule.name)
            elif live.tool_name(form.element) is None and known.isdisjoint(_marks(form)):
                selector = chooser.choose([handle]).selector
                message = f"JavaScript builds the form {selector}; scan proposes a rule"
                facts = {"selector": selector}
                report.findings.append(Finding("built-by-script", "info", None, message, facts))
        report.unmatched = [rule for rule in report.unmatched if rule.name not in found]
        if live.forms:
            report.findings = [each for each in report.findings if each.code != "no-forms"]


def missed_by_the_server(served: StampedPage, built: StampedPage) -> list[Finding]:
    """A finding for each rule that only the server applies, though a script builds its form."""
    config, findings = served.config, []
    for rule in served.unmatched:
        if not rule.needs_script and rule in built.stamping.taken.values():
            if config.injection.script:
                setting, fix = 'mode = "auto"', fixes.switch_to_auto(rule, config)
            else:
                setting, fix = "dynamic = true", fixes.set_key(rule, "dynamic", True)
            message = f"JavaScript builds its form, so it is no tool; set {setting}"
            findings.append(Finding("built-by-script", "error", rule.name, message, fix=fix))
    return findings


def _marks(form: Form) -> list[object]:
    """The marks by which a form is known again, the surest first. A script may add its id."""
    own_id = form.element.get("id")
    names = frozenset(field.control.get("name") for field in form.fields)
    return [own_id, names] if is_stable(own_id) else [names]


def _differences(
    tool: CheckedTool, real: dict[str, Any] | None, page: StampedPage
) -> Iterator[Finding]:
    if real is None:
        message = (
            "Chromium does not register it, so a script removes or replaces the form; "
            'correct the selector, or in mode "attributes" set dynamic = true'
        )
        yield Finding("browser-lacks-tool", "error", tool.name, message)
        return
    if tool.mode == "auto" or tool.input_schema is None:
        return  # Mode auto is meant to follow what scripts do.
    ours, theirs = tool.input_schema, real.get("inputSchema") or {}
    names = dict.fromkeys([*ours.get("properties", ()), *theirs.get("properties", ())])
    parameters = [name for name in names if _about(name, ours) != _about(name, theirs)]
    differing = [f'"{name[:60]}"' for name in parameters]
    if tool.description != real["description"]:
        differing.append("the description")
    if differing:
        message = (
            f"the page's scripts change the tool in {', '.join(differing[:8])}; "
            'mode = "auto" follows such changes'
        )
        fix = fixes.switch_to_auto(page.stamping.served.get(tool.name), page.config)
        facts = {"parameters": parameters}
        yield Finding("browser-differs", "warning", tool.name, message, facts, fix)


def _about(name: str, schema: dict[str, Any]) -> object:
    return schema.get("properties", {}).get(name), name in schema.get("required", ())


def _as_tool(real: dict[str, Any], page: StampedPage) -> CheckedTool:
    rule = next((rule for rule in page.rules if rule.name == real["name"]), None)
    mode, autosubmit = (rule.mode, rule.autosubmit) if rule else ("page", False)
    return CheckedTool(
        real["name"], real["description"], mode, autosubmit, real.get("inputSchema") or {}
    )
