"""Reading the forms of a page into sightings."""

import re
from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import Any
from urllib.parse import unquote

from webmcp_proxy.authoring.forms.controls import name_of
from webmcp_proxy.authoring.forms.formless import as_form, formless_groups
from webmcp_proxy.authoring.forms.hazards import Hazards
from webmcp_proxy.authoring.forms.kinds import Evidence
from webmcp_proxy.authoring.forms.markup_buttons import (
    sending_button,
)
from webmcp_proxy.authoring.forms.reading import Field, Form, ancestors, ancestry, caption
from webmcp_proxy.authoring.pages import NOT_FOUND_PATH
from webmcp_proxy.authoring.scanning.element_selectors import selector_among, selector_on_page
from webmcp_proxy.authoring.scanning.guards import search_guard
from webmcp_proxy.authoring.scanning.identities import (
    action_of,
    identity_of,
    likeness_of,
    preset_identity_of,
)
from webmcp_proxy.authoring.scanning.notes import all_but, note_fields
from webmcp_proxy.authoring.scanning.openers import Openers
from webmcp_proxy.authoring.scanning.page_wide_form import main_part
from webmcp_proxy.authoring.scanning.params import excluded, hidden_quantity, params_for
from webmcp_proxy.authoring.scanning.purposes import ABOUT_THE_PAGE, Purpose, purpose_of
from webmcp_proxy.authoring.scanning.refusals import (
    CHANGES_SETTINGS,
    danger_in,
    has_no_sender,
    is_a_settings_page,
    is_a_side_dialog,
    is_in_an_item,
    objection_to,
    open_fields,
)
from webmcp_proxy.authoring.scanning.selector_parts import FeatureReader, is_stable
from webmcp_proxy.authoring.scanning.sightings import Button, Sighting
from webmcp_proxy.authoring.scanning.steps import Steps
from webmcp_proxy.authoring.scanning.wording import FormWords, lasting, listed, section_in
from webmcp_proxy.authoring.stamped import StampedPage
from webmcp_proxy.config.presets import preset_of, presets
from webmcp_proxy.config.selectors import attribute_equals
from webmcp_proxy.page.parse.document import Element
from webmcp_proxy.page.text import short_text
from webmcp_proxy.page.visibility import Visibility
from webmcp_proxy.words import plain

_MOST_BUTTONS = 60  # An editor's toolbar has dozens. Those that send come last.
_SUBJECT_ID = re.compile(
    r"\b(topic|thread|product|item|issue|ticket|event|listing|job|article|property|course) ?id$"
)


class PageReader:
    def __init__(self, page: StampedPage, number: int) -> None:
        self.page, context = page, page.source.context
        self.is_missing = context.status == 404 or NOT_FOUND_PATH in unquote(context.target or "")
        self.target = None if self.is_missing else context.target
        self.path = page.path or page.canonical_path
        self.feature_reader = FeatureReader(number, self.path, page.source)
        self.openers = Openers(page.document.tree)
        self.visibility = Visibility()
        title = page.document.tree.css_first("main h1") or page.document.tree.css_first("h1")
        self.title = short_text(title, 120) if title else ""
        root = page.document.tree.root
        # Many a template names one language whatever it shows.
        in_path = re.match(r"/([a-z]{2}([-_][a-zA-Z]{2})?)(/|$)", self.path)
        self.language = (in_path[1] if in_path else (root and root.attrs.get("lang")) or "").lower()

    def sightings(self) -> list[Sighting]:
        """The page's forms first, in order."""
        found = [_FormReader(self, form).sighting(n) for n, form in enumerate(self.page.forms)]
        formless = (_FormReader(self, form).sighting(None) for form in self._formless())
        return found + [each for each in formless if each.selector and not each.refusal]

    def _formless(self) -> Iterator[Form]:
        document = self.page.document
        known = document.tree.css(", ".join(preset.recognise for preset in presets().values()))
        # A preset may know the place in which a script will build its form.
        empty = [n for n in known if not n.css_first("form") and preset_of(n)]
        empty = [n for n in empty if not any(above.tag == "form" for above in ancestors(n))]
        taken = {node.mem_id for node in empty}
        others = (
            node
            for node in formless_groups(document)
            if taken.isdisjoint(each.mem_id for each in ancestry(node))
        )
        for node in (*empty, *others):
            yield Form(as_form(node, document), self.page.index)


