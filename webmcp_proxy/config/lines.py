"""The line on which each key of a TOML file stands, which tomllib does not report."""

import re
import tomllib
from collections.abc import Iterator
from typing import Any

Key = tuple[str | int, ...]

_TOKEN = re.compile(
    r'"""(?:\\.|[^\\])*?"{3,5}|"(?:\\.|[^\\"])*"' r"|'{3}.*?'{3,5}|'[^']*'|#[^\n]*|[][{}\n]",
    re.DOTALL,
)
_DEPTH = {"[": 1, "{": 1, "]": -1, "}": -1}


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
                    number += statement.count("\n", position, found.end())
                    position = found.end()
                _record(lines, key, number)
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
    """A statement ends with the first line break outside its strings and brackets."""
    number, start, depth = 1, 0, 0
    text += "\n"
    for token in _TOKEN.finditer(text):
        depth += _DEPTH.get(token[0], 0)
        if token[0] == "\n" and depth == 0:
            statement, start = text[start : token.end()], token.end()
            yield number, statement, tomllib.loads(statement)
            number += statement.count("\n")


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
