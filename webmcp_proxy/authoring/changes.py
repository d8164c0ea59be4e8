"""The tags that a rewrite changes, as text for a person."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from w3lib.encoding import to_unicode

from webmcp_proxy.authoring.pages import Page
from webmcp_proxy.findings import printable
from webmcp_proxy.page import Insertion
from webmcp_proxy.page.parse.limits import TAG_REST
from webmcp_proxy.page.parse.parsing import page_encoding


class ChangedTag(NamedTuple):
    offset: int
    line: int
    before: str  # This is empty where a whole element is inserted.
    after: str


def changed_tags(page: Page, insertions: Iterable[Insertion]) -> Iterator[ChangedTag]:
    body, line, counted_to, encoding = page.body, 1, 0, None
    for offset, text in insertions:
        encoding = encoding or page_encoding(body, page.context.charset)
        line += body.count(b"\n", counted_to, offset)
        start = end = counted_to = offset
        if text.startswith(b" ") and (rest := TAG_REST.match(body, offset)):
            start, end = body.rfind(b"<", 0, offset), rest.end()
        before, after = body[start:end], body[start:offset] + text + body[offset:end]
        yield ChangedTag(offset, line, _one_line(before, encoding), _one_line(after, encoding))


def _one_line(markup: bytes, encoding: str) -> str:
    return printable(" ".join(to_unicode(markup, encoding).split()))
