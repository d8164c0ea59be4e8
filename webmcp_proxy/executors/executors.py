"""The five executors. Each fetches its URL and returns the envelope's `data`."""

import asyncio
from collections import deque
from collections.abc import Callable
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
from webmcp_proxy.executors.errors import BrokenOff, ToolError, refusal_by_origin
from webmcp_proxy.executors.fetching import Answer, Errand, Fetcher, too_large
from webmcp_proxy.executors.html_text import text_of_page
from webmcp_proxy.executors.json_data import projected, read_json
from webmcp_proxy.executors.xml_data import Sitemap, read_feed, read_sitemap
from webmcp_proxy.proxy.rewrite import codings

MAX_SITEMAP_BYTES = 5 << 20
MAX_SITEMAPS = 50  # Of an index, in one call.
MAX_FEED_BYTES = MAX_JSON_BYTES = 2 << 20
MAX_PAGE_BYTES = 16 << 20
_SMALL = 256 << 10  # Parsed in less time than visitors would notice.

_T = TypeVar("_T")


@dataclass(frozen=True, slots=True)
class Call:
    url: str
    values: dict[str, Any]
    values_as_json: bytes
    fetcher: Fetcher
    errand: Errand

    async def fetch(self, url: str | None = None, **options: Any) -> Answer:
        answer = await self.fetcher.fetch(url or self.url, self.errand, **options)
        if not 200 <= answer.status < 300:
            raise refusal_by_origin(answer.status)
        return answer


async def execute(executor: Executor, call: Call) -> Any:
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


async def _parsed(body: bytes, parse: Callable[[], _T]) -> _T:
    return parse() if len(body) <= _SMALL else await asyncio.to_thread(parse)


async def _sitemap_filter(executor: SitemapFilter, call: Call) -> dict[str, Any]:
    query = as_text(call.values.get("query")).strip().lower()
    entries: dict[str, dict[str, str]] = {}
    pending, has_seen_pages = deque([call.url]), False
    asked: set[str] = set()
    failures: list[ToolError] = []
    while pending and len(entries) < executor.max_results and len(asked) < MAX_SITEMAPS:
        if (url := pending.popleft()) in asked:
            continue
        asked.add(url)
        try:
            sitemap = await _sitemap(url, call)
        except ToolError as error:
            failures.append(error)
            if error.code == "timeout":
                break
            continue
        pending.extendleft(reversed(sitemap.children))
        has_seen_pages |= bool(sitemap.pages)
        for page in sitemap.pages:
            if query in page["url"].lower() or query in unquote(page["url"]).lower():
                entries.setdefault(page["url"], page)
                if len(entries) == executor.max_results:
                    break
    if failures and not has_seen_pages:
        raise failures[0]  # An empty list would claim that the site has no such page.
    data: dict[str, Any] = {"entries": list(entries.values())}
    if failures or (not asked.issuperset(pending) and len(entries) < executor.max_results):
        data["incomplete"] = True
        call.errand.is_shareable &= not failures
    return data


async def _sitemap(url: str, call: Call) -> Sitemap:
    answer = await call.fetch(url, accept="application/xml, text/xml, */*", limit=MAX_SITEMAP_BYTES)
    body = _gunzipped(answer.body) if answer.body.startswith(b"\x1f\x8b") else answer.body
    return await _parsed(body, lambda: read_sitemap(body, answer.content_type))


def _gunzipped(body: bytes) -> bytes:
    """The sitemap protocol allows a .xml.gz file."""
    try:
        plain = codings.decode(body, b"gzip", MAX_SITEMAP_BYTES)
    except codings.Undecodable:
        raise BrokenOff from None
    if plain is None:
        raise too_large(MAX_SITEMAP_BYTES)
    return plain


async def _rss_feed(executor: RssFeed, call: Call) -> dict[str, Any]:
    accept = "application/rss+xml, application/atom+xml, application/xml, */*"
    answer = await call.fetch(accept=accept, limit=MAX_FEED_BYTES)
    read = partial(read_feed, answer.body, answer.content_type, str(answer.url), executor.max_items)
    return {"items": await _parsed(answer.body, read)}


async def _dom_extract(executor: DomExtract, call: Call) -> dict[str, Any]:
    def vet(answer: Answer) -> None:
        if answer.media_type != "text/html":
            raise ToolError("schema_mismatch", "the site's answer is not an HTML page")

    answer = await call.fetch(accept="text/html, */*", limit=MAX_PAGE_BYTES, vet=vet)
    body = answer.body
    text = await _parsed(body, lambda: text_of_page(body, answer.content_type, executor))
    cut = executor.max_chars
    return {"url": str(answer.url), "text": text[:cut].rstrip(), "truncated": len(text) > cut}


async def _http_json(executor: HttpJson, call: Call) -> Any:
    body = call.values_as_json if executor.method == "POST" else None
    answer = await call.fetch(accept="application/json, */*", limit=MAX_JSON_BYTES, json_body=body)
    if not answer.body and (body is not None or answer.status == 204):
        return None
    return projected(await _parsed(answer.body, lambda: read_json(answer)), executor.project)


async def _http_get(executor: HttpGet, call: Call) -> dict[str, Any]:
    def vet(answer: Answer) -> None:
        patterns = ("*", "*/*", answer.media_type, answer.media_type.partition("/")[0] + "/*")
        if not any(pattern in executor.allowed_content_types for pattern in patterns):
            message = f'this tool does not return the type "{answer.media_type[:100]}"'
            raise ToolError("content_type_blocked", message)

    answer = await call.fetch(limit=executor.max_bytes, vet=vet)
    # Only markup declares its charset within; anything else might merely quote such a tag.
    is_markup = answer.media_type.endswith(("html", "xml"))
    label = answer.content_type + ("" if is_markup else "; charset=utf-8")
    text = html_to_unicode(label, answer.body)[1]
    return {"status": answer.status, "content_type": answer.content_type.lower(), "body": text}
