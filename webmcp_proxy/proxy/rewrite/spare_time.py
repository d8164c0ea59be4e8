"""Work that no request needs, such as compressing a page better, within a share of the CPU."""

import asyncio
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

_SHARE = 0.25  # Jobs may use this part of one core, on average.
_MOST_SAVED_SECONDS = 2.0


class SpareTime:
    """Runs one job at a time, in a thread. A job that finds no time is simply not started."""

    def __init__(self) -> None:
        self._job: asyncio.Task[None] | None = None
        self._spent_until = 0.0  # The moment at which past jobs will have been paid for.

    def is_free(self, *, for_slow_job: bool = False) -> bool:
        """Slow jobs leave half of the saved time to the quick ones."""
        if self._job and not self._job.done() and self._job.get_loop().is_running():
            return False
        saved = (time.monotonic() - self._spent_until) * _SHARE
        return saved > (_MOST_SAVED_SECONDS / 2 if for_slow_job else 0)

    def start(self, work: Callable[[], T], use: Callable[[T], None]) -> asyncio.Task[None]:
        """`use` gets the result, on the event loop."""

        def timed_work() -> T:
            began = time.thread_time()
            try:
                return work()
            finally:
                earliest = time.monotonic() - _MOST_SAVED_SECONDS / _SHARE
                cost = (time.thread_time() - began) / _SHARE
                self._spent_until = max(self._spent_until, earliest) + cost

        async def run() -> None:
            use(await asyncio.to_thread(timed_work))

        self._job = asyncio.create_task(run())
        return self._job
