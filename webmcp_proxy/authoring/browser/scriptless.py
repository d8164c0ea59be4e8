"""Pages in Chromium as they are served: stamped and styled, but with none of their scripts.

A policy blocks the scripts. Switching JavaScript off would stop ours too, and show <noscript>.
"""

from contextlib import ExitStack
from typing import TYPE_CHECKING

from webmcp_proxy.authoring.browser.chromium import Tab, blank_tab
from webmcp_proxy.authoring.fetching import Fetcher
from webmcp_proxy.authoring.pages import Page, Unavailable
from webmcp_proxy.authoring.stamped import StampedPage
from webmcp_proxy.config import Config
from webmcp_proxy.page import splice
from webmcp_proxy.page.parse.parsing import page_encoding
from webmcp_proxy.urls import hostname_of, is_loopback, parse_url, site_of

if TYPE_CHECKING:
    from playwright.sync_api import Browser, Route

_STYLES_ONLY = "default-src 'none'; style-src * data: 'unsafe-inline'"
_SITE_OF_A_FILE = "http://page.localhost"


class ScriptlessTab(ExitStack):
    def __init__(self, browser: "Browser", config: Config) -> None:
        super().__init__()
        self._tab, self._config = self.enter_context(blank_tab(browser)), config
        self._fetchers: dict[str, Fetcher] = {}
        self._page: StampedPage | None = None
        self._is_page_due = False
        self._stylesheets: dict[str, bytes] = {}
        self._tab.page.route("**/*", self._answer)

    def showing(self, page: StampedPage) -> Tab:
        if page is not self._page:
            self._page, self._is_page_due = page, True
            self._tab.open(_secure_site(page) + (page.source.context.target or "/"))
        return self._tab

    def _answer(self, route: "Route") -> None:
        page, request = self._page, route.request
        assert page
        secure_site = _secure_site(page)
        if request.is_navigation_request():
            self._answer_with_page(route, page)
        elif not page.source.is_fetched:
            route.abort()  # A saved page is cut off from the network.
        elif site_of(request.url) == secure_site:
            body = self._stylesheet(request.url.removeprefix(secure_site), page.source)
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

    def _stylesheet(self, target: str, page: Page) -> bytes:
        """Fetched as the page was, with the same login and Host header. Empty if it fails."""
        site = page.context.origin or ""
        if site not in self._fetchers:
            self._fetchers[site] = self.enter_context(Fetcher(self._config, page.cookie))
        # The page's URL may hold a user and password. The dot keeps "//a" from naming a host.
        url = parse_url(f"/.{target}", page.name)
        assert url
        if url.href not in self._stylesheets:
            try:
                sheet = self._fetchers[site].get(url.href)
                self._stylesheets[url.href] = b"" if sheet.is_error else sheet.body
            except Unavailable:
                self._stylesheets[url.href] = b""
        return self._stylesheets[url.href]


def _secure_site(page: StampedPage) -> str:
    """The site's address as the tab has it. Chromium has WebMCP only on https and loopback."""
    site = page.source.context.origin or _SITE_OF_A_FILE
    return site if is_loopback(hostname_of(site)) else site.replace("http:", "https:", 1)
