"""One form on one page, reduced to what a rule for it needs."""

import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import unquote

from webmcp_proxy.authoring.forms.formless import as_form, formless_groups
from webmcp_proxy.authoring.forms.hazards import Hazards, strays
from webmcp_proxy.authoring.forms.kinds import Evidence, Kind
from webmcp_proxy.authoring.forms.reading import Field, Form, ancestors, ancestry, caption
from webmcp_proxy.authoring.forms.schema import name_of
from webmcp_proxy.authoring.pages import NOT_FOUND_PATH
from webmcp_proxy.authoring.scanning.buttons import (
    Buttons,
    Openers,
    main_part,
    selector_among,
    selector_on_page,
)
from webmcp_proxy.authoring.scanning.params import excluded, params_for
from webmcp_proxy.authoring.scanning.purposes import Purpose, purpose_of
from webmcp_proxy.authoring.scanning.refusals import danger_in, objection_to, open_fields
from webmcp_proxy.authoring.scanning.selector_parts import Handle, Handles, is_stable
from webmcp_proxy.authoring.scanning.wording import Said, listed
from webmcp_proxy.authoring.stamped import StampedPage
from webmcp_proxy.config.presets import Preset, matches, preset_of, presets
from webmcp_proxy.urls import parse_url


@dataclass(frozen=True, slots=True, eq=False)
class Sighting:
    page: str
    target: str | None  # None for a file, and for the page that any missing path shows.
    is_missing_page: bool
    language: str
    index: int | None  # Among the page's forms. None for fields that have no <form>.
    kind: Kind
    purpose: Purpose
    names: frozenset[str]  # Of its fields.
    identity: Hashable  # The same for one form wherever it appears.
    kin: Hashable  # The identity of a preset's form, if that preset's rule would take this too.
    subject: int  # Differs between the forms of a list, but not between copies of one.
    handle: Handle
    selector: str | None  # A preset's, or the one for fields that have no <form>.
    preset: Preset | None
    said: Said
    is_headed_by_the_page: bool
    tool: str | None  # The tool that it is already.
    refusal: str | None  # Why it should be none.
    keys: dict[str, Any]  # Of its rule, those that do not depend on other pages.


class PageReader:
    def __init__(self, page: StampedPage, number: int) -> None:
        self.page, context = page, page.source.context
        self.is_missing = context.status == 404 or NOT_FOUND_PATH in unquote(context.target or "")
        self.target = None if self.is_missing else context.target
        self.path = page.path or page.canonical_path
        self.handles = Handles(number, self.path, page.source)
        self.openers = Openers(page.document.tree)
        root = page.document.tree.root
        # Many a template names one language whatever it shows.
        in_path = re.match(r"/([a-z]{2}([-_][a-zA-Z]{2})?)(/|$)", self.path)
        self.language = (in_path[1] if in_path else (root and root.attrs.get("lang")) or "").lower()

    def sightings(self) -> list[Sighting]:
        """The page's forms first, in order."""
        found = [_Reader(self, form).sighting(n) for n, form in enumerate(self.page.forms)]
        formless = (_Reader(self, form).sighting(None) for form in self._formless())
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
            yield Form(as_form(node, document), self.page.schemas)


