"""The one module that knows aiohttp's client, and turns its errors into ours.

Requests go straight to aiohttp's connectors. Its session layer adds cookies, redirects and a
retry that we must not have, and takes a tenth of a small request's time.
"""

import asyncio
import os
import socket
import ssl
from collections.abc import AsyncIterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, cast

import aiohttp
from aiohttp.client_proto import ResponseHandler
from multidict import CIMultiDict
from yarl import URL

from webmcp_proxy.config import Origin
from webmcp_proxy.proxy.failures import Failure, origin_silent
from webmcp_proxy.proxy.forward.request_body import Patrol

Response = aiohttp.ClientResponse
Body = bytes | AsyncIterable[bytes] | None
ORIGIN_ERRORS = (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError)

_MAX_HEADER_BYTES = 128 << 10  # Real Content-Security-Policy lines pass aiohttp's 8 kB.
_MAX_HEADERS = 1024
# aiohttp stops reading at twice this. It is what a slow client costs, and most pages fit in it.
_READ_AHEAD = 128 << 10
_AUTO_HEADERS = ("Accept", "Accept-Encoding", "Content-Type", "User-Agent")
_IDEMPOTENT = frozenset(("GET", "HEAD", "OPTIONS", "TRACE", "PUT", "DELETE"))
# Seconds that a connection may have been idle. Apache and Node hang up after 5, Gunicorn after 2.
# What cannot be sent again must not meet a closing connection, so it takes only a recent one.
_ANY, _RECENT, _NEW = 4, 1, 0


class OriginPool:
    """The connections to origins. It outlives config reloads."""

    def __init__(self) -> None:
        self.patrol = Patrol()
        self.in_flight = 0
        self._connectors: dict[int, aiohttp.TCPConnector] = {}
        self._loop: asyncio.AbstractEventLoop | None = None

    def connector(self, max_idle: int, loop: asyncio.AbstractEventLoop) -> aiohttp.TCPConnector:
        if self._loop is not loop:
            self._connectors, self._loop = {}, loop
        if max_idle not in self._connectors:
            reuse: Any = {"keepalive_timeout": max_idle} if max_idle else {"force_close": True}
            connector = self._connectors[max_idle] = aiohttp.TCPConnector(limit=0, **reuse)
            connector._factory = cast(Any, partial(_Handler, loop=loop))
        return self._connectors[max_idle]

    async def close(self) -> None:
        while self._connectors:
            await self._connectors.popitem()[1].close()


class _Stale(Exception):
    """A connection that had been used before died without a byte of the answer."""


class OriginClient:
    """Requests to one config's origin."""

    def __init__(self, origin: Origin, pool: OriginPool) -> None:
        self._pool = pool
        self._timeout = aiohttp.ClientTimeout(
            total=None, connect=origin.connect_timeout, sock_read=origin.read_timeout
        )
        dial = URL(origin.dial_url)
        self._scheme, self._authority = dial.scheme, dial.raw_authority
        self.tls: dict[str, Any] = {}
        if origin.scheme == "https":
            name = URL(origin.base_url).raw_host
            self.tls = {"ssl": origin.tls_context(), "server_hostname": name}

    def url(self, target: str) -> URL:
        # Passed whole as the path, the target is neither normalised nor able to name a host.
        return URL.build(scheme=self._scheme, authority=self._authority, path=target, encoded=True)

    async def request(
        self, method: str, target: str, headers: list[tuple[str, str]], body: Body
    ) -> Response:
        """The caller bounds the wait for an answer."""
        can_resend = method in _IDEMPOTENT and (body is None or isinstance(body, bytes))
        try:
            return await self._send(method, target, headers, body, _ANY if can_resend else _RECENT)
        except _Stale as stale:
            if not can_resend:
                raise as_failure(stale) from None
        return await self._send(method, target, headers, body, _NEW)

    def handshake_session(self, middleware: aiohttp.ClientMiddlewareType) -> aiohttp.ClientSession:
        """For one WebSocket: a client that adds nothing, remembers nothing and decodes nothing."""
        session = aiohttp.ClientSession(
            connector=self._pool.connector(_NEW, asyncio.get_running_loop()),
            connector_owner=False,
            timeout=self._timeout,
            middlewares=[middleware],
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            request_class=_VerbatimRequest,
            max_line_size=_MAX_HEADER_BYTES,
            max_field_size=_MAX_HEADER_BYTES,
            max_headers=_MAX_HEADERS,
        )
        session._retry_connection = False
        return session

    async def _send(
        self, method: str, target: str, headers: list[tuple[str, str]], body: Body, max_idle: int
    ) -> Response:
        loop = asyncio.get_running_loop()
        request = _VerbatimRequest(
            method, self.url(target), headers=headers, data=body, loop=loop, **self.tls
        )
        try:
            connection = await self._pool.connector(max_idle, loop).connect(
                request, [], self._timeout
            )
        except TimeoutError:
            raise aiohttp.ConnectionTimeoutError from None
        handler = cast(_Handler, connection.protocol)
        is_reused, handler.has_spoken = handler.has_spoken, False
        handler.set_response_params(
            skip_payload=method == "HEAD",
            read_until_eof=True,
            auto_decompress=False,
            read_bufsize=_READ_AHEAD,
            max_line_size=_MAX_HEADER_BYTES,
            max_field_size=_MAX_HEADER_BYTES,
            max_headers=_MAX_HEADERS,
        )
        try:
            response: Response = await request.send(connection)
            return await response.start(connection)
        except BaseException as error:
            if request.response:
                request.response.close()
            connection.close()
            if is_reused and not handler.has_spoken and isinstance(error, ORIGIN_ERRORS):
                raise _Stale from error
            raise


