"""Whose job a side process takes next, so that one site's pages cannot hold up the others'."""

import os
import sys
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import Context, ContextVar
from typing import Any, TypeVar

from webmcp_proxy.side_process import SideProcess

T = TypeVar("T")

_QUARANTINE_SECONDS = 60

_Job = tuple[Future[Any], Callable[[], Any]]


class SiteUsage:
    """What one site has asked of the side processes."""

    def __init__(self) -> None:
        self.quarantined_until = 0.0
        # For each queue, the reading of its clock at which this site has its next turn.
        self.next_turn: defaultdict[SideQueue, float] = defaultdict(float)

    def quarantine(self) -> None:
        """Call when a job of this site has ended a process. Others must not wait for restarts."""
        self.quarantined_until = time.monotonic() + _QUARANTINE_SECONDS


class SideQueue:
    """A side process and the thread that feeds it. Busy sites get equal shares of its time."""

    def __init__(self, quarantine: "SideQueue | None" = None) -> None:
        self.process, self._quarantine = SideProcess(), quarantine
        self._reset()
        if sys.platform != "win32":
            os.register_at_fork(after_in_child=self._reset)  # Threads do not survive a fork.

    def _reset(self) -> None:
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="side-process")
        self._lock = threading.Lock()
        self._waiting: dict[SiteUsage, deque[_Job]] = {}
        self._clock = 0.0

    def __len__(self) -> int:
        with self._lock:
            return sum(not job.cancelled() for jobs in self._waiting.values() for job, _ in jobs)

    def submit(self, site: SiteUsage, work: Callable[[], T]) -> Future[T]:
        """The work runs in an empty context, but for `current_usage` and `current_queue`."""
        future: Future[T] = Future()
        self._add(site, (future, work))
        return future

    def _add(self, site: SiteUsage, job: _Job) -> None:
        if self._quarantine is not None and time.monotonic() < site.quarantined_until:
            return self._quarantine._add(site, job)
        with self._lock:
            site.next_turn[self] = max(site.next_turn[self], self._clock)  # Rest earns no credit.
            self._waiting.setdefault(site, deque()).append(job)
        self._thread.submit(Context().run, self._run_next)

    def _run_next(self) -> None:
        with self._lock:
            site = min(self._waiting, key=lambda each: each.next_turn[self])
            future, work = job = self._waiting[site].popleft()
            if not self._waiting[site]:
                del self._waiting[site]
            self._clock = site.next_turn[self]
        if self._quarantine is not None and time.monotonic() < site.quarantined_until:
            return self._quarantine._add(site, job)
        if not future.set_running_or_notify_cancel():
            return
        current_usage.set(site)
        current_queue.set(self)
        began = time.monotonic()
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)
            del future, job  # The error's traceback holds this frame.
        site.next_turn[self] += time.monotonic() - began


QUARANTINE = SideQueue()
# There are two, so that a page that is merely long never queues behind huge ones.
FOR_LONG_PAGES, FOR_HUGE_PAGES = SideQueue(QUARANTINE), SideQueue()
QUEUES = (FOR_LONG_PAGES, FOR_HUGE_PAGES, QUARANTINE)

_NO_SITE = SiteUsage()
current_usage: ContextVar[SiteUsage] = ContextVar("current_usage", default=_NO_SITE)
current_queue: ContextVar[SideQueue | None] = ContextVar("current_queue", default=None)
