"""What is wrong with a form that is a tool."""

from collections.abc import Iterable, Iterator

from webmcp_proxy import urls
from webmcp_proxy.authoring.budgets import over_budget
from webmcp_proxy.authoring.checking.rule_findings import own_params, own_submit
from webmcp_proxy.authoring.checking.tools import FormReport, Tool
from webmcp_proxy.authoring.forms import vocabulary as words
from webmcp_proxy.authoring.forms.hazards import destroys
from webmcp_proxy.authoring.forms.reading import caption
from webmcp_proxy.authoring.forms.schema import is_fixed, name_of, type_of
from webmcp_proxy.authoring.forms.vocabulary import plain
from webmcp_proxy.authoring.stamped import StampedPage
from webmcp_proxy.config import Config, FormRule
from webmcp_proxy.findings import Severity
from webmcp_proxy.page.parse.document import Element
from webmcp_proxy.page.stamping import matching_controls

Remark = tuple[str, Severity, str]

_EXPOSED = {
    "password": ("exposed-password", "the agent is asked for a password"),
    "card": ("exposed-card", "the agent is asked for payment details"),
    "honeypot": ("exposed-honeypot", "the agent may fill a trap for spam, and lose the message"),
    "captcha": ("exposed-captcha", "the agent is asked to answer a captcha"),
    "consent": ("exposed-consent", "the agent can give consent in the person's name"),
}


def examine(report: FormReport, tool: Tool, page: StampedPage) -> None:
    examiner = _Examiner(report, tool, page)
    for remark in examiner.remarks():
        report.report(*remark)


