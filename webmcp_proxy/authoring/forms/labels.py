"""The text that goes with a control."""

from collections.abc import Iterator
from functools import cached_property

from selectolax.lexbor import LexborNode

from webmcp_proxy.page.parse.document import Document, Element
from webmcp_proxy.page.text import short_text

_LABELABLE = ("button", "input", "meter", "output", "progress", "select", "textarea")
_LABELABLE_CSS = ", ".join(_LABELABLE).replace("input", 'input:not([type="hidden" i])')


class Labels:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._legends: dict[int, LexborNode | None] = {}

    def elements(self, control: Element) -> list[LexborNode]:
        return self._by_control.get(control.node.mem_id, [])

    def legend_in(self, group: LexborNode) -> LexborNode | None:
        if group.mem_id not in self._legends:  # Each of its fields asks.
            self._legends[group.mem_id] = group.css_first("legend")
        return self._legends[group.mem_id]

    def wording(self, control: Element) -> str:
        """What a person would call the control, from wherever the page says it."""
        for text in self._wordings(control):
            if any(map(str.isalpha, text)):
                return " ".join(text.split())
        return ""

    @cached_property
    def page_title(self) -> str:
        title = self._document.tree.css_first("title")
        return title.text() if title else ""

    def _wordings(self, control: Element) -> Iterator[str]:
        yield from map(short_text, self.elements(control))
        for name in control.get("aria-labelledby").split()[:3]:
            if node := self._document.by_id.get(name):
                yield short_text(node)
        for attribute in ("aria-label", "placeholder", "title"):
            yield control.get(attribute)
        is_box = control.input_type in ("checkbox", "radio")
        yield _beside(control.node, "next" if is_box else "prev")
        if control.tag == "input" and control.get("onfocus"):
            yield control.get("value")  # A placeholder, as written before there was one.

    @cached_property
    def _by_control(self) -> dict[int, list[LexborNode]]:
        found: dict[int, list[LexborNode]] = {}
        for label in self._document.tree.css("label"):
            if "for" in label.attrs:
                control = self._document.by_id.get(label.attrs.get("for") or "")
            else:
                control = label.css_first(_LABELABLE_CSS)
            if control is not None:
                found.setdefault(control.mem_id, []).append(label)
        return found


def _beside(control: LexborNode, side: str) -> str:
    """The nearest text on one side, unless another control comes first."""
    node = control
    for _ in range(12):
        if (sibling := getattr(node, side)) is None:
            if node.parent is None or node.parent.tag in ("form", "fieldset", "body"):
                break
            node = node.parent
            continue
        node = sibling
        if node.is_text_node:
            text = node.text_content or ""
        elif not node.is_element_node or node.tag in ("script", "style", "noscript"):
            continue
        elif node.tag == "form" or node.css_first(_LABELABLE_CSS):
            break
        else:
            text = short_text(node)
        if any(map(str.isalpha, text)):
            return text
    return ""
