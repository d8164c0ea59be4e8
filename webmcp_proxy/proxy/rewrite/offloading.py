"""Work on a decoded page, kept off the event loop once the page is large."""

import asyncio
import logging
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from webmcp_proxy.config import Config
from webmcp_proxy.page import PageContext
from webmcp_proxy.page.parse.limits import Unstampable
from webmcp_proxy.page.rewriter import page_too_large
from webmcp_proxy.proxy.rewrite.codings import Undecodable, decode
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
_logged_errors: set[type] = set()


async def on_decoded(
    received: bytes,
    coding: bytes,
    config: Config,
    work: Callable[[bytes], T],
    *,
    whole: bool = True,
) -> T:
    """Run `work` on the decoded page. Raises Unstampable, whatever goes wrong."""

    def work_within(size: int) -> tuple[T] | None:
        page = decode(received, coding, min(size, config.injection.max_page_bytes), whole=whole)
        return None if page is None else (work(page),)

    try:
        if len(received) <= _INLINE_BYTES and (done := work_within(_INLINE_BYTES)):
            return done[0]
        run_in = asyncio.get_running_loop().run_in_executor
        for size, lane in _LANES:
            if len(received) <= size and (done := await run_in(lane, work_within, size)):
                return done[0]
        raise page_too_large(config)
    except Unstampable:
        raise
    except Undecodable as error:
        raise Unstampable("undecodable", str(error)) from None
    except Exception as error:  # A fault of ours must not cost the visitor the page.
        if type(error) not in _logged_errors:
            _logged_errors.add(type(error))
            log.exception("stamping failed")
        raise Unstampable("stamper-error", f"stamping raised {type(error).__name__}") from None


def parse_with(method: Callable[[bytes, PageContext], T], page: bytes, context: PageContext) -> T:
    """Call a method of the rewriter, from within `on_decoded`."""
    if len(page) <= _IN_PROCESS_BYTES:
        return method(page, context)
    return _side_process.call(method, page, context)
