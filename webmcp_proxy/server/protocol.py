"""What uvicorn's HTTP layer lacks for a public port: limits, and tolerance of rare requests."""

import asyncio
from collections import deque
from http import HTTPStatus
from typing import Any
from urllib.parse import quote_from_bytes

import httptools
import websockets.http11
from uvicorn.protocols.http import httptools_impl
from uvicorn.protocols.http.h11_impl import H11Protocol
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

from webmcp_proxy.proxy.exchange import OWN_SERVER_KEY
from webmcp_proxy.proxy.resetting import reset_on_close
from webmcp_proxy.server.recording import Recorder

MAX_HEAD_BYTES = 128 << 10  # This is four times what nginx accepts.
_MAX_PIPELINED = 64  # Browsers send none, and load testers 16.

_ASCII = bytes(range(128))
_DISCARD: Any = deque(maxlen=0)

# An origin may answer with any three digits, and uvicorn knows those up to 599.
httptools_impl.STATUS_LINE.update({code: b"HTTP/1.1 %d \r\n" % code for code in range(600, 1000)})
# A handshake's head, which has met our limit already, is parsed again by `websockets`.
websockets.http11.MAX_LINE_LENGTH = websockets.http11.MAX_NUM_HEADERS = MAX_HEAD_BYTES


class _NeedsH11(Exception):
    pass


class _TooManyPipelined(Exception):
    pass


