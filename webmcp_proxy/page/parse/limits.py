"""Whether markup is sure to be cheap to parse, told without imitating the parser.

The answer rests on the most that any markup with so many tags and bytes could cost. So it is no
for many a harmless page, which then merely goes to the side process.
"""

import re
from collections import Counter

FORMATTING = "a b big code em font i nobr s small strike strong tt u".split()  # noqa: SIM905

MAX_BYTES = 128 << 20
# Time is quadratic in the depth and in one tag's attributes. These cost some tens of milliseconds.
_MAX_TAGS = 6000
_MAX_ATTRIBUTES = 2048
# Lexbor's bytes, as measured and rounded up: per element or attribute, and in the densest markup.
_PER_NODE, _PER_BYTE = 200, 110
_LINK_ATTRIBUTES = 12
_STEP = 8 << 10

ATTRIBUTE = rb"""[\s/]*+[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+))?+"""
TAG_REST = re.compile(rb"(?:%s)*+[\s/]*+>" % ATTRIBUTE)  # What follows a tag's name.

_ATTRIBUTE = re.compile(ATTRIBUTE)
_CROWDED_TAG = re.compile(rb"</?[a-zA-Z][^\s/>]*+(?:%s){%d}" % (ATTRIBUTE, _MAX_ATTRIBUTES + 1))
# The parser opens an unclosed <b> or <font> again in each later block, and adds up the attributes
# of every <html> or <body>. Of links it keeps one open at most, so plain ones are passed over.
_LINGERING_TAG = re.compile(
    rb"""<(?=[abcefhinstuABCEFHINSTU][\s/>imotIMOT])(?!a(?: [a-z-]++="[^"]*+"){0,%d}+>)"""
    rb"(?=(?i:(%s)|html|body)(?=[\s/>])((?:%s){0,64}+[\s/]*+>?)(?![^<]*+</\1>))"
    % (_LINK_ATTRIBUTES, "|".join(FORMATTING).encode(), ATTRIBUTE)
)


class Unstampable(Exception):
    """The page is to be served as it came."""

    def __init__(self, code: str, reason: str) -> None:
        super().__init__(code, reason)
        self.code, self.reason = code, reason

    def __str__(self) -> str:
        return self.reason


def is_surely_cheap(markup: bytes) -> bool:
    """`markup` is UTF-8."""
    cost, tags = len(markup) * _PER_BYTE, 0
    if cost > MAX_BYTES:
        return False
    growth = 3 if b"\0" in markup else 1  # A NUL becomes U+FFFD, which has three bytes.
    for start in range(0, len(markup), _STEP):
        # A tag can make the parser copy all that came before, as text that grows or as values.
        found = markup.count(b"<", start, start + _STEP)
        cost += found * (start + _STEP) * growth
        tags += found
    if cost > MAX_BYTES or tags > _MAX_TAGS:
        return False
    cost += tags * _lingering_nodes(markup) * _PER_NODE
    return cost <= MAX_BYTES and not _may_have_crowded_tag(markup)


def _lingering_nodes(markup: bytes) -> int:
    """The most elements and attributes that one tag can make the parser create."""
    link, others = 1 + _LINK_ATTRIBUTES, 4
    for (name, rest), count in Counter(_LINGERING_TAG.findall(markup)).items():
        nodes = 1 + len(_ATTRIBUTE.findall(rest))
        if nodes > 64:
            return MAX_BYTES
        if name in (b"a", b"A"):
            link = max(link, nodes)
        else:
            others += nodes * min(count, 3)  # The standard keeps three that are alike.
    return link + others


def _may_have_crowded_tag(markup: bytes) -> bool:
    """Hop from one sure tag end to another. Only a long hop has room for so many attributes."""
    start, room = 0, 2 * _MAX_ATTRIBUTES
    for stop in range(room, len(markup), room):
        end = markup.rfind(b">", stop - room, stop)
        if end > 0 and not _may_be_quoted(markup, start, end):
            if end - start > 2 * room and _CROWDED_TAG.search(markup, start, end):
                return True
            start = end
    return len(markup) - start > 2 * room and bool(_CROWDED_TAG.search(markup, start))


def _may_be_quoted(markup: bytes, start: int, position: int) -> bool:
    """Inside a quoted value, the last quote of its kind is the one that follows the `=`."""
    for quote in b"\"'":
        last = markup.rfind(quote, start, position)
        if last > 0 and markup[max(last - 8, 0) : last].rstrip()[-1:] in (b"=", b""):
            return True
    return False
