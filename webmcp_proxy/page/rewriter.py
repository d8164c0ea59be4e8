"""The one function that rewrites a page, for the server, the middleware and every command."""

import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from operator import itemgetter
from typing import NamedTuple

from webmcp_proxy.config import Config, FormRule
from webmcp_proxy.config.globs import PathSet, path_of
from webmcp_proxy.config.results import Result
from webmcp_proxy.findings import Finding
from webmcp_proxy.page.context import PageContext
from webmcp_proxy.page.head import AMP, BLOCKED, HeadTags, head_insertions
from webmcp_proxy.page.insertions import Insertion
from webmcp_proxy.page.parse.document import Head
from webmcp_proxy.page.parse.insertion_points import (
    likely_head_ends,
    opens_as_document,
    tree_if_open_ended,
)
from webmcp_proxy.page.parse.limits import Unstampable
from webmcp_proxy.page.parse.marking import find_tags
from webmcp_proxy.page.parse.parsing import page_encoding, parse_until
from webmcp_proxy.page.parse.stopping import StoppingPoints, reach_of_rules
from webmcp_proxy.page.pausing import decided_length
from webmcp_proxy.page.results.json_ld import Results, json_ld
from webmcp_proxy.page.results.reading import ResultReader, ToolResult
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
    answers: Sequence[ToolResult] = ()  # The results written into the page.
    skipped: str | None = None  # Why the page was passed through unread.

    @classmethod
    def passed_through(cls, refusal: Unstampable) -> "Rewrite":
        message = f"the page is served as it came: {refusal}"
        return cls(findings=[Finding(refusal.code, "warning", None, message)], skipped=refusal.code)


class Reading(NamedTuple):
    """What parsing a page and matching the rules came to."""

    encoding: str
    head: Head | None
    attributes: list[Insertion]
    findings: list[Finding]
    stamped: Sequence[str]


