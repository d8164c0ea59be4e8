"""Reading the config's files."""

import json
import re
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, ValidationInfo

MAX_FILE_BYTES = 4 << 20  # This is room for about ten thousand rules.


class Unreadable(ValueError):
    def __init__(self, reason: str, line: int | None = None) -> None:
        super().__init__(reason)
        self.line = line


def read_text(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            data = stream.read(MAX_FILE_BYTES + 1)
        if len(data) <= MAX_FILE_BYTES:
            # json.detect_encoding knows the byte order marks that Notepad and PowerShell write.
            return re.sub(r"\r\n?", "\n", data.decode(json.detect_encoding(data)))
    except OSError as error:
        raise Unreadable(f"cannot be read: {error.strerror}") from None
    except UnicodeDecodeError as error:
        reason = f"byte 0x{error.object[error.start]:02X} is not UTF-8; save the file as UTF-8"
        raise Unreadable(reason, error.object.count(b"\n", 0, error.start) + 1) from None
    raise Unreadable(f"is larger than {MAX_FILE_BYTES >> 20} MiB")


def _beside_its_config(path: Path, info: ValidationInfo) -> Path:
    """Resolve a path from the folder of the config file that names it.

    The validation context maps each key that names a file to that folder.
    """
    return Path((info.context or {}).get(info.field_name, "."), path).absolute()


ConfigRelativePath = Annotated[Path, AfterValidator(_beside_its_config)]
