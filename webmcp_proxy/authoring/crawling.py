"""Finding a site's other pages, politely, and those likely to hold a new form first."""

import re
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from urllib.parse import unquote

from protego import Protego
from selectolax.lexbor import LexborHTMLParser

from webmcp_proxy.authoring.acting_links import link_may_act, may_act
from webmcp_proxy.authoring.fetching import Fetcher
from webmcp_proxy.authoring.forms import vocabulary as words
from webmcp_proxy.authoring.pages import NOT_FOUND_PATH, Page, Unavailable
from webmcp_proxy.config import Config
from webmcp_proxy.fetch.errors import FetchError
from webmcp_proxy.fetch.sitemaps import MAX_SITEMAP_BYTES, Entry, SitemapReader
from webmcp_proxy.page.parse.bounded import parse_markup
from webmcp_proxy.page.parse.limits import Unstampable
from webmcp_proxy.page.parse.parsing import page_encoding
from webmcp_proxy.urls import hostname_of, name_of, pathname_of, resolved, site_of
from webmcp_proxy.words import plain

MOST_PAGES = 100
MOST_SECONDS = 90
MOST_BUILDING_SECONDS = 150
MOST_SITEMAPS = 10
MOST_KNOWN_URLS = 50_000  # A sitemap's own limit.
AT_ONCE = 4

_ROBOT = "webmcp-proxy"
_NO_PAGE = re.compile(
    r"\.(jpe?g|png|gif|webp|avif|svg|ico|css|m?js|json|xml|txt|pdf|zip|gz|mp[34]|docx?|xlsx?|exe|dmg)$"
    r"|/(feed|rss)/?$",
    re.IGNORECASE,
)
_MOST_QUERIES = 3  # For one path.
_SERVES_A_SITE = re.compile(r"^/$|\.(php|aspx?|jsp|cgi|cfm|pl)$", re.IGNORECASE)
_PROMISING = (
    *(words.CONTACT, words.SEARCH, words.NEWSLETTER, words.REGISTRATION, words.ORDER),
    re.compile(r"\b(new|create|add|reply|book|apply|submit)\b"),
)


