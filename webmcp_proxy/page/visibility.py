"""Whether a person can see an element, as far as the markup tells. A stylesheet can hide more.

The browser script judges alike, and tests/support/judgement_cases.toml tests both.
"""

import re

from selectolax.lexbor import LexborNode

_DECLARATION = re.compile(r"(?:^|;)\s*([\w-]+)\s*:\s*([^;!]*[^;!\s])")
_OFF_SCREEN = re.compile(r"-([5-9]\d\d|\d{4,})(\.\d+)?px|-(99|\d{3,})(\.\d+)?(r?em|%|v[wh])")
_ZERO = re.compile(r"0(\.0*)?[a-z%]*")
_AT_MOST_ONE_PIXEL = re.compile(r"0[a-z%]*|1px")
_CLIPPED = re.compile(r"rect\(([01](px)?[ ,]*){4}\)|inset\((50|100)%\)")
_OFFSETS = ("left", "top", "right", "margin-left", "margin-top")
_SIZES = ("width", "height", "max-width", "max-height")
# The common CSS frameworks all use these classes to hide an element.
_HIDING_CLASSES = {"hidden", "hide", "d-none", "is-hidden", "visually-hidden", "sr-only"}


def is_hidden(node: LexborNode) -> bool:
    """Whether the element's own tag keeps it, and all in it, from being drawn."""
    attributes = node.attrs
    style = _style(node)
    if "hidden" in (style.get("visibility"), style.get("content-visibility")):
        return True
    if "display" in style:
        return style["display"] == "none"
    if node.tag == "dialog":
        return "open" not in attributes
    return "hidden" in attributes or "popover" in attributes


def shown_children(node: LexborNode) -> list[LexborNode]:
    """A node's children, text included. A closed <details> shows only its summary."""
    children = list(node.iter(include_text=True))
    if _is_closed_details(node):
        return [child for child in children if child.tag == "summary"][:1]
    return children


def is_out_of_view(node: LexborNode) -> bool:
    """True if the element is hidden, or drawn where nobody sees it, as a honeypot field is."""
    attributes, style = node.attrs, _style(node)
    clips_content = node.tag in ("input", "textarea") or style.get("overflow") in ("hidden", "clip")
    return bool(
        is_hidden(node)
        or "inert" in attributes
        or attributes.get("aria-hidden") == "true"
        or not _HIDING_CLASSES.isdisjoint((attributes.get("class") or "").split())
        or _ZERO.fullmatch(style.get("opacity", ""))
        or any(_OFF_SCREEN.fullmatch(style.get(side, "")) for side in _OFFSETS)
        or (
            clips_content
            and any(_AT_MOST_ONE_PIXEL.fullmatch(style.get(size, "")) for size in _SIZES)
        )
        or any(_CLIPPED.fullmatch(style.get(clip, "")) for clip in ("clip", "clip-path"))
    )


class Visibility:
    """Judges elements together with their ancestors, each of which is looked at once."""

    def __init__(self) -> None:
        self._shown: dict[int, bool] = {}

    def is_shown(self, node: LexborNode) -> bool:
        unknown = []
        ancestor: LexborNode | None = node
        while ancestor and ancestor.is_element_node and ancestor.mem_id not in self._shown:
            unknown.append(ancestor)
            ancestor = ancestor.parent
        shown = not ancestor or self._shown.get(ancestor.mem_id, True)
        for each in reversed(unknown):
            is_folded_away = (
                each.tag != "summary" and each.parent and _is_closed_details(each.parent)
            )
            shown = self._shown[each.mem_id] = shown and not (is_folded_away or is_hidden(each))
        return shown


def _is_closed_details(node: LexborNode) -> bool:
    return node.tag == "details" and "open" not in node.attrs


def _style(node: LexborNode) -> dict[str, str]:
    style = node.attrs.get("style")
    return dict(_DECLARATION.findall(style.lower())) if style else {}
