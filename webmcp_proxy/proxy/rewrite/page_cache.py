"""From the origin's coded page to ours, reusing earlier work where the page is the same."""

import asyncio
from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Literal

from webmcp_proxy.page import PageContext, PageRewriter, Rewrite, splice
from webmcp_proxy.page.parse.bounded import bounded
from webmcp_proxy.page.parse.limits import Unstampable
from webmcp_proxy.page.tokens import Template, proven_template, shared_pieces
from webmcp_proxy.proxy.budgets import CacheShare
from webmcp_proxy.proxy.rewrite.codings import IDENTITY, decode, encode
from webmcp_proxy.proxy.rewrite.offloading import on_decoded
from webmcp_proxy.proxy.rewrite.recompressing import RepeatedPage, TemplateEncoder

_ENTRY_OVERHEAD = 1536  # Bytes for the objects of an entry and its key, without their text.
_COMPRESSION_WAIT = 0.02  # The request that starts a better compression waits this long for it.


@dataclass(slots=True)
class _LastPage:
    """The last page of one address."""

    received: bytes
    policies: tuple[str, str]
    rewrite: Rewrite
    recoded: RepeatedPage | None  # A plain page has none: a splice is cheap, and halves the entry.
    template: Template | None
    encoder: TemplateEncoder | None  # Only a gzip page's template has one.
    misses: int  # How many pages in a row fitted no template.

    @property
    def is_worth_a_try(self) -> bool:
        """What keeps failing is tried ever more rarely: after 1, 2, 4 and so on, up to 256."""
        return self.misses.bit_count() <= 1 or self.misses % 256 == 0

    @property
    def size(self) -> int:
        size = len(self.received) + 400 * len(self.rewrite.findings)
        size += sum([len(text) + 100 for _, text in self.rewrite.insertions])
        return size + sum(
            [part.size for part in (self.recoded, self.template, self.encoder) if part]
        )

    @property
    def is_too_costly(self) -> bool:
        return self.rewrite.skipped == "too-costly"


class PageCache:
    def __init__(self, rewriter: PageRewriter, entries: CacheShare) -> None:
        self._rewriter, self._config, self._entries = rewriter, rewriter.config, entries
        # It is part of each key. After a reload, the entries of the old config are the first to go.
        self._generation = object()

    async def stamped(
        self, received: bytes, coding: bytes, context: PageContext
    ) -> tuple[bytes, Rewrite, str]:
        """The body to send, its rewrite, and what was reused.

        That is "hit" for the same bytes, "tokens" for the same but for tokens, or "miss".
        """
        # A policy may have a new nonce each time.
        address = context._replace(policies=("", "")) if any(context.policies) else context
        key = (self._generation, address, coding)
        known: _LastPage | Literal[False] | None = self._entries.get(key)  # False: seen, not kept.
        is_same = known and known.received == received and known.policies == context.policies
        if known and is_same and not known.is_too_costly:
            entry, reuse = known, "hit"
            job = entry.recoded.improve(len(received)) if entry.recoded else None
        else:
            work = partial(self._next_entry, known or None, received, coding, context)
            entry = await on_decoded(received, coding, self._config, work)
            reuse = "miss" if entry.misses else "tokens"
            # A plain page that fits the template, as the last did, adds nothing worth keeping.
            if entry.misses or entry.recoded or not known or known.misses:
                self._remember(key, entry, context, is_new=known is None)
            job = entry.encoder.improve() if entry.encoder else None
        if job:
            job.add_done_callback(lambda _: self._weigh_again(key, context))
            await asyncio.wait([job], timeout=_COMPRESSION_WAIT)
        if entry.recoded:
            return entry.recoded.body, entry.rewrite, reuse
        insertions = entry.rewrite.insertions
        return splice(received, insertions) if insertions else received, entry.rewrite, reuse

    def _remember(
        self, key: Hashable, entry: _LastPage, context: PageContext, is_new: bool
    ) -> None:
        texts = (context.target, context.charset, context.method, context.origin, *context.policies)
        key_size = _ENTRY_OVERHEAD + sum(map(len, filter(None, texts)))
        size, limit = key_size + entry.size, self._config.server.cache_bytes
        # Many addresses are asked for once, as by a crawler. They must not push out the others.
        if is_new and self._entries.budget.used + size > limit:
            self._entries.put(key, False, key_size, limit)
        else:
            self._entries.put(key, entry, size, limit)

    def _weigh_again(self, key: Hashable, context: PageContext) -> None:
        if entry := self._entries.get(key):
            self._remember(key, entry, context, is_new=False)

    def _next_entry(
        self,
        last: _LastPage | None,
        received: bytes,
        coding: bytes,
        context: PageContext,
        page: bytes,
    ) -> _LastPage:
        template, encoder, misses = None, None, 1
        if last:
            template, encoder, misses = last.template, last.encoder, last.misses + 1
        rewrite, fit = None, None
        try:
            if fit := template and template.fit(self._rewriter, page, context):
                misses = 0
            elif last and last.is_too_costly:
                if not _is_same_but_for_tokens(last, page, coding):
                    misses = 1  # Another visitor's page at this address may well be cheap.
                elif not last.is_worth_a_try:
                    rewrite = last.rewrite  # Each try holds up the side process, and then ends it.
            elif last and last.is_worth_a_try and not last.rewrite.skipped:
                learnt = self._learn(page, last, coding, context)
                if learnt and (fit := learnt.fit(self._rewriter, page, context)):
                    template = learnt
                    encoder = TemplateEncoder(learnt) if coding == b"gzip" else None
            rewrite = fit.rewrite if fit else rewrite
            rewrite = rewrite or bounded(self._rewriter.rewrite, page, context)
        except Unstampable as refusal:
            if refusal.code in ("too-slow", "stamper-error"):  # Neither is a trait of the page.
                raise
            rewrite, fit = Rewrite.passed_through(refusal), None
            misses = misses if last and last.is_too_costly else 1
        recoded = None
        if rewrite.insertions and coding != IDENTITY:
            stamped = splice(page, rewrite.insertions)
            body = encoder.encode(stamped, fit.fillings) if encoder and fit else None
            recoded = RepeatedPage(body or encode(stamped, coding), coding, len(stamped))
        return _LastPage(received, context.policies, rewrite, recoded, template, encoder, misses)

    def _learn(
        self, page: bytes, last: _LastPage, coding: bytes, context: PageContext
    ) -> Template | None:
        def versions() -> Iterator[list[bytes]]:
            if last.template:
                yield last.template.pieces
            yield [decode(last.received, coding, 2 * len(page)) or b""]

        # The proof parses the whole page, which may cost too much though its first form does not.
        with suppress(Unstampable):
            for earlier in versions():
                if pieces := shared_pieces(earlier, page):
                    return bounded(proven_template, page, pieces, self._rewriter, context)
        return None


def _is_same_but_for_tokens(last: _LastPage, page: bytes, coding: bytes) -> bool:
    earlier = decode(last.received, coding, 2 * len(page))
    return earlier is not None and shared_pieces([earlier], page) is not None
