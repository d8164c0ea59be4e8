"""A page on its way through: held until it ends or pauses, then stamped and sent."""

import asyncio
from dataclasses import replace

from starlette.types import Message, Send

from webmcp_proxy.findings import Finding
from webmcp_proxy.page import Insertion, PageContext, Rewrite, splice
from webmcp_proxy.page.parse.limits import Unstampable
from webmcp_proxy.page.rewriter import page_too_large
from webmcp_proxy.proxy.exchange import Exchange
from webmcp_proxy.proxy.failures import Failure
from webmcp_proxy.proxy.headers import HeaderIndex
from webmcp_proxy.proxy.rewrite.codings import Decoder, Encoder, Undecodable
from webmcp_proxy.proxy.rewrite.eligibility import coding_of, page_headers
from webmcp_proxy.proxy.rewrite.page_cache import Workshop, parse_with

PAUSE = 0.025  # Longer than the gaps within a transfer, and too short for a person to notice.
# Each pause parses the page so far. This bounds the total: 128 pauses of a small page.
_REPARSE_BYTES, _LEAST_PER_REPARSE = 8 << 20, 64 << 10
# Sending in pieces keeps a slow client's page within the budget, not in the socket's buffer.
_PIECE = 256 << 10

_LATE_DUPLICATE = Finding(
    "late-duplicate",
    "error",
    None,
    "markup that came after a pause, such as a form named by hand, changes a tag that had "
    "already left; rename the rule or the form",
)


