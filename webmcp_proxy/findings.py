"""What we tell a publisher about a config or a page. docs/findings.md explains each code."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

Severity = Literal["error", "warning", "info"]


@dataclass(frozen=True, slots=True)
class Edit:
    """One change to one key of webmcp.toml."""

    table: str  # As in "injection", "forms" or "tools". Empty for the top of the file.
    entry: str | None  # In [[forms]] and [[tools]], the name of the rule or tool.
    key: tuple[str | int, ...]  # The path within the table or entry. A number indexes a list.
    action: Literal["set", "unset", "add", "drop"]  # `add` and `drop` change a list.
    value: Any = None

    def apply_to(self, keys: Any) -> None:
        """Change the table or entry in place. It may be a dict, or a table of tomlkit."""
        *outer, last = self.key
        for step in outer:
            keys = keys[step] if isinstance(step, int) else keys.setdefault(step, {})
        if self.action == "set":
            keys[last] = self.value
        elif self.action == "unset":
            if isinstance(last, int) or last in keys:
                del keys[last]
        elif self.action == "add":
            keys.setdefault(last, []).append(self.value)
        elif self.value in keys.get(last, ()):
            keys[last].remove(self.value)


@dataclass(frozen=True, slots=True)
class Finding:
    code: str
    severity: Severity
    rule: str | None
    message: str
    # What the message is about, as JSON values, so that no program has to read its English.
    facts: Mapping[str, Any] = field(default_factory=dict, compare=False)
    # Together these clear it. Empty if only a change to the site or a person's judgement will do.
    fix: tuple[Edit, ...] = field(default=(), compare=False)

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        rule = f" {self.rule}:" if self.rule else ""
        return printable(f"{self.severity} [{self.code}]{rule} {self.message}")


def printable(text: str) -> str:
    """Spell out control characters, so that text cannot steer a terminal or forge a log line."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
