"""Noticing that a file has changed, and that whoever wrote it has finished.

By polling, because file events miss symlink swaps, bind mounts and network file systems.
"""

import signal
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

_ONE_LOOK = 0.1  # Seconds: less than the time between two looks.
_LONGEST_WRITE = 10  # Some network file systems say of every file that it is being written.


class Version(NamedTuple):
    inode: int
    size: int
    modified: int
    changed: int


class FileChanges:
    def __init__(self, rest_seconds: float) -> None:
        self._rest = max(rest_seconds, _ONE_LOOK)
        self.versions: dict[Path, Version | None] = {}  # None: it is missing.
        self._rests_until: dict[Path, float] = {}

    def look(self, files: Iterable[Path]) -> None:
        now = time.monotonic()
        for file in files:
            new = version_of(file)
            if file not in self.versions:
                age = max(0, time.time() - new.changed / 1e9) if new else self._rest
                self._rests_until[file] = now + self._rest - min(age, self._rest)
            elif new != (old := self.versions[file]):
                is_renamed_into_place = old and new and old.inode != new.inode
                self._rests_until[file] = now + (_ONE_LOOK if is_renamed_into_place else self._rest)
            self.versions[file] = new

    def keep_only(self, files: set[Path]) -> None:
        for file in self.versions.keys() - files:
            del self.versions[file], self._rests_until[file]

    def is_finished(self, file: Path) -> bool:
        rested = time.monotonic() - self._rests_until[file]
        return rested >= _LONGEST_WRITE or (rested >= 0 and not _is_open_for_writing(file))


def version_of(file: Path) -> Version | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return Version(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def _is_open_for_writing(file: Path) -> bool:
    """Linux refuses a read lease on such a file. It tells only the file's owner, and root."""
    if sys.platform == "linux" and file.is_file():
        import fcntl

        try:
            with file.open("rb") as stream:
                # A writer who came just now would raise SIGIO, which ends a process.
                fcntl.fcntl(stream, fcntl.F_SETSIG, signal.SIGURG)
                fcntl.fcntl(stream, fcntl.F_SETLEASE, fcntl.F_RDLCK)
                fcntl.fcntl(stream, fcntl.F_SETLEASE, fcntl.F_UNLCK)
        except OSError as error:
            return isinstance(error, BlockingIOError)
    return False
