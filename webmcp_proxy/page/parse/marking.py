"""Byte offsets from a parser that reports none.

Whatever looks like a tag of interest is a candidate. Each gets its offset written into a
scratch copy of the page, and the parser then shows which of them are real.
"""

import re
import secrets
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from webmcp_proxy.page.parse.limits import TAG_REST

# An attribute name that never leaves the process, so no page can forge it.
MARKER = "m" + secrets.token_hex(6)

_ATTRIBUTE_MARK = b" %s=%%d " % MARKER.encode()  # Unquoted: a decoy may sit in a quoted value.
# The parser accepts a <link> anywhere, and it opens and closes nothing.
ELEMENT_MARK = b"<link %s=%%d />" % MARKER.encode()

FORM_END = "/form"

_WORTH_OMITTING = 1024
_LONG_TEXT = rb"((?i:script|style))(?=[\s>])(?![^<]{0,%d}+</)" % _WORTH_OMITTING
# Only an end tag or a comment's opening can change how a script's or style's text is read.
_PLAIN_TEXT_END = re.compile(rb"<[/!]")
_LONGEST_END_TAG = 4096


class Candidate(NamedTuple):
    tag: str
    start: int  # of its `<`
    offset: int  # where its mark goes: for a start tag, just after the name
    omitted: tuple[int, int] | None = None  # a script's or style's text, left out of the copy


def start_tag_pattern(*tags: str) -> bytes:
    return opening_pattern(tags) + names_pattern(tags)


def candidate_pattern(*tags: str, omit_text: bool) -> re.Pattern[bytes]:
    """Finds the named start tags and `</form>`, and text that the parser can do without."""
    tags += (FORM_END,)
    if not omit_text:
        return re.compile(start_tag_pattern(*tags))
    return re.compile(
        b"%s(?:%s|%s)"
        % (opening_pattern((*tags, "script", "style")), names_pattern(tags), _LONG_TEXT)
    )


def opening_pattern(tags: tuple[str, ...]) -> bytes:
    """Testing the first two letters alone rejects most tags at a fraction of the cost."""
    first, second = ({tag[at] + tag[at].upper() for tag in tags} for at in (0, 1))
    return f"<(?=[{''.join(sorted(first))}][{''.join(sorted(second))}])".encode()


def names_pattern(tags: tuple[str, ...]) -> bytes:
    return rf"((?i:{'|'.join(tags)}))(?=[\s/>])".encode()


def find_candidates(page: bytes, pattern: re.Pattern[bytes], end: int) -> list[Candidate]:
    candidates = []
    for found, following in pairwise([*pattern.finditer(page, 0, end), None]):
        assert found
        start, offset = found.span()
        tag = page[start + 1 : offset].lower().decode()
        omitted = None
        if found.lastindex == 2:
            omitted = _long_text(page, offset, following.start() if following else end)
            if omitted is None:
                continue
        elif tag == FORM_END:
            # After the tag: before it, the mark's `>` could end a broken tag around it.
            offset = page.find(b">", offset, min(offset + _LONGEST_END_TAG, end)) + 1
            if not offset:
                continue
        candidates.append(Candidate(tag, start, offset, omitted))
    return candidates


def _long_text(page: bytes, name_end: int, next_candidate: int) -> tuple[int, int] | None:
    found = _PLAIN_TEXT_END.search(page, name_end, next_candidate)
    end = found.start() if found else next_candidate
    rest = TAG_REST.match(page, name_end, end) if end - name_end >= _WORTH_OMITTING else None
    return rest and (rest.end(), end)


def tag_end(page: bytes, candidate: Candidate) -> int | None:
    """The offset after the candidate's `>`, or None if the page has none."""
    found = TAG_REST.match(page, candidate.start + 1 + len(candidate.tag))
    return found and found.end()


def scratch_copy(page: bytes, candidates: Iterable[Candidate], end: int) -> bytes:
    """`page[:end]`, with the candidates marked and their omitted text left out."""
    edits = []
    for tag, start, offset, omitted in candidates:
        mark = ELEMENT_MARK if tag == FORM_END else _ATTRIBUTE_MARK
        edits.append((offset, offset, mark % start))
        if omitted:
            edits.append((*omitted, b""))
    view = memoryview(page)
    parts: list[bytes | memoryview] = []
    position = 0
    for start, stop, text in sorted(edits):
        parts += (view[position:start], text)
        position = stop
    parts.append(view[position:end])
    return b"".join(parts)
