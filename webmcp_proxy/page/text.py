"""The text that a person would read in an element. browser/results.js reads it alike."""

import re
from collections.abc import Iterable

from selectolax.lexbor import LexborNode

_UNREAD = frozenset(("script", "style", "template", "noscript", "textarea", "iframe"))
_INLINE = re.compile(
    "a|abbr|acronym|b|bdi|bdo|big|cite|code|data|del|dfn|em|font|i|ins|kbd|mark|nobr|q|ruby|s|samp"
    "|small|span|strike|strong|sub|sup|time|tt|u|var|wbr"
)
_HIDING_STYLE = re.compile(
    r"(?<![\w-])(display\s*:\s*none|(content-)?visibility\s*:\s*hidden)", re.IGNORECASE
)
_BLANKS = re.compile(r"[ \t\n\r\f\xa0]+")


def is_hidden(node: LexborNode) -> bool:
    """As far as the markup tells: a stylesheet can hide more."""
    attributes = node.attrs
    return "hidden" in attributes or bool(_HIDING_STYLE.search(attributes.get("style") or ""))


def tidy(text: str) -> str:
    return _BLANKS.sub(" ", text).strip(" ")


def text_of(nodes: Iterable[LexborNode], enough: int) -> str:
    """Separate blocks stay separate. Reading stops once there are over `enough` characters."""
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
            elif node.is_element_node and node.tag not in _UNREAD and not is_hidden(node):
                children = reversed(list(node.iter(include_text=True)))
                pending += (
                    children if _INLINE.fullmatch(node.tag or "") else (None, *children, None)
                )
    return tidy("".join(pieces))
