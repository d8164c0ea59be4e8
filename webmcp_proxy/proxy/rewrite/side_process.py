"""A process for parsing huge pages.

In a thread, single calls into the parser would hold the interpreter's lock for tens of
milliseconds, and the memory of a tree thirty times the page's size would stay with the worker.
"""

import gc
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, TypeVar, cast

T = TypeVar("T")

_IDLE_SECONDS = 120  # Starting it again takes about half a second.


class SideProcess:
    """Starts when first needed, and ends when idle or when its parent does."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._idle: threading.Timer | None = None
        self._lock = threading.RLock()

    def call(self, function: Callable[..., T], *arguments: Any) -> T:
        """Blocks, so call it in a thread. If the function raises, so does this."""
        with self._lock:
            if self._idle:
                self._idle.cancel()
            if self._process is None or self._process.poll() is not None:
                self.stop()
                self._process = _start()
            try:
                _write((function, arguments), cast(IO[bytes], self._process.stdin))
                result: T = pickle.load(cast(IO[bytes], self._process.stdout))
            except BaseException:
                self.stop()
                raise
            self._idle = threading.Timer(_IDLE_SECONDS, self.stop)
            self._idle.daemon = True
            self._idle.start()
            return result

    def stop(self) -> None:
        with self._lock:
            process, self._process = self._process, None
            if process:
                with suppress(OSError), process:
                    process.kill()


def _start() -> subprocess.Popen[bytes]:
    # Not multiprocessing, which would run the main module of a user's own app again.
    return subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
        start_new_session=True,  # Ctrl-C is for the parent.
    )


def _write(value: object, pipe: IO[bytes]) -> None:
    pickle.dump(value, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


def serve() -> None:
    with suppress(EOFError, BrokenPipeError):
        while True:
            function, arguments = pickle.load(sys.stdin.buffer)
            _write(function(*arguments), sys.stdout.buffer)
            gc.collect()
