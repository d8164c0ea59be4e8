"""Asking the origin whether our routes would hide anything of its own."""

import asyncio
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor

from webmcp_proxy.config import Config, Origin
from webmcp_proxy.config.site import url_path
from webmcp_proxy.discovery.documents import Document, Merge, documents_of
from webmcp_proxy.discovery.routes import MAX_MERGE_BYTES, MERGE_SECONDS, origin_file
from webmcp_proxy.executors.callers import Caller
from webmcp_proxy.executors.errors import ToolError
from webmcp_proxy.executors.fetching import Answer, Errand, Fetcher
from webmcp_proxy.executors.html_text import text_of_fragment
from webmcp_proxy.fetch.connections import Connections
from webmcp_proxy.findings import Finding, Severity

_SEVERITIES: dict[str, Severity] = {"path-collision": "error", "merge-appends": "info"}
_NOWHERE = "/webmcp-proxy-preflight-no-such-page"


def preflight(config: Config) -> list[Finding]:
    """It sends only GETs, and only to the origin."""
    if config.origin is None or not (config.site or config.tools):
        return []
    # In a thread, because a caller that drives a browser has an event loop running in its own.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, _Preflight(config, config.origin).run()).result()


class _Preflight:
    def __init__(self, config: Config, origin: Origin) -> None:
        self._config, self._connections = config, Connections()
        self._fetcher = Fetcher(config, self._connections, None)
        self._caller = Caller("", origin.base_url, {})
        self._fallback: Answer | None = None

    async def run(self) -> list[Finding]:
        found = []
        try:
            self._fallback = await self._get(_NOWHERE)
            async for code, message in self._check():
                found.append(Finding(code, _SEVERITIES.get(code, "warning"), None, message))
        except ToolError as error:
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
            if self._has_its_own(await self._get(path)):
                yield (
                    "path-collision",
                    f"the origin serves {path}, which we would hide; change {key}",
                )

    async def _check_merge(
        self, document: Document, merge: Merge
    ) -> AsyncIterator[tuple[str, str]]:
        path, why = document.path, None
        try:
            theirs, _ = await origin_file(self._fetcher, document.origin_paths, self._caller)
            if theirs.status == 200 and merge(theirs) is not None:
                yield "merge-appends", f"the origin has its own {path}; our part is added to it"
            elif theirs.status != 404:
                why = f"it answers HTTP {theirs.status} {theirs.media_type}".rstrip()
        except ToolError as error:
            if error.code == "timeout":
                raise
            why = str(error)
        if why:
            remedy = "" if document.name == "robots_txt" else '; mode = "synthesize" serves ours'
            yield "merge-impossible", f"the origin's {path} cannot take our part ({why}){remedy}"

    async def _has_mcp_server(self, path: str) -> bool:
        """To a GET for events, one opens a stream or objects in JSON-RPC."""
        answer = await self._get(path, accept="text/event-stream")
        objects = answer.status in (400, 405, 406) and answer.media_type == "application/json"
        return objects or answer.media_type == "text/event-stream"

    def _has_its_own(self, answer: Answer) -> bool:
        """A site that answers every path with the same page loses nothing by our routes."""
        if answer.status != 200 or answer.media_type == "text/event-stream":  # MCP clients pass.
            return False
        fallback = self._fallback
        if fallback is None or fallback.status != 200 or not answer.body:
            return True
        # That page may name the path that was asked for, and have a new nonce in its markup.
        texts = (text_of_fragment(each.body.decode("latin-1")) for each in (answer, fallback))
        return len({text.replace(answer.url.path, "").replace(_NOWHERE, "") for text in texts}) > 1

    async def _get(self, path: str, accept: str = "*/*") -> Answer:
        """Redirects are not followed, and a body that has no end is left out."""
        heads: list[Answer] = []

        def vet(answer: Answer) -> None:
            heads.append(answer)
            if answer.media_type == "text/event-stream":
                raise ToolError("content_type_blocked", "an event stream")

        errand = Errand(self._caller, MERGE_SECONDS, follows_redirects=False)
        try:
            return await self._fetcher.fetch(
                url_path(path), errand, limit=MAX_MERGE_BYTES, accept=accept, vet=vet
            )
        except ToolError:
            if heads:
                return heads[0]
            raise
