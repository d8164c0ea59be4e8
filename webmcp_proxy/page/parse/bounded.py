"""The one way to parse a page, within bounds on memory and time.

Markup that is sure to be cheap is parsed here. For any other, `bounded` moves the whole job to a
side process with hard caps. Outside such a job, `parse_markup` has that process try it first.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from functools import partial
from typing import Any, Literal, TypeVar

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser
from w3lib.encoding import to_unicode

from webmcp_proxy.page.parse.limits import MAX_BYTES, Unstampable, is_surely_cheap
from webmcp_proxy.side_process import Job, SideProcess, Stopped, Stuck

T = TypeVar("T")

INLINE_BYTES = 512 << 10  # A page of this size holds up an event loop for a few milliseconds.
_LARGE_BYTES = 2 << 20
# Real markup needs about 30 bytes of memory per byte, and 0.05 s per MB.
_BYTES_PER_BYTE, _SECONDS_PER_BYTE, _LEAST_SECONDS = 64, 1e-6, 0.5
_PROGRAM_BYTES = 64 << 20
# Two of each, so that a page that is merely large never queues behind huge ones.
_PROCESSES = (SideProcess(), SideProcess())
_THREADS = [ThreadPoolExecutor(1, thread_name_prefix="side-process") for _ in _PROCESSES]

_in_doubt: ContextVar[Literal["try first", "move", "parse"]] = ContextVar(
    "in_doubt", default="try first"
)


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
        if in_doubt == "move":
            raise _Doubt
        _run(Job(parse, *_caps(len(markup)), wants_result=False), len(markup))
    return parse()


def bounded(function: Callable[..., T], page: bytes, *arguments: Any) -> T:
    """`function(page, *arguments)`, which parses with `parse_markup`. Raises Unstampable.

    It may be run a second time, in a side process, so it must change nothing and be picklable.
    """
    work = partial(function, page, *arguments)
    done = _try_here(work) if len(page) <= _LARGE_BYTES else None
    return done[0] if done else _run(_job(work, len(page)), len(page))


async def bounded_async(function: Callable[..., T], page: bytes, *arguments: Any) -> T:
    """Like `bounded`, but it holds up the event loop only briefly."""
    work = partial(function, page, *arguments)
    done = _try_here(work) if len(page) <= INLINE_BYTES else None
    return done[0] if done else await in_side_process(work, len(page))


async def in_side_process(work: Callable[[], T], size: int) -> T:
    """Run any picklable work, with the caps for a page of this size. Raises Unstampable."""
    job, thread = _job(work, size), _THREADS[size > _LARGE_BYTES]
    try:
        return await asyncio.get_running_loop().run_in_executor(thread, _run, job, size)
    finally:
        job.end_within(0.5)  # If nobody waits any more, it must not hold up others, or our exit.


def _try_here(work: Callable[[], T]) -> tuple[T] | None:
    before = _in_doubt.set("move")
    try:
        return (work(),)
    except _Doubt:
        return None
    finally:
        _in_doubt.reset(before)


def _caps(size: int) -> tuple[int, float]:
    return max(MAX_BYTES, size * _BYTES_PER_BYTE), _LEAST_SECONDS + size * _SECONDS_PER_BYTE


def _job(work: Callable[[], T], size: int) -> Job[T]:
    max_bytes, max_seconds = _caps(size)
    return Job(partial(_without_doubt, work), max_bytes + _PROGRAM_BYTES, max_seconds)


def _without_doubt(work: Callable[[], T]) -> T:
    _in_doubt.set("parse")
    return work()


def _run(job: Job[T], size: int) -> T:
    try:
        return _PROCESSES[size > _LARGE_BYTES].run(job)
    except Stuck:
        raise Unstampable("too-slow", "the process that parses it did not answer") from None
    except Stopped:
        caps = f"{job.max_bytes >> 20} MB or {job.max_cpu_seconds:.1f} s"
        reason = f"reading it takes more than {caps}; look for unclosed or misplaced tags"
        raise Unstampable("too-costly", reason) from None
