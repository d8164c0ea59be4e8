"""docs/findings.md, for the inspector to link to."""

import re
from pathlib import Path

from markupsafe import Markup, escape

_HERE = Path(__file__).parent
_IN_A_WHEEL, _IN_A_CHECKOUT = _HERE / "findings.md", _HERE.parents[2] / "docs" / "findings.md"


def explained_findings() -> list[tuple[str, Markup, Markup]]:
    """Each code, with its meaning and its fix."""
    file = _IN_A_WHEEL if _IN_A_WHEEL.exists() else _IN_A_CHECKOUT
    rows = re.findall(r"^\| `([a-z-]+)` \| (.*) \|$", file.read_text("utf-8"), re.MULTILINE)
    cells = ((code, rest.split(" | ")) for code, rest in rows)
    return [(code, _as_html(each[-2]), _as_html(each[-1])) for code, each in cells]


def _as_html(markdown: str) -> Markup:
    text = escape(re.sub(r"\[([^]]*)\]\([^)]*\)", r"\1", markdown))
    return Markup(re.sub(r"`([^`]*)`", r"<code>\1</code>", str(text)))
