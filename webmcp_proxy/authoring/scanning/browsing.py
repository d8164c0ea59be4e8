"""What `scan` does in Chromium: it lets a page's scripts run, and tries each proposed rule."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from webmcp_proxy.authoring.browser import NoBrowser
from webmcp_proxy.authoring.browser.chromium import blank_tab, chromium, failures_of
from webmcp_proxy.authoring.browser.explaining import Explainer
from webmcp_proxy.authoring.browser.hosting import Hosting
from webmcp_proxy.authoring.fetching import Fetcher
from webmcp_proxy.authoring.pages import Page, Unavailable
from webmcp_proxy.authoring.scanning.open_pages import LivePage, StillPage
from webmcp_proxy.authoring.scanning.proving import Keys, Proof, proof_on
from webmcp_proxy.authoring.scanning.sightings import Sighting
from webmcp_proxy.authoring.scanning.templates import Templates
from webmcp_proxy.authoring.stamped import StampedPage
from webmcp_proxy.config import Config, Origin
from webmcp_proxy.urls import name_of

if TYPE_CHECKING:
    from playwright.sync_api import Browser

_HAS_SCRIPTS_OR_FIELDS = re.compile(rb"<(script|input|select|textarea|button)", re.IGNORECASE)
_QUIET = 300  # Milliseconds without a change, after which a page counts as complete.


class ScanBrowser(ExitStack):
    """Chromium starts when it is first needed. If it cannot, pages are read as they are served."""

    def __init__(
        self, config: Config, fetcher: Fetcher, say: Callable[[str], None], choice: bool | None
    ) -> None:
        """If `choice` is True, its absence is NoBrowser, and a saved page's scripts run too.

        If it is False, Chromium is not used.
        """
        super().__init__()
        self._config, self._fetcher, self._say = config, fetcher, say
        self._is_required, self._is_declined = choice is True, choice is False
        self._hostings: dict[str | None, Hosting] = {}
        self._tabs = self.enter_context(ExitStack())
        self._live: LivePage | None = None
        self._templates = Templates()

    def build(self, page: Page) -> Page:
        """The page as its scripts and stylesheets leave it."""
        if not self._runs_scripts_of(page):
            return page
        if page.is_fetched and (example := self._templates.example_for(page)):
            return replace(page, example=example)
        try:
            with self._showing(page, _QUIET if b"<script" in page.body.lower() else 0) as live:
                return live.as_built()
        except Unavailable as error:
            self._say(f"{error}; it is read as it was served")
            return page

    def prove(self, forms: list[Sighting], selector: str, draft: Keys) -> Proof | None:
        source = forms[0].source
        with suppress(Unavailable):
            if source.as_served is not None:
                with self._showing(self._reloaded(source), _QUIET) as live:
                    live.wait_for(selector)
                    return proof_on(live, forms, selector, draft)
            if forms[0].needs_the_script and self._browser:
                saved = StillPage(self._explainer, StampedPage(source, Config()))
                return proof_on(saved, forms, selector, draft)
        return None

    def _runs_scripts_of(self, page: Page) -> bool:
        is_wanted = (page.is_fetched or self._is_required) and page.skipped != "not-html"
        return bool(is_wanted and _HAS_SCRIPTS_OR_FIELDS.search(page.body) and self._browser)

    def _reloaded(self, built: Page) -> Page:
        """Fetching it again shows which names and ids are new each time."""
        served = replace(built, body=built.as_served or b"", as_served=None)
        again = self._fetcher.get(built.name) if built.is_fetched else served
        return again if again.name == built.name else served

    @cached_property
    def _browser(self) -> "Browser | None":
        if self._is_declined:
            return None
        try:
            browser = self.enter_context(chromium())
            self.callback(self._tabs.close)
            with blank_tab(browser):
                return browser
        except NoBrowser as error:
            if self._is_required:
                raise
            self._say(f"Rules are proposed from markup alone, and are not tried: {error}.")
            return None

    @cached_property
    def _explainer(self) -> Explainer:
        return self.enter_context(Explainer(Config(), self._browser))

    @contextmanager
    def _showing(self, page: Page, quiet: int) -> Iterator[LivePage]:
        """One tab serves for many pages, so that the site's scripts and styles stay cached."""
        assert self._browser
        site = page.context.origin
        if site not in self._hostings:
            self._hostings[site] = self.enter_context(Hosting(_without_rules(self._config, site)))
        hosted = self._hostings[site].saved(page, online=page.is_fetched)
        live, self._live = self._live, None
        with failures_of(page.name):
            if live is None or not live.can_show(hosted):
                self._tabs.close()
                live = LivePage(self._tabs.enter_context(blank_tab(self._browser)))
            live.show(page, hosted, quiet)
            yield live
        self._live = live


def _without_rules(config: Config, site: str | None) -> Config:
    """With an origin, the browser gets the site at a local name, which needs no https."""
    is_origin = site is None or (config.origin and name_of(config.origin.base_url) == name_of(site))
    return Config(origin=config.origin if is_origin else Origin(base_url=site or ""))
