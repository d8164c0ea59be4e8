"""What the browser script makes of a rule on a page, as browser/src/explain.ts tells it."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel


class _FromScript(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, frozen=True)


class ExplainedElement(_FromScript):
    tag: str
    attributes: dict[str, str]

    def get(self, attribute: str) -> str:
        return self.attributes.get(attribute, "")


class ExplainedButton(ExplainedElement):
    text: str
    is_disabled: bool
    is_first_submit: bool  # True for the button that Chromium's own tools press.


class ExplainedField(_FromScript):
    name: str  # The parameter's name. The page's own is control.get("name").
    label: str
    kind: str
    owner: Literal["agent", "person"] | None = None  # None for a trap, or a field not yet due.
    reason: str  # Why it has that owner: one of the words of `Reason` in form/model.ts.
    is_required: bool
    is_seen: bool
    asks_for_consent: bool  # True if its words say so. Any lone box has the reason "consent".
    control: ExplainedElement  # The first, if several share the name.
    param: int | None = None  # The place in the rule's params of the one that describes it.


class RegisteredTool(_FromScript):
    name: str
    description: str
    input_schema: dict[str, Any]
    annotations: dict[str, bool] | None = None


class Explanation(_FromScript):
    matches: int  # How many elements the selector finds.
    has_opener: bool  # Whether the rule's `open` finds something that is shown.
    tool: RegisteredTool | None = None  # None in mode attributes, where Chromium makes the tool.
    root: ExplainedElement | None = None  # The form or container that the rule takes.
    form_index: int | None = None  # Its <form>'s place on the page where it was first explained.
    is_shown: bool = False
    reads: bool = False
    fields: tuple[ExplainedField, ...] = ()
    button: ExplainedButton | None = None  # None if there is none, or the script is unsure.
    candidates: tuple[ExplainedButton, ...] = ()  # Pressing any of them sends the form.
    is_unsure: bool = False
    is_step: bool = False  # True if the button only leads to the form's next step.
    pressed_by: Literal["script", "person"] = "person"

    @property
    def offered(self) -> list[ExplainedField]:
        return [field for field in self.fields if field.owner == "agent"]


def signature(tool: str, schema: dict[str, Any]) -> str:
    """The tool's name and parameters, as in `contact(email, phone?)`."""
    required = schema.get("required", ())
    names = (name if name in required else f"{name}?" for name in schema.get("properties", ()))
    return f"{tool}({', '.join(names)})"
