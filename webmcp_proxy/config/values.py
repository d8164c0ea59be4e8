"""The kinds of value that the tables share."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

TOOL_NAME = re.compile(r"[A-Za-z0-9_.-]{1,128}")  # Chromium refuses any other name.

# Control characters cannot be escaped in HTML: a browser reads &#128; as a euro sign.
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
_NOT_IN_A_PATH = re.compile(r'^//|\.\.|/\.(?:/|$)|[?#%\s`|"<>\\^{}\x00-\x1f\x7f-\x9f]')


class Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", validate_default=True, defer_build=True)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """Copy the table without its cached properties, which came from the old values."""
        copy = super().model_copy(update=update, deep=deep)
        for name in vars(copy).keys() - type(copy).model_fields.keys():
            del vars(copy)[name]
        return copy


def optional_table() -> Any:
    """A table that may be left out. Its parent validates it, which spares a second validator."""
    return Field(default_factory=dict)


def timestamp(moment: datetime) -> str:
    """A moment in UTC, as JavaScript writes it."""
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _check_tool_name(name: str) -> str:
    if not TOOL_NAME.fullmatch(name):
        raise ValueError("a tool name is 1 to 128 of the characters A-Z a-z 0-9 _ - and .")
    return name


def check_text(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be empty")
    if found := _CONTROL_CHARACTER.search(text):
        raise ValueError(f"holds the control character U+{ord(found[0]):04X}")
    return text


def _check_route(path: str) -> str:
    if not path.startswith("/"):
        raise ValueError('a path starts with "/" and has no host')
    if found := _NOT_IN_A_PATH.search(path):
        raise ValueError(f'a path must not hold "{found[0]}"')
    return path


Flag = Annotated[bool, Field(strict=True)]
Count = Annotated[int, Field(strict=True, gt=0)]
Seconds = Annotated[float, Field(strict=True, gt=0, allow_inf_nan=False)]
Text = Annotated[str, AfterValidator(check_text)]
ToolName = Annotated[str, AfterValidator(_check_tool_name)]
Route = Annotated[str, AfterValidator(_check_route)]
Age = Annotated[int, Field(strict=True, ge=0)]