def as_failure(error: BaseException) -> Failure:
    """aiohttp's own messages quote URLs and headers, so they are not passed on."""
    if isinstance(error, aiohttp.ConnectionTimeoutError):
        return Failure(504, "connect-timeout", "no connection within origin.connect_timeout")
    if isinstance(error, TimeoutError):
        return origin_silent()
    if isinstance(error, aiohttp.ClientSSLError):
        cause = error.__cause__
        why = cause.verify_message if isinstance(cause, ssl.SSLCertVerificationError) else cause
        return Failure(502, "tls", f"TLS with the origin failed: {why}")
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return Failure(502, "dns", f"cannot resolve {error.host}")
    if isinstance(error, aiohttp.ClientConnectorError):
        why = os.strerror(error.errno) if error.errno else "failed"
        return Failure(502, "connect", f"cannot connect to {error.host}:{error.port}: {why}")
    if isinstance(error, aiohttp.ClientResponseError | aiohttp.http.HttpProcessingError):
        return Failure(502, "bad-response", "the origin's answer is not valid HTTP")
    return Failure(502, "cut-off", "the origin closed the connection before the answer's end")


class _Handler(ResponseHandler):
    """aiohttp takes a reset for the proper end of a body that has no stated length."""

    has_spoken = False
    _was_reset = False

    def data_received(self, data: bytes) -> None:
        # Some origins send bytes past their answer's end. aiohttp would drop an answer that it
        # has not yet handed over along with them, so the head goes first, by itself.
        if not self.has_spoken:
            self.has_spoken = True
            head_end = data.find(b"\r\n\r\n") + 4
            if 4 < head_end < len(data):
                ResponseHandler.data_received(self, data[:head_end])
                data = data[head_end:]
        ResponseHandler.data_received(self, data)

    def eof_received(self) -> None:
        # uvloop reports a reset that comes right behind some data as a plain end.
        if self.transport and (sock := self.transport.get_extra_info("socket")):
            with suppress(OSError):
                self._was_reset = bool(sock.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR))

    def connection_lost(self, exc: BaseException | None) -> None:
        # After a malformed chunk, aiohttp would leave the body's reader waiting.
        has_failed = exc or self._was_reset or self.exception()
        if has_failed and self._payload is not None and not self._payload.is_eof():
            self._payload.set_exception(aiohttp.ClientPayloadError())
        super().connection_lost(exc)

    def close(self) -> None:
        if self.transport and self.transport.get_write_buffer_size() and not self.upgraded:
            return self.abort()  # The rest of an upload that nobody will read.
        super().close()


class _VerbatimRequest(aiohttp.ClientRequest):
    """Sends the headers that it is given, and no others, with the bytes that they came in."""

    _skip_auto_headers = CIMultiDict((name, None) for name in _AUTO_HEADERS)

    def update_headers(self, headers: Any) -> None:
        self.headers = CIMultiDict(headers)

    def update_auto_headers(self, skip_auto_headers: object) -> None:
        pass

    def send(self, conn: Any) -> Any:
        # We hold header bytes as Latin-1, and aiohttp writes UTF-8.
        if not "".join([self.url.raw_path, *self.headers.values()]).isascii():
            conn.protocol.transport = _Latin1Head(conn.protocol)
        return super().send(conn)


class _Latin1Head:
    """Stands in for a transport until the first write, which holds the whole head."""

    def __init__(self, protocol: Any) -> None:
        self._protocol, self._transport = protocol, protocol.transport

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        self._protocol.transport = self._transport
        head, blank_line, body = bytes(data).partition(b"\r\n\r\n")
        self._transport.write(head.decode().encode("latin-1") + blank_line + body)

    def writelines(self, chunks: Sequence[bytes]) -> None:
        self.write(b"".join(chunks))
