"""Where parsing may stop: once every rule has its form, and nothing later can change that."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, islice, pairwise
from operator import itemgetter

from webmcp_proxy.config import FormRule
from webmcp_proxy.config.selectors import SelectorReach
from webmcp_proxy.page.parse.document import Document, Element
from webmcp_proxy.page.parse.limits import TAG_REST
from webmcp_proxy.page.parse.marking import CONTROLS, FORM_END, Tag, start_of

# A character reference can spell any word.
_REFERENCE = rb"&(?!amp;)"
_NAMES_A_FORM = re.compile(rb"form\s*=")
_HAS_ID = re.compile(rb"id\s*=")
_LONGEST_DECOY = 2048


class StoppingPoints:
    """The ends of a page that are worth trying, nearest first, as told from its bytes alone."""

    def __init__(self, page: bytes, tags: list[Tag], rules: Sequence[FormRule]) -> None:
        self._page, self._tags = page, tags
        forms = self._spellings(("form",), 0)
        is_wanted = _spelling(reach_of_rules(rules).words).search
        wanted = [start for start, text in forms.items() if not text or is_wanted(text)]
        # They are joined, so that each rule needs one search. A tag in doubt spells any word.
        texts = [forms[start] or b"&" for start in wanted]
        joined, ends = b"".join(texts), list(accumulate(map(len, texts)))
        self.rules: list[FormRule] = []  # The rules that some form's tag could match.
        enough = 0  # By this offset, each of those rules has met such a tag.
        for rule in rules if wanted else ():
            if found := _spelling(rule.reach.words).search(joined):
                self.rules.append(rule)
                enough = max(enough, wanted[bisect_right(ends, found.start())])
        self.reach = reach_of_rules(self.rules)
        self._form_ends = [end for name, _, end in tags if name == FORM_END]
        # A form that is named by hand may hold a rule's name, wherever it is.
        is_plain = not self.reach.ahead and all(t and b"toolname" not in t for t in forms.values())
        # A later control can join a form by naming its id.
        self._may_gain_controls = any(rule.params for rule in self.rules) and any(
            not text or _HAS_ID.search(text) for text in map(forms.get, wanted)
        )
        self._forms = [enough, wanted[-1]] if self.rules and is_plain else []

    def __iter__(self) -> Iterator[int]:
        if not self.rules:
            yield 0
        for end in dict.fromkeys(map(self._end_of_form, self._forms)):
            if not self._reaches_back(end):
                yield end
        yield len(self._page)

    def suffices(self, document: Document, served: Collection[str]) -> bool:
        """`served` names the rules that have a form in it."""
        if not self.rules or document.end == len(self._page):
            return True
        is_complete = document.end > self._forms[-1] or len(served) == len(self.rules)
        return is_complete and first_unsettled(document, self.reach) is None

    def _end_of_form(self, start: int) -> int:
        index = bisect_right(self._form_ends, start)
        closing = self._form_ends[index] if index < len(self._form_ends) else len(self._page)
        return self._page.find(b">", closing) + 1 or len(self._page)

    def _reaches_back(self, end: int) -> bool:
        """Whether a tag after `end` may change what came before."""
        # A second <html> or <body> adds its attributes to the first.
        names = {"frameset", "html", "body"} if self.reach.context else {"frameset"}
        later = self._tags[bisect_left(self._tags, end, key=start_of) :]
        if not names.isdisjoint(map(itemgetter(0), later)):
            return True
        controls = self._spellings(CONTROLS, end) if self._may_gain_controls else {}
        return not all(controls.values()) or bool(_NAMES_A_FORM.search(b"".join(controls.values())))

    def _spellings(self, names: Collection[str], start: int) -> dict[int, bytes]:
        """Each such tag's attributes in lower case, by its offset. Empty if its end is in doubt."""
        page = self._page
        tags = [*self._tags[bisect_left(self._tags, start, key=start_of) :], ("", len(page), 0)]
        return {
            at: rest[0].lower() if (rest := TAG_REST.match(page, offset, following[1])) else b""
            for (name, at, offset), following in pairwise(tags)
            if name in names
        }


@lru_cache(maxsize=4096)
def _spelling(words: frozenset[bytes]) -> re.Pattern[bytes]:
    return re.compile(b"|".join([*map(re.escape, sorted(words)), _REFERENCE]))


def reach_of_rules(rules: Sequence[FormRule]) -> SelectorReach:
    return rules[0].reach if len(rules) == 1 else _widest(frozenset(r.reach for r in rules))


@lru_cache(maxsize=256)
def _widest(reaches: frozenset[SelectorReach]) -> SelectorReach:
    return SelectorReach(
        context=any(reach.context for reach in reaches),
        ahead=any(reach.ahead for reach in reaches),
        attributes=frozenset().union(*(reach.attributes for reach in reaches)),
        words=frozenset().union(*(reach.words for reach in reaches)),
    )


def first_unsettled(document: Document, reach: SelectorReach) -> int | None:
    """The first tag that markup after the document's end could complete, move or match anew."""
    page, end = document.page, document.end
    last_real = document.elements[-1].start if document.elements else -1
    cut_short = (
        start
        for tag, start, _, _ in document.decoys
        if start > last_real
        and not TAG_REST.match(page, start + 1 + len(tag), min(end, start + _LONGEST_DECOY))
    )
    starts = list(islice(cut_short, 1))
    starts += islice(document.open_forms(), 1)
    for element in document.elements:
        around = element.surroundings
        # A late </b> can pull elements out of their parents, and a table can gain siblings
        # in front of it.
        can_move = around.in_formatting or (around.in_table and reach.context)
        # Outside a form, a fieldset may come to hold the groups of several.
        can_gain = element.tag == "fieldset" and around.form is None
        if reach.ahead or can_move or can_gain or _may_change_owner(element):
            starts.append(element.start)
            break
    return min(starts, default=None)


def _may_change_owner(control: Element) -> bool:
    """`form=` names the first element of that id, which may be yet to come."""
    if not control.attributes.get("form"):
        return False
    return control.owner is None or control.owner.surroundings.in_table
