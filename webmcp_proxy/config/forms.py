"""The [[forms]] rules."""

from functools import cached_property
from typing import Self

from pydantic import Field, model_validator

from webmcp_proxy.config.globs import Glob, PathSet
from webmcp_proxy.config.selectors import (
    Reach,
    RelativeSelector,
    Selector,
    attribute_equals,
    list_parts,
    reach_of,
)
from webmcp_proxy.config.values import Flag, Table, Text, ToolName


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
    autosubmit: Flag = Field(False, description="Let the agent submit without the person's click.")
    params: tuple[Param, ...] = ()

    @cached_property
    def pages(self) -> PathSet:
        return PathSet(self.paths or ["*"])

    @cached_property
    def reach(self) -> Reach:
        return reach_of([self.selector, *(param.css for param in self.params)])
