"""A config's TOML files: the one that was named, and the one that it inherits from."""

import re
import tomllib
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from webmcp_proxy.config.errors import Complaint, ConfigError, Problem
from webmcp_proxy.config.files import Unreadable, read_text
from webmcp_proxy.config.lines import Key, key_lines, line_of

_SYNTAX_HINTS = {
    r"^\s*(```|~~~)": "the line is a Markdown code fence; delete it",
    "[“”‘’„]": "the line has curly quotes, and TOML needs straight ones",
    "[\u00a0\u200b\u202f\u3000\ufeff]": "the line has a no-break or invisible space",
    r'"[^"]*\\': "text with a backslash goes in single quotes",
    r"=\s*(True|False|TRUE|FALSE)\b": "true and false are written in lower case",
    r'=\s*"[^"]*"[^"]*"[^"]*"': "text that holds double quotes goes in single quotes",
    r"=\s*(?!true|false)[A-Za-z/.]": "text goes in quotes",
}


class Source:
    """One file, parsed."""

    def __init__(self, text: str, file: Path) -> None:
        self.file, self._text = file, text
        self.settings = _parse_toml(text, file)

    @classmethod
    def read(cls, file: Path) -> Self:
        try:
            return cls(read_text(file), file)
        except Unreadable as error:
            raise ConfigError([Problem(str(file), error.line, str(error))]) from None

    @cached_property
    def _lines(self) -> dict[Key, int]:
        return key_lines(self._text)

    def problem(self, complaint: Complaint) -> Problem:
        return Problem(str(self.file), line_of(complaint.key, self._lines), str(complaint))

    def parent(self) -> "Source | None":
        name = self.settings.get("inherits")
        if not isinstance(name, str) or "\0" in name or not name.strip():
            return None  # If it is there at all, validation will object.
        file = self.file.parent / name
        try:
            parent = Source(read_text(file), file)
        except Unreadable as error:
            raise ConfigError([self.problem(Complaint(("inherits",), name, str(error)))]) from None
        if "inherits" in parent.settings:
            reason = "that file inherits too, and only one level is allowed"
            raise ConfigError([self.problem(Complaint(("inherits",), name, reason))])
        return parent


class Layers:
    """A child's tables take the place of its parent's. Only [[tools]] add up."""

    def __init__(self, child: Source) -> None:
        self._child, self._parent = child, child.parent()
        self.files = [source.file for source in (child, self._parent) if source]
        inherited = self._parent.settings if self._parent else {}
        self.settings = inherited | child.settings
        self._inherited_tools: list[int] = []
        theirs, ours = inherited.get("tools"), child.settings.get("tools")
        if isinstance(theirs, list) and isinstance(ours, list):
            names = [_name_of(tool) for tool in ours]
            self._inherited_tools = [i for i, t in enumerate(theirs) if _name_of(t) not in names]
            self.settings["tools"] = [theirs[i] for i in self._inherited_tools] + ours

    def source_of(self, table: object) -> Source:
        is_inherited = table in self.settings and table not in self._child.settings
        return self._parent if self._parent and is_inherited else self._child

    def problem(self, complaint: Complaint) -> Problem:
        """The complaint, in the file and under the key where it was written."""
        match complaint.key:
            case ("tools", int(index), *rest) if self._parent and self._inherited_tools:
                kept = self._inherited_tools
                source = self._parent if index < len(kept) else self._child
                index = kept[index] if index < len(kept) else index - len(kept)
                return source.problem(complaint._replace(key=("tools", index, *rest)))
        return self.source_of(complaint.key[0] if complaint.key else None).problem(complaint)


def _name_of(tool: Any) -> object:
    return tool.get("name", object()) if isinstance(tool, dict) else object()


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
