"""Reading the config's files."""

import json
import re
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, ValidationInfo

MAX_FILE_BYTES = 4 << 20  # Some ten thousand rules.


class Unreadable(ValueError):
    def __init__(self, reason: str, line: int | None = None) -> None:
        super().__init__(reason)
        self.line = line


def read_text(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            data = stream.read(MAX_FILE_BYTES + 1)
        if len(data) <= MAX_FILE_BYTES:
            # Follows the byte order marks that Notepad and PowerShell write.
            return re.sub(r"\r\n?", "\n", data.decode(json.detect_encoding(data)))
    except OSError as error:
        raise Unreadable(f"cannot be read: {error.strerror}") from None
    except UnicodeDecodeError as error:
        reason = f"byte 0x{error.object[error.start]:02X} is not UTF-8; save the file as UTF-8"
        raise Unreadable(reason, error.object.count(b"\n", 0, error.start) + 1) from None
    raise Unreadable(f"is larger than {MAX_FILE_BYTES >> 20} MiB")


def _beside_its_config(path: Path, info: ValidationInfo) -> Path:
    """The context says, for each key that names a file, in which folder it was written."""
    return Path((info.context or {}).get(info.field_name, "."), path).absolute()


NearbyFile = Annotated[Path, AfterValidator(_beside_its_config)]
