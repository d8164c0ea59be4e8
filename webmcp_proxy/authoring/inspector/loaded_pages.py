"""The pages that the browser has loaded, as the origin sent them.

Asking for one again could repeat what it did, or renew the token that its form holds.
"""

import threading

from cachetools import LRUCache
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from webmcp_proxy.app import Proxy
from webmcp_proxy.authoring.pages import Page, Unavailable
from webmcp_proxy.proxy.exchange import Exchange, exchange_of
from webmcp_proxy.proxy.headers import index, lowered
from webmcp_proxy.proxy.rewrite import codings
from webmcp_proxy.proxy.rewrite.eligibility import coding_of, may_be_a_page, why_not_a_page
from webmcp_proxy.proxy.rewrite.page_context import context_of

_MOST_PAGES = 32  # A page may have many frames, and the person other tabs.


class LoadedPages:
    def __init__(self, proxy: Proxy) -> None:
        self._proxy = proxy
        self._pages: LRUCache[str, Page | Unavailable] = LRUCache(_MOST_PAGES)
        self._lock = threading.Lock()
        proxy.wrap_site(self._watch)

    def at(self, url: str) -> Page | None:
        """None if a script went to the address without loading a page. Raises Unavailable."""
        with self._lock:
            page = self._pages.get(url)
        if isinstance(page, Unavailable):
            raise page
        return page

    async def _watch(self, site: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
        exchange, config = exchange_of(scope), self._proxy.config
        url, limit = config.require_origin().base_url + exchange.target, self._limit
        if scope["type"] != "http" or not self._is_wanted(url, scope["path"], exchange):
            return await site(scope, receive, send)
        start: Message = {}
        body = bytearray()

        async def send_noting(message: Message) -> None:
            if message["type"] == "http.response.start":
                start.update(message, headers=index(lowered(message["headers"])))
            elif len(body) <= limit:
                body.extend(message.get("body", b""))
                if not message.get("more_body") or len(body) > limit:
                    self._note(url, exchange, start, bytes(body))
            await send(message)

        await site(scope, receive, send_noting)

    @property
    def _limit(self) -> int:
        return self._proxy.config.injection.max_page_bytes

    def _is_wanted(self, url: str, path: str, exchange: Exchange) -> bool:
        """A script may fetch the next page, as Turbo does, but also a mere part of this one."""
        if exchange.headers.get(b"sec-fetch-dest") == b"empty":
            is_new = exchange.method == "GET" and url not in self._pages
            return is_new and b"text/html" in exchange.headers.get(b"accept", b"")
        return exchange.method != "HEAD" and may_be_a_page(path, exchange.headers)

    def _note(self, url: str, exchange: Exchange, start: Message, body: bytes) -> None:
        with self._lock:
            self._pages.pop(url, None)
            if not 300 <= start["status"] < 400:
                try:
                    self._pages[url] = self._as_page(url, exchange, start, body)
                except codings.Undecodable as error:
                    self._pages[url] = Unavailable(url, f"cannot be read, as {error}")

    def _as_page(
        self, url: str, exchange: Exchange, start: Message, body: bytes
    ) -> Page | Unavailable:
        headers = {b"content-type": b""} | start["headers"]
        if exchange.failure:
            return Unavailable(url, f"the site did not answer properly: {exchange.failure}")
        skipped = why_not_a_page(headers, self._proxy.config.injection.ignore_no_transform)
        if skipped in ("not-html", "unknown-coding"):
            body = b""
        elif (decoded := codings.decode(body, coding_of(headers), self._limit)) is None:
            return Unavailable(url, f"is larger than injection.max_page_bytes ({self._limit})")
        else:
            body = decoded
        # That the site refused a form is no fault of the page that says so.
        status = start["status"] if exchange.method == "GET" else 200
        context = context_of(exchange, status, headers)
        site = url.removesuffix(exchange.target)
        return Page(url, body, context._replace(origin=site), headers, skipped)
