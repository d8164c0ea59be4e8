"""A config's TOML files: the one that was named, those that it inherits, and those included."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from os.path import realpath, relpath
from pathlib import Path
from typing import Any, NamedTuple, Self

import tomli

from webmcp_proxy.config.errors import Complaint, ConfigError, Problem
from webmcp_proxy.config.files import Unreadable, read_text
from webmcp_proxy.config.lines import Key, key_lines, line_of
from webmcp_proxy.config.values import check_text
from webmcp_proxy.findings import Edit, Finding, Severity

_RULE_TABLES = ("forms", "tools")

_SYNTAX_HINTS = {
    r"^\s*(```|~~~)": "the line is a Markdown code fence; delete it",
    "[“”‘’„]": "the line has curly quotes, and TOML needs straight ones",
    "[\u00a0\u200b\u202f\u3000\ufeff]": "the line has a no-break or invisible space",
    r"=\s*'[^']*'\w": "text with an apostrophe goes in double quotes",
    r'"[^"]*\\': "text with a backslash goes in single quotes",
    r"=\s*(True|False|TRUE|FALSE)\b": "true and false are written in lower case",
    r'=\s*"[^"]*"[^"]*"[^"]*"': "text that holds double quotes goes in single quotes",
    r"=\s*(?!true|false)[A-Za-z/.]": "text goes in quotes",
}


class Source:
    """One parsed TOML file of a config."""

    def __init__(self, text: str, file: Path, unsaved: Mapping[str, str] | None = None) -> None:
        """`unsaved` has texts to read in place of the files that this one names, by real path."""
        self.file, self._text, self._unsaved = file, text, unsaved or {}
        self.real_path = realpath(file)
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

    def error(self, key: Key, value: object, reason: str) -> ConfigError:
        return ConfigError([self.problem(Complaint(key, value, reason))])

    def named_file(self, key: Key, name: object) -> "Source":
        """The file that this one names under the key."""
        if not isinstance(name, str):
            raise self.error(key, name, "must be text in quotes")
        try:
            file = self.file.parent / check_text(name)
            unsaved = self._unsaved.get(realpath(file))
            text = read_text(file) if unsaved is None else unsaved
        except ValueError as error:
            raise self.error(key, name, str(error)) from None
        return Source(text, file, self._unsaved)

    def entries(self, table: str) -> list["_RuleEntry"]:
        found = self.settings.get(table, [])
        if isinstance(found, dict):
            raise self.error((table,), found, f"must be written with double brackets: [[{table}]]")
        if not isinstance(found, list):
            raise self.error((table,), found, f"must be written as [[{table}]] tables")
        return [_RuleEntry(self, index, value) for index, value in enumerate(found)]


class _RuleEntry(NamedTuple):
    """One of the [[forms]] or [[tools]], and where it was written."""

    source: Source
    position: int
    value: Any

    @property
    def name(self) -> str | None:
        name = self.value.get("name") if isinstance(self.value, dict) else None
        return name if isinstance(name, str) else None


class Layers:
    """The settings of a file, merged with those of the files that it inherits and includes.

    A child's tables replace its parent's, but [[tools]] add up. Included rules come last.
    """

    def __init__(self, child: Source) -> None:
        self._inheritance_chain = _inheritance_chain(child)
        self._included = _included(self._inheritance_chain)
        self.files = list(
            dict.fromkeys(s.file for s in (*self._inheritance_chain, *self._included))
        )
        self.settings: dict[str, Any] = {}
        for source in reversed(self._inheritance_chain):
            self.settings |= source.settings
        self._entries: dict[object, list[_RuleEntry]] = {}
        for table in _RULE_TABLES:
            if len(self.files) > 1 and (entries := self._merged(table)):
                self._entries[table] = entries
                self.settings[table] = [entry.value for entry in entries]

    def _merged(self, table: str) -> list[_RuleEntry]:
        entries: list[_RuleEntry] = []
        for source in reversed(self._inheritance_chain):
            if table in source.settings:
                own = source.entries(table)
                names = {entry.name for entry in own if entry.name}
                inherited = entries if table == "tools" else []
                entries = [entry for entry in inherited if entry.name not in names] + own
        present = {entry.source.real_path for entry in entries}
        added = (source for source in self._included if source.real_path not in present)
        return entries + [entry for source in added for entry in source.entries(table)]

    def source_of(self, table: object) -> Source:
        return next(
            (s for s in self._inheritance_chain if table in s.settings), self._inheritance_chain[0]
        )

    def problem(self, complaint: Complaint) -> Problem:
        """Locate a complaint about the merged settings in the file where the key was written."""
        match complaint.key:
            case (table, int(index), *rest) if table in self._entries:
                source, position, _ = self._entries[table][index]
                return source.problem(complaint._replace(key=(table, position, *rest)))
        return self.source_of(complaint.key[0] if complaint.key else None).problem(complaint)

    def findings(self) -> Iterator[Finding]:
        """Report the rules and settings that merging the files has dropped."""
        kept = self._entries.get("forms", [])
        used = {self.source_of("forms").real_path, *(s.real_path for s in self._included)}
        for parent in self._inheritance_chain:
            if parent.real_path not in used and (rules := parent.entries("forms")):
                names = {entry.name for entry in kept}
                lost = ", ".join(str(rule.name) for rule in rules if rule.name not in names)
                message = f"the [[forms]] of {self.source_of('forms').file} replace those of "
                message += f"{parent.file}"
                if lost:
                    message += f", so these are gone: {lost}; to keep them, include that file too"
                severity: Severity = "warning" if lost and kept else "info"
                name = relpath(parent.file, self._inheritance_chain[0].file.parent)
                fix = (Edit("", None, ("include",), "add", name),) if severity == "warning" else ()
                yield Finding("inherited-forms-replaced", severity, None, message, fix=fix)
        inherited = {source.real_path for source in self._inheritance_chain}
        for source in self._included:
            keys = sorted(source.settings.keys() - {*_RULE_TABLES, "include", "schema_version"})
            if keys and source.real_path not in inherited:
                message = f"include takes only the rules of {source.file}, not: {', '.join(keys)}"
                yield Finding("include-leaves-out", "warning", None, message)


def _inheritance_chain(child: Source) -> list[Source]:
    """The file, its parent, and so on."""
    chain = [child]
    while (name := chain[-1].settings.get("inherits")) is not None:
        parent = chain[-1].named_file(("inherits",), name)
        if any(parent.real_path == source.real_path for source in chain):
            circle = " inherits ".join(source.file.name for source in (*chain, parent))
            raise chain[-1].error(("inherits",), name, f"goes in a circle: {circle}")
        chain.append(parent)
    return chain


def _included(chain: list[Source]) -> list[Source]:
    """The files that `include` names, directly or not. Each is listed once."""
    found: dict[str, Source] = {}
    to_read = list(chain)
    for source in to_read:
        names = source.settings.get("include", [])
        if not isinstance(names, list):
            raise source.error(("include",), names, 'must be a list, as in ["a.toml", "b.toml"]')
        for index, name in enumerate(names):
            included = source.named_file(("include", index), name)
            if found.setdefault(included.real_path, included) is included:
                to_read.append(included)
    return list(found.values())


def _parse_toml(text: str, file: Path) -> dict[str, Any]:
    try:
        return tomli.loads(text)
    except RecursionError:
        raise ConfigError([Problem(str(file), None, "is nested too deeply")]) from None
    except ValueError as error:
        lines = text.rstrip("\n").split("\n")
        place = re.search(r"at line (\d+)", str(error))
        number = min(int(place[1]), len(lines)) if place else len(lines)
        line = lines[number - 1]
        hints = [hint for pattern, hint in _SYNTAX_HINTS.items() if re.search(pattern, line[:500])]
        if re.match(r"Cannot (declare|overwrite)", str(error)):
            hints = ["the file has this already; keep one, and put all its settings there"]
        message = "; ".join([f"not valid TOML: {error}", *hints[:1]])
        raise ConfigError([Problem(str(file), number, message)]) from None
