"""Saving a change, and taking it back. What is written always loads."""

import hashlib
import threading
from difflib import unified_diff
from itertools import takewhile
from operator import eq
from os.path import realpath, relpath
from pathlib import Path
from typing import NamedTuple

import tomli_w

from webmcp_proxy.authoring.inspector.config_change import ConfigChange, edited, place_of
from webmcp_proxy.authoring.inspector.config_files import (
    NotSaved,
    content_of,
    encoded_like,
    replace_content,
    text_in,
)
from webmcp_proxy.config import Config, ConfigError, parse_config
from webmcp_proxy.config.sources import Source
from webmcp_proxy.findings import printable


class Draft(NamedTuple):
    """A file's next text."""

    file: Path
    content: bytes | None  # The bytes that were read, or None if there is no file yet.
    before: str
    after: str

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr(self).encode()).hexdigest()

    @property
    def diff(self) -> list[str]:
        before, after = (text.removesuffix("\n").split("\n") for text in (self.before, self.after))
        before = [] if self.content is None else before
        lines = list(unified_diff(before, after, lineterm="", n=4))[3:]
        return ["…" if line.startswith("@@") else printable(line.expandtabs()) for line in lines]


class Saver:
    def __init__(self, file: Path, origin: str | None) -> None:
        """`origin` is the command line's, and goes into a new file."""
        self._file, self._origin = file, origin
        self._lock = threading.Lock()
        self.saved: list[tuple[str, Draft]] = []  # Each save and its summary, oldest first.

    def name_of(self, draft: Draft) -> str:
        return relpath(draft.file, self._file.parent)

    def draft(self, change: ConfigChange) -> Draft:
        """What the change would make of the files as they are now. Raises NotSaved."""
        text = self._main_text()
        try:
            config = self._load(self._file, text)
            source, position = place_of(change, Source(text, self._file))
        except ConfigError as error:
            raise NotSaved(f"First correct the mistake in the file.\n{error}") from None
        content = content_of(source.file)
        before = text if content is None else text_in(content)
        if Source(before, source.file).settings != source.settings:
            raise NotSaved(f"{source.file.name} was saved by another program just now. Try again.")
        draft = Draft(source.file, content, before, edited(before, change, position))
        if draft.after == before:
            raise NotSaved("The file says this already.")
        gained = len(self._checked(draft).forms) - len(config.forms)
        expected = 1 if change.before is None else -1 if change.after is None else 0
        if change.table == "forms" and gained != expected:
            raise NotSaved("This would change which rules are inherited. Make it in an editor.")
        return draft

    def save(self, draft: Draft, summary: str) -> None:
        with self._lock:
            self._write(draft)
            self.saved.append((summary, draft))

    def undo(self) -> None:
        """Take back the last save. What an editor has changed elsewhere in the file stays."""
        with self._lock:
            if not self.saved:
                raise NotSaved("There is nothing to undo.")
            last = self.saved[-1][1]
            content = content_of(last.file)
            now = text_in(content or b"")
            draft = Draft(last.file, content, now, _reverted(now, last))
            self._checked(draft)
            self._write(draft)
            self.saved.pop()

    def _write(self, draft: Draft) -> None:
        replace_content(draft.file, draft.content, encoded_like(draft.content or b"", draft.after))

    def _main_text(self) -> str:
        content = content_of(self._file)
        if content is None:
            return tomli_w.dumps({"origin": {"base_url": self._origin}}) if self._origin else ""
        return text_in(content)

    def _checked(self, draft: Draft) -> Config:
        try:
            return self._load(draft.file, draft.after)
        except ConfigError as error:
            reasons = "\n".join(problem.message for problem in error.problems)
            raise NotSaved(f"The config would not load like this.\n{reasons}") from None

    def _load(self, file: Path, text: str) -> Config:
        """The config, were this the text of one of its files."""
        main = text if file == self._file else self._main_text()
        unsaved = {realpath(file): text}
        config = parse_config(main, file=self._file, origin=self._origin, unsaved=unsaved)
        config.require_origin()
        return config


def _reverted(now: str, saved: Draft) -> str:
    """The saved lines are found with as few of their neighbours as make the place certain."""
    if now == saved.after:
        return saved.before
    old, new = (text.splitlines(keepends=True) for text in (saved.before, saved.after))
    start = _shared_length(old, new)
    kept = _shared_length(old[start:][::-1], new[start:][::-1])
    for reach in range(1, len(new) + 1):
        first, after = max(0, start - reach), max(0, kept - reach)
        was, became = ("".join(["\n", *lines[first : len(lines) - after]]) for lines in (old, new))
        if f"\n{now}".count(became) == 1 and f"\n{saved.after}".count(became) == 1:
            return f"\n{now}".replace(became, was)[1:]
    raise NotSaved("These lines have changed in the file since, so they are left as they are.")


def _shared_length(one: list[str], other: list[str]) -> int:
    return len([*takewhile(bool, map(eq, one, other))])
