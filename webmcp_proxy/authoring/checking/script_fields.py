"""The fields that our script offers, as far as the markup tells.

browser/src/form/fields.ts decides in the browser, and test_predicted_schemas.py tests both.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, takewhile

from selectolax.lexbor import LexborNode

from webmcp_proxy.authoring.forms.hazards import is_withheld, naming_of
from webmcp_proxy.authoring.forms.labels import Labels
from webmcp_proxy.authoring.forms.reading import ancestry
from webmcp_proxy.authoring.forms.schema import type_of
from webmcp_proxy.config import FormRule, Param
from webmcp_proxy.page.groups import CHOICE_TYPES
from webmcp_proxy.page.parse.document import Document, Element
from webmcp_proxy.page.searches import is_plainly_a_search
from webmcp_proxy.page.stamping import matching_controls
from webmcp_proxy.page.text import short_text, tidy
from webmcp_proxy.page.visibility import is_out_of_view

_CONSENT = re.compile(r"consent|gdpr|dsgvo|privacy|\bterms\b|\bagree|\baccept|opt.?in\b")
_LONGEST_LABEL = 150


@dataclass(eq=False)
class ScriptField:
    name: str  # As the agent knows it.
    controls: list[Element]
    label: str
    is_seen: bool
    param: Param | None = None
    is_listed_by_name: bool = False

    @property
    def is_required(self) -> bool:
        if self.param and self.param.required is not None:
            return self.param.required
        first = self.controls[0].node
        groups = (n for n in ancestry(first) if n.attrs.get("role") == "radiogroup")
        nodes = [control.node for control in self.controls] + list(islice(groups, 1))
        return any("required" in n.attrs or n.attrs.get("aria-required") == "true" for n in nodes)


class ScriptForm:
    def __init__(
        self,
        document: Document,
        labels: Labels,
        root: LexborNode,
        controls: list[Element],
        traps: Collection[Element] = (),
    ) -> None:
        """`root` is a form, a container or a lone control. Styles likely hide the `traps`."""
        self._document, self._labels, self._root, self._traps = document, labels, root, traps
        self._all, self._around = controls, {each.mem_id for each in ancestry(root)}
        self._controls = [each for each in controls if type_of(each) not in ("button", "other")]

    def offered(self, rule: FormRule) -> list[ScriptField]:
        excluded = {node.mem_id for css in rule.exclude for node in self._document.tree.css(css)}
        by_name: dict[str, list[Element]] = {}
        for control in self._controls:
            if not any(node.mem_id in excluded for node in self._within(control.node)):
                by_name.setdefault(self._name(control), []).append(control)
        fields = [self._field(name, group) for name, group in by_name.items()]
        field_of = {control: field for field in fields for control in field.controls}
        for param, controls in self._matches(rule):
            matched = {field_of[control] for control in controls if control in field_of}
            for field in matched:
                if field.param is None or (len(matched) == 1 and not field.is_listed_by_name):
                    field.param = param
                if len(matched) == 1:
                    field.is_listed_by_name, field.name = True, field.param.shown_as or field.name
        reads = rule.read_only
        if reads is None:
            reads = is_plainly_a_search(self._root, [control.node for control in self._all])
        # Many a search box unfolds only when it is pointed at.
        boxes = [f for f in fields if reads and f.controls[0].input_type in ("text", "search")]
        if boxes and not any(box.is_seen for box in boxes):
            boxes[0].is_seen = True
        return [field for field in fields if _is_the_agents(field, rule, reads)]

    def label(self, control: Element) -> str:
        labels = "; ".join(map(short_text, self._labels.elements(control)))
        said = labels or self._aria_name(control.node)
        return _plain(said or control.get("placeholder") or control.get("title"))

    def _matches(self, rule: FormRule) -> Iterable[tuple[Param, Collection[Element]]]:
        if self._root.tag == "form" and (form := self._document.element(self._root)):
            return matching_controls(self._document, form, rule.params)
        return ((p, self._document.select(p.css)) for p in rule.params if not p.is_relative)

    def _name(self, control: Element) -> str:
        own_id = control.get("id") if re.fullmatch(r"(?ai)[a-z][\w-]*", control.get("id")) else ""
        if name := control.get("name").strip() or own_id:
            return name
        words = re.findall(r"[^\W_]+", self.label(control).lower())[:5]
        kind = control.input_type or ("select-one" if control.tag == "select" else control.tag)
        return "_".join(words) or kind

    def _field(self, name: str, group: list[Element]) -> ScriptField:
        # A hidden twin, as a checkbox often has, is no part of the field.
        seen = [control for control in group if self._is_seen(control)]
        controls = seen or [each for each in group if each.input_type != "hidden"] or group
        first = controls[0]
        own, heading = self.label(first), self._group_label(first.node)
        if first.input_type == "radio" or (first.input_type == "checkbox" and controls[1:]):
            label = heading
        elif heading and own and heading != own and " " not in own:
            label = f"{heading}: {own}"
        else:
            label = own or heading
        return ScriptField(name, controls, label or _text_before(first.node), bool(seen))

    def _is_seen(self, control: Element) -> bool:
        """A styled box or list hides the real one, and shows its label."""
        is_styled = control.input_type in CHOICE_TYPES or control.tag == "select"
        nodes = [control.node, *(self._labels.elements(control) if is_styled else ())]
        is_in_view = any(not any(map(is_out_of_view, self._within(node))) for node in nodes)
        return is_in_view and control.input_type != "hidden" and control not in self._traps

    def _within(self, node: LexborNode) -> Iterator[LexborNode]:
        """The node and its ancestors below the root, since a closed panel may yet open."""
        return takewhile(lambda each: each.mem_id not in self._around, ancestry(node))

    def _aria_name(self, node: LexborNode) -> str:
        named = map(self._document.by_id.get, (node.attrs.get("aria-labelledby") or "").split())
        said = " ".join(short_text(each) for each in named if each)
        return said or node.attrs.get("aria-label") or ""

    def _group_label(self, control: LexborNode) -> str:
        for node in ancestry(control):
            if node.tag == "fieldset" or node.attrs.get("role") in ("group", "radiogroup"):
                legend = self._labels.legend_in(node)
                return _plain(short_text(legend) if legend else self._aria_name(node))
        return ""


def _is_the_agents(field: ScriptField, rule: FormRule, reads: bool) -> bool:
    first, param = field.controls[0], field.param
    if all(c.is_disabled or c.get("aria-disabled") == "true" for c in field.controls):
        return False
    is_typed_into = first.input_type not in CHOICE_TYPES and first.tag != "select"
    if first.input_type == "file" or (is_typed_into and "readonly" in first.attributes):
        return False
    is_named_in_script = rule.mode == "script" and field.is_listed_by_name
    may_be_unseen = rule.mode != "draft" and (
        (param and param.allow_hidden) or (is_named_in_script and first.input_type != "hidden")
    )
    is_swept_up = (rule.mode == "auto" or param) and not _is_personal(field, reads)
    return bool((field.is_listed_by_name or is_swept_up) and (field.is_seen or may_be_unseen))


def _is_personal(field: ScriptField, reads: bool) -> bool:
    first = field.controls[0]
    if first.input_type not in CHOICE_TYPES:
        return is_withheld(first, field.label)
    is_consent = bool(_CONSENT.search(naming_of(first, field.label)))
    return not reads and (len(field.controls) == 1 or is_consent)


def _text_before(control: LexborNode) -> str:
    for node in islice(ancestry(control), 2):
        before = node.prev
        while before and not before.is_element_node:
            before = before.prev
        if before:
            is_field = before.css_first("input:not([type=submit], [type=button]), select, textarea")
            return (
                "" if is_field or before.tag in ("script", "style") else _plain(short_text(before))
            )
    return ""


def _plain(text: str) -> str:
    text = tidy(text).rstrip(" :*")
    return text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL - 1]}…"
