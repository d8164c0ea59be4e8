"""Selectors for a button, a field or a container, within a form or on a page."""

from collections.abc import Iterator, Sequence

from selectolax.lexbor import LexborHTMLParser, LexborNode

from webmcp_proxy.authoring.forms.kinds import names_a_purpose
from webmcp_proxy.authoring.forms.reading import ancestors
from webmcp_proxy.authoring.scanning.selector_parts import is_lasting_class, is_stable
from webmcp_proxy.config.selectors import attribute_equals

_LONGEST_HANDLER = 80  # Characters.


def selector_among(nodes: Sequence[LexborNode], scope: LexborNode | LexborHTMLParser) -> str | None:
    """A selector that matches these nodes and no other in `scope`, if there is one."""
    wanted = {node.mem_id for node in nodes}
    for css in _descriptions(nodes[0]):
        if {match.mem_id for match in scope.css(css)} == wanted:
            return css
    return None


def selector_on_page(node: LexborNode, tree: LexborHTMLParser) -> str | None:
    if own := selector_among([node], tree):
        return own
    for above in ancestors(node):
        is_a_landmark = above.tag in ("header", "main", "footer")
        anchor = f"#{above.id}" if is_stable(above.id or "") else is_a_landmark and above.tag
        if anchor and len(tree.css(anchor)) == 1 and (inner := selector_among([node], above)):
            return f"{anchor} {inner}"
    return None


def _descriptions(node: LexborNode) -> Iterator[str]:
    values = {key: text for key, text in node.attributes.items() if text and text.isprintable()}
    tag = node.tag or ""
    if not tag.replace("-", "").isalnum():
        return
    if is_stable(values.get("id", "")):
        yield f"#{values['id']}"
    name, value, kind, label = (
        attribute_equals(key, values[key]) if key in values else ""
        for key in ("name", "value", "type", "aria-label")
    )
    yield from (tag + each for each in (name, name and value and name + value) if each)
    classes = sorted(values.get("class", "").split(), key=names_a_purpose, reverse=True)
    yield from (f"{tag}.{word}" for word in classes if is_lasting_class(word))
    yield from (tag + each for each in (value, label, kind) if each)
    for control in node.css("[name]")[:2] if tag not in ("input", "button", "a") else ():
        has = attribute_equals("name", control.attrs["name"] or "")
        yield from (f"{tag}:has(> {has})", f"{tag}:has(> * > {has})")
    if "placeholder" in values:
        yield tag + attribute_equals("placeholder", values["placeholder"])
    if "onclick" in values and len(values["onclick"]) <= _LONGEST_HANDLER:
        yield tag + attribute_equals("onclick", values["onclick"])
    yield from (tag, f"{tag}[onclick]", f"{tag}:last-of-type")
