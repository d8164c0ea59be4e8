"""Reading RSS and Atom feeds."""

import html
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from html.entities import html5
from itertools import islice
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring
from w3lib.encoding import html_to_unicode

from webmcp_proxy.executors.errors import ToolError
from webmcp_proxy.executors.html_text import text_of_fragment
from webmcp_proxy.fetch.xml import mended
from webmcp_proxy.urls import parse_url

_DUBLIN_CORE_DATE = "{http://purl.org/dc/elements/1.1/}date"
_BASE = "{http://www.w3.org/XML/1998/namespace}base"
_REFERENCE = re.compile(r"&(?:#\w+;|(\w+;))")


def read_feed(body: bytes, content_type: str, url: str, limit: int) -> list[dict[str, str | None]]:
    root = _parse(body, content_type)
    channels = [root, *_children(root, "channel")]
    items = (item for channel in channels for item in channel if _name(item) in ("item", "entry"))
    return [
        {
            "title": _prose(item, "title"),
            "url": _link(item, [url, root.get(_BASE, ""), item.get(_BASE, "")]),
            "published": _text(item, "pubDate", "updated", "published")
            or item.findtext(_DUBLIN_CORE_DATE),
            "summary": _prose(item, "description", "summary", "content"),
        }
        for item in islice(items, limit)
    ]


def _parse(body: bytes, content_type: str) -> Element:
    # It refuses to expand or fetch entities, with a ValueError.
    with suppress(ParseError, ValueError):
        root: Element = fromstring(mended(html_to_unicode(content_type, body)[1]).lstrip())
        if _name(root) in ("rss", "feed", "RDF"):
            return root
    raise ToolError("schema_mismatch", "the site's answer is not a feed")


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _children(parent: Element, *names: str) -> Iterator[Element]:
    """In the order of the names. Those of other namespaces, such as <image:loc>, do not count."""
    namespace = parent.tag.removesuffix(_name(parent))
    return (child for name in names for child in parent if child.tag in (namespace + name, name))


def _text(parent: Element, *names: str) -> str:
    return next(filter(None, ((e.text or "").strip() for e in _children(parent, *names))), "")


def _link(item: Element, bases: list[str]) -> str:
    """An Atom entry also links to its comments and attachments."""
    links = (link for link in item if _name(link) == "link" and link.get("href"))
    best = min(links, key=lambda link: link.get("rel", "alternate") != "alternate", default=None)
    link = _text(item, "link") or ("" if best is None else best.attrib["href"])
    return reduce(_joined, [*bases, link]) if link and not parse_url(link) else link


def _joined(base: str, link: str) -> str:
    url = parse_url(link, base)
    return url.href if url else link


def _prose(item: Element, *names: str) -> str:
    return next(filter(None, (_plain(element, item) for element in _children(item, *names))), "")


def _plain(element: Element, item: Element) -> str:
    """Atom says which texts are HTML. In RSS, all are but the title."""
    kind = element.get("type", "text" if _name(item) == "entry" else "html")
    if len(element):
        return text_of_fragment("".join(_as_html(element)))
    if kind == "text":
        return " ".join((element.text or "").split())
    if _name(item) == "item" and _name(element) == "title":
        return " ".join(_REFERENCE.sub(_character, element.text or "").split())
    return text_of_fragment(element.text or "")


def _character(reference: re.Match[str]) -> str:
    """Many feeds escape a title twice. By HTML's own rules, "Tips&notes" would hold a "¬"."""
    return html5.get(reference[1], reference[0]) if reference[1] else html.unescape(reference[0])


def _as_html(root: Element) -> Iterator[str]:
    pending: list[Element | str] = [root]
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            yield node
            continue
        yield f"<{_name(node)}>{html.escape(node.text or '')}"
        pending += (f"</{_name(node)}>{html.escape(node.tail or '')}", *reversed(node))
