"""A command's TARGET, read into a page."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from os.path import lexists
from pathlib import Path
from typing import TYPE_CHECKING

from webmcp_proxy.authoring.pages import Page, Unavailable
from webmcp_proxy.config import Config
from webmcp_proxy.page import PageContext
from webmcp_proxy.urls import parse_url, pathname_of, site_of

if TYPE_CHECKING:
    from webmcp_proxy.authoring.fetching import Fetcher

_HOST_NAME = re.compile(
    r"(localhost|[\w-]+(\.[\w-]+)+)(?<!\.htm)(?<!\.html)(?<!\.php)(?<!\.aspx)(:\d+)?(/.*)?"
)
_MOST_FRAMES = 10
_OTHER_SCHEME = re.compile(r"(?!file:)\W*([\w:-]{3,}:/|https?//)", re.IGNORECASE)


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


def read_target(target: str, config: Config, path: str | None = None, cookie: str = "") -> Page:
    """`path` is the request target that a file stands for."""
    if (url := url_of(target, config)) is None:
        return _read_file(target, path)

    from webmcp_proxy.authoring.fetching import Fetcher  # httpx is slow to import.

    with Fetcher(config, cookie) as fetcher:
        return _standing_for(fetcher.get(url), path)


def read_targets(
    targets: Iterable[str],
    config: Config,
    path: str | None = None,
    progress: Callable[[str], None] | None = None,
    build: Callable[[Page], Page] | None = None,
    cookie: str = "",
    fetcher: "Fetcher | None" = None,
) -> Iterator[Page | Unavailable]:
    """With `progress` to report to, the site of each URL is crawled too.

    `build` runs the scripts of each page. With it, a page's frames are read too.
    `cookie` goes only to the site of the first URL. A caller may bring its own `fetcher` instead.
    """
    crawler, built = None, build or (lambda page: page)
    with ExitStack() as stack:
        for target in dict.fromkeys(targets):
            try:
                if (url := url_of(target, config)) is None:
                    yield built(_read_file(target, path))
                    continue

                from webmcp_proxy.authoring.crawling import Crawler
                from webmcp_proxy.authoring.fetching import Fetcher

                fetcher = fetcher or stack.enter_context(Fetcher(config, cookie))
                if crawler and crawler.has_given(url):
                    continue
                page = built(fetcher.get(url, only_html=True))
                yield _standing_for(page, path)
                if build and not progress:
                    yield from _frames_in(page, fetcher, build)
                if progress:
                    crawler = crawler or Crawler(fetcher, config, progress)
                    yield from (
                        replace(each, is_crawled=True) for each in crawler.pages_around(page, build)
                    )
            except Unavailable as error:
                yield error


def _frames_in(page: Page, fetcher: "Fetcher", build: Callable[[Page], Page]) -> Iterator[Page]:
    """The pages of the same site that this one shows in frames."""
    from webmcp_proxy.authoring.acting_links import may_act
    from webmcp_proxy.authoring.crawling import frames_of

    def may_visit(url: str) -> bool:
        site = site_of(url)
        return site == page.context.origin and not may_act(
            url.removeprefix(site), bool(page.cookie)
        )

    for url in list(filter(may_visit, frames_of(page)))[:_MOST_FRAMES]:
        with suppress(Unavailable):
            frame = fetcher.get(url, follow=may_visit, only_html=True)
            if frame.context.status == 200 and frame.skipped != "not-html":
                yield replace(build(frame), is_crawled=True)


def _read_file(name: str, path: str | None) -> Page:
    try:
        body = sys.stdin.buffer.read() if name == "-" else _file_of(name).read_bytes()
    except OSError as error:
        raise Unavailable(name, f"cannot be read: {error.strerror}{_advice(name)}") from None
    return _standing_for(Page(name, body, PageContext(charset=_saved_charset(body))), path)


def _file_of(name: str) -> Path:
    if name.lower().startswith("file:") and not lexists(name):
        from urllib.request import url2pathname  # Slow to import.

        return Path(url2pathname(pathname_of(name)))
    return Path(name)


def _saved_charset(body: bytes) -> str | None:
    """Editors save as UTF-8 whatever a page's <meta> says, and no other text passes for it."""
    is_utf8 = not body.isascii() and body.decode(errors="replace").encode() == body
    return "utf-8" if is_utf8 else None


def _advice(name: str) -> str:
    if may_be_remote(name):
        return "; a /path of the site needs [origin] in the config"
    is_address = _HOST_NAME.fullmatch(name) or _OTHER_SCHEME.match(name)
    return "; a site's address starts with https://" if is_address else ""


def _standing_for(page: Page, path: str | None) -> Page:
    if not path:
        return page
    path = path.strip()
    if "/" in path and _HOST_NAME.fullmatch(path):
        path = f"//{path}"
    url = parse_url(path, "http://localhost")
    if url is None:
        raise Unavailable(path, "is no path or URL, which --path needs")
    return replace(page, context=page.context._replace(target=url.pathname + url.search))
