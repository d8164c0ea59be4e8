"""A form as a person sees it: its fields, its buttons and its heading."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, takewhile

from selectolax.lexbor import LexborNode

from webmcp_proxy.authoring.forms.controls import type_of
from webmcp_proxy.authoring.forms.headings import heading_of, title_in
from webmcp_proxy.authoring.forms.labels import Labels
from webmcp_proxy.authoring.forms.marked_searches import is_plainly_a_search, posts
from webmcp_proxy.config.presets import Preset, preset_of
from webmcp_proxy.page.parse.document import Document, Element
from webmcp_proxy.page.parse.marking import MARKER
from webmcp_proxy.page.text import short_text
from webmcp_proxy.words import plain


@dataclass(frozen=True, slots=True, eq=False)
class Field:
    """A control that takes input."""

    control: Element
    type: str
    wording: str
    words: str  # Its name, id and wording, for matching against the vocabulary.


class PageIndex:
    """What all the forms of a page look up, worked out once."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self.labels = Labels(document)

    def controls(self, form: Element) -> list[Element]:
        """They come in the tree's order, which a table can make differ from the source's."""
        return sorted(form.controls, key=lambda control: self._tree_order[control.node.mem_id])

    @cached_property
    def _tree_order(self) -> dict[int, int]:
        return {node.mem_id: n for n, node in enumerate(self._document.tree.css(f"[{MARKER}]"))}


class Form:
    def __init__(self, element: Element, index: PageIndex, part: Sequence[Element] = ()) -> None:
        """With `part`, it is read as if it had only those controls."""
        self.element, self.index, self._is_a_part = element, index, bool(part)
        self.labels = index.labels
        self.controls = list(part) or index.controls(element)

    @cached_property
    def preset(self) -> Preset | None:
        return preset_of(self.preset_node)

    @cached_property
    def preset_node(self) -> LexborNode:
        """What a preset would recognise: the form, or the place in which a script has built it."""
        node = self.element.node
        if preset_of(node):
            return node
        near = takewhile(lambda above: len(above.css("form")) == 1, ancestors(node, 4))
        return next((above for above in near if preset_of(above)), node)

    @cached_property
    def left_out_by_preset(self) -> set[int]:
        """The mem_id of each such control."""
        selectors = self.preset.rule.get("exclude", ()) if self.preset else ()
        return {node.mem_id for css in selectors for node in self.element.node.css(css)}

    @cached_property
    def fields(self) -> list[Field]:
        fields = []
        for control in self.controls:
            if (kind := type_of(control)) not in ("hidden", "button", "other"):
                wording = self.labels.wording(control)
                words = plain(f"{control.get('name')} {control.get('id')} {wording}")
                fields.append(Field(control, kind, wording, words))
        return fields

    @cached_property
    def hidden(self) -> list[Element]:
        return [control for control in self.controls if control.input_type == "hidden"]

    @cached_property
    def buttons(self) -> list[Element]:
        return [c for c in self.controls if type_of(c) == "button"]

    @cached_property
    def submit_buttons(self) -> list[Element]:
        return [button for button in self.buttons if _submits(button)]

    @property
    def required_files(self) -> list[Element]:
        files = (field.control for field in self.fields if field.type == "file")
        return [file for file in files if "required" in file.attributes and not file.is_disabled]

    def sent_with(self, attribute: str, button: Element | None = None) -> str:
        """The form's action or target, as a button overrides it. Default: the first."""
        button = button or next(iter(self.submit_buttons), None)
        return ((button and button.get(f"form{attribute}")) or self.element.get(attribute)).strip()

    def is_write(self, button: Element | None = None) -> bool:
        button = button or next(iter(self.submit_buttons), None)
        if button and (button.get("formmethod") or posts(button.node)):
            return posts(button.node)
        return posts(self.element.node)

    @cached_property
    def takes_a_message(self) -> bool:
        """Such a form is a write even with no method, as when a script sends it."""
        return any(
            field.type == "textarea" or field.control.input_type in ("email", "password")
            for field in self.fields
        )

    @cached_property
    def may_post(self) -> bool:
        """By any of its buttons."""
        return any(posts(each.node) for each in (self.element, *self.controls))

    @cached_property
    def is_plainly_a_search(self) -> bool:
        return is_plainly_a_search(self.element.node, [control.node for control in self.controls])

    @property
    def nickname(self) -> str:
        """Enough of its tag for a person to know which form is meant."""
        tag = self.element
        first_class = next(iter(tag.get("class").split()), "")
        name = f"#{tag.get('id')}" if tag.get("id") else first_class and f".{first_class}"
        return f"{tag.tag}{name[:60]}"

    @cached_property
    def heading(self) -> str:
        """The form's title, if the page gives it one."""
        own = " ".join((self.element.get("aria-label") or self.element.get("title")).split())
        # A plugin may give all of its forms one label, so what people see comes first.
        return title_in(self._heading) if self._heading else own

    @property
    def is_headed_by_the_page(self) -> bool:
        return self._heading is not None and self._heading.tag == "h1"

    @cached_property
    def _heading(self) -> LexborNode | None:
        return heading_of(self.fields[0].control.node if self._is_a_part else self.element.node)


def ancestry(start: LexborNode) -> Iterator[LexborNode]:
    """The element and its ancestors, the nearest first, and none above the body's children."""
    node: LexborNode | None = start
    while node and node.tag not in ("body", "html"):
        yield node
        node = node.parent


def ancestors(node: LexborNode, most: int = 100) -> list[LexborNode]:
    return list(islice(ancestry(node), 1, most + 1))


def caption(button: Element) -> str:
    """What a button says."""
    said = short_text(button.node, 80) if button.tag == "button" else button.get("value")
    texts = (button.get("alt"), said, button.get("aria-label"), button.get("title"))
    return next((" ".join(text.split()) for text in texts if any(map(str.isalpha, text))), "")


def _submits(button: Element) -> bool:
    return button.get("type").lower() not in ("button", "reset")
