"""Work on a decoded page, kept off the event loop once the page is large or costly."""

import logging
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from webmcp_proxy.config import Config
from webmcp_proxy.page.parse.bounded import INLINE_BYTES, LARGE_BYTES, if_cheap, in_thread
from webmcp_proxy.page.parse.limits import Unstampable
from webmcp_proxy.page.rewriter import page_too_large
from webmcp_proxy.proxy.rewrite.codings import Undecodable, decode

log = logging.getLogger("webmcp_proxy")

T = TypeVar("T")

_QUEUE_SECONDS = 3  # All sites share the side process, so costly pages must not hold up the rest.
_logged_errors: set[type] = set()


async def on_decoded(
    received: bytes,
    coding: bytes,
    config: Config,
    work: Callable[[bytes], T],
    *,
    whole: bool = True,
) -> T:
    """Run `work` on the decoded page. Raises Unstampable, whatever goes wrong.

    `work` parses through `bounded`, and starts again in a thread if that cannot be done here.
    """
    limits = config.injection

    def work_within(size: int) -> tuple[T] | None:
        page = decode(received, coding, min(size, limits.max_page_bytes), whole=whole)
        return None if page is None else (work(page),)

    try:
        if len(received) <= INLINE_BYTES and (done := if_cheap(work_within, INLINE_BYTES)):
            return done[0]
        for size in (LARGE_BYTES, limits.max_page_bytes):
            job = partial(work_within, size)
            if len(received) <= size and (
                done := await in_thread(job, size, limits.max_page_seconds, _QUEUE_SECONDS)
            ):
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
