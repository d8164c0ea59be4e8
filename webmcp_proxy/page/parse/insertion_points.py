"""Places where a whole element can be inserted, confirmed by the parser."""

import re
from collections.abc import Sequence

from selectolax.lexbor import LexborHTMLParser, LexborNode

from webmcp_proxy.page.insertions import splice
from webmcp_proxy.page.parse.document import parse_markup
from webmcp_proxy.page.parse.marking import ELEMENT_MARK, MARKER, start_tag_pattern

_HEAD_END = re.compile(start_tag_pattern("/head", "body"))
_OPENS_AS_DOCUMENT = re.compile(
    rb"(?:\xef\xbb\xbf|\s|<!--.*?-->|<\?[^>]*>)*+<(?:!doctype|html|head)[\s>]",
    re.IGNORECASE | re.DOTALL,
)


def head_end(page: bytes, encoding: str) -> tuple[int, LexborHTMLParser] | None:
    """The offset of the first real `</head>` or `<body>`, and the tree of what comes before."""
    first = _HEAD_END.search(page)
    if first is None:
        return None
    if tree := tree_if_open_ended(page[: first.start()], encoding):
        return first.start(), tree
    offsets = [found.start() for found in _HEAD_END.finditer(page)]
    _, confirmed = _probe(page[: offsets[-1]], encoding, offsets)
    tree = tree_if_open_ended(page[: min(confirmed)], encoding) if confirmed else None
    return (min(confirmed), tree) if tree else None


def tree_if_open_ended(page: bytes, encoding: str) -> LexborHTMLParser | None:
    """The tree, unless the page ends inside something that would swallow an added element."""
    tree, confirmed = _probe(page, encoding, [len(page)])
    return tree if confirmed else None


def opens_as_document(page: bytes) -> bool:
    return bool(_OPENS_AS_DOCUMENT.match(page))


def _probe(
    page: bytes, encoding: str, offsets: Sequence[int]
) -> tuple[LexborHTMLParser, list[int]]:
    tree = parse_markup(splice(page, [(at, ELEMENT_MARK % at) for at in offsets]), encoding)
    marks = tree.css(f"link[{MARKER}]")
    confirmed = [int(mark.attrs[MARKER] or 0) for mark in marks if _is_in_plain_html(mark)]
    for mark in marks:
        mark.decompose()
    return tree, confirmed


def _is_in_plain_html(mark: LexborNode) -> bool:
    if len(mark.attributes) > 1:
        return False  # The page's own <link>, cut short.
    ancestor = mark.parent
    while ancestor is not None and ancestor.tag not in ("svg", "math"):
        ancestor = ancestor.parent
    return ancestor is None
