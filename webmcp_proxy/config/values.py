"""The kinds of value that the tables share."""

import re
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

TOOL_NAME = re.compile(r"[A-Za-z0-9_.-]{1,128}")  # What Chromium registers.

# HTML has no ASCII spelling for these: a browser reads &#128; as a euro sign.
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


class Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", validate_default=True, defer_build=True)


def _check_tool_name(name: str) -> str:
    if not TOOL_NAME.fullmatch(name):
        raise ValueError("a tool name is 1 to 128 of the characters A-Z a-z 0-9 _ - and .")
    return name


def _check_text(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be empty")
    if found := _CONTROL_CHARACTER.search(text):
        raise ValueError(f"holds the control character U+{ord(found[0]):04X}")
    return text


Flag = Annotated[bool, Field(strict=True)]
Count = Annotated[int, Field(strict=True, gt=0)]
Seconds = Annotated[float, Field(strict=True, gt=0, allow_inf_nan=False)]
Text = Annotated[str, AfterValidator(_check_text)]
ToolName = Annotated[str, AfterValidator(_check_tool_name)]
