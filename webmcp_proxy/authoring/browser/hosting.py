"""Serving a target to the browser through the real proxy, at an address where WebMCP works."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import uvicorn
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from webmcp_proxy.app import WebMCPMiddleware, create_app
from webmcp_proxy.authoring.dev.addresses import AddressMap, local_name
from webmcp_proxy.authoring.dev.local_site import LocalSite
from webmcp_proxy.authoring.pages import Page, Unavailable
from webmcp_proxy.config import Config, Origin
from webmcp_proxy.config.globs import path_of
from webmcp_proxy.server.running import listen
from webmcp_proxy.urls import hostname_of, parse_url, site_of

_FILE_HOST = "page.localhost"


class Hosted(NamedTuple):
    url: str
    to_site: Callable[[bytes], bytes] = bytes  # Spells our passing address as the site's.
    only: tuple[str, int] | None = None  # For a saved page, all that the browser may reach.


class Hosting(ExitStack):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self._config = config
        self._sites: dict[str, AddressMap] = {}
        self._saved: Page | None = None
        self._saved_ports: dict[tuple[bool, bool], int] = {}

    def of(self, page: Page, *, online: bool = False) -> Hosted:
        """A saved page is cut off from the network, unless `online`."""
        return self.at(page.name) if page.is_fetched else self._from_file(page, online)

    def at(self, url: str) -> Hosted:
        if (parsed := parse_url(url)) is None:
            raise Unavailable(url, "is no valid address")
        site, config = site_of(url), self._config
        is_origin = config.origin is not None and config.origin.base_url == site
        is_stamped_already = hostname_of(url).endswith(".localhost") or not (
            config.forms or config.tools
        )
        if is_stamped_already and not is_origin:
            return Hosted(url)
        if site not in self._sites:
            if not is_origin:
                config = config.model_copy(update={"origin": Origin(base_url=site)})
            port = self.enter_context(_serving(LocalSite(create_app(config))))
            self._sites[site] = AddressMap(config.require_origin(), port)
        addresses = self._sites[site]
        target = parsed.pathname + parsed.search + parsed.hash
        return Hosted(f"http://{addresses.local_host}{target}", addresses.to_site)

    def _from_file(self, page: Page, online: bool) -> Hosted:
        self._saved, origin = page, self._config.origin
        kind = (page.context.target is None, online and origin is not None)
        if kind not in self._saved_ports:
            self._saved_ports[kind] = self.enter_context(_serving(self._saved_app(*kind)))
        host, port = local_name(origin) if origin else _FILE_HOST, self._saved_ports[kind]
        local = f"http://{host}:{port}".encode()
        return Hosted(
            local.decode() + (page.context.target or "/"),
            AddressMap(origin, port).to_site if origin else lambda text: text.replace(local, b""),
            None if online else (host, port),
        )

    def _saved_app(self, meets_every_rule: bool, reaches_origin: bool) -> ASGIApp:
        config = self._config
        if meets_every_rule:
            rules = [rule.model_copy(update={"paths": (), "query": {}}) for rule in config.forms]
            config = config.model_copy(update={"forms": tuple(rules)})
        stamped = WebMCPMiddleware(self._answer_with_saved, config)
        rest = LocalSite(create_app(config)) if reaches_origin else None

        async def app(scope: Scope, receive: Receive, send: Send) -> None:
            if rest and not self._asks_for_saved(scope):
                await rest(scope, receive, send)
            elif scope["type"] == "http":
                await stamped(scope, receive, send)

        return app

    def _asks_for_saved(self, scope: Scope) -> bool:
        if self._saved is None or scope.get("method") != "GET":
            return False
        target = self._saved.context.target or "/"
        has_query = bool(scope["query_string"])
        return bool(scope["path"] == path_of(target) and has_query == ("?" in target))

    async def _answer_with_saved(self, scope: Scope, receive: Receive, send: Send) -> None:
        response = Response(status_code=404)
        if self._saved and self._asks_for_saved(scope):
            charset = self._saved.context.charset
            kind = f"text/html; charset={charset}" if charset else "text/html"
            response = Response(self._saved.body, headers={"content-type": kind})
        await response(scope, receive, send)


@contextmanager
def _serving(app: ASGIApp) -> Iterator[int]:
    """Run an app in a thread, and give its port on loopback."""
    settings = uvicorn.Config(
        app,
        interface="asgi3",
        ws="websockets-sansio",
        log_config=None,
        proxy_headers=False,
        server_header=False,
        date_header=False,
        timeout_graceful_shutdown=1,
    )
    server = uvicorn.Server(settings)
    with listen("127.0.0.1", 0) as listener:
        port = listener.getsockname()[1]
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield port
        finally:
            server.should_exit = True
            thread.join(5)
