"""The [[forms]] rules."""

import re
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal, Self

from pydantic import ConfigDict, Field, ValidationInfo, field_validator, model_validator

from webmcp_proxy.config.globs import Globs, PathSet, path_of, query_matches
from webmcp_proxy.config.presets import PRESET_NAMES, load_preset
from webmcp_proxy.config.results import Result
from webmcp_proxy.config.selectors import (
    RelativeSelector,
    Selector,
    SelectorReach,
    attribute_equals,
    is_for_lexbor_only,
    is_relative,
    reach_of,
    required_words,
)
from webmcp_proxy.config.values import Flag, Seconds, Table, Text, ToolName, check_text

Mode = Literal["auto", "attributes", "script", "draft"]

DEFAULT_TIMEOUT = 15
RESULT_TOOL = "form_result"  # Our script registers it on the page that a form leads to.
SITE_FORMS_TOOL = "site_forms"  # Our script registers it to say where the other forms are.
# A browser reads "//" and "/\" as the start of a host, and drops tabs and line breaks first.
_OWN_ADDRESS = re.compile(r"/(?![/\\])[^\t\r\n]*")
_MODES_OF_KEY = {
    **dict.fromkeys(("autosubmit", "results"), ("auto", "attributes", "script")),
    **dict.fromkeys(("submit", "timeout", "next", "read_only"), ("auto", "script")),
    **dict.fromkeys(("title", "open", "exclude"), ("auto", "script", "draft")),
    "dynamic": ("auto", "attributes"),
}


class Param(Table):
    """What the agent is told of some of a form's controls."""

    selector: RelativeSelector | None = Field(
        None, description="CSS selector for the controls. A leading > means a child of the form."
    )
    name: Text | None = Field(None, description="The controls' name, in place of a selector.")
    description: Text | None = Field(
        None, description="What the agent should put there. Default: the field's label."
    )
    shown_as: Text | None = Field(None, alias="as", description="The name that the agent sees.")
    required: Flag | None = Field(None, description="Whether a call must give it.")
    enum: tuple[Text, ...] = Field((), description="The values that it may have.")
    format: Text | None = Field(None, description='A JSON Schema format, such as "date".')
    allow_hidden: Flag = Field(
        False, description="Describe hidden inputs too, which lets the agent overwrite them."
    )

    @model_validator(mode="after")
    def _names_its_controls_once(self) -> Self:
        if (self.selector is None) == (self.name is None):
            raise ValueError('needs exactly one of "selector" and "name"')
        return self

    @cached_property
    def css(self) -> str:
        return self.selector or attribute_equals("name", self.name or "")

    @cached_property
    def is_relative(self) -> bool:
        return is_relative(self.css)


def with_preset(own: Any) -> Any:
    """Complete a rule's raw table from its preset. Any mistakes are left for validation."""
    if not isinstance(own, dict) or own.get("preset") not in PRESET_NAMES:
        return own
    mode = own.get("mode", "auto")
    given = load_preset(own["preset"]).rule
    rule = {key: given[key] for key in given if mode in _MODES_OF_KEY.get(key, [mode])}
    merged = rule | own
    merged_lists = ["exclude", "results"]
    # In modes script and draft, params limit what an agent may fill, so a preset adds none.
    if mode in ("auto", "attributes"):
        merged_lists.append("params")
    for key in merged_lists:
        if own.get(key) and isinstance(own[key], list):
            taken = list(map(_merge_key, own[key]))
            merged[key] = own[key] + [e for e in rule.get(key, []) if _merge_key(e) not in taken]
    return merged


def _merge_key(entry: object) -> object:
    """A rule's entry replaces the preset's with the same key. A param's key is its controls."""
    if isinstance(entry, dict) and "outcome" not in entry:
        return entry.get("name"), entry.get("selector")
    return entry


def _requires_less_with_a_preset(schema: dict[str, Any]) -> None:
    schema["if"], schema["else"] = {"required": ["preset"]}, {"required": schema.pop("required")}
    schema["properties"]["preset"]["enum"] = list(PRESET_NAMES)


