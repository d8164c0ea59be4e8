"""Markup that would take the parser quadratic time, recognised before it is parsed."""

import re

from webmcp_proxy.page.parse.nesting import Nesting

# Both are far above real pages, and cost the parser some tens of milliseconds at worst.
MAX_DEPTH = 4096
MAX_ATTRIBUTES = 2048
MAX_REOPENED = 1_000_000  # Copies that the parser makes of unclosed formatting elements.

ATTRIBUTE = rb"""[\s/]*+[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+))?+"""
# What follows a tag's name, up to its `>`. Gives up on a tag that is past the limit.
TAG_REST = re.compile(rb"(?:%s){0,%d}+[\s/]*+>" % (ATTRIBUTE, MAX_ATTRIBUTES))

_NAME = rb"[a-zA-Z][^\s/>]*+"
_CROWDED_TAG = re.compile(rb"</?%s(?:%s){%d}" % (_NAME, ATTRIBUTE, MAX_ATTRIBUTES + 1))
_TOKEN = re.compile(
    rb"<(?:!--(?:-?>|.*?(?:--!?>|\Z))|(/?)(%s)(%s|))" % (_NAME, TAG_REST.pattern), re.DOTALL
)

_PLAIN_REST = (
    rb"""(?=[\s/>])(?:[^<>"'=]{0,60}+=(?:"[^"]*+"|'[^']*+'|(?!\s*["']))){0,30}+[^<>"'=]{0,60}+>"""
)


def _balanced(levels: int) -> bytes:
    """A run of text and of elements that plainly end, nested at most so deep."""
    item = rb"[^<]++|<(?:br|hr|img|input|link|meta)" + _PLAIN_REST
    if levels:
        parts = {b"name": b"n%d" % levels, b"rest": _PLAIN_REST, b"inner": _balanced(levels - 1)}
        item += rb"|<(?P<%(name)s>[a-z][a-z0-9]*+)%(rest)s%(inner)s</(?P=%(name)s)>" % parts
    return rb"(?>(?:%s){0,500})" % item


# Most of a page is such runs. They add no depth, and a regex passes them ten times as fast.
_BALANCED = re.compile(_balanced(4))
_RAW_TEXT_END = {
    name: re.compile(rb"</%s[\s/>]|\Z" % name, re.IGNORECASE)
    for name in b"script style textarea title xmp iframe noembed noframes noscript".split()
}


class Unstampable(Exception):
    """The page is to be served as it came."""

    def __init__(self, code: str, reason: str) -> None:
        super().__init__(reason)
        self.code = code


def check_limits(markup: bytes) -> None:
    """Raise Unstampable if the markup nests too deeply, or a tag has too many attributes."""
    if _has_few_start_tags(markup) and not _may_have_crowded_tag(markup):
        return
    nesting = Nesting()
    position = 0
    while True:
        if not nesting.may_reopen and (run := _BALANCED.match(markup, position)):
            position = run.end()
        token = _TOKEN.search(markup, position)
        if token is None:
            return
        position = token.end()
        is_end, name, rest = token.groups()
        if name is None:
            continue
        if not rest:
            if _CROWDED_TAG.match(markup, token.start()):
                reason = f"a tag has more than {MAX_ATTRIBUTES} attributes"
                raise Unstampable("too-many-attributes", reason)
            return  # The page ends inside this tag.
        name = name.lower()
        if is_end:
            nesting.close(name)
        elif name in _RAW_TEXT_END and not nesting.in_foreign_content:
            position = next(_RAW_TEXT_END[name].finditer(markup, position)).start()
        else:
            nesting.open(name, rest)
            if nesting.depth > MAX_DEPTH or nesting.reopened > MAX_REOPENED:
                raise Unstampable("too-deep", f"elements are nested more than {MAX_DEPTH} deep")


def _has_few_start_tags(markup: bytes) -> bool:
    tags = markup.count(b"<")
    return tags <= MAX_DEPTH or tags - markup.count(b"</") <= MAX_DEPTH


def _may_have_crowded_tag(markup: bytes) -> bool:
    """Hop from one sure tag end to another. Only a long hop has room for so many attributes."""
    start = 0
    for stop in range(MAX_ATTRIBUTES, len(markup), MAX_ATTRIBUTES):
        end = markup.rfind(b">", stop - MAX_ATTRIBUTES, stop)
        if end > 0 and not _may_be_quoted(markup, start, end):
            if end - start > 2 * MAX_ATTRIBUTES and _CROWDED_TAG.search(markup, start, end):
                return True
            start = end
    return len(markup) - start > 2 * MAX_ATTRIBUTES and bool(_CROWDED_TAG.search(markup, start))


def _may_be_quoted(markup: bytes, start: int, position: int) -> bool:
    """Inside a quoted value, the last quote of its kind is the one that follows the `=`."""
    for quote in b"\"'":
        last = markup.rfind(quote, start, position)
        if last > 0 and markup[max(last - 8, 0) : last].rstrip()[-1:] in (b"=", b""):
            return True
    return False
