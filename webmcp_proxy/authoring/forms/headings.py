"""The heading under which a person finds a form."""

from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from webmcp_proxy.page.text import short_text
from webmcp_proxy.page.visibility import is_hidden

_TAGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_HEADINGS = ", ".join(_TAGS)
_FIELDS = 'input:not([type="hidden" i]), select, textarea'
# A heading outside one of these is about something else.
_REGIONS = ("body", "main", "header", "footer", "aside", "nav", "dialog", "li")
_ANOTHER_SUBJECT = "form, article, nav, li a"
_FURTHEST = 24  # Siblings and ancestors that are looked at.
_INTRODUCTION = 250  # Characters in a block that only introduces what follows it.


def heading_of(form: LexborNode) -> LexborNode | None:
    first = form.css_first(f"{_HEADINGS}, legend, {_FIELDS}")
    if first and (_covers_all(first, form) if first.tag == "legend" else first.tag in _TAGS):
        return first
    for block in _blocks_before(form):
        if block.css_first(_ANOTHER_SUBJECT):
            break
        headings = block.css(_HEADINGS)
        if headings and len(short_text(block)) <= _INTRODUCTION:
            return headings[-1]
        if headings:
            break
    return None


def introduction_to(form: LexborNode) -> str:
    """The few words just before it, such as "Enter your address and we will send you a link"."""
    for block in _blocks_before(form):
        if block.css_first(_ANOTHER_SUBJECT):
            break
        if text := short_text(block, _INTRODUCTION + 1):
            return text if len(text) <= _INTRODUCTION else ""
    return ""


def title_in(heading: LexborNode) -> str:
    """Without a link beside it, such as WordPress's "Cancel reply"."""
    return short_text(heading, skipping=("a", "small")) or short_text(heading)


def _covers_all(legend: LexborNode, form: LexborNode) -> bool:
    """Else it is the question of a few fields."""
    return bool(legend.parent and len(legend.parent.css(_FIELDS)) == len(form.css(_FIELDS)))


def _blocks_before(form: LexborNode) -> Iterator[LexborNode]:
    node, steps = form, 0
    while steps < _FURTHEST:
        if node.prev is not None:
            node = node.prev
            if node.is_element_node and not is_hidden(node):
                yield node
        elif (parent := node.parent) and parent.tag not in _REGIONS and not _is_a_region(parent):
            node = parent
        else:
            return
        steps += node.is_element_node


def _is_a_region(node: LexborNode) -> bool:
    return node.attrs.get("role") in ("dialog", "contentinfo", "banner") or node.id == "footer"
