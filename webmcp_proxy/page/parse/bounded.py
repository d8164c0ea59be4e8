"""The one way to parse a page, within bounds on memory and time.

Markup that is sure to be cheap is parsed here. For any other, `bounded` moves the whole job to a
side process with hard caps. Outside such a job, `parse_markup` has that process try it first.
"""

import asyncio
import logging
import math
from collections.abc import Callable
from contextvars import ContextVar
from functools import cache, partial
from typing import Any, Literal, TypeVar

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser
from w3lib.encoding import to_unicode

from webmcp_proxy.page.parse.limits import MAX_BYTES, Unstampable, is_surely_cheap
from webmcp_proxy.page.parse.side_queues import (
    FOR_HUGE_PAGES,
    FOR_LONG_PAGES,
    SideQueue,
    current_queue,
    current_usage,
)
from webmcp_proxy.side_process import CannotStart, Deadline, Job, Stopped, Stuck

log = logging.getLogger("webmcp_proxy")

T = TypeVar("T")

INLINE_BYTES = 1 << 20  # A page of this size holds up an event loop for a few milliseconds.
LARGE_BYTES = 2 << 20
# Real markup needs about 30 bytes of memory per byte, and 0.05 s per MB.
_BYTES_PER_BYTE, _SECONDS_PER_BYTE, _LEAST_SECONDS = 64, 1e-6, 0.5
_PROGRAM_BYTES = 64 << 20

_in_doubt: ContextVar[Literal["try first", "give up", "parse"]] = ContextVar(
    "in_doubt", default="try first"
)
_deadline: ContextVar[Deadline | None] = ContextVar("deadline", default=None)


class _Doubt(BaseException):
    """Ends a job that has to move. It is no Exception, so that the job cannot catch it."""


def parse_markup(markup: bytes, encoding: str) -> LexborHTMLParser:
    """The tree that a browser would build. Raises Unstampable if it would cost too much."""
    markup = markup.removeprefix(b"\xef\xbb\xbf")  # Lexbor would take it for text.
    if encoding != "utf-8":
        markup = to_unicode(markup, encoding).encode(errors="replace")
    # With events, a long <select> takes quadratic time.
    options = LexborDocumentOptions.WO_EVENTS
    parse = partial(LexborHTMLParser, markup, scripting=True, options=options)
    in_doubt = _in_doubt.get()
    if in_doubt != "parse" and not is_surely_cheap(markup):
        if in_doubt == "give up":
            raise _Doubt
        _run(Job(parse, *_caps(len(markup)), wants_result=False), len(markup))
    return parse()


def bounded(function: Callable[..., T], page: bytes, *arguments: Any) -> T:
    """`function(page, *arguments)`, which parses with `parse_markup`. Raises Unstampable.

    It may be run a second time, in a side process, so it must change nothing and be picklable.
    """
    if _in_doubt.get() != "try first":
        return function(page, *arguments)  # The job around this one is bounded already.
    work = partial(function, page, *arguments)
    # A thread beside an event loop builds no tree, or two could be at their largest at once.
    may_stay = _deadline.get() is None and len(page) <= LARGE_BYTES
    done = if_cheap(lambda: (work(),)) if may_stay else None
    return done[0] if done else _move(work, len(page))


async def bounded_async(function: Callable[..., T], page: bytes, *arguments: Any) -> T:
    """Like `bounded`, but it holds up the event loop only briefly."""
    work = partial(function, page, *arguments)
    done = if_cheap(lambda: (work(),)) if len(page) <= INLINE_BYTES else None
    return done[0] if done else await in_side_process(work, len(page))


async def in_side_process(work: Callable[[], T], size: int) -> T:
    """Run any picklable work, with the caps for a page of this size. Raises Unstampable."""
    return await in_thread(partial(_move, work, size), size)


def if_cheap(function: Callable[..., T], *arguments: Any) -> T | None:
    """Run it here, but give it up as soon as it would parse markup that may be costly."""
    before = _in_doubt.set("give up")
    try:
        return function(*arguments)
    except _Doubt:
        return None
    finally:
        _in_doubt.reset(before)


async def in_thread(
    work: Callable[[], T], size: int, seconds: float = math.inf, queue_seconds: float | None = None
) -> T:
    """Run it in the thread for pages of this size. Raises Unstampable.

    It waits `seconds` for the side process, and of those at most `queue_seconds` for its turn.
    """
    deadline = Deadline(seconds)

    def work_until_deadline() -> T:
        _deadline.set(deadline)
        return work()

    queued = _queue_for(size).submit(current_usage.get(), work_until_deadline)
    result = asyncio.wrap_future(queued)
    try:
        await asyncio.wait([result], timeout=queue_seconds)
        if queued.cancel():  # Only work that has not begun can be cancelled.
            raise Unstampable("too-slow", "other pages kept the process that parses it busy")
        return await result
    finally:
        result.cancel()
        deadline.shorten(0.5)  # If nobody waits any more, it must not hold up others, or our exit.


def _queue_for(size: int) -> SideQueue:
    return FOR_HUGE_PAGES if size > LARGE_BYTES else FOR_LONG_PAGES


def _caps(size: int) -> tuple[int, float]:
    return max(MAX_BYTES, size * _BYTES_PER_BYTE), _LEAST_SECONDS + size * _SECONDS_PER_BYTE


def _move(work: Callable[[], T], size: int) -> T:
    max_bytes, max_seconds = _caps(size)
    return _run(Job(partial(_without_doubt, work), max_bytes + _PROGRAM_BYTES, max_seconds), size)


def _without_doubt(work: Callable[[], T]) -> T:
    _in_doubt.set("parse")
    return work()


def _run(job: Job[T], size: int) -> T:
    if (queue := current_queue.get()) is None:
        queue = _queue_for(size)
    try:
        return queue.process.run(job, _deadline.get())
    except CannotStart as error:
        reason = f"the process that parses long pages cannot start: {error}"
        _warn_once(reason)
        raise Unstampable("stamper-error", reason) from None
    except Stuck:
        raise Unstampable("too-slow", "the process that parses it did not answer") from None
    except Stopped:
        current_usage.get().quarantine()
        caps = f"{job.max_bytes >> 20} MB or {job.max_cpu_seconds:.1f} s"
        reason = f"reading it takes more than {caps}; look for unclosed or misplaced tags"
        raise Unstampable("too-costly", reason) from None


@cache
def _warn_once(message: str) -> None:
    log.warning("%s", message)
