"""The memory of tools and merges. It belongs to the process, however many sites that serves."""

import threading
from collections import Counter
from collections.abc import Hashable
from contextlib import suppress
from typing import Any, NamedTuple

from cachetools import TLRUCache

from webmcp_proxy.fetch.errors import FetchError

_SMALL_BODY = 128 << 10  # Never refused, so that large answers cannot stop the usual ones.


class HeldBodies:
    """The answers being read and parsed. A site may take two thirds, and starves no other."""

    def __init__(self, most_bytes: int) -> None:
        self._most = most_bytes
        self._by_site: Counter[Hashable] = Counter()
        self._lock = threading.Lock()  # Under the middleware, each thread may have a loop.

    def claim(self, site: Hashable, size: int, held_by_call: int) -> None:
        with self._lock:
            is_full = self._by_site.total() + size > self._most
            has_its_share = self._by_site[site] + size > self._most * 2 // 3
            if (is_full or has_its_share) and held_by_call + size > _SMALL_BODY:
                raise FetchError("busy", "too many large answers are being read; try again soon")
            self._by_site[site] += size

    def release(self, site: Hashable, size: int) -> None:
        with self._lock:
            self._by_site[site] -= size
            if not self._by_site[site]:
                del self._by_site[site]


class _Entry(NamedTuple):
    value: Any
    seconds: int
    size: int


class AnswerCache:
    def __init__(self, most_bytes: int) -> None:
        self._entries: TLRUCache[Hashable, _Entry] = TLRUCache(
            most_bytes,
            ttu=lambda _key, entry, now: now + entry.seconds,
            getsizeof=lambda entry: entry.size,
        )
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Any:
        with self._lock:
            entry = self._entries.get(key)
        return entry and entry.value

    def put(self, key: Hashable, value: Any, seconds: int, size: int) -> None:
        with self._lock, suppress(ValueError):  # Larger than the whole cache.
            self._entries[key] = _Entry(value, seconds, size)


HELD_BODIES = HeldBodies(96 << 20)
ANSWERS = AnswerCache(32 << 20)
