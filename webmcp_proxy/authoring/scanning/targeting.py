"""The `selector`, `paths` and `query` that take a group of forms and no other.

A selector that is sure of its form may apply on every page. Any other gets paths.
"""

import math
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from webmcp_proxy.authoring.scanning.grouping import Group
from webmcp_proxy.authoring.scanning.guards import guarded
from webmcp_proxy.authoring.scanning.purposes import ABOUT_THE_PAGE, ON_MANY_PAGES
from webmcp_proxy.authoring.scanning.scopes import A_SERIES, Scope, exact_scope, wide_scope
from webmcp_proxy.authoring.scanning.selector_parts import Part
from webmcp_proxy.authoring.scanning.selector_search import Choice, SelectorSearch
from webmcp_proxy.authoring.scanning.sightings import Sighting
from webmcp_proxy.config.globs import path_of

_FEW_PATHS = 3
_MOST_ALTERNATIVES = 3
_NEEDS_PATHS = "Nothing in the page names this form. Add paths, so that no other form is taken."


class Selection(NamedTuple):
    choice: Choice
    scope: Scope = Scope()
    note: str = ""


class Targeting:
    def __init__(self, pages: Sequence[Group], targets: Sequence[str | None]) -> None:
        """Takes the forms of each page, and each page's request target if it has one."""
        self._pages, self._targets = pages, targets
        self._searchs: dict[frozenset[int] | None, SelectorSearch] = {}

    def on_its_page(self, form: Sighting) -> str:
        return self._any([form], frozenset([form.page_number])).selector

    def of(self, group: Group) -> Selection:
        """The selection may take only a part of the group, or none of it."""
        sure, pages = self._sure(group), _pages_of(group)
        is_saved = any(form.target is None and not form.is_missing_page for form in group)
        if is_saved or not _paths_of(group):
            return Selection(sure) if sure.taken else self._without_paths(group)
        if len(sure.taken) >= len(pages):
            return Selection(sure, self._scope_if_local(group))
        confined = self._with_paths(group)
        return confined if len(confined.choice.taken) > len(sure.taken) else Selection(sure)

    def _scope_if_local(self, group: Group) -> Scope:
        """A form that has its own page is looked for only there, and missed if it goes."""
        first = group[0]
        is_everywhere = len(_pages_of(group)) == len(self._pages) > 1
        if first.purpose in ON_MANY_PAGES or (first.preset and first.preset.kind) or is_everywhere:
            return Scope()
        scope = self.wide_scope(group)
        return scope if len(scope.paths) <= _FEW_PATHS else Scope()

    def _with_paths(self, group: Group) -> Selection:
        # The page for missing addresses has no path to list, and needs no rule of its own.
        missing = {form.features for form in group if form.is_missing_page}
        group = [form for form in group if not form.is_missing_page]
        for scope in self.wide_scope(group), exact_scope(*self._targets_of(group)):
            choice = self._any(group, scope.covered(self._targets))
            if len(choice.taken) == len(_pages_of(group)):
                return Selection(choice._replace(taken=choice.taken | missing), scope)
        taken = [form for form in group if form.features in choice.taken]
        return Selection(choice, exact_scope(*self._targets_of(taken)) if taken else Scope())

    def _without_paths(self, group: Group) -> Selection:
        choice = self._any(group, None)
        if group[0].index is not None and choice.taken:
            sample = next(form.features for form in group if form.features in choice.taken)
            tightest = self._search(None).tightest(sample)
            choice = _guarded(tightest, group) if tightest.taken == choice.taken else choice
        return Selection(choice, note=_NEEDS_PATHS)

    def _any(self, group: Group, pages: frozenset[int] | None) -> Choice:
        wanted = [form.features for form in group]
        if group[0].index is None:
            return _guarded(Choice(group[0].selector or "", frozenset(wanted)), group)
        search = self._search(pages)
        choices = search.choose(wanted, _is_sure), search.choose(wanted)
        return _guarded(max(choices, key=lambda choice: len(choice.taken)), group)

    def _sure(self, group: Group) -> Choice:
        first, wanted = group[0], [form.features for form in group]
        # Of two searches on a page, either will do.
        is_one_enough = first.purpose == "search" or len(_pages_of(group)) == len(group)
        if first.preset and (first.index is None or is_one_enough):
            return Choice(first.selector or "", frozenset(wanted))
        if first.index is None:
            is_named = re.match(r"#[\w-]+$|\w+\.\S*search", first.selector or "", re.IGNORECASE)
            return self._any(group, None) if is_named else Choice()
        choices: list[Choice] = []
        is_in_the_layout = len(_paths_of(group)) > _FEW_PATHS and 2 * len(group) > len(self._pages)
        is_sure = _is_sure_in_the_layout if is_in_the_layout else _is_sure
        # A list of selectors must not become a list of today's products.
        for _ in range(1 if first.purpose in ABOUT_THE_PAGE else _MOST_ALTERNATIVES):
            if not (choice := self._search(None).choose(wanted, is_sure)).taken:
                break
            choices.append(_guarded(choice, group))
            done = {each.page for each in choice.taken}
            wanted = [each for each in wanted if each.page not in done]
        taken = frozenset(each for choice in choices for each in choice.taken)
        return Choice(", ".join(choice.selector for choice in choices), taken)

    def wide_scope(self, group: Group) -> Scope:
        """The group's pages, and others like them."""
        if group[0].is_about_the_page:
            return wide_scope(*self._targets_of(group), a_series=1)
        # A form that most pages have says nothing about the folders in which it was seen.
        has_a_section = 2 * len(group) < len(self._pages)
        return wide_scope(*self._targets_of(group), A_SERIES if has_a_section else math.inf)

    def _targets_of(self, group: Group) -> tuple[Collection[str], Collection[str]]:
        """The request targets that have the form, and those that do not."""
        targets = dict.fromkeys(form.target for form in group if form.target)
        others = [target for target in self._targets if target and target not in targets]
        return targets, others

    def _search(self, pages: frozenset[int] | None) -> SelectorSearch:
        if pages not in self._searchs:
            numbers = range(len(self._pages)) if pages is None else pages
            forms = (form for n in numbers for form in self._pages[n] if form.index is not None)
            self._searchs[pages] = SelectorSearch(form.features for form in forms)
        return self._searchs[pages]


def _is_sure(part: Part) -> bool:
    return part.is_sure


def _is_sure_in_the_layout(part: Part) -> bool:
    return part.is_sure or part.is_of_the_layout


def _guarded(choice: Choice, group: Group) -> Choice:
    guard = min((form.guard for form in group), key=len)  # The shortest suits them all.
    return choice._replace(selector=guarded(choice.selector, guard))


def _pages_of(group: Group) -> set[int]:
    return {form.page_number for form in group}


def _paths_of(group: Group) -> set[str]:
    return {path_of(form.target) for form in group if form.target}
