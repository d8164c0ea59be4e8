"""All that is known about one page, and about several together."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from webmcp_proxy.authoring.budgets import TOOLS_BUDGET
from webmcp_proxy.authoring.checking import fixes, page_findings
from webmcp_proxy.authoring.checking.field_findings import FieldChecks
from webmcp_proxy.authoring.checking.rule_findings import (
    findings_without_pages,
    insecure_origin,
    own_params,
)
from webmcp_proxy.authoring.checking.sending_findings import SendingChecks
from webmcp_proxy.authoring.checking.tools import (
    CheckedTool,
    FormReport,
    Judge,
    form_reports,
)
from webmcp_proxy.authoring.forms.controls import type_of
from webmcp_proxy.authoring.forms.marked_searches import posts
from webmcp_proxy.authoring.pages import Unavailable
from webmcp_proxy.authoring.scanning.built_by_script import looks_built_by_script
from webmcp_proxy.authoring.stamped import StampedPage
from webmcp_proxy.catalogue import executor_tools
from webmcp_proxy.config import Config, FormRule
from webmcp_proxy.config.globs import PathSet
from webmcp_proxy.config.presets import Preset, load_preset
from webmcp_proxy.findings import Finding, Severity
from webmcp_proxy.page.parse.document import Element


@dataclass(eq=False)
class PageReport:
    name: str
    tools: list[CheckedTool] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    rules: list[FormRule] = field(default_factory=list)  # The rules that apply to the page.
    unmatched: list[FormRule] = field(default_factory=list)  # The rules that found no form.
    path: str | None = None
    awaited: set[str] = field(default_factory=set)  # The rules whose form may yet come.
    was_read: bool = True

    @classmethod
    def of_failure(cls, error: Unavailable) -> "PageReport":
        finding = Finding("page-unavailable", "error", None, error.reason)
        return cls(error.target, findings=[finding], was_read=False)

    def as_json(self) -> dict[str, Any]:
        tools = [tool.as_json() for tool in self.tools]
        return {
            "page": self.name,
            "tools": tools,
            "findings": [each.as_json() for each in self.findings],
        }


class Inspection:
    """All that is known of one page. Keep its `report` instead, which holds no tree."""

    def __init__(self, page: StampedPage, judge: Judge | None = None) -> None:
        """Without a judge, the forms' tools have no schema, and their fields are not checked."""
        self.page = page
        self.executors = [
            CheckedTool(tool.name, tool.description, "executor", True, tool.input_schema)
            for tool in (executor_tools(page.config) if page.has_script else ())
        ]
        self.forms = form_reports(page, self.executors)
        held = {form.name for form in self.forms if form.rule}
        self.unmatched = [rule for rule in page.unmatched if rule.name not in held]
        for form in self.forms:
            # A form without controls is one that a script has yet to build.
            if form.tool and form.form.controls:
                if judge:
                    _ask(judge, form, form.tool, page)
                FieldChecks(form, form.tool, page).run()
                SendingChecks(form, form.tool, page).run()
        self.findings = self._page_findings()  # The findings that belong to no single form.

    @property
    def tools(self) -> list[CheckedTool]:
        if page_findings.switched_off(self.page):
            return []
        return [form.tool for form in self.forms if form.tool] + self.executors

    @property
    def report(self) -> PageReport:
        page = self.page
        findings = self.findings + [finding for form in self.forms for finding in form.findings]
        is_built = bool(self.unmatched) and looks_built_by_script(page.document.tree)
        return PageReport(
            name=page.source.name,
            tools=self.tools,
            findings=[*dict.fromkeys(findings), *_coverage(self.forms)],
            rules=page.rules,
            unmatched=self.unmatched,
            path=page.path,
            awaited={rule.name for rule in self.unmatched if _may_yet_come(rule, page, is_built)},
        )

    def _page_findings(self) -> list[Finding]:
        page, site = self.page, self.page.source.context.origin
        findings = [*page_findings.response_findings(page), *page_findings.switched_off(page)]
        findings = [each for each in findings if not (self.forms and each.code == "no-forms")]
        if site and site not in page.config.own_origins:
            findings += insecure_origin(site)
        findings += _stamping_findings(page)
        if any(form.was_stamped and form.has_another_stamp for form in self.forms):
            message = (
                "a proxy with other rules seems to have stamped this page, which hides what these "
                "would do; check its /path, which is read at the origin"
            )
            findings.append(Finding("already-stamped", "info", None, message))
        findings += page.beyond_the_forms.findings
        findings += page_findings.result_findings(page)
        is_explained = any(finding.code == "csp-blocks-script" for finding in findings)
        for form in self.forms if not page.has_script and not is_explained else ():
            if form.rule and form.rule.mode != "attributes":
                message = "this is a fragment, which gets no script; check the whole page instead"
                form.report("no-script", "warning", message)
        if len(self.tools) > TOOLS_BUDGET:
            message = (
                f"an agent chooses badly among {len(self.tools)} tools; keep to {TOOLS_BUDGET}"
            )
            findings.append(Finding("too-many-tools", "warning", None, message))
        return findings


def _ask(judge: Judge, form: FormReport, tool: CheckedTool, page: StampedPage) -> None:
    explanation = judge.explain(page, form.rule_to_explain)
    form.explanation = explanation if explanation and explanation.root else None
    if tool.mode == "attributes":
        registered = judge.form_tool(page, tool.name)
    else:
        registered = explanation.tool if explanation else None
    if registered:
        form.tool = replace(
            tool, description=registered.description, input_schema=registered.input_schema
        )


