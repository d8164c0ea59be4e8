"""The lengths, in characters, past which an agent may cut a tool's texts or choose worse."""

from collections.abc import Iterable, Iterator

NAME_BUDGET = 30
DESCRIPTION_BUDGET = 500
PARAM_BUDGET = 150
TOOLS_BUDGET = 40  # Tools on one page. Lighthouse warns above it.


def over_budget(
    name: str, description: str, parameters: Iterable[tuple[str, str]]
) -> Iterator[tuple[str, str]]:
    """The code and message for each text that is too long."""
    texts = [
        ("name-too-long", "the name", name, NAME_BUDGET),
        ("description-too-long", "the description", description, DESCRIPTION_BUDGET),
        *(
            ("param-description-too-long", f"the description of {label[:60]}", text, PARAM_BUDGET)
            for label, text in parameters
        ),
    ]
    for code, what, text, budget in texts:
        if len(text) > budget:
            yield code, f"{what} has {len(text)} characters; shorten it to {budget}"