class Crawler:
    """Its limits hold for all the sites that it is given, together."""

    def __init__(self, fetcher: Fetcher, config: Config, progress: Callable[[str], None]) -> None:
        self._fetcher, self._config, self._progress = fetcher, config, progress
        self._deadline = time.monotonic() + MOST_SECONDS
        self._building_seconds = float(MOST_BUILDING_SECONDS)
        self._asked = 0
        self._known: set[str] = set()
        self._queries: Counter[str] = Counter()  # By path.
        self._given: set[str] = set()
        self._acting: set[str | None] = set()
        self._sites: dict[str, Protego] = {}
        self._site, self._delay = "", 0.0
        # By section of the site, so that a thousand articles cannot crowd out the shop.
        self._waiting: dict[tuple[bool, bool, str], deque[str]] = {}
        self._turns: Counter[tuple[bool, bool, str]] = Counter()

    def has_given(self, url: str) -> bool:
        return url in self._given

    def pages_around(
        self, start: Page, build: Callable[[Page], Page] | None = None
    ) -> Iterator[Page]:
        """`build` runs a page's scripts, which may add links."""
        self._site = start.context.origin or ""
        self._waiting.clear()
        self._asked += 1
        self._given.add(start.name)
        self._known.add(start.name)
        if is_new := self._site not in self._sites:
            self._sites[self._site] = self._read_robots()
        self._delay = float(self._sites[self._site].crawl_delay(_ROBOT) or 0)
        self._note_pages_of_rules()
        self._note_links(start, is_start=True)
        if is_new:
            self._read_sitemaps()
            # Some themes show their search nowhere else.
            self._note(NOT_FOUND_PATH, self._site)
        with ThreadPoolExecutor(AT_ONCE) as pool:
            while batch := self._next_batch():
                for page in pool.map(self._fetch, batch):
                    if page and page.skipped != "not-html" and page.name not in self._given:
                        self._given.add(page.name)
                        self._known.add(page.name)
                        self._progress(f"[{len(self._given)}] {page.name}")
                        page = self._built(page, build) if build else page
                        self._note_links(page)
                        yield page
        if left := sum(map(len, self._waiting.values())):
            self._progress(
                f"Stopped at the limit of {MOST_PAGES} pages or of time, with "
                f"{left} more known. Name any other page that has a form as a further TARGET."
            )

    def _built(self, page: Page, build: Callable[[Page], Page]) -> Page:
        """The browser's time has a limit of its own."""
        start = time.monotonic()
        page = build(page)
        granted = min(time.monotonic() - start, self._building_seconds)
        self._building_seconds -= granted
        self._deadline += granted
        return page

    def _next_batch(self) -> list[str]:
        batch: list[str] = []
        room = min(1 if self._delay else AT_ONCE, MOST_PAGES - self._asked)
        while self._waiting and len(batch) < room and self._has_time():
            section = min(self._waiting, key=self._urgency)
            self._turns[section] += 1
            url = self._waiting[section].popleft()
            if not self._waiting[section]:
                del self._waiting[section]
            if url not in self._given and url not in self._acting:
                batch.append(url)
        self._asked += len(batch)
        return batch

    def _urgency(self, section: tuple[bool, bool, str]) -> float:
        is_promising, has_query, _ = section
        return (self._turns[section] + 1) * (0.3 if is_promising else 1) * (3 if has_query else 1)

    def _has_time(self) -> bool:
        return time.monotonic() + self._delay < self._deadline

    def _fetch(self, url: str, only_html: bool = True) -> Page | None:
        time.sleep(self._delay)
        try:
            limit = None if only_html else MAX_SITEMAP_BYTES
            page = self._fetcher.get(url, follow=self._may_visit, only_html=only_html, limit=limit)
        except Unavailable as error:
            self._progress(f"skipped {error}")
            return None
        if page.context.status in (429, 503):
            self._progress(f"Stopping: the site answered {page.context.status}, so it is busy.")
            self._deadline = 0
        if page.context.target == NOT_FOUND_PATH:
            return (
                page
                if page.context.status in (200, 404) and b"<form" in page.body.lower()
                else None
            )
        if page.context.status >= 400 and only_html:
            self._progress(f"skipped {page.name}: answered with status {page.context.status}")
        return page if page.context.status == 200 else None

    @property
    def _is_at_the_origin(self) -> bool:
        return self._config.origin is not None and self._config.origin.base_url == self._site

    @property
    def _is_logged_in(self) -> bool:
        return self._fetcher.is_logged_in_at(self._site)

    def _on_site(self, url: str) -> str | None:
        """The URL under the address that is being crawled, if it belongs to that site."""
        name, _, rest = url.partition("://")[2].partition("/")
        if self._is_at_the_origin and name_of(name) in self._fetcher.site_names:
            return f"{self._site}/{rest}"
        return url if url.startswith(f"{self._site}/") else None

    def _may_visit(self, address: str) -> bool:
        url = self._on_site(address)
        return (
            url is not None
            and url not in self._acting
            and not may_act(url.removeprefix(self._site), self._is_logged_in)
            and unquote(pathname_of(url)) not in self._config.injection.excluded
            and self._sites[self._site].can_fetch(url, _ROBOT)
        )

    def _note_pages_of_rules(self) -> None:
        for path in (path for rule in self._config.forms for path in rule.paths):
            if "*" not in path and "?" not in path:
                self._note(path, self._site, is_urgent=True)

    def _note(self, address: str, base: str, is_urgent: bool = False) -> None:
        url = self._on_site(resolved(address, base) or "")
        if not url or url in self._known or len(self._known) >= MOST_KNOWN_URLS:
            return
        self._known.add(url)
        path = pathname_of(url)
        if "?" in url and not is_urgent and not _SERVES_A_SITE.search(path):
            self._queries[path] += 1
            if self._queries[path] > _MOST_QUERIES:
                return  # It is the same list again, sorted or filtered.
        if not _NO_PAGE.search(path) and self._may_visit(url):
            folder, _, rest = path.strip("/").partition("/")
            name = plain(unquote(path.rstrip("/").rpartition("/")[2]))
            is_promising = name.count(" ") < 3 and any(each.search(name) for each in _PROMISING)
            # Scripts take turns too, so that the sort orders of one cannot crowd out another.
            is_a_script = "?" in url and _SERVES_A_SITE.search(path)
            section = (is_promising, "?" in url, path if is_a_script else folder if rest else "")
            section = (True, False, url) if is_urgent else section  # A section of its own.
            self._waiting.setdefault(section, deque()).append(url)

    def _note_links(self, page: Page, is_start: bool = False) -> None:
        tree = _tree_of(page)
        canonical = is_start and tree.css_first('link[rel="canonical" i][href]')
        public = canonical and resolved(canonical.attrs["href"] or "", page.name)
        if public and self._is_at_the_origin and not self._on_site(public):
            self._fetcher.site_names.add(name_of(public))
        if tree.css_first('meta[name="robots" i][content*="nofollow" i]'):
            return
        base = _base_of(page, tree)
        for frame in frames_of(page, tree):
            self._note(frame, base, is_urgent=True)
        links = tree.css('a[href]:not([rel~="nofollow" i], [download])')
        acting = {link.attrs["href"] for link in links if link_may_act(link, self._is_logged_in)}
        # Another link to the same address, or a redirect, must not lead there either.
        self._acting.update(self._on_site(resolved(href or "", base) or "") for href in acting)
        for link in links:
            self._note(link.attrs["href"] or "", base)

    def _read_robots(self) -> Protego:
        """RFC 9309: no file allows all, and one that cannot be reached allows nothing."""
        host = hostname_of(self._site)
        with suppress(Unavailable):
            page = self._fetcher.get(
                f"{self._site}/robots.txt", follow=lambda url: hostname_of(url) == host
            )
            if page.context.status < 500 and page.context.status != 429:
                text = page.body.decode("utf-8-sig", "replace") if page.context.status < 300 else ""
                robots = Protego.parse(text)
                if not robots.can_fetch(f"{self._site}/", _ROBOT):
                    self._progress("robots.txt forbids crawling; name the pages as TARGETs.")
                return robots
        self._progress("robots.txt cannot be read, so no other page is fetched.")
        return Protego.parse("User-agent: *\nDisallow: /")

    def _read_sitemaps(self) -> None:
        listed = (resolved(url, self._site) for url in self._sites[self._site].sitemaps)
        pending = deque(filter(None, listed)) or deque([f"{self._site}/sitemap.xml"])
        for _ in range(MOST_SITEMAPS):
            while pending and not self._may_visit(pending[0]):
                pending.popleft()
            if not pending or not self._has_time():
                return
            if page := self._fetch(self._on_site(pending.popleft()) or "", only_html=False):
                for address, _, is_sitemap in _entries(page):
                    if not is_sitemap:
                        self._note(address, page.name)
                    elif url := resolved(address, page.name):
                        # An index lists the few standing pages after all the posts.
                        (pending.appendleft if "page" in url else pending.append)(url)


