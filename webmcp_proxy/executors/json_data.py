"""Reading an origin's JSON, and picking fields from it."""

import json
import math
from typing import Any

from webmcp_proxy.config.tools import Projection
from webmcp_proxy.executors.errors import ToolError
from webmcp_proxy.fetch.replies import text_of

_MAX_DEPTH = 64
_NESTING = (list, dict)


def read_json(body: bytes, content_type: str) -> Any:
    """Parse the body. Raises ToolError if it is not JSON, or is nested too deeply."""
    try:
        data = json.loads(text_of(body, content_type), parse_constant=_finite, parse_float=_finite)
    except (ValueError, RecursionError):
        raise ToolError("schema_mismatch", "the site's answer is not JSON") from None
    level = [data]
    for _ in range(_MAX_DEPTH):
        level = [inner for outer in level for inner in _members(outer) if type(inner) in _NESTING]
        if not level:
            return data
    raise ToolError("schema_mismatch", f"the site's answer is nested more than {_MAX_DEPTH} deep")


def _finite(spelling: str) -> float:
    if not math.isfinite(number := float(spelling)):
        raise ValueError(spelling)
    return number


def _members(value: Any) -> Any:
    if isinstance(value, dict):
        return value.values()
    return value if isinstance(value, list) else ()


def projected_json(body: bytes, content_type: str, projection: Projection) -> Any:
    data = read_json(body, content_type)
    if projection.type == "raw":
        return data
    if not isinstance(data, list):
        raise ToolError("schema_mismatch", "the site's answer is not a JSON array")
    paths = {key: path.split(".") for key, path in projection.fields.items()}

    def fields_of(element: Any) -> dict[str, Any]:
        return {key: _value_at(element, path) for key, path in paths.items()}

    if projection.type == "array":
        return list(map(fields_of, data))
    if not data:
        raise ToolError("not_found", "nothing matches the input")
    return fields_of(data[0])


def _value_at(value: Any, path: list[str]) -> Any:
    for part in path:
        if isinstance(value, dict):
            value = value.get(part)
        elif isinstance(value, list) and part.isdecimal() and int(part) < len(value):
            value = value[int(part)]
        else:
            return None
    return value