class PageRewriter:
    def __init__(self, config: Config, tags: HeadTags = _NO_TAGS) -> None:
        """The tags go on every page, since a form can lead to any."""
        self.config, self._tags = config, tags
        self._rule_names = frozenset(rule.name for rule in config.forms)
        self._rules_with_results = [rule for rule in config.forms if rule.results]
        self._needs_head = tags != _NO_TAGS or bool(self._rules_with_results)
        owners: list[FormRule | Result] = [*config.forms]
        owners += [result for rule in config.forms for result in rule.results]
        globs = [glob for owner in owners for glob in owner.paths or ["*"]]
        self._globs = ["*"] if tags != _NO_TAGS or "*" in globs else globs
        self._covered = PathSet(self._globs)

    def why_not(self, path: str | None) -> str | None:
        """Why a page at this decoded path is left alone, if it is."""
        if not self.config.features.inject_html:
            return "switched-off"
        if path is None:
            return None if self._globs else "no-rule"
        if path in self.config.injection.excluded:
            return "excluded"
        return None if path in self._covered else "no-rule"

    def rules_for(self, context: PageContext) -> list[FormRule]:
        if context.target is None:
            return list(self.config.forms)
        return [rule for rule in self.config.forms if rule.applies_to(context.target)]

    def rewrite(
        self, page: bytes, context: PageContext, rules: list[FormRule] | None = None
    ) -> Rewrite:
        """All that the page gets, for `splice` to put in. `rules` replace those for its path."""
        if reason := self.why_not(context.target and path_of(context.target)):
            return Rewrite(skipped=reason)
        try:
            reading = self.read(page, context, self.rules_for(context) if rules is None else rules)
            rewrite = self.with_head_tags(reading, page, context)
            if results := self.results_to_write(rewrite, context):
                self._add_results(rewrite, results, reading, page, context)
        except Unstampable as refusal:
            return Rewrite.passed_through(refusal)
        return rewrite

    def read(self, page: bytes, context: PageContext, rules: list[FormRule]) -> Reading:
        """Decode, find, parse and match. Raises Unstampable."""
        encoding = self.encoding_of(page, context)
        tags = find_tags(page)
        stops = StoppingPoints(page, tags, rules)
        # Even a bare "Thanks" needs our script, if that is where a form has led.
        is_page = context.is_surely_a_page and bool(self._tags.script)
        for end in stops:
            likely = likely_head_ends(page, encoding, tags, is_whole=True, is_page=is_page)
            heads = likely if self._needs_head else ()
            document = parse_until(page, encoding, tags, end, stops.reach, heads)
            stamping = Stamping(document, stops.rules, self._rule_names)
            if stops.suffices(document, stamping.served):
                break
        tried = set(map(id, stops.rules))
        # Only `check`, which reads on to the end, can tell how many forms match.
        findings = [each for each in stamping.findings if each.code != "duplicate-match"]
        findings += [no_match(rule) for rule in rules if id(rule) not in tried]
        return Reading(encoding, document.head, stamping.insertions, findings, [*stamping.served])

    def decided(self, beginning: bytes, context: PageContext) -> tuple[int, list[Insertion]]:
        """How much of an unfinished page may leave, and the insertions in that much."""
        rules = self.rules_for(context)
        reach = reach_of_rules(rules)
        try:
            encoding, tags = self.encoding_of(beginning, context), find_tags(beginning)
            heads = likely_head_ends(beginning, encoding, tags, is_whole=False)
            document = parse_until(beginning, encoding, tags, len(beginning), reach, heads)
        except Unstampable:
            return len(beginning), []
        stamping = Stamping(document, rules, self._rule_names)
        reading = Reading(encoding, document.head, stamping.insertions, [], ())
        insertions = self.with_head_tags(reading, beginning, context).insertions
        length = decided_length(stamping, reach)
        return length, [insertion for insertion in insertions if insertion[0] < length]

    def encoding_of(self, page: bytes, context: PageContext) -> str:
        if len(page) > self.config.injection.max_page_bytes:
            raise page_too_large(self.config)
        return page_encoding(page, context.charset)

    def with_head_tags(self, reading: Reading, page: bytes, context: PageContext) -> Rewrite:
        tags, findings = head_insertions(page, reading.head, self._tags, context)
        insertions = sorted(reading.attributes + tags, key=itemgetter(0))
        return Rewrite(insertions, reading.findings + findings, reading.stamped)

    def results_to_write(self, rewrite: Rewrite, context: PageContext) -> Results | None:
        rules = self._rules_with_results
        # If the page has our script, that reads the results of the other modes.
        if rules and BLOCKED not in rewrite.findings and AMP not in rewrite.findings:
            rules = [rule for rule in rules if rule.mode == "attributes"]
        return results if rules and (results := Results(rules, context)).may_answer else None

    def _add_results(
        self,
        rewrite: Rewrite,
        results: Results,
        reading: Reading,
        page: bytes,
        context: PageContext,
    ) -> None:
        """They go at the very end, so that nothing before has to wait for them."""
        if not (context.is_navigation or reading.head or opens_as_document(page)):
            return  # A fragment, for a page's own script.
        tree = tree_if_open_ended(page, reading.encoding)
        if tree is None:
            return rewrite.findings.append(_NO_PLACE)
        site = context.origin or (self.config.origin and self.config.origin.base_url) or None
        rewrite.answers = results.answers(ResultReader(tree, site, context.target))
        blocks = b"".join(map(json_ld, rewrite.answers))
        if not page.endswith(blocks):
            rewrite.insertions.append((len(page), blocks))

    def __reduce__(self) -> tuple[Callable[[bytes], "PageRewriter"], tuple[bytes]]:
        """It goes to the side process with each page, but is packed and unpacked only once."""
        return _unpickled, (self._pickled,)

    @cached_property
    def _pickled(self) -> bytes:
        return pickle.dumps((self.config, self._tags))


@lru_cache(maxsize=16)
def _unpickled(pickled: bytes) -> PageRewriter:
    return PageRewriter(*pickle.loads(pickled))


def page_too_large(config: Config) -> Unstampable:
    limit = config.injection.max_page_bytes
    return Unstampable("too-large", f"it is larger than injection.max_page_bytes ({limit})")
