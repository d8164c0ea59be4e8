"""Wires the layers into one ASGI app."""

from collections.abc import Mapping

from starlette.responses import JSONResponse, PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from webmcp_proxy.config import Config
from webmcp_proxy.proxy.exchange import SCOPE_KEY, Exchange
from webmcp_proxy.proxy.forwarder import Forwarder
from webmcp_proxy.proxy.origin_client import OriginPool
from webmcp_proxy.proxy.rewriting import Rewriting
from webmcp_proxy.proxy.workshop import Budget, Workshop
from webmcp_proxy.runtime import script_for
from webmcp_proxy.runtime.route import ScriptRoute
from webmcp_proxy.stamper import page_rewriter

NAMESPACE = "/_webmcp/"
_NO_STORE = {"cache-control": "no-store"}


class WebMCPMiddleware:
    """Stamps the pages of an ASGI app, and answers our own routes."""

    def __init__(self, app: ASGIApp, config: Config) -> None:
        self.app = app
        self.is_draining = False
        self._budget = Budget()
        self.reconfigure(config)

    def reconfigure(self, config: Config) -> None:
        """Use this config from the next request on. Those under way keep theirs."""
        site = self._site_app(config)
        rewriting = Rewriting(site, Workshop(page_rewriter(config), self._budget))
        routes = self._routes(config)
        self._script = ScriptRoute(script_for(config))
        self.config, self._site, self._rewriting, self._own_routes = config, site, rewriting, routes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        exchange = scope[SCOPE_KEY] = Exchange(scope, self.config)
        # Unless told not to, uvicorn adds a Date and a Server beside the origin's.
        if added := getattr(getattr(send, "__self__", None), "default_headers", None):
            exchange.set_by_server = frozenset(name for name, _ in added)
        if scope["type"] != "http":
            return await self._site(scope, receive, send)
        route = self._own_routes.get(scope["path"])
        if route is None and scope["path"].startswith(NAMESPACE):
            is_script = self._script.owns(scope["path"])
            route = self._script if is_script else PlainTextResponse("Not found\n", 404, _NO_STORE)
        await (route or self._rewriting)(scope, receive, send)

    def _site_app(self, config: Config) -> ASGIApp:
        return self.app

    def _routes(self, config: Config) -> Mapping[str, ASGIApp]:
        async def health(scope: Scope, receive: Receive, send: Send) -> None:
            report = {"status": "ok", "config_hash": config.digest}
            await JSONResponse(report, headers=_NO_STORE)(scope, receive, send)

        async def ready(scope: Scope, receive: Receive, send: Send) -> None:
            status, code = ("draining", 503) if self.is_draining else ("ready", 200)
            await JSONResponse({"status": status}, code, _NO_STORE)(scope, receive, send)

        return {f"{NAMESPACE}health": health, f"{NAMESPACE}ready": ready}


class Proxy(WebMCPMiddleware):
    """The same, around the config's origin."""

    def __init__(self, config: Config) -> None:
        self._pool = OriginPool()
        super().__init__(self._wait_for_shutdown, config)

    def _site_app(self, config: Config) -> ASGIApp:
        return Forwarder(config, config.require_origin(), self._pool)

    async def _wait_for_shutdown(self, scope: Scope, receive: Receive, send: Send) -> None:
        await receive()
        await send({"type": "lifespan.startup.complete"})
        await receive()
        await self._pool.close()
        await send({"type": "lifespan.shutdown.complete"})


def create_app(config: Config) -> Proxy:
    """The whole proxy, for any ASGI server."""
    return Proxy(config)