class HeldPage:
    """Takes a response's body chunk by chunk. `close` must follow."""

    def __init__(
        self,
        start: Message,
        response: HeaderIndex,
        visit: PageContext,
        exchange: Exchange,
        workshop: Workshop,
        send: Send,
    ) -> None:
        self._start, self._response, self._visit = start, response, visit
        self._exchange, self._workshop, self._send = exchange, workshop, send
        self._coding = coding_of(response)
        self._chunks: list[bytes] = []
        self._size = 0
        stated = response.get(b"content-length", b"")
        self._stated_size = int(stated) if stated.isdigit() else 0
        self._arrivals = 0
        self._deadline: float | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._interlude: asyncio.Task[None] | None = None
        self._allowance = _REPARSE_BYTES
        # Once a part has left early, the rest must follow in the same stream of ours.
        self._encoder: Encoder | None = None
        self._released = 0
        self._released_insertions: list[Insertion] = []
        self._passing: Decoder | None = None  # Set once we have given up on stamping.
        self.has_started = False

    async def feed(self, chunk: bytes, more: bool) -> None:
        self._arrivals += 1
        if self._timer:
            self._timer.cancel()
        if self._interlude:
            await self._interlude
            self._interlude = None
        if self._passing:
            return await self._pass_on(self._passing, chunk, more)
        self._chunks.append(chunk)
        self._size += len(chunk)
        self._workshop.budget.used += len(chunk)
        try:
            self._check_limits(more)
            if more:
                self._wake_after(PAUSE)
            elif self._encoder:
                await self._send_rest(self._encoder)
            else:
                await self._send_whole()
        except Unstampable as refusal:
            await self._give_up(refusal, more)
        if not more:
            self._free_budget()  # An app may go on with background work long after this.

    def close(self) -> None:
        for pending in (self._timer, self._interlude):
            if pending:
                pending.cancel()
        self._free_budget()

    def _check_limits(self, more: bool) -> None:
        config = self._workshop.config
        if max(self._size, self._stated_size) > config.injection.max_page_bytes:
            raise page_too_large(config)
        if self._workshop.budget.used > config.server.max_buffered_bytes:
            raise Unstampable("over-budget", "other pages fill server.max_buffered_bytes")
        if more and self._seconds_left() <= 0:
            raise Unstampable("too-slow", "it took longer than injection.max_page_seconds")

    async def _send_whole(self) -> None:
        received = self._received()
        body, rewrite, is_hit = await self._workshop.whole_page(received, self._coding, self._visit)
        self._exchange.cache_hit = is_hit
        self._note(rewrite)
        if rewrite.skipped:
            await self._send_start(self._start)
        else:
            await self._send_head(length=len(body), changed=body is not received)
        await self._send_body(body, more=False)

    async def _send_rest(self, encoder: Encoder) -> None:
        def finish(page: bytes) -> tuple[Rewrite, bytes]:
            rewrite = parse_with(self._workshop.pages.rewrite, page, self._visit)
            rest = splice(page, rewrite.insertions, self._released)
            return rewrite, encoder.encode(rest, last=True)

        rewrite, rest = await self._workshop.on_decoded(self._received(), self._coding, finish)
        early = [insertion for insertion in rewrite.insertions if insertion[0] < self._released]
        if early != self._released_insertions and not rewrite.skipped:
            rewrite = replace(rewrite, findings=[*rewrite.findings, _LATE_DUPLICATE])
        self._note(rewrite)
        await self._send_body(rest, more=False)

    def _seconds_left(self) -> float:
        now = asyncio.get_running_loop().time()
        if self._deadline is None:
            self._deadline = now + self._workshop.config.injection.max_page_seconds
        return self._deadline - now

    def _wake_after(self, delay: float) -> None:
        def wake() -> None:
            self._interlude = asyncio.create_task(self._during_pause(self._arrivals))

        self._timer = asyncio.get_running_loop().call_later(delay, wake)

    async def _during_pause(self, arrivals: int) -> None:
        await asyncio.sleep(0.001)  # On a busy loop, the rest may be waiting in the socket.
        if arrivals != self._arrivals:
            return
        try:
            self._check_limits(more=True)
            if self._allowance > 0:
                await self._send_decided()
        except Unstampable as refusal:
            return await self._give_up(refusal, more=True)
        if arrivals == self._arrivals:
            self._wake_after(self._seconds_left())

    async def _send_decided(self) -> None:
        # All in one step, so that no decoded page, which the budget does not count, waits.
        def release(beginning: bytes) -> bytes | None:
            self._allowance -= max(len(beginning), _LEAST_PER_REPARSE)
            length, insertions = parse_with(self._workshop.pages.decided, beginning, self._visit)
            if length <= self._released:
                return None
            part = splice(beginning, insertions, self._released, length)
            self._released_insertions += [i for i in insertions if i[0] >= self._released]
            self._released = length
            self._encoder = self._encoder or Encoder(self._coding)
            return self._encoder.encode(part, last=False)

        part = await self._workshop.on_decoded(self._received(), self._coding, release, whole=False)
        if part is not None:
            if not self.has_started:
                await self._send_head(length=None, changed=True)
            await self._send_body(part, more=True)

    async def _give_up(self, refusal: Unstampable, more: bool) -> None:
        self._note(Rewrite.passed_through(refusal))
        self._passing = Decoder(self._coding)
        if not self.has_started:
            self._encoder = None
            await self._send_start(self._start)
        chunks, self._chunks = self._chunks[::-1], []
        while chunks:
            await self._pass_on(self._passing, chunks.pop(), more or bool(chunks))
        self._free_budget()

    async def _pass_on(self, decoder: Decoder, chunk: bytes, more: bool) -> None:
        if self._encoder is None:
            return await self._send_body(chunk, more)
        if self._exchange.unwanted:
            return
        try:
            for piece in decoder.feed(chunk):
                unsent = piece[self._released :]
                self._released -= len(piece) - len(unsent)
                await self._send_body(self._encoder.encode(unsent, last=False), more=True)
                await asyncio.sleep(0)  # A few coded bytes can hold a great many pieces.
            if not more and not decoder.is_complete:
                raise Undecodable("its coding stops short")
        except Undecodable as error:
            # Left without its end, the response is aborted, and cannot look complete.
            self._exchange.failure = Failure(502, "bad-response", f"a page broke off: {error}")
            self._exchange.unwanted = True
            return
        if not more:
            await self._send_body(self._encoder.encode(b"", last=True), more=False)

    def _received(self) -> bytes:
        self._chunks = [b"".join(self._chunks)]
        return self._chunks[0]

    def _free_budget(self) -> None:
        self._workshop.budget.used -= self._size
        self._size = 0

    def _note(self, rewrite: Rewrite) -> None:
        if 300 <= self._visit.status < 400 and not rewrite.insertions:
            self._exchange.skipped = "redirect"  # No rule is expected to find its form here.
            return
        self._exchange.rewrite = rewrite
        # Each is logged once, and an error page that lacks the form must not use that up.
        if rewrite.findings and (self._visit.status < 400 or rewrite.stamped or rewrite.skipped):
            self._workshop.log_once(rewrite.findings, self._visit)

    async def _send_head(self, *, length: int | None, changed: bool) -> None:
        headers = page_headers(
            self._start["headers"],
            self._response,
            self._workshop.digest,
            length=length,
            changed=changed,
        )
        await self._send_start({**self._start, "headers": headers})

    async def _send_start(self, message: Message) -> None:
        self.has_started = True
        await self._send(message)

    async def _send_body(self, body: bytes, more: bool) -> None:
        for start in range(0, len(body) or 1, _PIECE):
            piece, goes_on = body[start : start + _PIECE], more or start + _PIECE < len(body)
            await self._send({"type": "http.response.body", "body": piece, "more_body": goes_on})
