"""Ending a worker that hangs, so that whoever started it can start another."""

import logging
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable

log = logging.getLogger("webmcp_proxy")

STALL_SECONDS = 5  # An event loop that is merely busy never pauses this long.
_FATAL_SECONDS = 30
_STEP = 0.25


class Watchdog:
    """Ends a stalled process. It counts steps, not time, so a suspended process is spared."""

    def __init__(self, flush_log: Callable[[], None]) -> None:
        self._flush_log = flush_log
        self._stalled = 0.0
        self._deadline, self._status = float("inf"), 1
        threading.Thread(target=self._run, name="watchdog", daemon=True).start()

    def feed(self) -> None:
        self._stalled = 0
        if sys.platform != "win32":
            # C code that spins can shut our thread out. The kernel then ends the process.
            signal.setitimer(signal.ITIMER_VIRTUAL, _FATAL_SECONDS * 2)

    def exit_within(self, seconds: float, status: int) -> None:
        """End the process by then, even if a thread is still running, as in a DNS query."""
        self._deadline, self._status = min(self._deadline, time.monotonic() + seconds), status

    def _run(self) -> None:
        while self._stalled < _FATAL_SECONDS and time.monotonic() < self._deadline:
            time.sleep(_STEP)
            self._stalled += _STEP
            if self._stalled == STALL_SECONDS:
                frame = sys._current_frames().get(threading.main_thread().ident or 0)
                where = "".join(traceback.format_stack(frame, limit=8)).rstrip()
                log.error("this worker has been stuck for %s s, at:\n%s", STALL_SECONDS, where)
        if self._status:
            log.error("this worker hangs, so it ends itself")
        self._flush_log()
        os._exit(self._status)
