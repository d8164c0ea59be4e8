"""A page as a browser parses it: its forms, the controls they own, and where each tag is."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from operator import attrgetter, itemgetter
from typing import NamedTuple
from weakref import ref

from selectolax.lexbor import LexborHTMLParser, LexborNode

from webmcp_proxy.config.selectors import sees_only_its_subject
from webmcp_proxy.page.parse.bounded import parse_markup
from webmcp_proxy.page.parse.insertion_points import is_in_plain_html
from webmcp_proxy.page.parse.limits import FORMATTING
from webmcp_proxy.page.parse.linear_selectors import LinearSelectors
from webmcp_proxy.page.parse.marking import (
    CONTROLS,
    FORM_END,
    HEAD_END,
    MARKER,
    OTHER_LISTED,
    Candidate,
    scratch_copy,
)

_LISTED = frozenset(CONTROLS + OTHER_LISTED)
_HTML_INSIDE = {
    "svg": ("foreignobject", "desc", "title"),
    "math": ("mi", "mo", "mn", "ms", "mtext"),
}
_NESTING_TAGS = {*FORMATTING, "form", "fieldset", "table", "svg", "math"}
_FEW_FORMS = 8
_AMP_ATTRIBUTES = {
    sign + kind for sign in ("amp", "⚡", "⚡\ufe0f") for kind in ("", "4ads", "4email")
}
_IN_THE_HEAD = (
    f'head > meta[http-equiv="content-security-policy" i], base[href*="//"], link[{MARKER}]'
)


class Head(NamedTuple):
    """Where our tags go, and what comes before them that they must suit."""

    end: int
    policies: tuple[str, ...]  # Each Content-Security-Policy in a <meta>.
    has_absolute_base: bool
    is_amp: bool


class Surroundings(NamedTuple):
    """What an element's ancestors amount to."""

    namespace: str = "html"
    form: int | None = None  # The mem_id of the nearest form.
    in_table: bool = False
    in_formatting: bool = False
    in_disabled_fieldset: bool = False


_AT_THE_ROOT = Surroundings()


@dataclass(slots=True, weakref_slot=True, eq=False)
class Element:
    node: LexborNode
    tag: str
    start: int  # The offset of its `<`.
    offset: int  # Just after its name, where attributes can be inserted.
    attributes: dict[str, str | None]
    surroundings: Surroundings
    controls: "list[Element]" = field(default_factory=list)  # For a form, those that it owns.
    # A cycle would keep the whole tree in memory until the next garbage collection.
    owner_ref: "ref[Element] | None" = None

    @property
    def owner(self) -> "Element | None":
        return self.owner_ref() if self.owner_ref else None

    def get(self, name: str) -> str:
        return self.attributes.get(name) or ""

    @property
    def input_type(self) -> str | None:
        return (self.get("type").lower() or "text") if self.tag == "input" else None

    @property
    def is_disabled(self) -> bool:
        return "disabled" in self.attributes or self.surroundings.in_disabled_fieldset


by_position = attrgetter("start")


