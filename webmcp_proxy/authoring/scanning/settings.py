"""The tables that a new config needs beside its rules: [origin], and sometimes [injection]."""

import re
from contextlib import suppress
from typing import Any

import tomli_w

from webmcp_proxy.authoring.crawling import other_address_in
from webmcp_proxy.authoring.fetching import Fetcher
from webmcp_proxy.authoring.pages import Page, Unavailable
from webmcp_proxy.config import Config, Origin
from webmcp_proxy.urls import hostname_of, is_loopback, name_of, site_of

NO_TRANSFORM_TABLE = """\
[injection]
# The site sends Cache-Control: no-transform. Without this, such pages would have no tools.
ignore_no_transform = true
"""

_NO_SITE = '# To serve these rules, name the site:\n# [origin]\n# base_url = "https://..."\n'
_OWN_NAME_ONLY = """\
# The site refused a request under another name. If you give it the proxy's address, remove this.
host_header = "origin"
"""
_PRIVATE_ADDRESS = re.compile(r"http://([\d.]+|localhost|.*:\d+)")
_TITLE = re.compile(rb"<title[^>]*>([^<]*)", re.IGNORECASE)


def origin_behind(url: str, cookie: str) -> Origin | None:
    """The origin, if `url` is the private address of a site that knows its public one."""
    site = site_of(url)
    public = _public_site_of(url, cookie) if _PRIVATE_ADDRESS.fullmatch(site) else None
    if public is None:
        return None
    base_url = f"http://{name_of(public)}"
    origin = Origin(base_url=base_url, connect_to=name_of(site), host_header="visitor")
    asked = [base_url + (url.removeprefix(site) or "/")]

    def is_new(target: str) -> bool:
        """A site that has moved to another server would send us there again and again."""
        asked.append(target)
        return name_of(site_of(target)) == name_of(public) and asked.count(target) == 1

    with Fetcher(Config(origin=origin)) as fetcher, suppress(Unavailable):
        return None if fetcher.get(asked[0], follow=is_new).is_error else origin
    return None


def _public_site_of(url: str, cookie: str) -> str | None:
    """The site to which the page redirects, or that its markup takes for its own."""
    site, redirects = site_of(url), list[str]()

    def stays(target: str) -> bool:
        redirects.append(target)
        return site_of(target) == site

    with Fetcher(Config(), cookie) as fetcher, suppress(Unavailable):
        return other_address_in(fetcher.get(url, follow=stays, only_html=True))
    has_left = bool(redirects) and site_of(redirects[0]) != site
    return site_of(redirects[0]) if has_left and _page_in(redirects[0]) == _page_in(url) else None


def _page_in(url: str) -> str:
    return url.removeprefix(site_of(url)).rstrip("/")


def origin_table(page: Page | None, known: Origin | None) -> str:
    """`page` is the first that came from a site, and `known` a config's own origin."""
    site = page.context.origin if page else known and known.base_url
    if not site:
        return _NO_SITE
    if known and name_of(known.base_url) == name_of(site):
        table: dict[str, Any] = known.model_dump(mode="json", exclude_unset=True)
        if known.ca_file:
            table["ca_file"] = str(known.ca_file.absolute())
        return tomli_w.dumps({"origin": table})
    text = tomli_w.dumps({"origin": {"base_url": site}})
    # A site that checks where a form came from needs the visitor's Host, which is the default.
    if page and site.startswith("http:") and not _answers_under_another_name(page, site):
        return text + _OWN_NAME_ONLY
    return text


def _answers_under_another_name(page: Page, site: str) -> bool:
    """Whether the page would reach a visitor of a proxy on this machine."""
    name = re.sub(r":\d+$", "", name_of(site)) if is_loopback(hostname_of(site)) else "localhost"
    host = f"{name}:{8081 if site.endswith(':8080') else 8080}"
    config = Config(origin=Origin(base_url=site, host_header=host))
    with Fetcher(config, page.cookie) as fetcher, suppress(Unavailable):
        answer = fetcher.get(page.name, follow=lambda _: False)
        if answer.context.status == 401:  # The password that the target held is not sent again.
            return True
        # A server with several sites shows another one under a name that it does not know.
        has_same_title = _title_of(answer) == _title_of(page)
        return answer.context.status == page.context.status and has_same_title
    return False


def _title_of(page: Page) -> bytes:
    found = _TITLE.search(page.as_served or page.body)
    return found[1] if found else b""
