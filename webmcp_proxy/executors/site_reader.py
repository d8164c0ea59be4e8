"""Requests for tools and merged documents. They carry no cookies, and go only to allowed sites."""

import asyncio
import logging
import math
import posixpath
import re
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Self
from urllib.parse import unquote

import httpx
from starlette.types import ASGIApp

from webmcp_proxy.config import Config
from webmcp_proxy.config.globs import PathSet
from webmcp_proxy.config.templates import fully_decoded
from webmcp_proxy.executors.budgets import HELD_BODIES
from webmcp_proxy.executors.callers import Caller
from webmcp_proxy.fetch.connections import Connections
from webmcp_proxy.fetch.errors import FetchError
from webmcp_proxy.fetch.freshness import shareable_seconds
from webmcp_proxy.fetch.in_process import ask_app
from webmcp_proxy.fetch.replies import Reply
from webmcp_proxy.fetch.requests import open_url
from webmcp_proxy.urls import name_of, pathname_of, site_of

log = logging.getLogger("webmcp_proxy")

_SCRIPT_END = re.compile(r"\.[a-z]\w*(?=/)")  # /login.php/anything runs /login.php.


class SiteAccess:
    """Where one config's requests may go, and how they get there."""

    def __init__(self, config: Config, connections: Connections, app: ASGIApp | None) -> None:
        """`app`, if given, stands in for the origin."""
        self.config, self.connections, self.app = config, connections, app
        self._excluded = PathSet(glob.lower() for glob in config.injection.exclude_paths)

    def is_own(self, url: str, caller: Caller) -> bool:
        """True if the URL is the site's own. Its request then goes to the origin, not its host."""
        if url.startswith(f"{caller.site}/"):  # This common case needs no slow parsing.
            return caller.site not in self.config.other_origins
        name = name_of(site := site_of(url))
        is_named = name in self.config.site_names or name == name_of(caller.site)
        is_web = site.startswith(("http:", "https:"))
        return is_named and is_web and site not in self.config.other_origins

    def is_excluded(self, path: str) -> bool:
        """True if the path is excluded, in any of the ways that an origin might read it."""
        plain = re.sub(";[^/]*", "", fully_decoded(path)).lower()
        plain = posixpath.normpath("/" + plain.lstrip("/"))
        scripts = (plain[: found.end()] for found in islice(_SCRIPT_END.finditer(plain), 8))
        spellings = (unquote(path).lower(), plain, *scripts)
        return any(spelling in self._excluded for spelling in spellings)


@dataclass(slots=True)
class SiteReader:
    """Makes one call's requests. Their bodies count against HELD_BODIES until `with` ends."""

    access: SiteAccess
    caller: Caller
    seconds: float
    refuses_excluded_paths: bool = False
    most_redirects: int = 5
    headers: dict[str, str] = field(default_factory=dict)
    shareable_seconds: float = math.inf  # How long what it read may be given to other callers.
    may_have_acted: bool = False  # A request has left, and was not plainly refused.
    deadline: float = field(init=False)
    _held: int = 0

    def __enter__(self) -> Self:
        self.deadline = asyncio.get_running_loop().time() + self.seconds
        return self

    def __exit__(self, *_: object) -> None:
        HELD_BODIES.release(self.access.connections, self._held)

    async def get(
        self,
        url: str,
        *,
        limit: int,
        accept: str | None = None,
        json_body: bytes | None = None,
        check_headers: Callable[[Reply], None] | None = None,
    ) -> Reply:
        """Fetch a URL. Only a 2xx's body is read, after `check_headers`. Raises FetchError."""
        async with self.open(url, limit=limit, accept=accept, json_body=json_body) as reply:
            if reply.is_success:
                if check_headers:
                    check_headers(reply)
                async with aclosing(reply.pieces(limit)) as pieces:
                    reply.body = b"".join([self._hold(piece) async for piece in pieces])
            return reply

    @asynccontextmanager
    async def open(
        self, url: str, *, limit: int, accept: str | None = None, json_body: bytes | None = None
    ) -> AsyncIterator[Reply]:
        """GET a URL or a path, or POST to it."""
        address = self.caller.site + url if url.startswith("/") else url
        try:
            async with open_url(
                address,
                partial(self._send, accept, limit),
                deadline=self.deadline,
                most_redirects=self.most_redirects,
                json_body=json_body,
            ) as reply:
                reply.url = self._as_public(reply.url)
                yield reply
        except FetchError as error:
            if error.kind == "timeout":
                message = f"the site did not answer within {self.seconds:g} s"
                raise FetchError("timeout", message) from None
            if error.kind in ("unreachable", "lost"):
                log.warning("a request to %s failed: %s", site_of(address), error.detail)
            raise

    async def _send(
        self, accept: str | None, limit: int, request: httpx.Request, redirect: Reply | None
    ) -> httpx.Response:
        access, caller, url = self.access, self.caller, request.url
        is_own = self._check_allowed(str(url), "a redirect" if redirect else "the URL")
        added = {"accept": accept, "x-forwarded-for": caller.address, **self.headers}
        if is_own:
            added |= {"x-forwarded-host": url.netloc.decode(), "x-forwarded-proto": url.scheme}
        request.headers.update({k.encode(): v.encode("latin-1") for k, v in added.items() if v})
        before, self.may_have_acted = self.may_have_acted, True
        try:
            if is_own and access.app:
                response = await ask_app(
                    access.app, request, caller.address, caller.app_scope, limit, self._hold
                )
            else:
                origin = access.config.origin if is_own else None
                response = await access.connections.send(request, origin, self.deadline)
        except httpx.ConnectError:
            self.may_have_acted = before
            raise
        self.may_have_acted = bool(redirect) or not response.is_client_error
        self.shareable_seconds = min(self.shareable_seconds, shareable_seconds(response.headers))
        return response

    def _check_allowed(self, url: str, source: str) -> bool:
        """Whether the URL is the site's own. Raises FetchError if it must not be fetched."""
        is_own = self.access.is_own(url, self.caller)
        if not is_own and site_of(url) not in self.access.config.other_origins:
            raise FetchError("not_allowed", f"{source} leads to a site that is not allowed")
        # This holds for other allowed sites too, as one is often this site under a second name.
        if self.refuses_excluded_paths and self.access.is_excluded(pathname_of(url)):
            raise FetchError("not_allowed", f"{source} leads to a path that is closed to tools")
        return is_own

    def _as_public(self, url: str) -> str:
        """Rewrite a URL of the origin to the address under which the caller reaches the site."""
        if url.startswith(f"{self.caller.site}/"):
            return url
        site, public = site_of(url), self.access.config.site
        if (public and site == public.base_url) or not self.access.is_own(url, self.caller):
            return url
        return self.caller.site + url.removeprefix(site)

    def _hold(self, piece: bytes) -> bytes:
        HELD_BODIES.claim(self.access.connections, len(piece), self._held)
        self._held += len(piece)
        return piece
