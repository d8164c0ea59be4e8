"""Pages in Chromium as they are served: stamped and styled, but with none of their scripts.

A policy blocks the scripts. Switching JavaScript off would stop ours too, and show <noscript>.
"""

from typing import TYPE_CHECKING

from webmcp_proxy.authoring.browser.chromium import Tab
from webmcp_proxy.authoring.fetching import Fetcher
from webmcp_proxy.authoring.pages import Unavailable
from webmcp_proxy.authoring.stamped import StampedPage
from webmcp_proxy.page import splice
from webmcp_proxy.page.parse.parsing import page_encoding
from webmcp_proxy.urls import hostname_of, is_loopback, site_of

if TYPE_CHECKING:
    from playwright.sync_api import Route

_STYLES_ONLY = "default-src 'none'; style-src * data: 'unsafe-inline'"
_SITE_OF_A_FILE = "http://page.localhost"


class ScriptlessTab:
    def __init__(self, tab: Tab, fetcher: Fetcher) -> None:
        self._tab, self._fetcher = tab, fetcher
        self._page: StampedPage | None = None
        self._is_page_due = False
        self._stylesheets: dict[str, bytes] = {}
        tab.page.route("**/*", self._answer)

    def showing(self, page: StampedPage) -> Tab:
        if page is not self._page:
            self._page, self._is_page_due = page, True
            self._tab.open(_secure_site(page) + (page.source.context.target or "/"))
        return self._tab

    def _answer(self, route: "Route") -> None:
        page, request = self._page, route.request
        assert page
        site, secure_site = page.source.context.origin, _secure_site(page)
        if request.is_navigation_request():
            self._answer_with_page(route, page)
        elif site is None:
            route.abort()  # A saved page is cut off from the network.
        elif site_of(request.url) == secure_site:
            body = self._stylesheet(site + request.url.removeprefix(secure_site))
            route.fulfill(body=body, content_type="text/css")
        else:
            route.continue_()

    def _answer_with_page(self, route: "Route", page: StampedPage) -> None:
        if not self._is_page_due:
            return route.fulfill(status=204)  # The page stays, even if it refreshes to another.
        self._is_page_due = False
        source, policy = page.source, _STYLES_ONLY
        if _secure_site(page).startswith("https:"):
            policy += "; upgrade-insecure-requests"
        encoding = page_encoding(source.body, source.context.charset)
        text = splice(source.body, page.stamping.insertions).decode(encoding, "replace")
        headers = {"content-type": "text/html; charset=utf-8", "content-security-policy": policy}
        route.fulfill(body=text, headers=headers)

    def _stylesheet(self, url: str) -> bytes:
        """Fetched as the page was, with the same login and Host header."""
        if url not in self._stylesheets:
            try:
                sheet = self._fetcher.get(url)
                self._stylesheets[url] = b"" if sheet.is_error else sheet.body
            except Unavailable:
                self._stylesheets[url] = b""
        return self._stylesheets[url]


def _secure_site(page: StampedPage) -> str:
    """The site's address as the tab has it. Chromium has WebMCP only on https and loopback."""
    site = page.source.context.origin or _SITE_OF_A_FILE
    return site if is_loopback(hostname_of(site)) else site.replace("http:", "https:", 1)
