"""What a form is for, judged by its words and by the shape of its fields."""

import re
from collections import Counter
from functools import cached_property
from typing import Literal

from webmcp_proxy.authoring.forms import vocabulary as words
from webmcp_proxy.authoring.forms.hazards import Hazards
from webmcp_proxy.authoring.forms.headings import introduction_to
from webmcp_proxy.authoring.forms.markup_buttons import (
    sending_button,
    sending_link,
)
from webmcp_proxy.authoring.forms.reading import Field, Form, caption
from webmcp_proxy.authoring.forms.sent_by_script import is_sent_by_script
from webmcp_proxy.page.parse.document import Element
from webmcp_proxy.page.searches import is_query_name
from webmcp_proxy.page.text import short_text
from webmcp_proxy.words import plain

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
_KIND_OF_PRESET: dict[str | None, Kind] = {
    "search": "search",
    "comment": "contact",
    "cart": "order",
    "newsletter": "newsletter",
}
# How much a word counts, by where it stands.
_WEIGHTS = {
    "caption": 1.0,
    "button": 2.5,  # Its caption again, and its name, class and picture.
    "tag": 2.0,
    "action": 2.0,
    "heading": 2.0,
    "fields": 1.5,
    "hidden": 1.0,
    "wrapper": 0.5,
    "introduction": 1.0,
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
        secrets = [f for f in self._fields if hazards.roles.get(f.control) == "password"]
        # A text field may stand in for the real one, to show a prompt.
        self._passwords = [f for f in secrets if f.control.input_type == "password"] or secrets
        self._texts = [f for f in self._fields if f.type == "text" and f not in secrets]
        self.has_email = any(map(_asks_for_email, self._texts))
        self.has_query = any(map(_asks_for_query, self._texts))
        self._asked = len(self._texts) + sum(self._types[t] for t in ("select", "number", "date"))
        self._places = {place: plain(text) for place, text in self._wordings().items()}

    @cached_property
    def kind(self) -> Kind:
        if self._form.preset and (known := _KIND_OF_PRESET.get(self._form.preset.kind)):
            return known
        return max(self.scores, key=self.scores.__getitem__)

    @cached_property
    def scores(self) -> Scores:
        shape = self._shape_with_password() if self._passwords else self._shape()
        said = {kind: max(map(self._weight_of, each)) for kind, each in _VOCABULARY.items()}
        return {kind: said[kind] + shape.get(kind, 0) for kind in said}

    @property
    def takes_only_criteria(self) -> bool:
        """Nothing that a search would have no use for."""
        is_personal = any(words.PERSONAL.search(field.words) for field in self._texts)
        has_more = self.has_email or self._types["textarea"] or self._types["file"]
        # With no action, a script may send it, by any method.
        is_a_get = self._form.sent_with("action").strip("#") and not is_sent_by_script(self._form)
        return not (has_more or (is_personal and (self._form.may_post or not is_a_get)))

    def says(self, pattern: re.Pattern[str], *places: str) -> bool:
        return any(pattern.search(self._places[place]) for place in places)

    def _weight_of(self, pattern: re.Pattern[str]) -> float:
        return sum(_WEIGHTS[place] for place, text in self._places.items() if pattern.search(text))

    def _wordings(self) -> dict[str, str]:
        form, tag = self._form, self._form.element
        button = sending_button(self._form) or next(iter(form.submit_buttons), None)
        link, parent = sending_link(self._form), tag.node.parent
        wrappers = [n for n in (parent, parent and parent.parent) if n and n.tag != "body"]
        return {
            "caption": caption(button) if button else "",
            "button": _about_button(button) if button else short_text(link, 80) if link else "",
            "tag": " ".join(map(tag.get, ("id", "name", "class", "role", "onsubmit"))),
            "action": tag.get("action").partition("&")[0],
            "heading": form.heading,
            "fields": " ".join(_about_field(f) for f in self._fields if f.type != "checkbox"),
            "hidden": " ".join(map(_about_hidden, form.hidden)),
            "wrapper": " ".join(n.attrs.get(a) or "" for n in wrappers for a in ("id", "class")),
            "introduction": introduction_to(tag.node),
            "text": short_text(tag.node),
            "title": form.labels.page_title,
        }

    # What the fields alone suggest. A score far below zero all but rules a kind out.

    def _shape_with_password(self) -> Scores:
        ruled_out: Scores = {"search": -8, "contact": -8, "newsletter": -8}
        # One form may hold a whole page, with its search box.
        texts = [field for field in self._texts if not words.SEARCH.search(field.words)]
        count = len(self._passwords)
        if count == 1 and self._types["textarea"]:  # A guest may protect a comment.
            ruled_out["contact"] = 5
        if not texts:  # It unlocks a page, or changes the password.
            return ruled_out | {"login": 3 * (count == 1), "registration": 2, "other": 4}
        ruled_out["password_recovery"] = -6
        if count > 1 or len(texts) > 2 or self._asked - len(self._texts) + len(texts) > 3:
            return ruled_out | {"registration": 10, "login": 3 * (count == 1)}
        boxes = " ".join(field.words for field in self._form.fields if field.type == "checkbox")
        is_return = words.RETURNING.search(f"{boxes} {self._places['text']}")
        is_new = "new-password" in self._passwords[0].control.get("autocomplete")
        has_both = len(texts) == 2 and self.has_email
        return ruled_out | {
            "login": (6.5 if len(texts) == 1 else 5.5) + 2 * bool(is_return),
            "registration": (4 if len(texts) == 1 else 6) + is_new + has_both,
        }

    def _shape(self) -> Scores:
        text, email, essay = bool(self._texts), self.has_email, bool(self._types["textarea"])
        has_user_name = any(map(_asks_for_user_name, self._texts))
        names_user = email or has_user_name
        personal = min(2, self._count(words.PERSONAL))
        is_for_delivery = self._count(words.POSTAL) >= 3 and not essay
        # To speak of a password and not ask for one is to offer a new one.
        recovery = 1.5 + self._weight_of(words.PASSWORD) / 2 + has_user_name if names_user else -1
        recovery += self.says(words.RECOVERY, "title") + self.says(words.RECOVERY, "heading")
        # To "sign up" with little but an address is to join a list, unless an account is meant.
        is_light = email and self._asked <= 4 and not (has_user_name or essay)
        is_for_account = self.says(words.ACCOUNT, "caption", "heading", "action", "tag")
        is_for_account |= self.says(words.REGISTRATION, "title")
        joining = self._weight_of(words.REGISTRATION) * (is_light and not is_for_account)
        is_for_another = email and self._count(words.RECIPIENT) > 0
        buying = 2 * bool(self._count(words.QUANTITY)) + 2 * is_for_delivery
        buying += self.says(words.PRODUCT, "hidden", "action") and not (email or essay)
        writing = 3 + 1.5 * email if essay else 0.5 * personal - 1 - 3 * (not text)
        listing = 2.5 * (self._asked <= 4) if email else -2
        is_menu = not text and self._fields and self._count(words.MENU) == len(self._fields)
        return {
            "search": self._shape_of_a_search(),
            "login": -2.5 if names_user else -4 if self._fields else -0.5,
            "registration": 0.75 * personal - 1.5 + (self._asked > 4) - 3 * (not text) - joining,
            "password_recovery": recovery if 0 < len(self._texts) < 4 else -4,
            "contact": writing + 3 * is_for_another,
            "newsletter": listing + (joining > 0) - 3 * (essay or is_for_another),
            "order": (not text) + buying,
            "other": (1.9 if text or essay else 2.9) + bool(is_menu),
        }

    def _shape_of_a_search(self) -> float:
        is_no_query = self.has_email + bool(self._types["textarea"]) + (not self._fields)
        asks_more = self._count(words.PERSONAL) or self._count(words.QUANTITY)
        may_be_one = self._texts and not (asks_more or self.says(words.WRITES, "caption"))
        is_short_or_get = len(self._fields) == 1 or not self._form.is_write()
        has_choices = self._types["select"] > self._count(words.MENU)
        return (
            3 * self.has_query
            + 2 * bool(may_be_one and is_short_or_get and not self.says(words.MENU, "tag"))
            + min(2, self._count(words.CRITERIA)) * (not asks_more)
            + (has_choices and not self._texts)
            + self._weight_of(words.FILTER) / 2
            - (2 if self.says(words.SEARCH, "caption") else 4) * is_no_query
        )

    def _count(self, pattern: re.Pattern[str]) -> int:
        return sum(bool(pattern.search(field.words)) for field in self._fields)


def _asks_for_user_name(field: Field) -> bool:
    return bool(words.USER.search(field.words)) and not _asks_for_email(field)


def _asks_for_email(field: Field) -> bool:
    hint = field.wording + field.control.get("value")
    is_named_so = words.EMAIL.search(f"{field.words} {plain(hint)}")
    return field.control.input_type == "email" or "@" in hint or bool(is_named_so)


def _asks_for_query(field: Field) -> bool:
    return field.control.input_type == "search" or is_query_name(field.control.get("name"))


def _about_field(field: Field) -> str:
    """Older pages write their prompt as the value."""
    return f"{field.words[:80]} {field.control.get('value')[:40] * (field.type == 'text')}"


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
