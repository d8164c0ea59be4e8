"""Reading RSS and Atom feeds."""

import html
import io
import re
from contextlib import suppress
from html.entities import html5
from itertools import islice
from typing import Any
from xml.etree.ElementTree import Element, ParseError, tostring

import feedparser
from defusedxml.ElementTree import fromstring
from w3lib.encoding import html_to_unicode

from webmcp_proxy.executors.errors import ToolError
from webmcp_proxy.executors.html_text import text_of_fragment
from webmcp_proxy.fetch.xml import repair_xml

_FIELDS = ("title", "link", "description", "summary", "content", "pubDate", "updated", "published")
_EXTENSIONS = ("{http://purl.org/dc/elements/1.1/}date", "{http://www.w3.org/2005/Atom}link")
_CHARACTER_REFERENCE = re.compile(r"&(?:#\w+;|(\w+;))")


def read_feed(body: bytes, content_type: str, url: str, limit: int) -> list[dict[str, str | None]]:
    """Run this in a side process, as feedparser is slow and some of its patterns backtrack."""
    feed = feedparser.parse(
        # Given text or bytes, feedparser would open the URL or the file that they name.
        io.BytesIO(_first_items(body, content_type, limit)),
        response_headers={"content-location": url, "content-type": "application/xml"},
        # Only text is returned, so there is no markup to clean.
        sanitize_html=False,
        resolve_relative_uris=False,
    )
    is_atom = feed.version.startswith("atom")
    return [_item(entry, is_atom) for entry in feed.entries[:limit]]


def _first_items(body: bytes, content_type: str, limit: int) -> bytes:
    """The feed as well-formed XML, with no DOCTYPE and only its first items.

    By itself, feedparser expands entities, accepts broken XML and spends time on every item.
    """
    # defusedxml refuses entity declarations with a ValueError.
    with suppress(ParseError, ValueError, RecursionError):
        root: Element = fromstring(repair_xml(html_to_unicode(content_type, body)[1]).lstrip())
        if _local_name(root) in ("rss", "feed", "RDF"):
            children = [*root, *root.iterfind("{*}channel/*")]
            items = (child for child in children if _local_name(child) in ("item", "entry"))
            root[:] = [_without_other_fields(item) for item in islice(items, limit)]
            xml: bytes = tostring(root, encoding="utf-8")
            return xml
    raise ToolError("schema_mismatch", "the site's answer is not a feed")


def _local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _without_other_fields(item: Element) -> Element:
    """feedparser would let <itunes:summary> or <dc:title> replace the item's own text."""
    namespace = item.tag.removesuffix(_local_name(item))
    names = {child: child.tag.removeprefix(namespace) for child in item}
    own = [child for child in item if names[child] in _FIELDS]
    item[:] = own + [child for child in item if names[child] in _EXTENSIONS]
    return item


def _item(entry: Any, is_atom: bool) -> dict[str, str | None]:
    date_keys = ("updated", "published") if is_atom else ("published", "updated")
    dates = (entry[key] for key in date_keys if key in entry)  # `get` would warn.
    summaries = map(_plain_text, [entry.get("summary_detail"), *entry.get("content", [])])
    return {
        "title": _plain_text(entry.get("title_detail")) if is_atom else _rss_title(entry),
        "url": _link(entry),
        "published": next(filter(None, dates), None),
        "summary": next(filter(None, summaries), ""),
    }


def _link(entry: Any) -> str:
    """The entry's page. `entry.link` will not do, as it may be an id that is no address."""
    links = [link for link in entry.get("links", []) if link.get("href")]
    alternates = [link for link in links if link.rel == "alternate"]
    return next((link.href for link in alternates or links), "")


def _plain_text(detail: Any) -> str:
    if detail is None:
        return ""
    if "html" in detail.type:
        return text_of_fragment(detail.value)
    return " ".join(detail.value.split())


def _rss_title(entry: Any) -> str:
    """An RSS title is not HTML, but many feeds escape it twice."""
    if entry.get("title_detail", {}).get("type") == "application/xhtml+xml":
        return _plain_text(entry.title_detail)  # The title holds unescaped tags.
    return " ".join(_CHARACTER_REFERENCE.sub(_character, entry.get("title", "")).split())


def _character(reference: re.Match[str]) -> str:
    """Decode a whole reference only: html.unescape would find a "¬" in "Tips&notes;"."""
    return html5.get(reference[1], reference[0]) if reference[1] else html.unescape(reference[0])
