"""Pages in Chromium as they are served: stamped and styled, but with none of their scripts.

A policy blocks the scripts. Switching JavaScript off would stop ours too, and show <noscript>.
"""

from base64 import b64encode
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Any

from webmcp_proxy.authoring.browser.chromium import Tab, blank_tab
from webmcp_proxy.authoring.fetching import Fetcher
from webmcp_proxy.authoring.pages import Page, Unavailable
from webmcp_proxy.authoring.stamped import StampedPage
from webmcp_proxy.config import Config
from webmcp_proxy.page import splice
from webmcp_proxy.page.parse.parsing import page_encoding
from webmcp_proxy.urls import hostname_of, is_loopback, parse_url, site_of

if TYPE_CHECKING:
    from playwright.sync_api import Browser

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
        # Playwright's own routing switches the cache off, and each page would parse its CSS anew.
        self._tab.cdp.on("Fetch.requestPaused", lambda event: self._answer(event))
        self._tab.cdp.send("Fetch.enable")

    def showing(self, page: StampedPage) -> Tab:
        if page is not self._page:
            self._page, self._is_page_due = page, True
            # The site is reached only by the fetcher, and a saved page reaches nothing.
            is_online, own_host = page.source.is_fetched, hostname_of(_secure_site(page))
            self._tab.gate.allows = lambda host, _: (
                is_online and (host != own_host or is_loopback(host))
            )
            self._tab.open(_secure_site(page) + (page.source.context.target or "/"))
        return self._tab

    def _answer(self, event: dict[str, Any]) -> None:
        from playwright.sync_api import Error

        page, url, request = self._page, event["request"]["url"], {"requestId": event["requestId"]}
        assert page
        secure_site = _secure_site(page)
        if event["resourceType"] == "Document":
            reply = self._document(page)
        elif site_of(url) == secure_site and page.source.is_fetched:
            body = self._stylesheet(url.removeprefix(secure_site), page.source)
            reply = _reply(body, {"content-type": "text/css", "cache-control": "max-age=3600"})
        else:
            reply = None  # The gate decides about other hosts.
        with suppress(Error):  # The tab may have moved on.
            if reply:
                self._tab.cdp.send("Fetch.fulfillRequest", request | reply)
            else:
                self._tab.cdp.send("Fetch.continueRequest", request)

    def _document(self, page: StampedPage) -> dict[str, Any]:
        if not self._is_page_due:
            return {"responseCode": 204}  # The page stays, even if it refreshes to another.
        self._is_page_due = False
        source, policy = page.source, _STYLES_ONLY
        if _secure_site(page).startswith("https:"):
            policy += "; upgrade-insecure-requests"
        encoding = page_encoding(source.body, source.context.charset)
        text = splice(source.body, page.stamping.insertions).decode(encoding, "replace")
        headers = {"content-type": "text/html; charset=utf-8", "content-security-policy": policy}
        return _reply(text.encode(), headers)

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


def _reply(body: bytes, headers: dict[str, str]) -> dict[str, Any]:
    return {
        "responseCode": 200,
        "responseHeaders": [{"name": name, "value": value} for name, value in headers.items()],
        "body": b64encode(body).decode(),
    }


def _secure_site(page: StampedPage) -> str:
    """The site's address as the tab has it. Chromium has WebMCP only on https and loopback."""
    site = page.source.context.origin or _SITE_OF_A_FILE
    return site if is_loopback(hostname_of(site)) else site.replace("http:", "https:", 1)
