"""Fields that belong to no <form>: a search as you type, or a group that a script sends."""

from collections import defaultdict

from selectolax.lexbor import LexborNode

from webmcp_proxy.authoring.forms.controls import type_of
from webmcp_proxy.authoring.forms.marked_searches import is_plainly_a_search
from webmcp_proxy.authoring.forms.markup_buttons import DRAWN_BUTTON
from webmcp_proxy.authoring.forms.reading import ancestors
from webmcp_proxy.page.parse.document import Document, Element, Surroundings

_HIGHEST = 8  # Ancestors of a field in which its button is looked for.
_HIGHEST_FOR_A_SEARCH = 2
_MOST_GROUPS = 20  # More are the rows of a list.


def as_form(node: LexborNode, document: Document) -> Element:
    """A container or a lone control, with the controls in it, to be read as a form is."""
    inside = map(document.element, node.css("input, select, textarea, button"))
    controls = [control for control in inside if control]
    return Element(node, node.tag or "", 0, 0, node.attributes, Surroundings(), controls)


def formless_groups(document: Document) -> list[LexborNode]:
    """Each lone search box, and the smallest container of a text field and a button."""
    loose = [each for each in document.elements if each.tag != "form" and each.owner is None]
    texts = [each.node for each in loose if type_of(each) in ("text", "textarea")]
    if not texts:
        return []
    kinds_in: dict[int, set[str]] = defaultdict(set)
    for element in (*loose, *document.forms):
        for node in ancestors(element.node, _HIGHEST):
            kinds_in[node.mem_id].add("form" if element.tag == "form" else type_of(element))
    for button in document.tree.css(DRAWN_BUTTON):
        for node in ancestors(button, _HIGHEST) if button.text().strip() else ():
            kinds_in[node.mem_id].add("button")
    found: dict[int, LexborNode] = {}
    for field in texts:
        is_search = is_plainly_a_search(field, [field])
        above = ancestors(field, _HIGHEST_FOR_A_SEARCH if is_search else _HIGHEST)
        box = next((node for node in above if "button" in kinds_in[node.mem_id]), None)
        if box is not None and "form" not in kinds_in[box.mem_id]:
            found[box.mem_id] = box
        elif is_search:
            found[field.mem_id] = field
    if len(found) > _MOST_GROUPS:
        return []
    return [
        node
        for node in found.values()
        if not any(above.mem_id in found for above in ancestors(node, _HIGHEST))
    ]
