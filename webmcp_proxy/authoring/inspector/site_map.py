"""The whole site at a glance: every tool, and the pages that have forms."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from webmcp_proxy.authoring.checking.tools import containers
from webmcp_proxy.authoring.crawling import Crawler
from webmcp_proxy.authoring.fetching import Fetcher
from webmcp_proxy.authoring.pages import Page, Unavailable
from webmcp_proxy.authoring.stamped import StampedPage
from webmcp_proxy.catalogue import executor_tools
from webmcp_proxy.config import Config
from webmcp_proxy.urls import site_of

_A_FEW_PAGES = 3


class ListedTool(NamedTuple):
    name: str
    pages: list[str]  # The pages on which the tool was seen.
    expected_at: str  # The page to look on, if the tool was seen nowhere.


class ListedPage(NamedTuple):
    target: str
    tools: int
    without_tool: int
    is_notable: bool  # True if it is the first page with some form, or one of few.


class SiteMap:
    """Crawls once, as a stranger, and also learns from the pages that the person looks at."""

    def __init__(self) -> None:
        self.is_crawling = False
        self.failure = ""
        self.changes = 0
        self._has_begun = False
        self._sources: dict[str, Page] = {}
        self._stamped: dict[str, StampedPage] = {}
        self._lock = threading.Lock()

    def begin(self, config: Config) -> None:
        if not self._has_begun:
            self._has_begun = self.is_crawling = True
            threading.Thread(target=self._crawl, args=(config,), daemon=True).start()

    def note(self, page: Page) -> None:
        if page.context.status == 200:
            self._sources[page.context.target or "/"] = page
            self.changes += 1

    def pages(self, config: Config) -> list[StampedPage]:
        with self._lock:
            for target, source in self._sources.copy().items():
                known = self._stamped.get(target)
                if not (known and known.source is source and known.config is config):
                    self._stamped.pop(target, None)
                    with suppress(Unavailable):
                        self._stamped[target] = StampedPage(source, config)
            return [self._stamped[target] for target in sorted(self._stamped, key=_depth)]

    def _crawl(self, config: Config) -> None:
        site = config.require_origin().base_url
        try:
            with Fetcher(config) as fetcher:
                start = fetcher.get(f"{site}/", follow=lambda url: site_of(url) == site)
                around = Crawler(fetcher, config, lambda _: None).pages_around(start)
                for pages in ([start], around):
                    for page in pages:
                        if page.context.target not in self._sources:
                            self.note(page)
        except Unavailable as error:
            self.failure = str(error)
        finally:
            self.is_crawling = False
            self.changes += 1


def listed_tools(config: Config, pages: list[StampedPage]) -> list[ListedTool]:
    tools: dict[str, ListedTool] = {}
    for rule in config.forms:
        exact = (path for path in rule.paths if not {"*", "?"} & set(path))
        tools.setdefault(rule.name, ListedTool(rule.name, [], next(exact, "")))
    for page in pages:
        for name in _tool_names(page):
            tools.setdefault(name, ListedTool(name, [], "")).pages.append(_target(page))
    everywhere = list(map(_target, pages))
    return [*tools.values(), *(ListedTool(t.name, everywhere, "/") for t in executor_tools(config))]


def listed_pages(pages: list[StampedPage]) -> Iterator[ListedPage]:
    forms = {page: _forms_on(page) for page in pages}
    times_seen = Counter(form for each in forms.values() for form in set(each))
    seen: set[object] = set()
    for page, each in forms.items():
        tools = len(_tool_names(page))
        is_notable = any(form not in seen or times_seen[form] <= _A_FEW_PAGES for form in each)
        yield ListedPage(_target(page), tools, len(each) - tools, is_notable)
        seen.update(each)


def _forms_on(page: StampedPage) -> list[object]:
    """Each form stands as its tool's name, or else as the names of its fields."""
    bare = (form for form in page.forms if page.tool_name(form.element) is None)
    names = (frozenset(field.control.get("name") for field in form.fields) for form in bare)
    return [*_tool_names(page), *names]


def _tool_names(page: StampedPage) -> list[str]:
    names = [page.tool_name(form.element) for form in page.forms]
    names += [rule.name for rule, _ in containers(page)]
    return list(dict.fromkeys(filter(None, names)))


def _target(page: StampedPage) -> str:
    return page.source.context.target or "/"


def _depth(target: str) -> tuple[bool, int, str]:
    return "?" in target, target.rstrip("/").count("/"), target
