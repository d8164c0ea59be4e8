"""A page on its way through: held until it ends or pauses, then stamped and sent."""

import asyncio
import time
from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import replace
from io import BytesIO

from starlette.types import Message, Send

from webmcp_proxy.findings import Finding
from webmcp_proxy.page import Insertion, PageContext, Rewrite, splice
from webmcp_proxy.page.parse.bounded import bounded
from webmcp_proxy.page.parse.limits import Unstampable
from webmcp_proxy.page.rewriter import page_too_large
from webmcp_proxy.proxy.exchange import Exchange
from webmcp_proxy.proxy.failures import Failure
from webmcp_proxy.proxy.headers import HeaderIndex
from webmcp_proxy.proxy.rewrite.codings import (
    ENCODER_BYTES,
    IDENTITY,
    Decoder,
    Encoder,
    Undecodable,
)
from webmcp_proxy.proxy.rewrite.eligibility import coding_of, page_start
from webmcp_proxy.proxy.rewrite.offloading import on_decoded
from webmcp_proxy.proxy.rewrite.outgoing import SMALL_BODY, send_in_pieces
from webmcp_proxy.proxy.rewrite.site_pages import SitePages

PAUSE = 0.025  # Longer than the gaps within a transfer, and too short for a person to notice.
# Seconds that bytes wait when the origin never pauses. A few bytes in that time are lines being
# written one by one. Many are a transfer, which is cheaper to stamp whole.
_HOLD_FEW, _HOLD_MANY, _FEW_BYTES = 0.05, 0.5, 32 << 10
# Each early part costs a parse of the page so far. Past the first bytes, that is paced.
_REPARSE_BYTES, _REPARSE_BYTES_PER_SECOND, _LEAST_PER_REPARSE = 4 << 20, 1 << 20, 8 << 10
_LARGEST_WINDOW = 16 << 20  # What a decoder keeps of its output.

_LATE_DUPLICATE = Finding(
    "late-duplicate",
    "error",
    None,
    "markup that came after a pause, such as a form named by hand, changes a tag that had "
    "already left; rename the rule or the form",
)