class _Examiner:
    def __init__(self, report: FormReport, tool: Tool, page: StampedPage) -> None:
        self._report, self._tool = report, tool
        self._site = urls.hostname_of(page.source.context.origin or "")
        self._site_names = page.config.site_names
        self._form, self._hazards, self._rule = report.form, report.hazards, report.rule
        self._is_native = tool.mode == "attributes"
        self._use_auto = _way_to_auto(report, page.config)

    def remarks(self) -> Iterator[Remark]:
        yield from self._exposure()
        yield from self._texts()
        if self._rule:
            yield from self._params(self._rule)
        if self._is_native:
            yield from self._native_parameters()
        elif self._tool.mode != "auto":
            yield from self._unlisted()
        if self._tool.mode != "draft":
            yield from self._sending()

    def _exposure(self) -> Iterator[Remark]:
        fix = self._use_auto if self._is_native else "remove its param, or name it in exclude"
        for role, (code, danger) in _EXPOSED.items():
            if names := [
                parameter.name
                for parameter in self._report.parameters
                if any(self._hazards.roles.get(control) == role for control in parameter.controls)
            ]:
                yield code, "warning", f"{_quoted(names)}: {danger}; {fix}"

    def _texts(self) -> Iterator[Remark]:
        """Only what the page itself says: a rule's texts are judged with the config."""
        rule, tool = self._rule, self._tool
        from_rule = {param.description for param in rule.params} if rule else set()
        texts = {
            name: p.get("description", "") for name, p in tool.input_schema["properties"].items()
        }
        for code, message in over_budget(
            "" if rule and rule.name == tool.name else tool.name,
            "" if rule and rule.description == tool.description else tool.description,
            [(name, text) for name, text in texts.items() if text not in from_rule],
        ):
            yield code, "warning", message
        if not tool.description.strip():
            message = (
                "its tooldescription is empty, and no rule overwrites it; write it in the page"
            )
            yield "empty-description", "warning", message

    def _params(self, rule: FormRule) -> Iterator[Remark]:
        offered = {control for each in self._report.parameters for control in each.controls}
        document, earlier = self._form.schemas.document, set[Element]()
        for param, matched in matching_controls(document, self._form.element, own_params(rule)):
            controls = [c for c in matched if c not in earlier and c.tag != "fieldset"]
            earlier.update(controls)
            names = list(dict.fromkeys(name_of(c) for c in controls if c in offered))
            if len(names) > 1:
                message = f"{param.css} gives one description to {_quoted(names)}; narrow it"
                yield "param-matches-many", "warning", message
            elif controls and not names and (reason := self._why_left_out(controls[0])):
                message = f"the agent cannot fill {param.css}, which {reason}; remove the param"
                yield "param-dropped", "warning", message

    def _why_left_out(self, control: Element) -> str | None:
        if self._tool.mode == "auto" and control.is_disabled:
            return None  # Another answer may call for it.
        if is_fixed(control) or (not self._is_native and "readonly" in control.attributes):
            return "is disabled or read-only"
        if type_of(control) == "file":
            return "takes a file"
        if self._is_native:
            return None  # The other reasons have findings of their own.
        is_due_later = self._tool.mode == "auto" and type_of(control) != "hidden"
        return None if is_due_later else "is hidden or excluded"

    def _native_parameters(self) -> Iterator[Remark]:
        fillable = {f.control for f in self._form.fields if f.type != "file"}
        shared, undescribed = [], []
        for parameter in self._form.parameters:
            controls = [control for control in parameter.controls if control in fillable]
            if not parameter.name:
                yield from self._unnamed(controls)
            elif parameter.schema is None:
                shared += [parameter.name] if controls else []
            elif "description" not in parameter.schema and not any(
                control in self._hazards.roles for control in controls
            ):
                undescribed.append(parameter)
        if shared:
            message = (
                f"Chromium leaves out {_quoted(shared)}, as several controls share the name; "
                f"{self._use_auto}"
            )
            yield "param-dropped", "warning", message
        if singles := [each.name for each in undescribed if len(each.controls) == 1]:
            message = f"no label or param describes {_quoted(singles)}; add [[forms.params]]"
            yield "param-undescribed", "warning", message
        if groups := [each.name for each in undescribed if len(each.controls) > 1]:
            message = (
                f"nothing describes the choice {_quoted(groups)}; add a param, and if the group "
                f"has no fieldset of its own, {self._use_auto}"
            )
            yield "param-undescribed", "warning", message

    def _unnamed(self, controls: list[Element]) -> Iterator[Remark]:
        fix = f"give it a name in the page, or {self._use_auto}"
        if any("required" in control.attributes for control in controls):
            yield "unnamed-control", "error", f"a required control has no name; {fix}"
        elif controls:
            yield "unnamed-control", "warning", f"{len(controls)} control(s) have no name; {fix}"

    def _unlisted(self) -> Iterator[Remark]:
        listed = {control for each in self._report.parameters for control in each.controls}
        missing = [
            name_of(field.control)
            for field in self._form.fields
            if "required" in field.control.attributes
            and field.type in ("text", "textarea", "number", "date")
            and not (is_fixed(field.control) or field.control.get("value"))
            and field.control not in listed
        ]
        if missing and self._tool.autosubmit:
            message = f"{_quoted(missing)} must be filled but is not listed; add a param for it"
            yield "required-not-listed", "warning", message

    def _sending(self) -> Iterator[Remark]:
        form, hazards, autosubmit = self._form, self._hazards, self._tool.autosubmit
        chosen = self._chosen_buttons()
        is_auto = self._tool.mode == "auto"
        if chosen is not None:
            yield from self._choice(chosen)
        elif not is_auto:
            yield from self._button()
        button = chosen[0] if chosen else None
        if autosubmit and self._may_write(button) and not (self._rule and self._rule.read_only):
            message = (
                "the agent can send this form with nobody's click, and it is no plain search; "
                "remove autosubmit"
                + ", or set read_only = true if it changes nothing"
                * (not self._is_native)
            )
            yield "autosubmit-on-write", "warning", message
        if not is_auto and (files := list(map(name_of, form.required_files))):
            fix = (
                "every call fails; remove autosubmit"
                if autosubmit
                else ("the person must attach it; say so in the description")
            )
            message = f"{_quoted(files)} needs a file, which an agent cannot give, so {fix}"
            yield "required-file", "error" if autosubmit else "warning", message
        if self._is_native and hazards.submits_by_script:
            message = (
                "the page seems to send this form by script, so unless it calls respondWith the "
                f"agent gets an error although the form was sent; {self._use_auto}"
            )
            yield "submits-by-script", "warning", message
        if self._is_native and not autosubmit and hazards.sending_on_change:
            names = _quoted(map(name_of, hazards.sending_on_change))
            message = f"filling {names} sends the form without the person's click; {self._use_auto}"
            yield "submits-on-change", "warning", message
        if not hazards.submits_by_script and (elsewhere := self._answers_elsewhere(button)):
            message = (
                f"the form {elsewhere}, so the agent gets no result; say so in the description"
            )
            yield "result-out-of-reach", "info", message

    def _may_write(self, button: Element | None) -> bool:
        """A GET proves nothing: a script may send it, or the site may act on it."""
        if self._form.is_write(button) or self._hazards.takes_a_message:
            return True
        button = button or self._hazards.sending_button or next(iter(self._form.buttons), None)
        said = plain(caption(button)) if button and not self._form.is_plainly_a_search else ""
        return any(each.search(said) for each in (words.WRITES, words.DESTROYS))

    def _chosen_buttons(self) -> list[Element | None] | None:
        """What `submit` matches, with None for an element that is no control."""
        if not self._rule or self._rule.next or not (submit := own_submit(self._rule)):
            return None
        document, form = self._form.schemas.document, self._form.element
        owned = [c for c in self._form.controls if c in document.select(submit)]
        # A dialog's buttons often lie beside its form.
        nodes = form.node.css(submit) or document.tree.css(submit)
        others = map(document.element, nodes)
        return [*owned] or [each for each in others if not (each and each.owner)]

    def _choice(self, chosen: list[Element | None]) -> Iterator[Remark]:
        if not chosen:
            message = (
                "submit matches nothing in the form, so every call fails; it takes a CSS selector, "
                'as in submit = "#send", not the words on the button'
            )
            yield "submit-no-match", "error", message
        elif len(chosen) > 1:
            message = f"submit matches {len(chosen)} elements, and the first is used; narrow it"
            yield "submit-matches-many", "warning", message

    def _button(self) -> Iterator[Remark]:
        name_one = self._use_auto + (
            ', or set submit to a CSS selector for the right one, as in submit = "#send"'
        ) * (not self._is_native)
        has_disabled = any(c.is_disabled and type_of(c) == "button" for c in self._form.controls)
        if button := self._hazards.misleading_button:
            said = caption(button) or button.get("name")
            message = f'a call presses the first submit button, "{said[:80]}"; {name_one}'
            yield "misleading-button", "error" if destroys(button) else "warning", message
        elif not self._form.submit_buttons and not self._tool.autosubmit:
            fails = self._is_native and not has_disabled  # A script may yet enable one.
            message = f"the form has no enabled submit button, so a call cannot send it; {name_one}"
            yield "no-submit-button", "error" if fails else "warning", message

    def _answers_elsewhere(self, button: Element | None) -> str | None:
        if self._form.sent_with("target", button).lower() == "_blank":
            return "opens a new window"
        action = self._form.sent_with("action", button)
        host = "" if urls.name_of(action) in self._site_names else urls.hostname_of(action)
        return f"is sent to {host}" if host and self._site and host != self._site else None


def _way_to_auto(report: FormReport, config: Config) -> str:
    """What it takes for our script to stand behind the form, and to choose its fields."""
    if report.is_named_by_hand:
        return "take toolname off the form in the page, and give it a rule"
    if not config.injection.script:
        return 'set script = true under [injection], and mode = "auto"'
    if report.rule and report.rule.mode == "auto":
        return "let our script run on the page"
    return 'set mode = "auto"'


def _quoted(names: Iterable[str]) -> str:
    listed = [f'"{name[:60]}"' for name in names]
    return ", ".join(listed[:8]) + (f" and {len(listed) - 8} more" if len(listed) > 8 else "")
