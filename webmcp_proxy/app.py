"""Wires the layers into one ASGI app."""

import logging
from collections.abc import Awaitable, Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from webmcp_proxy.browser import script_for
from webmcp_proxy.browser.route import ScriptRoute
from webmcp_proxy.call_route import CallRoute
from webmcp_proxy.catalogue import exec_prefix
from webmcp_proxy.config import Config
from webmcp_proxy.config.advice import config_findings
from webmcp_proxy.discovery.links import link_header
from webmcp_proxy.health import health_route, not_found, readiness
from webmcp_proxy.page.parse.side_queues import current_usage
from webmcp_proxy.proxy.added_headers import with_added_headers
from webmcp_proxy.proxy.budgets import Budgets, Shares
from webmcp_proxy.proxy.exchange import SCOPE_KEY, Exchange, headers_set_by_server
from webmcp_proxy.proxy.forward.dialing import Dialer
from webmcp_proxy.proxy.forward.pool import OriginPool
from webmcp_proxy.proxy.forward.relay import relay
from webmcp_proxy.proxy.rewrite.middleware import rewrite_pages
from webmcp_proxy.proxy.rewrite.site_pages import SitePages
from webmcp_proxy.stamper import page_rewriter

if TYPE_CHECKING:
    from webmcp_proxy.optional_routes import OptionalRoutes

log = logging.getLogger("webmcp_proxy")

SiteWrapper = Callable[[ASGIApp, Scope, Receive, Send], Awaitable[None]]


class WebMCPMiddleware:
    """Stamps the pages of an ASGI app, and answers our own routes."""

    _app_is_the_origin = True
    _wrapper: SiteWrapper | None = None

    def __init__(self, app: ASGIApp, config: Config, budgets: Budgets | None = None) -> None:
        self.app = app
        self.is_draining = False
        self.shares = Shares(budgets or Budgets())
        self._optional: OptionalRoutes | None = None
        self.reconfigure(config)

    def reconfigure(self, config: Config) -> None:
        """Use this config from the next request on. Those under way keep theirs."""
        if not isinstance(config, Config):
            raise TypeError('this takes a Config: pass load_config("webmcp.toml")')
        self._wire(config)
        for finding in config_findings(config):
            log.log(logging.INFO if finding.severity == "info" else logging.WARNING, "%s", finding)

    def wrap_site(self, wrapper: SiteWrapper) -> None:
        """Put `wrapper` between us and the site, where no page is stamped yet."""
        self._wrapper = wrapper
        self._wire(self.config)

    def _wire(self, config: Config) -> None:
        site = self._site_app(config)
        site = partial(self._wrapper, site) if self._wrapper else site
        rewriting = partial(rewrite_pages, site, SitePages(page_rewriter(config), self.shares))
        pages = with_added_headers(rewriting, link_header(config), config.origin_trial)
        routes, exec_route = self._service_routes(config, pages)
        namespace = f"{config.paths.namespace}/"
        routes |= {f"{namespace}health": health_route(config), f"{namespace}ready": self._ready}
        if config.features.count_calls:
            routes.setdefault(f"{namespace}calls", CallRoute(config))
        script = ScriptRoute(script_for(config), config.cache.bootstrap_max_age)
        # Nothing above has changed anything, so a config that fails leaves the old one whole.
        self.config, self._site, self._pages, self._namespace = config, site, pages, namespace
        self._own_routes, self._exec_route, self._script = routes, exec_route, script

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._lifespan(scope, receive, send)
        exchange = scope[SCOPE_KEY] = Exchange(scope, self.config)
        exchange.set_by_server = headers_set_by_server(scope, send)
        current_usage.set(self.shares.side_processes)
        if scope["type"] != "http":
            return await self._site(scope, receive, send)
        route = self._own_routes.get(scope["path"])
        if route is None and scope["path"].startswith(self._namespace):
            route = self._route_by_prefix(scope["path"])
        await (route or self._pages)(scope, receive, send)

    async def close(self) -> None:
        """Give back what the site holds. Lifespan's shutdown calls this."""
        self.shares.close()
        if self._optional:
            await self._optional.close()

    def _site_app(self, config: Config) -> ASGIApp:
        return self.app

    def _service_routes(self, config: Config, pages: ASGIApp) -> tuple[dict[str, ASGIApp], ASGIApp]:
        if not (config.site or config.tools or config.mcp.enabled):
            return {}, not_found
        from webmcp_proxy.optional_routes import OptionalRoutes

        self._optional = self._optional or OptionalRoutes(
            self.app if self._app_is_the_origin else None
        )
        return self._optional.routes(config, pages)

    def _route_by_prefix(self, path: str) -> ASGIApp:
        if path.startswith(exec_prefix(self.config)):
            return self._exec_route
        return self._script if self._script.owns(path) else not_found

    async def _ready(self, scope: Scope, receive: Receive, send: Send) -> None:
        await readiness(self.is_draining)(scope, receive, send)

    async def _lifespan(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def close_first(message: Message) -> None:
            if message["type"].startswith("lifespan.shutdown"):
                await self.close()
            await send(message)

        await self.app(scope, receive, close_first)


class Proxy(WebMCPMiddleware):
    """The whole proxy: the middleware around a relay to the config's origin."""

    _app_is_the_origin = False

    def __init__(self, config: Config, budgets: Budgets | None = None) -> None:
        super().__init__(self._wait_for_shutdown, config, budgets)

    @cached_property
    def _pool(self) -> OriginPool:
        return OriginPool(self.shares)

    async def close(self) -> None:
        self._pool.close()
        await super().close()

    def _site_app(self, config: Config) -> ASGIApp:
        return partial(relay, config, Dialer(config.require_origin()), self._pool)

    async def _wait_for_shutdown(self, scope: Scope, receive: Receive, send: Send) -> None:
        await receive()
        await send({"type": "lifespan.startup.complete"})
        await receive()
        await send({"type": "lifespan.shutdown.complete"})


def create_app(config: Config, budgets: Budgets | None = None) -> Proxy:
    """The whole proxy, for any ASGI server. Several can share one process's `budgets`."""
    return Proxy(config, budgets)
