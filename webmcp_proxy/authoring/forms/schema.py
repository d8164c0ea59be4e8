"""The input schema that Chromium derives from a form, worked out without a browser."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import regress
from selectolax.lexbor import LexborNode

from webmcp_proxy.authoring.forms.labels import Labels, texts, trimmed
from webmcp_proxy.page.groups import CHOICE_TYPES, Groups
from webmcp_proxy.page.parse.document import Document, Element
from webmcp_proxy.page.parse.marking import MARKER
from webmcp_proxy.page.stamping import BUTTON_TYPES

Schema = dict[str, Any]
Added = Mapping[Element, Mapping[str, str]]

DATE_HINT = "Dates MUST be provided in 'YYYY-MM-DD' format."

_MINUTES = "([01][0-9]|2[0-3]):[0-5][0-9]"
_FORMATS = {
    "date": "date",
    "month": "^[0-9]{4}-(0[1-9]|1[0-2])$",
    "week": "^[0-9]{4}-W(0[1-9]|[1-4][0-9]|5[0-3])$",
    "color": "^#[0-9a-zA-Z]{6}$",
}
_DAY_BEFORE = {"time": "", "datetime-local": "[0-9]{4}-(0[1-9]|1[0-2])-[0-9]{2}T"}
_NOT_TEXT = {*_FORMATS, *_DAY_BEFORE, *CHOICE_TYPES, "number", "range", "hidden", "file"}
_IGNORES_READONLY = {*CHOICE_TYPES, "select", "range", "color", "hidden", "file", "button", "other"}
_NUMBER = re.compile(r"-?(?:[0-9]{1,99}(?:\.[0-9]{1,99})?|\.[0-9]{1,99})(?:[eE][-+]?[0-9]{1,3})?")


def type_of(control: Element) -> str:
    """An input's type, with all that take free text as "text" and all buttons as "button"."""
    if control.tag == "button" or control.input_type in BUTTON_TYPES:
        return "button"
    if control.input_type:
        return control.input_type if control.input_type in _NOT_TEXT else "text"
    return control.tag if control.tag in ("select", "textarea") else "other"


def name_of(control: Element) -> str:
    return trimmed(control.get("name"))


def is_fixed(control: Element) -> bool:
    is_readonly = "readonly" in control.attributes and type_of(control) not in _IGNORES_READONLY
    return is_readonly or control.is_disabled


@dataclass(frozen=True, slots=True)
class Parameter:
    """The controls of one name."""

    name: str
    controls: list[Element]
    schema: Schema | None  # None if Chromium leaves the name out.

    @property
    def is_required(self) -> bool:
        return any("required" in c.attributes for c in self.controls)


def input_schema(parameters: list[Parameter]) -> Schema:
    offered = [parameter for parameter in parameters if parameter.schema is not None]
    return {
        "type": "object",
        "properties": {parameter.name: parameter.schema for parameter in offered},
        "required": [parameter.name for parameter in offered if parameter.is_required],
    }


