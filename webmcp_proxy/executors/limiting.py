"""Rate limits, in fixed windows."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

from cachetools import LRUCache

from webmcp_proxy.executors.errors import ToolError

_MAX_WINDOWS = 65_536  # Some 20 MB. Past it, the client that has been quiet longest is forgotten.


@dataclass(slots=True)
class _Window:
    ends: float
    calls: int = 0


class Limiter:
    """It outlives config reloads."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._windows: LRUCache[tuple[str, str | None], _Window] = LRUCache(_MAX_WINDOWS)

    def count(self, client: str, tool: str | None, limit: int, seconds: int) -> None:
        """Count a call of one tool, or of any. Raises ToolError if it is one too many."""
        now = self._clock()
        window = self._windows.get((client, tool))
        if window is None or window.ends <= now:
            window = self._windows[client, tool] = _Window(now + seconds)
        window.calls += 1
        if window.calls > limit:
            wait = math.ceil(window.ends - now)
            message = f"more than {limit} calls in {seconds} s; try again in {wait} s"
            raise ToolError("rate_limited", message, retriable=True, retry_after=wait)
