"""Names and descriptions for proposed tools, from what the form itself says."""

import re
from bisect import bisect
from collections.abc import Collection, Iterator, Sequence
from itertools import count
from typing import Literal, NamedTuple

from webmcp_proxy.authoring.budgets import DESCRIPTION_BUDGET, NAME_BUDGET
from webmcp_proxy.authoring.forms import vocabulary as words
from webmcp_proxy.authoring.scanning.purposes import Purpose
from webmcp_proxy.words import plain

# The tool's name, and what it does.
_WORDING: dict[Purpose, tuple[str, str]] = {
    "search": ("search", "Search this site"),
    "login": ("log_in", "Prepare the first step of logging in"),
    "registration": ("register", "Prepare a registration"),
    "password_recovery": ("recover_password", "Prepare a request to recover a login"),
    "contact": ("contact", "Prepare a message"),
    "comment": ("comment", "Prepare a comment on this page"),
    "review": ("review", "Prepare a review"),
    "newsletter": ("subscribe", "Prepare a subscription"),
    "order": ("order", "Choose the product or offer on this page"),
    "other": ("form", "Fill in a form"),
}
Coverage = Literal["site", "section", "list", "page"]
# The name and description of a search that says nothing of itself, by what it covers.
_SEARCHES: dict[Coverage, tuple[str, str]] = {
    "site": ("search", "Search this site"),
    "section": ("search", "Search this site, or the section that this page is in"),
    "list": ("search_list", "Search or filter what this page lists"),
    "page": ("search_here", "Search or filter with this page's own form"),
}
_FILLER = {"a", "an", "the", "our", "your", "us", "me", "my", "for", "this", "here", "now", "form"}
_FILLER |= {"submit", "send", "go", "ok", "php", "html", "aspx", "index", "enter", "type", "please"}
_BARE_VERBS = {"save", "update", "apply", "add", "create", "post", "next", "continue", "confirm"}
_MAKING_VERBS = ("create", "add", "post", "open", "start")
_LOOSE_ENDS = ("to", "in", "on", "of", "by", "via", "and", "or", "with", "is", "are", "do")
_ANY_BOX = re.compile(
    "(web)?site|terms?|words?|text|field|box|input|what|are|you|looking|hit|press|and|nach|hier|eingeben|wonach|sie"
    "|seite|votre|sur|ici|sitio|aqui|для|по|саиту"
)
_COUNT = re.compile(r"\s*[(\[]\d[^)\]]*[)\]]")
_AMOUNT = r"\d([\d.,]*\d)?"
_PRICE = re.compile(rf"\W*([$€£¥₹]\s?{_AMOUNT}|{_AMOUNT}\s?[$€£¥₹])\W*")
_MOST_FIELDS_NAMED = 4


class FormWords(NamedTuple):
    """What a form says about itself. Each may be empty."""

    heading: str
    button: str
    prompt: str  # The wording of its only field.
    fields: str  # The wording of the first few.
    identifier: str
    place: str  # The last part of its page's address, or of the one that it is sent to.
    section: str = ""  # The last such part that says more than "search".

    @classmethod
    def by_all(cls, each: Sequence["FormWords"]) -> "FormWords":
        """What differs from page to page, such as a product's name, has no place in a rule."""
        return cls(*(texts[0] if len(set(texts)) == 1 else "" for texts in zip(*each, strict=True)))


def unmarked(label: str) -> str:
    """Without a remark in brackets, such as "(required)"."""
    return re.sub(r"\(.*?\)", "", label)


def lasting(text: str) -> str:
    """Without a count, as in "Tickets (3 open)", or a price. They change while the rule stays."""
    return _PRICE.sub(" ", _COUNT.sub("", text)).strip()


def listed(wordings: Sequence[str]) -> str:
    each = list(dict.fromkeys(filter(None, (one_line(unmarked(text), 40) for text in wordings))))
    each = [text for text in each if plain(text) not in _LOOSE_ENDS]  # As between two dates.
    named = ", ".join(each[:_MOST_FIELDS_NAMED])
    return f"{named} and more" if len(each) > _MOST_FIELDS_NAMED else named


def section_in(path: str) -> str:
    """Both /forum/search/ and /search-forum are about "forum"."""
    for part in reversed(path.split("/")):
        kept = (word for word in plain(part).split() if _says_more(word) and "result" not in word)
        if section := slug(" ".join(kept)):
            return section
    return ""


def tool_name(
    purpose: Purpose,
    said: FormWords,
    in_use: Collection[str],
    has_rivals: bool,
    coverage: Coverage = "site",
) -> str:
    """`has_rivals` says that other forms have the same purpose."""
    names = _names(purpose, said, has_rivals, coverage)
    if name := next((name for name in names if name and name not in in_use), None):
        return name
    numbered = f"{_WORDING[purpose][0]}_{{}}".format
    # Numbers are given in order, and there may be thousands.
    start = bisect(range(len(in_use)), False, lo=2, key=lambda n: numbered(n) not in in_use)
    return next(name for name in map(numbered, count(start)) if name not in in_use)


