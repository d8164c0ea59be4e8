"""Giving a request up when its client leaves, or when either side stalls."""

import asyncio
import threading
from collections.abc import Callable

from starlette.types import Receive

from webmcp_proxy.proxy.failures import Failure, client_left, origin_silent

_TICK_SECONDS = 0.1


class Ticker(threading.local):
    """One timer for all requests of a thread. Most are over before it ticks."""

    def __init__(self) -> None:
        self.requests: set[Timeouts] = set()
        self._loop: asyncio.AbstractEventLoop | None = None  # The loop on which a tick is due.

    def add(self, timeouts: "Timeouts", loop: asyncio.AbstractEventLoop) -> None:
        self.requests.add(timeouts)
        if self._loop is not loop:
            self._loop = loop
            loop.call_later(_TICK_SECONDS, self._tick, loop)

    def _tick(self, loop: asyncio.AbstractEventLoop) -> None:
        if self.requests:
            loop.call_later(_TICK_SECONDS, self._tick, loop)
        else:
            self._loop = None
        now = loop.time()
        for timeouts in self.requests:
            timeouts.check(now)


class Timeouts:
    """Within `with`, raises a Failure in the request's task if it must be given up."""

    _failure: Failure | None = None
    _is_body_read = False  # Only one task may wait on `receive`, and the body's reader is first.
    _is_old = False
    _listener: asyncio.Task[None] | None = None
    _wait: tuple[float, Callable[[], Failure]] | None = None
    _waiting_since: float | None = None

    def __init__(self, receive: Receive, ticker: Ticker, origin_timeout: float) -> None:
        self._receive, self._ticker, self.origin_timeout = receive, ticker, origin_timeout
        loop = asyncio.get_running_loop()
        self._task = asyncio.current_task(loop)
        ticker.add(self, loop)

    def __enter__(self) -> "Timeouts":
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
        self.allow(self.origin_timeout)

    def stop(self) -> None:
        """Call before the response's last message, after which `receive` reports a disconnect."""
        self._ticker.requests.discard(self)
        if self._listener:
            self._listener.cancel()

    def check(self, now: float) -> None:
        if self._wait:
            seconds, failure = self._wait
            if self._waiting_since is None:
                self._waiting_since = now
            elif now - self._waiting_since >= seconds:
                self.fail(failure())
        if self._listener is None and self._is_old and self._is_body_read:
            self._listener = asyncio.create_task(self._wait_for_disconnect())
        self._is_old = True

    async def _wait_for_disconnect(self) -> None:
        while (await self._receive())["type"] != "http.disconnect":
            await asyncio.sleep(0)
        self.fail(client_left())

    def fail(self, failure: Failure) -> None:
        if self._task and not self._failure and self in self._ticker.requests:
            self._failure = failure
            self._task.cancel()
