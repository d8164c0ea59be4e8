"""httpx, for the requests that we originate, set up to reach the origin as the proxy does."""

import asyncio
import ssl
from functools import cache
from urllib.parse import urlsplit

import httpx

from webmcp_proxy.config import Origin
from webmcp_proxy.version import __version__

USER_AGENT = f"webmcp-proxy/{__version__}"
# Few idle connections, because httpcore polls each of them twice a request; and idle for less
# than the 5 s after which Apache and Node hang up.
_POOL = httpx.Limits(max_connections=256, max_keepalive_connections=8, keepalive_expiry=4)


def site_of(url: httpx.URL | str) -> str:
    url = httpx.URL(url)
    return f"{url.scheme}://{url.netloc.decode()}"


def dialled(request: httpx.Request, origin: Origin) -> httpx.Request:
    """A request for the site, under any of its names, as it must leave for the origin."""
    headers = request.headers.copy()
    headers["host"] = origin.fixed_host or request.url.netloc.decode()
    dial = httpx.URL(origin.dial_url)
    return httpx.Request(
        request.method,
        request.url.copy_with(scheme=dial.scheme, host=dial.host, port=dial.port),
        headers=headers,
        stream=request.stream,
        extensions={**request.extensions, "sni_hostname": urlsplit(origin.base_url).hostname},
    )


@cache
def system_tls() -> ssl.SSLContext:
    return ssl.create_default_context()


def tls_for(origin: Origin | None) -> ssl.SSLContext:
    return origin.tls_context() if origin and origin.ca_file else system_tls()


class OriginTransport(httpx.BaseTransport):
    """Applies `connect_to`, `host_header` and `ca_file` to the origin's URLs, and to no others."""

    def __init__(self, origin: Origin | None) -> None:
        self._origin = origin
        self._to_others = self._to_origin = httpx.HTTPTransport(verify=system_tls())
        if origin:
            self._to_origin = httpx.HTTPTransport(verify=tls_for(origin))

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        if self._origin and site_of(request.url) == self._origin.base_url:
            return self._to_origin.handle_request(dialled(request, self._origin))
        return self._to_others.handle_request(request)

    def close(self) -> None:
        self._to_origin.close()
        self._to_others.close()


class Connections:
    """The connections of tools and merges. They outlive config reloads."""

    def __init__(self) -> None:
        self._pools: dict[Origin | None, httpx.AsyncHTTPTransport] = {}
        self._loop: asyncio.AbstractEventLoop | None = None

    async def send(self, request: httpx.Request, origin: Origin | None) -> httpx.Response:
        """To the origin or, without one, to the URL's own host. Never twice, and no cookies."""
        if self._loop is not (loop := asyncio.get_running_loop()):
            self._pools, self._loop = {}, loop
        if origin not in self._pools:
            self._pools[origin] = httpx.AsyncHTTPTransport(verify=tls_for(origin), limits=_POOL)
        leaving = dialled(request, origin) if origin else request
        return await self._pools[origin].handle_async_request(leaving)

    async def close(self) -> None:
        pools, self._pools = self._pools, {}
        for pool in pools.values():
            await pool.aclose()


def describe(error: Exception) -> str:
    """Why a request failed, in a few words."""
    cause: BaseException | None = error
    while cause and not isinstance(cause, OSError):
        cause = cause.__cause__ or cause.__context__
    if isinstance(error, httpx.TimeoutException):
        return "no answer in time"
    if isinstance(cause, ssl.SSLCertVerificationError):
        return f"bad certificate: {cause.verify_message}; origin.ca_file names one to trust"
    if isinstance(error, httpx.ConnectError):
        return f"cannot connect: {getattr(cause, 'strerror', None) or error}"
    return str(error) or type(error).__name__
