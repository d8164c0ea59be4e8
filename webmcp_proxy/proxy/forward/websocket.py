"""Relaying a WebSocket. The origin is asked first, so that its refusal reaches the client."""

import asyncio
from contextlib import suppress

from starlette.types import Receive, Scope, Send
from websockets.asyncio.connection import Connection
from websockets.exceptions import ConnectionClosed
from websockets.protocol import CLIENT, Protocol
from websockets.utils import accept_key, generate_key

from webmcp_proxy.proxy.failures import Failure
from webmcp_proxy.proxy.forward.connection import OriginConnection
from webmcp_proxy.proxy.forward.timeouts import Timeouts
from webmcp_proxy.proxy.headers import HeaderIndex, Headers, index, without

MAX_MESSAGE_BYTES = 16 << 20
_MAX_REFUSAL_BYTES = 1 << 20
_CLOSING_SECONDS = 10
_NORMAL, _GOING_AWAY, _NO_CODE, _INTERNAL_ERROR = 1000, 1001, 1005, 1011
_SUBPROTOCOL = b"sec-websocket-protocol"
# Each hop negotiates these for itself.
_HANDSHAKE = frozenset(
    b"sec-websocket-key sec-websocket-version sec-websocket-extensions sec-websocket-protocol"
    b" sec-websocket-accept content-length".split()
)


def handshake(headers: Headers, scope: Scope) -> Headers:
    """The request's headers, with a handshake of our own."""
    ours = {
        b"connection": "Upgrade",
        b"upgrade": "websocket",
        b"sec-websocket-version": "13",
        b"sec-websocket-key": generate_key(),
        _SUBPROTOCOL: ", ".join(scope.get("subprotocols", ())),
    }
    return without(headers, _HANDSHAKE) + [(n, v.encode()) for n, v in ours.items() if v]


async def relay_websocket(
    connection: OriginConnection,
    asked: Headers,
    answered: Headers,
    timeouts: Timeouts,
    receive: Receive,
    send: Send,
) -> None:
    headers = without(answered, _HANDSHAKE)
    if connection.answer.status != 101:
        body = await _refusal(connection)
        headers.append((b"content-length", b"%d" % len(body)))
        start = {"status": connection.answer.status, "headers": headers}
        await send({"type": "websocket.http.response.start", **start})
        return await send({"type": "websocket.http.response.body", "body": body})
    timeouts.stop()
    subprotocol = _agreed_subprotocol(index(asked), index(answered))
    origin = Connection(Protocol(CLIENT, max_size=MAX_MESSAGE_BYTES), max_queue=1)
    connection.hand_over_to(origin)
    await receive()  # websocket.connect
    await send({"type": "websocket.accept", "subprotocol": subprotocol, "headers": headers})
    upward = asyncio.create_task(_to_origin(origin, receive, timeouts.origin_timeout))
    try:
        with suppress(OSError, RuntimeError):  # How servers say that the client has gone.
            await _to_client(origin, send)
        await asyncio.wait([upward], timeout=_CLOSING_SECONDS)  # It passes on the client's close.
    finally:
        upward.cancel()


async def _refusal(connection: OriginConnection) -> bytes:
    body = bytearray()
    while len(body) < _MAX_REFUSAL_BYTES:
        body += await connection.read_body()
        if connection.answer.is_whole:
            return bytes(body)
    raise Failure(502, "bad-response", "the origin's refusal of a WebSocket is too large")


def _agreed_subprotocol(asked: HeaderIndex, answered: HeaderIndex) -> str | None:
    expected = accept_key(asked[b"sec-websocket-key"].decode()).encode()
    if answered.get(b"sec-websocket-accept") != expected or b"sec-websocket-extensions" in answered:
        raise Failure(502, "bad-response", "the origin's WebSocket handshake is not valid")
    chosen = answered.get(_SUBPROTOCOL)
    if chosen and chosen not in asked.get(_SUBPROTOCOL, b"").split(b", "):
        raise Failure(502, "bad-response", "the origin chose a subprotocol not on offer")
    return chosen.decode() if chosen else None


async def _to_origin(origin: Connection, receive: Receive, seconds: float) -> None:
    try:
        while (message := await receive())["type"] == "websocket.receive":
            text = message.get("text")
            async with asyncio.timeout(seconds):
                await origin.send(message["bytes"] if text is None else text)
        code = _sendable(message.get("code"), _GOING_AWAY)
        async with asyncio.timeout(seconds):
            await origin.close(code, message.get("reason") or "")
    except ConnectionClosed:
        pass  # The other direction sees the same end.
    except TimeoutError:
        origin.transport.abort()  # The origin has stopped reading.


async def _to_client(origin: Connection, send: Send) -> None:
    try:
        while True:
            data = await origin.recv()
            await send(
                {"type": "websocket.send", "text" if isinstance(data, str) else "bytes": data}
            )
    except ConnectionClosed as end:
        code, reason = (end.rcvd.code, end.rcvd.reason) if end.rcvd else (None, "")
    code = _sendable(code, _INTERNAL_ERROR)
    await send({"type": "websocket.close", "code": code, "reason": reason})


def _sendable(code: int | None, otherwise: int) -> int:
    """1005 and 1006 report a missing code and a lost connection, and may not go on the wire."""
    if code == _NO_CODE:
        return _NORMAL
    return otherwise if code in (1006, 1015) else code or otherwise