class Document:
    """The tree of `page[:end]`. Elements are listed in source order."""

    def __init__(self, page: bytes, encoding: str, candidates: list[Candidate], end: int) -> None:
        self.page, self.encoding, self.candidates, self.end = page, encoding, candidates, end
        self.tree = parse_markup(scratch_copy(page, candidates, end), encoding)
        self.linear = LinearSelectors(self.tree).linear
        self.head: Head | None = None  # It is set if a candidate for the head's end is real.
        self.elements: list[Element] = []
        self.forms: list[Element] = []
        self._form_ends: list[tuple[int, Surroundings]] = []
        self.decoys: list[Candidate] = []  # Candidates that are no tags, or are out of reach.
        self.omitted_markup = False  # True if what was left out as mere text may not be.
        self._by_node: dict[int, Element] = {}
        self._inside: dict[int, Surroundings] = {}
        self._selections: dict[str, set[Element]] = {}
        self._confirm_candidates()
        self._assign_owners()

    def element(self, node: LexborNode) -> Element | None:
        return self._by_node.get(node.mem_id)

    def select(self, selector: str) -> set[Element]:
        """The marked elements that match."""
        if selector not in self._selections:
            self._selections[selector] = self.marked(self.tree.css(self.linear(selector)))
        return self._selections[selector]

    def forms_matching(self, selector: str) -> list[Element]:
        """The forms that match, in source order. Walking the whole tree for each rule is slow."""
        if len(self.forms) <= _FEW_FORMS:
            selector = self.linear(selector)
            first_matches = ((form, form.node.css_first(selector)) for form in self.forms)
            return [form for form, node in first_matches if node and self.element(node) is form]
        if sees_only_its_subject(selector):
            holder, originals = self._bare_forms
            found = {originals.get(copy.mem_id) for copy in holder.css(selector)}
            return sorted(filter(None, found), key=by_position)
        return sorted((e for e in self.select(selector) if e.tag == "form"), key=by_position)

    @cached_property
    def _bare_forms(self) -> tuple[LexborNode, dict[int, Element]]:
        """Empty copies of the forms, side by side outside the tree."""
        holder = self.tree.create_node("div")
        for form in self.forms:
            copy = self.tree.create_node("form")
            for name, value in form.attributes.items():
                copy.attrs[name] = value or ""
            holder.insert_child(copy)
        copies = (copy.mem_id for copy in holder.iter())
        return holder, dict(zip(copies, self.forms, strict=True))

    def marked(self, nodes: Iterable[LexborNode]) -> set[Element]:
        by_node = self._by_node
        return {element for node in nodes if (element := by_node.get(node.mem_id))}

    def open_forms(self) -> Iterator[int]:
        """Where each form starts that could still gain controls without their naming it."""
        for form in self.forms:
            index = bisect_right(self._form_ends, form.start, key=itemgetter(0))
            # After a misplaced </form>, a child that is still open goes on collecting controls.
            if index == len(self._form_ends) or self._form_ends[index][1].form is not None:
                yield form.start

    @cached_property
    def by_id(self) -> dict[str, LexborNode]:
        """The first element of each id."""
        return {node.id or "": node for node in reversed(self.tree.css('[id]:not([id=""])'))}

    def _confirm_candidates(self) -> None:
        # A mark in a decoy can land on the tag around it, hence the check of each name.
        nodes = {node.attrs[MARKER]: node for node in self.tree.css(f"[{MARKER}]")}
        end_marks = []
        for candidate in self.candidates:
            tag, start, offset, omitted = candidate
            node = nodes.get(str(start))
            if node is None or node.tag != ("link" if tag.startswith("/") else tag):
                self.decoys.append(candidate)
                self.omitted_markup |= omitted is not None
            elif omitted:
                # In SVG and MathML these elements hold markup, not text.
                if self.page.find(b"<", *omitted) >= 0 and self._around(node).namespace != "html":
                    self.omitted_markup = True
            elif tag == FORM_END:
                self._form_ends.append((start, self._around(node)))
                end_marks.append(node)
            elif tag == HEAD_END:
                self.head = _head_before(node, self.tree, start) if is_in_plain_html(node) else None
                end_marks.append(node)
            elif (surroundings := self._around(node)).namespace == "html":
                attributes = node.attributes
                del attributes[MARKER]
                element = Element(node, tag, start, offset, attributes, surroundings)
                self._by_node[node.mem_id] = element
                self.elements.append(element)
                if tag == "form":
                    self.forms.append(element)
        for node in end_marks:
            node.decompose()

    def _assign_owners(self) -> None:
        ends = [start for start, _ in self._form_ends]
        pointer, pointer_end = None, 0  # The parser's open form, which need not be an ancestor.
        for element in self.elements:
            if element.tag == "form":
                index = bisect_right(ends, element.start)
                pointer, pointer_end = element, ends[index] if index < len(ends) else self.end
            elif element.tag in _LISTED:
                if "form" in element.attributes:
                    named = self.by_id.get(element.get("form"))
                    owner = self.element(named) if named else None
                elif element.start < pointer_end:
                    owner = pointer
                else:
                    owner = self._by_node.get(element.surroundings.form or 0)
                if owner and owner.tag == "form":
                    element.owner_ref = ref(owner)
                    owner.controls.append(element)

    def _around(self, node: LexborNode) -> Surroundings:
        """Each ancestor is visited once per page, however many controls it holds."""
        known = self._inside
        unknown = []
        ancestor = node.parent
        while ancestor is not None and ancestor.mem_id not in known:
            unknown.append(ancestor)
            ancestor = ancestor.parent
        surroundings = known[ancestor.mem_id] if ancestor is not None else _AT_THE_ROOT
        for ancestor in reversed(unknown):
            if ancestor.tag in _NESTING_TAGS or surroundings.namespace != "html":
                surroundings = _enter(ancestor, surroundings)
            elif surroundings.in_disabled_fieldset and (fieldset := _captioned_by(ancestor)):
                outside = self._around(fieldset).in_disabled_fieldset
                surroundings = surroundings._replace(in_disabled_fieldset=outside)
            known[ancestor.mem_id] = surroundings
        return surroundings


def _head_before(mark: LexborNode, tree: LexborHTMLParser, offset: int) -> Head:
    scope = mark.parent if mark.parent and mark.parent.tag == "head" else tree
    found = takewhile(lambda node: node.mem_id != mark.mem_id, scope.css(_IN_THE_HEAD))
    nodes = [(node.tag, node.attrs.get("content") or "") for node in found]
    policies = tuple(content for tag, content in nodes if tag == "meta")
    is_amp = not _AMP_ATTRIBUTES.isdisjoint(tree.root.attributes if tree.root else ())
    return Head(offset, policies, any(tag == "base" for tag, _ in nodes), is_amp)


def _enter(node: LexborNode, around: Surroundings) -> Surroundings:
    """The surroundings of an element's children, given its own."""
    tag = (node.tag or "").lower()
    namespace, form, in_table, in_formatting, disabled = around
    if namespace != "html":
        if tag in _HTML_INSIDE[namespace] or (namespace == "math" and _annotates_in_html(node)):
            namespace = "html"
        elif tag == "svg" and node.parent and node.parent.tag == "annotation-xml":
            namespace = "svg"
    elif tag in _HTML_INSIDE:
        namespace = tag
    elif tag == "form":
        form = node.mem_id
    elif tag == "fieldset":
        disabled = disabled or "disabled" in node.attrs
    elif tag == "table":
        in_table = True
    else:
        in_formatting = True
    return Surroundings(namespace, form, in_table, in_formatting, disabled)


def _captioned_by(node: LexborNode) -> LexborNode | None:
    """The fieldset whose first legend this is. A disabled fieldset spares what is in there."""
    parent = node.parent
    if node.tag != "legend" or parent is None or parent.tag != "fieldset":
        return None
    first = next(child for child in parent.iter() if child.tag == "legend")
    return parent if first.mem_id == node.mem_id else None


def _annotates_in_html(node: LexborNode) -> bool:
    encoding = (node.attrs.get("encoding") or "").lower()
    return node.tag == "annotation-xml" and encoding in ("text/html", "application/xhtml+xml")
