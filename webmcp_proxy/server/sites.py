"""The sites of a worker, and the choice among them by a request's Host."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from webmcp_proxy.app import Proxy, create_app
from webmcp_proxy.config import Config
from webmcp_proxy.config.folder import ONLY_SITE, SiteConfigs
from webmcp_proxy.config.hosts import patterns_for
from webmcp_proxy.health import OWN_HEADERS, health_route, readiness
from webmcp_proxy.proxy.budgets import Budgets
from webmcp_proxy.proxy.exchange import SCOPE_KEY, Exchange
from webmcp_proxy.proxy.failures import Failure
from webmcp_proxy.server.logs import about_site

Wrapper = Callable[[Proxy], ASGIApp]


@dataclass(slots=True)
class ServedSite:
    name: str
    config: Config  # It is as loaded. The proxy's copy has the process's [server] table.
    app: ASGIApp
    requests: int = 0  # Counts those in flight.


class Sites:
    def __init__(self, fleet: SiteConfigs, wrap: Wrapper | None = None) -> None:
        self.budgets, self.process = Budgets(), fleet.process
        self.is_folder, self.is_draining = fleet.is_folder, False
        self.by_name: dict[str, ServedSite] = {}
        self._proxies: dict[str, Proxy] = {}
        self._wrap = wrap
        self._closing: set[asyncio.Task[None]] = set()
        for name, config in fleet.sites.items():
            self._configure(name, config)
        self._route(fleet)

    def choose(self, scope: Scope) -> ServedSite:
        if not self.is_folder:
            return self.by_name[ONLY_SITE]
        host = b""
        for name, value in scope["headers"]:
            if name == b"host":
                host = b"%s, %s" % (host, value) if host else value
        if site := self._by_header.get(host):
            return site
        for pattern in patterns_for(host.decode("latin-1")):
            if site := self._by_pattern.get(pattern):
                if len(self._by_header) < 4 * len(self._by_pattern) and len(host) < 300:
                    self._by_header[host] = site
                return site
        return self._nobody

    async def apply(self, fleet: SiteConfigs) -> dict[str, Exception]:
        """Gives the sites that had to stay as they were."""
        has_new_limits = fleet.process.server != self.process.server
        self.process, failures = fleet.process, {}
        for name, config in fleet.sites.items():
            site = self.by_name.get(name)
            if has_new_limits or site is None or site.config is not config:
                try:
                    self._configure(name, config)
                except Exception as error:  # Whatever is saved, the site must stay up.
                    failures[name] = error
                await asyncio.sleep(0)  # Requests go on while hundreds of sites change.
        for name in self.by_name.keys() - fleet.configs.keys():
            task = asyncio.create_task(_close(self.by_name.pop(name), self._proxies.pop(name)))
            self._closing.add(task)
            task.add_done_callback(self._closing.discard)
        self._route(fleet)
        return failures

    def drain(self) -> None:
        self.is_draining = True
        for proxy in self._proxies.values():
            proxy.is_draining = True

    async def close(self) -> None:
        """A single site is closed by its lifespan, which a wrapper may need too."""
        for proxy in list(self._proxies.values()) if self.is_folder else ():
            await proxy.close()

    def _configure(self, name: str, loaded: Config) -> None:
        config = loaded.model_copy(update={"server": self.process.server}) if name else loaded
        with about_site(name):
            if name in self.by_name:
                self._proxies[name].reconfigure(config)
                self.by_name[name].config = loaded
                return
            proxy = self._proxies[name] = create_app(config, self.budgets)
        proxy.is_draining = self.is_draining
        self.by_name[name] = ServedSite(name, loaded, self._wrap(proxy) if self._wrap else proxy)

    def _route(self, fleet: SiteConfigs) -> None:
        self._nobody = self._stand_in("", Failure(421, "unknown-host"), "No site has this name.")
        self._by_header: dict[bytes, ServedSite] = {}
        self._by_pattern: dict[str, ServedSite] = {}
        for name, hosts in fleet.unavailable.items():
            failure = Failure(503, "bad-config", "the site's file has been bad since the start")
            stand_in = self._stand_in(name, failure, "This site is not available at the moment.")
            self._by_pattern |= dict.fromkeys(hosts, stand_in)
        for site in self.by_name.values():
            self._by_pattern |= dict.fromkeys(site.config.hosts, site)

    def _stand_in(self, name: str, failure: Failure, explanation: str) -> ServedSite:
        """Answers the probes, which come under any Host, and refuses the rest."""
        config, namespace = self.process, self.process.paths.namespace
        health = health_route(config, lambda: {"status": "ok", "sites": len(self.by_name)})

        async def answer(scope: Scope, receive: Receive, send: Send) -> None:
            exchange = scope[SCOPE_KEY] = Exchange(scope, config)
            app: ASGIApp
            if scope["path"] == f"{namespace}/health":
                app = health
            elif scope["path"] == f"{namespace}/ready":
                app = readiness(self.is_draining, has_sites=bool(self.by_name))
            else:
                exchange.failure = failure
                app = PlainTextResponse(f"{explanation}\n", failure.status, OWN_HEADERS)
            await app(scope, receive, send)

        return ServedSite(name, config, answer)


async def _close(site: ServedSite, proxy: Proxy) -> None:
    while site.requests:
        await asyncio.sleep(1)
    await proxy.close()
