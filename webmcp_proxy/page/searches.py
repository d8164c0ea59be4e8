"""Whether a form is plainly a search.

Such a form counts as a read, which may be sent again and again, so any doubt means no.
The browser script judges alike, and tests/support/judgement_cases.toml tests both.
"""

import re
from collections.abc import Sequence

from selectolax.lexbor import LexborNode

from webmcp_proxy.words import any_of, plain

_SEARCH = re.compile("(?<!re)search", re.IGNORECASE)
_QUERY_NAME = any_of("query_name")
_PERSONAL_TYPES = {"email", "tel", "password", "file", "textarea"}
_POSTING = ("hx-post", "data-hx-post")


def is_query_name(name: str) -> bool:
    return bool(_QUERY_NAME.search(plain(name)))


def is_plainly_a_search(form: LexborNode, controls: Sequence[LexborNode]) -> bool:
    """True if the form is surely a search. `form` may be a container, or a lone control."""
    if any(map(posts, [form, *controls])) or _PERSONAL_TYPES & set(map(_type, controls)):
        return False
    return (
        any(map(_asks_for_a_query, controls))
        or any(_SEARCH.search(form.attrs.get(key) or "") for key in ("id", "class", "action"))
        or _is_in_a_search_landmark(form)
    )


def posts(node: LexborNode) -> bool:
    """Whether a form, or a button in it, asks for a POST."""
    methods = (node.attrs.get(key) or "" for key in ("method", "formmethod"))
    return "post" in map(str.lower, methods) or any(key in node.attrs for key in _POSTING)


def _type(control: LexborNode) -> str:
    tag = control.tag or ""
    return (control.attrs.get("type") or "text").lower() if tag == "input" else tag


def _asks_for_a_query(control: LexborNode) -> bool:
    kind = _type(control)
    return kind == "search" or (kind == "text" and is_query_name(control.attrs.get("name") or ""))


def _is_in_a_search_landmark(form: LexborNode) -> bool:
    node: LexborNode | None = form
    while node and node.is_element_node:
        if node.tag == "search" or node.attrs.get("role") == "search":
            return True
        node = node.parent
    return False
