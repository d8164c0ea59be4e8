"""Fetching pages as a first-time visitor would get them from the origin."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing
from typing import Any, Self

import httpx
from anyio.from_thread import start_blocking_portal

from webmcp_proxy.authoring.pages import Page, Unavailable
from webmcp_proxy.config import Config
from webmcp_proxy.fetch.connections import Connections
from webmcp_proxy.fetch.errors import FetchError
from webmcp_proxy.fetch.replies import Reply
from webmcp_proxy.fetch.requests import open_url
from webmcp_proxy.page import PageContext
from webmcp_proxy.proxy.headers import charset
from webmcp_proxy.proxy.rewrite.eligibility import why_not_a_page
from webmcp_proxy.proxy.rewrite.page_context import policies_of
from webmcp_proxy.urls import name_of, site_of

_TIMEOUT = 60
_MOST_REDIRECTS = 10

Follow = Callable[[str], bool]


class Fetcher:
    """Sends only GETs. Within its `with` block it may be used from several threads."""

    def __init__(self, config: Config, cookie: str = "") -> None:
        """`cookie` is a person's login. It goes only to the site of the first URL asked for."""
        self._cookie, self._cookie_site = cookie, ""
        self._renewed_cookies = httpx.Cookies()  # Apart, since a jar ignores ports and schemes.
        self._ignore_no_transform = config.injection.ignore_no_transform
        self._origin, self._limit = config.origin, config.injection.max_page_bytes
        self._connections, self._cookies = Connections(), httpx.Cookies()
        self._logins: dict[str, httpx.BasicAuth] = {}
        self._public_site: str | None = None  # An address under which the origin knows itself.
        self.site_names = set(config.site_names)  # A redirect to one is followed at the origin.

    def __enter__(self) -> Self:
        self._portal = start_blocking_portal()
        self._loop = self._portal.__enter__()
        return self

    def __exit__(self, *error: Any) -> None:
        self._loop.call(self._connections.close)
        self._portal.__exit__(*error)  # After an error or Ctrl-C, it ends what is under way.

    def get(
        self,
        url: str,
        *,
        follow: Follow | None = None,
        only_html: bool = False,
        limit: int | None = None,
    ) -> Page:
        """`follow` judges each redirect. With `only_html`, any other body is left unread."""
        if self._cookie and not self._cookie_site:
            self._cookie_site = site_of(url)
        return self._loop.call(self._get, url, follow, only_html, limit)

    def is_logged_in_at(self, site: str) -> bool:
        """The cookie follows a move to https, and to the public address of the same origin."""
        own = self._cookie_site
        if origin := self._origin:
            is_private = bool(own) and origin.connect_to == name_of(own)
            if (origin.base_url == own and site == self._public_site) or (
                is_private and site == origin.base_url
            ):
                return True
        return bool(own) and site in (own, own.replace("http:", "https:", 1))

    async def _get(
        self, url: str, follow: Follow | None, only_html: bool, limit: int | None
    ) -> Page:
        seconds = self._origin.read_timeout if self._origin else _TIMEOUT
        deadline, led_to = asyncio.get_running_loop().time() + seconds, ""

        async def send(request: httpx.Request, redirect: Reply | None) -> httpx.Response:
            nonlocal led_to
            if redirect:
                led_to = f"redirects to {request.url}"
                if follow and not follow(str(request.url)):
                    raise Unavailable(url, led_to)
                self._note_redirect(redirect.url, str(request.url))
            return await self._send(request, deadline)

        try:
            async with open_url(
                url, send, deadline=deadline, most_redirects=_MOST_REDIRECTS
            ) as reply:
                skipped = why_not_a_page(reply.headers, self._ignore_no_transform)
                if skipped != "unknown-coding" and not (only_html and skipped == "not-html"):
                    async with aclosing(reply.pieces(limit or self._limit)) as pieces:
                        reply.body = b"".join([piece async for piece in pieces])
                return _as_page(reply, skipped, self._current_cookie(reply.url))
        except FetchError as error:
            reason = error.detail
            if error.kind == "too_large" and not limit:
                reason = f"is larger than injection.max_page_bytes ({self._limit})"
            is_hop_known = led_to and error.kind != "bad_redirect"
            raise Unavailable(url, f"{led_to}: {reason}" if is_hop_known else reason) from None

    async def _send(self, request: httpx.Request, deadline: float) -> httpx.Response:
        url, origin = request.url, self._origin
        site = site_of(str(url))
        request.headers["accept"] = "text/html,*/*;q=0.8"
        is_logged_in = self.is_logged_in_at(site)
        jar = self._renewed_cookies if is_logged_in else self._cookies
        if is_logged_in:
            request.headers["cookie"] = self._current_cookie(str(url))
        else:
            jar.set_cookie_header(request)
        if url.userinfo:  # The user and password in one URL hold for all of its site.
            self._logins[site] = httpx.BasicAuth(url.username, url.password)
        if login := self._logins.get(site):
            request = next(login.auth_flow(request))
        if site == self._public_site:
            # Asked as the proxy would ask. Going there would read what a running proxy stamped.
            request.headers["x-forwarded-proto"] = url.scheme
        elif origin and site != origin.base_url:
            origin = None
        response = await self._connections.send(request, origin, deadline)
        response.request = request
        jar.extract_cookies(response)
        return response

    def _current_cookie(self, url: str) -> str:
        """The given cookies, but with any newer value that the site has set since."""
        if not self.is_logged_in_at(site_of(url)):
            return ""
        request = httpx.Request("GET", url)
        self._renewed_cookies.set_cookie_header(request)
        both = f"{self._cookie};{request.headers.get('cookie', '')}"
        pairs = filter(None, map(str.strip, both.split(";")))
        return "; ".join({pair.partition("=")[0]: pair for pair in pairs}.values())

    def _note_redirect(self, source: str, target: str) -> None:
        origin, site = self._origin, site_of(target)
        if source == target:
            self._public_site = None  # That address is another server's after all.
        elif origin and site_of(source) == origin.base_url != site:
            # An origin that sees visitors' Host sends us to the same page at its public address.
            is_public = _page_in(source) == _page_in(target) and not origin.fixed_host
            if is_public or name_of(site) in self.site_names:
                self._public_site = site


def _page_in(url: str) -> tuple[str, str]:
    path, _, query = url.removeprefix(site_of(url)).partition("?")
    return path.rstrip("/"), query


def _as_page(reply: Reply, skipped: str | None, cookie: str) -> Page:
    site = site_of(reply.url)
    context = PageContext(
        target=reply.url.removeprefix(site),
        charset=charset(reply.headers.get(b"content-type", b"")),
        status=reply.status,
        origin=site,
        policies=policies_of(reply.headers),
    )
    return Page(reply.url, reply.body, context, reply.headers, skipped, cookie=cookie)
