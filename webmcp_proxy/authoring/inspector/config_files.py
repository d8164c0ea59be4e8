"""A config file's bytes: reading them, and replacing them in one step."""

import json
import os
import secrets
import shutil
from pathlib import Path


class NotSaved(Exception):
    """Says why, in words for the publisher."""


def content_of(file: Path) -> bytes | None:
    try:
        return file.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise NotSaved(f"{file.name} cannot be read: {error.strerror}.") from None


def text_in(content: bytes) -> str:
    try:
        return content.decode(json.detect_encoding(content)).replace("\r\n", "\n")
    except UnicodeError:
        raise NotSaved("First save the file as UTF-8.") from None


def encoded_like(content: bytes, text: str) -> bytes:
    """The text, in the encoding and with the line endings that `content` has."""
    encoding = json.detect_encoding(content)
    if "\r\n" in content.decode(encoding):
        text = text.replace("\n", "\r\n")
    return text.encode(encoding)


def replace_content(file: Path, expected: bytes | None, content: bytes) -> None:
    """No reader sees half a file, and a file that no longer holds `expected` is left alone."""
    file = file.resolve()  # A symbolic link stays one.
    draft = file.with_name(f".{file.name}.{secrets.token_hex(4)}")
    try:
        with draft.open("xb") as stream:
            if expected is not None:
                file.open("r+b").close()  # A rename would replace even a read-only file.
                shutil.copymode(file, draft)
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        if content_of(file) != expected:
            raise NotSaved(f"{file.name} was saved by another program just now. Try again.")
        draft.replace(file)
    except OSError as error:
        raise NotSaved(f"{file.name} cannot be written: {error.strerror}.") from None
    finally:
        draft.unlink(missing_ok=True)
