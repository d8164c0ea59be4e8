"""From the origin's coded page to ours, reusing earlier work where the page is the same."""

from typing import NamedTuple

from webmcp_proxy.page import PageContext, PageRewriter, Rewrite, splice
from webmcp_proxy.proxy.budgets import Cache
from webmcp_proxy.proxy.rewrite.codings import IDENTITY, Encoder
from webmcp_proxy.proxy.rewrite.offloading import on_decoded, parse_with

_ENTRY_OVERHEAD = 1536  # The objects of an entry and its key, without their text.


class _Remembered(NamedTuple):
    received: bytes
    rewrite: Rewrite
    recoded: bytes | None  # Left out when a splice will do, which is cheap and halves the entry.


class PageCache:
    def __init__(self, rewriter: PageRewriter, entries: Cache) -> None:
        self._rewriter, self._config, self._entries = rewriter, rewriter.config, entries
        # Part of each key. After a reload, the entries of the old config are the first to go.
        self._generation = object()

    async def stamped(
        self, received: bytes, coding: bytes, context: PageContext
    ) -> tuple[bytes, Rewrite, bool]:
        """The body to send, its rewrite, and whether that was remembered."""
        key = (self._generation, context, coding)
        entry: _Remembered | None = self._entries.get(key)
        is_hit = entry is not None and entry.received == received
        if entry is None or not is_hit:
            rewrite, recoded = await on_decoded(
                received, coding, self._config, lambda page: self._recode(page, coding, context)
            )
            entry = _Remembered(received, rewrite, recoded)
            self._entries.put(key, entry, _size(entry, context), self._config.server.cache_bytes)
        body = entry.recoded or received
        if coding == IDENTITY and entry.rewrite.insertions:
            body = splice(received, entry.rewrite.insertions)
        return body, entry.rewrite, is_hit

    def _recode(
        self, page: bytes, coding: bytes, context: PageContext
    ) -> tuple[Rewrite, bytes | None]:
        rewrite = parse_with(self._rewriter.rewrite, page, context)
        if not rewrite.insertions or coding == IDENTITY:
            return rewrite, None
        return rewrite, Encoder(coding).encode(splice(page, rewrite.insertions), last=True)


def _size(entry: _Remembered, context: PageContext) -> int:
    received, rewrite, recoded = entry
    texts = (context.target, context.charset, context.method, context.origin, *context.policies)
    key = sum(len(text) for text in texts if text)
    notes = sum(len(text) + 100 for _, text in rewrite.insertions) + 400 * len(rewrite.findings)
    return len(received) + len(recoded or b"") + key + notes + _ENTRY_OVERHEAD
