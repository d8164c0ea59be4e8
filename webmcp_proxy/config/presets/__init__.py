"""Ready-made rules for known software. Each TOML file in this folder is one preset."""

import tomllib
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any, Literal

from pydantic import Field
from selectolax.lexbor import LexborNode
from tinycss2.serializer import serialize_string_value

from webmcp_proxy.config.results import split_field
from webmcp_proxy.config.selectors import Selector
from webmcp_proxy.config.values import Table, Text

_FILES = {file.stem: file for file in sorted(Path(__file__).parent.glob("*.toml"))}
PRESET_NAMES = tuple(_FILES)


class FormId(Table):
    """How to single out one form, where the software can make many."""

    read: Text = Field(description='Where the id is: "css@attribute" or "@attribute".')
    selector: Text = Field(description="The form's selector, with {id} inside quotes.")


class Preset(Table):
    name: str
    software: Text = Field(description="The software's name, for people.")
    kind: Literal["search", "comment", "cart", "newsletter", "other"] | None = Field(
        None, description="None for a form builder, whose forms can be anything."
    )
    recognise: Selector = Field(description="Matches the form, or the place where it is built.")
    sends_by_script: bool = Field(False, description="Whether it cancels the form's submit event.")
    form_id: FormId | None = None
    rule: dict[str, Any] = Field(description="The keys of a [[forms]] rule.")

    def selector_for(self, node: LexborNode) -> str:
        """A selector for the form that `recognise` found at `node`, and not for its fellows."""
        if self.form_id:
            css, attribute = split_field(self.form_id.read)
            holder = node.css_first(css) if css else node
            if holder and (value := holder.attributes.get(attribute)):
                return self.form_id.selector.replace("{id}", serialize_string_value(value))
        return str(self.rule["selector"])


@cache
def load_preset(name: str) -> Preset:
    if name not in _FILES:
        spelled = name.lower()
        close = [known for known in PRESET_NAMES if known.startswith(spelled)]
        close = close or get_close_matches(spelled, PRESET_NAMES, n=1)
        if spelled and close:
            raise ValueError(f"unknown preset; did you mean {' or '.join(map(_quoted, close))}?")
        raise ValueError(f"unknown preset; the presets are {', '.join(PRESET_NAMES)}")
    return Preset(name=name, **tomllib.loads(_FILES[name].read_text(encoding="utf-8")))


def presets() -> dict[str, Preset]:
    return {name: load_preset(name) for name in PRESET_NAMES}


def preset_of(node: LexborNode) -> Preset | None:
    """The preset that recognises this element itself."""
    return next((each for each in presets().values() if matches(node, each.recognise)), None)


def matches(node: LexborNode, selector: str) -> bool:
    first = node.css_first(selector)  # The search starts at the node.
    return first is not None and first.mem_id == node.mem_id


def _quoted(name: str) -> str:
    return f'"{name}"'
