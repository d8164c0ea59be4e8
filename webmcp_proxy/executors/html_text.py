"""The readable text of a page."""

from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode
from w3lib.encoding import html_to_unicode

from webmcp_proxy.config.tools import MAIN_CONTENT, DomExtract
from webmcp_proxy.page.parse.bounded import parse_markup
from webmcp_proxy.page.parse.linear_selectors import LinearSelectors
from webmcp_proxy.page.text import text_of
from webmcp_proxy.page.visibility import is_hidden

# A whole page that is hidden, or a part that React streams, is about to be shown by a script.
_MAY_HIDE = 'body :is([hidden], [style]):not([id^="S:"])'


def text_of_page(body: bytes, content_type: str, executor: DomExtract) -> str:
    """The page's text. Reading stops soon after `max_chars`. Raises Unstampable."""
    tree = _parse(html_to_unicode(content_type, body)[1])
    linear = LinearSelectors(tree).linear
    left_out = [node for selector in executor.strip for node in tree.css(linear(selector))]
    left_out += filter(is_hidden, tree.css(_MAY_HIDE))
    unwanted = {node.mem_id for node in left_out}
    matches = list(_outermost(tree.css(linear(executor.selector)), unwanted))
    if not matches and executor.selector == MAIN_CONTENT:  # Many pages mark nothing as main.
        matches = list(_outermost(tree.css("body"), unwanted))
    for node in list(_outermost(left_out, set())):
        node.replace_with(" ")  # The space keeps the words on either side apart.
    return text_of(matches, executor.max_chars, unfold=True)


def text_of_fragment(markup: str) -> str:
    body = _parse(markup).body
    return text_of([body] if body else [], len(markup), unfold=True)


def _parse(markup: str) -> LexborHTMLParser:
    return parse_markup(markup.encode(), "utf-8")


def _outermost(nodes: list[LexborNode], left_out: set[int]) -> Iterator[LexborNode]:
    """The nodes that are not left out, nor inside a left-out node or another of the nodes."""
    unique = {node.mem_id: node for node in nodes}
    # The verdict on each ancestor is remembered, so that none is walked twice.
    excludes_descendants = dict.fromkeys([*unique, *left_out], True)
    for identity, node in unique.items():
        path, ancestor = [], node.parent
        while ancestor is not None and ancestor.mem_id not in excludes_descendants:
            path.append(ancestor.mem_id)
            ancestor = ancestor.parent
        is_covered = ancestor is not None and excludes_descendants[ancestor.mem_id]
        excludes_descendants.update(dict.fromkeys(path, is_covered))
        if not is_covered and identity not in left_out:
            yield node
