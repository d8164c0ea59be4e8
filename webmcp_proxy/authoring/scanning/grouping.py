"""Which sightings are one form."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

from webmcp_proxy.authoring.scanning.purposes import ON_MANY_PAGES
from webmcp_proxy.authoring.scanning.scopes import is_a_series
from webmcp_proxy.authoring.scanning.sightings import Sighting

Group = list[Sighting]

_MOST_VARIANTS = 12  # With more headings than this, it is one form under each page's title.


def groups_of(sightings: Sequence[Sighting]) -> list[Group]:
    """The most widespread first, as that one gets the plainest name."""
    known = {form.identity for form in sightings if form.preset and not form.refusal}
    alike = _by(sightings, lambda f: (f.kin if f.kin in known else f.identity, f.refusal))
    for group in alike:
        group.sort(key=lambda form: form.preset is None)  # The first speaks for all.
    groups = [part for group in _across_languages(alike) for part in _by_heading(group)]
    return sorted(groups, key=len, reverse=True)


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
    parts = _by(group, lambda form: (form.language, form.said.heading))
    is_one = (
        first.purpose in ON_MANY_PAGES
        or first.refusal
        or len(targets) < len(group)
        or len(parts) > _MOST_VARIANTS
        or sum(len({form.handle.page for form in part}) for part in parts) > len(set(targets))
        or is_a_series(targets)
    )
    yield from [group] if is_one else parts


def _by(sightings: Iterable[Sighting], key: Callable[[Sighting], Hashable]) -> list[Group]:
    groups = defaultdict(list)
    for sighting in sightings:
        groups[key(sighting)].append(sighting)
    return list(groups.values())
