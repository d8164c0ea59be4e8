"""From the origin's coded bytes to ours, doing as little as will serve."""

import asyncio
import logging
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

from cachetools import LRUCache

from webmcp_proxy.findings import Finding, printable
from webmcp_proxy.page import PageContext, PageRewriter, Rewrite, splice
from webmcp_proxy.page.parse.limits import Unstampable
from webmcp_proxy.page.rewriter import page_too_large
from webmcp_proxy.proxy.exchange import loggable_path
from webmcp_proxy.proxy.rewrite.codings import IDENTITY, Encoder, Undecodable, decode
from webmcp_proxy.proxy.rewrite.side_process import SideProcess

log = logging.getLogger("webmcp_proxy")

T = TypeVar("T")

# A page of this size holds up the event loop for a few milliseconds; larger ones go to a thread.
_INLINE_BYTES = 512 << 10
_IN_PROCESS_BYTES = 2 << 20
# One thread each, because a tree is many times the size of its page. With two lanes, a page that
# is merely large never queues behind huge ones.
_LANES = (
    (_IN_PROCESS_BYTES, ThreadPoolExecutor(1, thread_name_prefix="stamp-large")),
    (sys.maxsize, ThreadPoolExecutor(1, thread_name_prefix="stamp-huge")),
)
_side_process = SideProcess()
_ENTRY_OVERHEAD = 1024


class Budget:
    """The bytes of all pages being held. It outlives config reloads."""

    def __init__(self) -> None:
        self.used = 0


class _Remembered(NamedTuple):
    received: bytes
    rewrite: Rewrite
    recoded: bytes | None  # Left out when a splice will do, which is cheap and halves the entry.
    size: int


class Workshop:
    def __init__(self, pages: PageRewriter, budget: Budget) -> None:
        self.pages, self.budget, self.config = pages, budget, pages.config
        self.digest = pages.config.digest.encode()
        # Made anew with each config, so the config is part of the key.
        self._cache: LRUCache[tuple[PageContext, bytes], _Remembered] = LRUCache(
            pages.config.server.cache_bytes, getsizeof=lambda entry: entry.size
        )
        self._logged: set[tuple[str, str | None]] = set()

    async def whole_page(
        self, received: bytes, coding: bytes, visit: PageContext
    ) -> tuple[bytes, Rewrite, bool]:
        """The body to send, its rewrite, and whether that was remembered."""
        key = (visit, coding)
        entry = self._cache.get(key)
        is_hit = entry is not None and entry.received == received
        if entry is None or not is_hit:
            rewrite, recoded = await self.on_decoded(
                received, coding, lambda page: self._recode(page, coding, visit)
            )
            entry = _Remembered(
                received, rewrite, recoded, _size(received, rewrite, recoded, visit)
            )
            if entry.size <= self._cache.maxsize // 4:
                self._cache[key] = entry
        body = entry.recoded or received
        if coding == IDENTITY and entry.rewrite.insertions:
            body = splice(received, entry.rewrite.insertions)
        return body, entry.rewrite, is_hit

    async def on_decoded(
        self, received: bytes, coding: bytes, work: Callable[[bytes], T], *, whole: bool = True
    ) -> T:
        """Run `work` on the decoded page. Raises Unstampable, whatever goes wrong."""
        limit = self.config.injection.max_page_bytes

        def work_within(size: int) -> tuple[T] | None:
            page = decode(received, coding, min(size, limit), whole=whole)
            return None if page is None else (work(page),)

        try:
            if len(received) <= _INLINE_BYTES and (done := work_within(_INLINE_BYTES)):
                return done[0]
            run_in = asyncio.get_running_loop().run_in_executor
            for size, lane in _LANES:
                if len(received) <= size and (done := await run_in(lane, work_within, size)):
                    return done[0]
            raise page_too_large(self.config)
        except Unstampable:
            raise
        except Undecodable as error:
            raise Unstampable("undecodable", str(error)) from None
        except Exception as error:  # A fault of ours must not cost the visitor the page.
            if ("stamper-error", None) not in self._logged:
                log.exception("stamping failed")
            raise Unstampable("stamper-error", f"stamping raised {type(error).__name__}") from None

    def log_once(self, findings: Iterable[Finding], visit: PageContext) -> None:
        for finding in findings:
            if (finding.code, finding.rule) not in self._logged:
                self._logged.add((finding.code, finding.rule))
                path = printable(loggable_path(visit.target or ""))
                level = logging.INFO if finding.severity == "info" else logging.WARNING
                log.log(level, "%s (first seen on %s)", finding, path)

    def _recode(
        self, page: bytes, coding: bytes, visit: PageContext
    ) -> tuple[Rewrite, bytes | None]:
        rewrite = parse_with(self.pages.rewrite, page, visit)
        if not rewrite.insertions or coding == IDENTITY:
            return rewrite, None
        return rewrite, Encoder(coding).encode(splice(page, rewrite.insertions), last=True)


def parse_with(method: Callable[[bytes, PageContext], T], page: bytes, visit: PageContext) -> T:
    """Call a method of the rewriter, from within `on_decoded`."""
    if len(page) <= _IN_PROCESS_BYTES:
        return method(page, visit)
    return _side_process.call(method, page, visit)


def _size(received: bytes, rewrite: Rewrite, recoded: bytes | None, visit: PageContext) -> int:
    notes = sum(len(text) + 100 for _, text in rewrite.insertions) + 400 * len(rewrite.findings)
    return len(received) + len(recoded or b"") + notes + len(visit.target or "") + _ENTRY_OVERHEAD
