"""Which selectors are worth trying on a page. Hundreds of rules on hundreds of pages add up."""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import Any

import tinycss2
from selectolax.lexbor import LexborHTMLParser

from webmcp_proxy.config.selectors import list_parts

_SIGNS = {"id": "#", "class": ".", "name": "="}


class Shortlist:
    def __init__(self, tree: LexborHTMLParser) -> None:
        self._tree = tree

    def admits(self, selector: str) -> bool:
        """False only if it demands an id, a class or a name that the page has nowhere."""
        return any(map(self._present.issuperset, _demands(selector)))

    @cached_property
    def _present(self) -> set[str]:
        return {
            sign + word
            for key, sign in _SIGNS.items()
            for word in _words(" ".join({n.attrs[key] or "" for n in self._tree.css(f"[{key}]")}))
        }


@lru_cache(maxsize=4096)
def takes_only_forms(selector: str) -> bool:
    for tokens in _parts(selector):
        gaps = [n for n, t in enumerate(tokens) if t.type == "whitespace" or t in (">", "+", "~")]
        subject = tokens[gaps[-1] + 1 if gaps else 0]
        if subject.type != "ident" or subject.lower_value != "form":
            return False
    return True


@lru_cache(maxsize=4096)
def _demands(selector: str) -> list[set[str]]:
    """Those of each selector in the list."""
    return [set(_demanded_by(tokens)) for tokens in _parts(selector)]


def _demanded_by(tokens: list[Any]) -> Iterator[str]:
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.type == "hash" or (token.type == "ident" and before == "."):
            yield from (("." if token.type == "ident" else "#") + w for w in _words(token.value))
        elif token.type == "function" and token.lower_name == "has" and "," not in token.arguments:
            yield from _demanded_by(token.arguments)
        elif token.type == "[] block":
            match [getattr(part, "value", "") for part in token.content]:
                case [key, "=", value] if key in _SIGNS and token.content[2].type == "string":
                    yield from (_SIGNS[key] + word for word in _words(value))


def _parts(selector: str) -> list[list[Any]]:
    return [tinycss2.parse_component_value_list(part) for part in list_parts(selector)]


def _words(text: str) -> list[str]:
    """Quirks mode ignores the case of ids and classes."""
    return text.lower().split()
