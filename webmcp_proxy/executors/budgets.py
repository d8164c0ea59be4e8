"""Memory limits for tools and merged documents. All the sites of a process share them."""

import threading
from collections import Counter
from collections.abc import Hashable
from contextlib import suppress
from typing import Any, NamedTuple

from cachetools import TLRUCache

from webmcp_proxy.fetch.errors import FetchError

_SMALL_BODY = 128 << 10  # A body this small is always read, even while large ones fill memory.


class HeldBodies:
    """Counts the bytes of answers being read. One site may use two thirds, so others have room."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._by_site: Counter[Hashable] = Counter()
        self._lock = threading.Lock()  # Under the middleware, each thread may have a loop.

    def claim(self, site: Hashable, size: int, held_by_call: int) -> None:
        with self._lock:
            is_full = self._by_site.total() + size > self._max_bytes
            is_over_site_share = self._by_site[site] + size > self._max_bytes * 2 // 3
            if (is_full or is_over_site_share) and held_by_call + size > _SMALL_BODY:
                raise FetchError("busy", "too many large answers are being read; try again soon")
            self._by_site[site] += size

    def release(self, site: Hashable, size: int) -> None:
        with self._lock:
            self._by_site[site] -= size
            if not self._by_site[site]:
                del self._by_site[site]


class _CachedAnswer(NamedTuple):
    value: Any
    seconds: int
    size: int


class AnswerCache:
    def __init__(self, max_bytes: int) -> None:
        self._entries: TLRUCache[Hashable, _CachedAnswer] = TLRUCache(
            max_bytes,
            ttu=lambda _key, entry, now: now + entry.seconds,
            getsizeof=lambda entry: entry.size,
        )
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Any:
        with self._lock:
            entry = self._entries.get(key)
        return entry.value if entry else None

    def put(self, key: Hashable, value: Any, seconds: int, size: int) -> None:
        with self._lock, suppress(ValueError):  # The value may be larger than the whole cache.
            self._entries[key] = _CachedAnswer(value, seconds, size)


HELD_BODIES = HeldBodies(96 << 20)
ANSWERS = AnswerCache(32 << 20)
