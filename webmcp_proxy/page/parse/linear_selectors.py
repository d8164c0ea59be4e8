"""Selectors that stay fast on long lists.

For `tr.head ~ tr` or `:nth-child(2n)`, Lexbor walks over the siblings anew from each element,
which takes quadratic time. So we walk them once, and leave a mark that the selector can test.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import count
from typing import Any

import tinycss2
from selectolax.lexbor import LexborHTMLParser, LexborNode
from tinycss2.nth import parse_nth

from webmcp_proxy.page.parse.marking import MARKER

_LONG_LIST = 256
_MAY_WALK = re.compile(r"~(?!=)|:nth-", re.IGNORECASE)
_COUNTING = ("nth-child", "nth-last-child", "nth-of-type", "nth-last-of-type")
_NUMBERS = count()


class LinearSelectors:
    """Rewrites selectors for one tree, whose elements gain attributes that begin with MARKER."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self._tree = tree
        self._known: dict[str, str] = {}

    def linear(self, selector: str) -> str:
        """A selector that matches the same elements, without walking over their siblings."""
        if not _MAY_WALK.search(selector) or not self._has_long_list:
            return selector
        if selector not in self._known:
            tokens = tinycss2.parse_component_value_list(selector, skip_comments=True)
            self._known[selector] = self._rewritten(tokens)
        return self._known[selector]

    @cached_property
    def _has_long_list(self) -> bool:
        return self._tree.css_matches(f":nth-child({_LONG_LIST})")

    def _rewritten(self, tokens: list[Any]) -> str:
        parts = [""]
        for token in tokens:
            left, name = parts[-1], token.lower_name if token.type == "function" else None
            if token == ",":
                parts.append("")
            elif token == "~":
                parts[-1] = self._mark(_onwards(self._tree.css(left), "next")) + " + "
            elif name in _COUNTING:
                has_no_subject = left[-2:-1] in " \t\n\r\f>+"
                subject = left[:-1] + ("*" if has_no_subject else "")
                parts[-1] = left[:-1] + self._mark(self._counted(subject, token))
            elif name in ("is", "not", "where"):
                parts[-1] += f"{name}({self._rewritten(token.arguments)})"
            elif name == "has" and (later := _later_sibling(token.arguments)):
                matches = self._tree.css(self._rewritten(later))
                parts[-1] += f"has(+ {self._mark(_onwards(matches, 'prev'))})"
            else:
                parts[-1] += token.serialize()
        return ",".join(parts)

    def _counted(self, subject: str, function: Any) -> Iterator[LexborNode]:
        """Those that the pseudo-class holds for, among the subjects and their siblings."""
        words = [getattr(token, "lower_value", None) for token in function.arguments]
        split = words.index("of") if "of" in words else len(words)
        step, first = parse_nth(function.arguments[:split])
        only = self._rewritten(function.arguments[split + 1 :])
        among = {node.mem_id for node in self._tree.css(only)} if only else None
        parents = {above.mem_id: above for n in self._tree.css(subject) if (above := n.parent)}
        for parent in parents.values():
            children = [child for child in parent.iter() if child.is_element_node]
            seen: Counter[str | None] = Counter()
            for child in reversed(children) if "last" in function.lower_name else children:
                if among is None or child.mem_id in among:
                    kind = child.tag if "type" in function.lower_name else None
                    seen[kind] += 1
                    ahead = seen[kind] - first
                    if ahead == 0 or (ahead * step > 0 and ahead % step == 0):
                        yield child

    def _mark(self, nodes: Iterable[LexborNode]) -> str:
        name = f"{MARKER}-{next(_NUMBERS)}"
        for node in nodes:
            node.attrs[name] = ""
        return f"[{name}]"


def _onwards(nodes: list[LexborNode], direction: str) -> Iterator[LexborNode]:
    """The nodes and all their siblings on one side, once each."""
    seen = set()
    for start in nodes:
        node: LexborNode | None = start
        while node is not None and node.mem_id not in seen:
            seen.add(node.mem_id)
            if node.is_element_node:
                yield node
            node = getattr(node, direction)


def _later_sibling(arguments: list[Any]) -> list[Any] | None:
    """The `x` in `~ x`, or None if the arguments have any other shape."""
    text = tinycss2.serialize(arguments).strip()
    tokens = tinycss2.parse_component_value_list(text[1:].strip())
    is_compound = not any(t.type == "whitespace" or t in (",", ">", "+", "~") for t in tokens)
    return list(tokens) if text.startswith("~") and is_compound else None
