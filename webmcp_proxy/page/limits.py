"""Markup that would take the parser quadratic time, recognised before it is parsed."""

import re

# Both are far above real pages, and cost the parser some tens of milliseconds at worst.
MAX_DEPTH = 4096
MAX_ATTRIBUTES = 1024
# The parser opens an unclosed <b> or <font> again in each later paragraph.
MAX_REOPENED = 1_000_000

ATTRIBUTE = rb"""[\s/]*+[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+))?+"""
# What follows a tag's name, up to its `>`. Gives up on a tag that is past the limit.
TAG_REST = re.compile(rb"(?:%s){0,%d}+[\s/]*+>" % (ATTRIBUTE, MAX_ATTRIBUTES))

_NAME = rb"[a-zA-Z][^\s/>]*+"
_CROWDED_TAG = re.compile(rb"</?%s(?:%s){%d}" % (_NAME, ATTRIBUTE, MAX_ATTRIBUTES + 1))
_TOKEN = re.compile(
    rb"<(?:!--(?:-?>|.*?(?:--!?>|\Z))|(/?)(%s)(%s|))" % (_NAME, TAG_REST.pattern), re.DOTALL
)


def _names(text: str) -> frozenset[bytes]:
    return frozenset(text.encode().split())


_RAW_TEXT_END = {
    name: re.compile(rb"</%s[\s/>]|\Z" % name, re.IGNORECASE)
    for name in _names("script style textarea title xmp iframe noembed noframes noscript")
}
_NEVER_NESTED = _names(
    "area base basefont bgsound body br col embed frame head hr html image img input keygen link"
    " meta param source track wbr"
)
_CELLS = _names("td th caption")
_SCOPES = _CELLS | _names("table template object applet marquee")
_TABLE_PARTS = _CELLS | _names("table tr tbody thead tfoot colgroup")
_BLOCKS = (
    _SCOPES
    | _TABLE_PARTS
    | _names(
        "address article aside blockquote button center dd details dialog dir div dl dt fieldset"
        " figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup li listing main menu nav"
        " ol p pre section select summary ul"
    )
)
FORMATTING = _names("a b big code em font i nobr s small strike strong tt u")
# The start tag on the left ends an open element on the right.
_IMPLIED_ENDS = {
    **{name: (name,) for name in _names("a button li nobr option p tr colgroup")},
    **dict.fromkeys(_names("dd dt"), (b"dd", b"dt")),
    **dict.fromkeys(_names("td th"), (b"td", b"th")),
    **dict.fromkeys(_names("rt rp"), (b"rt", b"rp")),
    **dict.fromkeys(_names("tbody thead tfoot"), (b"tbody", b"thead", b"tfoot")),
    b"optgroup": (b"option", b"optgroup"),
}


class Unstampable(Exception):
    """The page is to be served as it came."""

    def __init__(self, code: str, reason: str) -> None:
        super().__init__(reason)
        self.code = code


def check_limits(markup: bytes) -> None:
    """Raise Unstampable if the markup nests too deeply, or a tag has too many attributes."""
    start_tags = markup.count(b"<") - markup.count(b"</")
    if start_tags <= MAX_DEPTH and not _CROWDED_TAG.search(markup):
        return
    nesting = _Nesting()
    position = 0
    while token := _TOKEN.search(markup, position):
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
        elif name not in _NEVER_NESTED:
            nesting.open(name, rest)


class _Nesting:
    """An estimate of the parser's stack of open elements, in constant time per tag."""

    def __init__(self) -> None:
        self._stack: list[tuple[bytes, bytes]] = []
        self._depths: dict[bytes, list[int]] = {}
        self._blocks = [-1]
        self._lists = [-1]
        self._scopes = [-1]
        self._tables = [-1]
        self._unclosed: set[tuple[bytes, bytes]] = set()
        self._reopened = 0

    @property
    def in_foreign_content(self) -> bool:
        return max(self._depth_of(b"svg"), self._depth_of(b"math")) > self._blocks[-1]

    def open(self, name: bytes, rest: bytes) -> None:
        if rest.endswith(b"/>") and (
            name in (b"svg", b"math") or (name not in _BLOCKS and self.in_foreign_content)
        ):
            return
        if name == b"form" and self._depth_of(name) >= 0:
            return
        for ended in _IMPLIED_ENDS.get(name, ()):
            self.close(ended)
        depth = len(self._stack)
        self._stack.append((name, rest))
        self._depths.setdefault(name, []).append(depth)
        if name in _BLOCKS:
            self._blocks.append(depth)
            self._reopened += len(self._unclosed)
            if name in (b"ul", b"ol", b"dl"):
                self._lists.append(depth)
            elif name in _SCOPES:
                self._scopes.append(depth)
                if name == b"table":
                    self._tables.append(depth)
        if depth >= MAX_DEPTH or self._reopened > MAX_REOPENED:
            raise Unstampable("too-deep", f"elements are nested more than {MAX_DEPTH} deep")

    def close(self, name: bytes) -> None:
        depth = self._depth_of(name)
        if depth < 0 or depth < self._barrier(name):
            return
        while len(self._stack) > depth + 1:
            inner = self._pop()
            if inner[0] in FORMATTING and inner[0] != b"a" and name not in _TABLE_PARTS:
                self._unclosed.add(inner)
        self._pop()

    def _barrier(self, name: bytes) -> int:
        """The depth below which an end tag of this name has no effect."""
        if name in _TABLE_PARTS:
            return self._tables[-1]
        if name in (b"li", b"dd", b"dt"):
            return max(self._lists[-1], self._scopes[-1])
        return self._scopes[-1] if name in _BLOCKS or name in FORMATTING else self._blocks[-1]

    def _depth_of(self, name: bytes) -> int:
        depths = self._depths.get(name)
        return depths[-1] if depths else -1

    def _pop(self) -> tuple[bytes, bytes]:
        element = self._stack.pop()
        depth = self._depths[element[0]].pop()
        if self._blocks[-1] == depth:
            for depths in (self._blocks, self._lists, self._scopes, self._tables):
                if depths[-1] == depth:
                    depths.pop()
        return element
