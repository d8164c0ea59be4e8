"""Byte offsets from a parser that reports none.

Whatever looks like a tag that we need is a candidate. Each gets its offset written into a
scratch copy of the page, and the parser then shows which of them are real.
"""

import re
import secrets
from bisect import bisect_left
from collections.abc import Collection, Iterable
from itertools import islice, pairwise
from operator import itemgetter
from typing import NamedTuple

from webmcp_proxy.page.parse.limits import TAG_REST, Unstampable

# An attribute name that never leaves the process, so no page can forge it.
MARKER = "m" + secrets.token_hex(6)

_ATTRIBUTE_MARK = b" %s=%%d " % MARKER.encode()  # Unquoted: a decoy may sit in a quoted value.
# The parser accepts a <link> anywhere, and it opens and closes nothing.
ELEMENT_MARK = b"<link %s=%%d />" % MARKER.encode()

FORM_END, HEAD_END = "/form", "/head"
CONTROLS = ("input", "select", "textarea", "fieldset")
OTHER_LISTED = ("button", "object", "output")  # They have a form owner too, but get no stamps.
LONG_TEXTS = ("script", "style")
_STRUCTURE = ("form", FORM_END, HEAD_END, "body", "html", "frameset")
_NAMES = (*_STRUCTURE, *CONTROLS, *OTHER_LISTED, *LONG_TEXTS)

_WORTH_OMITTING = 1024
# Only an end tag or a comment's opening can change how a script's or style's text is read.
_PLAIN_TEXT_END = re.compile(rb"<[/!]")
_LONGEST_END_TAG = 4096
# Each field costs a command some kilobytes, so a page past both of these limits is refused.
_MANY_TAGS, _BYTES_PER_TAG = 30_000, 70


def _tag_pattern() -> re.Pattern[bytes]:
    """Testing the first four letters by themselves rejects most tags at a fraction of the cost."""
    letters = ({name[at] + name[at].upper() for name in _NAMES} for at in range(4))
    opening = "".join(f"[{''.join(sorted(each))}]" for each in letters)
    is_long = rf"(?=[\s>])(?![^<]{{0,{_WORTH_OMITTING}}}+</)"
    names = (name + (is_long if name in LONG_TEXTS else r"(?=[\s/>])") + "()" for name in _NAMES)
    return re.compile(f"<(?={opening})(?i:{'|'.join(names)})".encode())


_TAG = _tag_pattern()

Tag = tuple[str, int, int]  # Its name in lower case, the offset of its `<`, and of its name's end.
start_of = itemgetter(1)


class Candidate(NamedTuple):
    """Something that looks like a tag. The parser will tell whether it is one."""

    tag: str
    start: int  # The offset of its `<`.
    offset: int  # Where its mark goes. For a start tag, that is just after the name.
    omitted: tuple[int, int] | None = None  # A script's or style's text, left out of the copy.


def find_tags(page: bytes) -> list[Tag]:
    """All that looks like a tag that we may need, in a comment or script too."""
    most = max(_MANY_TAGS, len(page) // _BYTES_PER_TAG)
    tags = [
        (_NAMES[(found.lastindex or 0) - 1], found.start(), found.end())
        for found in islice(_TAG.finditer(page), most + 1)
    ]
    if len(tags) > most:
        raise Unstampable("too-costly", f"it has more than {most:,} forms, fields and buttons")
    return tags


def candidates_of(
    page: bytes, tags: list[Tag], names: Collection[str], end: int
) -> list[Candidate]:
    """The candidates for the tags of these names that lie before `end`."""
    candidates = []
    before_end = tags[: bisect_left(tags, end, key=start_of)]
    for (name, start, offset), following in pairwise([*before_end, ("", end, end)]):
        if name not in names:
            continue
        if name in LONG_TEXTS:
            if omitted := _long_text(page, offset, following[1]):
                candidates.append(Candidate(name, start, offset, omitted))
        elif name == FORM_END:
            # The mark goes after the tag. Before it, its `>` could end a broken tag around it.
            if tag_end := page.find(b">", offset, min(offset + _LONGEST_END_TAG, end)) + 1:
                candidates.append(Candidate(name, start, tag_end))
        else:
            candidates.append(Candidate(name, start, offset))
    return candidates


def _long_text(page: bytes, name_end: int, next_tag: int) -> tuple[int, int] | None:
    found = _PLAIN_TEXT_END.search(page, name_end, next_tag)
    end = found.start() if found else next_tag
    rest = TAG_REST.match(page, name_end, end) if end - name_end >= _WORTH_OMITTING else None
    return rest and (rest.end(), end)


def scratch_copy(page: bytes, candidates: Iterable[Candidate], end: int) -> bytes:
    """`page[:end]`, with the candidates marked and their omitted text left out."""
    edits = []
    for tag, start, offset, omitted in candidates:
        mark = ELEMENT_MARK if tag.startswith("/") else _ATTRIBUTE_MARK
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
