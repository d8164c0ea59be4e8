"""What we tell a publisher about a config or a page. docs/findings.md explains each code."""

from collections.abc import Mapping, MutableMapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

Severity = Literal["error", "warning", "info"]


@dataclass(frozen=True, slots=True)
class Edit:
    """One change to one key of webmcp.toml."""

    table: str  # As in "injection", "forms" or "tools". Empty for the top of the file.
    entry: str | None  # In [[forms]] and [[tools]], the name of the rule or tool.
    key: tuple[str, ...]  # The path to it within the table or entry.
    action: Literal["set", "unset", "add", "drop"]  # `add` and `drop` change a list.
    value: Any = None  # For `drop`, a table stands for every item that has its keys and values.

    def apply_to(self, keys: MutableMapping[str, Any]) -> None:
        """Change the table or entry in place. It may be a dict, or a table of tomlkit."""
        *outer, last = self.key
        for name in outer:
            keys = keys.setdefault(name, {})
        if self.action == "set":
            keys[last] = self.value
        elif self.action == "unset":
            keys.pop(last, None)
        elif self.action == "add":
            keys.setdefault(last, []).append(self.value)
        else:
            for index, item in reversed([*enumerate(keys.get(last, ()))]):
                if self._stands_for(item):
                    del keys[last][index]

    def _stands_for(self, item: Any) -> bool:
        if isinstance(self.value, Mapping):
            return all(item.get(key) == value for key, value in self.value.items())
        return bool(item == self.value)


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
