"""Reading a call's input, and checking it against its tool's schema."""

import asyncio
import json
import math
import re
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators
from regress import Regex
from starlette.requests import Request

from webmcp_proxy.config.schemas import InputSchema
from webmcp_proxy.executors.errors import ToolError
from webmcp_proxy.page.parse.bounded import in_side_process
from webmcp_proxy.page.parse.limits import Unstampable

MAX_INPUT_BYTES = 64 << 10
_INLINE_BYTES = 256  # Patterns and arrays of a larger input are checked in a side process.
_MAX_ARRAY_DEPTH = 8
_SCALARS = ["string", "number", "boolean", "null"]
_WORDING = {
    "type": "must be of type {}",
    "enum": "must be one of {}",
    "pattern": "must match the pattern {}",
    "minimum": "must be at least {}",
    "maximum": "must be at most {}",
    "minLength": "must have at least {} characters",
    "maxLength": "must have at most {} characters",
}

_JSON = json.JSONEncoder(sort_keys=True, separators=(",", ":"), ensure_ascii=False, allow_nan=False)
_compiled = lru_cache(maxsize=1024)(Regex)


def _pattern(_validator: Any, pattern: str, value: Any, _schema: Any) -> Iterator[ValidationError]:
    """Match as JavaScript does. In Python, `^[a-z]+$` would admit a final line break."""
    if isinstance(value, str) and _compiled(pattern).find(value) is None:
        yield ValidationError("no match")


_Validator = validators.extend(Draft202012Validator, {"pattern": _pattern})  # type: ignore[no-untyped-call]


class InputCheck:
    def __init__(self, schema: InputSchema) -> None:
        self._schema = schema
        properties = schema.as_json()["properties"]
        self._tables = {name: _with_item_limits(table) for name, table in properties.items()}
        self._validators = _validators_for(self._tables)
        self._max_inline_bytes = min(map(_inline_bytes, self._tables.values()), default=math.inf)
        self._defaults = {
            k: p.default for k, p in schema.properties.items() if p.default is not None
        }

    async def __call__(self, arguments: Any) -> tuple[dict[str, Any], bytes]:
        """The declared inputs with their defaults, and the same as JSON. Raises ToolError."""
        if not isinstance(arguments, dict):
            raise ToolError("invalid_input", "the input must be a valid JSON object")
        values = self._defaults | {k: v for k, v in arguments.items() if k in self._tables}
        for name, value in values.items():
            if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
                values[name] = int(value)  # JSON has one kind of number, but origins have two.
        encoded = _as_json(values)
        problems = [f'"{name}" is required' for name in self._schema.required if name not in values]
        # Defaults are not checked, as the caller could not correct them.
        given = {name: value for name, value in values.items() if name in arguments}
        if len(encoded) <= self._max_inline_bytes:
            problems += _problems_in(given, self._validators)
        else:
            try:
                problems += await in_side_process(
                    partial(_check, given, self._tables), len(encoded)
                )
            except Unstampable:
                problems.append("the input takes too long to check")
        if problems:
            raise ToolError("invalid_input", "; ".join(problems))
        return values, encoded


def _validators_for(tables: dict[str, Any]) -> dict[str, Any]:
    return {name: _Validator(table) for name, table in tables.items()}


def _problems_in(values: dict[str, Any], by_name: dict[str, Any]) -> list[str]:
    errors = {name: next(by_name[name].iter_errors(value), None) for name, value in values.items()}
    return [_explained(name, error) for name, error in errors.items() if error]


def _check(values: dict[str, Any], tables: dict[str, Any]) -> list[str]:
    """Check the values in a side process. Validators cannot be pickled, so it builds its own."""
    return _problems_in(values, _validators_for(tables))


def _inline_bytes(table: dict[str, Any]) -> float:
    """How many bytes may be checked on the event loop: 0 if a pattern may backtrack, as (a+)+."""
    if "items" in table:
        return min(_INLINE_BYTES, _inline_bytes(table["items"]))
    if (pattern := table.get("pattern")) is None:
        return math.inf
    may_be_slow = re.search(r"\)[*+{]", pattern) or len(re.findall("[*+{]", pattern)) > 2
    return 0 if may_be_slow else _INLINE_BYTES


async def read_body(request: Request, seconds: float) -> bytes:
    """Read the body within the limits on size and time. Raises ToolError or ClientDisconnect."""
    body = bytearray()
    try:
        async with asyncio.timeout(seconds):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_INPUT_BYTES:
                    message = f"the input is larger than {MAX_INPUT_BYTES} bytes"
                    raise ToolError("invalid_input", message, status=413)
    except TimeoutError:
        raise ToolError("invalid_input", "the input did not arrive in time", status=408) from None
    return bytes(body)


def _as_json(values: dict[str, Any]) -> bytes:
    try:
        return _JSON.encode(values).encode()
    except (ValueError, RecursionError):
        message = "the input holds broken Unicode or an endless number, or is nested too deeply"
        raise ToolError("invalid_input", message) from None


def _with_item_limits(schema: dict[str, Any]) -> dict[str, Any]:
    """Give an array without `items` a schema that refuses objects and deep nesting."""
    if schema["type"] != "array":
        return schema
    if "items" in schema:
        return schema | {"items": _with_item_limits(schema["items"])}
    items: dict[str, Any] = {"type": _SCALARS}
    for _ in range(_MAX_ARRAY_DEPTH - 1):
        items = {"type": [*_SCALARS, "array"], "items": items}
    return schema | {"items": items}


def _explained(name: str, error: ValidationError) -> str:
    place = name + "".join(f"[{index}]" for index in error.path)
    expected = error.validator_value
    shown = expected if isinstance(expected, str) else json.dumps(expected, ensure_ascii=False)
    return f'"{place}" {_WORDING[str(error.validator)].format(shown)}'
