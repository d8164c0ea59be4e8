"""One connection to the origin. This is the only module that knows aiohttp.

aiohttp dials, parses answers and streams bodies. Its session and its pool are left out: they add
cookies, redirects and a retry, and would hand one visitor what the origin sent for another.
"""

import asyncio
import os
import re
import socket
import ssl
import time
from collections.abc import AsyncIterator, Callable, Hashable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, cast

import aiohttp
from aiohttp.client_proto import ResponseHandler
from aiohttp.http import HttpProcessingError, StreamWriter
from yarl import URL

from webmcp_proxy.config import Origin
from webmcp_proxy.proxy.failures import Failure
from webmcp_proxy.proxy.forward.request_body import Body
from webmcp_proxy.proxy.headers import Headers

AnswerBody = aiohttp.StreamReader
ORIGIN_ERRORS = (aiohttp.ClientError, HttpProcessingError, OSError)

_MAX_HEADER_BYTES = 128 << 10  # Real Content-Security-Policy lines pass aiohttp's 8 kB.
_MAX_HEADERS = 1024
# aiohttp stops reading at twice this. It is what a slow client costs, and most pages fit in it.
_READ_AHEAD = 100 << 10
_STATED_LENGTH = re.compile(rb"HTTP/1\.1 200 (?:.*\n)+?(?i:content-length): (\d{1,15})\r")


class OriginConnection(ResponseHandler):
    """Carries one request at a time. `end` must follow, however it closes."""

    status = 0  # Until the head of the answer has been read.
    headers: Sequence[tuple[bytes, bytes]] = ()
    body: AnswerBody = aiohttp.EMPTY_PAYLOAD
    has_spoken = False  # Whether any byte of this request's answer has come.
    idle_since = 0.0
    owner: Hashable | None = None  # The client that logged in on it.
    _past_upgrade = b""
    _upload: asyncio.Task[bool] | None = None
    _is_head = _was_reset = False

    # These are set once it is connected.
    origin: Origin
    opened_at: float
    on_stray_bytes: Callable[[bytes], None]
    end: Callable[[], None]

    def send_request(self, method: str, target: str, headers: Headers, body: Body) -> None:
        """`headers` say how the body is framed."""
        lines = [f"{method} {target} HTTP/1.1".encode("latin-1"), *map(b": ".join, headers)]
        head = b"\r\n".join(lines)
        if not head.count(b"\r") == head.count(b"\n") == len(headers) or " " in target:
            raise Failure(400, "bad-request", "the target or a header breaks its line")
        if self.transport is None or self.transport.is_closing():
            raise aiohttp.ServerDisconnectedError
        self.status, self._upload, self._is_head = 0, None, method == "HEAD"
        self.set_response_params(
            skip_payload=self._is_head,
            read_until_eof=True,
            auto_decompress=False,
            read_bufsize=_READ_AHEAD,
            max_line_size=_MAX_HEADER_BYTES,
            max_field_size=_MAX_HEADER_BYTES,
            max_headers=_MAX_HEADERS,
        )
        if isinstance(body, bytes):
            return self.transport.write(head + b"\r\n\r\n" + body)
        self.transport.write(head + b"\r\n\r\n")
        # In a task, because the answer may come before the upload's end.
        is_chunked = (b"transfer-encoding", b"chunked") in headers
        self._upload = asyncio.create_task(self._send_stream(body, is_chunked))

    async def read_head(self) -> None:
        message, body = await self.read()
        while 100 <= message.code < 200 and message.code != 101:
            message, body = await self.read()
        self.status, self.headers, self.body = message.code, message.raw_headers, body
        if error := body.exception():
            raise error

    def is_reusable(self) -> bool:
        if len(self):  # The queue of answers.
            self.on_stray_bytes(b"HTTP/")
        upload = self._upload
        is_sent = upload is None or (upload.done() and not upload.cancelled() and upload.result())
        return is_sent and not self.should_close and self.is_connected()

    def hand_over_to(self, protocol: asyncio.Protocol) -> None:
        """After a 101."""
        if self.transport is None:
            raise aiohttp.ServerDisconnectedError
        self.force_close()
        self.transport.set_protocol(protocol)
        protocol.connection_made(self.transport)
        protocol.data_received(self._past_upgrade)

    def data_received(self, data: bytes) -> None:
        if not data:  # aiohttp resumes its parser this way.
            ResponseHandler.data_received(self, data)
        elif self.upgraded:
            self._past_upgrade += data
        elif not self.has_spoken:
            # Some origins send bytes past their answer's end. aiohttp would drop an answer that
            # it has not yet handed over along with them, so the head goes first, by itself.
            self.has_spoken = True
            head_end = data.find(b"\r\n\r\n") + 4
            stated = None if self._is_head else _STATED_LENGTH.match(data, 0, head_end)
            if head_end > 4 and len(data) > head_end + (int(stated[1]) if stated else 0):
                ResponseHandler.data_received(self, data[:head_end])
                return self.data_received(data[head_end:])
            ResponseHandler.data_received(self, data)
        elif self.status and self.body.is_eof():
            self.abort()
            self.on_stray_bytes(data)
        else:
            ResponseHandler.data_received(self, data)

    def eof_received(self) -> None:
        # uvloop reports a reset that comes right behind some data as a plain end.
        if self.transport and (sock := self.transport.get_extra_info("socket")):
            with suppress(OSError):
                self._was_reset = bool(sock.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR))

    def connection_lost(self, exc: BaseException | None) -> None:
        # aiohttp takes a reset for the proper end of a body that has no stated length, and after
        # a malformed chunk it would leave the body's reader waiting.
        has_failed = exc or self._was_reset or self.exception()
        if has_failed and self._payload is not None and not self._payload.is_eof():
            self._payload.set_exception(aiohttp.ClientPayloadError())
        super().connection_lost(exc)

    def close(self) -> None:
        if self._upload:
            self._upload.cancel()
        # Both point back here, and their buffers must not wait for the garbage collector.
        self.body, self._upload = aiohttp.EMPTY_PAYLOAD, None
        if self.transport:
            self.transport.close()  # Says goodbye in TLS.
        self.abort()  # Wait neither for the reply to that, nor for the rest of an upload to leave.

    async def _send_stream(self, body: AsyncIterator[bytes], is_chunked: bool) -> bool:
        """Whether all of it left. If not, the request's own task learns why."""
        writer = StreamWriter(self, asyncio.get_running_loop())
        if is_chunked:
            writer.enable_chunking()
        with suppress(Failure, *ORIGIN_ERRORS):
            async for chunk in body:
                await writer.write(chunk)
            await writer.write_eof()
            return True
        return False


