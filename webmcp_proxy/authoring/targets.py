"""A command's TARGET, read into a page."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from os.path import lexists
from pathlib import Path

from webmcp_proxy.config import Config, FormRule
from webmcp_proxy.findings import printable
from webmcp_proxy.page import PageContext, PageRewriter, Rewrite
from webmcp_proxy.proxy.headers import HeaderIndex, media_type

_HOST_NAME = re.compile(r"(localhost|[\w-]+(\.[\w-]+)+)(?<!\.htm)(?<!\.html)(:\d+)?(/.*)?")
_SAVE_AGAIN = 'save the page as "HTML only"'
_NOT_HTML = {
    rb"\s*\Z": "is empty",
    rb"%PDF-": "is a PDF, not a web page",
    rb"(From|MIME-Version): |bplist": f"is a web archive; {_SAVE_AGAIN}",
    rb"\{\\rtf|PK\x03\x04": f"is a word processor's file or an archive; {_SAVE_AGAIN}",
    rb"\xff\xfe|\xfe\xff": "is in UTF-16, which the proxy passes through; save it as UTF-8",
    rb"\x1f\x8b": "is compressed with gzip; unpack it, or give curl --compressed",
    rb"[^<]{0,512}\x00|\x89PNG|\xff\xd8\xff": "is not a web page",
}


class Unavailable(Exception):
    """A page could not be had. The message is one line, and says why."""

    def __init__(self, target: str, reason: str) -> None:
        target = re.sub(r"(?<=://)[^/]*@", "", target)
        super().__init__(printable(f"{target}: {reason}"))
        self.target, self.reason = target, reason


@dataclass(frozen=True, slots=True)
class Page:
    name: str  # The file as given, or the URL that answered.
    body: bytes
    visit: PageContext
    headers: HeaderIndex = field(default_factory=dict)  # Empty for a file.
    skipped: str | None = None  # Why the proxy would not read such a response.
    is_crawled: bool = False  # Nobody asked for it by name, so it is no failure if it is no page.

    @property
    def is_fetched(self) -> bool:
        return self.visit.origin is not None

    @property
    def is_error(self) -> bool:
        """A crawl asks for a missing page on purpose."""
        return self.visit.status >= 400 and not self.is_crawled

    def rewritten_by(self, pages: PageRewriter, rules: list[FormRule] | None = None) -> Rewrite:
        if self.skipped:
            return Rewrite(skipped=self.skipped)
        return pages.rewrite(self.body, self.visit, rules)

    def require_html(self) -> None:
        if self.skipped == "not-html":
            kind = media_type(self.headers.get(b"content-type", b"")).decode("latin-1")
            raise Unavailable(self.name, f"is {kind or 'of no stated type'}, not a web page")
        for opening, reason in _NOT_HTML.items():
            if re.match(opening, self.body):
                raise Unavailable(self.name, reason)


def _is_url(target: str) -> bool:
    return target.lower().startswith(("http://", "https://"))


def may_be_remote(target: str) -> bool:
    """Whether it is a URL, or a /path that is no file."""
    is_path = target.startswith("/") and (not lexists(target) or Path(target).is_dir())
    return is_path or _is_url(target)


def url_of(target: str, config: Config) -> str | None:
    """None for a file."""
    if _is_url(target):
        return target
    return config.origin.base_url + target if config.origin and may_be_remote(target) else None


def read_target(target: str, config: Config, path: str | None = None) -> Page:
    """`path` is the request target that a file stands for."""
    if (url := url_of(target, config)) is None:
        return _read_file(target, path)

    from webmcp_proxy.authoring.fetching import Fetcher  # httpx is slow to import.

    with Fetcher(config) as fetcher:
        return _standing_for(fetcher.get(url), path)


def read_targets(
    targets: Iterable[str],
    config: Config,
    path: str | None = None,
    progress: Callable[[str], None] | None = None,
) -> Iterator[Page | Unavailable]:
    """With `progress` to report to, the site of each URL is crawled too."""
    crawler = fetcher = None
    with ExitStack() as stack:
        for target in dict.fromkeys(targets):
            try:
                if (url := url_of(target, config)) is None:
                    yield _read_file(target, path)
                    continue

                from webmcp_proxy.authoring.crawling import Crawler
                from webmcp_proxy.authoring.fetching import Fetcher

                fetcher = fetcher or stack.enter_context(Fetcher(config))
                if crawler and crawler.has_given(url):
                    continue
                page = fetcher.get(url, only_html=True)
                yield _standing_for(page, path)
                if progress:
                    crawler = crawler or Crawler(fetcher, config, progress)
                    yield from (
                        replace(each, is_crawled=True) for each in crawler.pages_around(page)
                    )
            except Unavailable as error:
                yield error


def _read_file(name: str, path: str | None) -> Page:
    try:
        body = sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()
    except OSError as error:
        raise Unavailable(name, f"cannot be read: {error.strerror}{_advice(name)}") from None
    return _standing_for(Page(name, body, PageContext(charset=_saved_charset(body))), path)


def _saved_charset(body: bytes) -> str | None:
    """Editors save as UTF-8 whatever a page's <meta> says, and no other text passes for it."""
    is_utf8 = not body.isascii() and body.decode(errors="replace").encode() == body
    return "utf-8" if is_utf8 else None


def _advice(name: str) -> str:
    if may_be_remote(name):
        return "; a /path of the site needs [origin] in the config"
    return "; a site's address starts with https://" if _HOST_NAME.fullmatch(name) else ""


def _standing_for(page: Page, path: str | None) -> Page:
    if not path:
        return page
    return replace(page, visit=page.visit._replace(target="/" + path.removeprefix("/")))
