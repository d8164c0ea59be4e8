"""What is wrong with the parameters and texts of a form's tool."""

import re
from collections import Counter
from functools import cached_property
from typing import Any

from webmcp_proxy.authoring.browser.explanation import ExplainedElement, ExplainedField
from webmcp_proxy.authoring.checking import fixes
from webmcp_proxy.authoring.checking.form_checks import FormChecks, quoted
from webmcp_proxy.authoring.checking.rule_findings import no_params, over_budget, own_params
from webmcp_proxy.authoring.forms.controls import is_fixed, name_of, type_of
from webmcp_proxy.config import FormRule
from webmcp_proxy.config.selectors import attribute_equals
from webmcp_proxy.page.parse.document import Element
from webmcp_proxy.page.stamping import matching_controls

# By the script's reason for keeping a field from the agent.
_EXPOSED = {
    "password": ("exposed-password", "the agent is asked for a password"),
    "secret": ("exposed-card", "the agent is asked for a secret, such as payment details"),
    "trap": ("exposed-honeypot", "the agent may fill a trap for spam, and lose the message"),
    "captcha": ("exposed-captcha", "the agent is asked to answer a captcha"),
    "consent": ("exposed-consent", "the agent can give consent in the person's name"),
}
_PASSWORD = re.compile(r"passw|pwd|one-time", re.IGNORECASE)


class FieldChecks(FormChecks):
    def run(self) -> None:
        self._check_texts()
        if self.is_attribute_tool:
            self._check_unnamed_controls()
        if self.tool.input_schema is None:
            return
        self._check_exposure()
        if self.rule:
            self._check_params(self.rule)
        if self.is_attribute_tool:
            self._check_shared_names()
            self._check_undescribed()
        elif self.rule and self.tool.mode != "auto":
            self._check_unlisted(self.rule)

    @cached_property
    def _properties(self) -> dict[str, dict[str, Any]]:
        return dict((self.tool.input_schema or {}).get("properties", {}))

    @cached_property
    def _fields(self) -> tuple[ExplainedField, ...]:
        return self.explanation.fields if self.explanation else ()

    @cached_property
    def _offered(self) -> dict[str, ExplainedField]:
        """The fields behind the tool's parameters, by the parameter's name."""
        if not self.is_attribute_tool:
            return {field.name: field for field in self._fields if field.owner == "agent"}
        by_name = {field.control.get("name").strip(): field for field in self._fields}
        return {name: by_name[name] for name in self._properties if name and name in by_name}

    @cached_property
    def _fillable(self) -> list[Element]:
        controls = (field.control for field in self.form.fields if field.type != "file")
        return [control for control in controls if not is_fixed(control)]

    def _check_texts(self) -> None:
        """Only what the page itself says is checked. A rule's texts are checked with the config."""
        rule, tool = self.rule, self.tool
        for key in ("name", "description") if self.is_attribute_tool else ():
            text = getattr(tool, key)
            if text != getattr(rule, key, None) and (excess := over_budget(key, text)):
                self.report(excess[0], "warning", excess[1], length=len(text))
        from_rule = {param.description for param in rule.params} if rule else set()
        for name, schema in self._properties.items():
            text = schema.get("description", "")
            if text not in from_rule and (excess := over_budget("description", text, name)):
                code, message, shorter = excess
                fix = self._add_params({name: shorter})
                self.report(code, "warning", message, fix, parameters=[name], length=len(text))
        if not tool.description.strip():
            message = (
                "its tooldescription is empty, and no rule overwrites it; write it in the page"
            )
            self.report("empty-description", "warning", message)

    def _check_exposure(self) -> None:
        advice = (
            self.use_auto if self.is_attribute_tool else "remove its param, or name it in exclude"
        )
        for reason, (code, danger) in _EXPOSED.items():
            exposed = {n: f for n, f in self._offered.items() if _danger_of(f) == reason}
            # A search hides its further options, and has no spam to fear.
            if exposed and not (reason == "trap" and self.explanation and self.explanation.reads):
                message = f"{quoted(exposed)}: {danger}; {advice}"
                fix = self._withhold([*exposed.values()])
                self.report(code, "warning", message, fix, parameters=[*exposed])

    def _withhold(self, fields: list[ExplainedField]) -> fixes.Fix:
        if self.rule is None or (self.is_attribute_tool and not self.to_auto):
            return ()
        selectors = [_selector_of(field.control) for field in fields]
        names = {field.control.get("name") for field in fields}
        own = enumerate(own_params(self.rule))
        listed = {index for index, param in own if param.name and param.name in names}
        fix = fixes.remove_params(self.rule, listed)
        if self.is_attribute_tool:
            return self.to_auto + fix
        # A param that names the field is the whole cause. One that sweeps it up has other uses.
        return (
            fix
            if len(listed) == len(fields)
            else fix + fixes.add_to(self.rule, "exclude", selectors)
        )

    def _check_params(self, rule: FormRule) -> None:
        earlier = set[Element]()
        found = matching_controls(self.page.document, self.form.element, own_params(rule))
        for index, (param, matched) in enumerate(found):
            controls = [c for c in matched if c not in earlier and c.tag != "fieldset"]
            earlier.update(controls)
            if self.is_attribute_tool:
                names = [n for n in dict.fromkeys(map(name_of, controls)) if n in self._properties]
            else:
                names = [name for name, field in self._offered.items() if field.param == index]
            fix = fixes.remove_params(rule, {index})
            if len(names) > 1:
                message = f"{param.css} gives one description to {quoted(names)}; narrow it"
                self.report(
                    "param-matches-many", "warning", message, fix, params=[index], parameters=names
                )
            elif controls and not names and (reason := self._why_left_out(controls[0])):
                message = f"the agent cannot fill {param.css}, which {reason}; remove the param"
                self.report("param-dropped", "warning", message, fix, params=[index])

    def _why_left_out(self, control: Element) -> str | None:
        """None if that is no fault, or has a finding of its own."""
        is_auto = self.tool.mode == "auto"
        if is_fixed(control):
            # In auto, the answer to another field may enable it.
            return None if is_auto and control.is_disabled else "is disabled or read-only"
        if type_of(control) == "file":
            return "takes a file"
        may_be_shown_later = is_auto and type_of(control) != "hidden"
        return None if self.is_attribute_tool or may_be_shown_later else "is hidden or excluded"

    def _check_unnamed_controls(self) -> None:
        unnamed = [control for control in self._fillable if not name_of(control)]
        advice = f"give it a name in the page, or {self.use_auto}"
        if any("required" in control.attributes for control in unnamed):
            message = f"a required control has no name; {advice}"
            self.report("unnamed-control", "error", message, self.to_auto)
        elif unnamed:
            message = f"{len(unnamed)} control(s) have no name; {advice}"
            self.report("unnamed-control", "warning", message, self.to_auto)

    def _check_shared_names(self) -> None:
        names = dict.fromkeys(filter(None, map(name_of, self._fillable)))
        if lost := [name for name in names if name not in self._properties]:
            message = (
                f"Chromium leaves out {quoted(lost)}, as several controls share the name; "
                f"{self.use_auto}"
            )
            self.report("param-dropped", "warning", message, self.to_auto, parameters=lost)

    def _check_undescribed(self) -> None:
        controls_named = Counter(map(name_of, self._fillable))
        undescribed = {
            name: field
            for name, field in self._offered.items()
            if "description" not in self._properties[name] and not _danger_of(field)
        }
        if singles := [name for name in undescribed if controls_named[name] == 1]:
            message = f"no label or param describes {quoted(singles)}; add [[forms.params]]"
            fix = self._add_params({name: undescribed[name].label or name for name in singles})
            self.report("param-undescribed", "warning", message, fix, parameters=singles)
        # If a param names the group, the stamping has said why Chromium will not read it.
        listed = {param.name for param in self.rule.params} if self.rule else set()
        if groups := [n for n in undescribed if controls_named[n] > 1 and n not in listed]:
            message = (
                f"nothing describes the choice {quoted(groups)}; add a param, and if the group "
                f"has no fieldset of its own, {self.use_auto}"
            )
            self.report("param-undescribed", "warning", message, self.to_auto, parameters=groups)

    def _check_unlisted(self, rule: FormRule) -> None:
        """In the modes script and draft, the agent gets only the fields that a param lists."""
        unlisted = [field for field in self._fields if field.reason == "unlisted"]
        if not rule.params:
            finding = no_params(rule, ())
            self.report(
                finding.code, finding.severity, finding.message, _list_fields(rule, unlisted)
            )
        missing = [
            field
            for field in unlisted
            if field.is_required
            and field.kind in ("text", "number")
            and not field.control.get("value")
        ]
        if missing and self.tool.autosubmit:
            names = [field.name for field in missing]
            message = f"{quoted(names)} must be filled but is not listed; add a param for it"
            fix = _list_fields(rule, missing)
            self.report("required-not-listed", "warning", message, fix, parameters=names)

    def _add_params(self, descriptions: dict[str, str]) -> fixes.Fix:
        """A fix that describes these parameters."""
        fields = {name: self._offered[name] for name in descriptions if name in self._offered}
        params = [_param_for(field, descriptions[name]) for name, field in fields.items()]
        return fixes.add_to(self.rule, "params", params) if self.rule else ()


