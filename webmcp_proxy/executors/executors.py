"""The five executors. Each fetches its URL and returns the envelope's `data`."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar
from urllib.parse import unquote

from w3lib.encoding import html_to_unicode

from webmcp_proxy.config.templates import as_text
from webmcp_proxy.config.tools import (
    DomExtract,
    Executor,
    HttpGet,
    HttpJson,
    RssFeed,
    SitemapFilter,
)
from webmcp_proxy.executors.errors import ToolError, failed_fetch, refusal_by_origin
from webmcp_proxy.executors.feeds import read_feed
from webmcp_proxy.executors.html_text import text_of_page
from webmcp_proxy.executors.json_data import projected_json
from webmcp_proxy.executors.site_reader import SiteReader
from webmcp_proxy.fetch.errors import FetchError
from webmcp_proxy.fetch.replies import Reply
from webmcp_proxy.fetch.sitemaps import MAX_SITEMAP_BYTES, Entry, SitemapReader
from webmcp_proxy.page.parse.bounded import bounded_async, in_side_process

MAX_SITEMAPS = 50  # One call reads at most this many files.
MAX_FEED_BYTES = MAX_JSON_BYTES = 2 << 20
MAX_PAGE_BYTES = 16 << 20
_SITEMAP_TYPES = "application/xml, text/xml, */*"
_INLINE_JSON_BYTES = 128 << 10  # Parsing this much does not hold up visitors noticeably.

_T = TypeVar("_T")


@dataclass(frozen=True, slots=True)
class ToolCall:
    url: str
    values: dict[str, Any]
    values_as_json: bytes
    reader: SiteReader

    async def fetch(self, **options: Any) -> Reply:
        reply = await self.reader.get(self.url, **options)
        if not reply.is_success:
            raise refusal_by_origin(reply.status)
        return reply


async def execute(executor: Executor, call: ToolCall) -> Any:
    match executor:
        case SitemapFilter():
            return await _sitemap_filter(executor, call)
        case RssFeed():
            return await _rss_feed(executor, call)
        case DomExtract():
            return await _dom_extract(executor, call)
        case HttpJson():
            return await _http_json(executor, call)
        case HttpGet():
            return await _http_get(executor, call)


async def _parsed(call: ToolCall, reply: Reply, parse: Callable[..., _T], *arguments: Any) -> _T:
    """Run `parse(body, content_type, *arguments)` within caps on memory and time."""
    body, arguments = reply.body, (reply.content_type, *arguments)
    is_large_json = parse is projected_json and len(body) > _INLINE_JSON_BYTES
    try:
        async with asyncio.timeout_at(call.reader.deadline):
            if is_large_json or parse is read_feed:
                return await in_side_process(partial(parse, body, *arguments), len(body))
            return await bounded_async(parse, body, *arguments)
    except TimeoutError:
        raise ToolError("timeout", "the answer could not be read in time", retriable=True) from None


async def _sitemap_filter(executor: SitemapFilter, call: ToolCall) -> dict[str, Any]:
    query = as_text(call.values.get("query")).strip().lower()
    found: dict[str, dict[str, str]] = {}
    pending, has_seen_pages = deque([call.url]), False
    asked: set[str] = set()
    failures: list[ToolError] = []
    while pending and len(asked) < MAX_SITEMAPS:
        if (url := pending.popleft()) in asked:
            continue
        asked.add(url)
        children: dict[str, None] = {}
        try:
            async with (
                call.reader.open(url, accept=_SITEMAP_TYPES, limit=MAX_SITEMAP_BYTES) as reply,
                aclosing(_entries_in(reply)) as entries,
            ):
                async for page, lastmod, is_sitemap in entries:
                    if is_sitemap:
                        if len(children) <= 2 * MAX_SITEMAPS:  # Later ones would not be read.
                            children[page] = None
                        continue
                    has_seen_pages = True
                    if query in page.lower() or query in unquote(page).lower():
                        entry = {"url": page, "lastmod": lastmod} if lastmod else {"url": page}
                        found.setdefault(page, entry)
                        if len(found) == executor.max_results:
                            break
        except (ToolError, FetchError) as error:
            failures.append(failed_fetch(error) if isinstance(error, FetchError) else error)
            if failures[-1].code == "timeout":
                break
        if len(found) == executor.max_results:
            pending.clear()
        else:
            pending.extendleft(reversed(children))
    if failures and not has_seen_pages:
        raise failures[0]  # An empty list would claim that the site has no such page.
    if failures:
        call.reader.shareable_seconds = 0
    data: dict[str, Any] = {"entries": list(found.values())}
    if failures or not asked.issuperset(pending):
        data["incomplete"] = True
    return data


async def _entries_in(reply: Reply) -> AsyncGenerator[Entry, None]:
    if not reply.is_success:
        raise refusal_by_origin(reply.status)
    sitemap = SitemapReader(reply.content_type)
    async with aclosing(reply.pieces(MAX_SITEMAP_BYTES)) as pieces:
        async for piece in pieces:
            for entries in sitemap.feed(piece):
                for entry in entries:
                    yield entry
                await asyncio.sleep(0)  # This lets the event loop serve visitors.
    for entries in sitemap.feed(b"", is_last=True):
        for entry in entries:
            yield entry


async def _rss_feed(executor: RssFeed, call: ToolCall) -> dict[str, Any]:
    accept = "application/rss+xml, application/atom+xml, application/xml, */*"
    reply = await call.fetch(accept=accept, limit=MAX_FEED_BYTES)
    return {"items": await _parsed(call, reply, read_feed, reply.url, executor.max_items)}


async def _dom_extract(executor: DomExtract, call: ToolCall) -> dict[str, Any]:
    def check_headers(reply: Reply) -> None:
        if reply.media_type != "text/html":
            raise ToolError("schema_mismatch", "the site's answer is not an HTML page")

    reply = await call.fetch(
        accept="text/html, */*", limit=MAX_PAGE_BYTES, check_headers=check_headers
    )
    text = await _parsed(call, reply, text_of_page, executor)
    limit = executor.max_chars
    return {"url": reply.url, "text": text[:limit].rstrip(), "truncated": len(text) > limit}


async def _http_json(executor: HttpJson, call: ToolCall) -> Any:
    body = call.values_as_json if executor.method == "POST" else None
    reply = await call.fetch(accept="application/json, */*", limit=MAX_JSON_BYTES, json_body=body)
    if not reply.body and (body is not None or reply.status == 204):
        return None
    return await _parsed(call, reply, projected_json, executor.project)


async def _http_get(executor: HttpGet, call: ToolCall) -> dict[str, Any]:
    def check_headers(reply: Reply) -> None:
        patterns = ("*", "*/*", reply.media_type, reply.media_type.partition("/")[0] + "/*")
        if not any(pattern in executor.allowed_content_types for pattern in patterns):
            message = f'this tool does not return the type "{reply.media_type[:100]}"'
            raise ToolError("content_type_blocked", message)

    reply = await call.fetch(limit=executor.max_bytes, check_headers=check_headers)
    # Only markup may declare its charset in its body. Other text might just quote such a tag.
    is_markup = reply.media_type.endswith(("html", "xml"))
    label = reply.content_type + ("" if is_markup else "; charset=utf-8")
    text = html_to_unicode(label, reply.body)[1]
    return {"status": reply.status, "content_type": reply.content_type.lower(), "body": text}
