"""The [[forms.results]] tables: how to tell from a page what became of a submitted form."""

import re
from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from webmcp_proxy.config.globs import Globs, PathSet
from webmcp_proxy.config.selectors import Selector, check_selector
from webmcp_proxy.config.values import Table, Text

_FIELD = re.compile(r"(.*?)(?:@([\w:-]+))?", re.DOTALL)


def split_field(spelling: str) -> tuple[str, str]:
    """Split `a@href` into its selector and attribute. Either may be empty."""
    found = _FIELD.fullmatch(spelling.strip())
    assert found
    return found[1].strip(), (found[2] or "").lower()


def _check_field(spelling: str) -> str:
    selector = split_field(spelling)[0]
    return spelling.replace(selector, check_selector(selector), 1) if selector else spelling


def _check_method(method: str) -> str:
    if not re.fullmatch(r"[A-Za-z-]+", method):
        raise ValueError('must be one HTTP method, such as "POST"')
    return method.upper()


Status = Annotated[int, Field(strict=True, ge=100, le=599)]
Statuses = Annotated[
    tuple[Status, ...],
    BeforeValidator(
        lambda value: value if isinstance(value, list | tuple) else [value],
        json_schema_input_type=Status | tuple[Status, ...],
    ),
]


class Result(Table):
    """A page that tells how a call ended. All the conditions that are given must hold."""

    outcome: Literal["success", "error", "pending"] = Field(
        description="pending means accepted, but not done."
    )
    paths: Globs = Field((), description="Condition: the path. Default: every page.")
    query: dict[str, str] = Field({}, description="Condition: a glob for each named parameter.")
    method: Annotated[str, AfterValidator(_check_method)] | None = Field(
        None, description="Condition: the method of the request that the page answers."
    )
    status: Statuses = Field((), description="Condition: the status, or one of several.")
    selector: Selector | None = Field(None, description="Condition: a shown element matches.")
    text: Text | None = Field(
        None, description="Condition: a glob for some of the text that the page shows."
    )
    message: Text | None = Field(None, description="Fixed text. Default: the text of selector.")
    message_selector: Selector | None = Field(None, description="Where to read the message.")
    items: Selector | None = Field(None, description="The entries of a list, inside selector.")
    fields: dict[str, Annotated[str, AfterValidator(_check_field)]] = Field(
        {}, description='What to read of each item, as in { title = "h2", url = "a@href" }.'
    )
    total: Selector | None = Field(None, description="The site's own count of results.")
    next: Selector | None = Field(None, description="The link to the next page of results.")

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if not any((self.paths, self.query, self.method, self.status, self.selector, self.text)):
            raise ValueError("needs a condition: paths, query, method, status, selector or text")
        if self.message and self.message_selector:
            raise ValueError('takes "message" or "message_selector", not both')
        if self.fields and not self.items:
            raise ValueError('"fields" needs "items", the selector of the list\'s entries')
        return self

    @cached_property
    def pages(self) -> PathSet:
        return PathSet(self.paths or ["*"])

    @cached_property
    def selectors(self) -> list[str]:
        named = [self.selector, self.message_selector, self.items, self.total, self.next]
        return list(filter(None, named + [split_field(each)[0] for each in self.fields.values()]))
