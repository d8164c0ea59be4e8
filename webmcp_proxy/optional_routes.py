"""The routes of [[tools]], [mcp] and [site]. Other configs never import this."""

from starlette.types import ASGIApp

from webmcp_proxy.catalogue import mcp_path
from webmcp_proxy.config import Config
from webmcp_proxy.discovery.routes import Discovery
from webmcp_proxy.executors.exec_route import ExecRoute
from webmcp_proxy.executors.limiting import Limiter
from webmcp_proxy.executors.site_reader import SiteAccess
from webmcp_proxy.executors.toolbox import Toolbox
from webmcp_proxy.fetch.connections import Connections


class OptionalRoutes:
    """Holds what must outlive a reload."""

    def __init__(self, app: ASGIApp | None) -> None:
        """`app`, if given, stands in for the origin."""
        self._app, self._limiter = app, Limiter()
        self._connections = Connections(is_shared=True)

    def routes(self, config: Config, site: ASGIApp) -> tuple[dict[str, ASGIApp], ASGIApp]:
        """Those at exact paths, and the exec route. `site` answers what they decline."""
        access = SiteAccess(config, self._connections, self._app)
        toolbox = Toolbox(access, self._limiter)
        routes = Discovery(access, site).routes()
        if path := mcp_path(config):
            from webmcp_proxy.executors.mcp_route import McpRoute  # The SDK is an extra.

            routes[path] = McpRoute(config, toolbox)
        return routes, ExecRoute(config, toolbox)

    async def close(self) -> None:
        await self._connections.close()
