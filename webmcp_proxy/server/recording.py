"""The outermost ASGI layer of a worker: it dates, logs and counts each response."""

import asyncio
import logging
import time
from collections.abc import Awaitable
from email.utils import formatdate

from cachetools import TTLCache
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from webmcp_proxy.app import Proxy
from webmcp_proxy.proxy.exchange import SCOPE_KEY, Exchange
from webmcp_proxy.proxy.failures import CLIENT_LEFT, Failure, send_error_page
from webmcp_proxy.server.logs import log_request
from webmcp_proxy.server.metrics import Metrics
from webmcp_proxy.server.options import ServerOptions

log = logging.getLogger("webmcp_proxy")

_HEADS = ("http.response.start", "websocket.http.response.start")


class Service:
    def __init__(
        self, proxy: Proxy, app: ASGIApp, options: ServerOptions, metrics: Metrics | None
    ) -> None:
        """`app` is the proxy, or something wrapped around it."""
        self.proxy, self._app, self._options, self._metrics = proxy, app, options, metrics
        # An outage fails every request in the same way. One line a second says as much.
        self._recent_failures: TTLCache[str, None] = TTLCache(maxsize=64, ttl=1)

    def __call__(self, scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        if scope["type"] == "lifespan":
            return self._app(scope, receive, send)
        return self._observe(self._app, scope, receive, send)

    async def refuse(self, scope: Scope, receive: Receive, send: Send) -> None:
        """The app for connections past the cap. A busy worker must not be restarted as dead."""
        namespace = self.proxy.config.paths.namespace
        is_probe = scope["path"] in (f"{namespace}/health", f"{namespace}/ready")
        await self._observe(self._app if is_probe else self._too_busy, scope, receive, send)

    def note_unreadable(self, client: tuple[str, int] | None, status: int) -> None:
        """Log and count what was refused before it could be read as a request."""
        scope: Scope = {"client": client, "method": "-", "path": "-", "headers": []}
        exchange = Exchange(scope, self.proxy.config)
        exchange.failure = Failure(status, "bad-request")
        self._record(exchange, int(status), 0, 0)

    async def _too_busy(self, scope: Scope, receive: Receive, send: Send) -> None:
        exchange = scope[SCOPE_KEY] = Exchange(scope, self.proxy.config)
        exchange.failure = Failure(503, "too-many-connections", "server.max_connections are open")
        await send_error_page(send, 503)

    async def _observe(self, app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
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
                    date = (b"date", formatdate(usegmt=True).encode())
                    message = {**message, "headers": [*headers, date]}
            elif message["type"] == "websocket.accept":
                status = 101
            else:
                size += len(message.get("body", b""))
            return send(message)

        try:
            await app(scope, receive, observed_send)
        except asyncio.CancelledError:  # By the server, as the time for draining runs out.
            if not status and scope["type"] == "http":
                await send_error_page(observed_send, 504)
        finally:
            # A wrapper may answer by itself, or hand the proxy a copy of the scope.
            exchange = scope.get(SCOPE_KEY) or Exchange(scope, self.proxy.config)
            self._record(exchange, status or 500, size, time.perf_counter() - started)

    def _record(self, exchange: Exchange, status: int, size: int, seconds: float) -> None:
        if failure := exchange.failure:
            if failure.status == CLIENT_LEFT:
                status = CLIENT_LEFT
            elif failure.status >= 500 and failure.reason not in self._recent_failures:
                self._recent_failures[failure.reason] = None
                log.error("%d %s: %s", failure.status, failure.reason, failure)
        if self._options.access_log:
            log_request(exchange, status, size, seconds, self._options.log_format)
        if self._metrics:
            self._metrics.count(exchange, status, seconds)
