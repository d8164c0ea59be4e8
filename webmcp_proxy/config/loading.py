"""From a file to a Config, or to a ConfigError that lists every problem."""

import json
import re
import tomllib
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from webmcp_proxy.config.errors import ConfigError, Problem, complaint, complaints
from webmcp_proxy.config.lines import Key, key_lines, line_of
from webmcp_proxy.config.model import Config

MAX_CONFIG_BYTES = 4 << 20  # Some ten thousand rules.

_SYNTAX_HINTS = {
    "[“”‘’„]": "the line has curly quotes, and TOML needs straight ones",
    "[\u00a0\u200b\u202f\u3000\ufeff]": "the line has a no-break or invisible space",
    r'"[^"]*\\': "text with a backslash goes in single quotes",
    r"=\s*(True|False|TRUE|FALSE)\b": "true and false are written in lower case",
    r'=\s*".*".*".*"': "text that holds double quotes goes in single quotes",
    r"=\s*(?!true|false)[A-Za-z/.]": "text goes in quotes",
}


def load_config(path: str | PathLike[str] = "webmcp.toml", *, origin: str | None = None) -> Config:
    """Read and validate a config file. `origin` takes the place of its `origin.base_url`."""
    file = Path(path)
    config = parse_config(_read(file), file=file, origin=origin)
    config._sources = (file.absolute(),)
    return config


def parse_config(
    text: str, *, file: Path = Path("webmcp.toml"), origin: str | None = None
) -> Config:
    """Validate a config's text. `file` is named in errors, and relative paths start beside it."""
    settings = _parse_toml(text, file)
    if origin is not None and isinstance(table := settings.setdefault("origin", {}), dict):
        table["base_url"] = origin
    found = list(_repeated_names(settings))
    try:
        config = Config.model_validate(settings, context={"folder": file.parent})
    except ValidationError as error:
        found += complaints(error, Config)
    if found:
        lines = key_lines(text)
        problems = [Problem(str(file), line_of(key, lines), message) for key, message in found]
        raise ConfigError(sorted(problems, key=lambda problem: problem.line or 0))
    return config


def _read(file: Path) -> str:
    line = None
    try:
        with file.open("rb") as stream:
            data = stream.read(MAX_CONFIG_BYTES + 1)
        if len(data) <= MAX_CONFIG_BYTES:
            # Follows the byte order marks that Notepad and PowerShell write.
            return re.sub(r"\r\n?", "\n", data.decode(json.detect_encoding(data)))
        reason = f"is larger than {MAX_CONFIG_BYTES >> 20} MiB, so it is hardly a config"
    except OSError as error:
        reason = f"cannot be read: {error.strerror}"
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        reason = f"byte 0x{error.object[error.start]:02X} is not UTF-8; save the file as UTF-8"
    raise ConfigError([Problem(str(file), line, reason)])


def _parse_toml(text: str, file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise ConfigError([Problem(str(file), None, "is nested too deeply")]) from None
    except ValueError as error:
        lines = text.rstrip("\n").split("\n")
        place = re.search(r"at line (\d+)", str(error))
        number = min(int(place[1]), len(lines)) if place else len(lines)
        line = lines[number - 1]
        hints = [hint for pattern, hint in _SYNTAX_HINTS.items() if re.search(pattern, line[:500])]
        message = "; ".join([f"not valid TOML: {error}", *hints[:1]])
        raise ConfigError([Problem(str(file), number, message)]) from None


def _repeated_names(settings: dict[str, Any]) -> Iterator[tuple[Key, str]]:
    """Checked on the raw tables, so that it is reported along with every other problem."""
    first_use: dict[str, str] = {}
    rules = settings.get("forms")
    for index, rule in enumerate(rules if isinstance(rules, list) else []):
        if isinstance(rule, dict) and isinstance(name := rule.get("name"), str):
            if name in first_use:
                reason = f"duplicate name; {first_use[name]} has it too"
                yield complaint(("forms", index, "name"), name, reason)
            first_use.setdefault(name, f"forms[{index}]")
