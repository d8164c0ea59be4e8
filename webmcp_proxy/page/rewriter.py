"""The one function that rewrites a page, for the server, the middleware and every command."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from webmcp_proxy.config import Config, FormRule
from webmcp_proxy.config.globs import PathSet, path_of
from webmcp_proxy.config.selectors import Reach
from webmcp_proxy.findings import Finding
from webmcp_proxy.page.insertions import Insertion
from webmcp_proxy.page.limits import Unstampable
from webmcp_proxy.page.parsing import page_encoding, parse_for, parse_forms
from webmcp_proxy.page.pausing import decided_length
from webmcp_proxy.page.stamping import Stamping, no_match


class Visit(NamedTuple):
    """All that a rewrite depends on, besides the config and the page. It keys the cache."""

    target: str | None = None  # Raw, with its query. None meets every rule.
    charset: str | None = None  # From the Content-Type header.
    method: str = "GET"
    status: int = 200


@dataclass(frozen=True, slots=True)
class Rewrite:
    insertions: Sequence[Insertion] = ()
    findings: Sequence[Finding] = ()
    stamped: Sequence[str] = ()  # The rules that took a form.
    skipped: str | None = None  # Why the page was passed through unread.

    @classmethod
    def passed_through(cls, refusal: Unstampable) -> "Rewrite":
        message = f"the page is served as it came: {refusal}"
        return cls(findings=[Finding(refusal.code, "warning", None, message)], skipped=refusal.code)


class PageRewriter:
    def __init__(self, config: Config) -> None:
        self.config = config
        self._rule_names = frozenset(rule.name for rule in config.forms)
        self._covered = PathSet(glob for rule in config.forms for glob in rule.paths or ["*"])

    def why_not(self, path: str | None) -> str | None:
        """Why a page at this decoded path is left alone, if it is."""
        if not self.config.features.inject_html:
            return "switched-off"
        if path is None:
            return None if self.config.forms else "no-rule"
        if path in self.config.injection.excluded:
            return "excluded"
        return None if path in self._covered else "no-rule"

    def rules_for(self, visit: Visit) -> list[FormRule]:
        if visit.target is None:
            return list(self.config.forms)
        path = path_of(visit.target)
        return [rule for rule in self.config.forms if not rule.paths or path in rule.pages]

    def rewrite(self, page: bytes, visit: Visit) -> Rewrite:
        if reason := self.why_not(visit.target and path_of(visit.target)):
            return Rewrite(skipped=reason)
        rules = self.rules_for(visit)
        try:
            document = parse_forms(page, self._encoding(page, visit), _reach(rules))
        except Unstampable as refusal:
            return Rewrite.passed_through(refusal)
        if document is None:
            return Rewrite(findings=[no_match(rule) for rule in rules])
        stamping = Stamping(document, rules, self._rule_names)
        stamped = list(dict.fromkeys(rule.name for rule in stamping.taken.values()))
        return Rewrite(stamping.insertions, stamping.findings, stamped)

    def decided(self, beginning: bytes, visit: Visit) -> tuple[int, list[Insertion]]:
        """How much of an unfinished page may leave, and the insertions in that much."""
        rules = self.rules_for(visit)
        reach = _reach(rules)
        try:
            document = parse_for(beginning, self._encoding(beginning, visit), reach)
        except Unstampable:
            return len(beginning), []
        stamping = Stamping(document, rules, self._rule_names)
        length = decided_length(stamping, reach)
        return length, [insertion for insertion in stamping.insertions if insertion[0] < length]

    def _encoding(self, page: bytes, visit: Visit) -> str:
        if len(page) > self.config.injection.max_page_bytes:
            raise page_too_large(self.config)
        return page_encoding(page, visit.charset)


def page_too_large(config: Config) -> Unstampable:
    limit = config.injection.max_page_bytes
    return Unstampable("too-large", f"it is larger than injection.max_page_bytes ({limit})")


def _reach(rules: list[FormRule]) -> Reach:
    return _widest(frozenset(rule.reach for rule in rules))


@lru_cache(maxsize=256)
def _widest(reaches: frozenset[Reach]) -> Reach:
    return Reach(
        context=any(reach.context for reach in reaches),
        ahead=any(reach.ahead for reach in reaches),
        attributes=frozenset().union(*(reach.attributes for reach in reaches)),
    )
