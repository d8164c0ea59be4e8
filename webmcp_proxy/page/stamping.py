"""Which form each rule takes, and which attributes it adds. docs/stamping.md has the rules."""

from collections.abc import Collection, Iterable
from functools import cached_property

from webmcp_proxy.config import FormRule, Param
from webmcp_proxy.config.selectors import anchored
from webmcp_proxy.findings import Finding, Severity
from webmcp_proxy.page.groups import CHOICE_TYPES, Group, Groups
from webmcp_proxy.page.insertions import Insertion, attribute
from webmcp_proxy.page.parse.document import Document, Element, by_position
from webmcp_proxy.page.parse.marking import CONTROLS, MARKER

BUTTON_TYPES = ("submit", "reset", "button", "image")


def no_match(rule: FormRule) -> Finding:
    # A rule for every page meets pages without its form, and a script may yet build one.
    severity: Severity = (
        "warning" if rule.paths and rule.stamps_attributes and not rule.dynamic else "info"
    )
    message = f"no form matches {rule.selector}; check the selector, or narrow the rule's paths"
    return Finding("no-match", severity, rule.name, message)


class Stamping:
    """The outcome of applying rules, in order, to one document."""

    def __init__(
        self, document: Document, rules: Iterable[FormRule], rule_names: Collection[str]
    ) -> None:
        """`rule_names` includes rules for other paths: a form of such a name is theirs alone."""
        self.document = document
        self.taken: dict[Element, FormRule] = {}
        self.served: dict[str, FormRule] = {}  # The rules that took a form, by name.
        self.added: dict[Element, dict[str, str]] = {}
        self.findings: list[Finding] = []
        self.forms_with_choices: set[Element] = set()  # A param met a radio or checkbox in these.
        self._rule_names = rule_names
        self._names_on_page = {form.get("toolname") for form in document.forms}
        for rule in rules:
            # Of rules that share a name, the first with a form has it.
            forms = [] if rule.name in self.served else self._take_forms(rule)
            if forms:
                self.served[rule.name] = rule
            for form in forms if rule.stamps_attributes else ():
                self._describe_form(form, rule)
            if forms and rule.params:
                self._describe_controls(forms, rule)

    @property
    def insertions(self) -> list[Insertion]:
        return sorted(
            (element.offset, b"".join([attribute(*pair) for pair in attributes.items()]))
            for element, attributes in self.added.items()
        )

    @cached_property
    def groups(self) -> Groups:
        return Groups(self.document)

    def _take_forms(self, rule: FormRule) -> list[Element]:
        matches = self.document.forms_matching(rule.selector)
        named, unnamed = [], []
        for form in matches:
            if form in self.taken:
                continue
            if "toolname" not in form.attributes:
                unnamed.append(form)
            elif not rule.stamps_attributes:
                continue  # Our script's tools yield to a form that is named by hand.
            elif (name := form.get("toolname")) == rule.name or name not in self._rule_names:
                named.append(form)
        if not matches:
            self.findings.append(no_match(rule))
        elif not named and not unnamed:
            message = "each form that it matches is another rule's, or is named by hand"
            self._report("form-taken", "warning", rule, message)
        if unnamed and rule.name not in self._names_on_page:
            named.append(unnamed.pop(0))
        if unnamed:
            message = (
                f"{len(unnamed)} more matching form(s) left alone, because a page can use a name "
                "only once; narrow the selector if the wrong one has it"
            )
            self._report("duplicate-match", "warning", rule, message)
        self.taken.update(dict.fromkeys(named, rule))
        return named

    def _describe_form(self, form: Element, rule: FormRule) -> None:
        self._add(form, "toolname", rule.name)
        self._add(form, "tooldescription", rule.description)
        if rule.autosubmit and form.attributes.get("toolname", rule.name) == rule.name:
            self._add(form, "toolautosubmit", "")

    def _describe_controls(self, forms: list[Element], rule: FormRule) -> None:
        matched = set()
        for form in forms:
            described: dict[Element, Param] = {}
            for param, controls in matching_controls(self.document, form, rule.params):
                if controls:
                    matched.add(param.css)
                for control in controls:
                    described.setdefault(control, param)
            if rule.stamps_attributes:
                self._apply_params(form, described, rule)
        for index, param in enumerate(rule.params):
            if param.css not in matched:
                message = f"no control of the form matches {param.css}; correct or remove the param"
                self._report("param-no-match", "warning", rule, message, params=[index])

    def _apply_params(self, form: Element, described: dict[Element, Param], rule: FormRule) -> None:
        hidden = []
        for control, param in described.items():
            kind = control.input_type
            if kind == "hidden" and not param.allow_hidden:
                hidden.append(control)
                continue
            self._add(control, "toolparamdescription", param.description)
            if kind in CHOICE_TYPES:
                self.forms_with_choices.add(form)
        if hidden:
            names = ", ".join(control.get("name") for control in hidden)
            message = (
                f"hidden inputs left undescribed, so that the agent cannot overwrite them: "
                f"{names[:200]}; set allow_hidden = true if it should"
            )
            params = sorted({rule.params.index(described[control]) for control in hidden})
            self._report("hidden-input", "warning", rule, message, params=params)
        if form in self.forms_with_choices:
            place = {id(param): index for index, param in enumerate(rule.params)}
            for group in self.groups.of_form[form]:
                if places := [place[id(described[m])] for m in group.members if m in described]:
                    self._describe_group(group, rule.params[min(places)], rule)

    def _describe_group(self, group: Group, param: Param, rule: FormRule) -> None:
        unread = f'Chromium will not read the description of the group "{group.name}"'
        advice = "explain the choice in the rule's description"
        if group.fieldset is not None and not self.groups.is_shared(group.fieldset):
            self._add(group.fieldset, "toolparamdescription", param.description)
        elif rule.mode == "auto":
            pass  # Our script gives the description.
        elif group.fieldset is None:
            message = f"{unread}, as no fieldset holds it; {advice}"
            self._report("group-without-fieldset", "warning", rule, message)
        else:
            message = f"{unread}, as its fieldset serves another group too; {advice}"
            self._report("shared-fieldset", "warning", rule, message)

    def _add(self, element: Element, name: str, value: str | None) -> None:
        if value is not None and name not in element.attributes:
            self.added.setdefault(element, {}).setdefault(name, value)

    def _report(
        self, code: str, severity: Severity, rule: FormRule, message: str, **facts: object
    ) -> None:
        self.findings.append(Finding(code, severity, rule.name, message, facts))


def matching_controls(
    document: Document, form: Element, params: Iterable[Param]
) -> Iterable[tuple[Param, list[Element]]]:
    """Each param, with the form's own controls that it matches."""
    controls = [
        control
        for control in form.controls
        if control.tag in CONTROLS and control.input_type not in BUTTON_TYPES
    ]
    # Searching only the form keeps the cost of many rules in step with the page.
    form_id = form.node.mem_id
    all_inside = all(control.surroundings.form == form_id for control in controls)
    owned = set(controls)
    by_name: dict[str | None, list[Element]] = {}
    for control in controls:
        by_name.setdefault(control.attributes.get("name"), []).append(control)
    for param in params:
        if not param.selector:
            yield param, by_name.get(param.name, [])
            continue
        css = param.css
        if param.is_relative:
            css = anchored(css, f'[{MARKER}="{form.start}"]')
        css = document.linear(css)
        found = document.marked(form.node.css(css)) if all_inside else document.select(css)
        yield param, sorted(owned & found, key=by_position)