class _Reader:
    def __init__(self, around: PageReader, form: Form) -> None:
        self._around, self._page, self._node = around, around.page, form.element.node
        self._whole, self._hazards = form, Hazards(form)
        self._evidence = Evidence(form, self._hazards)
        self._kind, self._danger = self._evidence.kind, danger_in(self._hazards)
        if part := main_part(form):
            form, self._hazards = part, Hazards(part)
            self._evidence = Evidence(form, self._hazards)
        self._form = form
        self._buttons = Buttons(form, self._hazards)
        self._preset = form.preset
        self._purpose = purpose_of(form, self._evidence)
        self._fields = open_fields(form, self._hazards)

    def sighting(self, index: int | None) -> Sighting:
        around, step_field = self._around, self._buttons.step_field
        names = frozenset(name_of(field.control) for field in self._fields)
        refusal, tokens = self._refusal(), (*self._form.hidden, *self._form.buttons)
        return Sighting(
            page=self._page.source.name,
            target=around.target,
            is_missing_page=around.is_missing,
            language=around.language,
            index=index,
            kind=self._kind,
            purpose=self._purpose,
            names=names,
            identity=self._identity(names),
            kin=None if refusal else self._kin(),
            subject=hash((self._form.element.get("action"), *(c.get("value") for c in tokens))),
            handle=around.handles.of(
                self._form, self._purpose, step_field.get("name") if step_field else ""
            ),
            selector=self._selector,
            preset=self._preset,
            said=self._said(),
            is_headed_by_the_page=self._form.is_headed_by_the_page,
            tool=self._tool(),
            refusal=refusal,
            keys={}
            if refusal
            else {key: value for key, value in self._keys() if value is not None},
        )

    @property
    def _is_formless(self) -> bool:
        return self._form.element.tag != "form"

    @cached_property
    def _selector(self) -> str | None:
        if self._preset:
            return self._preset.selector_for(self._node)
        return selector_on_page(self._node, self._page.document.tree) if self._is_formless else None

    def _kin(self) -> Hashable:
        """The rule for a search takes more forms than its preset recognises."""
        if self._purpose == "search" and not (self._preset or self._is_formless):
            for preset in presets().values():
                if preset.kind == "search" and matches(self._node, preset.rule["selector"]):
                    return preset.name, preset.rule["selector"]
        return None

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
        if self._preset:
            return None
        if objection := objection_to(self._form, self._hazards, self._evidence, self._purpose):
            return objection
        if self._purpose == "search" and not self._form.buttons:
            return None
        sender = self._buttons.sender
        is_plain = not self._is_formless or (sender and caption(sender) and not strays(sender))
        is_sent = self._buttons.can_send and is_plain
        return None if is_sent else "it has no button that plainly sends it"

    def _keys(self) -> Iterator[tuple[str, Any]]:
        form, preset = self._form, self._preset
        is_read = self._purpose == "search"
        if not (preset and "open" in preset.rule):
            yield "open", self._around.openers.of(self._node)
        if not preset:
            yield "next", self._buttons.next
            sender, own = self._buttons.sender, set(form.controls)
            others = [f.control for f in self._whole.fields if f.control not in own]
            is_one_of_many = sender and form is not self._whole
            named = selector_among([sender.node], self._node) if sender and is_one_of_many else None
            yield "submit", named or self._buttons.submit
            yield "read_only", None if is_read == form.is_plainly_a_search else is_read
            yield "autosubmit", (is_read and not form.may_post and not form.required_files) or None
            yield "exclude", list(dict.fromkeys(excluded(form, self._hazards, others))) or None
        if not (preset and preset.kind):
            # A later step is hidden as a trap is.
            has_steps = preset or self._buttons.next
            later = [f for f in form.fields if has_steps and self._is_merely_hidden(f)]
            yield "params", params_for(form, self._hazards, self._fields + later, is_read) or None

    def _is_merely_hidden(self, field: Field) -> bool:
        is_hidden = self._hazards.roles.get(field.control) == "honeypot"
        return is_hidden and not self._hazards.is_called_a_trap(field)

    def _said(self) -> Said:
        form, button = self._form, self._buttons.sender
        texts = [field for field in self._fields if field.type == "text"]
        is_search = self._purpose == "search"
        # A search stands under "404" or "Results for ferns" too.
        is_borrowed = is_search and form.is_headed_by_the_page
        names = (form.element.get("id"), form.element.get("name"))
        return Said(
            heading="" if is_borrowed else form.heading,
            button=caption(button) if button else "",
            prompt=(texts[0].wording or "Search" * is_search) if len(texts) == 1 else "",
            fields=listed([f.wording for f in self._fields if f.type not in ("radio", "checkbox")]),
            identifier=next(filter(is_stable, names), ""),
            place=(self._action or self._around.path).rstrip("/").rpartition("/")[2],
        )

    def _identity(self, names: frozenset[str]) -> Hashable:
        form, purpose = self._form, self._purpose
        if self._selector:
            return self._preset and self._preset.name, self._selector
        if purpose == "search":  # Hidden fields narrow a search, to products for instance.
            return purpose, form.may_post, names, frozenset(map(name_of, form.hidden)), self._action
        own_id = form.element.get("id")
        if purpose == "order":  # One product has a choice of sizes, and the next has none.
            marks = f"{own_id} {form.element.get('class')}".lower().split()
            page_name = self._around.handles.slug or " "
            return purpose, *(
                mark for mark in marks[:2] if is_stable(mark) and page_name not in mark
            )
        where = own_id if is_stable(own_id) else self._action
        return purpose, form.may_post, names, where, self._buttons.submit

    @cached_property
    def _action(self) -> str:
        """Where the form is sent, less all that depends on the page that shows it."""
        written, here = self._form.element.get("action").strip(), self._around.path
        url = parse_url(written, f"http://localhost{here or '/'}")
        if url is None or written[:1] in ("", "#", "?"):
            return ""
        action, here = unquote(url.pathname).partition(";")[0], here.rstrip("/")
        if f"{action}/".startswith(f"{here}/") and self._purpose != "search":
            action = action.removeprefix(here).rstrip("/")
        return re.sub(r"\d+", "0", action)