class Schemas:
    """The parameters of a document's forms, once the `added` attributes are on them."""

    def __init__(self, document: Document, added: Added | None = None) -> None:
        self.document = document
        self.labels = Labels(document)
        self._added = added or {}

    def attribute(self, element: Element, name: str) -> str | None:
        if name in element.attributes:
            return element.get(name)
        return self._added.get(element, {}).get(name)

    def controls(self, form: Element) -> list[Element]:
        """In the tree's order, which a table can make differ from the source's."""
        return sorted(form.controls, key=lambda control: self._tree_order[control.node.mem_id])

    def parameters(self, form: Element) -> list[Parameter]:
        by_name: dict[str, list[Element]] = {}
        for control in self.controls(form):
            # To Chromium no name is a name too: a lone unnamed control is the parameter "".
            if not is_fixed(control) and control.tag != "object":
                by_name.setdefault(name_of(control), []).append(control)
        return [
            Parameter(name, controls, self._described(controls))
            for name, controls in by_name.items()
        ]

    @cached_property
    def _tree_order(self) -> dict[int, int]:
        return {node.mem_id: n for n, node in enumerate(self.document.tree.css(f"[{MARKER}]"))}

    @cached_property
    def _fieldsets(self) -> dict[Element, Element]:
        """For each radio or box of a group, the fieldset from which its description is read."""
        groups = (group for each in Groups(self.document).of_form.values() for group in each)
        return {member: g.fieldset for g in groups if g.fieldset for member in g.members}

    def _described(self, controls: list[Element]) -> Schema | None:
        first = controls[0]
        if len(controls) > 1:
            fieldset = self._fieldsets.get(first)
            description = fieldset and self.attribute(fieldset, "toolparamdescription")
        else:
            description = self.attribute(first, "toolparamdescription")
            if type_of(first) == "hidden" and not description:
                return None
            description = description or self.labels.text(first) or first.get("aria-description")
        schema = self._values(controls)
        if type_of(first) == "date":
            description = f"{description} ({DATE_HINT})" if description else DATE_HINT
        if schema is not None and description:
            schema["description"] = description
        return schema

    def _values(self, controls: list[Element]) -> Schema | None:
        """The schema of the controls of one name, without its description."""
        first, kind = controls[0], type_of(controls[0])
        if kind in CHOICE_TYPES and all(type_of(control) == kind for control in controls):
            if kind == "checkbox" and len(controls) == 1:
                return {"type": "boolean"}
            choices = [(box_value(box), self.labels.text(box) or None) for box in controls]
            return _choice(choices, many=kind == "checkbox")
        if len(controls) > 1 or kind in ("button", "file", "other"):
            return None
        if kind == "select":
            return _choice(
                [(option_value(o), o.text()) for o in first.node.css("option")],
                many="multiple" in first.attributes,
            )
        schema = _numeric(first) if kind in ("number", "range") else {"type": "string"}
        if kind in _FORMATS:
            schema["format"] = _FORMATS[kind]
        elif kind in _DAY_BEFORE:
            schema["format"] = f"^{_DAY_BEFORE[kind]}{_MINUTES}{_seconds(first)}$"
        has_pattern = kind in ("text", "number", "hidden") and "pattern" in first.attributes
        if has_pattern and pattern_compiles(first.get("pattern")):
            schema["pattern"] = first.get("pattern")
        return schema


def option_value(option: LexborNode) -> str:
    return (option.attrs.get("value") or "") if "value" in option.attrs else option_text(option)


def option_text(option: LexborNode) -> str:
    return re.sub(r"[ \t\n\f\r]+", " ", "".join(texts(option, ["script"]))).strip(" ")


def pattern_compiles(pattern: str) -> bool:
    """With JavaScript's `v` flag, which refuses much that real pages write, such as `[\\w-]`."""
    try:
        regress.Regex(pattern, "uv")  # Alone, v is laxer here than in a browser.
    except regress.RegressError:
        return False
    return True


def box_value(box: Element) -> str:
    return box.get("value") if "value" in box.attributes else "on"


def _choice(choices: Sequence[tuple[str, str | None]], many: bool) -> Schema:
    one = {
        "type": "string",
        "anyOf": [
            {"type": "string", "const": value} | ({} if title is None else {"title": title})
            for value, title in choices
        ],
        "enum": [value for value, _ in choices],
    }
    return {"type": "array", "items": one, "uniqueItems": True} if many else one


def _number(control: Element, attribute: str) -> Fraction | None:
    text = control.get(attribute)
    return Fraction(text) if _NUMBER.fullmatch(text) and math.isfinite(float(text)) else None


def _step(control: Element, default: int) -> Fraction:
    step = _number(control, "step")
    return step if step is not None and step > 0 else Fraction(default)


def _numeric(control: Element) -> Schema:
    low, high = _number(control, "min"), _number(control, "max")
    base = low if low is not None else _number(control, "value") or 0
    is_range = control.input_type == "range"
    if is_range:
        low = low or Fraction(0)
        high = max(low, Fraction(100) if high is None else high)
    step = _step(control, 1)
    has_step = is_range or control.get("step").lower() != "any"
    limits = {
        "minimum": low,
        "maximum": high,
        "multipleOf": step if has_step and base % step == 0 else None,
    }
    return {"type": "number"} | {
        key: int(value) if value.denominator == 1 else float(value)
        for key, value in limits.items()
        if value is not None
    }


def _seconds(control: Element) -> str:
    step = _step(control, 60)
    if step < 1:
        return r"(:[0-5][0-9](\.[0-9]{1,3})?)?"
    return "(:[0-5][0-9])?" if step < 60 else ""


def signature(tool: str, schema: Schema) -> str:
    """As in `contact(email, phone?)`."""
    required = schema.get("required", ())
    names = (name + "?" * (name not in required) for name in schema.get("properties", ()))
    return f"{tool}({', '.join(names)})"
