"""Reading a result off a page. The browser script does the same, and one table tests both."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from ada_url import join_url
from selectolax.lexbor import LexborHTMLParser, LexborNode

from webmcp_proxy.config.results import Result, split_field
from webmcp_proxy.page.parse.linear_selectors import LinearSelectors
from webmcp_proxy.page.text import text_of, tidy
from webmcp_proxy.page.visibility import Visibility

ToolResult = dict[str, Any]

BUDGET = 1500  # A tool is advised to return at most this many characters from one call.
MAX_TEXT = 300
_MAX_SEARCHED = 100_000  # `text` is looked for in this many characters of a page.
_ENVELOPE = 110  # JSON-LD adds this many characters around each answer.
_NO_SITE = "http://site.invalid"
_URL_ATTRIBUTES = ("href", "src", "action")


class ResultReader:
    def __init__(self, tree: LexborHTMLParser, origin: str | None, target: str | None) -> None:
        """Without an origin, links come out as paths."""
        self._tree = tree
        self._linear = LinearSelectors(tree).linear
        self._visibility = Visibility()
        self._base = (origin or _NO_SITE) + (target or "/")
        if base := tree.css_first("base[href]"):
            with suppress(ValueError):
                self._base = join_url(self._base, base.attrs["href"] or "")

    def shown(self, selector: str, within: Iterable[LexborNode] | None = None) -> list[LexborNode]:
        """The matches that the markup does not hide, once each."""
        selector = self._linear(selector)
        if within is None:
            found = self._tree.css(selector)
        else:
            found = [n for root in within for n in root.css(selector) if n.mem_id != root.mem_id]
        return [n for n in {n.mem_id: n for n in found}.values() if self._visibility.is_shown(n)]

    def read(self, tool: str, result: Result) -> ToolResult | None:
        """Read a result off the page. None if its selector or text matches nothing."""
        roots = self.shown(result.selector) if result.selector else None
        if roots == []:
            return None
        roots = roots and _outermost(roots)
        matched_text = self._matching_text(result.text, roots) if result.text else ""
        if matched_text is None:
            return None
        read: ToolResult = {
            "message": self._message(result, roots) or ("" if result.message else matched_text)
        }
        if result.items:
            items = self.shown(result.items, roots)
            read |= {"items": self._items(items, result), "on_this_page": len(items)}
        if result.total:
            total = _text(self.shown(result.total)[:1])
            read["total"] = int(total) if re.fullmatch("[0-9]{1,15}", total) else total
        if result.next:
            read["next"] = self._value(self.shown(result.next), "href")
        if any(read.get(key) for key in ("message", "items", "total", "next")):
            read["untrusted"] = True
        fallback = "No results." if read.get("on_this_page") == 0 else ""
        read["message"] = _cut(result.message or read["message"] or fallback)
        return {"tool": tool, "outcome": result.outcome, **_without_blanks(read)}

    def _matching_text(self, glob: str, roots: list[LexborNode] | None) -> str | None:
        """The words that the glob matches, in any letter case."""
        text = text_of(roots or self._tree.css("body"), _MAX_SEARCHED)
        start = end = -1
        # Each piece between stars is found in turn, as one regex for all could backtrack.
        for piece in filter(None, tidy(glob).split("*")):
            pattern = re.compile(".".join(map(re.escape, piece.split("?"))), re.IGNORECASE)
            if not (found := pattern.search(text, max(end, 0))):
                return None
            start, end = found.start() if start < 0 else start, found.end()
        return text[start:end].strip()

    def _message(self, result: Result, roots: list[LexborNode] | None) -> str:
        if selector := result.message_selector:
            return _text(_outermost(self.shown(selector, roots) or self.shown(selector)))
        return "" if result.message or result.items else _text(roots or [])

    def _items(self, nodes: list[LexborNode], result: Result) -> list[Any]:
        fields = {name: split_field(spelling) for name, spelling in result.fields.items()}
        items: list[Any] = []
        size = 0
        for node in nodes:
            values = {
                name: self._value(self.shown(selector, [node]) if selector else [node], attribute)
                for name, (selector, attribute) in fields.items()
            }
            items.append(_without_blanks(values) if fields else _text([node]))
            size += _size(items[-1])
            if size > BUDGET:
                break
        return items

    def _value(self, nodes: list[LexborNode], attribute: str) -> str:
        if not nodes or not attribute:
            return _text(nodes[:1])
        value = nodes[0].attrs.get(attribute) or ""
        if not value or attribute not in _URL_ATTRIBUTES:
            return _cut(tidy(value))
        try:
            url = join_url(self._base, value)
        except ValueError:
            return ""
        # A cut URL would lead elsewhere, so a URL is whole or absent.
        return url.removeprefix(_NO_SITE) if re.match("https?:|mailto:|tel:", url) else ""


def fit(answers: list[ToolResult]) -> list[ToolResult]:
    """Shorten the answers until, together, they are within the budget."""
    while sum(_size(answer) + _ENVELOPE for answer in answers) > BUDGET:
        longest = max(answers, key=_size)
        listing = max(answers, key=lambda answer: len(answer.get("items", ())))
        if len(longest.get("next", "")) > MAX_TEXT:
            del longest["next"]
        elif listing.get("items"):
            listing["items"].pop()
        elif len(longest.get("message", "")) > MAX_TEXT // 4:
            longest["message"] = _cut(longest["message"], len(longest["message"]) // 2)
        else:
            answers.pop()
    return answers


def _outermost(nodes: list[LexborNode]) -> list[LexborNode]:
    """Of nodes in document order, those that lie inside no other."""
    kept: list[LexborNode] = []
    for node in nodes:
        ancestor = node.parent if kept else None
        while ancestor is not None and ancestor.mem_id != kept[-1].mem_id:
            ancestor = ancestor.parent
        if ancestor is None:
            kept.append(node)
    return kept


def _text(nodes: list[LexborNode]) -> str:
    return _cut(text_of(nodes, MAX_TEXT))


def _cut(text: str, limit: int = MAX_TEXT) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def _without_blanks(values: ToolResult) -> ToolResult:
    return {name: value for name, value in values.items() if value != ""}


def _size(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False))
