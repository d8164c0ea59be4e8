"""An estimate of the parser's stack of open elements, in constant time per tag."""


def _names(text: str) -> frozenset[bytes]:
    return frozenset(text.encode().split())


FORMATTING = _names("a b big code em font i nobr s small strike strong tt u")

_NEVER_NESTED = _names(
    "area base basefont bgsound body br col embed frame head hr html image img input keygen link"
    " meta param source track wbr"
)
_SCOPES = _names("td th caption table template object applet marquee")
_TABLE_PARTS = _names("td th caption table tr tbody thead tfoot colgroup")
_OTHER_BLOCKS = _names(
    "address article aside blockquote button center dd details dialog dir div dl dt fieldset"
    " figcaption figure footer form h1 header hgroup li listing main menu nav ol p pre section"
    " select summary ul"
)
_BLOCKS = _SCOPES | _TABLE_PARTS | _OTHER_BLOCKS
# Each kind of element stops some end tags, given or implied, from reaching what is around it.
_BARRIERS = {
    "block": _BLOCKS,
    "scope": _SCOPES,
    "table": _names("table"),
    "list": _SCOPES | _names("ul ol"),
    "item": _BLOCKS - _names("address div p"),
}
_KINDS = {name: [kind for kind, of in _BARRIERS.items() if name in of] for name in _BLOCKS}
# Tags that end one another are counted as one.
_ALIKE = {
    **dict.fromkeys(_names("h2 h3 h4 h5 h6"), b"h1"),
    b"dt": b"dd",
    b"th": b"td",
    b"rp": b"rt",
    b"thead": b"tbody",
    b"tfoot": b"tbody",
}
_ENDS_ITS_LIKE = _names("a button colgroup nobr optgroup option p rt tbody td tr")


class Nesting:
    def __init__(self) -> None:
        self.reopened = 0  # The parser opens an unclosed <b> or <font> again in each later block.
        self._stack: list[tuple[bytes, bytes]] = []
        self._depths: dict[bytes | str, list[int]] = {kind: [] for kind in _BARRIERS}
        self._open_formatting = 0
        self._unclosed: set[tuple[bytes, bytes]] = set()

    @property
    def depth(self) -> int:
        return len(self._stack)

    @property
    def may_reopen(self) -> bool:
        """Whether so much formatting is unclosed that even a plain block is costly."""
        return self._open_formatting + len(self._unclosed) > 8

    @property
    def in_foreign_content(self) -> bool:
        return max(self._innermost(b"svg"), self._innermost(b"math")) > self._innermost("block")

    def open(self, name: bytes, rest: bytes) -> None:
        """`rest` is what follows the name in the tag."""
        name = _ALIKE.get(name, name)
        if name in _NEVER_NESTED or (name == b"form" and self._innermost(name) >= 0):
            return
        if rest.endswith(b"/>") and (
            name in (b"svg", b"math") or (name not in _BLOCKS and self.in_foreign_content)
        ):
            return
        if name in _ENDS_ITS_LIKE:
            self.close(name)
        elif name in (b"li", b"dd", b"h1"):
            self._close_within(name, "item")
        self._depths.setdefault(name, []).append(len(self._stack))
        for kind in _KINDS.get(name, ()):
            self._depths[kind].append(len(self._stack))
        if name in _BLOCKS:
            self.reopened += len(self._unclosed)
        self._open_formatting += name in FORMATTING
        self._stack.append((name, rest))

    def close(self, name: bytes) -> None:
        name = _ALIKE.get(name, name)
        if name in _TABLE_PARTS:
            self._close_within(name, "table")
        elif name == b"li":
            self._close_within(name, "list")
        else:
            self._close_within(name, "scope" if name in _BLOCKS or name in FORMATTING else "block")

    def _close_within(self, name: bytes, barrier: str) -> None:
        depth = self._innermost(name)
        if depth < 0 or depth < self._innermost(barrier):
            return
        while len(self._stack) > depth:
            element = inner, _ = self._stack.pop()
            self._depths[inner].pop()
            self._open_formatting -= inner in FORMATTING
            for kind in _KINDS.get(inner, ()):
                self._depths[kind].pop()
            if inner in FORMATTING and inner not in (name, b"a") and name not in _TABLE_PARTS:
                self._unclosed.add(element)

    def _innermost(self, name_or_kind: bytes | str) -> int:
        depths = self._depths.get(name_or_kind)
        return depths[-1] if depths else -1
