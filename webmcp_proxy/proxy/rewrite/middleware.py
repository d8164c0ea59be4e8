"""The rewriting layer: ASGI middleware that stamps the pages of any app, ours or yours."""

import re
from collections.abc import Awaitable

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from webmcp_proxy.proxy.exchange import Exchange, exchange_of
from webmcp_proxy.proxy.failures import CLIENT_LEFT, send_error_page
from webmcp_proxy.proxy.headers import (
    HeaderIndex,
    index,
    lowered,
    may_have_body,
    media_type,
    without,
)
from webmcp_proxy.proxy.replaying import replaying
from webmcp_proxy.proxy.rewrite import validators
from webmcp_proxy.proxy.rewrite.codings import narrow_offer
from webmcp_proxy.proxy.rewrite.eligibility import may_be_a_page, page_start, why_not_a_page
from webmcp_proxy.proxy.rewrite.held_page import HeldPage
from webmcp_proxy.proxy.rewrite.page_context import context_of
from webmcp_proxy.proxy.rewrite.site_pages import SitePages

_VALIDATORS = frozenset((b"if-match", b"if-none-match", b"if-range"))
# With these, an app hands the server a file and we would never see its bytes.
_FILE_EXTENSIONS = ("http.response.pathsend", "http.response.zerocopysend")
_MAX_SET_ASIDE = 64 << 10  # Far above any error page.
_HTML_PART = re.compile(rb"^content-type:\s*text/html", re.IGNORECASE | re.MULTILINE)


async def rewrite_pages(
    app: ASGIApp, pages: SitePages, scope: Scope, receive: Receive, send: Send
) -> None:
    exchange = exchange_of(scope)
    exchange.skipped = pages.rewriter.why_not(scope["path"])
    confirmed = None
    if not _VALIDATORS.isdisjoint(exchange.headers):
        # Off our paths no tag of ours is current: its page had stamps that must now go.
        digest = b"" if exchange.skipped else _digest_to_confirm(pages, exchange)
        headers, confirmed = validators.for_origin(
            scope["headers"], exchange.headers, exchange.method, digest
        )
        scope = {**scope, "headers": headers}
    if exchange.skipped:
        return await app(scope, receive, send)

    scope = _stampable(scope, exchange)
    as_it_came = dict(scope)  # A router writes its progress into the scope.
    first = _Responder(scope, exchange, pages, send, confirmed)
    await first.run(app, receive)
    if first.set_aside is not None:
        exchange.unwanted, exchange.failure = False, None
        whole = without(as_it_came["headers"], validators.CONDITIONS | validators.RANGE)
        second = _Responder({**as_it_came, "headers": whole}, exchange, pages, send)
        second.first_answer = first.set_aside
        await second.run(app, replaying(b"", receive))


def _digest_to_confirm(pages: SitePages, exchange: Exchange) -> bytes:
    is_early = pages.early_digest in exchange.headers.get(b"if-none-match", b"")
    return pages.early_digest if is_early else pages.digest


def _stampable(scope: Scope, exchange: Exchange) -> Scope:
    """The request, asking only for forms of an answer that we can read."""
    offer = exchange.headers.get(b"accept-encoding")
    if offer is not None and (narrowed := narrow_offer(offer)) != offer:
        headers = without(scope["headers"], (b"accept-encoding",))
        scope = {**scope, "headers": [*headers, (b"accept-encoding", narrowed)]}
    if extensions := scope.get("extensions"):
        kept = {name: value for name, value in extensions.items() if name not in _FILE_EXTENSIONS}
        scope = {**scope, "extensions": kept}
    return scope