class FormRule(Table):
    """Turns one form per page into a tool."""

    model_config = ConfigDict(json_schema_extra=_requires_less_with_a_preset)

    preset: str | None = Field(None, description="Known software, which supplies the other keys.")
    name: ToolName = Field(description="The tool's name.")
    description: Text = Field(description="What the tool does, for the agent.")
    selector: Selector = Field(description="CSS selector for the form.")
    paths: Globs = Field((), description="Where the rule applies. Default: every page.")
    query: dict[str, str] = Field(
        {}, description="Where the rule applies: a glob for each named parameter of the address."
    )
    page: str | None = Field(
        None,
        description="Where site_forms sends an agent for this form. Default: the first of paths. "
        '"" leaves the form out.',
    )
    mode: Mode = Field("auto", description="How the form becomes a tool.")
    title: Text | None = Field(None, description="The tool's name for people.")
    autosubmit: Flag = Field(False, description="Let the agent submit without the person's click.")
    dynamic: Flag = Field(False, description="Also stamp the form when JavaScript builds it.")
    submit: Selector | None = Field(None, description="The button that sends the form.")
    next: Selector | None = Field(None, description="A button that only moves to the next step.")
    open: Selector | None = Field(None, description="What to press if the form is not shown.")
    read_only: Flag | None = Field(
        None, description="Whether a call changes nothing. Default: only a plain search."
    )
    exclude: tuple[Selector, ...] = Field((), description="Fields that are never offered.")
    timeout: Seconds | None = Field(
        None, description=f"Seconds a call waits for a result. Default: {DEFAULT_TIMEOUT}."
    )
    params: tuple[Param, ...] = ()
    results: tuple[Result, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _expand_preset(cls, table: Any) -> Any:
        if isinstance(table, dict) and table.get("preset") not in (None, *PRESET_NAMES):
            # Stand-ins for the required keys leave the unknown preset as the only error.
            return {"name": "-", "description": "-", "selector": "form"} | table
        return with_preset(table)

    @field_validator("preset")
    @classmethod
    def _is_known(cls, name: str | None) -> str | None:
        return name if name is None else load_preset(name).name

    @field_validator("page")
    @classmethod
    def _is_on_this_site(cls, page: str | None) -> str | None:
        if not page:
            return page
        page = check_text(page).strip()
        if not _OWN_ADDRESS.fullmatch(page):
            raise ValueError(
                'is one address that starts with "/" and has no host, as in "/contact"'
            )
        return page

    @field_validator(*_MODES_OF_KEY)
    @classmethod
    def _suits_the_mode(cls, value: object, info: ValidationInfo) -> object:
        mode, modes = info.data.get("mode"), _MODES_OF_KEY[info.field_name or ""]
        if value and mode and mode not in modes:
            suited = " or ".join(f'"{each}"' for each in modes)
            raise ValueError(f'has no meaning in mode "{mode}"; it needs mode = {suited}')
        return value

    @model_validator(mode="after")
    def _browser_can_read_its_selectors(self) -> Self:
        selectors = [self.submit or "", self.next or "", self.open or "", *self.exclude]
        if self.mode != "auto":  # In mode auto, the script finds these by the server's stamps.
            selectors += [self.selector, *(param.css for param in self.params)]
        if self.mode == "script" or (self.mode == "auto" and "mode" in self.model_fields_set):
            selectors += self.result_selectors
        if self.needs_script and (refused := next(filter(is_for_lexbor_only, selectors), None)):
            raise ValueError(
                f"this rule runs in the browser, which cannot read the selector {refused}; "
                'an id that starts with a digit is written [id="1a"]'
            )
        return self

    @property
    def needs_script(self) -> bool:
        return self.dynamic or self.mode != "attributes"

    @property
    def stamps_attributes(self) -> bool:
        return self.mode in ("auto", "attributes")

    @property
    def keys_for_the_script(self) -> list[str]:
        """The keys that this rule sets and that only our script can honour."""
        own = [key for key, modes in _MODES_OF_KEY.items() if "attributes" not in modes]
        written = [param.model_dump(by_alias=True, exclude_defaults=True) for param in self.params]
        return [key for key in own if getattr(self, key) not in (None, ())] + [
            f"params.{key}"
            for key in ("as", "required", "enum", "format")
            if any(key in param for param in written)
        ]

    @property
    def result_selectors(self) -> list[str]:
        return [selector for result in self.results for selector in result.selectors]

    def applies_to(self, target: str) -> bool:
        """Whether `paths` and `query` cover a raw request target."""
        is_on_path = not self.paths or path_of(target) in self.pages
        return is_on_path and (not self.query or query_matches(self.query, target))

    def in_effect(self, may_use_script: bool) -> "FormRule":
        """The rule as it is applied: `auto` becomes `attributes` if our script cannot run it."""
        is_for_browser = not any(map(is_for_lexbor_only, self.result_selectors))
        if self.mode != "auto" or (may_use_script and is_for_browser):
            return self
        return self.model_copy(update={"mode": "attributes"})

    @cached_property
    def pages(self) -> PathSet:
        return PathSet(self.paths or ["*"])

    @cached_property
    def reach(self) -> SelectorReach:
        reach = reach_of([self.selector, *(param.css for param in self.params)])
        return replace(reach, words=required_words(self.selector))
