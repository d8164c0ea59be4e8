"""What we tell a publisher about a config or a page. docs/findings.md explains each code."""

from dataclasses import dataclass
from typing import Literal

Severity = Literal["error", "warning", "info"]


@dataclass(frozen=True, slots=True)
class Finding:
    code: str
    severity: Severity
    rule: str | None
    message: str

    def __str__(self) -> str:
        rule = f" {self.rule}:" if self.rule else ""
        return printable(f"{self.severity} [{self.code}]{rule} {self.message}")


def printable(text: str) -> str:
    """Spell out control characters, so that text cannot steer a terminal or forge a log line."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
