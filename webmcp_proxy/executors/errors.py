"""Why a call failed, in the codes of the exec route's envelope."""

from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:  # Sites without tools import this module too, and httpx is slow to import.
    from webmcp_proxy.fetch.errors import FetchError, Kind

Code = Literal[
    "invalid_input",
    "schema_mismatch",
    "forbidden",
    "not_found",
    "rate_limited",
    "origin_4xx",
    "origin_5xx",
    "timeout",
    "response_too_large",
    "content_type_blocked",
    "internal",
]

_STATUSES: dict[Code, int] = {
    "invalid_input": 400,
    "schema_mismatch": 400,
    "forbidden": 403,
    "not_found": 404,
    "rate_limited": 429,
}
# Each kind of failed fetch has a code, and may be retriable. Others are internal and retriable.
_FETCH_CODES: dict["Kind", tuple[Code, bool]] = {
    "not_allowed": ("invalid_input", False),
    "timeout": ("timeout", True),
    "bad_redirect": ("internal", False),
    "too_large": ("response_too_large", False),
    "unreadable": ("schema_mismatch", False),
}


class ToolError(Exception):
    """A failed call. The caller sees the message, so it must not describe our network."""

    def __init__(
        self,
        code: Code,
        message: str,
        *,
        retriable: bool = False,
        status: int | None = None,
        retry_after: int | None = None,
    ) -> None:
        super().__init__(message)
        self.code, self.retriable, self.retry_after = code, retriable, retry_after
        self.status = status or _STATUSES.get(code, 502)

    def __reduce__(self) -> tuple[Any, ...]:
        """Make the error picklable, as it may be raised in a side process."""
        return ToolError, (self.code, str(self)), vars(self)


def failed_fetch(error: "FetchError") -> ToolError:
    code, retriable = _FETCH_CODES.get(error.kind, ("internal", True))
    status = 503 if error.kind == "busy" else None
    return ToolError(code, str(error), retriable=retriable, status=status)


def refusal_by_origin(status: int) -> ToolError:
    message = f"the site answered with HTTP {status}"
    if status == 404:
        return ToolError("not_found", message)
    if status == 429:
        return ToolError("rate_limited", message, retriable=True)
    if status >= 500:
        return ToolError("origin_5xx", message, retriable=True)
    return ToolError("origin_4xx" if status >= 400 else "internal", message)
