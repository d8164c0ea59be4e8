"""Serving the documents. What we cannot answer truly, the origin answers."""

from collections.abc import Awaitable, Callable
from functools import partial

from starlette.datastructures import MutableHeaders
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from webmcp_proxy.config import Config
from webmcp_proxy.config.site import url_path
from webmcp_proxy.discovery.documents import Document, Merge, documents_of
from webmcp_proxy.executors.callers import Caller, caller_of
from webmcp_proxy.executors.errors import BrokenOff, ToolError
from webmcp_proxy.executors.fetching import Answer, Errand, Fetcher
from webmcp_proxy.proxy.added_headers import with_added_headers
from webmcp_proxy.proxy.exchange import exchange_of
from webmcp_proxy.proxy.failures import Failure

MAX_MERGE_BYTES = 1 << 20
MERGE_SECONDS = 10
# If the origin's address leads back to the proxy, a merge must not start another.
_LOOP_MARK = "webmcp-proxy-merge"
_NO_STORE = {"cache-control": "no-store"}

Chooser = Callable[[Scope], Awaitable[ASGIApp]]


async def origin_file(fetcher: Fetcher, paths: list[str], caller: Caller) -> tuple[Answer, Errand]:
    """The origin's answer for the first of some paths that is not a 404. Raises ToolError."""
    errand = Errand(caller, MERGE_SECONDS, headers={"cdn-loop": _LOOP_MARK})
    for path in paths:
        answer = await fetcher.fetch(url_path(path), errand, limit=MAX_MERGE_BYTES, accept="*/*")
        if answer.status != 404:
            break
    return answer, errand


class Discovery:
    def __init__(self, config: Config, fetcher: Fetcher, site: ASGIApp) -> None:
        """`site` answers as if we had no route at the path."""
        self._config, self._fetcher, self._site = config, fetcher, site

    def routes(self) -> dict[str, ASGIApp]:
        choosers: dict[str, Chooser] = {}
        for document in documents_of(self._config):
            if document.merge:
                choosers[document.path] = partial(self._merged, document, document.merge)
            elif document.name == "webmcp_landing":
                choosers |= self._landing(document)
            else:
                choosers[document.path] = partial(self._generated, document)
            choosers |= {a: partial(self._alias, document, a) for a in document.aliases}
        return {path: partial(self._answer, choose) for path, choose in choosers.items()}

    async def _answer(self, choose: Chooser, scope: Scope, receive: Receive, send: Send) -> None:
        exchange = exchange_of(scope)
        is_looping = _LOOP_MARK.encode() in exchange.headers.get(b"cdn-loop", b"")
        is_ours = exchange.method in ("GET", "HEAD") and not is_looping
        await (await choose(scope) if is_ours else self._site)(scope, receive, send)

    async def _generated(self, document: Document, _scope: Scope) -> ASGIApp:
        return Response(document.body, headers=document.headers_for(document.body))

    def _landing(self, document: Document) -> dict[str, Chooser]:
        async def page(scope: Scope) -> ASGIApp:
            if _wants_events(scope):
                return self._site
            response = await self._generated(document, scope)
            return with_added_headers(response, b"", self._config.origin_trial)

        async def add_slash(scope: Scope) -> ASGIApp:
            headers = _NO_STORE | {"vary": "accept", "location": url_path(document.path)}
            return self._site if _wants_events(scope) else Response(None, 308, headers)

        bare = document.path.removesuffix("/")
        is_free = bare and bare not in self._config.served.values()
        return ({bare: add_slash} if is_free else {}) | {document.path: page}

    async def _merged(self, document: Document, merge: Merge, scope: Scope) -> ASGIApp:
        caller = caller_of(scope, self._config)
        try:
            theirs, errand = await origin_file(self._fetcher, document.origin_paths, caller)
        except ToolError as error:
            return self._after_failure(error, scope)
        body = document.body if theirs.status == 404 else None
        if theirs.status == 200:
            body = merge(theirs)
        if body is None:
            return self._site
        headers = document.headers_for(body)
        if theirs.status == 200 and not errand.is_shareable:
            headers |= _NO_STORE
        return Response(body, headers=headers)

    def _after_failure(self, error: ToolError, scope: Scope) -> ASGIApp:
        """Our part alone would tell a crawler that the origin's rules are gone."""
        if error.code == "response_too_large":
            return self._site
        if error.code not in ("timeout", "internal"):
            return self._site_uncached
        status, headers = 504 if error.code == "timeout" else 502, _NO_STORE
        if isinstance(error, BrokenOff):
            status, headers = 503, _NO_STORE | {"retry-after": "60"}
        exchange_of(scope).failure = Failure(status, "merge", str(error))
        return PlainTextResponse("The site's own file could not be read.\n", status, headers)

    async def _site_uncached(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_uncached(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_NO_STORE)
            await send(message)

        await self._site(scope, receive, send_uncached)

    async def _alias(self, document: Document, alias: str, scope: Scope) -> ASGIApp:
        """Under a merge, a file that the origin has at the alias stays there."""
        headers = document.aliases[alias] | {"location": url_path(document.path)}
        if document.merge:
            try:
                theirs, _ = await origin_file(
                    self._fetcher, [alias], caller_of(scope, self._config)
                )
                if _is_a_file(theirs):
                    return self._site
                if theirs.status >= 429:
                    headers |= _NO_STORE
            except ToolError as error:
                if error.code not in ("timeout", "internal"):
                    return self._site
                headers |= _NO_STORE  # The file may be there once the origin is back.
        return Response(None, 301, headers)


def _is_a_file(answer: Answer) -> bool:
    """Many sites answer every unknown path with a page. A visitor may get what we are denied."""
    return answer.status in (401, 403) or (
        answer.status == 200 and answer.media_type != "text/html"
    )


def _wants_events(scope: Scope) -> bool:
    """An MCP client, looking for the origin's own server at the landing page's path."""
    return b"text/event-stream" in exchange_of(scope).headers.get(b"accept", b"").lower()
