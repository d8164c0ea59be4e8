"""A process for work that may take too much memory or time. It is ended when it does.

This module imports little, so that the process starts quickly.
"""

import atexit
import gc
import math
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any, Generic, TypeVar, cast

T = TypeVar("T")

_IDLE_SECONDS = 120  # Starting it again takes about half a second.
_TICK = 0.25
_READY = b"."  # A process that ends before it has written this is no job's fault.
_PIPE_BYTES = 1 << 20  # Most pages then cross in one step.


class Stopped(Exception):
    """The job ran into its cap on memory or CPU time, or its process was killed."""


class Stuck(Stopped):
    """The job's deadline passed."""


class CannotStart(Exception):
    """The process could not be started."""


class Deadline:
    def __init__(self, seconds: float = math.inf) -> None:
        self._at = time.monotonic() + seconds

    def shorten(self, seconds: float) -> None:
        self._at = min(self._at, time.monotonic() + seconds)

    @property
    def has_passed(self) -> bool:
        return time.monotonic() > self._at


@dataclass
class Job(Generic[T]):
    work: Callable[[], T]  # It is pickled, and so is what it returns or raises.
    max_bytes: int  # It caps the whole process. Only Linux enforces it.
    max_cpu_seconds: float
    wants_result: bool = True


class SideProcess:
    """Takes one job at a time. Starts when needed, and ends when idle or when its parent does."""

    failures = 0  # How often the process had to be given up, or could not start.

    def __init__(self) -> None:
        self._reset()
        atexit.register(self.kill)
        if sys.platform != "win32":
            os.register_at_fork(after_in_child=self._reset)

    def _reset(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        self._deadlines: list[Deadline] = []  # They belong to the job in progress.
        self._last_used = 0.0

    def run(self, job: Job[T], deadline: Deadline | None = None) -> T:
        """Blocks. Raises Stopped, CannotStart, or what the job raises."""
        with self._lock:
            if deadline and deadline.has_passed:
                raise Stuck
            hang = Deadline(5 + 10 * job.max_cpu_seconds)  # The machine may be busy.
            self._deadlines = [hang, deadline or hang]
            try:
                has_failed, outcome = self._exchange(job)
            except BaseException as error:
                self._discard()
                self.failures += 1
                if isinstance(error, EOFError | BrokenPipeError | pickle.UnpicklingError):
                    raise (Stuck if self._is_overdue() else Stopped) from None
                raise
            finally:
                self._deadlines, self._last_used = [], time.monotonic()
        if has_failed:
            raise outcome
        return cast(T, outcome)

    def kill(self) -> None:
        if process := self._process:
            process.kill()
            process.wait()

    def _exchange(self, job: Job[T]) -> Any:
        if self._process is None or self._process.poll() is not None:
            self._discard()
            self._process = _start()
            threading.Thread(target=self._watch, args=[self._process], daemon=True).start()
            if not cast(IO[bytes], self._process.stdout).read(len(_READY)):
                if self._is_overdue():
                    raise Stuck
                raise CannotStart(f"it ended at once, with status {self._process.wait()}")
        _write(pickle.dumps(job, pickle.HIGHEST_PROTOCOL), cast(IO[bytes], self._process.stdin))
        has_failed, outcome = pickle.load(cast(IO[bytes], self._process.stdout))
        if isinstance(outcome, CannotStart):
            raise outcome  # A new process may find its modules whole.
        return has_failed, outcome

    def _is_overdue(self) -> bool:
        return any(deadline.has_passed for deadline in self._deadlines)

    def _discard(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()

    def _watch(self, process: subprocess.Popen[bytes]) -> None:
        while self._process is process:
            time.sleep(_TICK)
            if self._is_overdue():
                process.kill()
            elif self._lock.acquire(blocking=False):
                if time.monotonic() > self._last_used + _IDLE_SECONDS:
                    self._discard()
                self._lock.release()


def keep_freed_memory() -> None:
    """Make parsing quicker, in a process of our own that parses many pages.

    glibc would hand each tree's memory back to the system and fault it in again for the next page,
    which doubles the time to parse. Freeing one large block raises its threshold for doing so.
    """
    bytes(8 << 20)


def _start() -> subprocess.Popen[bytes]:
    if getattr(sys, "frozen", False) or not sys.executable:  # A frozen app would start itself.
        raise CannotStart("this program has no Python interpreter to run")
    paths = [path for path in sys.path if isinstance(path, str)]  # Imports ignore the others too.
    try:
        # Not multiprocessing, which would run the main module of a user's own app again.
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import _serve; _serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(paths)},
            process_group=None if sys.platform == "win32" else 0,  # Ctrl-C is for the parent.
        )
    except OSError as error:
        raise CannotStart(str(error)) from None
    if sys.platform == "linux":
        import fcntl

        with suppress(PermissionError):  # The system rations large pipes.
            fcntl.fcntl(cast(IO[bytes], process.stdin), fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    return process


def _write(value: object, pipe: IO[bytes]) -> None:
    pipe.write(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))
    pipe.flush()


def _serve() -> None:
    keep_freed_memory()
    with suppress(EOFError, BrokenPipeError, MemoryError):
        os.write(sys.stdout.fileno(), _READY)
        while True:
            _write(_outcome(pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
            gc.collect(0)


def _outcome(pickled_job: bytes) -> tuple[bool, Any]:
    try:
        job: Job[Any] = pickle.loads(pickled_job)
    except Exception as error:  # It imports the job's modules, which an upgrade may be replacing.
        return True, CannotStart(repr(error))
    _set_caps(job.max_bytes, job.max_cpu_seconds)
    try:
        result = job.work()
    except Exception as error:
        # That is how selectolax reports a lack of memory.
        if isinstance(error, MemoryError) or type(error).__name__ == "SelectolaxError":
            sys.exit(1)
        return True, error
    finally:
        _set_caps(None, 0)
    return False, result if job.wants_result else None


def _set_caps(max_bytes: int | None, max_cpu_seconds: float) -> None:
    if sys.platform != "win32":
        import resource

        signal.setitimer(signal.ITIMER_PROF, max_cpu_seconds)  # Its signal ends the process.
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        most = resource.getrlimit(resource.RLIMIT_DATA)[1]
        with suppress(ValueError):  # The operator's own cap is lower.
            resource.setrlimit(resource.RLIMIT_DATA, (max_bytes or most, most))
