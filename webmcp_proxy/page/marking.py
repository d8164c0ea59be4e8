"""Byte offsets from a parser that reports none.

Whatever looks like a tag of interest is a candidate. Each gets its offset written into a
scratch copy of the page, and the parser then shows which of them are real.
"""

import re
import secrets
from collections.abc import Iterable
from typing import NamedTuple

from webmcp_proxy.page.limits import TAG_REST

# An attribute name that never leaves the process, so no page can forge it.
MARKER = "m" + secrets.token_hex(6)

_ATTRIBUTE_MARK = b" %s=%%d " % MARKER.encode()  # Unquoted: a decoy may sit in a quoted value.
# The parser accepts a <link> anywhere, and it opens and closes nothing.
ELEMENT_MARK = b"<link %s=%%d />" % MARKER.encode()

FORM_END = "/form"
RAW_TEXT = ("script", "style")

_RAW_TEXT_END = {name: re.compile(rb"</(?i:%s)[\s/>]" % name.encode()) for name in RAW_TEXT}
_WORTH_OMITTING = 512


class Candidate(NamedTuple):
    tag: str
    start: int  # of its `<`
    offset: int  # where its mark goes: for a start tag, just after the name
    omitted: tuple[int, int] | None = None  # a script's or style's text, left out of the copy


def start_tag_pattern(*tags: str) -> bytes:
    # Testing the first letter alone rejects most tags at a fraction of the cost.
    initials = "".join(sorted({tag[0] + tag[0].upper() for tag in tags}))
    return rf"<(?=[{initials}])((?i:{'|'.join(tags)}))(?=[\s/>])".encode()


def candidate_pattern(*tags: str) -> re.Pattern[bytes]:
    """Finds the named start tags and `</form>`."""
    return re.compile(start_tag_pattern(*tags, FORM_END))


def find_candidates(
    page: bytes, pattern: re.Pattern[bytes], end: int, omit_text: bool
) -> list[Candidate]:
    """The candidates that start before `end`, but for those inside omitted text."""
    candidates = []
    position = 0
    while found := pattern.search(page, position, end):
        start, position = found.span()
        tag = found[1].lower().decode()
        if tag == FORM_END:
            # After the tag where possible: before it, the mark's `>` could end a broken tag.
            offset = position + 1 if page[position] == ord(">") else start
            candidates.append(Candidate(tag, start, offset))
        elif tag not in RAW_TEXT:
            candidates.append(Candidate(tag, start, position))
        elif omit_text:
            text = _raw_text(page, tag, position)
            if text is None:
                omit_text = False  # Each later search would run to the page's end too.
            elif text[1] - text[0] >= _WORTH_OMITTING:
                candidates.append(Candidate(tag, start, position, text))
                position = text[1]
    return candidates


def _raw_text(page: bytes, tag: str, name_end: int) -> tuple[int, int] | None:
    """Where the text of a script or style lies, if the tag is real and the text ends plainly."""
    opening = TAG_REST.match(page, name_end)
    closing = opening and _RAW_TEXT_END[tag].search(page, opening.end())
    if not opening or not closing:
        return None
    return opening.end(), closing.start()


def tag_end(page: bytes, candidate: Candidate) -> int | None:
    """The offset after the candidate's `>`, or None if the page has none."""
    found = TAG_REST.match(page, candidate.start + 1 + len(candidate.tag))
    return found and found.end()


def scratch_copy(page: bytes, candidates: Iterable[Candidate], end: int) -> bytes:
    """`page[:end]`, with the candidates marked and their omitted text left out."""
    parts: list[bytes] = []
    position = 0
    for tag, start, offset, omitted in candidates:
        mark = ELEMENT_MARK if tag == FORM_END else _ATTRIBUTE_MARK
        parts += (page[position:offset], mark % start)
        position = offset
        if omitted:
            parts.append(page[offset : omitted[0]])
            position = omitted[1]
    parts.append(page[position:end])
    return b"".join(parts)
