"""What `report` tells: the calls, and the rules that no longer find their forms."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from webmcp_proxy.server.log_reading import Call, LoggedPageView

# Only so many pages are remembered for each rule. The busy ones appear early in a log.
_MATCHED_PAGES, _MISSED_PAGES = 32, 128
_HOUR = slice(len("2027-01-01T09"))
_EXPECTED_MATCHES = 10  # The alert WebMCPRuleStoppedMatching uses the same threshold.


@dataclass(slots=True)
class _RuleHistory:
    """One rule's matches and misses. Many pages have no form, so misses alone mean nothing.

    It goes by the views' times, since `zcat *.gz` and `kubectl logs` give them out of order.
    """

    matches: int = 0
    last_match: str = ""
    misses: int = 0
    later_misses: Counter[str] = field(default_factory=Counter)  # The key is the hour.
    # For each path, these hold the time of its last match, and of its first and last miss.
    matched: dict[str, str] = field(default_factory=dict)
    missed: dict[str, tuple[str, str]] = field(default_factory=dict)

    def match(self, time: str, path: str) -> None:
        self.matches += 1
        if time >= self.last_match:
            self.last_match = time
            self.later_misses.pop(time[_HOUR], None)
        if path in self.matched or len(self.matched) < _MATCHED_PAGES:
            self.matched[path] = max(time, self.matched.get(path, ""))

    def miss(self, time: str, path: str) -> None:
        self.misses += 1
        if time >= self.last_match:
            self.later_misses[time[_HOUR]] += 1
        if path in self.missed or path in self.matched or len(self.missed) < _MISSED_PAGES:
            first, last = self.missed.get(path, (time, time))
            self.missed[path] = min(first, time), max(last, time)

    @property
    def misses_since(self) -> int:
        return sum(n for hour, n in self.later_misses.items() if hour >= self.last_match[_HOUR])

    @property
    def lost_page(self) -> str | None:
        """A page that had the form and has lacked it ever since. A cart's form may come and go."""
        lost = [
            (last, path)
            for path, (first, last) in self.missed.items()
            if path in self.matched and first > self.matched[path] and last > self.last_match
        ]
        return max(lost)[1] if lost else None

    @property
    def has_stopped(self) -> bool:
        if not self.matches:
            return False
        views_before = self.matches + self.misses - self.misses_since
        expected = self.misses_since * self.matches / views_before
        return self.lost_page is not None or expected >= _EXPECTED_MATCHES


def summarize(entries: Iterable[Call | LoggedPageView]) -> dict[str, list[dict[str, Any]]]:
    """Count the calls and find failing rules. Memory grows with rules and hours, not lines."""
    calls: Counter[tuple[str, str, str, str]] = Counter()
    rules: defaultdict[tuple[str, str], _RuleHistory] = defaultdict(_RuleHistory)
    for entry in entries:
        if isinstance(entry, Call):
            calls[entry.site, entry.tool, entry.outcome, entry.time[:10]] += 1
            continue
        for rule in entry.stamped:
            rules[entry.site, rule].match(entry.time, entry.path)
        for rule in entry.missed:
            if rule not in entry.stamped:  # Two rules may share a name.
                rules[entry.site, rule].miss(entry.time, entry.path)
    # With a single config file, calls are logged with a site's name, but page views without.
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
