"""Reading a request's body, and noticing when its client leaves or either side stalls."""

import asyncio
from collections.abc import AsyncIterator, Callable

from starlette.types import Receive

from webmcp_proxy.proxy.failures import Failure, client_left, origin_silent

_ROUND_SECONDS = 0.1


def _client_stalled() -> Failure:
    return Failure(408, "client-timeout", "the client stopped sending its body")


def _origin_stalled() -> Failure:
    return Failure(504, "write-timeout", "the origin stopped reading the request")


class Patrol:
    """Looks in on the requests in flight. Most are over before that, and so cost no timer."""

    def __init__(self) -> None:
        self.watches: set[Watch] = set()
        self._loop: asyncio.AbstractEventLoop | None = None  # Where a round is due.

    def add(self, watch: "Watch", loop: asyncio.AbstractEventLoop) -> None:
        self.watches.add(watch)
        if self._loop is not loop:
            self._loop = loop
            loop.call_later(_ROUND_SECONDS, self._make_round, loop)

    def _make_round(self, loop: asyncio.AbstractEventLoop) -> None:
        if self.watches:
            loop.call_later(_ROUND_SECONDS, self._make_round, loop)
        else:
            self._loop = None
        now = loop.time()
        for watch in self.watches:
            watch.look(now)


class Watch:
    """Within `with`, raises a Failure in the request's task if it must be given up."""

    _failure: Failure | None = None
    _is_body_read = False  # Until then the body's reader waits on `receive`, and only one may.
    _is_old = False
    _listener: asyncio.Task[None] | None = None
    _wait: tuple[float, Callable[[], Failure]] | None = None
    _waiting_since: float | None = None

    def __init__(self, receive: Receive, patrol: Patrol, origin_timeout: float) -> None:
        self._receive, self._patrol, self._origin_timeout = receive, patrol, origin_timeout
        loop = asyncio.get_running_loop()
        self._task = asyncio.current_task(loop)
        patrol.add(self, loop)

    def __enter__(self) -> "Watch":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        if self._failure and self._task and self._task.uncancel() == 0:
            raise self._failure from None

    def allow(self, seconds: float, failure: Callable[[], Failure] = origin_silent) -> None:
        """Limit the wait that begins now."""
        self._wait, self._waiting_since = (seconds, failure), None

    def allow_any_wait(self) -> None:
        self._wait = None

    def await_answer(self) -> None:
        """Call once the body, if there is one, has been read."""
        self._is_body_read = True
        self.allow(self._origin_timeout)

    def stop(self) -> None:
        """Call before the response's last message, after which `receive` reports a disconnect."""
        self._patrol.watches.discard(self)
        if self._listener:
            self._listener.cancel()

    async def body(self, client_timeout: float) -> bytes | AsyncIterator[bytes] | None:
        """The body as bytes if it came in one piece, else as a stream."""
        chunk, more = await self._next_chunk(client_timeout)
        if more:
            return self._stream(chunk, client_timeout)
        self.await_answer()
        return chunk or None

    def look(self, now: float) -> None:
        if self._wait:
            seconds, failure = self._wait
            if self._waiting_since is None:
                self._waiting_since = now
            elif now - self._waiting_since >= seconds:
                self._fail(failure())
        if self._listener is None and self._is_old and self._is_body_read:
            self._listener = asyncio.create_task(self._wait_for_disconnect())
        self._is_old = True

    async def _stream(self, chunk: bytes, client_timeout: float) -> AsyncIterator[bytes]:
        more = True
        while True:
            self.allow(self._origin_timeout, _origin_stalled)
            yield chunk
            if not more:
                self.await_answer()
                return
            try:
                chunk, more = await self._next_chunk(client_timeout)
            except Failure as failure:
                self._fail(failure)
                raise  # So that the origin never sees a cut upload end as if whole.

    async def _next_chunk(self, client_timeout: float) -> tuple[bytes, bool]:
        self.allow(client_timeout, _client_stalled)
        message = await self._receive()
        if message["type"] == "http.disconnect":
            raise client_left()
        self.allow_any_wait()
        return message.get("body", b""), message.get("more_body", False)

    async def _wait_for_disconnect(self) -> None:
        while (await self._receive())["type"] != "http.disconnect":
            await asyncio.sleep(0)
        self._fail(client_left())

    def _fail(self, failure: Failure) -> None:
        if self._task and not self._failure and self in self._patrol.watches:
            self._failure = failure
            self._task.cancel()
