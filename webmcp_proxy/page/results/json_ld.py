"""What a page tells the agent whose call led to it, written as JSON-LD.

After a form navigates, Chromium passes on the next page's JSON-LD, and neither text nor status.
"""

import json
from collections.abc import Iterator, Sequence

from webmcp_proxy.config import FormRule
from webmcp_proxy.config.globs import path_of, query_matches
from webmcp_proxy.config.results import Result
from webmcp_proxy.page.context import PageContext
from webmcp_proxy.page.results.reading import ResultReader, ToolResult, fit
from webmcp_proxy.page.searches import is_query_name

MAY_RETRY = "No result came from the site. Nothing was changed, so this may be retried."
UNKNOWN = (
    "The form may have been sent, and the outcome is unknown. "
    "Do not send it again; ask the person to check."
)
_ACTION_STATUS = {"success": "Completed", "error": "Failed"}


class Results:
    """The results that could apply to a response. Only their selectors are still to be tested."""

    def __init__(self, rules: Sequence[FormRule], context: PageContext) -> None:
        self._rules, self._context = rules, context
        self._path = context.target and path_of(context.target)
        self._is_write = context.method not in ("GET", "HEAD", "OPTIONS")
        self._candidates = [
            (rule, result) for rule in rules for result in rule.results if self._may_hold(result)
        ]
        self._fallbacks = [] if 300 <= context.status < 400 else list(self._when_nothing_matches())

    @property
    def may_answer(self) -> bool:
        return bool(self._candidates or self._fallbacks)

    def answers(self, reader: ResultReader) -> list[ToolResult]:
        found: dict[str, ToolResult] = {}
        for rule, result in self._candidates:
            if rule.name not in found and (answer := reader.read(rule.name, result)):
                found[rule.name] = answer
        return fit(list(found.values()) or self._fallbacks)

    def _may_hold(self, result: Result) -> bool:
        context, status = self._context, self._context.status
        if result.status and status not in result.status:
            return False
        # After a 5xx a write may or may not have happened, whatever the page says.
        is_doubtful = status >= 400 and (
            result.outcome != "error" or (self._is_write and status >= 500)
        )
        if not result.status and (is_doubtful or 300 <= status < 400):
            return False
        if result.method and result.method != context.method:
            return False
        return self._is_on(result) and (not result.query or self._query_matches(result))

    def _is_on(self, owner: Result | FormRule) -> bool:
        return self._path is None or not owner.paths or self._path in owner.pages

    def _query_matches(self, result: Result) -> bool:
        return query_matches(result.query, self._context.target or "")

    def _was_a_search(self, result: Result) -> bool:
        """Guess from the result whether its form was a search. A query may be just `?sent=1`."""
        is_like_one = bool(result.items) or any(map(is_query_name, result.query))
        return is_like_one and result.outcome != "pending" and self._query_matches(result)

    def _when_nothing_matches(self) -> Iterator[ToolResult]:
        if self._is_write:
            is_covered = any(
                self._is_on(r) or any(map(self._is_on, r.results)) for r in self._rules
            )
            if is_covered and self._context.is_navigation is not False:
                yield {"outcome": "unknown", "message": UNKNOWN}
        elif self._context.status >= 400:
            for rule in self._rules:
                results = [
                    result for result in rule.results if result.paths and self._is_on(result)
                ]
                if any(map(self._was_a_search, results)):
                    yield {"tool": rule.name, "outcome": "error", "message": MAY_RETRY}
                elif results:  # This may be the redirect after a write.
                    yield {"tool": rule.name, "outcome": "unknown", "message": UNKNOWN}


def json_ld(answer: ToolResult) -> bytes:
    action = {
        "@context": "https://schema.org",
        "@type": "Action",
        "actionStatus": _ACTION_STATUS.get(answer["outcome"], "Active") + "ActionStatus",
        "result": answer,
    }
    # With `<` escaped, no text can close the script element.
    text = json.dumps(action, separators=(",", ":")).replace("<", "\\u003c")
    return b'<script type="application/ld+json">%s</script>' % text.encode()
