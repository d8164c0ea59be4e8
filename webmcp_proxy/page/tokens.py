"""Pages that are the same but for their tokens: nonces, CSRF values, generated ids, timings.

Two versions of a page give a template: the pieces that they share. The parser then proves that no
token between the pieces can change what the page gets. A later page that has those pieces takes
the same insertions without being parsed. None of an earlier page's bytes is ever sent.
"""

import operator
import re
import string
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser
from tinycss2.serializer import serialize_identifier

from webmcp_proxy.config.selectors import value_tests
from webmcp_proxy.page.context import PageContext
from webmcp_proxy.page.insertions import splice
from webmcp_proxy.page.parse.bounded import parse_markup
from webmcp_proxy.page.parse.document import Head
from webmcp_proxy.page.parse.limits import FORMATTING
from webmcp_proxy.page.parse.marking import MARKER
from webmcp_proxy.page.rewriter import PageRewriter, Reading, Rewrite

# Nothing in a token can end a value, a text or a comment.
_TOKEN = re.compile(rb"(?:[A-Za-z0-9_+/.%]++|-++(?!!?>))++={0,2}")
_TOKEN_BYTES = (string.ascii_letters + string.digits + "_+/.%-").encode()
# After these, a token could spell a tag, a comment's start or a blank.
_OPENINGS = (b"<", b"<!", b"<![", b"<?", b"&", b"&#")
_MAX_TOKENS = 2000  # With more tokens, parsing the page is as quick.

# The parser puts names in lower case, so this survives only in a value, a text or a comment.
_HOLE = MARKER.upper()
_HOLES = re.compile(rb"%s_(\d+)_" % _HOLE.encode())
# The values that the parser, a pseudo-class or our own code reads.
_READ = """
    input[type*=@], [encoding*=@], [shadowrootmode*=@], [lang*=@], [dir*=@], [contenteditable*=@],
    [toolname*=@], [form*=@], [type=radio i][name*=@], [type=checkbox i][name*=@], base[href*=@],
    [http-equiv*=@], [http-equiv=content-security-policy i][content*=@]
""".strip().replace("@", _HOLE)
# The parser compares the attributes of these elements with those of others of their kind.
_COMPARED = ", ".join(name for name in FORMATTING if name != "a")

_OPERATORS: dict[str, Callable[[bytes, bytes], bool]] = {
    "=": operator.eq,
    "~=": lambda value, word: word in value.split(),
    "|=": lambda value, word: (value + b"-").startswith(word + b"-"),
    "^=": bytes.startswith,
    "$=": bytes.endswith,
    "*=": operator.contains,
}


class _TestedValue(NamedTuple):
    """A value with tokens in it, of an attribute that selectors test, such as a generated id."""

    parts: list[bytes]  # Every second one is a token's number.
    tests: list[tuple[str, bytes]]

    def answers(self, tokens: list[bytes]) -> list[tuple[bool, bool]]:
        value = b"".join([tokens[int(p)] if at % 2 else p for at, p in enumerate(self.parts)])
        return [
            (_OPERATORS[sign](value, word), _OPERATORS[sign](value.lower(), word.lower()))
            for sign, word in self.tests
        ]


class Fit(NamedTuple):
    """A page that fits a template."""

    rewrite: Rewrite  # It equals what `PageRewriter.rewrite` would give.
    fillings: list[bytes]  # What lies between the template's `stamped_pieces` in the stamped page.


@dataclass(frozen=True, slots=True)
class Template:
    pieces: list[bytes]
    starts: list[int]  # Where each piece starts in the page that was read.
    reading: Reading
    tested: list[tuple[_TestedValue, list[tuple[bool, bool]]]]  # With the results in that page.
    size: int  # About the bytes of memory that all this takes.

    def fit(self, pages: PageRewriter, page: bytes, context: PageContext) -> Fit | None:
        starts, tokens = _split(page, self.pieces)
        if not starts or any(value.answers(tokens) != known for value, known in self.tested):
            return None

        def moved(offset: int) -> int:
            piece = bisect_right(self.starts, offset) - 1
            return offset + starts[piece] - self.starts[piece]

        encoding, head, attributes, findings, stamped = self.reading
        head_piece = bisect_right(self.starts, head.end) - 1 if head else 0
        head = head and Head(moved(head.end), *head[1:])
        attributes = [(moved(offset), text) for offset, text in attributes]
        reading = Reading(encoding, head, attributes, findings, stamped)
        rewrite = pages.with_head_tags(reading, page, context)
        # Results are read from the page's text, where a token does count.
        if pages.encoding_of(page, context) != encoding or pages.results_to_write(rewrite, context):
            return None
        if head:
            tokens.insert(head_piece, dict(rewrite.insertions).get(head.end, b""))
        return Fit(rewrite, tokens)

    def stamped_pieces(self) -> list[bytes]:
        """The pieces with their attributes. Our head tags split one, as they may hold a nonce."""
        head, stamped = self.reading.head, []
        for start, piece in zip(self.starts, self.pieces, strict=True):
            own = [
                (offset - start, text)
                for offset, text in self.reading.attributes
                if start <= offset <= start + len(piece)
            ]
            if head and start <= head.end <= start + len(piece):
                stamped.append(splice(piece, own, 0, head.end - start))
                stamped.append(splice(piece, own, head.end - start))
            else:
                stamped.append(splice(piece, own))
        return stamped


