"""The `open` of a rule: the button that shows a form's panel or dialog."""

import re
from functools import cached_property

from selectolax.lexbor import LexborHTMLParser, LexborNode

from webmcp_proxy.authoring.forms import vocabulary as words
from webmcp_proxy.authoring.forms.reading import ancestors, ancestry
from webmcp_proxy.authoring.scanning.element_selectors import selector_on_page
from webmcp_proxy.config.selectors import attribute_equals
from webmcp_proxy.page.text import short_text
from webmcp_proxy.words import plain

# These name the element that a button shows.
_POINTERS = ("popovertarget", "commandfor", "aria-controls", "data-bs-target", "data-target")
_BUTTONS = 'button, input[type="button" i], [role="button"]'
_CLOSES = re.compile("close|hide|dismiss")
# A form may appear after such a button, but pressing it is the person's decision.
_DECIDES = re.compile(
    f"accept|agree|allow|reject|akzept|zustimm|acept|{words.ORDER.pattern}|{words.DESTROYS.pattern}"
)
_CALLED_ID = re.compile(r"""['"]#?([\w-]+)['"]|([\w$]+)\.show""")


class Openers:
    """The buttons of one page that show a panel or a dialog."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self._tree = tree

    def of(self, form: LexborNode) -> str | None:
        for node in ancestry(form):
            if node.tag == "details" and "open" not in node.attrs:
                own = selector_on_page(node, self._tree)
                return own and f"{own} > summary"
            if css := self._by_id.get(node.id or ""):
                # The button that closes the panel may have the same attribute.
                outside = f":not({attribute_equals('id', node.id or '')} *)"
                return css + outside if node.css_first(css) else css
        # These marks record which press showed the form in a browser.
        marked = form.css_first("[data-webmcp-shown-by]")
        number = marked and marked.attrs["data-webmcp-shown-by"]
        button = number and self._tree.css_first(attribute_equals("data-webmcp-shows", number))
        return self.selector_of(button) if button else None

    def toggle_before(self, form: LexborNode) -> str | None:
        """The lone button just before the form or its wrapper, if it says that it is collapsed."""
        before = next(filter(None, map(_element_before, [form, *ancestors(form, 2)])), None)
        buttons = before.css(_BUTTONS) if before else []
        if len(buttons) != 1 or _may_send(buttons[0]):
            return None
        # One that names its panel would have been found by that name.
        is_for_another = any(name in buttons[0].attrs for name in _POINTERS)
        is_collapsed = buttons[0].attrs.get("aria-expanded") == "false"
        return self.selector_of(buttons[0]) if is_collapsed and not is_for_another else None

    def selector_of(self, button: LexborNode) -> str | None:
        """None for a button that only the person may press."""
        return None if _decides(button) else selector_on_page(button, self._tree, by_name=True)

    @cached_property
    def _by_id(self) -> dict[str, str]:
        found: dict[str, str] = {}
        pointing = ", ".join(f"[{name}]" for name in _POINTERS)
        for node in self._tree.css(f':is(a, button):is({pointing}, [onclick*="show" i])'):
            values = {key: value or "" for key, value in node.attributes.items()}
            about = (values.get(key, "") for key in ("command", "popovertargetaction", "class"))
            if _CLOSES.search(" ".join([*about, *values])) or _may_send(node) or _decides(node):
                continue
            for key in filter(values.get, _POINTERS):
                found.setdefault(values[key].removeprefix("#"), attribute_equals(key, values[key]))
            if called := _CALLED_ID.search(values.get("onclick", "")):
                name = called[1] or called[2]
                found.setdefault(name, attribute_equals("onclick", values["onclick"]))
        return found


def _decides(button: LexborNode) -> bool:
    said = button.attrs.get("value") if button.tag == "input" else short_text(button, 80)
    return bool(_DECIDES.search(plain(said or "")))


def _element_before(node: LexborNode) -> LexborNode | None:
    before = node.prev
    while before is not None and not before.is_element_node:
        before = before.prev
    return before


def _may_send(node: LexborNode) -> bool:
    is_submit = node.tag == "button" and node.attrs.get("type") != "button"
    return is_submit and any(above.tag == "form" for above in ancestors(node))