class _Responder:
    """Decides, from the head of one response, what becomes of its body."""

    # A 206, 304 or 416 rests on the origin's bytes, not ours, so a page is asked for again.
    # These are the messages to give after all, if it turns out to be no page.
    set_aside: list[Message] | None = None
    first_answer: list[Message] | None = None  # What the first responder set aside.
    _page: HeldPage | None = None
    _multipart: Message | None = None

    def __init__(
        self,
        scope: Scope,
        exchange: Exchange,
        pages: SitePages,
        send: Send,
        confirmed: HeaderIndex | None = None,
    ) -> None:
        self._scope, self._exchange, self._pages = scope, exchange, pages
        self._send = send
        self._confirmed = confirmed
        self._ignore_no_transform = pages.config.injection.ignore_no_transform

    @property
    def _may_ask_again(self) -> bool:
        exchange = self._exchange
        if self.first_answer is not None or exchange.method not in ("GET", "HEAD"):
            return False
        return not may_have_body(self._scope.get("http_version"), exchange.headers)

    async def run(self, app: ASGIApp, receive: Receive) -> None:
        try:
            await app(self._scope, receive, self._take)
        finally:
            if self._page:
                self._page.close()
        failure = self._exchange.failure
        nothing_sent = self._multipart or (self._page and not self._page.has_started)
        if failure and nothing_sent and failure.status != CLIENT_LEFT:
            self._page = self._multipart = None
            await self.run(lambda _s, _r, send: send_error_page(send, failure.status), receive)

    def _take(self, message: Message) -> Awaitable[None]:
        if message["type"] == "http.response.start":
            return self._take_head(message)
        if self._page and message["type"] == "http.response.body":
            return self._page.feed(message.get("body", b""), message.get("more_body", False))
        if self._multipart:
            return self._take_first_part(self._multipart, message)
        if self.set_aside or self._exchange.unwanted:
            return self._hold_back(message)
        return self._send(message)

    async def _hold_back(self, message: Message) -> None:
        if self.set_aside:
            self.set_aside.append(message)

    async def _take_head(self, start: Message) -> None:
        exchange, status = self._exchange, start["status"]
        headers = start["headers"] = lowered(start.get("headers", ()))
        response = index(headers)
        exchange.skipped = why_not_a_page(response, self._ignore_no_transform)
        if self.first_answer and (exchange.skipped or status != 200):
            exchange.unwanted = True
            for message in self.first_answer:
                await self._send(message)
        elif status == 304:
            await self._take_not_modified(start, response)
        elif status == 206:
            await self._take_partial(start, response)
        elif status == 416 and self._may_hide_a_page(response):
            self.set_aside = [start]
        elif exchange.skipped:
            await self._send(start)
        elif status in (204, 205, 416):
            exchange.skipped = "no-page"
            await self._send(start)
        elif exchange.method == "HEAD":
            exchange.skipped = "head"
            await self._send_as_page(start, response)
        else:
            context = context_of(exchange, status, response)
            self._page = HeldPage(start, response, context, exchange, self._pages, self._send)

    async def _take_not_modified(self, start: Message, response: HeaderIndex) -> None:
        request = self._exchange.headers
        self._exchange.skipped = "not-modified"
        if b"content-type" in response:
            is_page = why_not_a_page(response, self._ignore_no_transform) is None
        else:
            is_page = may_be_a_page(self._scope["path"], request)
        if self._confirmed is not None:
            await self._send_as_page(start, response | self._confirmed)
        elif is_page and request.get(b"if-none-match") == b"*":
            await self._send_as_page(start, response)
        elif is_page and self._may_ask_again:
            self.set_aside = [start]
        else:
            await self._send(start)

    def _may_hide_a_page(self, refusal: HeaderIndex) -> bool:
        length = refusal.get(b"content-length", b"")
        is_small = length.isdigit() and int(length) <= _MAX_SET_ASIDE
        is_page = may_be_a_page(self._scope["path"], self._exchange.headers)
        return is_small and is_page and self._may_ask_again

    async def _take_partial(self, start: Message, response: HeaderIndex) -> None:
        is_page, self._exchange.skipped = not self._exchange.skipped, "partial"
        is_multipart = media_type(response.get(b"content-type", b"")) == b"multipart/byteranges"
        if is_page and self._may_ask_again:
            self._discard()
        elif is_multipart and self._may_ask_again:
            self._multipart = start
        else:
            await self._send(start)

    async def _take_first_part(self, start: Message, message: Message) -> None:
        """Only the head of its first part tells what a multipart answer is made of."""
        self._multipart = None
        if _HTML_PART.search(message.get("body", b"")[:1024].lstrip().partition(b"\r\n\r\n")[0]):
            return self._discard()
        await self._send(start)
        await self._send(message)

    def _discard(self) -> None:
        self.set_aside = []
        self._exchange.unwanted = True

    async def _send_as_page(self, start: Message, response: HeaderIndex) -> None:
        digest = _digest_to_confirm(self._pages, self._exchange)
        await self._send(page_start(start, response, digest, length=None, changed=True))
