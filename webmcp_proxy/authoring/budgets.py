"""The lengths, in characters, past which an agent may cut a tool's texts or choose worse."""

NAME_BUDGET = 30
DESCRIPTION_BUDGET = 500
PARAM_BUDGET = 150
TOOLS_BUDGET = 40  # Tools on one page. Lighthouse warns above it.
