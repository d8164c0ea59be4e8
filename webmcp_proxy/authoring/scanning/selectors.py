"""Short selectors that will still hold tomorrow, and match one form among many pages.

A selector is put together from parts. Each form lists the parts that it matches, so trying a
selector on every page is an intersection of sets, and no page's tree has to be kept.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations, pairwise, product
from typing import Literal, NamedTuple

from selectolax.lexbor import LexborNode
from tinycss2.serializer import serialize_identifier

from webmcp_proxy.authoring.forms.kinds import names_a_purpose
from webmcp_proxy.authoring.forms.reading import Form
from webmcp_proxy.config.selectors import attribute_equals

_IDENTIFIER = re.compile(r"[A-Za-z_][\w-]*", re.ASCII)
_PRODUCT_NAMES = re.compile(r"wpcf7|mc4wp", re.IGNORECASE)
_GENERATED = re.compile(
    r"\d|^(css|sc|jsx|jss|svelte|emotion|astro|ng|tw)-|^_|[0-9a-f]{8}"
    r"|[a-z]{1,2}[A-Z][a-z]{0,2}[A-Z][a-z]{0,2}(?![a-z])|__(?=[\w-]{0,4}[A-Z])[\w-]{5}$"
)
_STATE = re.compile(r"^(is|has|no)-|(^|-)(active|open|hidden|show|init|sent|invalid|current)$")
_SAYS_NOTHING = re.compile(r"(the|my|main|page|aspnet|admin|edit|post)?[-_]?(form|frm|f)?", re.I)
_LANDMARKS = ("header", "footer", "main", "aside", "nav", "dialog", "article")
_MOST_ALTERNATIVES = 3
_MOST_SAMPLES = 4  # Of the wanted forms, those whose parts are tried.
_HIGHEST_ANCHOR = 100  # Ancestors above a form, for a path of positions.


class Part(NamedTuple):
    side: Literal["before", "after"]  # Of the word `form`.
    css: str
    cost: float
    # A selector needs one such part. Without, it would take other forms on pages we never saw.
    identifies: bool = False
    keys: tuple[str, ...] = ()  # What a form must list to match it, if not just its CSS.

    @property
    def demands(self) -> list[str]:
        return [key.lower() for key in self.keys or [self.css]]


@dataclass(frozen=True, slots=True, eq=False)
class Handle:
    """All that is needed to select one form."""

    page: int
    offered: list[Part]  # Those fit to be used, the best first.
    positions: list[Part]  # The last resort.
    matched: frozenset[str]  # In lower case, as quirks mode ignores the case of ids and classes.


def is_stable(word: str) -> bool:
    """Whether an id, class or name looks written by a person and not by a build or a database."""
    is_plain = _IDENTIFIER.fullmatch(word) and len(word) <= 48
    return bool(is_plain) and not _GENERATED.search(_PRODUCT_NAMES.sub("x", word))


class Handles:
    """Makes the handles of one page's forms."""

    def __init__(self, page: int) -> None:
        self._page = page
        self._ranks: dict[int, tuple[int, int]] = {}

    def of(self, form: Form) -> Handle:
        node = form.element.node
        ancestors = list(_ancestors(node))
        parts = [*_own_parts(form), *_context_parts(ancestors), *_content_parts(form)]
        positions = list(self._positions(node, ancestors))
        offered = sorted((part for part in parts if part.cost), key=_price)
        line = [node, *ancestors[:_HIGHEST_ANCHOR]]
        ranks = [f"{height}:{self._rank(each)[0]}" for height, each in enumerate(line)]
        matched = frozenset([key for part in parts + positions for key in part.demands] + ranks)
        return Handle(self._page, offered, positions, matched)

    def _positions(self, form: LexborNode, ancestors: list[LexborNode]) -> Iterator[Part]:
        steps: list[str] = []
        tags, counted = "", list[str]()
        for height, (node, parent) in enumerate(pairwise([form, *ancestors[:_HIGHEST_ANCHOR]])):
            tag, (number, total) = serialize_identifier(node.tag or ""), self._rank(node)
            steps.insert(0, tag if total == 1 else f"{tag}:nth-of-type({number})")
            tags = f" > {tag}{tags}"
            counted += [f"{height}:{number}"] * (total > 1)
            anchors = [f"#{parent.id}"] * is_stable(parent.id or "") + ["body"] * (
                parent.tag == "body"
            )
            for anchor in anchors:
                yield Part(
                    "before", " > ".join([anchor, *steps]), 1, keys=(anchor + tags, *counted)
                )

    def _rank(self, node: LexborNode) -> tuple[int, int]:
        """Which of its parent's children of that tag it is, and of how many."""
        if node.mem_id not in self._ranks and node.parent:
            children = list(node.parent.iter())
            totals, seen = Counter(child.tag for child in children), Counter[str | None]()
            for child in children:
                seen[child.tag] += 1
                self._ranks[child.mem_id] = seen[child.tag], totals[child.tag]
        return self._ranks[node.mem_id]


