"""What uvicorn's HTTP layer lacks for a public port: limits, and tolerance of rare requests."""

import asyncio
from typing import Any
from urllib.parse import quote_from_bytes

import httptools
from uvicorn.protocols.http import httptools_impl
from uvicorn.protocols.http.h11_impl import H11Protocol
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from webmcp_proxy.config import Server
from webmcp_proxy.server.service import Service

MAX_HEAD_BYTES = 128 << 10  # Four times what nginx accepts.

_TOO_LARGE = b"HTTP/1.1 431 Request Header Fields Too Large\r\n"
_EMPTY_AND_CLOSE = b"content-length: 0\r\nconnection: close\r\n\r\n"
_ASCII = bytes(range(128))

# An origin may answer with any three digits, and uvicorn knows those up to 599.
httptools_impl.STATUS_LINE.update({code: b"HTTP/1.1 %d \r\n" % code for code in range(600, 1000)})


class _NeedsH11(Exception):
    pass


class GuardedProtocol(HttpToolsProtocol):
    def __init__(self, *, service: Service, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.drains = 0  # Tells a download that moves from one that is stuck at the same level.
        self._service = service
        self._between_requests = True
        self._in_head = False
        self._head = b""
        self._cycle_before_head: object = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        if len(self.connections) > self._service.proxy.config.server.max_connections:
            self.app = self._service.refuse

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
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
        elif len(self._head) > MAX_HEAD_BYTES and not self.transport.is_closing():
            self.transport.write(_TOO_LARGE + _EMPTY_AND_CLOSE)
            self.transport.close()

    def resume_writing(self) -> None:
        self.drains += 1
        super().resume_writing()

    def on_message_begin(self) -> None:
        self._between_requests, self._in_head = False, True
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        if self.parser.should_upgrade() and not self._should_upgrade():
            raise _NeedsH11  # httptools would drop the body of, say, an offer of h2c.
        self._in_head = False
        url = self.url
        if not url.isascii():
            path, mark, query = url.partition(b"?")
            self.url = quote_from_bytes(path, _ASCII).encode() + mark + query
        super().on_headers_complete()
        if url.endswith(b"?") and self.scope.get("query_string") == b"":
            self.scope["raw_path"] += b"?"  # ASGI has no other place for an empty query.

    def on_message_complete(self) -> None:
        self._between_requests = True
        super().on_message_complete()

    def _on_unparsed(self, error: httptools.HttpParserError) -> None:
        """httptools knows a fixed list of methods. The slower h11 takes over for the others."""
        is_rare = isinstance(error, httptools.HttpParserInvalidMethodError) or isinstance(
            error.__context__, _NeedsH11
        )
        is_idle = self.cycle is None or self.cycle.response_complete
        self._in_head = False
        if not (is_rare and is_idle and self.cycle is self._cycle_before_head):
            return self.send_400_response("Invalid HTTP request received.")
        self.connections.discard(self)
        successor = H11Protocol(self.config, self.server_state, self.app_state, self.loop)
        successor.app = self.app
        successor.connection_made(self.transport)
        self.transport.set_protocol(successor)
        successor.data_received(self._head)


class SlowClients:
    """Closes connections that stall. A regular look costs less than a timer per request."""

    def __init__(self) -> None:
        self._stalls: dict[object, tuple[object, float]] = {}

    def sweep(self, connections: set[Any], limits: Server, now: float) -> None:
        earlier, self._stalls = self._stalls, {}
        for connection in list(connections):
            if not isinstance(connection, HttpToolsProtocol | H11Protocol):
                continue  # WebSockets are watched by their pings.
            cycle = connection.cycle
            is_idle = cycle is None or cycle.response_complete
            if unsent := connection.transport.get_write_buffer_size():
                drains = getattr(connection, "drains", 0)
                state, limit = (cycle, unsent, drains), limits.client_timeout
            elif is_idle and connection.timeout_keep_alive_task is None:
                state, limit = (cycle, 0, 0), limits.header_timeout
            else:
                continue
            before, since = earlier.get(connection, (None, now))
            self._stalls[connection] = state, since if state == before else now
            if state == before and now - since >= limit:
                connection.transport.abort()
