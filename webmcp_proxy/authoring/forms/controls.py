"""A form's controls, as its markup has them."""

from webmcp_proxy.page.groups import CHOICE_TYPES
from webmcp_proxy.page.parse.document import Element
from webmcp_proxy.page.stamping import BUTTON_TYPES

_NOT_TEXT = {*CHOICE_TYPES, "number", "range", "hidden", "file", "color"}
_NOT_TEXT |= {"date", "month", "week", "time", "datetime-local"}
_IGNORES_READONLY = {*CHOICE_TYPES, "select", "range", "color", "hidden", "file", "button", "other"}


def type_of(control: Element) -> str:
    """An input's type, with all that take free text as "text" and all buttons as "button"."""
    if control.tag == "button" or control.input_type in BUTTON_TYPES:
        return "button"
    if control.input_type:
        return control.input_type if control.input_type in _NOT_TEXT else "text"
    return control.tag if control.tag in ("select", "textarea") else "other"


def name_of(control: Element) -> str:
    return control.get("name").strip()


def is_fixed(control: Element) -> bool:
    is_readonly = "readonly" in control.attributes and type_of(control) not in _IGNORES_READONLY
    return is_readonly or control.is_disabled
