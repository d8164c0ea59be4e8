"""Writing the log from a thread, so that a full disk or an unread pipe stops no request."""

import os
import select
import threading
import time
from collections import deque
from collections.abc import Callable

_MAX_WAITING_BYTES = 4 << 20  # This is about 25,000 lines.
# A pipe takes this much in one piece, so the lines of several workers do not interleave.
_BATCH_BYTES = 4096
_PAUSE_SECONDS = 0.01  # Lines gather meanwhile, which spares a system call for each.


class LogWriter:
    def __init__(self, descriptor: int, notice_of_loss: Callable[[int], str]) -> None:
        self._descriptor, self._notice_of_loss = descriptor, notice_of_loss
        self._lines: deque[bytes] = deque()
        self._has_lines = threading.Event()
        # Each count is raised either by `write` or by the thread, so the thread needs no lock.
        self._bytes_in = self._bytes_out = 0
        self._dropped_when_full = self._dropped_on_error = self._drops_reported = 0
        self._lock = threading.RLock()  # A signal handler or a finalizer may log, too.
        self._is_mid_line = False
        threading.Thread(target=self._run, name="log-writer", daemon=True).start()

    @property
    def dropped(self) -> int:
        return self._dropped_when_full + self._dropped_on_error

    def write(self, line: str) -> None:
        data = line.encode(errors="backslashreplace") + b"\n"
        with self._lock:
            if self._bytes_in - self._bytes_out > _MAX_WAITING_BYTES:
                self._dropped_when_full += 1
                return
            self._bytes_in += len(data)
            self._lines.append(data)
            if not self._has_lines.is_set():
                self._has_lines.set()

    def flush(self, seconds: float = 1) -> None:
        deadline = time.monotonic() + seconds
        while self._bytes_out < self._bytes_in and time.monotonic() < deadline:
            time.sleep(_PAUSE_SECONDS)

    def _run(self) -> None:
        while self._has_lines.wait():
            self._has_lines.clear()
            while self._lines:
                batch = self._lines.popleft()
                while self._lines and len(batch) + len(self._lines[0]) <= _BATCH_BYTES:
                    batch += self._lines.popleft()
                unwritten = self._write_all(batch)
                self._dropped_on_error += unwritten.count(b"\n")
                if not unwritten and (lost := self.dropped - self._drops_reported):
                    notice = self._notice_of_loss(lost).encode() + b"\n"
                    unwritten_notice = self._write_all(notice)
                    if not unwritten_notice:
                        self._drops_reported += lost
                self._bytes_out += len(batch)
            time.sleep(_PAUSE_SECONDS)

    def _write_all(self, data: bytes) -> bytes:
        """Write the data, and return the part that could not be written."""
        # If a full disk cut the last line short, that line is ended first.
        rest = b"\n" + data if self._is_mid_line else data
        while rest:
            try:
                written = os.write(self._descriptor, rest)
                self._is_mid_line, rest = not rest[:written].endswith(b"\n"), rest[written:]
            except BlockingIOError:
                select.select([], [self._descriptor], [])
            except OSError:
                return rest[-len(data) :]
        return b""
