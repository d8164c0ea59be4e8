"""What a form is for, judged by its words and by the shape of its fields."""

import re
from collections import Counter
from functools import cached_property
from typing import Literal

from webmcp_proxy.authoring.forms import vocabulary as words
from webmcp_proxy.authoring.forms.hazards import Hazards
from webmcp_proxy.authoring.forms.reading import Field, Form, caption
from webmcp_proxy.authoring.forms.vocabulary import plain
from webmcp_proxy.page.parse.document import Element
from webmcp_proxy.page.searches import is_query_name
from webmcp_proxy.page.text import short_text

Kind = Literal[
    "search",
    "login",
    "registration",
    "password_recovery",
    "contact",
    "newsletter",
    "order",
    "other",
]

_VOCABULARY: dict[Kind, list[re.Pattern[str]]] = {
    "search": [words.SEARCH],
    "login": [words.LOGIN],
    "registration": [words.REGISTRATION],
    "password_recovery": [words.RECOVERY],
    "contact": [words.CONTACT, words.COMMENT],
    "newsletter": [words.NEWSLETTER],
    "order": [words.ORDER],
    "other": [words.OTHER],
}
# How much a word counts, by where it stands.
_WEIGHTS = {
    "button": 3.0,
    "tag": 2.0,
    "action": 2.0,
    "heading": 1.5,
    "fields": 1.5,
    "hidden": 1.0,
    "wrapper": 1.0,
    "text": 0.5,
    "title": 0.5,
}


Scores = dict[Kind, float]


class Evidence:
    def __init__(self, form: Form, hazards: Hazards) -> None:
        self._form, self._hazards = form, hazards
        self._fields = [
            field
            for field in form.fields
            if hazards.roles.get(field.control) not in ("honeypot", "captcha", "consent")
        ]
        self._types = Counter(field.type for field in self._fields)
        self._passwords = sum(field.control.input_type == "password" for field in self._fields)
        self._texts = [
            f for f in self._fields if f.type == "text" and f.control.input_type != "password"
        ]
        self._has_email = any(map(_asks_for_email, self._texts))
        self._has_query = any(map(_asks_for_query, self._texts))
        self._asked = len(self._texts) + sum(self._types[t] for t in ("select", "number", "date"))
        self._places = {place: plain(text) for place, text in self._wordings().items()}

    @cached_property
    def kind(self) -> Kind:
        shape = self._shape_with_password() if self._passwords else self._shape()
        said = {kind: max(map(self._weight_of, each)) for kind, each in _VOCABULARY.items()}
        return max(said, key=lambda kind: said[kind] + shape.get(kind, 0))

    @property
    def purpose(self) -> str:
        """What a description may claim: the kind, "comment", or "other" if no word backs it."""
        weight = self._weight_of
        if self.kind == "contact":
            is_comment = weight(words.COMMENT) > max(weight(words.CONTACT), _WEIGHTS["button"])
            return "comment" if is_comment else "contact"
        if self.kind == "newsletter":  # Many a form asks for little but an address.
            is_said = max(weight(words.NEWSLETTER), weight(words.REGISTRATION)) >= 1
            return "newsletter" if is_said else "other"
        return self.kind

    def _weight_of(self, pattern: re.Pattern[str]) -> float:
        return sum(_WEIGHTS[place] for place, text in self._places.items() if pattern.search(text))

    def _wordings(self) -> dict[str, str]:
        form, tag = self._form, self._form.element
        button = self._hazards.sending_button or next(iter(form.submit_buttons), None)
        parent = tag.node.parent
        wrappers = [n for n in (parent, parent and parent.parent) if n and n.tag != "body"]
        return {
            "button": _about_button(button) if button else "",
            "tag": " ".join(map(tag.get, ("id", "name", "class", "role", "onsubmit"))),
            "action": tag.get("action").partition("&")[0],
            "heading": form.heading,
            "fields": " ".join(f.words[:80] for f in self._fields if f.type != "checkbox"),
            "hidden": " ".join(map(_about_hidden, form.hidden)),
            "wrapper": " ".join(n.attrs.get(a) or "" for n in wrappers for a in ("id", "class")),
            "text": short_text(tag.node),
            "title": form.schemas.labels.page_title,
        }

    # What the fields alone suggest. A score far below zero all but rules a kind out.

    def _shape_with_password(self) -> Scores:
        ruled_out: Scores = {"search": -8, "contact": -8, "newsletter": -8}
        if not self._texts:  # It unlocks a page, or changes the password.
            return ruled_out | {"login": 3 * (self._passwords == 1), "registration": 2, "other": 4}
        ruled_out["password_recovery"] = -6
        if self._passwords > 1 or len(self._texts) > 2 or self._asked > 3:
            return ruled_out | {"registration": 10}
        if len(self._texts) == 1:
            return ruled_out | {"login": 6.5, "registration": 4}
        return ruled_out | {"login": 5.5, "registration": 6}

    def _shape(self) -> Scores:
        text, email, essay = bool(self._texts), self._has_email, bool(self._types["textarea"])
        names_user = email or any(words.USER.search(field.words) for field in self._texts)
        personal = min(2, sum(bool(words.PERSONAL.search(f.words)) for f in self._fields))
        is_query = 3 * self._has_query + 2 * (text and not self._form.is_write())
        is_no_query = 4 * (email + essay + (not self._fields))
        # To speak of a password and not ask for one is to offer a new one.
        recovery = 1.5 + self._weight_of(words.PASSWORD) / 2 if names_user else -1
        return {
            "search": is_query - is_no_query + self._weight_of(words.FILTER) / 2,
            "login": -2.5 if names_user else -4,
            "registration": -1.5 + 0.75 * personal + (self._asked > 4) - 3 * (not text),
            "password_recovery": recovery if 0 < len(self._texts) < 4 else -4,
            "contact": 3 + 1.5 * email if essay else 0.5 * personal - 1 - 3 * (not text),
            "newsletter": (2.5 * (self._asked <= 4) if email else -2) - 3 * essay,
            "order": 0 if text else 1,
            "other": 1.9 if text or essay else 2.9,
        }


def _asks_for_email(field: Field) -> bool:
    hint = field.wording + field.control.get("value")
    is_named_so = words.EMAIL.search(f"{field.words} {plain(hint)}")
    return field.control.input_type == "email" or "@" in hint or bool(is_named_so)


def _asks_for_query(field: Field) -> bool:
    return field.control.input_type == "search" or is_query_name(field.control.get("name"))


def _about_button(button: Element) -> str:
    image = button.get("src").rpartition("/")[2]
    return " ".join([caption(button), *map(button.get, ("name", "id", "class")), image])


def _about_hidden(control: Element) -> str:
    value = control.get("value")
    return f"{control.get('name')} {value if len(value) < 30 else ''}"


def names_a_purpose(identifier: str) -> bool:
    """Whether an id or class says what a form is for, as `newsletter-box` does."""
    text = plain(identifier)
    return any(pattern.search(text) for each in _VOCABULARY.values() for pattern in each)