def frames_of(page: Page, tree: LexborHTMLParser | None = None) -> list[str]:
    """The addresses of a page's frames, also of those that load only when they come into view."""
    tree = tree or _tree_of(page)
    frames = tree.css(":is(iframe, frame):is([src], [data-src])")
    written = (frame.attrs.get("data-src") or frame.attrs.get("src") or "" for frame in frames)
    urls = dict.fromkeys(resolved(address, _base_of(page, tree)) for address in written)
    return [url for url in urls if url and url != page.name]


def other_address_in(page: Page) -> str | None:
    """The site that the page takes for its own, if it was fetched from another.

    Most of its links lead there. So do those of a list of links, so its head must agree.
    """
    tree = _tree_of(page)
    base = _base_of(page, tree)

    def sites_of(css: str) -> list[str]:
        written = (node.attrs.get("href") or "" for node in tree.css(css))
        urls = (resolved(address, base) or "" for address in written if address[:1] != "#")
        return [site_of(url) for url in urls if url.startswith(("http://", "https://"))]

    linked = Counter(sites_of("a[href]"))
    for site in sites_of('base[href], link[href]:is([rel="canonical" i], [rel="stylesheet" i])'):
        if 2 * linked[site] > linked.total() and name_of(site) != name_of(site_of(page.name)):
            return site
    return None


def _tree_of(page: Page) -> LexborHTMLParser:
    try:
        return parse_markup(page.body, page_encoding(page.body, page.context.charset))
    except Unstampable:
        return LexborHTMLParser("")


def _base_of(page: Page, tree: LexborHTMLParser) -> str:
    declared = tree.css_first("base[href]")
    return (declared and resolved(declared.attrs.get("href") or "", page.name)) or page.name


def _entries(sitemap: Page) -> Iterator[Entry]:
    reader = SitemapReader(sitemap.headers.get(b"content-type", b"").decode("latin-1"))
    with suppress(FetchError):
        for entries in reader.feed(sitemap.body, is_last=True):
            yield from entries
