"""One request, followed through its redirects, within a deadline."""

import asyncio
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager

import httpx

from webmcp_proxy.fetch.errors import FetchError, connection_failure
from webmcp_proxy.fetch.replies import Reply
from webmcp_proxy.urls import parse_url, resolved
from webmcp_proxy.version import __version__

USER_AGENT = f"webmcp-proxy/{__version__}"
_REDIRECTS = (301, 302, 303, 307, 308)

# A Sender decides whether and where a request goes. It also gets the redirect that led there.
Sender = Callable[[httpx.Request, Reply | None], Awaitable[httpx.Response]]


@asynccontextmanager
async def open_url(
    url: str,
    send: Sender,
    *,
    deadline: float,
    most_redirects: int,
    json_body: bytes | None = None,
) -> AsyncIterator[Reply]:
    """GET the URL, or POST to it. The deadline, in the loop's time, holds for the body too.

    With `most_redirects` 0, a redirect is the reply. Raises FetchError.
    """
    request, redirect = _request(url, json_body), None
    if request is None:
        raise FetchError("not_allowed", "this is not a valid URL")
    try:
        async with asyncio.timeout_at(deadline):
            for _ in range(most_redirects + 1):
                async with aclosing(await send(request, redirect)) as response:
                    shown = (
                        request.url.copy_with(userinfo=b"") if request.url.userinfo else request.url
                    )
                    reply = Reply(str(shown), response)
                    if reply.status not in _REDIRECTS or not most_redirects:
                        yield reply
                        return
                if reply.status == 301 and json_body is not None:
                    # A GET of the new address would succeed, though the input never got there.
                    raise FetchError("bad_redirect", "the site has moved the address of this POST")
                link, redirect = response.headers.get("location"), reply
                json_body = json_body if reply.status in (307, 308) else None
                request = _request(resolved(link, reply.url), json_body) if link else None
                if request is None:
                    raise FetchError("bad_redirect", "the site redirected to no usable address")
    except (TimeoutError, httpx.TimeoutException):
        raise FetchError("timeout", "no answer in time") from None
    except (httpx.TransportError, ssl.SSLError) as error:  # httpx lets some SSLErrors through.
        raise connection_failure(error) from None
    message = f"the site redirected more than {most_redirects} times"
    raise FetchError("bad_redirect", message, "redirects without end")


def _request(address: str | None, json_body: bytes | None) -> httpx.Request | None:
    headers = {"user-agent": USER_AGENT, "accept-encoding": "gzip"}
    if json_body is not None:
        headers["content-type"] = "application/json"
    if not (url := parse_url(address or "")):
        return None
    try:
        method = "GET" if json_body is None else "POST"
        return httpx.Request(method, url.href.partition("#")[0], headers=headers, content=json_body)
    except (httpx.InvalidURL, ValueError):
        return None
