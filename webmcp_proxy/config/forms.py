"""The [[forms]] rules."""

from dataclasses import replace
from functools import cached_property
from typing import Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from webmcp_proxy.config.globs import Glob, PathSet
from webmcp_proxy.config.results import Result
from webmcp_proxy.config.selectors import (
    Reach,
    RelativeSelector,
    Selector,
    attribute_equals,
    is_for_lexbor_only,
    list_parts,
    reach_of,
    required_words,
)
from webmcp_proxy.config.values import Flag, Seconds, Table, Text, ToolName

DEFAULT_TIMEOUT = 15
_MODES_OF_KEY = {
    "autosubmit": ("attributes", "script"),
    "results": ("attributes", "script"),
    "dynamic": ("attributes",),
    "submit": ("script",),
    "timeout": ("script",),
}


class Param(Table):
    """A description for some of a form's controls."""

    selector: RelativeSelector | None = Field(
        None, description="CSS selector for the controls. A leading > means a child of the form."
    )
    name: Text | None = Field(None, description="The controls' name, in place of a selector.")
    description: Text = Field(description="What the agent should put there.")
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
        return any(part.startswith(">") for part in list_parts(self.css))


class FormRule(Table):
    """Turns one form per page into a tool."""

    name: ToolName = Field(description="The tool's name.")
    description: Text = Field(description="What the tool does, for the agent.")
    selector: Selector = Field(description="CSS selector for the form.")
    paths: tuple[Glob, ...] = Field((), description="Where the rule applies. Default: every page.")
    mode: Literal["attributes", "script", "draft"] = Field(
        "attributes", description="Whether the form itself is the tool, or our script's."
    )
    autosubmit: Flag = Field(False, description="Let the agent submit without the person's click.")
    dynamic: Flag = Field(False, description="Also stamp the form when JavaScript builds it.")
    submit: Selector | None = Field(None, description="The button that a script tool uses.")
    timeout: Seconds | None = Field(
        None, description=f"Seconds a script tool waits for a result. Default: {DEFAULT_TIMEOUT}."
    )
    params: tuple[Param, ...] = ()
    results: tuple[Result, ...] = ()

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
        selectors = [self.selector, self.submit or "", *(param.css for param in self.params)]
        if self.mode == "script":
            selectors += [selector for result in self.results for selector in result.selectors]
        if self.needs_script and (refused := next(filter(is_for_lexbor_only, selectors), None)):
            raise ValueError(
                f"this rule runs in the browser, which cannot read the selector {refused}; "
                'an id that starts with a digit is written [id="1a"]'
            )
        return self

    @property
    def needs_script(self) -> bool:
        return self.dynamic or self.mode != "attributes"

    @cached_property
    def pages(self) -> PathSet:
        return PathSet(self.paths or ["*"])

    @cached_property
    def reach(self) -> Reach:
        reach = reach_of([self.selector, *(param.css for param in self.params)])
        return replace(reach, words=required_words(self.selector))
