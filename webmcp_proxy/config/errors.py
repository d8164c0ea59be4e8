"""Saying what is wrong with a config, in the words of its file."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, NamedTuple, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from webmcp_proxy.config.lines import Key
from webmcp_proxy.findings import printable

_LISTS_OF_TABLES = ("forms", "forms.params", "forms.results", "tools", "agent_skills.hints")
_OPTIONS_OF_SERVE = ("host", "port", "workers", "metrics_port", "log_format", "access_log")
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
    "model_attributes_type": "must be a table",
    "too_long": "may list at most {max_length}",
    "union_tag_not_found": "is required",
    "union_tag_invalid": "must be one of {expected_tags}",
}


@dataclass(frozen=True, slots=True)
class Problem:
    """One error in a config, with the file and line that it stands on."""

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


class Complaint(NamedTuple):
    """A bad setting whose line is not yet known. It prints as `forms[0].name = "a b": reason`."""

    key: Key
    value: object
    reason: str

    def __str__(self) -> str:
        key, value, reason = self
        name = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in key)[1:]
        if value is None or _holds_a_table(value) or _may_be_secret(key):
            return f"{name}: {reason}" if name else reason
        shown = json.dumps(value, ensure_ascii=False, default=str)
        shown = re.sub(r"(?<=://)[^/]*@", "***@", shown)
        return f"{name} = {shown if len(shown) <= 120 else shown[:117] + '...'}: {reason}"


def _holds_a_table(value: object) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and any(map(_holds_a_table, value)))


def _may_be_secret(key: Key) -> bool:
    """True if the value may be a token, even under a misspelt key or in the wrong table."""
    if key[:1] == ("health",):
        return key != ("health", "public")
    return bool(key) and "token" in str(key[-1]).lower()


def complaints(error: ValidationError, root: type[BaseModel]) -> Iterator[Complaint]:
    places = [details["loc"] for details in error.errors()]
    has_bad_member = {place[:length] for place in places for length in range(len(place))}
    for details in error.errors():
        # pydantic measures a list after it has dropped the members that it refuses.
        if details["type"] == "too_short" and details["loc"] in has_bad_member:
            continue
        key, table = _locate(details["loc"], root)
        value = details["input"]
        if details["type"].startswith("union_tag"):
            key, value = (*key, "type"), value.get("type") if isinstance(value, dict) else value
        yield Complaint(key, value, _reason(details, key, table, root))


def _locate(place: Key, root: type[BaseModel]) -> tuple[Key, type[BaseModel]]:
    """Turn pydantic's location into the key as the file has it, and the table that holds it."""
    key: list[str | int] = []
    table, inner, is_user_chosen_name = root, [root], False
    for part in place:
        if len(inner) > 1 and isinstance(part, str):  # This part is a union's tag, not a key.
            inner = [m for m in inner if part in get_args(m.model_fields["type"].annotation)]
            continue
        if part != "[key]":
            key.append(part)
        if is_user_chosen_name:
            is_user_chosen_name = False
        elif isinstance(part, str) and inner:
            table = inner[0]
            field = table.model_fields.get(part)
            annotation = field.annotation if field else None
            inner, is_user_chosen_name = list(_models(annotation)), get_origin(annotation) is dict
    return tuple(key), table


def _reason(details: ErrorDetails, key: Key, table: type[BaseModel], root: type[BaseModel]) -> str:
    kind, value = details["type"], details["input"]
    if kind == "extra_forbidden" and key[:-1] == ("server",) and key[-1] in _OPTIONS_OF_SERVE:
        return f"unknown key; it is an option: serve --{str(key[-1]).replace('_', '-')}"
    if kind == "extra_forbidden":
        return f"unknown key{_suggestion(str(key[-1]), table, root)}"
    if kind == "tuple_type" and isinstance(value, dict):
        return f"must be written with double brackets: [[{_table_name(key)}]]"
    if kind in ("model_type", "model_attributes_type") and value and _holds_a_table(value):
        return f"must be written with single brackets: [{_table_name(key)}]"
    message = details["msg"].removeprefix("Value error, ").replace("Input should", "must")
    if kind in _TOML_WORDING:
        return _TOML_WORDING[kind].format_map(details.get("ctx", {}))
    return message


def _suggestion(name: str, table: type[BaseModel], root: type[BaseModel]) -> str:
    known = _keys(table)
    tables_with_key = [place for place, model in _tables(root) if name in _keys(model)]
    if close := get_close_matches(name.lower(), known, n=1, cutoff=0.8 if tables_with_key else 0.6):
        return f'; did you mean "{close[0]}"?'
    here = [place for place, model in _tables(root) if model is table]
    # If several tables have the key, one under the same top-level table is the likeliest.
    tables_with_key.sort(key=lambda home: home.partition(".")[0] != here[-1].partition(".")[0])
    if tables_with_key and (likeliest := tables_with_key[0]) not in here:
        header = f"[[{likeliest}]]" if likeliest in _LISTS_OF_TABLES else f"[{likeliest}]"
        place = f"under {header}" if likeliest else "at the top, before any table"
        return f"; it belongs {place}"
    return f"; the keys here are {', '.join(known)}"


def _keys(table: type[BaseModel]) -> list[str]:
    return [field.alias or name for name, field in table.model_fields.items()]


def _table_name(key: Key) -> str:
    return ".".join(part for part in key if isinstance(part, str))


def _models(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models(argument)


def _tables(model: type[BaseModel], path: Key = ()) -> Iterator[tuple[str, type[BaseModel]]]:
    yield _table_name(path), model
    for name, field in model.model_fields.items():
        if name not in path:  # A table may nest itself.
            free_name = ("NAME",) if get_origin(field.annotation) is dict else ()
            for inner in _models(field.annotation):
                yield from _tables(inner, (*path, name, *free_name))
