"""Reading a call's input, and checking it against its tool's schema."""

import asyncio
import json
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators
from regress import Regex
from starlette.requests import Request

from webmcp_proxy.config.schemas import InputSchema
from webmcp_proxy.executors.errors import ToolError

MAX_INPUT_BYTES = 64 << 10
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

_compiled = lru_cache(maxsize=1024)(Regex)


def _pattern(_validator: Any, pattern: str, value: Any, _schema: Any) -> Iterator[ValidationError]:
    """With Python's own expressions, `^[a-z]+$` would admit a final line break."""
    if isinstance(value, str) and _compiled(pattern).find(value) is None:
        yield ValidationError("no match")


_Validator = validators.extend(Draft202012Validator, {"pattern": _pattern})  # type: ignore[no-untyped-call]


class InputCheck:
    def __init__(self, schema: InputSchema) -> None:
        self._schema = schema
        properties = schema.as_json()["properties"]
        self._validators = {name: _Validator(_bounded(table)) for name, table in properties.items()}
        self._defaults = {
            k: p.default for k, p in schema.properties.items() if p.default is not None
        }

    def __call__(self, arguments: Any) -> tuple[dict[str, Any], bytes]:
        """The declared inputs with their defaults, and the same as JSON. Raises ToolError."""
        if not isinstance(arguments, dict):
            raise ToolError("invalid_input", "the input must be a valid JSON object")
        values = self._defaults | {k: v for k, v in arguments.items() if k in self._validators}
        for name, value in values.items():
            if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
                values[name] = int(value)  # JSON has one kind of number, but origins have two.
        encoded = _as_json(values)
        problems = [f'"{name}" is required' for name in self._schema.required if name not in values]
        for name, value in values.items():
            # A default is the publisher's word, and no fault of the caller's.
            errors = self._validators[name].iter_errors(value)
            if name in arguments and (error := next(errors, None)):
                problems.append(_explained(name, error))
        if problems:
            raise ToolError("invalid_input", "; ".join(problems))
        return values, encoded


async def read_body(request: Request, seconds: float) -> bytes:
    """Raises ToolError, or ClientDisconnect."""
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
        text = json.dumps(
            values, sort_keys=True, separators=(",", ":"), ensure_ascii=False, allow_nan=False
        )
        return text.encode()
    except (ValueError, RecursionError):
        message = "the input holds broken Unicode or an endless number, or is nested too deeply"
        raise ToolError("invalid_input", message) from None


def _bounded(schema: dict[str, Any]) -> dict[str, Any]:
    """An array that says nothing of its items still takes no objects, and no endless nesting."""
    if schema["type"] != "array":
        return schema
    if "items" in schema:
        return schema | {"items": _bounded(schema["items"])}
    items: dict[str, Any] = {"type": _SCALARS}
    for _ in range(_MAX_ARRAY_DEPTH - 1):
        items = {"type": [*_SCALARS, "array"], "items": items}
    return schema | {"items": items}


def _explained(name: str, error: ValidationError) -> str:
    place = name + "".join(f"[{index}]" for index in error.path)
    expected = error.validator_value
    shown = expected if isinstance(expected, str) else json.dumps(expected, ensure_ascii=False)
    return f'"{place}" {_WORDING[str(error.validator)].format(shown)}'