def _names(
    purpose: Purpose, said: FormWords, has_rivals: bool, coverage: Coverage
) -> Iterator[str]:
    base = _WORDING[purpose][0]
    if purpose == "order":
        yield slug(said.button)
    if purpose == "contact" and has_rivals:
        yield slug(said.heading)
    if purpose == "other":
        if _is_best_told_by_its_button(said):
            yield slug(said.button)
        names = map(slug, (said.heading, said.button, said.place, said.identifier))
        yield from sorted(names, key=_BARE_VERBS.__contains__)
    if purpose == "search" and has_rivals and coverage in ("list", "page"):
        yield from (slug(f"search {text}") for text in [said.prompt] if _says_more(text))
        if slug(said.place) and not words.SEARCH.search(plain(said.place)):
            yield slug(f"search {said.place}")
        if said.section:
            yield slug(f"search {said.section}")
        yield _SEARCHES[coverage][0]
    else:
        yield base
    if purpose == "comment":
        yield "reply"
    for text in (said.heading, said.prompt, said.button, said.place, said.identifier):
        if qualifier := slug(text).replace(base, ""):
            yield slug(f"{base} {qualifier}")
    if purpose == "search":
        yield from (slug(f"search {said.section}"), _SEARCHES["page"][0])


def _is_best_told_by_its_button(said: FormWords) -> bool:
    """True for "Create ticket" under "Your details", but not under "New ticket"."""
    verb, *thing = slug(said.button).split("_")
    if verb not in _MAKING_VERBS or not thing or thing[0] in _LOOSE_ENDS:
        return False
    return thing[-1] not in plain(said.heading)


def slug(text: str) -> str:
    kept = [
        w
        for w in dict.fromkeys(plain(text).casefold().split())
        if re.fullmatch("[a-z]+", w) and w not in _FILLER
    ][:4]
    while len("_".join(kept)) > NAME_BUDGET or (kept and kept[-1] in _LOOSE_ENDS):
        kept.pop()
    return "_".join(kept) if len("".join(kept)) > 2 else ""


def tool_description(
    purpose: Purpose, said: FormWords, in_full: bool = False, coverage: Coverage = "site"
) -> str:
    """`in_full` also names the fields, to tell the form from one that says the same."""
    text, title = _WORDING[purpose][1], one_line(said.heading, 120)
    if purpose == "search":
        text = _about_a_search(said, in_full) or _SEARCHES[coverage][1]
    elif purpose == "other" and title and _is_best_told_by_its_button(said):
        text += f', with the button "{one_line(said.button, 60)}", under "{title}"'
        if said.fields and in_full:
            text += f" (fields: {said.fields})"
    else:
        if title:
            text = f'{"Fill" if purpose == "other" else text} in the form "{title}"'
        # The script adds who sends the form. The button is named only for what it says.
        button = one_line(said.button, 60) if purpose in ("other", "order") else ""
        is_told_by_its_button = len(slug(button).split("_")) > 1 or (purpose == "order" and button)
        says_what_it_does = slug(button) and slug(button) not in _BARE_VERBS
        if (is_told_by_its_button or says_what_it_does) and not title:
            text += f', with the button "{button}"'
        is_told = title or is_told_by_its_button or purpose not in ("other", "contact")
        if said.fields and (in_full or not is_told):
            text += f" (fields: {said.fields})"
    return one_line(f"{text}.", DESCRIPTION_BUDGET)


def _about_a_search(said: FormWords, in_full: bool) -> str:
    """Empty for a plain box. Any other search may cover only a part of the site."""
    # A lone box stands under all sorts of headings.
    is_its_own = not said.prompt or words.SEARCH.search(plain(said.heading))
    title = next(filter(_says_more, [said.heading if is_its_own else "", said.prompt]), "")
    text = f'Search with the form "{one_line(title, 120)}"' if title else ""
    if said.fields and not said.prompt and (in_full or not title):
        fields = ("words" if _is_any_box(each) else each for each in said.fields.split(", "))
        return f"{text or 'Search'} by {', '.join(fields)}"
    return text


def _is_any_box(label: str) -> bool:
    return bool(words.SEARCH.search(plain(label))) and not _says_more(label)


def _says_more(text: str) -> bool:
    """True if the text says more than "Search…" or "Enter your keywords"."""
    rest = (word for word in plain(text).split() if word not in _FILLER and len(word) > 2)
    return not all(words.SEARCH.search(word) or _ANY_BOX.fullmatch(word) for word in rest)


def one_line(text: str, limit: int) -> str:
    """Printable, and without the marks of a required field."""
    text = " ".join("".join(c if c.isprintable() else " " for c in text).split()).strip("*:： ")
    return text if len(text) <= limit else text[: limit - 1].rsplit(" ", 1)[0] + "…"
