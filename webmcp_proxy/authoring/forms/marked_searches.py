"""Whether a form's markup alone marks it as a GET search, for commands that have no browser.

The script's `isRead` takes each of these for a read, and filters as well.
"""

import re
from collections.abc import Iterator, Sequence

from selectolax.lexbor import LexborNode

from webmcp_proxy.page.searches import is_query_name
from webmcp_proxy.words import any_of, plain

_SEARCH = re.compile("(?<!re)search", re.IGNORECASE)
_WRITING_BUTTON = any_of("writing_button")
_PERSONAL_TYPES = {"email", "tel", "password", "file", "textarea"}
_POSTING = ("hx-post", "data-hx-post")


def is_plainly_a_search(form: LexborNode, controls: Sequence[LexborNode]) -> bool:
    """`form` may also be a container, or the lone control itself. Any doubt means no."""
    around = list(_ancestry(form))
    senders = [form, *controls, *(node for node in around if node.tag == "form")]
    if any(map(posts, senders)) or _PERSONAL_TYPES & set(map(_type, controls)):
        return False
    is_in_landmark = any(n.tag == "search" or n.attrs.get("role") == "search" for n in around)
    if is_in_landmark or "search" in map(_type, controls):
        return True
    if button := form.css_first("[type=submit], button:not([type])"):
        caption = button.attrs.get("value") if button.tag == "input" else button.text()
        if _WRITING_BUTTON.search(plain(caption or "")):
            return False
    return any(map(_asks_for_a_query, controls)) or any(
        _SEARCH.search(form.attrs.get(key) or "") for key in ("id", "class", "action")
    )


def posts(node: LexborNode) -> bool:
    """Whether a form, or a button in it, asks for a POST."""
    methods = (node.attrs.get(key) or "" for key in ("method", "formmethod"))
    return "post" in map(str.lower, methods) or any(key in node.attrs for key in _POSTING)


def _type(control: LexborNode) -> str:
    tag = control.tag or ""
    return (control.attrs.get("type") or "text").lower() if tag == "input" else tag


def _asks_for_a_query(control: LexborNode) -> bool:
    return _type(control) == "text" and is_query_name(control.attrs.get("name") or "")


def _ancestry(node: LexborNode | None) -> Iterator[LexborNode]:
    while node and node.is_element_node:
        yield node
        node = node.parent
