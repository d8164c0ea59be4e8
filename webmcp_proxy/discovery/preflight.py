"""Asking the origin whether our routes would hide anything of its own."""

import asyncio
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor

from webmcp_proxy.config import Config, Origin
from webmcp_proxy.config.site import url_path
from webmcp_proxy.discovery.documents import DiscoveryDocument, Merge, documents_of
from webmcp_proxy.discovery.routes import MAX_MERGE_BYTES, MERGE_SECONDS, origin_file
from webmcp_proxy.executors.callers import Caller
from webmcp_proxy.executors.html_text import text_of_fragment
from webmcp_proxy.executors.site_reader import SiteAccess, SiteReader
from webmcp_proxy.fetch.connections import Connections
from webmcp_proxy.fetch.errors import FetchError
from webmcp_proxy.fetch.replies import Reply
from webmcp_proxy.findings import Finding, Severity
from webmcp_proxy.page.parse.limits import Unstampable
from webmcp_proxy.urls import pathname_of

_SEVERITIES: dict[str, Severity] = {"path-collision": "error", "merge-appends": "info"}
_NOWHERE = "/webmcp-proxy-preflight-no-such-page"


def preflight(config: Config) -> list[Finding]:
    """Find the paths that both we and the origin serve. Only GETs are sent."""
    if config.origin is None or not (config.site or config.tools):
        return []
    # Use another thread, since a caller that drives a browser already runs an event loop.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, _Preflight(config, config.origin).run()).result()


class _Preflight:
    def __init__(self, config: Config, origin: Origin) -> None:
        self._config, self._connections = config, Connections()
        self._access = SiteAccess(config, self._connections, None)
        self._caller = Caller("", origin.base_url, {})
        self._fallback: Reply | None = None

    async def run(self) -> list[Finding]:
        found = []
        try:
            self._fallback = await self._get(_NOWHERE)
            async for code, message in self._check():
                found.append(Finding(code, _SEVERITIES.get(code, "warning"), None, message))
        except (FetchError, Unstampable) as error:
            message = f"the origin could not be checked for path collisions: {error}"
            found.append(Finding("preflight-failed", "warning", None, message))
        finally:
            await self._connections.close()
        return found

    async def _check(self) -> AsyncIterator[tuple[str, str]]:
        claims = {f"{self._config.paths.namespace}/__probe": "paths.namespace"}
        for document in documents_of(self._config):
            if document.merge:
                async for note in self._check_merge(document, document.merge):
                    yield note
                continue
            claims[document.path] = f"{document.name}.path"
            claims |= dict.fromkeys(document.aliases, f"{document.name}.aliases")
        if landing := self._config.served.get("webmcp_landing"):
            claims.setdefault(landing.removesuffix("/") or "/", "webmcp_landing.path")
            if await self._has_mcp_server(landing):
                message = f"the origin seems to have an MCP server at {landing}; its clients pass"
                yield "mcp-server-at-landing", f"{message}, but a browser gets our page"
        for path, key in claims.items():
            if self._is_origins_own_page(await self._get(path)):
                yield (
                    "path-collision",
                    f"the origin serves {path}, which we would hide; change {key}",
                )

    async def _check_merge(
        self, document: DiscoveryDocument, merge: Merge
    ) -> AsyncIterator[tuple[str, str]]:
        path, why = document.path, None
        try:
            theirs, _ = await origin_file(self._access, document.origin_paths, self._caller)
            if theirs.status == 200 and merge(theirs) is not None:
                yield "merge-appends", f"the origin has its own {path}; our part is added to it"
            elif theirs.status != 404:
                why = f"it answers HTTP {theirs.status} {theirs.media_type}".rstrip()
        except FetchError as error:
            if error.kind == "timeout":
                raise
            why = str(error)
        if why:
            remedy = "" if document.name == "robots_txt" else '; mode = "synthesize" serves ours'
            yield "merge-impossible", f"the origin's {path} cannot take our part ({why}){remedy}"

    async def _has_mcp_server(self, path: str) -> bool:
        """An MCP server answers a GET for events with a stream, or with an error in JSON."""
        reply = await self._get(path, accept="text/event-stream")
        objects = reply.status in (400, 405, 406) and reply.media_type == "application/json"
        return objects or reply.media_type == "text/event-stream"

    def _is_origins_own_page(self, reply: Reply) -> bool:
        """A site that answers every path with the same page loses nothing by our routes."""
        if reply.status != 200 or reply.media_type == "text/event-stream":
            return False
        fallback = self._fallback
        if fallback is None or fallback.status != 200 or not reply.body:
            return True
        # Compare texts, since a catch-all page may name the path and have a new nonce each time.
        texts = (text_of_fragment(each.body.decode("latin-1")) for each in (reply, fallback))
        return (
            len({text.replace(pathname_of(reply.url), "").replace(_NOWHERE, "") for text in texts})
            > 1
        )

    async def _get(self, path: str, accept: str = "*/*") -> Reply:
        """Redirects are not followed, and a body that has no end is left out."""
        heads: list[Reply] = []

        def check_headers(reply: Reply) -> None:
            heads.append(reply)
            if reply.media_type == "text/event-stream":
                raise FetchError("unreadable", "an event stream")

        try:
            with SiteReader(self._access, self._caller, MERGE_SECONDS, most_redirects=0) as reader:
                return await reader.get(
                    url_path(path),
                    limit=MAX_MERGE_BYTES,
                    accept=accept,
                    check_headers=check_headers,
                )
        except FetchError:
            if heads:
                return heads[0]
            raise
