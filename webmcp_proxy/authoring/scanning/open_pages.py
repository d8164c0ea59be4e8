"""A page in Chromium, on which `scan` can try a rule."""

import json
from typing import TYPE_CHECKING

from selectolax.lexbor import LexborHTMLParser

from webmcp_proxy.authoring.browser.built_page import as_built
from webmcp_proxy.authoring.browser.chromium import Tab
from webmcp_proxy.authoring.browser.explaining import Explainer, explain_in
from webmcp_proxy.authoring.browser.explanation import Explanation
from webmcp_proxy.authoring.browser.hosting import Hosted
from webmcp_proxy.authoring.pages import Page, Unavailable
from webmcp_proxy.authoring.scanning.openers import Openers
from webmcp_proxy.authoring.stamped import StampedPage
from webmcp_proxy.browser.settings import rule_settings
from webmcp_proxy.config import Config, FormRule
from webmcp_proxy.urls import site_of

if TYPE_CHECKING:
    from playwright.sync_api import Request

_BUILDING_REQUESTS = ("script", "stylesheet", "xhr", "fetch")
_LONGEST_FADE = 1.5  # Seconds.
_LONGEST_WAIT = 4  # Seconds. A page may poll for ever.


class StillPage:
    """A page whose scripts do not run."""

    runs_scripts = False

    def __init__(self, explainer: Explainer, page: StampedPage) -> None:
        self._explainer, self._page = explainer, page

    def explain(self, rule: FormRule) -> Explanation:
        return self._explainer.explain(self._page, rule)

    def find_opener(self, rule: FormRule) -> str | None:
        return None


class LivePage:
    """A tab in which the site's scripts run."""

    runs_scripts = True
    _source: Page
    _hosted: Hosted

    def __init__(self, tab: Tab) -> None:
        self._tab, self._is_cut_off = tab, False
        self._loading: set[Request] = set()
        self._endless: set[str] = set()  # Addresses whose requests have outlasted the wait.
        tab.page.on("request", self._note_request)
        tab.page.on("requestfinished", lambda request: self._loading.discard(request))
        tab.page.on("requestfailed", lambda request: self._loading.discard(request))

    def can_show(self, hosted: Hosted) -> bool:
        return not self._is_cut_off and site_of(hosted.url) == site_of(self._hosted.url)

    def show(self, page: Page, hosted: Hosted, quiet: int) -> None:
        self._source, self._hosted, tab = page, hosted, self._tab
        tab.gate.allows = lambda *place: hosted.only in (None, place)
        tab.set_cookies(page.cookie, hosted.url)
        self._loading.clear()
        tab.open(hosted.url)
        tab.has_moved_on = False
        tab.page.mouse.move(1, 1, steps=2)  # Some optimisers hold scripts back until then.
        tab.wait_until(lambda: not self._loading, _LONGEST_WAIT)
        tab.settle(quiet)
        if late := set(self._loading):
            tab.wait_until(lambda: not self._loading, _LONGEST_WAIT)
            tab.settle(quiet)
        # A long poll never ends, nor is the end of a shared worker's script reported.
        self._endless |= {_without_query(request) for request in late & self._loading}
        if tab.has_moved_on or site_of(tab.page.url) != site_of(hosted.url):
            raise Unavailable(page.name, "goes on to another page in a browser")

    def as_built(self) -> Page:
        return as_built(self._source, self._snapshot(), Config())

    def wait_for(self, selector: str) -> None:
        is_there = "(css) => !!document.querySelector(css)"
        self._tab.wait_until(lambda: self._tab.page.evaluate(is_there, selector), _LONGEST_WAIT)
        # Many a theme fades a form in when it is scrolled to.
        is_drawn = """(css) => [...document.querySelectorAll(css)].some((form) => {
            form.scrollIntoView({ behavior: "instant" });
            return form.checkVisibility({ opacityProperty: true, visibilityProperty: true });
        })"""
        self._tab.wait_until(lambda: self._tab.page.evaluate(is_drawn, selector), _LONGEST_FADE)

    def explain(self, rule: FormRule) -> Explanation:
        return explain_in(self._tab, [rule])[0]

    def find_opener(self, rule: FormRule) -> str | None:
        self._tab.gate.shut()  # Whatever a button does from here on, the site hears nothing.
        self._is_cut_off = True
        form = f"document.querySelector({json.dumps(rule.selector)})"
        self._tab.evaluate_with("openers.js", f"markCandidates({form}, explaining.isShown)")
        before = LexborHTMLParser(self._snapshot())
        search = f"""return findOpener(() => {{
                const {{ isShown, fields }} = explaining.explain({json.dumps(rule_settings(rule))});
                return isShown && fields.some(({{ owner }}) => owner == "agent");
            }})"""
        number = self._tab.evaluate_with("openers.js", search)
        if button := before.css_first(f'[data-webmcp-may-open="{number}"]'):
            return Openers(before).selector_of(button)
        # If the form is open now, its button did more than show it.
        closed = None if self.explain(rule).is_shown else before.css_first(rule.selector)
        return Openers(before).toggle_before(closed) if closed else None

    def _snapshot(self) -> bytes:
        markup = self._tab.evaluate_with("snapshot.js", "return snapshot(document)")
        return self._hosted.to_site(str(markup).encode(errors="replace"))

    def _note_request(self, request: "Request") -> None:
        if (
            request.resource_type in _BUILDING_REQUESTS
            and _without_query(request) not in self._endless
        ):
            self._loading.add(request)


def _without_query(request: "Request") -> str:
    return request.url.partition("?")[0]
