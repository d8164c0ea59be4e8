"""The kinds of field, what the agent gives for each, and what the server must then receive."""

import re
from dataclasses import dataclass
from typing import Any, Literal

Verdict = Literal["filled", "named", "missed", "wrong"]


@dataclass(frozen=True)
class Kind:
    label: str
    given: Any
    right: Any
    untouched: tuple[Any, ...] = ()
    """What a page may send for a field that nobody has filled, beside an empty value."""


NOTE = "Brown tips (since May).\nPlease call first."
KINDS = {
    "text": Kind("Full name", "Ann Lee", "Ann Lee"),
    "number": Kind("Plants", 7, "7"),
    "select": Kind("Service", "Repotting", "repot"),
    "long": Kind("Plot", "Plot 173", "p173"),
    "multiple": Kind("Extras", ["Mulch", "Netting"], ["mulch", "net"], (["compost"],)),
    "autocomplete": Kind("Town", "Leeds", "leeds"),
    "radios": Kind("Time", "Afternoon", "pm"),
    "checkboxes": Kind("Tools", ["Rake", "Hose"], ["hose", "rake"]),
    "switch": Kind("Locked gate", True, "True"),
    "rating": Kind("Urgency", 4, "4"),
    "slider": Kind("Hours", 6, "6"),
    "date": Kind("First visit", "2028-03-04", "2028-03-04"),
    "calendar": Kind("Last visit", "1998-11-09", "1998-11-09"),
    "mask": Kind("Phone", "2025550143", "(202) 555-0143", ("(___) ___-____",)),
    "editor": Kind("Note", NOTE, NOTE, ("Old text",)),
}


def _words(text: str) -> str:
    return " ".join(re.findall(r"[a-z0-9]+", text.lower()))


def input_for(kind: Kind, properties: dict[str, Any]) -> dict[str, Any]:
    """What an agent that reads only the schema would give. Empty if it finds no parameter."""
    meanings = {
        name: _words(
            each.get("description", name).split(". ")[0].replace("One of a long list", name)
        )
        for name, each in properties.items()
    }
    label = _words(kind.label)
    names = [name for name, meaning in meanings.items() if meaning.startswith(label)]
    if isinstance(kind.given, list) and len(names) > 1:
        # Each box is a parameter of its own.
        wanted = [_words(each) for each in kind.given]
        return {name: meanings[name].split()[-1] in wanted for name in names}
    return {name: _as_schema_asks(kind.given, properties[name]) for name in names[:1]}


def _as_schema_asks(given: Any, schema: dict[str, Any]) -> Any:
    if schema["type"] != "string":
        return given
    if isinstance(given, list):
        return ", ".join(given)
    return next((each for each in schema.get("enum", []) if str(given) in each), str(given))


def judge(kind: Kind, received: Any, was_taken: bool, told: str) -> Verdict:
    """`was_taken` means that the call which filled the form had this field in its input.

    `told` has the tool's description and its answer, which say what is left to the person.
    """
    value = sorted(received) if isinstance(received, list) else str(received).replace("\r\n", "\n")
    if was_taken:
        return "filled" if value == kind.right else "wrong"
    if received and value not in kind.untouched and value != "0":
        return "wrong"
    return "named" if f'"{kind.label}' in told else "missed"
