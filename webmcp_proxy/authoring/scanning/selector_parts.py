"""The parts from which a form's selector is put together.

Each form lists the parts that it matches, so trying a selector on every page is an intersection
of sets, and no page's tree has to be kept.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple

from selectolax.lexbor import LexborNode
from tinycss2.serializer import serialize_identifier

from webmcp_proxy.authoring.forms.kinds import names_a_purpose
from webmcp_proxy.authoring.forms.reading import Form, ancestors
from webmcp_proxy.authoring.pages import Page
from webmcp_proxy.authoring.scanning.guards import NOT_POST
from webmcp_proxy.authoring.scanning.purposes import ABOUT_THE_PAGE, WORDS_FOR, Purpose
from webmcp_proxy.config.selectors import attribute_equals
from webmcp_proxy.page.searches import is_query_name
from webmcp_proxy.words import plain

_IDENTIFIER = re.compile(r"[A-Za-z_][\w-]*", re.ASCII)
_GENERATED = re.compile(
    r"\d|^(css|sc|jsx|jss|svelte|emotion|astro|ng|tw)-|^_|[0-9a-f]{8}"
    r"|[a-z]{1,2}[A-Z][a-z]{0,2}[A-Z][a-z]{0,2}(?![a-z])|__(?=[\w-]{0,4}[A-Z])[\w-]{5}$"
)
_STATE = re.compile(
    r"^(is|has|no)-|(^|-)(active|open|opened|expanded|collapsed|hidden|show|init|sent|invalid|current)$"
)
_SAYS_NOTHING = re.compile(
    r"(the|my|main|page|aspnet|admin|edit|post|new|user|email|ajax|web)?[-_]?(form|frm|f|user)?",
    re.IGNORECASE,
)
_COMMON_NAMES = ("email", "name", "phone")
_LANDMARKS = ("header", "footer", "main", "aside", "nav", "dialog", "article")
# As "jet-form-builder", which outlives a theme, and unlike "form-inline" or "main-form".
_SOFTWARE_S_CLASS = re.compile(r"(?!(main|page|user|ajax|ui|js)[-_])[a-z]{3,}[-_]\w*form", re.I)
_LAYOUT = re.compile("footer|side|aside|widget|banner|bottom", re.IGNORECASE)


class Part(NamedTuple):
    side: Literal["before", "after"]  # Of the word `form`.
    css: str
    cost: float  # 0 if the form matches it, but it is not fit for use.
    identifies: bool = False  # It says something of this form. A selector needs one such part.
    is_sure: bool = False  # On pages that we never saw, it will not take another kind of form.
    keys: tuple[str, ...] = ()  # What a form must list to match it, if not just its CSS.
    is_of_the_layout: bool = False  # It is sure too, if most pages have the form.

    @property
    def demands(self) -> list[str]:
        return [key.lower() for key in self.keys or [self.css]]

    @property
    def price(self) -> float:
        return self.cost + len(self.css) / 30


@dataclass(frozen=True, slots=True, eq=False)
class FormFeatures:
    """The selector parts that one form matches."""

    page: int
    offered: list[Part]  # Those fit to be used, the best first.
    positions: list[Part]  # The last resort.
    matched: frozenset[str]  # In lower case, as quirks mode ignores the case of ids and classes.


def is_stable(word: str) -> bool:
    """Whether an id, class or name looks written by a person and not by a build or a database."""
    return bool(_IDENTIFIER.fullmatch(word)) and len(word) <= 48 and not _GENERATED.search(word)


def is_lasting_class(word: str) -> bool:
    return is_stable(word) and not _STATE.search(word)


class FeatureReader:
    """Reads the features of one page's forms."""

    def __init__(self, page: int, path: str = "", source: Page | None = None) -> None:
        self._page, self._is_saved = page, source is not None and not source.is_fetched
        self._as_served = source and source.as_served
        self.slug = path.rstrip("/").rpartition("/")[2].partition(".")[0].lower()
        self._ranks: dict[int, tuple[int, int]] = {}

    def of(self, form: Form, purpose: Purpose = "other", step_field: str = "") -> FormFeatures:
        node = form.element.node
        above = ancestors(node)
        reader = _PartReader(form, purpose)
        parts = [
            *reader.own(),
            *reader.action(self._is_saved, "" if purpose == "search" else self.slug),
            *reader.context(above),
            *reader.content(step_field),
        ]
        # The next product or article has another name.
        is_titled_so = plain(self.slug) in plain(f"{form.labels.page_title} {form.heading}")
        is_named = purpose in ABOUT_THE_PAGE and is_titled_so and not reader.tells(self.slug)
        own_name = self.slug if is_named else ""
        fit = (p for p in parts if p.cost and not (len(own_name) > 2 and own_name in p.css.lower()))
        if (served := self._as_served) and _is_in(served, form):
            # The proxy sees no class or id that a script adds.
            fit = (p for p in fit if p.css[0] not in "#." or p.css[1:].strip().encode() in served)
        line = [node, *above]
        positions = list(self._positions(line))
        ranks = [f"{height}:{self._rank(each)[0]}" for height, each in enumerate(line)]
        matched = frozenset([key for part in parts + positions for key in part.demands] + ranks)
        return FormFeatures(
            self._page, sorted(fit, key=lambda part: part.price), positions, matched
        )

    def _positions(self, line: list[LexborNode]) -> Iterator[Part]:
        steps: list[str] = []
        tags, counted = "", list[str]()
        for height, (node, parent) in enumerate(pairwise([*line, line[-1].parent or line[-1]])):
            tag, (number, total) = serialize_identifier(node.tag or ""), self._rank(node)
            steps.insert(0, tag if total == 1 else f"{tag}:nth-of-type({number})")
            tags = f" > {tag}{tags}"
            if total > 1:
                counted.append(f"{height}:{number}")
            anchors = [f"#{parent.id}"] if is_stable(parent.id or "") else []
            for anchor in [*anchors, "body"] if parent.tag == "body" else anchors:
                css = " > ".join([anchor, *steps])
                yield Part("before", css, 1, keys=(anchor + tags, *counted))

    def _rank(self, node: LexborNode) -> tuple[int, int]:
        """Which of its parent's children of that tag it is, and of how many."""
        if node.mem_id not in self._ranks and node.parent:
            children = list(node.parent.iter())
            totals, seen = Counter(child.tag for child in children), Counter[str | None]()
            for child in children:
                seen[child.tag] += 1
                self._ranks[child.mem_id] = seen[child.tag], totals[child.tag]
        return self._ranks[node.mem_id]


