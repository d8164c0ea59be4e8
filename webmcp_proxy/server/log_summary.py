"""What `report` tells: the calls, and the rules that no longer find their forms."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from webmcp_proxy.server.log_reading import Call, PageView

_PAGES_PER_RULE = 32
_EXPECTED_MATCHES = 10  # As in the alert WebMCPRuleStoppedMatching.


@dataclass(slots=True)
class _History:
    """Of one rule. Many pages have no form, so misses alone mean nothing."""

    matches: int = 0
    misses: int = 0
    misses_since: int = 0  # The last match.
    last_match: str | None = None
    # Some of the pages where it matched, and whether it has missed there since.
    pages: dict[str, bool] = field(default_factory=dict)
    # Those on which the form comes and goes, as on a cart's page.
    unsteady: set[str] = field(default_factory=set)
    lost_page: str | None = None

    def match(self, view: PageView) -> None:
        self.matches += 1
        self.last_match, self.misses_since, self.lost_page = view.time, 0, None
        if self.pages.get(view.path):
            self.unsteady.add(view.path)
        if view.path in self.pages or len(self.pages) < _PAGES_PER_RULE:
            self.pages[view.path] = False

    def miss(self, view: PageView) -> None:
        self.misses += 1
        self.misses_since += 1
        if view.path in self.pages:
            self.pages[view.path] = True
            if view.path not in self.unsteady:
                self.lost_page = view.path

    @property
    def has_stopped(self) -> bool:
        views_before = self.matches + self.misses - self.misses_since
        expected = self.matches and self.misses_since * self.matches / views_before
        return self.lost_page is not None or expected >= _EXPECTED_MATCHES


def summarize(entries: Iterable[Call | PageView]) -> dict[str, list[dict[str, Any]]]:
    """The entries must be in the order of time. Memory grows with rules and days, not lines."""
    calls: Counter[tuple[str, str, str, str]] = Counter()
    rules: defaultdict[tuple[str, str], _History] = defaultdict(_History)
    for entry in entries:
        if isinstance(entry, Call):
            calls[entry.site, entry.tool, entry.outcome, entry.time[:10]] += 1
            continue
        for rule in entry.stamped:
            rules[entry.site, rule].match(entry)
        for rule in entry.missed:
            if rule not in entry.stamped:  # Two rules may share a name.
                rules[entry.site, rule].miss(entry)
    # Only its calls name the site of a single file.
    called = {(name, tool) for site, tool, _, _ in calls for name in (site, "")}
    return {
        "calls": [
            {"site": site, "tool": tool, "outcome": outcome, "day": day, "calls": count}
            for (site, tool, outcome, day), count in sorted(calls.items())
        ],
        "stopped_matching": [
            {
                "site": site,
                "rule": rule,
                "last_match": history.last_match,
                "misses_since": history.misses_since,
                "page": history.lost_page,
            }
            for (site, rule), history in sorted(rules.items())
            if history.has_stopped
        ],
        "never_matched": [
            {"site": site, "rule": rule, "misses": history.misses}
            for (site, rule), history in sorted(rules.items())
            if not history.matches and (site, rule) not in called
        ],
    }
