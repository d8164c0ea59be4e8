"""Where a whole element can be inserted: at the end of the head, and at the end of the page."""

import re
from collections.abc import Iterator, Sequence

from selectolax.lexbor import LexborHTMLParser, LexborNode

from webmcp_proxy.page.insertions import splice
from webmcp_proxy.page.parse.bounded import parse_markup
from webmcp_proxy.page.parse.marking import ELEMENT_MARK, HEAD_END, MARKER, Tag

_OPENS_AS_DOCUMENT = re.compile(
    rb"(?:\xef\xbb\xbf|\s|<!--.*?-->|<\?[^>]*>)*+<(?:!doctype|html|head)[\s>]",
    re.IGNORECASE | re.DOTALL,
)


def likely_head_ends(
    page: bytes, encoding: str, tags: list[Tag], *, is_whole: bool, is_page: bool = False
) -> Iterator[int]:
    """The first real `</head>` or `<body>`, or else a document's end. A fragment has none.

    The first guess is nearly always right, and only the second costs a parse.
    """
    offsets = [start for name, start, _ in tags if name in (HEAD_END, "body")]
    yield from offsets[:1]
    if len(offsets) > 1:
        yield from sorted(_probe(page[: offsets[-1]], encoding, offsets[1:])[1])[:1]
    if is_whole and (is_page or opens_as_document(page)):
        yield len(page)


def tree_if_open_ended(page: bytes, encoding: str) -> LexborHTMLParser | None:
    """The tree, unless the page ends inside something that would swallow an added element."""
    tree, confirmed = _probe(page, encoding, [len(page)])
    return tree if confirmed else None


def opens_as_document(page: bytes) -> bool:
    return bool(_OPENS_AS_DOCUMENT.match(page))


def is_in_plain_html(mark: LexborNode) -> bool:
    if len(mark.attributes) > 1:
        return False  # The page's own <link>, cut short.
    ancestor = mark.parent
    while ancestor is not None and ancestor.tag not in ("svg", "math"):
        ancestor = ancestor.parent
    return ancestor is None


def _probe(
    page: bytes, encoding: str, offsets: Sequence[int]
) -> tuple[LexborHTMLParser, list[int]]:
    tree = parse_markup(splice(page, [(at, ELEMENT_MARK % at) for at in offsets]), encoding)
    marks = tree.css(f"link[{MARKER}]")
    confirmed = [int(mark.attrs[MARKER] or 0) for mark in marks if is_in_plain_html(mark)]
    for mark in marks:
        mark.decompose()
    return tree, confirmed
