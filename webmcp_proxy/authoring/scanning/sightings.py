"""One form on one page, reduced to what a rule for it needs."""

import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from selectolax.lexbor import LexborNode

from webmcp_proxy.authoring.forms.hazards import Hazards, destroys
from webmcp_proxy.authoring.forms.kinds import Evidence, Kind
from webmcp_proxy.authoring.forms.reading import Field, Form, caption
from webmcp_proxy.authoring.forms.schema import is_fixed, name_of, type_of
from webmcp_proxy.authoring.scanning.selectors import Handle, Handles, is_stable
from webmcp_proxy.authoring.scanning.wording import Said, param_description
from webmcp_proxy.authoring.stamped import StampedPage
from webmcp_proxy.config.selectors import attribute_equals

Mode = Literal["attributes", "script"]

_SITE = re.compile(r"(https?:)?//[^/]*", re.IGNORECASE)
_MOST_TO_REPEAT = 30  # In a longer form, a field that its label describes gets no param.
_NEEDS_SCRIPT = {"consent": "a consent box", "captcha": "a captcha", "honeypot": "a honeypot"}


@dataclass(frozen=True, slots=True, eq=False)
class Sighting:
    page: str
    path: str | None  # None for a file, and for the page that any missing path shows.
    index: int
    kind: Kind
    purpose: str
    identity: Hashable  # The same for one form wherever it appears.
    handle: Handle
    said: Said
    tool: str | None  # The tool that it is already.
    refusal: str | None  # Why it should be none.
    script_reasons: list[str]
    submit: str | None
    autosubmit: bool
    params: dict[Mode, list[dict[str, Any]]]


def sightings_on(page: StampedPage, number: int) -> list[Sighting]:
    handles = Handles(number)
    return [
        _Reader(page, form).sighting(index, handles.of(form))
        for index, form in enumerate(page.forms)
    ]


