"""The tools that Chromium will register on a page."""

from dataclasses import dataclass, field
from typing import Any

from selectolax.lexbor import LexborNode

from webmcp_proxy.authoring.checking.script_fields import ScriptForm
from webmcp_proxy.authoring.checking.script_schema import script_schema
from webmcp_proxy.authoring.forms.formless import as_form
from webmcp_proxy.authoring.forms.hazards import Hazards
from webmcp_proxy.authoring.forms.reading import Form
from webmcp_proxy.authoring.forms.schema import Parameter, Schema, input_schema
from webmcp_proxy.authoring.stamped import StampedPage
from webmcp_proxy.config import FormRule
from webmcp_proxy.config.presets import preset_of
from webmcp_proxy.config.values import TOOL_NAME
from webmcp_proxy.findings import Finding, Severity

_FIELDS = "input, select, textarea, [role=combobox], [contenteditable]"


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    description: str
    mode: str  # A rule's mode, or "executor" for one of the [[tools]].
    autosubmit: bool
    input_schema: Schema

    def as_json(self) -> dict[str, Any]:
        keys = ("name", "description", "mode", "autosubmit")
        return {key: getattr(self, key) for key in keys} | {"inputSchema": self.input_schema}


@dataclass(eq=False)
class FormReport:
    form: Form
    hazards: Hazards
    rule: FormRule | None
    name: str | None
    was_stamped: bool = False  # By a proxy, before we read the page.
    tool: Tool | None = None
    parameters: list[Parameter] = field(default_factory=list)  # Those that the agent is offered.
    findings: list[Finding] = field(default_factory=list)

    @property
    def is_named_by_hand(self) -> bool:
        return self.has_another_stamp and not self.was_stamped

    @property
    def has_another_stamp(self) -> bool:
        """Than its rule would give it."""
        tag, rule = self.form.element, self.rule
        stamp = rule and (rule.name, rule.description)
        return (
            "toolname" in tag.attributes
            and (tag.get("toolname"), tag.get("tooldescription")) != stamp
        )

    @property
    def for_the_script(self) -> ScriptForm:
        form, schemas = self.form, self.form.schemas
        traps = {control for control, role in self.hazards.roles.items() if role == "honeypot"}
        return ScriptForm(schemas.document, schemas.labels, form.element.node, form.controls, traps)

    def report(self, code: str, severity: Severity, message: str) -> None:
        owner = self.rule.name if self.rule else self.name
        self.findings.append(Finding(code, severity, owner or None, message))


def form_reports(page: StampedPage, has_script: bool, executors: list[Tool]) -> list[FormReport]:
    reports = [
        FormReport(
            form, Hazards(form), page.rule_of(tag), page.tool_name(tag), page.was_stamped(tag)
        )
        for form, tag in zip(page.forms, page.document.forms, strict=True)
    ]
    for owner, node in containers(page):
        inside = {form.mem_id for form in node.css("form")}
        held = next((each for each in reports if each.form.element.node.mem_id in inside), None)
        if held is None:
            form = Form(as_form(node, page.document), page.schemas)
            reports.append(FormReport(form, Hazards(form), owner, owner.name))
            if not (owner.preset or page.container_for(owner)):
                message = (
                    f"{owner.selector} matches nothing until open is pressed; try it with "
                    "webmcp-proxy call"
                )
                reports[-1].report("no-match", "info", message)
        elif held.name is None:
            held.rule, held.name = owner, owner.name
    names = {tool.name for tool in executors}
    for report in reports:
        rule = report.rule
        if rule and rule.mode != "attributes" and has_script and not report.is_named_by_hand:
            _predict_script_tool(report, rule)
        elif rule is None or rule.stamps_attributes:
            _predict_form_tool(report)
        if report.tool and report.tool.name in names:
            message = (
                f'two tools are named "{report.name}", so Chromium drops one, and may later '
                "unregister the other; rename one of them"
            )
            report.report("duplicate-name", "error", message)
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
    if rule.preset:  # Its software builds the form inside what it serves.
        around = tree.css_first(rule.selector.removesuffix(" form"))
        if around and preset_of(around):
            return around
    return tree.css_first(rule.open) if rule.open else None


def _predict_script_tool(report: FormReport, rule: FormRule) -> None:
    schema, report.parameters = script_schema(report.for_the_script, rule)
    report.tool = Tool(rule.name, rule.description, rule.mode, rule.autosubmit, schema)


def _predict_form_tool(report: FormReport) -> None:
    form, name = report.form, report.name
    description = form.schemas.attribute(form.element, "tooldescription")
    if name is None:
        if description is not None:
            message = "a form has a tooldescription but no toolname; write a rule for it"
            report.report("missing-name", "error", message)
    elif not TOOL_NAME.fullmatch(name):
        message = (
            f'Chromium silently ignores the toolname "{name[:140]}" in the page; change it there '
            "to 1 to 128 of the characters A-Z a-z 0-9 _ - and ."
        )
        report.report("invalid-name", "error", message)
    elif description is None:
        message = "the form has a toolname but no tooldescription; a rule that matches it adds one"
        report.report("missing-description", "error", message)
    else:
        autosubmit = form.schemas.attribute(form.element, "toolautosubmit") is not None
        report.parameters = [each for each in form.parameters if each.schema is not None]
        report.tool = Tool(
            name, description, "attributes", autosubmit, input_schema(form.parameters)
        )