def _is_in(markup: bytes, form: Form) -> bool:
    names = (field.control.get("name").encode() for field in form.fields)
    return b"<form" in markup and all(name in markup for name in names)


class _PartReader:
    def __init__(self, form: Form, purpose: Purpose) -> None:
        self._form, self._purpose = form, purpose

    def tells(self, word: str) -> bool:
        """Whether it names what this form is for."""
        pattern = WORDS_FOR.get(self._purpose)
        return bool(pattern and pattern.search(plain(word)))

    def own(self) -> Iterator[Part]:
        tag = self._form.element
        for css, word, cost in [
            (f"#{tag.get('id')}", tag.get("id"), 1),
            (attribute_equals("name", tag.get("name")), tag.get("name"), 2.5),
        ]:
            is_specific = not _SAYS_NOTHING.fullmatch(word)
            # An application may give its search and its editor the name of what they work on.
            is_sure = self.tells(word) if self._purpose == "search" else is_specific
            yield Part("after", css, cost if is_stable(word) else 0, is_specific, is_sure)
        for number, word in enumerate(tag.get("class").split()):
            is_fit = number < 6 and is_lasting_class(word)
            identifies = names_a_purpose(word) or bool(_SOFTWARE_S_CLASS.match(word))
            yield Part("after", f".{word}", 2 if is_fit else 0, identifies, self.tells(word))
        if tag.get("role") == "search":
            yield Part("after", '[role="search"]', 2, True, self._purpose == "search")
        is_post = tag.get("method").lower() == "post"
        yield Part("after", '[method="post" i]' if is_post else NOT_POST, 4)

    def action(self, is_saved: bool, slug: str) -> Iterator[Part]:
        """An address's ending is the same on a staging host."""
        action = self._form.element.get("action")
        yield Part("after", attribute_equals("action", action), 0)
        is_fit = bool(re.fullmatch(r"[^?#;]*[A-Za-z]{3}/?", action))
        # Whatever saves a page makes its addresses whole or relative, but never like this.
        is_fit = is_fit and (not is_saved or bool(re.fullmatch(r"/[^/:][^:]*", action)))
        # A form that is sent to its own page has another action on the next page.
        is_fit = is_fit and not (slug and action.rstrip("/").lower().endswith(f"/{slug}"))
        endings = [action[slash.start() :] for slash in re.finditer(r"(?<![:/])/(?=[^/])", action)]
        for ending in endings[-4:]:
            is_plain = re.fullmatch(r"[A-Za-z/_.-]{4,40}", ending) and "/index." not in ending
            css = attribute_equals("action$", ending)
            cost = 2.5 if is_fit and is_plain else 0
            yield Part("after", css, cost, True, self.tells(ending), is_of_the_layout=True)
        if "/" not in action and is_fit and is_stable(action.replace(".", "-")):
            css = attribute_equals("action", action)
            yield Part("after", css, 2.5, not action.startswith("index."), self.tells(action))

    def context(self, above: list[LexborNode]) -> Iterator[Part]:
        body = (above[-1] if above else self._form.element.node).parent
        for distance, node in enumerate([*above, body] if body else above):
            attributes = node.attributes
            is_near = distance < 8 and node.tag != "body"
            if name := attributes.get("id"):
                says = distance < 3 and names_a_purpose(name)
                yield self._around(f"#{name} ", 3 if is_near and is_stable(name) else 0, says)
            if node.tag in _LANDMARKS:
                # The site's own footer is the same on the pages that we never saw.
                yield Part(
                    "before",
                    f"{node.tag} ",
                    3,
                    is_sure=node.tag == "footer",
                    is_of_the_layout=node.tag == "aside",
                )
            for number, word in enumerate((attributes.get("class") or "").split()):
                is_fit = is_near and distance < 4 and number < 3 and is_lasting_class(word)
                says = distance < 2 and names_a_purpose(word)
                yield self._around(f".{word} ", 4 if is_fit else 0, says)

    def _around(self, css: str, cost: float, identifies: bool) -> Part:
        is_sure, is_of_the_layout = identifies and self.tells(css), bool(_LAYOUT.search(css))
        return Part("before", css, cost, identifies, is_sure, is_of_the_layout=is_of_the_layout)

    def content(self, step_field: str) -> Iterator[Part]:
        """These cost most, since the proxy must read on to the page's end to decide them."""
        form = self._form
        inside = dict.fromkeys(n.attrs.get("name") or "" for n in form.element.node.css("[name]"))
        ranked = [field.control for field in form.fields if field.control.get("tabindex") != "-1"]
        names = [c.get("name") for c in ranked[:12] + form.hidden[:4] + form.buttons[:2]]
        fit = [n for n in dict.fromkeys(names) if is_stable(re.sub(r"[][.$]", "", n))]
        fit = sorted((name for name in fit if name in inside), key=self._is_sure_name, reverse=True)
        fit = [step_field] if step_field else fit[:6]  # The next step has other fields.
        seen = {control.get("name") for control in ranked}
        is_get = form.element.get("method").lower() != "post"
        for name in inside:
            css = f":has({attribute_equals('name', name)})"
            is_sure = self._is_sure_name(name)
            cost = 7 if is_sure or name in seen else 9  # Every form has a token and a button.
            cost += 1 if name.lower() in _COMMON_NAMES else 0
            yield Part("after", css, cost if name in fit else 0, True, is_sure)
            if name in fit and is_get and self._purpose == "search" and is_query_name(name):
                yield Part("after", NOT_POST + css, 7, True, True, keys=(NOT_POST, css))

    def _is_sure_name(self, name: str) -> bool:
        """A field called `message` or `newsletter` is in many a form, unlike `add-to-cart`."""
        is_compound = len(plain(name).split()) > 1
        return is_compound and self._purpose in ABOUT_THE_PAGE and self.tells(name)