class GuardedProtocol(HttpToolsProtocol):
    reads = drains = 0  # SlowClients watches these counts to see whether a transfer is stuck.
    _between_requests = True
    _in_head = False
    _head = b""
    _bytes_without_body = 0  # This counts the bytes of a head, chunk sizes and trailers.
    _cycle_before_head: object = None
    _running: RequestResponseCycle | None = None  # In a pipeline, `cycle` is the last request.

    def __init__(self, *, recorder: Recorder, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.app_state[OWN_SERVER_KEY] = True
        self._recorder = recorder

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        if len(self.connections) > self._recorder.sites.process.server.max_connections:
            self.app = self._recorder.refuse

    def connection_lost(self, exc: Exception | None) -> None:
        self.cycle = self._running or self.cycle
        self._unset_keepalive_if_required()  # The timer would keep this object in memory.
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        self._bytes_without_body += len(data)
        if self._between_requests:
            self._head, self._cycle_before_head = data, self.cycle
        elif self._in_head:
            self._head += data
        try:
            self.parser.feed_data(data)
        except httptools.HttpParserUpgrade:
            self.handle_websocket_upgrade()
        except httptools.HttpParserError as error:
            self._on_unparsed(error)
        if not self._in_head:
            self._head = b""
        if self._bytes_without_body > MAX_HEAD_BYTES:
            self._reject(HTTPStatus.REQUEST_HEADER_FIELDS_TOO_LARGE)

    def resume_writing(self) -> None:
        self.drains += 1
        super().resume_writing()

    def on_message_begin(self) -> None:
        self._between_requests, self._in_head = False, True
        HttpToolsProtocol.on_message_begin(self)

    def on_headers_complete(self) -> None:
        is_upgrade = self.parser.should_upgrade()
        if is_upgrade and not self._should_upgrade():
            raise _NeedsH11  # httptools would drop the body of, say, an offer of h2c.
        if len(self.pipeline) >= _MAX_PIPELINED:
            raise _TooManyPipelined
        HttpToolsProtocol.on_headers_complete(self)
        self._in_head, self._bytes_without_body = False, 0
        if not is_upgrade:
            # Trailers are discarded: they would join the headers, unchecked by a front server.
            self.headers = _DISCARD
        if self.url.endswith(b"?") and self.scope.get("query_string") == b"":
            self.scope["raw_path"] += b"?"  # ASGI has no other place for an empty query.

    def on_body(self, body: bytes) -> None:
        self.reads += 1
        self._bytes_without_body = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._between_requests = True
        HttpToolsProtocol.on_message_complete(self)

    def _start_asgi_task(self, cycle: RequestResponseCycle, app: Any) -> None:
        self._running = cycle
        cycle.transport = _CoalescingTransport(self.transport, self.loop)  # type: ignore[assignment]
        if cycle.scope["http_version"] == "1.0":
            app = _without_chunks(app, cycle)
        HttpToolsProtocol._start_asgi_task(self, cycle, app)

    def _on_unparsed(self, error: httptools.HttpParserError) -> None:
        """The slower h11 takes over for sound requests that httptools refuses: new methods, say."""
        line, newline, rest = self._head.partition(b"\n")
        is_rare = (
            isinstance(error, httptools.HttpParserInvalidMethodError)
            or isinstance(error.__context__, _NeedsH11)
            or not line.isascii()  # curl sends a URL's accented letters unencoded.
        )
        is_idle = self.cycle is None or self.cycle.response_complete
        if not (
            is_rare
            and self._head[:1].isalpha()
            and is_idle
            and self.cycle is self._cycle_before_head
        ):
            return self._reject(HTTPStatus.BAD_REQUEST)
        self._in_head, self._bytes_without_body = False, 0
        self.connections.discard(self)
        successor = RareRequestProtocol(self.config, self.server_state, self.app_state, self.loop)
        successor.app = self.app
        successor.connection_made(self.transport)
        self.transport.set_protocol(successor)
        successor.data_received(quote_from_bytes(line, _ASCII).encode() + newline + rest)

    def _reject(self, status: HTTPStatus) -> None:
        """End the connection, but never write into an answer that is under way."""
        self._in_head, self._bytes_without_body = False, 0
        running = self._running
        if running and not running.response_complete:
            if not self.cycle.more_body:  # The requests so far are whole, and get their answers.
                self.cycle.keep_alive = False
                self.parser = _DiscardingParser()  # type: ignore[assignment]
                return
            if running.response_started or self.pipeline:
                return self.transport.close()
        else:
            self._recorder.note_unreadable(self.client, status)
        if not self.transport.is_closing():
            line = httptools_impl.STATUS_LINE[status]
            self.transport.write(line + b"content-length: 0\r\nconnection: close\r\n\r\n")
            self.transport.close()


class _CoalescingTransport:
    """Stands in for a response's transport, so that head and body leave in one system call."""

    _head: bytes | None = None

    def __init__(self, transport: asyncio.Transport, loop: asyncio.AbstractEventLoop) -> None:
        self._transport, self._loop = transport, loop

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        head, self._head = self._head, b""
        if head is None:
            self._head = data
            self._loop.call_soon(self._flush)  # A late body must not delay the head.
        elif head:
            self._transport.writelines((head, data))
        else:
            self._transport.write(data)

    def close(self) -> None:
        self._flush()
        self._transport.close()

    def _flush(self) -> None:
        if self._head and not self._transport.is_closing():
            self._transport.write(self._head)
            self._head = b""


class _DiscardingParser:
    def feed_data(self, data: bytes) -> None:
        pass


class RareRequestProtocol(H11Protocol):
    reads = drains = 0

    def data_received(self, data: bytes) -> None:
        self.reads += 1
        super().data_received(data)

    def resume_writing(self) -> None:
        self.drains += 1
        super().resume_writing()

    def connection_lost(self, exc: Exception | None) -> None:
        cycle = self.cycle
        if cycle and cycle.scope["http_version"] == "1.0" and not cycle.response_complete:
            reset_on_close(self.transport, True)
        super().connection_lost(exc)


def _without_chunks(app: Any, cycle: RequestResponseCycle) -> Any:
    """HTTP/1.0 has no chunks. A body of unknown length ends with the connection.

    Only a reset can then tell the client of a cut, so the socket is set to give one, even if
    this process is killed, until the body is whole.
    """
    is_unframed = False

    async def send(message: Any) -> None:
        nonlocal is_unframed
        if message["type"] == "http.response.start":
            if is_unframed := b"content-length" not in dict(message["headers"]):
                cycle.chunked_encoding = False
                reset_on_close(cycle.transport, True)
        elif is_unframed:
            cycle.expected_content_length = len(message.get("body", b""))
            if not message.get("more_body"):
                await cycle.flow.drain()
                reset_on_close(cycle.transport, False)
        await cycle.send(message)

    return lambda scope, receive, _: app(scope, receive, send)
