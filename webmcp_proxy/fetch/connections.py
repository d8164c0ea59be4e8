"""httpx's connections, set up to reach the origin as the proxy does."""

import asyncio

import httpx

from webmcp_proxy.config import Origin
from webmcp_proxy.config.serving import system_tls_context
from webmcp_proxy.urls import hostname_of

_IDLE_SECONDS = 4  # Less than the 5 s after which Apache and Node hang up.


class Connections:
    """One site's connections. They outlive config reloads."""

    def __init__(self, *, is_shared: bool = False) -> None:
        """If many callers share them, none is used twice, so no answer can reach the wrong one."""
        self._is_shared = is_shared
        self._pools: dict[Origin | None, httpx.AsyncHTTPTransport] = {}
        self._loop: asyncio.AbstractEventLoop | None = None
        self._idle_timer: asyncio.TimerHandle | None = None
        self._closing: asyncio.Task[None] | None = None

    async def send(
        self, request: httpx.Request, origin: Origin | None, deadline: float
    ) -> httpx.Response:
        """Send it once, to the origin or, without one, to the URL's own host."""
        if self._loop is not (loop := asyncio.get_running_loop()):
            self._pools, self._loop, self._idle_timer = {}, loop, None
        if origin not in self._pools:
            self._pools[origin] = _pool_for(origin)
        self._close_after(loop, deadline + _IDLE_SECONDS)
        request = _dialled(request, origin)
        if self._is_shared or (origin and not origin.keep_alive):
            request.headers["connection"] = "close"
        return await self._pools[origin].handle_async_request(request)

    async def close(self) -> None:
        await _close_all(self._take_pools())

    def _close_after(self, loop: asyncio.AbstractEventLoop, moment: float) -> None:
        """httpcore closes an idle connection only at the next request, which may never come."""

        def close() -> None:
            self._closing = loop.create_task(_close_all(self._take_pools()))

        if self._idle_timer:
            moment = max(moment, self._idle_timer.when())
            self._idle_timer.cancel()
        self._idle_timer = loop.call_at(moment, close)

    def _take_pools(self) -> list[httpx.AsyncHTTPTransport]:
        if self._idle_timer:
            self._idle_timer.cancel()
        pools, self._pools, self._idle_timer = self._pools, {}, None
        return list(pools.values())


def _pool_for(origin: Origin | None) -> httpx.AsyncHTTPTransport:
    # Few idle connections, because httpcore polls each of them twice a request.
    return httpx.AsyncHTTPTransport(
        verify=origin.tls_context() if origin else system_tls_context(),
        uds=origin.socket_path if origin else None,
        limits=httpx.Limits(
            max_connections=256, max_keepalive_connections=8, keepalive_expiry=_IDLE_SECONDS
        ),
    )


async def _close_all(pools: list[httpx.AsyncHTTPTransport]) -> None:
    for pool in pools:
        await pool.aclose()


def _dialled(request: httpx.Request, origin: Origin | None) -> httpx.Request:
    """A request for the site, under any of its names, as it must leave for the origin."""
    url, headers, extensions = request.url, request.headers.copy(), {}
    if origin:
        headers["host"] = origin.fixed_host or headers["host"]
        url = httpx.URL(origin.dial_url + url.raw_path.decode())
        if origin.scheme == "https":
            extensions["sni_hostname"] = hostname_of(origin.base_url)
    # Browsers know that NAME.localhost is this machine. Most resolvers do not.
    if url.scheme == "http" and url.raw_host.endswith(b".localhost"):
        url = url.copy_with(host="127.0.0.1")
    return httpx.Request(
        request.method, url, headers=headers, stream=request.stream, extensions=extensions
    )
