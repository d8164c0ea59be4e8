"""A tool's `input_schema`: the part of JSON Schema that a URL or a flat body can carry."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from webmcp_proxy.config.values import Age, Table

_PYTHON_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
}


def _check_pattern(pattern: str) -> str:
    from regress import Regex, RegressError  # Few configs need this import.

    try:
        Regex(pattern)
    except RegressError as error:
        raise ValueError(f"is not a JavaScript regular expression: {error}") from None
    return pattern


def _check_number(number: Any) -> Any:
    if type(number) not in (int, float) or not math.isfinite(number):
        raise ValueError("must be a number, without quotes")
    return number


def _check_scalar(value: Any) -> Any:
    is_finite_float = isinstance(value, float) and math.isfinite(value)
    if not (is_finite_float or isinstance(value, str | int)):
        raise ValueError("must be text, a number, true or false")
    return value


def _check_property_name(name: str) -> str:
    if name in ("__proto__", "constructor", "prototype"):
        raise ValueError("every JavaScript object has a property of this name; choose another")
    return name


# These are not unions, because pydantic reports a mistake once for each member of a union.
Number = Annotated[Any, AfterValidator(_check_number), Field(json_schema_extra={"type": "number"})]
Scalar = Annotated[Any, AfterValidator(_check_scalar)]


class Property(Table):
    """One input of a tool."""

    type: Literal["string", "integer", "number", "boolean", "array"]
    description: str | None = Field(None, description="What the agent should put there.")
    minimum: Number | None = Field(None, description="The least number allowed.")
    maximum: Number | None = Field(None, description="The greatest number allowed.")
    minLength: Age | None = Field(None, description="The fewest characters allowed.")
    maxLength: Age | None = Field(None, description="The most characters allowed.")
    pattern: Annotated[str, AfterValidator(_check_pattern)] | None = Field(
        None, description="A JavaScript regular expression, unanchored."
    )
    enum: tuple[Scalar, ...] | None = Field(None, description="The only values allowed.")
    items: "Property | None" = None
    default: Scalar | None = Field(None, description="Used when the input is left out.")

    @model_validator(mode="after")
    def _can_be_satisfied(self) -> Self:
        allowed = _PYTHON_TYPES.get(self.type, ())
        if self.enum is not None and self.type == "array":
            raise ValueError('an array\'s "enum" belongs under its "items"')
        if self.enum == () or any(type(value) not in allowed for value in self.enum or ()):
            raise ValueError(f'"enum" must list values of type {self.type}')
        if self.default is not None and type(self.default) not in allowed:
            raise ValueError(f'"default" must be of type {self.type}')
        if self.default is not None and self.enum and self.default not in self.enum:
            raise ValueError('"default" is not in "enum"')
        if self.minimum is not None and self.maximum is not None and self.minimum > self.maximum:
            raise ValueError('"minimum" is above "maximum"')
        return self


class InputSchema(Table):
    """What a call must look like."""

    type: Literal["object"] = "object"
    required: tuple[str, ...] = Field((), description="The inputs that a call must give.")
    properties: dict[Annotated[str, AfterValidator(_check_property_name)], Property] = Field(
        default_factory=dict
    )

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True)
