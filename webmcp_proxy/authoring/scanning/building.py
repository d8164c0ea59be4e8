"""Pages that scripts build: telling one, and reading it as Chromium shows it."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING

from selectolax.lexbor import LexborHTMLParser

from webmcp_proxy.authoring.browser.built_page import as_built
from webmcp_proxy.authoring.pages import Page
from webmcp_proxy.config import Config, Origin
from webmcp_proxy.page.text import short_text

if TYPE_CHECKING:
    from webmcp_proxy.authoring.browser.chromium import Tab

_EMPTY_ROOT = ":is(#root, #app, #__next, #__nuxt, #___gatsby, app-root, [data-reactroot]):empty"
_EMBEDS = ".hs-form-frame, .hbspt-form, .klaviyo-form, [id^=mktoForm]:empty, [data-tf-widget]"
_FEW_WORDS = 20  # Characters.


def looks_built_by_script(tree: LexborHTMLParser) -> bool:
    if tree.body is None or not tree.css_first("script"):
        return False
    is_blank = len(short_text(tree.body, _FEW_WORDS)) < _FEW_WORDS and not tree.css_first("form")
    return is_blank or bool(tree.css_first(f"{_EMPTY_ROOT}, {_EMBEDS}"))


@contextmanager
def builder(config: Config) -> Iterator[Callable[[Page], Page]]:
    """Gives a function from a page as served to the page as built."""
    from webmcp_proxy.authoring.browser.chromium import chromium, tab_at
    from webmcp_proxy.authoring.browser.hosting import Hosting

    with ExitStack() as stack:
        browser = stack.enter_context(chromium())
        hostings: dict[str | None, Hosting] = {}

        def build(page: Page) -> Page:
            if page.skipped == "not-html" or not re.search(rb"(?i)<(script|style|link)", page.body):
                return page
            site = page.context.origin
            if site not in hostings:
                hostings[site] = stack.enter_context(Hosting(_without_rules(config, site)))
            hosted = hostings[site].of(page)
            with tab_at(browser, hosted, page.name) as tab:
                markup = tab.snapshot()
                markup = _with_openers(tab) or markup
            return as_built(page, hosted.to_site(markup), config)

        yield build


def _with_openers(tab: "Tab") -> bytes | None:
    """The page with a mark on each button that shows a form, if it has any."""
    from playwright.sync_api import Error

    tab.gate.shut()  # Whatever a button does from here on, the site hears nothing.
    with suppress(Error):  # One of them may leave the page.
        if tab.evaluate_with("openers.js", "return markOpeners()"):
            return tab.snapshot()
    return None


def _without_rules(config: Config, site: str | None) -> Config:
    """With an origin, the browser gets the site at a local name, which needs no https."""
    is_origin = site is None or (config.origin and config.origin.base_url == site)
    origin = config.origin if is_origin else Origin(base_url=site or "")
    return config.model_copy(update={"forms": (), "tools": (), "origin": origin})
