"""Selectors for a button, a field or a container, within a form or on a page."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

from selectolax.lexbor import LexborHTMLParser, LexborNode

from webmcp_proxy.authoring.forms.kinds import names_a_purpose
from webmcp_proxy.authoring.forms.reading import ancestors
from webmcp_proxy.authoring.scanning.selector_parts import is_lasting_class, is_stable
from webmcp_proxy.config.selectors import attribute_equals

_LONGEST_HANDLER = 80  # Characters.
_ANY_BUTTON_S = re.compile(r"ui|js|btn|button|link|item|icon|small|large|tiny|mini|basic")
_NAMES_AN_ELEMENT = re.compile(r"#[A-Za-z][A-Za-z_-]*")


def selector_among(
    nodes: Sequence[LexborNode], scope: LexborNode | LexborHTMLParser, by_name: bool = False
) -> str | None:
    """A selector that matches these nodes and no other in `scope`, if there is one.

    `by_name` rules out one that fits only because the scope has no other such tag.
    """
    wanted = {node.mem_id for node in nodes}
    tag = nodes[0].tag or ""
    if not tag.replace("-", "").isalnum():
        return None
    for css in chain(_by_name(nodes[0], tag), () if by_name else _by_shape(nodes[0], tag)):
        if {match.mem_id for match in scope.css(css)} == wanted:
            return css
    return None


def selector_on_page(node: LexborNode, tree: LexborHTMLParser, by_name: bool = False) -> str | None:
    if own := selector_among([node], tree, by_name):
        return own
    for distance, above in enumerate(ancestors(node)):
        has_an_id = is_stable(above.id or "")
        anchor = f"#{above.id}" if has_an_id else above.tag or ""
        if not (has_an_id or anchor in ("header", "main", "footer")) or len(tree.css(anchor)) > 1:
            continue
        is_named_by_it = has_an_id and distance < 2
        if inner := selector_among([node], above, by_name and not is_named_by_it):
            return f"{anchor} {inner}"
    return None


def _by_name(node: LexborNode, tag: str) -> Iterator[str]:
    values = {key: text for key, text in node.attributes.items() if text and text.isprintable()}
    if is_stable(values.get("id", "")):
        yield f"#{values['id']}"
    name, value, label, placeholder, handler = (
        attribute_equals(key, values[key]) if key in values else ""
        for key in ("name", "value", "aria-label", "placeholder", "onclick")
    )
    yield from (tag + each for each in (name, name and value and name + value) if each)
    for key, text in values.items():
        if is_stable(key) and _NAMES_AN_ELEMENT.fullmatch(text):
            yield tag + attribute_equals(key, text)
    classes = sorted(values.get("class", "").split(), key=_says_what_it_does, reverse=True)
    if values.get("type") == "submit" and not any(map(_says_what_it_does, classes)):
        yield f'{tag}[type="submit"]'  # A theme's class may be on a button that appears later.
    for word in classes:
        if is_lasting_class(word) and not _ANY_BUTTON_S.fullmatch(word):
            yield f"{tag}.{word}"
    yield from (tag + each for each in (value, label, placeholder) if each)
    if 0 < len(handler) <= _LONGEST_HANDLER:
        yield tag + handler
    for control in node.css("[name]")[:2] if tag not in ("input", "button", "a") else ():
        has = attribute_equals("name", control.attrs["name"] or "")
        yield from (f"{tag}:has(> {has})", f"{tag}:has(> * > {has})")


def _says_what_it_does(word: str) -> bool:
    return names_a_purpose(word) or bool(re.search("submit|send|next", word, re.IGNORECASE))


def _by_shape(node: LexborNode, tag: str) -> Iterator[str]:
    if kind := node.attrs.get("type"):
        yield tag + attribute_equals("type", kind)
    yield from (
        f"{tag}.{word}"
        for word in (node.attrs.get("class") or "").split()
        if is_lasting_class(word)
    )
    yield from (tag, f"{tag}:not([type])", f"{tag}[onclick]", f"{tag}:last-of-type")
