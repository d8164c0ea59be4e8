"""Names and descriptions for proposed tools, from what the form itself says."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import count
from typing import NamedTuple

from webmcp_proxy.authoring.budgets import DESCRIPTION_BUDGET, NAME_BUDGET, PARAM_BUDGET
from webmcp_proxy.authoring.forms import vocabulary as words
from webmcp_proxy.authoring.forms.reading import Field, Form
from webmcp_proxy.authoring.forms.vocabulary import plain
from webmcp_proxy.page.parse.document import Element
from webmcp_proxy.page.text import short_text

# By purpose, which is a form's kind or "comment": the tool's name, and what it does.
_PURPOSES = {
    "search": ("search", "Search this site."),
    "login": ("log_in", "Prepare the first step of logging in."),
    "registration": ("register", "Prepare a registration."),
    "password_recovery": ("recover_password", "Prepare a request to reset a password."),
    "contact": ("contact", "Prepare a message to this site."),
    "comment": ("comment", "Prepare a comment on this page."),
    "newsletter": ("subscribe", "Prepare a subscription to this site's mailings."),
    "order": ("order", "Prepare an order for what this page offers."),
    "other": ("form", "Fill in a form on this page."),
}
_FILLER = {"a", "an", "the", "our", "your", "us", "me", "my", "for", "this", "here", "now", "form"}
_FILLER |= {"submit", "send", "go", "ok", "php", "html", "aspx", "index", "enter", "type", "please"}


class Said(NamedTuple):
    """What a form says about itself. Each may be empty."""

    heading: str
    button: str
    prompt: str  # The wording of its only field.
    identifier: str
    place: str  # The last part of the address that it is sent to.

    @classmethod
    def by_all(cls, each: Sequence["Said"]) -> "Said":
        """What differs from page to page, such as a product's name, has no place in a rule."""
        return cls(*(texts[0] if len(set(texts)) == 1 else "" for texts in zip(*each, strict=True)))


def tool_name(purpose: str, said: Said, in_use: Collection[str]) -> str:
    return next(name for name in _names(purpose, said) if name and name not in in_use)


def _names(purpose: str, said: Said) -> Iterator[str]:
    base = _PURPOSES[purpose][0]
    if purpose == "order":
        yield _slug(said.button)
    if purpose == "other":
        yield from map(_slug, (said.heading, said.button, said.identifier, said.place))
    yield base
    for text in (said.heading, said.prompt, said.button, said.place, said.identifier):
        if qualifier := _slug(text).replace(base, ""):
            yield _slug(f"{base} {qualifier}")
    yield from (f"{base}_{number}" for number in count(2))


def _slug(text: str) -> str:
    kept = [w for w in plain(text).split() if re.fullmatch("[a-z]+", w) and w not in _FILLER][:4]
    while len("_".join(kept)) > NAME_BUDGET:
        kept.pop()
    while kept and kept[-1] in ("to", "in", "on", "of", "by", "via", "and", "or", "with"):
        kept.pop()
    return "_".join(kept) if len("".join(kept)) > 2 else ""


def tool_description(purpose: str, said: Said, autosubmit: bool) -> str:
    name, action = _PURPOSES[purpose]
    sentences = [action]
    title = said.heading or (said.prompt if purpose == "search" else "")
    if plain(title) not in ("", name):
        sentences.append(f'The form says "{_tidy(title, 120)}".')
    if not autosubmit:
        presses = f'presses "{_tidy(said.button, 60)}"' if said.button else "sends it"
        sentences.append(f"The visitor reviews it and {presses}.")
    return _tidy(" ".join(sentences), DESCRIPTION_BUDGET)


def param_description(form: Form, fields: list[Field], purpose: str) -> str:
    """`fields` are those of one name."""
    field = fields[0]
    text = _question(form, field.control) if len(fields) > 1 else field.wording
    is_query = purpose == "search" and field.type == "text" and not _is_one_of_several(form)
    if is_query and (not text or words.SEARCH.search(plain(text))):
        return "Words to search for."
    if not text and field.control.input_type == "email":
        return "Email address"
    from_name = plain(field.control.get("name")).capitalize()
    return _tidy(text, PARAM_BUDGET) or _tidy(from_name, PARAM_BUDGET) or "A value for this field."


def _is_one_of_several(form: Form) -> bool:
    return sum(field.type == "text" for field in form.fields) > 1


def _question(form: Form, member: Element) -> str:
    fieldset = form.schemas.fieldset_of(member)
    legend = fieldset and fieldset.node.css_first("legend")
    return short_text(legend) if legend else ""


def _tidy(text: str, limit: int) -> str:
    """One printable line, without the marks of a required field."""
    text = " ".join("".join(c if c.isprintable() else " " for c in text).split()).strip("*:： ")
    return text if len(text) <= limit else text[: limit - 1].rsplit(" ", 1)[0] + "…"
