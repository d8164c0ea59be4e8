"""An ASGI app that relays each request to the origin, and streams its answer back."""

import re

from starlette.types import Receive, Scope, Send

from webmcp_proxy.config import Config, Origin
from webmcp_proxy.proxy.exchange import Exchange, exchange_of
from webmcp_proxy.proxy.failures import CLIENT_LEFT, Failure, send_error_page
from webmcp_proxy.proxy.forward.header_policy import HeaderPolicy
from webmcp_proxy.proxy.forward.origin_client import (
    ORIGIN_ERRORS,
    OriginClient,
    OriginPool,
    Response,
    as_failure,
)
from webmcp_proxy.proxy.forward.request_body import Watch
from webmcp_proxy.proxy.forward.websocket import relay_websocket
from webmcp_proxy.proxy.headers import may_have_body

_TRANSFER_CODING = re.compile("gzip|deflate|compress", re.IGNORECASE)


class Forwarder:
    def __init__(self, config: Config, origin: Origin, pool: OriginPool) -> None:
        self._config, self._origin, self._pool = config, origin, pool
        self._client = OriginClient(origin, pool)
        self._policy = HeaderPolicy(origin)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        exchange, pool = exchange_of(scope), self._pool
        response = None
        pool.in_flight += 1
        try:
            self._policy.check(exchange, scope.get("http_version"))
            if pool.in_flight > self._origin.max_connections:
                raise Failure(503, "pool-full", "origin.max_connections requests are in flight")
            if scope["type"] == "websocket":
                return await relay_websocket(scope, receive, send, self._client, self._policy)
            with Watch(receive, pool.patrol, self._origin.read_timeout) as watch:
                response = await self._ask(scope, exchange, watch)
                await self._relay(response, exchange, send, watch)
        except (Failure, *ORIGIN_ERRORS) as error:
            failure = exchange.failure = error if isinstance(error, Failure) else as_failure(error)
            # The exchange outlives the request's frames, and must not form a cycle with them.
            failure.__traceback__ = failure.__context__ = None
            # Once the head has left, returning without the body's end aborts the connection.
            if response is None and failure.status != CLIENT_LEFT:
                kind = "websocket.http" if scope["type"] == "websocket" else "http"
                await send_error_page(send, failure.status, kind)
        finally:
            pool.in_flight -= 1
            if response is not None and not response.closed:
                response.close()  # A connection whose answer was read is back in the pool by now.

    async def _ask(self, scope: Scope, exchange: Exchange, watch: Watch) -> Response:
        body = None
        if may_have_body(scope.get("http_version"), exchange.headers):
            body = await watch.body(self._config.server.client_timeout)
        else:
            watch.await_answer()
        headers = self._policy.to_origin(scope["headers"], exchange)
        response = await self._client.request(exchange.method, exchange.target, headers, body)
        if failure := _why_unusable(response):
            response.close()
            raise failure
        return response

    async def _relay(
        self, response: Response, exchange: Exchange, send: Send, watch: Watch
    ) -> None:
        content = response.content
        headers = self._policy.to_client(response.status, response.raw_headers, exchange)
        silence = self._origin.read_timeout
        if not content.is_eof() and response.content_type == "text/event-stream":
            silence = self._origin.stream_timeout
        watch.allow_any_wait()  # For the client, whose stalls are the server's to notice.
        await send({"type": "http.response.start", "status": response.status, "headers": headers})
        more = True
        while more and not exchange.unwanted:
            watch.allow(silence)
            chunk = await content.readany()
            more = not content.at_eof()
            if more:
                watch.allow_any_wait()
            else:
                watch.stop()
            await send({"type": "http.response.body", "body": chunk, "more_body": more})


def _why_unusable(response: Response) -> Failure | None:
    if response.status < 200:
        return Failure(502, "bad-response", f"the origin answered {response.status} unasked")
    if _TRANSFER_CODING.search(response.headers.get("transfer-encoding", "")):
        return Failure(502, "bad-response", "the origin used a transfer coding unasked")
    error = response.content.exception()
    return as_failure(error) if error else None