def _danger_of(field: ExplainedField) -> str | None:
    """The script's reason for holding a field back, unless that is a mere precaution."""
    if field.reason == "secret":
        naming = " ".join(map(field.control.get, ("type", "name", "autocomplete")))
        return "password" if _PASSWORD.search(naming) else "secret"
    if field.reason == "consent":
        return "consent" if field.asks_for_consent or field.is_required else None
    if field.reason == "trap" or (field.reason == "hidden" and field.owner is None):
        # A token, a list or a required field is unseen for other reasons.
        is_bait = field.kind == "text" and field.control.get("type") != "hidden"
        return "trap" if is_bait and not field.is_required else None
    return "captcha" if field.reason == "captcha" else None


def _list_fields(rule: FormRule, fields: list[ExplainedField]) -> fixes.Fix:
    params = [_param_for(field, field.label or field.name) for field in fields]
    return fixes.add_to(rule, "params", params)


def _param_for(field: ExplainedField, description: str) -> dict[str, str]:
    name = field.control.get("name")
    which = {"name": name} if name else {"selector": _selector_of(field.control)}
    return which | {"description": description}


def _selector_of(control: ExplainedElement) -> str:
    for key in ("name", "id", "aria-label", "placeholder", "type"):
        if control.get(key):
            return attribute_equals(key, control.get(key))
    return f"{control.tag}:not([name])"