class Dialer:
    """Opens connections to one config's origin."""

    def __init__(self, origin: Origin) -> None:
        self.origin = origin
        # aiohttp keeps one context with the system's certificates, for all sites.
        self._tls: Any = origin.tls_context() if origin.ca_file else True
        self._connector: aiohttp.BaseConnector | None = None
        self._loop: asyncio.AbstractEventLoop | None = None

    async def connect(self) -> OriginConnection:
        origin, loop = self.origin, asyncio.get_running_loop()
        if self._connector is None or self._loop is not loop:
            self._connector, self._loop = _connector(origin, loop), loop
        name = URL(origin.base_url).raw_host
        request = aiohttp.ClientRequest(
            "GET", URL(origin.dial_url), loop=loop, ssl=self._tls, server_hostname=name
        )
        timeout = aiohttp.ClientTimeout(connect=origin.connect_timeout)
        lease = await self._connector.connect(request, [], timeout)
        connection = cast(OriginConnection, lease.protocol)
        connection.origin, connection.opened_at = origin, time.monotonic()
        connection.end = lease.close
        return connection


def _connector(origin: Origin, loop: asyncio.AbstractEventLoop) -> aiohttp.BaseConnector:
    connector = (
        aiohttp.UnixConnector(origin.socket_path, limit=0, force_close=True)
        if origin.socket_path
        else aiohttp.TCPConnector(limit=0, force_close=True)
    )
    connector._factory = cast(Any, partial(OriginConnection, loop=loop))
    return connector


def as_failure(error: BaseException) -> Failure:
    """aiohttp's own messages quote URLs and headers, so they are not passed on."""
    if isinstance(error, Failure):
        return error
    if isinstance(error, TimeoutError):
        return Failure(504, "connect-timeout", "no connection within origin.connect_timeout")
    if isinstance(error, aiohttp.ClientSSLError):
        cause = error.__cause__
        why = cause.verify_message if isinstance(cause, ssl.SSLCertVerificationError) else cause
        return Failure(502, "tls", f"TLS with the origin failed: {why}")
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return Failure(502, "dns", f"cannot resolve {error.host}")
    if isinstance(error, aiohttp.ClientConnectorError):
        address = getattr(error, "path", f"{error.host}:{error.port}")
        why = os.strerror(error.errno) if error.errno else "failed"
        return Failure(502, "connect", f"cannot connect to {address}: {why}")
    if isinstance(error, HttpProcessingError):
        return Failure(502, "bad-response", "the origin's answer is not valid HTTP")
    return Failure(502, "cut-off", "the origin closed the connection before the answer's end")
