"""The line on which each key of a TOML file stands, which tomli does not report."""

import re
from collections import deque
from typing import Any

import tomli

Key = tuple[str | int, ...]

_TOKEN = re.compile(
    r'"""(?:\\.|[^\\])*?"{3,5}|"(?:\\.|[^\\"])*"|'
    r"'{3}.*?'{3,5}|'[^']*'|#[^\n]*|[][{}\n=,]|[^][{}\s=,#\"']+",
    re.DOTALL,
)


def line_of(key: Key, lines: dict[Key, int]) -> int | None:
    """The key's line or, for a key that is missing, its table's."""
    return next((lines[key[:n]] for n in range(len(key), 0, -1) if key[:n] in lines), None)


def key_lines(text: str) -> dict[Key, int]:
    """Map each key of a valid TOML text to its line."""
    return _KeyLineParser(text).lines


class _KeyLineParser:
    def __init__(self, text: str) -> None:
        self.lines: dict[Key, int] = {}
        self._last_index: dict[Key, int] = {}
        self._tokens: deque[tuple[str, int]] = deque()
        line = 1
        for token in _TOKEN.findall(text + "\n"):
            if not token.startswith("#"):
                self._tokens.append((token, line))
            line += token.count("\n")
        table: Key = ()
        while token := self._next_start():
            if token == "[":
                table = self._header()
            else:
                self._pair(table)

    def _next_start(self) -> str:
        """Skip separators, and peek at the first token of the next statement or member."""
        while self._tokens and self._tokens[0][0] in ("\n", ","):
            self._tokens.popleft()
        return self._tokens[0][0] if self._tokens else ""

    def _take_until(self, *ends: str) -> str:
        taken = []
        while self._tokens[0][0] not in ends:
            taken.append(self._tokens.popleft()[0])
        return "".join(taken)

    def _header(self) -> Key:
        header = self._take_until("\n")
        table: Key = ()
        *parents, last = _names(header.strip("[]"))
        for name in parents:
            table = self._latest((*table, name))
        table += (last,)
        if header.startswith("[["):
            self._last_index[table] = self._last_index.get(table, -1) + 1
        self._record(self._latest(table))
        return self._latest(table)

    def _latest(self, table: Key) -> Key:
        return (*table, self._last_index[table]) if table in self._last_index else table

    def _pair(self, table: Key) -> None:
        key = (*table, *_names(self._take_until("=")))
        self._tokens.popleft()
        self._value(key)

    def _value(self, key: Key) -> None:
        self._record(key)
        opener = self._tokens[0][0]
        if opener not in ("[", "{"):
            self._take_until("\n", ",", "]", "}")
            return
        self._tokens.popleft()
        index = 0
        while self._next_start() not in ("]", "}"):
            if opener == "{":
                self._pair(key)
            else:
                self._value((*key, index))
            index += 1
        self._tokens.popleft()

    def _record(self, key: Key) -> None:
        for length in range(1, len(key) + 1):
            self.lines.setdefault(key[:length], self._tokens[0][1])


def _names(dotted_key: str) -> list[str]:
    names = []
    parsed: Any = tomli.loads(f"{dotted_key} = 0")
    while parsed:
        [(name, parsed)] = parsed.items()
        names.append(name)
    return names