class _Reader:
    def __init__(self, page: StampedPage, form: Form) -> None:
        self._page, self._form = page, form
        self._hazards = Hazards(form)
        self._evidence = Evidence(form, self._hazards)
        self._purpose = self._evidence.purpose
        self._by_name: dict[str, list[Field]] = {}  # What an agent should be able to fill.
        for field in form.fields:
            control = field.control
            is_open = field.type != "file" and not is_fixed(control)
            if is_open and control not in self._hazards.roles and name_of(control).isprintable():
                self._by_name.setdefault(name_of(control), []).append(field)
        self._unnamed = [
            field for field in self._by_name.pop("", []) if is_stable(field.control.get("id"))
        ]

    def sighting(self, index: int, handle: Handle) -> Sighting:
        form, button = self._form, self._hazards.sending_button
        autosubmit = form.is_plainly_a_search and self._evidence.kind == "search"
        sender = button.node if button else None if autosubmit else self._hazards.sending_link
        is_default = sender is None or form.submit_buttons[:1] == [button]
        submit = None if is_default or sender is None else self._selector_within(sender)
        if sender is None:  # Enter sends a form with one line of text.
            lines = sum(field.type == "text" for field in form.fields)
            can_be_sent = not form.submit_buttons and (autosubmit or lines == 1)
        else:
            can_be_sent = is_default or submit is not None
        return Sighting(
            page=self._page.source.name,
            path=self._page.path if self._page.source.context.status != 404 else None,
            index=index,
            kind=self._evidence.kind,
            purpose=self._purpose,
            identity=(self._identity(), submit),
            handle=handle,
            said=self._said(),
            tool=self._page.tool_name(form.element),
            refusal=self._refusal(can_be_sent),
            script_reasons=list(self._script_reasons(autosubmit)),
            submit=submit,
            autosubmit=autosubmit,
            params={"attributes": list(self._exposed()), "script": list(self._listed())},
        )

    def _refusal(self, can_be_sent: bool) -> str | None:
        hazards, buttons = self._hazards, self._form.submit_buttons
        if hazards.has("password"):
            return "it asks for a password"
        if hazards.has("card"):
            return "it asks for a payment card"
        if self._page.is_excluded:
            return "its page is in injection.exclude_paths"
        if buttons and all(map(destroys, buttons)):
            return "all it does is delete, clear or log out"
        if not (self._by_name or self._unnamed or (self._purpose == "order" and buttons)):
            return "it has nothing for an agent to fill"
        if not can_be_sent:
            return "it has no button that plainly sends it"
        return None

    def _script_reasons(self, autosubmit: bool) -> Iterator[str]:
        hazards = self._hazards
        for role in ("consent", "captcha", "honeypot"):
            if hazards.has(role):
                yield f"has {_NEEDS_SCRIPT[role]}"
        if hazards.misleading_button:
            yield "has a first button that does not send it"
        if hazards.submits_by_script or not (self._form.submit_buttons or autosubmit):
            yield "submits by script"
        if hazards.sending_on_change:
            yield "submits when a field changes"
        if any(not name_of(f.control) and not is_fixed(f.control) for f in self._form.fields):
            yield "has fields without a name"

    def _exposed(self) -> Iterator[dict[str, Any]]:
        """The params of which Chromium would read the description."""
        schemas = self._form.schemas
        is_long = len(self._by_name) > _MOST_TO_REPEAT
        for parameter in self._form.parameters:
            fields = self._by_name.get(parameter.name)
            if not fields or parameter.schema is None:
                continue
            if is_long and "description" in parameter.schema:
                continue
            fieldset = schemas.fieldset_of(fields[0].control)
            if len(fields) == 1 or (fieldset and not schemas.groups.is_shared(fieldset)):
                yield self._param(fields, name=fields[0].control.get("name"))

    def _listed(self) -> Iterator[dict[str, Any]]:
        personal = {name_of(control) for control in self._hazards.roles}
        for name, fields in self._by_name.items():
            is_one_value = len(fields) == 1 or {f.type for f in fields} <= {"radio", "checkbox"}
            if is_one_value and name not in personal:
                yield self._param(fields, name=fields[0].control.get("name"))
        for field in self._unnamed:
            yield self._param([field], selector=f"#{field.control.get('id')}")

    def _param(self, fields: list[Field], **choice: str) -> dict[str, Any]:
        return {**choice, "description": param_description(self._form, fields, self._purpose)}

    def _selector_within(self, button: LexborNode) -> str | None:
        said = {key: text for key, text in button.attributes.items() if text and text.isprintable()}
        tag = button.tag or ""
        name, value, kind = (
            attribute_equals(key, said[key]) if key in said else ""
            for key in ("name", "value", "type")
        )
        candidates = [f"#{said['id']}"] if is_stable(said.get("id", "")) else []
        candidates += [name, name and name + value]
        candidates += [f"{tag}.{word}" for word in said.get("class", "").split() if is_stable(word)]
        candidates += [value and tag + value, tag + kind, f"{tag}[onclick]", f"{tag}:last-of-type"]
        for css in filter(None, candidates if tag.isalpha() else ()):
            if [node.mem_id for node in self._form.element.node.css(css)] == [button.mem_id]:
                return css
        return None

    def _said(self) -> Said:
        tag, button = self._form.element, self._hazards.sending_button
        texts = [fields[0] for fields in self._by_name.values() if fields[0].type == "text"]
        place = (self._action_path() or self._page.path or "").rstrip("/").rpartition("/")[2]
        # A search stands under "404" or "Results for ferns" too.
        is_borrowed = self._purpose == "search" and self._form.is_headed_by_the_page
        return Said(
            heading="" if is_borrowed else self._form.heading,
            button=caption(button) if button else "",
            prompt=texts[0].wording if len(texts) == 1 else "",
            identifier=next(filter(is_stable, (tag.get("id"), tag.get("name"))), ""),
            place=place,
        )

    def _identity(self) -> Hashable:
        form, purpose = self._form, self._purpose
        names = frozenset(self._by_name)
        if purpose == "search":  # Hidden fields narrow a search, to products for instance.
            scope = frozenset(name_of(c) for c in form.controls if type_of(c) == "hidden")
            return purpose, form.is_write(), names, scope, self._action_path()
        own_id = form.element.get("id")
        where = own_id if is_stable(own_id) else "" if purpose == "order" else self._action_path()
        return purpose, form.is_write(), names, where

    def _action_path(self) -> str:
        """Where the form is sent, less all that depends on the page that shows it."""
        action = re.split(r"[?#;]", self._form.element.get("action").strip())[0]
        if found := _SITE.match(action):
            action = action[found.end() :] or "/"
        here = (self._page.path or self._page.canonical_path).rstrip("/")
        if here and f"{action}/".startswith(f"{here}/") and self._purpose != "search":
            action = action.removeprefix(here).rstrip("/")
        return re.sub(r"\d+", "0", action)
