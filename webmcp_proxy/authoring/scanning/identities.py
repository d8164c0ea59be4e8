"""The keys by which one form is known again on another page."""

import re
from collections.abc import Hashable
from urllib.parse import unquote

from webmcp_proxy.authoring.forms.controls import name_of
from webmcp_proxy.authoring.forms.markup_buttons import (
    sending_button,
)
from webmcp_proxy.authoring.forms.reading import Field, Form, ancestors, caption
from webmcp_proxy.authoring.scanning.purposes import Purpose
from webmcp_proxy.authoring.scanning.selector_parts import is_stable
from webmcp_proxy.config.presets import matches, presets
from webmcp_proxy.urls import parse_url

_FEW_FIELDS = 3


def action_of(form: Form, purpose: Purpose, path: str) -> str:
    """Where the form is sent, less all that depends on the path of the page that shows it."""
    written = form.element.get("action").strip()
    url = parse_url(written, f"http://localhost{path or '/'}")
    if url is None or written[:1] in ("", "#", "?"):
        return ""
    action, here = unquote(url.pathname).partition(";")[0], path.rstrip("/")
    if f"{action}/".startswith(f"{here}/") and purpose != "search":
        action = action.removeprefix(here).rstrip("/")
    return re.sub(r"\d+", "0", action)


def identity_of(
    form: Form, purpose: Purpose, names: frozenset[str], action: str, slug: str
) -> Hashable:
    """`names` are its fields' names, and `slug` is the last part of its page's path."""
    if purpose == "search":  # Hidden fields narrow a search, to products for instance.
        return purpose, form.may_post, names, frozenset(map(name_of, form.hidden)), action
    own_id = form.element.get("id")
    if purpose == "order":  # One product has a choice of sizes, and the next has none.
        marks = f"{own_id} {form.element.get('class')}".lower().split()
        return purpose, *(m for m in marks[:2] if is_stable(m) and not (slug and slug in m))
    return purpose, form.may_post, names, own_id if is_stable(own_id) else action


def likeness_of(form: Form, purpose: Purpose, fields: list[Field], action: str) -> Hashable:
    """What variants of one form share, though their fields or their actions differ."""
    tag = form.element
    own_id = next(filter(is_stable, (tag.get("id"), tag.get("name"))), "")
    if purpose != "search":
        button = sending_button(form)
        where = own_id or action
        return (purpose, form.may_post, where, button and caption(button)) if where else None
    if own_id and len(fields) > _FEW_FIELDS:
        return "filter", form.may_post, own_id
    prompts = tuple(field.wording for field in fields if field.type == "text")
    place = (node.id or node.tag for node in ancestors(tag.node, 3))
    return "search", form.may_post, prompts, own_id, tag.get("class"), *place


def preset_identity_of(search: Form) -> Hashable:
    """The rule for a search takes more forms than its preset recognises."""
    for preset in presets().values():
        if preset.kind == "search" and matches(search.element.node, preset.rule["selector"]):
            return preset.name, preset.rule["selector"]
    return None
