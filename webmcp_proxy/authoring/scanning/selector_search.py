"""Short selectors that will still hold tomorrow, and match one form among many pages."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import combinations, product
from typing import NamedTuple

from webmcp_proxy.authoring.scanning.selector_parts import FormFeatures, Part

_MOST_SAMPLES = 4  # Of the wanted forms, those whose parts are tried.

Recipe = tuple[Part, ...]


class Choice(NamedTuple):
    selector: str = ""
    taken: frozenset[FormFeatures] = frozenset()


class SelectorSearch:
    """Finds selectors that are right for all of the given forms."""

    def __init__(self, forms: Iterable[FormFeatures]) -> None:
        self._having: dict[str, set[FormFeatures]] = defaultdict(set)
        self._matches: dict[str, frozenset[FormFeatures]] = {}
        for form in forms:
            for css in form.matched:
                self._having[css].add(form)

    def choose(
        self, wanted: Collection[FormFeatures], is_sure: Callable[[Part], bool] | None = None
    ) -> Choice:
        """A selector for one wanted form a page, on as many pages as can be, and no other form.

        With `is_sure`, it has a part that passes that test, and does not count siblings.
        """
        best, allowed = Choice(), frozenset(wanted)
        goal = len({form.page for form in wanted})
        samples = list(wanted)[:: max(1, len(wanted) // _MOST_SAMPLES)]
        for recipes in (_single, _paired) if is_sure else (_single, _paired, _positional):
            tried = (recipe for form in samples for recipe in recipes(form))
            fit = (recipe for recipe in tried if not is_sure or any(map(is_sure, recipe)))
            for recipe in sorted(fit, key=lambda recipe: sum(part.price for part in recipe)):
                choice = self._try(recipe)
                count = len(choice.taken)
                is_better = len(best.taken) < count <= goal and choice.taken <= allowed
                if is_better and count == len({form.page for form in choice.taken}):
                    best = choice
                    if count == goal:
                        return best
        return best

    def tightest(self, form: FormFeatures) -> Choice:
        """For a form that nothing names, on a page whose path is unknown: its place and fields."""
        fields = [part for part in form.offered if part.css.startswith(":has")][:2]
        method = [part for part in form.offered if "[method" in part.css][:1]
        css, taken = self._try((*form.positions[:1], *method, *fields))
        return Choice(css + ':not(:has([type="password"]))', taken)

    def _try(self, recipe: Recipe) -> Choice:
        before = "".join(part.css for part in recipe if part.side == "before")
        after = "".join(part.css for part in recipe if part.side == "after")
        css = before + ("form" if not before or before.endswith(" ") else "") + after
        if css not in self._matches:
            having = sorted((self._having[key] for part in recipe for key in part.demands), key=len)
            self._matches[css] = frozenset(having[0].intersection(*having[1:]))
        return Choice(css, self._matches[css])


def _single(form: FormFeatures) -> Iterable[Recipe]:
    return [(part,) for part in form.offered if part.identifies and ":has" not in part.css]


def _paired(form: FormFeatures) -> Iterator[Recipe]:
    yield from ((part,) for part in form.offered if part.identifies)
    for one, other in combinations(form.offered, 2):
        if (one.identifies or other.identifies) and "after" in (one.side, other.side):
            yield one, other


def _positional(form: FormFeatures) -> Iterable[Recipe]:
    telling = [part for part in form.offered if part.identifies and part.side == "after"]
    return product(form.positions, telling) if telling else product(form.positions)
