"""A form that edits a record and also adds a note to it. Only the note is offered."""

import re

from webmcp_proxy.authoring.forms import vocabulary as words
from webmcp_proxy.authoring.forms.kinds import Evidence
from webmcp_proxy.authoring.forms.reading import Field, Form
from webmcp_proxy.config.selectors import attribute_equals

_EDIT_MARK = re.compile(r"\bedit\b|\bmethod (patch|put)\b")
_CHANGES = re.compile(r"^(edit|modify)\b|\bchanges$")


def note_fields(form: Form, fields: list[Field], evidence: Evidence) -> list[Field]:
    """The empty box for a note, and then the fields that name its author. Else nothing."""
    boxes = [field for field in form.fields if field.type == "textarea"]
    filled = [box for box in boxes if box.control.node.text().strip()]
    notes = [
        box
        for box in boxes
        if box not in filled and box.control.get("name") and words.NOTE.search(box.words)
    ]
    has_values = any(
        f.type == "select" or f.control.get("value") for f in fields if f.type != "checkbox"
    )
    is_called_an_edit = evidence.says(_CHANGES, "heading", "caption") or evidence.says(
        _EDIT_MARK, "tag", "hidden"
    )
    edits = filled or (has_values and is_called_an_edit)
    if not (notes and edits) or evidence.says(words.COMMANDS, "caption", "heading"):
        return []
    # A contact form may suggest a text too, but then it has no record to edit.
    if evidence.says(words.CONTACT, "tag", "action") and not evidence.says(
        words.EDITS, "heading", "tag"
    ):
        return []
    return notes[:1] + [
        field
        for field in fields
        if field.type == "text" and field.control.get("name") and words.AUTHOR.search(field.words)
    ]


def all_but(fields: list[Field]) -> str:
    """A selector for every other control, also for one that only another record has."""
    kept = ", ".join(attribute_equals("name", field.control.get("name")) for field in fields)
    return f":is(input, select, textarea)[name]:not({kept})"
