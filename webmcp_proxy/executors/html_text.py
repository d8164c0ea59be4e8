"""The readable text of a page."""

from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode
from w3lib.encoding import html_to_unicode

from webmcp_proxy.config.tools import MAIN_CONTENT, DomExtract
from webmcp_proxy.page.parse.bounded import parse_markup
from webmcp_proxy.page.parse.selecting import Selectors
from webmcp_proxy.page.text import text_of
from webmcp_proxy.page.visibility import is_hidden

# A whole page that is hidden, or a part that React streams, is about to be shown by a script.
_MAY_HIDE = 'body :is([hidden], [style]):not([id^="S:"])'


def text_of_page(body: bytes, content_type: str, executor: DomExtract) -> str:
    """More than `max_chars` of it only if there is more. Raises Unstampable."""
    tree = _parse(html_to_unicode(content_type, body)[1])
    linear = Selectors(tree).linear
    left_out = [node for selector in executor.strip for node in tree.css(linear(selector))]
    left_out += filter(is_hidden, tree.css(_MAY_HIDE))
    unwanted = {node.mem_id for node in left_out}
    matches = list(_outermost(tree.css(linear(executor.selector)), unwanted))
    if not matches and executor.selector == MAIN_CONTENT:  # Many pages mark nothing as main.
        matches = list(_outermost(tree.css("body"), unwanted))
    for node in list(_outermost(left_out, set())):
        node.replace_with(" ")  # So that its neighbours do not join.
    return text_of(matches, executor.max_chars, unfold=True)


def text_of_fragment(markup: str) -> str:
    body = _parse(markup).body
    return text_of([body] if body else [], len(markup), unfold=True)


def _parse(markup: str) -> LexborHTMLParser:
    return parse_markup(markup.encode(), "utf-8")


def _outermost(nodes: list[LexborNode], left_out: set[int]) -> Iterator[LexborNode]:
    """Each once, without those inside another or inside what is left out."""
    unique = {node.mem_id: node for node in nodes}
    covers = dict.fromkeys([*unique, *left_out], True)  # Known for a node's descendants.
    for identity, node in unique.items():
        path, above = [], node.parent
        while above is not None and above.mem_id not in covers:
            path.append(above.mem_id)
            above = above.parent
        is_covered = above is not None and covers[above.mem_id]
        covers.update(dict.fromkeys(path, is_covered))
        if not is_covered and identity not in left_out:
            yield node