def _stamping_findings(page: StampedPage) -> Iterator[Finding]:
    """The server's own findings, weighed by what our script and the presets do, and with fixes."""
    for finding in page.stamping.findings:
        rule = page.stamping.served.get(finding.rule or "")
        if rule is None:
            yield finding
        elif finding.code == "duplicate-match":
            yield replace(finding, severity="info") if _matches_copies(rule, page) else finding
        elif finding.code in ("param-no-match", "hidden-input"):
            own = {index for index in finding.facts["params"] if index < len(own_params(rule))}
            if finding.code == "param-no-match":
                is_a_fault = bool(own) and not rule.next  # A later step may have the field.
            else:
                is_a_fault = rule.mode != "auto"  # In auto, a hidden input may be a box's twin.
            if is_a_fault:
                yield replace(finding, fix=fixes.remove_params(rule, own))
        elif finding.code in ("group-without-fieldset", "shared-fieldset"):
            yield replace(finding, fix=fixes.switch_to_auto(rule, page.config))
        else:
            yield finding


def _matches_copies(rule: FormRule, page: StampedPage) -> bool:
    """Many a page has its search twice, and then either form will do."""
    preset, forms = _selecting_preset(rule), page.document.forms_matching(rule.selector)
    return (preset and preset.kind == "search") or len(set(map(_what_it_sends, forms))) == 1


def _what_it_sends(form: Element) -> Hashable:
    fields = frozenset(
        (each.get("name"), each.get("value") if type_of(each) in ("hidden", "button") else "")
        for each in form.controls
        if each.get("name")
    )
    return form.get("action"), posts(form.node), fields


def _may_yet_come(rule: FormRule, page: StampedPage, is_built_by_script: bool) -> bool:
    """True if a script may build the form, or its software shows it later, as a full cart does."""
    if is_built_by_script and rule.needs_script:
        return True
    preset = _selecting_preset(rule)
    return bool(preset and page.document.tree.css_first(preset.recognise))


def _selecting_preset(rule: FormRule) -> Preset | None:
    """The rule's preset, or None if the rule has a selector of its own."""
    preset = load_preset(rule.preset) if rule.preset else None
    return preset if preset and rule.selector == preset.rule["selector"] else None


def _coverage(forms: list[FormReport]) -> Iterable[Finding]:
    if bare := [form for form in forms if form.name is None and not form.findings]:
        nicknames = [form.form.nickname for form in bare]
        tags = ", ".join(nicknames if len(bare) <= 5 else [*nicknames[:5], "..."])
        message = f"{len(bare)} form(s) are no tool ({tags}); webmcp-proxy scan proposes rules"
        yield Finding("form-without-tool", "info", None, message, {"forms": nicknames})


class Report:
    def __init__(
        self, config: Config, pages: list[PageReport], more: Iterable[Finding] = ()
    ) -> None:
        self.pages = pages
        self.findings = [*findings_without_pages(config), *more]
        self._note_unmatched()
        # A page may know a better fix for a finding of the config, as it has the form's fields.
        of_pages = {finding: finding for page in pages for finding in page.findings}
        self.findings = [of_pages.get(finding, finding) for finding in self.findings]
        of_config = set(self.findings)
        for page in pages:
            page.findings = [finding for finding in page.findings if finding not in of_config]

    @property
    def severities(self) -> Counter[str]:
        everything = self.findings + [finding for page in self.pages for finding in page.findings]
        return Counter(finding.severity for finding in everything)

    def fails(self, strict: bool) -> bool:
        return bool(self.severities["error"] or (strict and self.severities["warning"]))

    def as_json(self) -> dict[str, Any]:
        pages = [page.as_json() for page in self.pages]
        return {"findings": [each.as_json() for each in self.findings], "pages": pages}

    def note_unreached(self, rules: Iterable[FormRule]) -> None:
        """After a crawl, a rule that met no page has most likely lost its page."""
        met = {id(rule) for page in self.pages for rule in page.rules}
        for rule in rules:
            if rule.paths and id(rule) not in met:
                message = (
                    f"the crawl found no page at {', '.join(rule.paths)}; correct the rule's "
                    "paths, or name such a page as a further TARGET"
                )
                self.findings.append(Finding("no-page", "warning", rule.name, message))

    def _note_unmatched(self) -> None:
        """A rule for many pages is at fault only if none of them has its form."""
        matched: set[int] = set()  # Rules may share a name, so these are their ids.
        for page in self.pages:
            matched |= set(map(id, page.rules)).difference(map(id, page.unmatched))
        missed: dict[int, Finding] = {}
        for page in self.pages:
            for rule in page.unmatched:
                is_unsure = rule.dynamic or rule.name in page.awaited
                if len(self.pages) == 1 or (page.path and page.path in _named(rule.paths)):
                    page.findings.append(_no_match(rule, "this page", is_unsure))
                elif id(rule) not in matched and (is_unsure or id(rule) not in missed):
                    missed[id(rule)] = _no_match(rule, "any page checked", is_unsure)
        self.findings += missed.values()


@cache
def _named(globs: tuple[str, ...]) -> PathSet:
    return PathSet(glob for glob in globs if "*" not in glob)


def _no_match(rule: FormRule, where: str, is_unsure: bool) -> Finding:
    message = f"{rule.selector} matches no form on {where}; correct it, or narrow the rule's paths"
    if rule.needs_script:
        message += "; if JavaScript builds the form, check with --browser"
    severity: Severity = "info" if is_unsure else "warning"
    return Finding("no-match", severity, rule.name, message, {"selector": rule.selector})
