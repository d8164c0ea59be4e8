"""The only change that we make to a page: bytes put in between the origin's."""

import html
from collections.abc import Iterable
from functools import lru_cache

Insertion = tuple[int, bytes]  # An offset into the origin's bytes, and what goes there.


def splice(
    page: bytes, insertions: Iterable[Insertion], start: int = 0, end: int | None = None
) -> bytes:
    """`page[start:end]` with those of the sorted insertions that fall in it."""
    view = memoryview(page)
    parts: list[bytes | memoryview] = []
    for offset, text in insertions:
        if offset >= start and (end is None or offset < end):
            parts += (view[start:offset], text)
            start = offset
    parts.append(view[start:end])
    return b"".join(parts)


@lru_cache(maxsize=4096)
def attribute(name: str, value: str) -> bytes:
    """` name="value"` in pure ASCII, which reads the same in every charset that we stamp."""
    escaped = html.escape(value).replace("\r", "&#13;").replace("\n", "&#10;")
    return f' {name}="{escaped}"'.encode("ascii", "xmlcharrefreplace")
