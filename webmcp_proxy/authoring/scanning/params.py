"""The `params` and `exclude` of a rule. Most forms need neither, as their labels say enough."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from webmcp_proxy.authoring.budgets import PARAM_BUDGET
from webmcp_proxy.authoring.forms.hazards import Hazards
from webmcp_proxy.authoring.forms.reading import Field, Form, ancestors
from webmcp_proxy.authoring.scanning.wording import one_line, slug, unmarked
from webmcp_proxy.config.selectors import attribute_equals
from webmcp_proxy.page.groups import CHOICE_TYPES
from webmcp_proxy.page.parse.document import Element
from webmcp_proxy.page.searches import is_query_name
from webmcp_proxy.page.text import short_text
from webmcp_proxy.page.visibility import is_out_of_view
from webmcp_proxy.words import any_of, plain

# What form builders put before a field's number.
_FILLER = re.compile(
    r"(\w*forms?)?(fields?|input|item|meta|entry|element|data|value|text(box|area|field)?|txt"
    r"|select|radio|check(box)?|menu|dropdown|question|answer|ctl|control|fld)?"
)
_RANDOM = re.compile(r"[\W_]*[0-9a-f]{12,}", re.IGNORECASE)  # Such a name may change every day.
_GENERATED_PART = re.compile(r"(?=[a-f]*\d[a-f]*\d)[0-9a-f]{6}|[A-Za-z]+\d+[A-Za-z]+\d+[A-Za-z]")
_THE_PERSON_S = any_of("password", "card", "secret", "captcha")
_LONGEST_NAME = 40
_LONGEST_OPTION = 6  # Words. Consent in a language that we do not know is a sentence.


def params_for(
    form: Form, hazards: Hazards, offered: list[Field], is_read: bool
) -> list[dict[str, Any]]:
    by_name: dict[str, list[Field]] = {}
    for field in offered:
        name = field.control.get("name")
        if name and name.isprintable() and not _RANDOM.fullmatch(name):
            by_name.setdefault(name, []).append(field)
    params, in_use = [], set(by_name)
    hidden_names = {control.get("name") for control in form.hidden}
    for name, fields in by_name.items():
        first = fields[0]
        is_lone_box = first.type == "checkbox" and len(fields) == 1
        if is_lone_box and (
            hazards.is_out_of_view(first.control) or not _is_an_option(form, first)
        ):
            continue
        is_group = len(fields) > 1 or first.type == "radio"
        question = _question(form, first)
        naming = f"{first.words} {plain(question)} {plain(first.control.get('autocomplete'))}"
        is_kept_back = first.type not in CHOICE_TYPES and (
            bool(_THE_PERSON_S.search(naming)) or "cc-" in first.control.get("autocomplete")
        )
        if is_kept_back:
            continue  # A param would hand it to the agent.
        wording = one_line(question if is_group else first.wording, PARAM_BUDGET)
        # "First" and "Last" stand under "Name".
        is_a_part = not is_group and len(f"{wording} {question}".split()) == 2
        better = slug(f"{unmarked(wording)} {question}" if is_a_part else unmarked(wording))
        param = {"name": name}
        if is_lone_box and name in hidden_names:
            param = {"selector": '[type="checkbox"]' + attribute_equals("name", name)}
        if _says_nothing(name) and better and better not in in_use:
            in_use.add(better)
            param["as"] = better
        is_found = is_query_name(name) or _is_labelled(form, first)
        if wording and not is_group and (not is_found or len(first.wording) > PARAM_BUDGET):
            param["description"] = wording
        if len(param) > 1 or (is_lone_box and not is_read):
            params.append(param)
    return params


def hidden_quantity(form: Form) -> list[dict[str, Any]]:
    """A theme often hides the quantity that the shop's software takes."""
    names = [control.get("name") for control in form.hidden]
    return [
        {"name": name, "description": "How many. Default: 1.", "allow_hidden": True}
        for name in names
        if name.lower() in ("quantity", "qty") and not any(name in f.words for f in form.fields)
    ][:1]


def excluded(form: Form, hazards: Hazards, others: list[Element]) -> Iterator[str]:
    """Selectors for the `others`, and for traps and consent that only words give away."""
    yield from (attribute_equals("name", name) for c in others if (name := c.get("name")))
    sharing = Counter(field.control.get("name") for field in form.fields)
    for field in form.fields:
        control, role = field.control, hazards.roles.get(field.control)
        name = control.get("name")
        if role == "honeypot":
            is_needed = hazards.is_called_a_trap(field) and not is_out_of_view(control.node)
        else:
            is_needed = role == "consent" and sharing[name] > 1
        if is_needed and name and name.isprintable() and not _RANDOM.fullmatch(name):
            is_one_box = field.type == "checkbox" and sharing[name] > 1 and control.get("value")
            value = attribute_equals("value", control.get("value")) if is_one_box else ""
            yield attribute_equals("name", name) + value


def _says_nothing(name: str) -> bool:
    """True for `item_meta[3]`, `input_1.3` and `f9c41e2`, but not `enquiry[email]` or `q`."""
    if len(name) > _LONGEST_NAME or _GENERATED_PART.search(name):
        return True
    parts = plain(name).split()
    telling = [part for part in parts if not (part.isdigit() or _FILLER.fullmatch(part))]
    is_a_builder_s = bool(re.search(r"\[\d", name)) and parts[0] not in telling
    is_numbered = any(map(str.isdigit, parts))
    return is_numbered and (is_a_builder_s or all(len(part) < 3 for part in telling))


def _is_labelled(form: Form, field: Field) -> bool:
    """True if an attribute or a <label> ties a text to the field."""
    attributes = ("aria-label", "aria-labelledby", "placeholder", "title")
    return bool(form.labels.elements(field.control)) or any(map(field.control.get, attributes))


def _is_an_option(form: Form, box: Field) -> bool:
    has_link = any(label.css_first("a") for label in form.labels.elements(box.control))
    is_short = 0 < len(box.wording.split()) <= _LONGEST_OPTION and len(box.wording) <= 50
    return is_short and not has_link


def _question(form: Form, member: Field) -> str:
    fieldset = next((n for n in ancestors(member.control.node, 5) if n.tag == "fieldset"), None)
    legend = fieldset and form.labels.legend_in(fieldset)
    return one_line(unmarked(short_text(legend)), PARAM_BUDGET) if legend else ""
