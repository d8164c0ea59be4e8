"""The outermost ASGI layer of a worker: it picks the site, and logs and counts each response."""

import asyncio
import logging
import os
import re
import time
from collections.abc import Awaitable
from email.utils import formatdate
from functools import lru_cache

from cachetools import TTLCache
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from webmcp_proxy.proxy.exchange import SCOPE_KEY, Exchange
from webmcp_proxy.proxy.failures import CLIENT_LEFT, Failure, send_error_page
from webmcp_proxy.server.logs import Log, current_site
from webmcp_proxy.server.metrics import Metrics, name_in_calls
from webmcp_proxy.server.sites import ServedSite, Sites

log = logging.getLogger("webmcp_proxy")

_HEADS = ("http.response.start", "websocket.http.response.start")
_PLAIN_ID = re.compile(rb"[!-~]{1,200}")


class Recorder:
    def __init__(self, sites: Sites, log: Log, metrics: Metrics | None, access_log: bool) -> None:
        self.sites, self._log, self._metrics, self._access_log = sites, log, metrics, access_log
        # An outage fails every request in the same way. One line a second says as much.
        self._recent_failures: TTLCache[tuple[str, str], None] = TTLCache(maxsize=1024, ttl=1)

    def __call__(self, scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        site = self.sites.choose(scope)
        if scope["type"] == "lifespan":
            return site.app(scope, receive, send)
        return self._observe(site, site.app, scope, receive, send)

    async def refuse(self, scope: Scope, receive: Receive, send: Send) -> None:
        """The app for connections past the cap. A busy worker must not be restarted as dead."""
        site = self.sites.choose(scope)
        namespace = site.config.paths.namespace
        is_probe = scope["path"] in (f"{namespace}/health", f"{namespace}/ready")
        await self._observe(site, site.app if is_probe else self._too_busy, scope, receive, send)

    def note_unreadable(self, client: tuple[str, int] | None, status: int) -> None:
        """Log and count what was refused before it could be read as a request."""
        scope: Scope = {"client": client, "method": "-", "path": "-", "headers": []}
        exchange = Exchange(scope, self.sites.process)
        exchange.failure = Failure(status, "bad-request")
        self._record(exchange, self.sites.choose(scope), int(status), 0, 0)

    async def _too_busy(self, scope: Scope, receive: Receive, send: Send) -> None:
        exchange = scope[SCOPE_KEY] = Exchange(scope, self.sites.process)
        exchange.failure = Failure(503, "too-many-connections", "server.max_connections are open")
        await send_error_page(send, 503)

    async def _observe(
        self, site: ServedSite, app: ASGIApp, scope: Scope, receive: Receive, send: Send
    ) -> None:
        started = time.perf_counter()
        status = size = 0

        def observed_send(message: Message) -> Awaitable[None]:
            nonlocal status, size
            if message["type"] in _HEADS:
                status = message["status"]
                headers = message.get("headers", [])
                for name, _ in headers:
                    if name == b"date":
                        break
                else:
                    message = {**message, "headers": [*headers, _date(int(time.time()))]}
            elif message["type"] == "websocket.accept":
                status = 101
            else:
                size += len(message.get("body", b""))
            return send(message)

        if site.name:
            current_site.set(site.name)  # Each request is a task, with a context of its own.
        site.requests += 1
        try:
            await app(scope, receive, observed_send)
        except asyncio.CancelledError:  # The server cancels it when draining has run out of time.
            if not status and scope["type"] == "http":
                await send_error_page(observed_send, 504)
        finally:
            site.requests -= 1
            # A wrapper may answer by itself, or hand the proxy a copy of the scope.
            exchange = scope.get(SCOPE_KEY) or Exchange(scope, self.sites.process)
            seconds = time.perf_counter() - started
            self._record(exchange, site, status or 500, size, seconds)

    def _record(
        self, exchange: Exchange, site: ServedSite, status: int, size: int, seconds: float
    ) -> None:
        request_id = _request_id(exchange) if self._access_log or exchange.failure else ""
        if failure := exchange.failure:
            if failure.status == CLIENT_LEFT:
                status = CLIENT_LEFT
            elif failure.status >= 500 and (site.name, failure.reason) not in self._recent_failures:
                self._recent_failures[site.name, failure.reason] = None
                log.error("%d %s: %s (id=%s)", failure.status, failure.reason, failure, request_id)
        if exchange.call and site.config.features.count_calls:
            call = (name_in_calls(site.name, site.config), *exchange.call)
            self._log.call(*call)
            if self._metrics:
                self._metrics.count_call(*call)
        if self._access_log:
            self._log.request(exchange, site.name, request_id, status, size, seconds)
        if self._metrics:
            self._metrics.count_request(exchange, site.name, status, seconds)


@lru_cache(maxsize=1)
def _date(second: int) -> tuple[bytes, bytes]:
    return b"date", formatdate(second, usegmt=True).encode()


def _request_id(exchange: Exchange) -> str:
    """A front server's own, which the origin gets too, joins the logs of all three."""
    given = exchange.headers.get(b"x-request-id", b"")
    return given.decode() if _PLAIN_ID.fullmatch(given) else os.urandom(8).hex()
