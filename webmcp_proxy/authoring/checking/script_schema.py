"""The input schema of a script or draft tool, as browser/fields.js makes it in the browser."""

import math
from contextlib import suppress

from selectolax.lexbor import LexborNode

from webmcp_proxy.authoring.forms.hazards import Hazards
from webmcp_proxy.authoring.forms.reading import Form
from webmcp_proxy.authoring.forms.schema import (
    Parameter,
    Schema,
    box_value,
    option_text,
    option_value,
    type_of,
)
from webmcp_proxy.config import FormRule
from webmcp_proxy.page.groups import CHOICE_TYPES
from webmcp_proxy.page.parse.document import Element
from webmcp_proxy.page.stamping import matching_controls

_FORMATS = {"email": "email", "url": "uri", "date": "date"}


def auto_parameters(form: Form, hazards: Hazards) -> list[Parameter]:
    return [p for p in form.parameters if p.schema and p.controls[0] not in hazards.roles]


def script_parameters(form: Form, hazards: Hazards, rule: FormRule) -> list[Parameter]:
    if rule.mode == "auto":
        return auto_parameters(form, hazards)
    listed: dict[str, Parameter] = {}
    is_draft = rule.mode == "draft"
    for param, controls in matching_controls(form.schemas.document, form.element, rule.params):
        by_name: dict[str, list[Element]] = {}
        for control in controls:
            name = control.get("name").strip() or control.get("id")
            if name and _is_usable(control, param.allow_hidden and not is_draft):
                by_name.setdefault(name, []).append(control)
        is_sweeping = len(by_name) > 1
        for name, named in by_name.items():
            kind = named[0].input_type
            is_personal = kind == "password" or (kind == "checkbox" and len(named) == 1)
            is_unseen = kind != "hidden" and all(map(hazards.is_out_of_view, named))
            if not ((is_sweeping and is_personal) or ((is_sweeping or is_draft) and is_unseen)):
                schema = _values_of(named, form) | {"description": param.description}
                listed.setdefault(name, Parameter(name, named, schema))
    return list(listed.values())


def _is_usable(control: Element, may_be_hidden: bool) -> bool:
    if control.is_disabled or "readonly" in control.attributes:
        return False
    return type_of(control) not in ("other", "file", *(() if may_be_hidden else ("hidden",)))


def _values_of(controls: list[Element], form: Form) -> Schema:
    first, kind = controls[0], controls[0].input_type
    if kind == "checkbox" and len(controls) == 1:
        return {"type": "boolean"}
    if first.tag == "select":
        options = [option for option in first.node.css("option") if not _is_disabled(option)]
        choices = [(option_value(option), _option_label(option)) for option in options]
        return _choice(choices, many="multiple" in first.attributes)
    if kind in CHOICE_TYPES:
        labels = [form.schemas.labels.elements(box) for box in controls]
        choices = [
            (box_value(box), each[0].text() if each else box_value(box))
            for box, each in zip(controls, labels, strict=True)
        ]
        return _choice(choices, many=kind == "checkbox")
    if kind in ("number", "range"):
        schema: Schema = {"type": "number", **_limits(first, minimum="min", maximum="max")}
    else:
        schema = {"type": "string", **_limits(first, minLength="minlength", maxLength="maxlength")}
        if kind in _FORMATS:
            schema["format"] = _FORMATS[kind]
        if kind and first.get("pattern"):
            schema["pattern"] = f"^(?:{first.get('pattern')})$"
    return schema


def _choice(choices: list[tuple[str, str]], many: bool) -> Schema:
    one = {
        "type": "string",
        "enum": [value for value, _ in choices],
        "anyOf": [{"const": value, "title": title.strip()} for value, title in choices],
    }
    return {"type": "array", "items": one} if many else one


def _is_disabled(option: LexborNode) -> bool:
    group = option.parent
    in_disabled_group = group and group.tag == "optgroup" and "disabled" in group.attrs
    return "disabled" in option.attrs or bool(in_disabled_group)


def _option_label(option: LexborNode) -> str:
    return option.attrs.get("label") or option_text(option)


def _limits(control: Element, **attributes: str) -> Schema:
    return {
        key: _number(control.get(attribute))
        for key, attribute in attributes.items()
        if control.get(attribute)
    }


def _number(text: str) -> float | None:
    with suppress(ValueError):
        if math.isfinite(number := float(text)):
            return int(number) if number.is_integer() else number
    return None