class Chooser:
    """Finds selectors that are right for all of the given forms."""

    def __init__(self, handles: Iterable[Handle]) -> None:
        self._having: dict[str, set[Handle]] = defaultdict(set)
        self._matches: dict[str, set[Handle]] = {}
        for handle in handles:
            for css in handle.matched:
                self._having[css].add(handle)

    def choose(self, wanted: Collection[Handle]) -> tuple[str, set[Handle]]:
        """A selector for one wanted form a page, on as many pages as can be, and what it takes.

        It matches no other form. It is empty if there is none.
        """
        wanted, taken = dict.fromkeys(wanted), set[Handle]()
        alternatives: list[str] = []
        while len(alternatives) < _MOST_ALTERNATIVES:
            done = {handle.page for handle in taken}
            css, matches = self._widest([h for h in wanted if h.page not in done], wanted, taken)
            if not css:
                break
            alternatives.append(css)
            taken |= matches
        return ", ".join(alternatives), taken

    def _widest(
        self, left: list[Handle], wanted: Collection[Handle], taken: set[Handle]
    ) -> tuple[str, set[Handle]]:
        best, most = ("", set[Handle]()), len(taken)
        goal = len(taken) + len({handle.page for handle in left})
        for recipes in (_single, _paired, _positional):
            if best[0] and recipes is _positional:
                break
            for parts in sorted(
                (r for h in left[:_MOST_SAMPLES] for r in recipes(h)), key=_total_price
            ):
                css, matches = self._try(parts)
                if len(matches) > goal or not all(handle in wanted for handle in matches):
                    continue
                together = matches | taken
                if most < len(together) == len({handle.page for handle in together}):
                    best, most = (css, matches), len(together)
                    if most == goal:
                        return best
        return best

    def _try(self, parts: tuple[Part, ...]) -> tuple[str, set[Handle]]:
        before = "".join(part.css for part in parts if part.side == "before")
        after = "".join(part.css for part in parts if part.side == "after")
        css = before + ("form" if not before or before.endswith(" ") else "") + after
        if css not in self._matches:
            having = sorted((self._having[key] for part in parts for key in part.demands), key=len)
            self._matches[css] = having[0].intersection(*having[1:])
        return css, self._matches[css]


def _single(handle: Handle) -> Iterable[tuple[Part, ...]]:
    return [(part,) for part in handle.offered if part.identifies and ":has" not in part.css]


def _paired(handle: Handle) -> Iterator[tuple[Part, ...]]:
    yield from ((part,) for part in handle.offered if part.identifies)
    for one, other in combinations(handle.offered, 2):
        if (one.identifies or other.identifies) and "after" in (one.side, other.side):
            yield one, other


def _positional(handle: Handle) -> Iterable[tuple[Part, ...]]:
    telling = [part for part in handle.offered if part.identifies and part.side == "after"]
    return product(handle.positions, telling) if telling else product(handle.positions)


def _price(part: Part) -> float:
    return part.cost + len(part.css) / 30


def _total_price(parts: tuple[Part, ...]) -> float:
    return sum(map(_price, parts))


# In what follows, a part of cost 0 is one that the form matches but that is not fit for use.


def _own_parts(form: Form) -> Iterator[Part]:
    tag = form.element
    for css, word, cost in [
        (f"#{tag.get('id')}", tag.get("id"), 1),
        (attribute_equals("name", tag.get("name")), tag.get("name"), 2.5),
    ]:
        yield Part("after", css, cost * is_stable(word), not _SAYS_NOTHING.fullmatch(word))
    for number, word in enumerate(tag.get("class").split()):
        is_fit = number < 6 and is_stable(word) and not _STATE.search(word)
        yield Part("after", f".{word}", 2 * is_fit, names_a_purpose(word))
    if tag.get("role") == "search":
        yield Part("after", '[role="search"]', 2, True)
    is_post = tag.get("method").lower() == "post"
    yield Part("after", '[method="post" i]' if is_post else ':not([method="post" i])', 4)
    yield from _action_parts(tag.get("action"))


def _action_parts(action: str) -> Iterator[Part]:
    """An address's ending is the same on a staging host, and in a page saved by a browser."""
    yield Part("after", attribute_equals("action", action), 0)
    is_fit = bool(re.fullmatch(r"[^?#;]*[A-Za-z]{3}/?", action))
    endings = [action[slash.start() :] for slash in re.finditer(r"(?<![:/])/(?=[^/])", action)]
    for ending in endings[-4:]:
        is_plain = re.fullmatch(r"[A-Za-z/_.-]{4,40}", ending) and "/index." not in ending
        css = attribute_equals("action$", ending)
        yield Part("after", css, 2.5 * bool(is_fit and is_plain), True)
    if "/" not in action and is_fit and is_stable(action.replace(".", "-")):
        css = attribute_equals("action", action)
        yield Part("after", css, 2.5, not action.startswith("index."))


def _context_parts(ancestors: list[LexborNode]) -> Iterator[Part]:
    for distance, node in enumerate(ancestors):
        attributes = node.attributes
        is_near = distance < 8 and node.tag != "body"
        if name := attributes.get("id"):
            is_fit = is_near and is_stable(name)
            yield Part("before", f"#{name} ", 3 * is_fit, distance < 3 and names_a_purpose(name))
        if node.tag in _LANDMARKS:
            yield Part("before", f"{node.tag} ", 3)
        for number, word in enumerate((attributes.get("class") or "").split()):
            is_fit = is_near and distance < 4 and number < 3 and is_stable(word)
            is_fit = is_fit and not _STATE.search(word)
            yield Part("before", f".{word} ", 4 * is_fit, distance < 2 and names_a_purpose(word))


def _content_parts(form: Form) -> Iterator[Part]:
    """These cost most, since the proxy must read on to the page's end to decide them."""
    inside = dict.fromkeys(node.attrs.get("name") or "" for node in form.element.node.css("[name]"))
    ranked = [field.control for field in form.fields if field.control.get("tabindex") != "-1"]
    names = (control.get("name") for control in ranked[:12] + form.hidden[:4] + form.buttons[:2])
    fit = [n for n in dict.fromkeys(names) if n in inside and is_stable(re.sub(r"[][.$]", "", n))]
    for name in inside:
        yield Part("after", f":has({attribute_equals('name', name)})", 7 * (name in fit[:6]), True)


def _ancestors(node: LexborNode) -> Iterator[LexborNode]:
    while (parent := node.parent) and parent.tag != "html" and parent.is_element_node:
        yield (node := parent)
