"""The line on which each key of a TOML file stands, which tomllib does not report."""

import re
import tomllib
from collections.abc import Iterator
from typing import Any

Key = tuple[str | int, ...]


def line_of(key: Key, lines: dict[Key, int]) -> int | None:
    """The key's line or, for a key that is missing, its table's."""
    return next((lines[key[:n]] for n in range(len(key), 0, -1) if key[:n] in lines), None)


def key_lines(text: str) -> dict[Key, int]:
    """Map each key of a valid TOML text to its line."""
    lines: dict[Key, int] = {}
    last_index: dict[Key, int] = {}
    table: Key = ()
    for number, statement, parsed in _statements(text):
        if not statement.lstrip().startswith("["):
            position = 0
            for key, spelling in _leaves(parsed, table):
                if found := re.compile(spelling).search(statement, position):
                    position = found.start()
                _record(lines, key, number + statement.count("\n", 0, position))
            continue
        table = ()
        while parsed:
            [(name, parsed)] = parsed.items()
            table += (name,)
            if isinstance(parsed, list):
                last_index[table] = last_index.get(table, -1) + 1
                parsed = {}
            if table in last_index:
                table += (last_index[table],)
        _record(lines, table, number)
    return lines


def _record(lines: dict[Key, int], key: Key, number: int) -> None:
    for length in range(1, len(key) + 1):
        lines.setdefault(key[:length], number)


def _statements(text: str) -> Iterator[tuple[int, str, dict[str, Any]]]:
    """A statement is the shortest run of lines that is valid TOML by itself."""
    first, statement = 1, ""
    for number, line in enumerate(text.split("\n"), 1):
        can_end = not statement or any(mark in line for mark in ("]", "}", '"""', "'''"))
        statement += line + "\n"
        try:
            parsed = tomllib.loads(statement) if can_end else None
        except tomllib.TOMLDecodeError:
            continue
        if parsed is not None:
            yield first, statement, parsed
            first, statement = number + 1, ""


def _leaves(value: Any, key: Key) -> Iterator[tuple[Key, str]]:
    """The keys inside a value in the order written, each with a pattern for its spelling."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield (*key, name), rf"{re.escape(name)}[\"']?\s*[=.]"
            yield from _leaves(inner, (*key, name))
    elif isinstance(value, list):
        for index, inner in enumerate(value):
            if isinstance(inner, str):
                yield (*key, index), rf"[\"']{re.escape(inner)}[\"']"
            yield from _leaves(inner, (*key, index))
