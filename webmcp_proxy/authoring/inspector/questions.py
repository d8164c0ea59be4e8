"""What the inspector asks about a page: its cards, a call in our Chromium, and a lesson."""

import threading
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from webmcp_proxy.app import Proxy
from webmcp_proxy.authoring.acting_links import may_act
from webmcp_proxy.authoring.browser.built_page import as_built
from webmcp_proxy.authoring.browser.call_report import fields_in
from webmcp_proxy.authoring.browser.calling import Person, caller_at
from webmcp_proxy.authoring.browser.explanation import Explanation
from webmcp_proxy.authoring.checking.report import Inspection
from webmcp_proxy.authoring.inspector.cards import PageView
from webmcp_proxy.authoring.inspector.lessons import Observation, lesson
from webmcp_proxy.authoring.inspector.live_judge import LiveJudge
from webmcp_proxy.authoring.inspector.loaded_pages import LoadedPages
from webmcp_proxy.authoring.inspector.site_map import SiteMap
from webmcp_proxy.authoring.pages import Page, Unavailable
from webmcp_proxy.authoring.stamped import StampedPage
from webmcp_proxy.page import PageContext

Render = Callable[..., str]  # Takes a template's name and its values.


class _CardsOrder(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)

    snapshot: str = ""
    explained: dict[str, Explanation | None] = {}
    submitted: bool = False  # True if the page is the direct answer to a form.
    is_framed: bool = False
    first_number: int = 1


class _CallOrder(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)

    tool: str
    input: dict[str, Any] = {}
    send: bool = False
    consent: bool = False
    is_loaded: bool = False  # True to use the page that the browser got, and not ask for it again.


class Questions:
    def __init__(self, proxy: Proxy) -> None:
        self._proxy = proxy
        self._loaded = LoadedPages(proxy)
        self._maps: dict[str, SiteMap] = {}
        self._one_browser = threading.Lock()

    @property
    def site_map(self) -> SiteMap:
        return self._maps.setdefault(self._site, SiteMap())

    @property
    def _site(self) -> str:
        return self._proxy.config.require_origin().base_url

    def answer(
        self, question: str, target: str, order: dict[str, Any], cookie: str, render: Render
    ) -> object:
        """Raises ValueError for what the inspector would never ask."""
        match question:
            case "cards":
                return self._cards(target, _CardsOrder.model_validate(order), render)
            case "call":
                return self._call(target, _CallOrder.model_validate(order), cookie)
            case "lesson":
                seen = Observation.model_validate(order)
                learned = lesson(self._proxy.config, target, seen)
                return {"html": render("lesson.html", lesson=learned, outcome=seen.outcome)}
        raise ValueError(question)

    def _cards(self, target: str, order: _CardsOrder, render: Render) -> object:
        config, url = self._proxy.config, self._site + target
        if served := self._loaded.at(url):
            served.require_html()
        elif order.snapshot:
            served = Page(url, b"", PageContext(target=target, origin=self._site))
        else:
            raise Unavailable(url, "leads to a file or to another site")
        snapshot = order.snapshot.encode(errors="replace")
        built = as_built(served, snapshot, config) if snapshot else served
        judge = LiveJudge(order.explained)
        with self._one_browser:
            # The page's own rules come first, as proposing reads the whole site and is slow.
            Inspection(StampedPage(built, config), judge)
            if judge.is_lacking and order.snapshot:
                return {"rules": judge.asked}
            known = self.site_map.pages(config)
            view = PageView(served if served.body else built, built, config, known, judge)
        if judge.is_lacking and order.snapshot:
            return {"rules": judge.asked}
        # What came of a form, or of a link that acts, must not be asked for a second time.
        is_repeatable = not (order.submitted or may_act(target))
        if is_repeatable:
            self.site_map.note(built)
        place = {"target": target, "is_framed": order.is_framed, "first_number": order.first_number}
        html = render("cards.html", view=view, **place)
        facts = {"count": len(view.cards), "isRepeatable": is_repeatable, "used": judge.asked}
        return {"html": html, **facts}

    def _call(self, target: str, order: _CallOrder, cookie: str) -> object:
        config, url = self._proxy.config, self._site + target
        page = self._loaded.at(url) if order.is_loaded else None
        person = Person(order.send, order.consent, cookie)
        with self._one_browser, caller_at(page or url, config, person) as caller:
            report = caller.call(order.tool, order.input)
        # A hidden value often repeats the page's address, which is no secret.
        report.tokens = [token for token in report.tokens if token not in url]
        shown = report.as_json(discreet=True)
        if report.status == "Blocked":
            shown["blocked"] = [
                "\n".join([f"{each['method']} {each['url']}", *fields_in(each.get("body", ""))])
                for each in shown["requests"]
            ]
        return shown
