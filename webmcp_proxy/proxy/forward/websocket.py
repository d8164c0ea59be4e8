"""Relaying a WebSocket. The origin is asked first, so that its refusal reaches the client."""

import asyncio
from contextlib import suppress

import aiohttp
from starlette.types import Receive, Scope, Send

from webmcp_proxy.proxy.exchange import exchange_of
from webmcp_proxy.proxy.failures import Failure
from webmcp_proxy.proxy.forward.header_policy import HeaderPolicy
from webmcp_proxy.proxy.forward.origin_client import OriginClient
from webmcp_proxy.proxy.headers import Headers, without

MAX_MESSAGE_BYTES = 16 << 20
_MAX_REFUSAL_BYTES = 1 << 20
_CLOSING_SECONDS = 10
_GOING_AWAY, _INTERNAL_ERROR = 1001, 1011
# Each hop negotiates these for itself.
_HANDSHAKE = frozenset(
    b"sec-websocket-key sec-websocket-version sec-websocket-extensions sec-websocket-protocol"
    b" sec-websocket-accept content-length".split()
)


class _Refused(Exception):
    def __init__(self, body: bytes) -> None:
        self.body = body


class _Handshake:
    """A client middleware that keeps the origin's answer, and stops a redirect being followed."""

    response: aiohttp.ClientResponse

    async def __call__(
        self, request: aiohttp.ClientRequest, handler: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        self.response = await handler(request)
        if self.response.status == 101:
            return self.response
        try:
            body = await self.response.content.readexactly(_MAX_REFUSAL_BYTES)
        except asyncio.IncompleteReadError as whole:
            raise _Refused(whole.partial) from None
        finally:
            self.response.close()
        raise Failure(502, "bad-response", f"a refused handshake has over {len(body)} bytes")


async def relay_websocket(
    scope: Scope, receive: Receive, send: Send, client: OriginClient, policy: HeaderPolicy
) -> None:
    exchange = exchange_of(scope)
    handshake = _Handshake()

    def answered_headers() -> Headers:
        answer = handshake.response
        return without(policy.to_client(answer.status, answer.raw_headers, exchange), _HANDSHAKE)

    await receive()  # websocket.connect
    async with client.handshake_session(handshake) as session:
        try:
            origin = await session.ws_connect(
                client.url(exchange.target),
                headers=policy.to_origin(without(scope["headers"], _HANDSHAKE), exchange),
                protocols=scope.get("subprotocols", ()),
                max_msg_size=MAX_MESSAGE_BYTES,
                **client.tls,
            )
        except _Refused as refusal:
            headers = [*answered_headers(), (b"content-length", b"%d" % len(refusal.body))]
            start = {"status": handshake.response.status, "headers": headers}
            await send({"type": "websocket.http.response.start", **start})
            await send({"type": "websocket.http.response.body", "body": refusal.body})
            return
        async with origin:
            if origin.protocol != handshake.response.headers.get("sec-websocket-protocol"):
                raise Failure(502, "bad-response", "the origin chose a subprotocol not on offer")
            accept = {"subprotocol": origin.protocol, "headers": answered_headers()}
            await send({"type": "websocket.accept", **accept})
            await _pump(origin, receive, send)


async def _pump(origin: aiohttp.ClientWebSocketResponse, receive: Receive, send: Send) -> None:
    upward = asyncio.create_task(_to_origin(origin, receive))
    try:
        with suppress(OSError, RuntimeError):  # How servers say that the client has gone.
            await _to_client(origin, send)
        await asyncio.wait([upward], timeout=_CLOSING_SECONDS)  # It passes on the client's close.
    finally:
        upward.cancel()


async def _to_origin(origin: aiohttp.ClientWebSocketResponse, receive: Receive) -> None:
    with suppress(aiohttp.ClientError, OSError):  # The other direction sees the same end.
        while (message := await receive())["type"] == "websocket.receive":
            if message.get("text") is not None:
                await origin.send_str(message["text"])
            else:
                await origin.send_bytes(message["bytes"])
        reason = (message.get("reason") or "").encode()
        await origin.close(code=_sendable(message.get("code"), _GOING_AWAY), message=reason)


async def _to_client(origin: aiohttp.ClientWebSocketResponse, send: Send) -> None:
    while True:
        message = await origin.receive()
        if message.type is aiohttp.WSMsgType.TEXT:
            await send({"type": "websocket.send", "text": message.data})
        elif message.type is aiohttp.WSMsgType.BINARY:
            await send({"type": "websocket.send", "bytes": message.data})
        else:
            code = _sendable(origin.close_code, _INTERNAL_ERROR)
            await send({"type": "websocket.close", "code": code, "reason": message.extra or ""})
            return


def _sendable(code: int | None, otherwise: int) -> int:
    """1005 and 1006 report a missing code and a lost connection, and may not go on the wire."""
    if code in (0, 1005):
        return 1000
    return otherwise if code in (None, 1006, 1015) else code or otherwise
