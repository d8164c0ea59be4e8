"""An ASGI app that relays each request to the origin, and streams its answer back."""

from starlette.types import Receive, Scope, Send

from webmcp_proxy.config import Config, Origin
from webmcp_proxy.proxy.client_watch import ClientWatch, may_have_body
from webmcp_proxy.proxy.exchange import Exchange, exchange_of
from webmcp_proxy.proxy.failures import CLIENT_LEFT, Failure, send_error_page
from webmcp_proxy.proxy.forwarding import HeaderPolicy
from webmcp_proxy.proxy.origin_client import (
    ORIGIN_ERRORS,
    OriginClient,
    OriginPool,
    Response,
    allow_silence,
    as_failure,
)
from webmcp_proxy.proxy.websocket import relay_websocket


class Forwarder:
    def __init__(self, config: Config, origin: Origin, pool: OriginPool) -> None:
        self._config, self._origin, self._pool = config, origin, pool
        self._client = OriginClient(origin, pool)
        self._policy = HeaderPolicy(origin)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        exchange = exchange_of(scope)
        response = None
        self._pool.in_flight += 1
        try:
            self._policy.check(exchange)
            if self._pool.in_flight > self._origin.max_connections:
                raise Failure(503, "pool-full", "origin.max_connections requests are in flight")
            if scope["type"] == "websocket":
                return await relay_websocket(scope, receive, send, self._client, self._policy)
            with ClientWatch(receive, self._config, self._origin.read_timeout) as watch:
                response = await self._ask(scope, exchange, watch)
                await self._relay(response, exchange, send, watch)
        except (Failure, *ORIGIN_ERRORS) as error:
            failure = exchange.failure = error if isinstance(error, Failure) else as_failure(error)
            # Once the head has left, returning without the body's end aborts the connection.
            if response is None and failure.status != CLIENT_LEFT:
                kind = "websocket.http" if scope["type"] == "websocket" else "http"
                await send_error_page(send, failure.status, kind)
        finally:
            self._pool.in_flight -= 1
            if response is not None:
                response.close()  # A connection whose answer was read is back in the pool by now.

    async def _ask(self, scope: Scope, exchange: Exchange, watch: ClientWatch) -> Response:
        body = None
        if may_have_body(scope, exchange.headers):
            body = await watch.body()
        else:
            watch.start()
        headers = self._policy.to_origin(scope["headers"], exchange)
        response = await self._client.request(exchange.method, exchange.target, headers, body)
        if response.status == 101:
            response.close()
            raise Failure(502, "bad-response", "the origin switched protocols unasked")
        return response

    async def _relay(
        self, response: Response, exchange: Exchange, send: Send, watch: ClientWatch
    ) -> None:
        content = response.content
        headers = self._policy.to_client(response.status, response.raw_headers, exchange)
        if not content.is_eof() and response.content_type == "text/event-stream":
            allow_silence(response, self._origin.stream_timeout)
        await send({"type": "http.response.start", "status": response.status, "headers": headers})
        more = True
        while more and not exchange.unwanted:
            chunk = await content.readany()
            more = not content.at_eof()
            if not more:
                watch.stop()
            await send({"type": "http.response.body", "body": chunk, "more_body": more})
