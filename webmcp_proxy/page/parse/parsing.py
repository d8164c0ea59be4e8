"""Parsing as much of a page as its readers can see, and no more."""

import re
from itertools import islice

from w3lib.encoding import html_encoding

from webmcp_proxy.config.selectors import Reach
from webmcp_proxy.page.parse.candidates import end_of_interest
from webmcp_proxy.page.parse.document import CONTROLS, OTHER_LISTED, Document, Element
from webmcp_proxy.page.parse.limits import Unstampable
from webmcp_proxy.page.parse.marking import (
    MARKER,
    Candidate,
    candidate_pattern,
    find_candidates,
    tag_end,
)

_FOR_STAMPING = {
    omit: candidate_pattern("form", *CONTROLS, omit_text=omit) for omit in (True, False)
}
_FOR_READING = candidate_pattern("form", *CONTROLS, *OTHER_LISTED, omit_text=False)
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
    candidates = find_candidates(page, _FOR_READING, len(page))
    document = Document(page, encoding, candidates, len(page))
    return _without_decoys(document) if document.decoys else document


def parse_for(page: bytes, encoding: str, reach: Reach) -> Document:
    """A tree in which selectors of this reach match what they would in the full one."""
    candidates = find_candidates(page, _FOR_STAMPING[not reach.ahead], len(page))
    return _parse(page, encoding, reach, candidates, len(page))


def parse_forms(page: bytes, encoding: str, reach: Reach) -> Document | None:
    """Like `parse_for`, but it may stop after the last form that a rule could take, if any."""
    end = end_of_interest(page, reach.words)
    if end is None:
        return None
    if reach.ahead:
        return parse_for(page, encoding, reach)
    candidates = find_candidates(page, _FOR_STAMPING[True], end)
    document = _parse(page, encoding, reach, candidates, end)
    if document.end == len(page) or first_unsettled(document, reach) is None:
        return document
    return parse_for(page, encoding, reach)


def first_unsettled(document: Document, reach: Reach) -> int | None:
    """The first tag that markup after the document's end could complete, move or match anew."""
    page, end = document.page, document.end
    last_real = document.elements[-1].start if document.elements else -1
    cut_short = (
        decoy.start
        for decoy in document.decoys
        if decoy.start > last_real and (tag_end(page, decoy) or end + 1) > end
    )
    starts = list(islice(cut_short, 1))
    starts += islice(document.open_forms(), 1)
    for element in document.elements:
        around = element.surroundings
        # A late </b> can pull elements out of their parents, and a table can gain siblings
        # in front of it.
        can_move = around.in_formatting or (around.in_table and reach.context)
        # Outside a form, a fieldset may come to hold the groups of several.
        can_gain = element.tag == "fieldset" and around.form is None
        if reach.ahead or can_move or can_gain or _may_change_owner(element):
            starts.append(element.start)
            break
    return min(starts, default=None)


def _may_change_owner(control: Element) -> bool:
    """`form=` names the first element of that id, which may be yet to come."""
    if not control.attributes.get("form"):
        return False
    return control.owner is None or control.owner.surroundings.in_table


def _parse(
    page: bytes, encoding: str, reach: Reach, candidates: list[Candidate], end: int
) -> Document:
    document = Document(page, encoding, candidates, end)
    if document.omitted_markup:
        candidates = find_candidates(page, _FOR_STAMPING[False], end)
        document = Document(page, encoding, candidates, end)
    if document.decoys and _selectors_may_see_marks(document, reach):
        return _without_decoys(document)
    return document


def _selectors_may_see_marks(document: Document, reach: Reach) -> bool:
    return reach.ahead or any(
        document.tree.css_matches(f'[{name}*="{MARKER}"]') for name in reach.attributes
    )


def _without_decoys(document: Document) -> Document:
    decoys = set(document.decoys)
    real = [candidate for candidate in document.candidates if candidate not in decoys]
    clean = Document(document.page, document.encoding, real, document.end)
    clean.decoys += document.decoys
    return clean
