"""Saying what is wrong with a config, in the words of its file."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from webmcp_proxy.config.lines import Key
from webmcp_proxy.findings import printable

_SECRET_KEYS = ("token",)
_TOML_WORDING = {
    "missing": "is required",
    "bool_type": "must be true or false, without quotes",
    "int_type": "must be a whole number, without quotes",
    "float_type": "must be a number, without quotes",
    "string_type": "must be text in quotes",
    "path_type": "must be a file name in quotes",
    "tuple_type": 'must be a list, as in ["a", "b"]',
    "dict_type": "must be a table",
    "model_type": "must be a table",
}


@dataclass(frozen=True, slots=True)
class Problem:
    file: str
    line: int | None
    message: str

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        return printable(f"{place}: {self.message}")


class ConfigError(Exception):
    """All that is wrong with a config, one problem to a line."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(problems)
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


def complaint(key: Key, value: object, reason: str) -> tuple[Key, str]:
    """A message such as `forms[0].name = "a b": ...`, with the key that it is about."""
    name = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in key)[1:]
    if value is None or isinstance(value, dict) or (key and key[-1] in _SECRET_KEYS):
        return key, f"{name}: {reason}" if name else reason
    shown = re.sub(r"(?<=://)[^/]*@", "***@", json.dumps(value, ensure_ascii=False, default=str))
    return key, f"{name} = {shown if len(shown) <= 120 else shown[:117] + '...'}: {reason}"


def complaints(error: ValidationError, root: type[BaseModel]) -> Iterator[tuple[Key, str]]:
    for details in error.errors():
        yield complaint(details["loc"], details["input"], _reason(details, root))


def _reason(details: ErrorDetails, root: type[BaseModel]) -> str:
    kind, key = details["type"], details["loc"]
    if kind == "extra_forbidden":
        return f"unknown key{_suggestion(key, root)}"
    if kind == "tuple_type" and isinstance(details["input"], dict):
        return f"must be written with double brackets: [[{_table_name(key)}]]"
    if kind == "model_type" and isinstance(details["input"], list):
        return f"must be written with single brackets: [{_table_name(key)}]"
    message = details["msg"].removeprefix("Value error, ").replace("Input should", "must")
    return _TOML_WORDING.get(kind, message)


def _suggestion(key: Key, root: type[BaseModel]) -> str:
    tables = list(_tables(root))
    here, name = _table_name(key[:-1]), str(key[-1])
    known = [field for table, model in tables if table == here for field in model.model_fields]
    homes = [table for table, model in tables if name in model.model_fields]
    if close := get_close_matches(name.lower(), known, n=1, cutoff=0.8 if homes else 0.6):
        return f'; did you mean "{close[0]}"?'
    if homes:
        place = f"under [{homes[0]}]" if homes[0] else "at the top, before any table"
        return f"; it belongs {place}"
    return f"; the keys here are {', '.join(known)}"


def _table_name(key: Key) -> str:
    return ".".join(part for part in key if isinstance(part, str))


def _tables(annotation: Any, path: Key = ()) -> Iterator[tuple[str, type[BaseModel]]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield _table_name(path), annotation
        for name, field in annotation.model_fields.items():
            if name not in path:  # A table may nest itself.
                yield from _tables(field.annotation, (*path, name))
    for argument in get_args(annotation):
        yield from _tables(argument, path)
