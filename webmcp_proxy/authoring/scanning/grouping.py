"""Which sightings are one form."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

from webmcp_proxy.authoring.scanning.purposes import ON_MANY_PAGES
from webmcp_proxy.authoring.scanning.scopes import is_a_series
from webmcp_proxy.authoring.scanning.sightings import Sighting
from webmcp_proxy.config.globs import path_of

Group = list[Sighting]

_MOST_FIELDS = 0.6  # The share of their fields that two variants of one form have in common.
_MOST_VARIANTS = 12  # With more headings than this, it is one form under each page's title.


def groups_of(sightings: Sequence[Sighting]) -> list[Group]:
    """The most widespread first, as that one gets the plainest name."""
    known = {form.identity for form in sightings if form.preset and not form.refusal}

    def identity(form: Sighting) -> Hashable:
        is_taken_by_a_preset = form.preset_identity in known
        return form.preset_identity if is_taken_by_a_preset else form.identity, form.refusal

    alike = _by(sightings, identity)
    for group in alike:
        group.sort(key=lambda form: form.preset is None)  # The first speaks for all.
    groups = [part for group in _across_languages(_joined(alike)) for part in _by_heading(group)]
    return sorted(groups, key=_prominence, reverse=True)


def _prominence(group: Group) -> tuple[int, bool, int]:
    showing = {form.page_number for form in group if form.is_shown}
    return len(showing), group[0].index is not None, len(group)


def _joined(groups: list[Group]) -> list[Group]:
    """From section to section, one form may change its action, or gain a field."""
    kept: list[Group] = []
    by_likeness: dict[Hashable, list[Group]] = defaultdict(list)
    for group in groups:
        keys = {(form.likeness, form.refusal): None for form in group if form.likeness}
        earlier = (other for key in keys for other in by_likeness[key][-_MOST_VARIANTS:])
        if same := next((other for other in earlier if _may_be_one(other, group)), None):
            same.extend(group)
            continue
        kept.append(group)
        for key in keys:
            by_likeness[key].append(group)
    return kept


def _may_be_one(one: Group, other: Group) -> bool:
    # A field may be named after the ticket or product that it is for.
    names, other_names = ({re.sub(r"\d+", "0", name) for name in g[0].names} for g in (one, other))
    has_most_fields = len(names & other_names) >= _MOST_FIELDS * len(names | other_names)
    pages = {form.page_number for form in one}
    # The fields of a filter depend on the query, and may all differ.
    places = [(group[0].action, path_of(group[0].target or "")) for group in (one, other)]
    is_a_filter = one[0].purpose == "search" and min(len(names), len(other_names)) > 3
    return (
        has_most_fields or is_a_filter or places[0] == places[1] != ("", "")
    ) and pages.isdisjoint(form.page_number for form in other)


def _across_languages(groups: list[Group]) -> list[Group]:
    """A site's search is sent to /en/search or /de/suche, and is one search."""
    kept: list[Group] = []
    seen: dict[Hashable, list[tuple[set[str], Group]]] = defaultdict(list)
    for group in groups:
        first, languages = group[0], {form.language for form in group}
        is_shared = first.purpose in ON_MANY_PAGES and not first.selector and "" not in languages
        twins = seen[first.purpose, first.names, first.refusal] if is_shared else []
        if twin := next((each for each in twins if each[0].isdisjoint(languages)), None):
            twin[0].update(languages)
            twin[1].extend(group)
        else:
            twins.append((languages, group))
            kept.append(group)
    return kept


def _by_heading(group: Group) -> Iterator[Group]:
    """The same fields under "Ask for a quote" and under "Complaints" are two forms."""
    first, targets = group[0], [form.target for form in group if form.target]
    parts = _by(group, lambda form: (form.language, form.wording.heading))
    is_one = (
        first.purpose in ON_MANY_PAGES
        or first.is_about_the_page
        or first.refusal
        or len(targets) < len(group)
        or len(parts) > _MOST_VARIANTS
        or sum(len({form.page_number for form in part}) for part in parts) > len(set(targets))
        or is_a_series(targets)
    )
    yield from [group] if is_one else parts


def _by(sightings: Iterable[Sighting], key: Callable[[Sighting], Hashable]) -> list[Group]:
    groups = defaultdict(list)
    for sighting in sightings:
        groups[key(sighting)].append(sighting)
    return list(groups.values())
