"""The one function that rewrites a page, for the server, the middleware and every command."""

import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from operator import itemgetter

from webmcp_proxy.config import Config, FormRule
from webmcp_proxy.config.globs import PathSet, path_of
from webmcp_proxy.config.results import Result
from webmcp_proxy.config.selectors import Reach
from webmcp_proxy.findings import Finding
from webmcp_proxy.page.context import PageContext
from webmcp_proxy.page.head import BLOCKED, HeadTags, head_insertions
from webmcp_proxy.page.insertions import Insertion
from webmcp_proxy.page.parse.insertion_points import head_end, opens_as_document, tree_if_open_ended
from webmcp_proxy.page.parse.limits import Unstampable
from webmcp_proxy.page.parse.parsing import page_encoding, parse_for, parse_forms
from webmcp_proxy.page.pausing import decided_length
from webmcp_proxy.page.results.json_ld import Results, json_ld
from webmcp_proxy.page.results.reading import Answer, ResultReader
from webmcp_proxy.page.stamping import Stamping, no_match

_NO_TAGS = HeadTags()
_NO_PLACE = Finding(
    "no-place-for-result",
    "warning",
    None,
    "the page ends inside a comment, script or tag, so no result can be added; mend its markup",
)


@dataclass(slots=True)
class Rewrite:
    insertions: list[Insertion] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    stamped: Sequence[str] = ()  # The rules that took a form.
    answers: Sequence[Answer] = ()  # The results written into the page.
    skipped: str | None = None  # Why the page was passed through unread.

    @classmethod
    def passed_through(cls, refusal: Unstampable) -> "Rewrite":
        message = f"the page is served as it came: {refusal}"
        return cls(findings=[Finding(refusal.code, "warning", None, message)], skipped=refusal.code)


class PageRewriter:
    def __init__(self, config: Config, tags: HeadTags = _NO_TAGS) -> None:
        """The tags go on every page, since a form can lead to any."""
        self.config, self._tags = config, tags
        self._rule_names = frozenset(rule.name for rule in config.forms)
        self._rules_with_results = [rule for rule in config.forms if rule.results]
        owners: list[FormRule | Result] = [*config.forms]
        owners += [result for rule in config.forms for result in rule.results]
        globs = [glob for owner in owners for glob in owner.paths or ["*"]]
        self._globs = ["*"] if tags != _NO_TAGS or "*" in globs else globs
        self._covered = PathSet(self._globs)

    def __reduce__(self) -> tuple[Callable[[bytes], "PageRewriter"], tuple[bytes]]:
        """It goes to the side process with each page, but is packed and unpacked only once."""
        return _unpickled, (self._pickled,)

    @cached_property
    def _pickled(self) -> bytes:
        return pickle.dumps((self.config, self._tags))

    def why_not(self, path: str | None) -> str | None:
        """Why a page at this decoded path is left alone, if it is."""
        if not self.config.features.inject_html:
            return "switched-off"
        if path is None:
            return None if self._globs else "no-rule"
        if path in self.config.injection.excluded:
            return "excluded"
        return None if path in self._covered else "no-rule"

    def rules_for(self, visit: PageContext) -> list[FormRule]:
        if visit.target is None:
            return list(self.config.forms)
        return [rule for rule in self.config.forms if rule.applies_to(visit.target)]

    def rewrite(
        self, page: bytes, visit: PageContext, rules: list[FormRule] | None = None
    ) -> Rewrite:
        """`rules`, if given, are applied in place of those for the visit's path."""
        if reason := self.why_not(visit.target and path_of(visit.target)):
            return Rewrite(skipped=reason)
        rules = self.rules_for(visit) if rules is None else rules
        try:
            encoding = self._encoding(page, visit)
            rewrite = self._stamp_forms(page, encoding, rules)
            self._add_head_tags(rewrite, page, encoding, visit, is_whole=True)
            if self._rules_with_results:
                self._add_results(rewrite, page, encoding, visit)
        except Unstampable as refusal:
            return Rewrite.passed_through(refusal)
        return rewrite

    def decided(self, beginning: bytes, visit: PageContext) -> tuple[int, list[Insertion]]:
        """How much of an unfinished page may leave, and the insertions in that much."""
        rules = self.rules_for(visit)
        reach = _reach(rules)
        try:
            encoding = self._encoding(beginning, visit)
            stamping = Stamping(parse_for(beginning, encoding, reach), rules, self._rule_names)
            rewrite = Rewrite(stamping.insertions)
            self._add_head_tags(rewrite, beginning, encoding, visit, is_whole=False)
        except Unstampable:
            return len(beginning), []
        length = decided_length(stamping, reach)
        return length, [insertion for insertion in rewrite.insertions if insertion[0] < length]

    def _encoding(self, page: bytes, visit: PageContext) -> str:
        if len(page) > self.config.injection.max_page_bytes:
            raise page_too_large(self.config)
        return page_encoding(page, visit.charset)

    def _stamp_forms(self, page: bytes, encoding: str, rules: list[FormRule]) -> Rewrite:
        document = parse_forms(page, encoding, _reach(rules)) if rules else None
        if document is None:
            return Rewrite(findings=[no_match(rule) for rule in rules])
        stamping = Stamping(document, rules, self._rule_names)
        stamped = list(dict.fromkeys(rule.name for rule in stamping.taken.values()))
        return Rewrite(stamping.insertions, stamping.findings, stamped)

    def _add_head_tags(
        self,
        rewrite: Rewrite,
        page: bytes,
        encoding: str,
        visit: PageContext,
        is_whole: bool,
    ) -> None:
        tags = self._tags
        if tags != _NO_TAGS:
            insertions, findings = head_insertions(page, encoding, tags, visit, is_whole=is_whole)
            rewrite.insertions = sorted(rewrite.insertions + insertions, key=itemgetter(0))
            rewrite.findings += findings

    def _add_results(
        self, rewrite: Rewrite, page: bytes, encoding: str, visit: PageContext
    ) -> None:
        """They go at the very end, so that nothing before has to wait for them."""
        rules = self._rules_with_results
        if BLOCKED not in rewrite.findings:  # Our script reads the results of the other modes.
            rules = [rule for rule in rules if rule.mode == "attributes"]
        results = Results(rules, visit)
        if not results.may_answer:
            return
        if not (visit.is_navigation or opens_as_document(page) or head_end(page, encoding)):
            return  # A fragment, for a page's own script.
        tree = tree_if_open_ended(page, encoding)
        if tree is None:
            return rewrite.findings.append(_NO_PLACE)
        site = visit.origin or (self.config.origin and self.config.origin.base_url) or None
        rewrite.answers = results.answers(ResultReader(tree, site, visit.target))
        blocks = b"".join(map(json_ld, rewrite.answers))
        if not page.endswith(blocks):
            rewrite.insertions.append((len(page), blocks))


@lru_cache(maxsize=16)
def _unpickled(pickled: bytes) -> PageRewriter:
    return PageRewriter(*pickle.loads(pickled))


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
        words=frozenset().union(*(reach.words for reach in reaches)),
    )
