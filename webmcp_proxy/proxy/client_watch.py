"""Reading a request's body, and noticing when its client goes away."""

import asyncio
from collections.abc import AsyncIterator

from starlette.types import Receive, Scope

from webmcp_proxy.config import Config
from webmcp_proxy.proxy.failures import Failure, client_left
from webmcp_proxy.proxy.headers import HeaderIndex

# Watching takes a task. Most requests are over before one would be worth starting.
_WATCH_AFTER = 0.1


def may_have_body(scope: Scope, headers: HeaderIndex) -> bool:
    is_framed = b"content-length" in headers or b"transfer-encoding" in headers
    return is_framed or scope.get("http_version") not in ("1.1", "1.0")


class ClientWatch:
    """Within `with`, raises a Failure in the request's task if its client leaves or stalls."""

    def __init__(self, receive: Receive, config: Config, origin_timeout: float) -> None:
        self._receive = receive
        self._client_timeout = config.server.client_timeout
        self._origin_timeout = origin_timeout
        self._loop = asyncio.get_running_loop()
        self._task = asyncio.current_task()
        self._watcher: asyncio.TimerHandle | asyncio.Task[None] | None = None
        self._failure: Failure | None = None
        self._stopped = False

    def __enter__(self) -> "ClientWatch":
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self.stop()
        if self._failure and self._task and self._task.uncancel() == 0:
            raise self._failure from None

    def start(self) -> None:
        """Call once the body has been read: only one task may wait on `receive`."""
        if not self._stopped:
            self._watcher = self._loop.call_later(_WATCH_AFTER, self._start_watcher)

    def stop(self) -> None:
        """Call before the response's last message, after which `receive` reports a disconnect."""
        self._stopped = True
        if self._watcher:
            self._watcher.cancel()

    async def body(self) -> bytes | AsyncIterator[bytes] | None:
        """The body as bytes if it came in one piece, else as a stream."""
        chunk, more = await self._next_chunk()
        if more:
            return self._stream(chunk)
        self.start()
        return chunk or None

    async def _stream(self, chunk: bytes) -> AsyncIterator[bytes]:
        more = True
        while True:
            stalled = Failure(504, "write-timeout", "the origin stopped reading the request")
            timer = self._loop.call_later(self._origin_timeout, self._fail, stalled)
            try:
                yield chunk
            finally:
                timer.cancel()
            if not more:
                self.start()
                return
            try:
                chunk, more = await self._next_chunk()
            except Failure as failure:
                self._fail(failure)
                raise  # So that the origin never sees a cut upload end as if whole.

    async def _next_chunk(self) -> tuple[bytes, bool]:
        try:
            async with asyncio.timeout(self._client_timeout):
                message = await self._receive()
        except TimeoutError:
            raise Failure(408, "client-timeout", "the client stopped sending its body") from None
        if message["type"] == "http.disconnect":
            raise client_left()
        return message.get("body", b""), message.get("more_body", False)

    def _start_watcher(self) -> None:
        self._watcher = self._loop.create_task(self._wait_for_disconnect())

    async def _wait_for_disconnect(self) -> None:
        while (await self._receive())["type"] != "http.disconnect":
            await asyncio.sleep(0)
        self._fail(client_left())

    def _fail(self, failure: Failure) -> None:
        if self._task and not self._failure and not self._stopped:
            self._failure = failure
            self._task.cancel()
