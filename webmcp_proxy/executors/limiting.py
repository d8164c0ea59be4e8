"""Rate limits, in fixed windows."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from cachetools import LRUCache

from webmcp_proxy.executors.errors import ToolError

_MAX_ADDRESS = 64  # A front server may pass on any text as the address.
_MAX_WINDOWS = 65_536  # These take about 20 MB. Past that, the longest-idle client is forgotten.


@dataclass(slots=True)
class _Window:
    ends: float
    calls: int = 0


_windows: LRUCache[tuple[object, str, str | None], _Window] = LRUCache(_MAX_WINDOWS)
_lock = threading.Lock()  # Under the middleware, each thread may have a loop.


class Limiter:
    """Counts one site's calls. The counts survive a config reload, in memory that sites share."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock

    def count(self, client: str, tool: str | None, limit: int, seconds: int) -> None:
        """Count a call of one tool, or of any. Raises ToolError if it is one too many."""
        now, key = self._clock(), (self, client[:_MAX_ADDRESS], tool)
        with _lock:
            window = _windows.get(key)
            if window is None or window.ends <= now:
                window = _windows[key] = _Window(now + seconds)
            window.calls += 1
        if window.calls > limit:
            wait = math.ceil(window.ends - now)
            message = f"more than {limit} calls in {seconds} s; try again in {wait} s"
            raise ToolError("rate_limited", message, retriable=True, retry_after=wait)