def shared_pieces(earlier: Sequence[bytes], new: bytes) -> list[bytes] | None:
    """`earlier` is a page, or a template's pieces. None if more than tokens differ."""
    old = _HOLE.encode().join(earlier)
    pieces: list[bytes] = []
    old_at = new_at = 0
    while len(pieces) <= _MAX_TOKENS:
        same = new[new_at : new_at + _common_length(memoryview(old)[old_at:], new, new_at)]
        if old_at + len(same) == len(old) and new_at + len(same) == len(new):
            return [*pieces, same]
        piece = same.rstrip(_TOKEN_BYTES)
        if piece.endswith(b"<!") and same.startswith(b"--", len(piece)):
            piece += b"--"
        was, now = _TOKEN.match(old, old_at + len(piece)), _TOKEN.match(new, new_at + len(piece))
        if not was or not now or was[0] == now[0]:
            return None
        pieces.append(piece)
        old_at, new_at = was.end(), now.end()
    return None


def proven_template(
    page: bytes, pieces: list[bytes], pages: PageRewriter, context: PageContext
) -> Template | None:
    """None unless the page gets the same with any tokens between its pieces."""
    if any(piece.endswith(_OPENINGS) for piece in pieces[:-1]):
        return None
    rules = pages.rules_for(context)
    selectors = [css for rule in rules for css in (rule.selector, *(p.css for p in rule.params))]
    reading = pages.read(page, context, rules)
    holes = (b"%s_%d_%s" % (_HOLE.encode(), n, piece) for n, piece in enumerate(pieces[1:]))
    tree = parse_markup(b"".join([pieces[0], *holes]), reading.encoding)
    if any("lexbor-" in css.lower() for css in selectors) or not _is_proven(tree, len(pieces) - 1):
        return None
    starts, tokens = _split(page, pieces)
    tested = [(value, value.answers(tokens)) for value in _tested_values(tree, selectors)]
    notes = len(reading.attributes) + len(reading.findings) + sum(len(v.tests) for v, _ in tested)
    texts = sum(len(text) for _, text in reading.attributes)
    texts += sum(len(part) + 50 for value, _ in tested for part in value.parts)
    size = len(page) + texts + 100 * len(pieces) + 400 * notes
    return Template(pieces, starts, reading, tested, size)


def _split(page: bytes, pieces: list[bytes]) -> tuple[list[int], list[bytes]]:
    """Where each piece starts, and the tokens between. Both are empty if the page does not fit."""
    starts, tokens, start = [0], [], 0
    has_piece_at, token_at = page.startswith, _TOKEN.match
    for piece in pieces[:-1]:
        token = has_piece_at(piece, start) and token_at(page, start + len(piece))
        if not token:
            return [], []
        starts.append(start := token.end())
        tokens.append(token[0])
    is_whole = len(page) - start == len(pieces[-1]) and page.endswith(pieces[-1])
    return (starts, tokens) if is_whole else ([], [])


def _common_length(old: memoryview, new: bytes, start: int) -> int:
    length, step = 0, 8192
    while step:
        if length + step <= len(old) and new.startswith(
            old[length : length + step], start + length
        ):
            length += step
        else:
            step //= 2
    return length


def _is_proven(tree: LexborHTMLParser, holes: int) -> bool:
    """Whether each hole lies in a text, a comment, or a value that only selectors may read."""
    survivors = set(_HOLES.findall((tree.html or "").encode()))
    compared = (str(node.attributes) for node in tree.css(_COMPARED))
    is_read = tree.css_matches(_READ) or any(_HOLE in values for values in compared)
    return len(survivors) == holes and not is_read


def _tested_values(tree: LexborHTMLParser, selectors: list[str]) -> Iterator[_TestedValue]:
    named_forms = {("id", "=", node.attrs["form"] or "") for node in tree.css("[form]")}
    by_name: dict[str, list[tuple[str, bytes]]] = {}
    for name, sign, word in named_forms.union(*map(value_tests, selectors)):
        by_name.setdefault(name, []).append((sign, word.encode()))
    for name, tests in by_name.items():
        for node in tree.css(f"[{serialize_identifier(name)}*={_HOLE}]"):
            for spelled, value in node.attributes.items():
                if value and _HOLE in value and spelled.lower().endswith(name):
                    yield _TestedValue(_HOLES.split(value.encode()), tests)
