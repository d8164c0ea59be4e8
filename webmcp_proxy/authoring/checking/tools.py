"""The tools that Chromium will register on a page."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from selectolax.lexbor import LexborNode

from webmcp_proxy.authoring.browser.explanation import Explanation, RegisteredTool
from webmcp_proxy.authoring.checking import fixes
from webmcp_proxy.authoring.forms.formless import as_form
from webmcp_proxy.authoring.forms.reading import Form
from webmcp_proxy.authoring.stamped import StampedPage
from webmcp_proxy.config import FormRule
from webmcp_proxy.config.presets import preset_of
from webmcp_proxy.config.selectors import attribute_equals
from webmcp_proxy.config.values import TOOL_NAME
from webmcp_proxy.findings import Edit, Finding, Severity

_FIELDS = "input, select, textarea, [role=combobox], [contenteditable]"


class Judge(Protocol):
    """Whatever can say what a browser makes of a page's forms, such as an Explainer."""

    def explain(self, page: StampedPage, rule: FormRule) -> Explanation | None: ...

    def form_tool(self, page: StampedPage, name: str) -> RegisteredTool | None: ...


class Judged(NamedTuple):
    """A Judge whose answers for one page are already at hand, each under its tool's name."""

    explanations: dict[str, Explanation]
    form_tools: dict[str, RegisteredTool]

    def explain(self, page: StampedPage, rule: FormRule) -> Explanation | None:
        return self.explanations.get(rule.name)

    def form_tool(self, page: StampedPage, name: str) -> RegisteredTool | None:
        return self.form_tools.get(name)


@dataclass(frozen=True, slots=True)
class CheckedTool:
    name: str
    description: str
    mode: str  # A rule's mode, or "executor" for one of the [[tools]].
    autosubmit: bool
    input_schema: dict[str, Any] | None = None  # None unless a browser has seen the form.

    def as_json(self) -> dict[str, Any]:
        shown = {key: getattr(self, key) for key in ("name", "description", "mode", "autosubmit")}
        return shown if self.input_schema is None else shown | {"inputSchema": self.input_schema}


@dataclass(eq=False)
class FormReport:
    form: Form
    rule: FormRule | None
    name: str | None
    was_stamped: bool = False  # True if a proxy stamped it before we read the page.
    tool: CheckedTool | None = None
    explanation: Explanation | None = None  # What the script says of `rule_to_explain`.
    findings: list[Finding] = field(default_factory=list)

    @property
    def is_named_by_hand(self) -> bool:
        return self.has_another_stamp and not self.was_stamped

    @property
    def has_another_stamp(self) -> bool:
        """True if the form's name or description differs from the rule's."""
        tag, rule = self.form.element, self.rule
        stamp = rule and (rule.name, rule.description)
        return (
            "toolname" in tag.attributes
            and (tag.get("toolname"), tag.get("tooldescription")) != stamp
        )

    @property
    def rule_to_explain(self) -> FormRule:
        """For a tool that Chromium makes, a plain rule shows what our script would hold back."""
        assert self.tool
        if self.rule and self.tool.mode != "attributes":
            return self.rule
        selector = "form" + attribute_equals("toolname", self.tool.name)
        return FormRule(name=self.tool.name, description="-", selector=selector)

    def report(
        self, code: str, severity: Severity, message: str, fix: fixes.Fix = (), **facts: object
    ) -> None:
        owner = self.rule.name if self.rule else self.name
        self.findings.append(Finding(code, severity, owner or None, message, facts, fix))


def rules_to_explain(page: StampedPage) -> list[FormRule]:
    """The rules that an Inspection of this page asks its Judge about."""
    return [report.rule_to_explain for report in form_reports(page, []) if report.tool]


def form_reports(page: StampedPage, executors: list[CheckedTool]) -> list[FormReport]:
    reports = [
        FormReport(form, page.rule_of(tag), page.tool_name(tag), page.was_stamped(tag))
        for form, tag in zip(page.forms, page.document.forms, strict=True)
    ]
    for owner, node in containers(page):
        inside = {form.mem_id for form in node.css("form")}
        held = next((each for each in reports if each.form.element.node.mem_id in inside), None)
        if held is None:
            form = Form(as_form(node, page.document), page.index)
            reports.append(FormReport(form, owner, owner.name))
            if not (owner.preset or page.container_for(owner)):
                message = (
                    f"{owner.selector} matches nothing until open is pressed; try it with "
                    "webmcp-proxy call"
                )
                reports[-1].report("no-match", "info", message, selector=owner.selector)
        elif held.name is None:
            held.rule, held.name = owner, owner.name
    names = {tool.name for tool in executors}
    for report in reports:
        rule = report.rule
        if rule and rule.mode != "attributes" and page.has_script and not report.is_named_by_hand:
            report.tool = CheckedTool(rule.name, rule.description, rule.mode, rule.autosubmit)
        elif rule is None or rule.stamps_attributes:
            report.tool = _tool_of_the_attributes(report, page)
        if report.tool and report.tool.name in names:
            message = (
                f'two tools are named "{report.name}", so Chromium drops one, and may later '
                "unregister the other; rename one of them"
            )
            fix = fixes.rename(rule.name) if rule and not report.is_named_by_hand else ()
            report.report("duplicate-name", "error", message, fix)
            report.tool = None
        elif report.tool:
            names.add(report.tool.name)
    return reports


def containers(page: StampedPage) -> list[tuple[FormRule, LexborNode]]:
    """The rules that find no form in the markup, and yet will have fields in the browser."""
    served = {rule.name for rule in page.stamping.taken.values()}
    rules = (r for r in page.unmatched if r.mode != "attributes" and r.name not in served)
    return [(rule, node) for rule in rules if (node := _place_of(rule, page))]


def _place_of(rule: FormRule, page: StampedPage) -> LexborNode | None:
    node, tree = page.container_for(rule), page.document.tree
    if node and (rule.open or rule.preset or node.css_first(_FIELDS)):
        return node
    if rule.preset:  # The preset's software may build the form inside a container.
        around = tree.css_first(rule.selector.removesuffix(" form"))
        if around and preset_of(around):
            return around
    return tree.css_first(rule.open) if rule.open else None


def _tool_of_the_attributes(report: FormReport, page: StampedPage) -> CheckedTool | None:
    """None if the form's attributes make no tool. The report then gets the reason."""
    element, name = report.form.element, report.name
    attributes = page.stamping.added.get(element, {}) | element.attributes
    is_described = "tooldescription" in attributes
    if name is None:
        if is_described:
            message = "a form has a tooldescription but no toolname; write a rule for it"
            report.report("missing-name", "error", message)
    elif not TOOL_NAME.fullmatch(name):
        message = (
            f'Chromium silently ignores the toolname "{name[:140]}" in the page; change it there '
            "to 1 to 128 of the characters A-Z a-z 0-9 _ - and ."
        )
        report.report("invalid-name", "error", message)
    elif not is_described:
        message = "the form has a toolname but no tooldescription; a rule that matches it adds one"
        rule = {
            "name": name,
            "description": f'Fill in the form "{report.form.heading or name}".',
            "selector": "form" + attribute_equals("toolname", name),
        }
        fix = (Edit("", None, ("forms",), "add", rule),)
        report.report("missing-description", "error", message, fix)
    else:
        description = attributes["tooldescription"] or ""
        return CheckedTool(name, description, "attributes", "toolautosubmit" in attributes)
    return None
