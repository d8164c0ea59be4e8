"""Fetching a page as a first-time visitor would get it from the origin."""

import httpx

from webmcp_proxy.authoring.targets import Page, Unavailable
from webmcp_proxy.config import Config
from webmcp_proxy.page import Visit
from webmcp_proxy.proxy.eligibility import why_not_a_page
from webmcp_proxy.proxy.headers import charset, index, lowered
from webmcp_proxy.proxy.own_requests import USER_AGENT, OriginTransport, describe

_TIMEOUT = 30


def fetch_page(url: str, config: Config, path: str | None = None) -> Page:
    """`path` stands in for the URL's own when rules are chosen."""
    limit = config.injection.max_page_bytes
    client = httpx.Client(
        transport=OriginTransport(config.origin),
        headers={"user-agent": USER_AGENT, "accept": "text/html,*/*;q=0.8"},
        follow_redirects=True,
        timeout=config.origin.read_timeout if config.origin else _TIMEOUT,
    )
    body = bytearray()
    try:
        with client, client.stream("GET", url) as response:
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > limit:
                    raise Unavailable(url, f"is larger than injection.max_page_bytes ({limit})")
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise Unavailable(url, describe(error)) from None
    headers = index(lowered(response.headers.raw))
    target = path or response.url.raw_path.decode()
    visit = Visit(target, charset(headers.get(b"content-type", b"")), status=response.status_code)
    return Page(str(response.url), bytes(body), visit, headers, why_not_a_page(headers))
