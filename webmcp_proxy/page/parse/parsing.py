"""From a page's bytes to a Document: of all of it, or of as much as the rules need."""

import re
from collections.abc import Iterable

from w3lib.encoding import html_encoding

from webmcp_proxy.config.selectors import SelectorReach
from webmcp_proxy.page.parse.document import Document
from webmcp_proxy.page.parse.limits import Unstampable
from webmcp_proxy.page.parse.marking import (
    CONTROLS,
    FORM_END,
    HEAD_END,
    LONG_TEXTS,
    MARKER,
    OTHER_LISTED,
    Candidate,
    Tag,
    candidates_of,
    find_tags,
)

_STAMPED = frozenset(("form", FORM_END, *CONTROLS))
_STAMPED_AND_OMITTED = _STAMPED.union(LONG_TEXTS)
_OPENS_LIKE_JSON = re.compile(rb'(?:\xef\xbb\xbf)?\s*+[{\["]')
_NOT_ASCII_COMPATIBLE = ("utf-16-le", "utf-16-be", "iso2022_jp", "replacement")


def page_encoding(page: bytes, charset: str | None) -> str:
    """The codec that a browser reads the page with. Raises Unstampable if we cannot write it."""
    encoding = html_encoding(charset and f"text/html; charset={charset}", page)
    if encoding in _NOT_ASCII_COMPATIBLE:
        raise Unstampable(
            "unsupported-charset", f"its charset, {encoding}, is not a superset of ASCII"
        )
    if _OPENS_LIKE_JSON.match(page):
        raise Unstampable("not-html", "it opens like JSON")
    return encoding


def parse_whole(page: bytes, encoding: str) -> Document:
    """The full tree, with buttons among the controls and no mark in any text or value."""
    candidates = candidates_of(page, find_tags(page), _STAMPED.union(OTHER_LISTED), len(page))
    document = Document(page, encoding, candidates, len(page))
    return _without_decoys(document) if document.decoys else document


def parse_until(
    page: bytes,
    encoding: str,
    tags: list[Tag],
    end: int,
    reach: SelectorReach,
    head_ends: Iterable[int],
) -> Document:
    """A tree for selectors of this reach. It includes the first of `head_ends` that is real."""
    for offset in head_ends:
        head_end = [Candidate(HEAD_END, offset, offset)]
        document = _parse(page, encoding, tags, max(end, offset), reach, head_end)
        if document.head:
            return document
    return _parse(page, encoding, tags, end, reach, [])


def _parse(
    page: bytes,
    encoding: str,
    tags: list[Tag],
    end: int,
    reach: SelectorReach,
    more: list[Candidate],
) -> Document:
    names = _STAMPED if reach.ahead else _STAMPED_AND_OMITTED
    document = Document(page, encoding, candidates_of(page, tags, names, end) + more, end)
    if document.omitted_markup:
        document = Document(page, encoding, candidates_of(page, tags, _STAMPED, end) + more, end)
    if document.decoys and _selectors_may_see_marks(document, reach):
        return _without_decoys(document)
    return document


def _selectors_may_see_marks(document: Document, reach: SelectorReach) -> bool:
    return reach.ahead or any(
        document.tree.css_matches(f'[{name}*="{MARKER}"]') for name in reach.attributes
    )


def _without_decoys(document: Document) -> Document:
    decoys = set(document.decoys)
    real = [candidate for candidate in document.candidates if candidate not in decoys]
    clean = Document(document.page, document.encoding, real, document.end)
    clean.decoys += document.decoys
    return clean
