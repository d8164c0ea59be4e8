"""Fetching pages as a first-time visitor would get them from the origin."""

import time
from collections.abc import Callable
from typing import Self

import httpx

from webmcp_proxy.authoring.pages import Page, Unavailable
from webmcp_proxy.config import Config
from webmcp_proxy.fetch.connections import USER_AGENT, OriginTransport, describe, site_of
from webmcp_proxy.page import PageContext
from webmcp_proxy.proxy.headers import charset, index, lowered
from webmcp_proxy.proxy.rewrite.eligibility import why_not_a_page
from webmcp_proxy.proxy.rewrite.page_context import policies_of

_TIMEOUT = 30
_MOST_REDIRECTS = 10


class NotFollowed(Unavailable):
    """A redirect led where the caller would not go."""


class _Transport(OriginTransport):
    public_site: str | None = None  # An address under which the origin knows itself.

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        if self._origin and site_of(request.url) == self.public_site:
            # Asked as the proxy would ask. Going there would read what a running proxy stamped.
            headers = {**request.headers, "x-forwarded-proto": request.url.scheme}
            headers["host"] = self._origin.fixed_host or headers["host"]
            url = httpx.URL(self._origin.dial_url).copy_with(raw_path=request.url.raw_path)
            extensions = {
                **request.extensions,
                "sni_hostname": httpx.URL(self._origin.base_url).host,
            }
            as_visitor = httpx.Request("GET", url, headers=headers, extensions=extensions)
            return self._to_origin.handle_request(as_visitor)
        # Browsers know that NAME.localhost is this machine. Most resolvers do not.
        origin = self._origin
        has_address = origin and origin.connect_to and site_of(request.url) == origin.base_url
        if (
            request.url.scheme == "http"
            and request.url.host.endswith(".localhost")
            and not has_address
        ):
            url = request.url.copy_with(host="127.0.0.1")
            request = httpx.Request(request.method, url, headers=request.headers)
        return super().handle_request(request)


class Fetcher:
    """Sends only GETs. It may be used from several threads."""

    def __init__(self, config: Config, cookie: bytes | None = None) -> None:
        """`cookie` is sent with every request, so the caller must not follow to other sites."""
        self._limit = config.injection.max_page_bytes
        self._timeout = config.origin.read_timeout if config.origin else _TIMEOUT
        self._headers = {b"cookie": cookie} if cookie else {}
        self._origin, self._transport = config.origin, _Transport(config.origin)
        self._logins: dict[str, tuple[str, str]] = {}
        # Other names of the origin's site. A redirect to one is followed at the origin.
        self.public_names = {config.origin.fixed_host} if config.origin else set()
        self.public_names |= {config.site.base_url.partition("//")[2]} if config.site else set()
        self.public_names -= {None, config.origin and config.origin.authority}
        self._client = httpx.Client(
            transport=self._transport,
            headers={"user-agent": USER_AGENT, "accept": "text/html,*/*;q=0.8"},
            timeout=self._timeout,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def get(
        self, url: str, *, follow: Callable[[str], bool] | None = None, only_html: bool = False
    ) -> Page:
        """`follow` judges each redirect. With `only_html`, any other body is left unread."""
        location = url
        try:
            for _ in range(_MOST_REDIRECTS):
                login = self._login_for(httpx.URL(location))
                with self._client.stream(
                    "GET", location, headers=self._headers, auth=login
                ) as response:
                    if response.next_request is None:
                        return self._read(response, only_html)
                location = str(response.next_request.url.copy_with(fragment=None))
                if follow and not follow(location):
                    raise NotFollowed(url, f"redirects to {location}")
                self._note_redirect(response.url, httpx.URL(location))
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            hop = "" if location == url else f"redirects to {location}: "
            raise Unavailable(url, hop + describe(error)) from None
        raise Unavailable(url, "redirects without end")

    def _login_for(self, url: httpx.URL) -> tuple[str, str] | None:
        """The user and password in one URL hold for all of its site."""
        if url.userinfo:
            self._logins[site_of(url)] = (url.username, url.password)
        return self._logins.get(site_of(url))

    def _note_redirect(self, source: httpx.URL, target: httpx.URL) -> None:
        origin = self._origin
        if source == target:
            self._transport.public_site = None  # That address is another server's after all.
        elif origin and site_of(source) == origin.base_url != site_of(target):
            # An origin that sees visitors' Host sends us to the same page at its public address.
            is_same_page = source.path.rstrip("/") == target.path.rstrip("/")
            is_public = is_same_page and source.query == target.query and not origin.fixed_host
            if is_public or target.netloc.decode() in self.public_names:
                self._transport.public_site = site_of(target)

    def _read(self, response: httpx.Response, only_html: bool) -> Page:
        site, target = site_of(response.url), response.url.raw_path.decode()
        url = site + target
        headers = index(lowered(response.headers.raw))
        skipped, body = why_not_a_page(headers), bytearray()
        deadline = time.monotonic() + 2 * self._timeout
        for chunk in () if only_html and skipped == "not-html" else response.iter_bytes():
            body += chunk
            if len(body) > self._limit:
                reason = f"is larger than injection.max_page_bytes ({self._limit})"
                raise Unavailable(url, reason)
            if time.monotonic() > deadline:
                raise Unavailable(url, "no whole answer in time")
        visit = PageContext(
            target=target,
            charset=charset(headers.get(b"content-type", b"")),
            status=response.status_code,
            origin=site,
            policies=policies_of(headers),
        )
        return Page(url, bytes(body), visit, headers, skipped)
