"""The input schema that our script gives a tool, as browser/src/form/schema.ts makes it."""

import math
import re
from contextlib import suppress

from selectolax.lexbor import LexborNode

from webmcp_proxy.authoring.checking.script_fields import ScriptField, ScriptForm
from webmcp_proxy.authoring.forms.schema import (
    Parameter,
    Schema,
    box_value,
    option_text,
    option_value,
    pattern_compiles,
)
from webmcp_proxy.config import FormRule
from webmcp_proxy.page.groups import CHOICE_TYPES
from webmcp_proxy.page.parse.document import Element
from webmcp_proxy.page.text import tidy

_DATE, _TIME = r"\d{4}-\d\d-\d\d", r"\d\d:\d\d(:\d\d)?"
_FORMATS = {"email": "email", "url": "uri", "date": "date"}
_PATTERNS = {
    "time": _TIME,
    "datetime-local": f"{_DATE}T{_TIME}",
    "month": r"\d{4}-\d\d",
    "week": r"\d{4}-W\d\d",
    "color": "#[0-9a-fA-F]{6}",
}
_DATE_PART = re.compile(r"([^\W\d_])\1(?:\1\1)?", re.IGNORECASE)


def script_schema(form: ScriptForm, rule: FormRule) -> tuple[Schema, list[Parameter]]:
    fields = form.offered(rule)
    parameters = [Parameter(each.name, each.controls, _property(each, form)) for each in fields]
    schema = {
        "type": "object",
        "properties": {parameter.name: parameter.schema for parameter in parameters},
        "required": [field.name for field in fields if field.is_required],
        "additionalProperties": False,
    }
    return schema, parameters


def _property(field: ScriptField, form: ScriptForm) -> Schema:
    by_hand = field.controls[0].get("toolparamdescription")
    description = by_hand or (field.param and field.param.description) or field.label
    return _given(**_values(field, form), description=description or None)


def _values(field: ScriptField, form: ScriptForm) -> Schema:
    first, count = field.controls[0], len(field.controls)
    kind = first.input_type
    if kind == "checkbox" and count == 1:
        return {"type": "boolean"}
    if kind in CHOICE_TYPES or first.tag == "select":
        choice = _choice(field, form)
        is_many = kind == "checkbox" or (first.tag == "select" and "multiple" in first.attributes)
        return {"type": "array", "items": choice} if is_many else choice
    if count > 1:
        return {"type": "array", "items": _text(field), "maxItems": count}
    if kind in ("number", "range"):
        return _given(type="number", minimum=_number(first, "min"), maximum=_number(first, "max"))
    return _text(field)


def _choice(field: ScriptField, form: ScriptForm) -> Schema:
    first, allowed = field.controls[0], _allowed(field)
    if first.tag == "select":
        options = [each for each in first.node.css("option") if not _is_disabled(each)]
        choices = [(option_value(o), o.attrs.get("label") or option_text(o)) for o in options]
    else:
        choices = [(box_value(b), form.label(b)) for b in field.controls if not b.is_disabled]
    choices = [
        (value, title)
        for value, title in choices
        if (value in allowed if allowed else value or not field.is_required)
    ]
    if not any(value for value, _ in choices):  # An earlier field fills such a list.
        return _given(type="string", enum=allowed)
    return {
        "type": "string",
        "enum": [value for value, _ in choices],
        "anyOf": [{"const": value, "title": tidy(title) or value} for value, title in choices],
    }


def _text(field: ScriptField) -> Schema:
    control, kind = field.controls[0], field.controls[0].input_type or ""
    if kind == "text" and len(field.controls) == 1 and _asks_for_a_date(control):
        return {"type": "string", "format": "date"}
    own = control.get("pattern") if kind else ""
    pattern = _PATTERNS.get(kind) or (own and pattern_compiles(own) and f"(?:{own})")
    usual_format = None if "multiple" in control.attributes else _FORMATS.get(kind)
    return _given(
        type="string",
        enum=_allowed(field),
        format=(field.param and field.param.format) or usual_format,
        pattern=f"^{pattern}$" if pattern else None,
        minLength=_number(control, "minlength") or None,
        maxLength=_number(control, "maxlength"),
    )


def _asks_for_a_date(control: Element) -> bool:
    """By a hint such as dd/mm/yyyy, in any language."""
    hint = (control.get("data-date-format") or control.get("placeholder")).strip()
    parts = re.split(r"[-./ ]+", hint)
    has_month = any(part.lower() in ("mm", "мм") for part in parts)
    return (
        has_month and sorted(map(len, parts)) == [2, 2, 4] and all(map(_DATE_PART.fullmatch, parts))
    )


def _allowed(field: ScriptField) -> list[str] | None:
    return list(field.param.enum) if field.param and field.param.enum else None


def _is_disabled(option: LexborNode) -> bool:
    group = option.parent
    in_disabled_group = group and group.tag == "optgroup" and "disabled" in group.attrs
    return "disabled" in option.attrs or bool(in_disabled_group)


def _number(control: Element, attribute: str) -> float | None:
    with suppress(ValueError):
        if math.isfinite(number := float(control.get(attribute))):
            return int(number) if number.is_integer() else number
    return None


def _given(**keys: object) -> Schema:
    return {key: value for key, value in keys.items() if value is not None}