class HeldPage:
    """Takes a response's body chunk by chunk. `close` must follow."""

    has_started = False
    _size = _arrivals = _reparsed = 0
    _charged = 0  # Bytes counted against the budget for held pages.
    _began_at: float | None = None
    _unparsed_since: tuple[float, int] | None = None  # The time, and the page's size before.
    _timer: asyncio.TimerHandle | None = None
    _interlude: asyncio.Task[None] | None = None
    # Once a part has left early, the rest must follow in the same stream of ours.
    _encoder: Encoder | None = None
    _released = 0
    _passing: Decoder | None = None  # Set once we have given up on stamping.

    def __init__(
        self,
        start: Message,
        response: HeaderIndex,
        context: PageContext,
        exchange: Exchange,
        pages: SitePages,
        send: Send,
    ) -> None:
        self._start, self._response, self._context = start, response, context
        self._exchange, self._pages, self._config, self._send = exchange, pages, pages.config, send
        self._coding = coding_of(response)
        self._chunks: list[bytes] = []
        stated = response.get(b"content-length", b"")
        self._stated_size = int(stated) if stated.isdigit() else 0
        self._released_insertions: list[Insertion] = []

    async def feed(self, chunk: bytes, more: bool) -> None:
        self._arrivals += 1
        if self._timer:
            self._timer.cancel()
        if self._interlude:
            await self._interlude
            self._interlude = None
        if self._exchange.unwanted:
            return
        if self._passing and self._encoder:
            return await self._recode(self._passing, self._encoder, chunk, more)
        if self._passing:
            return await self._send(
                {"type": "http.response.body", "body": chunk, "more_body": more}
            )
        self._chunks.append(chunk)
        self._size += len(chunk)
        try:
            self._hold(len(chunk), more)
            if more:
                if self._has_waited_long(len(chunk)):
                    await self._send_decided()
                self._wake_after(PAUSE)
            else:
                encoder = self._encoder
                sending = await (self._finish_rest(encoder) if encoder else self._finish_whole())
                await sending
        except Unstampable as refusal:
            await self._give_up(refusal, more)

    def close(self) -> None:
        for pending in (self._timer, self._interlude):
            if pending:
                pending.cancel()
        self._charge(-self._charged)

    def _hold(self, added: int, more: bool) -> None:
        """Count some more bytes, and raise Unstampable if the page is past a limit."""
        size, held = max(self._size, self._stated_size), self._pages.shares.held
        if size > self._config.injection.max_page_bytes:
            raise page_too_large(self._config)
        # Beside other pages, one must leave room for its like, so smaller ones always fit.
        reserve = size if held.budget.used > self._charged else 0
        has_room = held.has_room(added + reserve, self._config.server.max_buffered_bytes)
        self._charge(added)
        if not has_room:
            raise Unstampable("over-budget", "other pages fill server.max_buffered_bytes")
        if more and self._seconds_left() <= 0:
            raise Unstampable("too-slow", "it took longer than injection.max_page_seconds")

    def _charge(self, amount: int) -> None:
        self._charged += amount
        self._pages.shares.held.add(amount)

    # These two give the sending back to be awaited, so that their own copies of the page are gone
    # while a slow client reads.

    async def _finish_whole(self) -> Awaitable[None]:
        received = self._received()
        body, rewrite, reuse = await self._pages.cache.stamped(
            received, self._coding, self._context
        )
        self._exchange.cache_outcome = reuse
        self._note(rewrite)
        if rewrite.skipped:
            await self._send_start(self._start)
        else:
            await self._send_head(length=len(body), changed=body is not received)
        self._let_go()
        return self._send_body(body, more=False)

    async def _finish_rest(self, encoder: Encoder) -> Awaitable[None]:
        def finish(page: bytes) -> tuple[Rewrite, bytes]:
            rewrite = bounded(self._pages.rewriter.rewrite, page, self._context)
            rest = splice(page, rewrite.insertions, self._released)
            return rewrite, encoder.encode(rest, last=True)

        rewrite, rest = await on_decoded(self._received(), self._coding, self._config, finish)
        early = [insertion for insertion in rewrite.insertions if insertion[0] < self._released]
        if early != self._released_insertions and not rewrite.skipped:
            self._pages.withdraw_early_tags()
            rewrite = replace(rewrite, findings=[*rewrite.findings, _LATE_DUPLICATE])
        self._note(rewrite)
        self._let_go()
        return self._send_body(rest, more=False)

    def _age(self) -> float:
        self._began_at = self._began_at or time.monotonic()
        return time.monotonic() - self._began_at

    def _seconds_left(self) -> float:
        return self._config.injection.max_page_seconds - self._age()

    def _seconds_to_next_parse(self) -> float:
        return (self._reparsed - _REPARSE_BYTES) / _REPARSE_BYTES_PER_SECOND - self._age()

    def _has_waited_long(self, added: int) -> bool:
        if self._stated_size:
            return False  # The origin has the whole page, and is only sending it.
        since, size = self._unparsed_since = self._unparsed_since or (
            self._age(),
            self._size - added,
        )
        hold = _HOLD_FEW if self._size - size < _FEW_BYTES else _HOLD_MANY
        return self._age() - since >= hold and self._seconds_to_next_parse() <= 0

    def _wake_after(self, delay: float) -> None:
        def wake() -> None:
            self._interlude = asyncio.create_task(self._during_pause(self._arrivals))

        delay = min(max(delay, self._seconds_to_next_parse()), self._seconds_left())
        self._timer = asyncio.get_running_loop().call_later(delay, wake)

    async def _during_pause(self, arrivals: int) -> None:
        await asyncio.sleep(0.001)  # On a busy loop, the rest may be waiting in the socket.
        if arrivals != self._arrivals:
            return
        try:
            self._hold(0, more=True)
            await self._send_decided()
        except Unstampable as refusal:
            return await self._give_up(refusal, more=True)
        if arrivals == self._arrivals:
            self._wake_after(self._seconds_left())

    async def _send_decided(self) -> None:
        # All in one step, so that no decoded page, which the budget does not count, waits.
        def release(beginning: bytes) -> bytes | None:
            length, insertions = bounded(self._pages.rewriter.decided, beginning, self._context)
            self._reparsed += max(len(beginning), _LEAST_PER_REPARSE)
            if length <= self._released:
                return None
            part = splice(beginning, insertions, self._released, length)
            self._released_insertions += [i for i in insertions if i[0] >= self._released]
            self._released = length
            self._encoder = self._encoder or Encoder(self._coding)
            return self._encoder.encode(part, last=False)

        if not self._reparsed and self._coding != IDENTITY:
            self._hold(ENCODER_BYTES, more=True)
        self._unparsed_since = None
        part = await on_decoded(self._received(), self._coding, self._config, release, whole=False)
        if part is not None:
            if not self.has_started:
                await self._send_head(length=None, changed=True)
            await self._send_body(part, more=True)

    async def _give_up(self, refusal: Unstampable, more: bool) -> None:
        self._note(Rewrite.passed_through(refusal))
        if refusal.code == "undecodable" and self.has_started:
            # The rest must not follow unstamped: what has left stays the start of the right page.
            with suppress(Unstampable):
                await self._send_decided()
            return self._break_off(refusal)
        self._passing = Decoder(self._coding)
        if not self.has_started:
            self._encoder = None
            await self._send_start(self._start)
        sending = (
            self._recode(self._passing, self._encoder, self._received(), more)
            if self._encoder
            else self._send_body(self._received(), more)
        )
        self._let_go()
        if self._encoder and self._coding != IDENTITY:
            self._charge(ENCODER_BYTES)
        await sending

    async def _recode(self, decoder: Decoder, encoder: Encoder, chunk: bytes, more: bool) -> None:
        try:
            for piece in decoder.feed(chunk):
                if self._coding in (b"br", b"zstd") and self._charged < _LARGEST_WINDOW:
                    self._charge(len(piece))
                unsent = piece[self._released :]
                self._released -= len(piece) - len(unsent)
                await self._send_body(encoder.encode(unsent, last=False), more=True)
                await asyncio.sleep(0)  # A few coded bytes can hold a great many pieces.
            if not more and not decoder.is_complete:
                raise Undecodable("its coding stops short")
        except Undecodable as error:
            return self._break_off(error)
        if not more:
            await self._send_body(encoder.encode(b"", last=True), more=False)

    def _break_off(self, cause: Exception) -> None:
        """Left without its end, the response is aborted, and cannot look complete."""
        self._exchange.failure = Failure(502, "bad-response", f"a page broke off: {cause}")
        self._exchange.unwanted = True

    def _received(self) -> bytes:
        self._chunks = [b"".join(self._chunks)]
        return self._chunks[0]

    def _let_go(self) -> None:
        self._chunks = []
        self._charge(-self._charged)

    def _note(self, rewrite: Rewrite) -> None:
        if rewrite.skipped and self.has_started:
            self._pages.withdraw_early_tags()
        status = self._context.status
        if 300 <= status < 400 and not rewrite.insertions:
            self._exchange.skipped = "redirect"  # No rule is expected to find its form here.
            return
        self._exchange.rewrite = rewrite
        # Each is logged once, and an error page that lacks the form must not use that up.
        if rewrite.findings and (status < 400 or rewrite.stamped or rewrite.skipped):
            self._pages.log_once(rewrite.findings, self._exchange.target)

    def _send_head(self, *, length: int | None, changed: bool) -> Awaitable[None]:
        digest = self._pages.early_digest if length is None else self._pages.digest
        start = page_start(self._start, self._response, digest, length=length, changed=changed)
        return self._send_start(start)

    def _send_start(self, message: Message) -> Awaitable[None]:
        self.has_started = True
        return self._send(message)

    def _send_body(self, body: bytes, more: bool) -> Awaitable[None]:
        if len(body) <= SMALL_BODY:
            return self._send({"type": "http.response.body", "body": body, "more_body": more})
        limit = self._config.server.max_buffered_bytes
        return send_in_pieces(BytesIO(body), more, self._send, self._pages.shares, limit)
