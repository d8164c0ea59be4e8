"""Serving the documents. If we cannot give a correct answer, the origin answers."""

from collections.abc import Awaitable, Callable
from functools import cached_property, partial

from starlette.datastructures import MutableHeaders
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from webmcp_proxy.config.site import url_path
from webmcp_proxy.discovery.documents import DiscoveryDocument, Merge, documents_of
from webmcp_proxy.executors.callers import Caller, caller_of
from webmcp_proxy.executors.site_reader import SiteAccess, SiteReader
from webmcp_proxy.fetch.errors import FetchError
from webmcp_proxy.fetch.replies import Reply
from webmcp_proxy.proxy.added_headers import with_added_headers
from webmcp_proxy.proxy.exchange import exchange_of
from webmcp_proxy.proxy.failures import Failure

MAX_MERGE_BYTES = 1 << 20
MERGE_SECONDS = 10
# If the origin's address leads back to the proxy, a merge must not start another.
_LOOP_MARK = "webmcp-proxy-merge"
# After these errors the origin answers, since a visitor may be able to read what we cannot.
_NOT_OURS_TO_READ = ("not_allowed", "too_large", "unreadable")
_NO_STORE = {"cache-control": "no-store"}

Chooser = Callable[[Scope], Awaitable[ASGIApp]]


async def origin_file(access: SiteAccess, paths: list[str], caller: Caller) -> tuple[Reply, bool]:
    """The origin's answer for the first of some paths that is not a 404, and whether other
    visitors may get it too. Raises FetchError."""
    with SiteReader(access, caller, MERGE_SECONDS, headers={"cdn-loop": _LOOP_MARK}) as reader:
        for path in paths:
            reply = await reader.get(url_path(path), limit=MAX_MERGE_BYTES, accept="*/*")
            if reply.status != 404:
                break
    return reply, reader.shareable_seconds > 0


class Discovery:
    def __init__(self, access: SiteAccess, site: ASGIApp) -> None:
        """`site` answers as if we had no route at the path."""
        self._config, self._access, self._site = access.config, access, site

    def routes(self) -> dict[str, ASGIApp]:
        config, choosers = self._config, dict[str, Chooser]()
        if landing := config.served.get("webmcp_landing"):
            choosers[landing.removesuffix("/") or "/"] = self._add_slash
        for name, path in config.served.items():
            choosers[path] = partial(self._document, name)
            choosers |= {a: partial(self._alias, name, a) for a in config.aliases_of(name)}
        return {path: partial(self._answer, choose) for path, choose in choosers.items()}

    @cached_property
    def _documents(self) -> dict[str, DiscoveryDocument]:
        """The documents are built at the first request, so that an idle site costs little."""
        return {document.name: document for document in documents_of(self._config)}

    async def _answer(self, choose: Chooser, scope: Scope, receive: Receive, send: Send) -> None:
        exchange = exchange_of(scope)
        is_looping = _LOOP_MARK.encode() in exchange.headers.get(b"cdn-loop", b"")
        is_ours = exchange.method in ("GET", "HEAD") and not is_looping
        await (await choose(scope) if is_ours else self._site)(scope, receive, send)

    async def _document(self, name: str, scope: Scope) -> ASGIApp:
        document = self._documents[name]
        if document.merge:
            return await self._merged(document, document.merge, scope)
        response = _response(document.body, document.headers_for(document.body), scope)
        if name != "webmcp_landing":
            return response
        if _wants_events(scope):
            return self._site
        return with_added_headers(response, b"", self._config.origin_trial)

    async def _add_slash(self, scope: Scope) -> ASGIApp:
        landing = url_path(self._config.served["webmcp_landing"])
        headers = _NO_STORE | {"vary": "accept", "location": landing}
        return self._site if _wants_events(scope) else Response(None, 308, headers)

    async def _merged(self, document: DiscoveryDocument, merge: Merge, scope: Scope) -> ASGIApp:
        caller = caller_of(scope, self._config)
        try:
            theirs, is_shareable = await origin_file(self._access, document.origin_paths, caller)
        except FetchError as error:
            return self._after_failure(error, scope)
        body = document.body if theirs.status == 404 else None
        if theirs.status == 200:
            body = merge(theirs)
        if body is None:
            return self._site
        headers = document.headers_for(body)
        if theirs.status == 200 and not is_shareable:
            headers |= _NO_STORE
        return _response(body, headers, scope)

    def _after_failure(self, error: FetchError, scope: Scope) -> ASGIApp:
        """Never serve our part alone: a crawler would take the origin's rules to be gone."""
        if error.kind == "too_large":
            return self._site
        if error.kind in _NOT_OURS_TO_READ:
            return self._site_uncached
        status, headers = 504 if error.kind == "timeout" else 502, _NO_STORE
        if error.kind in ("broken_off", "busy"):
            status, headers = 503, _NO_STORE | {"retry-after": "60"}
        exchange_of(scope).failure = Failure(status, "merge", str(error))
        return PlainTextResponse("The site's own file could not be read.\n", status, headers)

    async def _site_uncached(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_uncached(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_NO_STORE)
            await send(message)

        await self._site(scope, receive, send_uncached)

    async def _alias(self, name: str, alias: str, scope: Scope) -> ASGIApp:
        """Under a merge, a file that the origin has at the alias stays there."""
        document = self._documents[name]
        headers = document.aliases[alias] | {"location": url_path(document.path)}
        if document.merge:
            try:
                theirs, _ = await origin_file(self._access, [alias], caller_of(scope, self._config))
                if _is_a_file(theirs):
                    return self._site
                if theirs.status >= 429:
                    headers |= _NO_STORE
            except FetchError as error:
                if error.kind in _NOT_OURS_TO_READ:
                    return self._site
                headers |= _NO_STORE  # The file may be there once the origin is back.
        return Response(None, 301, headers)


def _response(body: bytes, headers: dict[str, str], scope: Scope) -> Response:
    """Answer 304 for a weak ETag too, since a front server that compresses makes ours weak."""
    known = exchange_of(scope).headers.get(b"if-none-match", b"").decode("latin-1")
    if known.strip() == "*" or ("etag" in headers and headers["etag"] in known):
        return Response(None, 304, {k: v for k, v in headers.items() if k != "content-type"})
    return Response(body, headers=headers)


def _is_a_file(reply: Reply) -> bool:
    """True if the origin has a file here, even a denied one. HTML is its catch-all page."""
    return reply.status in (401, 403) or (reply.status == 200 and reply.media_type != "text/html")


def _wants_events(scope: Scope) -> bool:
    """True for an MCP client, which looks for the origin's own server at the landing path."""
    return b"text/event-stream" in exchange_of(scope).headers.get(b"accept", b"").lower()
