"""One connection to the origin: a request goes out, and its answer is read as it is wanted."""

import asyncio
import os
import socket
import ssl
import time
from collections.abc import AsyncIterator, Hashable
from contextlib import suppress
from typing import cast

from webmcp_proxy.config import Origin
from webmcp_proxy.proxy.failures import Failure, cut_off, warn_once
from webmcp_proxy.proxy.forward.answer import Answer
from webmcp_proxy.proxy.forward.request_body import Body
from webmcp_proxy.proxy.headers import Headers
from webmcp_proxy.proxy.resetting import reset_on_close

_READ_AHEAD = 200 << 10  # A slow client costs this much memory, and most pages fit in it.
# Origins write a page in a dozen pieces, and each read costs about the same, whatever its size.
# So after one piece, a busy proxy lets the others gather.
_GATHER_SECONDS = 0.001
_STRAY_BYTES = "the origin sends bytes past the end of an answer; each such connection is closed"


class OriginConnection(asyncio.Protocol):
    """Carries one request at a time. `close` must follow, however it ends."""

    answer: Answer
    _transport: asyncio.Transport
    tls: ssl.SSLObject | None
    has_spoken = False  # Whether any byte of this request's answer has come.
    gathers_reads = False
    idle_since = 0.0
    owner: Hashable | None = None  # The client that logged in on it.
    visitor: Hashable | None = None  # Whose reads it may carry again.
    _is_due = False  # Whether more of an answer is to come.
    _was_reset = False
    _failure: Failure | None = None
    _unread = 0
    _arrival: asyncio.Future[None] | None = None
    _upload: asyncio.Task[bool] | None = None

    def __init__(self, origin: Origin) -> None:
        self.origin, self.opened_at = origin, time.monotonic()
        self._loop = asyncio.get_running_loop()
        self._may_write = asyncio.Event()
        self._may_write.set()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self.tls = transport.get_extra_info("ssl_object")
        if hasattr(transport, "set_read_buffer_limits"):
            # Over TLS, a pause must reach the socket, or uvloop drops what came with the close.
            transport.set_read_buffer_limits(high=1, low=0)

    def send_request(self, method: str, target: str, headers: Headers, body: Body) -> None:
        """`headers` say how the body is framed."""
        lines = [f"{method} {target} HTTP/1.1".encode("latin-1"), *map(b": ".join, headers)]
        head = b"\r\n".join(lines)
        if not head.count(b"\r") == head.count(b"\n") == len(headers) or " " in target:
            raise Failure(400, "bad-request", "the target or a header breaks its line")
        self.has_spoken = False
        if not self.is_connected():
            raise cut_off()
        self.answer, self._is_due, self._upload = Answer(method == "HEAD"), True, None
        if isinstance(body, bytes):
            return self._transport.write(head + b"\r\n\r\n" + body)
        self._transport.write(head + b"\r\n\r\n")
        # The upload runs in a task, because the answer may come before the upload's end.
        is_chunked = (b"transfer-encoding", b"chunked") in headers
        self._upload = asyncio.create_task(self._send_stream(body, is_chunked))

    async def read_head(self) -> None:
        """Raises Failure."""
        while self._is_due and not self.answer.status:
            await self._next_arrival()
        self._raise_failure()

    async def read_body(self) -> bytes:
        """The bytes that have come, which are the last if `answer.is_whole`. Raises Failure."""
        pieces = self.answer.pieces
        while self._is_due and not pieces:
            await self._next_arrival()
        self._raise_failure()
        body = b"".join(pieces)
        pieces.clear()
        self._read_on()
        return body

    def is_connected(self) -> bool:
        return not self._transport.is_closing()

    def is_reusable(self) -> bool:
        answer, upload = self.answer, self._upload
        is_sent = upload is None or (upload.done() and not upload.cancelled() and upload.result())
        is_read = answer.is_whole and answer.keeps_alive and self._unread <= _READ_AHEAD
        return is_sent and is_read and self.is_connected()

    def hand_over_to(self, protocol: asyncio.Protocol) -> None:
        """Give the transport to another protocol, after a 101."""
        if not self.is_connected():
            raise cut_off()
        self._transport.set_protocol(protocol)
        self._read_on()
        protocol.connection_made(self._transport)
        protocol.data_received(self.answer.past_end)

    def close(self, *, resets: bool = False) -> None:
        if self._upload:
            self._upload.cancel()
        self._upload = None  # The task points back here, which would make a cycle.
        if self.is_connected():
            if resets:
                reset_on_close(self._transport, True)
            self._transport.close()  # Says goodbye in TLS.
        with suppress(AttributeError):  # Before 3.14, asyncio raises it for a closed transport.
            self._transport.abort()  # Wait neither for the reply, nor for the rest of an upload.

    def data_received(self, data: bytes) -> None:
        if not self._is_due:
            self._take_unasked(data)
            return
        self.has_spoken, answer = True, self.answer
        self._unread += len(data)
        try:
            answer.feed(data)
        except Failure as failure:
            self.close()
            self._end(failure.with_traceback(None), is_orderly=False)
            return
        self._is_due = not answer.is_whole
        if answer.past_end and answer.status != 101:
            self._take_unasked(answer.past_end)
        elif self._unread > _READ_AHEAD:
            self._transport.pause_reading()
        elif self._is_due and self.gathers_reads and not self._upload:
            self._transport.pause_reading()
            self._loop.call_later(_GATHER_SECONDS, self._take_gathered)
            return
        self._wake()

    def eof_received(self) -> None:
        # uvloop reports a reset that comes right behind some data as a plain end.
        if sock := self._transport.get_extra_info("socket"):
            with suppress(OSError):
                self._was_reset = bool(sock.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR))
        if self._is_due:  # `connection_lost` would wait until an upload has left.
            self._end(cut_off(), is_orderly=not self._was_reset)

    def connection_lost(self, exc: Exception | None) -> None:
        self._may_write.set()
        if exc and self._is_due and not self.tls:
            self._read_what_is_left()
        if self._is_due:
            self._end(cut_off(), is_orderly=not (exc or self._was_reset))

    def pause_writing(self) -> None:
        self._may_write.clear()

    def resume_writing(self) -> None:
        self._may_write.set()

    def _read_what_is_left(self) -> None:
        """If an origin refuses an upload and hangs up, a write fails before its answer is read."""
        with suppress(OSError, ValueError):
            descriptor = self._transport.get_extra_info("socket").fileno()
            if data := os.read(descriptor, _READ_AHEAD):
                self.data_received(data)

    def _take_unasked(self, data: bytes) -> None:
        if self.has_spoken and self.answer.status == 101:
            self.answer.past_end += data
        else:
            self.close()
            warn_once(self.origin, _STRAY_BYTES)

    def _end(self, failure: Failure, is_orderly: bool) -> None:
        self.answer.end(is_orderly)
        self._is_due, self._failure = False, None if self.answer.is_whole else failure
        self._wake()

    def _raise_failure(self) -> None:
        if self._failure:
            raise self._failure

    def _next_arrival(self) -> asyncio.Future[None]:
        self._read_on()
        self._arrival = self._loop.create_future()
        return self._arrival

    def _wake(self) -> None:
        if self._arrival and not self._arrival.done():
            self._arrival.set_result(None)

    def _take_gathered(self) -> None:
        self._resume()
        self._loop.call_soon(self._wake)  # By then the loop has read once more.

    def _read_on(self) -> None:
        if self._unread > _READ_AHEAD:
            self._resume()
        self._unread = 0

    def _resume(self) -> None:
        if self.is_connected():
            self._transport.resume_reading()

    async def _send_stream(self, body: AsyncIterator[bytes], is_chunked: bool) -> bool:
        """True if the whole body was sent. If not, the request's own task learns why."""
        with suppress(Failure):
            async for chunk in body:
                if chunk:
                    await self._write(
                        b"%x\r\n%b\r\n" % (len(chunk), chunk) if is_chunked else chunk
                    )
            if is_chunked:
                await self._write(b"0\r\n\r\n")
            return True
        return False

    async def _write(self, data: bytes) -> None:
        if not self.is_connected():
            raise cut_off()
        self._transport.write(data)
        await self._may_write.wait()
