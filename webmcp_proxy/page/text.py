"""The text that a person would read in an element.

The browser script reads alike, and tests/support/judgement_cases.toml tests both.
"""

import re
from collections.abc import Collection, Iterable

from selectolax.lexbor import LexborNode

from webmcp_proxy.page.visibility import is_hidden, shown_children

_UNREAD = frozenset(
    ("script", "style", "template", "noscript", "iframe", "textarea", "select", "datalist")
)
_INLINE = re.compile(
    "a|abbr|acronym|b|bdi|bdo|big|cite|code|data|del|dfn|em|font|i|ins|kbd|mark|nobr|q|ruby|s|samp"
    "|small|span|strike|strong|sub|sup|time|tt|u|var|wbr"
)
_BLANKS = re.compile(r"[ \t\n\r\f\xa0]+")


def tidy(text: str) -> str:
    return _BLANKS.sub(" ", text).strip(" ")


def text_of(
    nodes: Iterable[LexborNode], enough: int, skipping: Collection[str] = (), unfold: bool = False
) -> str:
    """What the elements show whenever they themselves are shown. Separate blocks stay separate.

    Reading stops once there are over `enough` characters. `skipping` names tags to leave out,
    and `unfold` also reads what is in a closed <details>.
    """
    pieces: list[str] = []
    length = 0
    for root in nodes:
        pending: list[LexborNode | None] = [None, root]  # None stands for a block's edge.
        while pending and length <= enough:
            node = pending.pop()
            if node is None:
                pieces.append(" ")
            elif node.is_text_node:
                pieces.append(node.text_content or "")
                length += len(tidy(pieces[-1]))
            elif not node.is_element_node or node.tag in _UNREAD:
                continue
            elif node is root or not (node.tag in skipping or is_hidden(node)):
                children = list(node.iter(include_text=True)) if unfold else shown_children(node)
                children.reverse()
                is_inline = _INLINE.fullmatch(node.tag or "")
                pending += children if is_inline else (None, *children, None)
    return tidy("".join(pieces))


def short_text(node: LexborNode, limit: int = 300, skipping: Collection[str] = ()) -> str:
    """The beginning of an element's text."""
    return text_of([node], limit, skipping)[:limit]