class _FormReader:
    def __init__(self, around: PageReader, form: Form) -> None:
        self._around, self._page, self._node = around, around.page, form.element.node
        self._whole, self._hazards = form, Hazards(form)
        self._evidence = Evidence(form, self._hazards)
        self._kind, self._danger = self._evidence.kind, danger_in(self._hazards)
        if part := main_part(form):
            form, self._hazards = part, Hazards(part)
            self._evidence = Evidence(form, self._hazards)
        self._form = form
        self._steps = Steps(form, self._hazards)
        self._preset = form.preset
        self._fields = open_fields(form, self._hazards)
        self._note = [] if form.preset else note_fields(form, self._fields, self._evidence)
        self._fields = self._note or self._fields
        self._purpose: Purpose = "comment" if self._note else purpose_of(form, self._evidence)
        self._sender = self._steps.final_button or sending_button(form)
        self._action = action_of(form, self._purpose, around.path)

    def sighting(self, index: int | None) -> Sighting:
        around, step_field = self._around, self._steps.step_field
        names = frozenset(name_of(field.control) for field in self._fields)
        refusal, tokens = self._refusal(), (*self._form.hidden, *self._form.buttons)
        form, purpose = self._form, self._purpose
        identity: Hashable = self._preset and self._preset.name, self._selector
        likeness = None
        if not self._selector:
            identity = identity_of(form, purpose, names, self._action, around.feature_reader.slug)
            likeness = likeness_of(form, purpose, self._fields, self._action)
        may_suit_a_preset = purpose == "search" and not (refusal or self._selector)
        buttons = [] if refusal else self._whole.buttons[-_MOST_BUTTONS:]
        keys = () if refusal else self._keys()
        return Sighting(
            source=self._page.source,
            target=around.target,
            is_missing_page=around.is_missing,
            language=around.language,
            index=index,
            kind=self._kind,
            purpose=self._purpose,
            names=names,
            identity=identity,
            likeness=likeness,
            preset_identity=preset_identity_of(form) if may_suit_a_preset else None,
            subject=hash((self._form.element.get("action"), *(c.get("value") for c in tokens))),
            features=around.feature_reader.of(
                self._form, self._purpose, step_field.get("name") if step_field else ""
            ),
            selector=self._selector,
            preset=self._preset,
            wording=self._wording(),
            page_title=around.title,
            action=self._action,
            is_shown=around.visibility.is_shown(self._node),
            is_about_the_page=self._is_about_the_page(),
            is_in_an_item=is_in_an_item(self._node),
            has_fields_to_come=self._steps.has_fields_to_come,
            guard=self._guard(),
            buttons=tuple(map(self._button, buttons)),
            own_button=self._own_button(),
            suspect_names=frozenset(control.get("name") for control in self._hazards.roles),
            may_be_sent_unasked=self._may_be_sent_unasked,
            tool=self._tool(),
            refusal=refusal,
            keys={key: value for key, value in keys if value is not None},
        )

    @property
    def _is_formless(self) -> bool:
        return self._form.element.tag != "form"

    @cached_property
    def _selector(self) -> str | None:
        if self._preset:
            return self._preset.selector_for(self._form.preset_node)
        return selector_on_page(self._node, self._page.document.tree) if self._is_formless else None

    @property
    def _may_be_sent_unasked(self) -> bool:
        form = self._form
        is_a_get_search = self._purpose == "search" and not form.may_post
        return is_a_get_search and not (form.preset or form.required_files)

    def _guard(self) -> str:
        if self._note:  # The form that creates such a record often has the same id.
            return f":has({attribute_equals('name', self._note[0].control.get('name'))})"
        return search_guard(self._whole) if self._purpose == "search" and not self._preset else ""

    def _button(self, button: Element) -> Button:
        attributes = {name: value or "" for name, value in button.node.attributes.items()}
        return Button(caption(button), attributes, selector_among([button.node], self._node))

    def _own_button(self) -> Button | None:
        """The script sees only the step that is shown, and all the buttons of a page-wide form."""
        is_own = self._steps.final_button or self._form is not self._whole
        return self._button(self._sender) if self._sender and is_own else None

    def _is_about_the_page(self) -> bool:
        form, title = self._form, plain(self._around.title)
        repeats_the_title = len(title) > 3 and f" {title}" in plain(form.heading)
        has_a_subject = any(_SUBJECT_ID.search(plain(each.get("name"))) for each in form.hidden)
        return self._purpose in ABOUT_THE_PAGE or repeats_the_title or has_a_subject

    def _tool(self) -> str | None:
        if not self._is_formless:
            return self._page.tool_name(self._form.element)
        tree, inside = self._page.document.tree, {n.mem_id for n in self._node.css("*")}
        for rule in self._page.rules:
            found = (node.mem_id for node in tree.css(rule.selector))
            if rule.selector == self._selector or not inside.isdisjoint(found):
                return rule.name
        return None

    def _refusal(self) -> str | None:
        if self._danger:
            return self._danger
        if self._page.is_excluded:
            return "its page is in injection.exclude_paths"
        if self._preset or self._note:
            return None
        if objection := objection_to(
            self._form, self._hazards, self._evidence, self._purpose, self._steps
        ):
            return objection
        # A form there may add an address or a key to the account, whatever its heading says.
        is_of_an_account = self._page.source.cookie and is_a_settings_page(self._around.path)
        if is_of_an_account and self._purpose != "search":
            return CHANGES_SETTINGS
        # Before scripts have run, it may be hidden only until they do.
        is_closed = self._page.source.as_served and not self._around.visibility.is_shown(self._node)
        if is_closed and self._purpose == "other" and is_a_side_dialog(self._form, self._evidence):
            return "it is a small form in a closed dialog"
        if self._purpose != "search" and has_no_sender(self._form, self._sender):
            return "it has no button that plainly sends it"
        return None

    def _keys(self) -> Iterator[tuple[str, Any]]:
        form, preset = self._form, self._preset
        is_read = self._purpose == "search"
        if not (preset and "open" in preset.rule):
            yield "open", self._around.openers.of(self._node)
        if not preset:
            yield "next", self._steps.next
            own = set(form.controls)
            others = [f.control for f in self._whole.fields if f.control not in own]
            yield "read_only", None if is_read == form.is_plainly_a_search else is_read
            yield "autosubmit", (self._may_be_sent_unasked and form.is_plainly_a_search) or None
            left_out = (
                [all_but(self._note)] if self._note else excluded(form, self._hazards, others)
            )
            yield "exclude", list(dict.fromkeys(left_out)) or None
        elif preset.kind == "cart":
            yield "autosubmit", True
        if not (preset and preset.kind):
            # A later step is hidden as a trap is.
            has_steps = preset or self._steps.next
            later = [f for f in form.fields if has_steps and self._is_merely_hidden(f)]
            params = params_for(form, self._hazards, self._fields + later, is_read)
            quantity = hidden_quantity(form) if self._purpose == "order" else []
            yield "params", (params + quantity) or None

    def _is_merely_hidden(self, field: Field) -> bool:
        is_hidden = self._hazards.roles.get(field.control) == "honeypot"
        return is_hidden and not self._hazards.is_called_a_trap(field)

    def _wording(self) -> FormWords:
        form, button = self._form, self._sender
        texts = [field for field in self._fields if field.type == "text"]
        is_search = self._purpose == "search"
        # A search stands under "404" or "Results for ferns" too.
        is_borrowed = (is_search and form.is_headed_by_the_page) or self._note
        names = (form.element.get("id"), form.element.get("name"))
        return FormWords(
            heading="" if is_borrowed else lasting(form.heading),
            button=lasting(caption(button)) if button else "",
            prompt=(texts[0].wording or ("Search" if is_search else "")) if len(texts) == 1 else "",
            fields=listed([f.wording for f in self._fields if f.type not in ("radio", "checkbox")]),
            identifier=next(filter(is_stable, names), ""),
            place=(self._action or self._around.path).rstrip("/").rpartition("/")[2],
            section=section_in(self._action) or section_in(self._around.path),
        )
