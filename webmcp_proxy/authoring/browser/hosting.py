"""Serving a target to the browser through the real proxy, at an address where WebMCP works."""

from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple
from urllib.parse import unquote

from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from webmcp_proxy.app import WebMCPMiddleware, create_app
from webmcp_proxy.authoring.acting_links import only_reads
from webmcp_proxy.authoring.dev.addresses import AddressMap, local_name
from webmcp_proxy.authoring.dev.local_site import LocalSite
from webmcp_proxy.authoring.pages import Page, Unavailable
from webmcp_proxy.config import Config, Origin
from webmcp_proxy.config.globs import path_of
from webmcp_proxy.server.in_thread import serving_in_thread
from webmcp_proxy.urls import hostname_of, parse_url, site_of

_FILE_HOST = "page.localhost"
_MOST_EQUAL_WRITES = 2  # Of one page, to one path and of one length.


class Hosted(NamedTuple):
    url: str
    to_site: Callable[[bytes], bytes] = bytes  # It puts the site's address in place of ours.
    only: tuple[str, int] | None = None  # The one host and port that a saved page may reach.
    login: tuple[str, str] | None = None  # The user and password that the URL held.


class Hosting(ExitStack):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self._config = config
        self._sites: dict[str, AddressMap] = {}
        self._saved: Page | None = None
        self._saved_ports: dict[tuple[bool, bool], int] = {}
        self._sends_forms = False
        self._writes: Counter[tuple[str, bytes | None]] = Counter()

    def of(self, page: Page) -> Hosted:
        """A page that was fetched with a login is shown as we have it, and may only read."""
        if not page.is_fetched:
            return self.saved(page, online=False)
        self._saved = page if page.cookie else None
        return self.at(page.name)

    def at(self, url: str) -> Hosted:
        if (parsed := parse_url(url)) is None:
            raise Unavailable(url, "is no valid address")
        site, config = site_of(url), self._config
        is_origin = config.origin is not None and config.origin.base_url == site
        is_stamped_already = hostname_of(url).endswith(".localhost") or not (
            config.forms or config.tools
        )
        if is_stamped_already and not is_origin and not self._saved:
            return Hosted(url)
        if site not in self._sites:
            if not is_origin:
                config = config.model_copy(update={"origin": Origin(base_url=site)})
            proxy = create_app(config)
            proxy.wrap_site(self._answer_with_saved)
            port = self.enter_context(serving_in_thread(LocalSite(proxy)))
            self._sites[site] = AddressMap(config.require_origin(), port)
        addresses = self._sites[site]
        target = parsed.pathname + parsed.search + parsed.hash
        login = (unquote(parsed.username), unquote(parsed.password)) if parsed.username else None
        return Hosted(f"http://{addresses.local_host}{target}", addresses.to_site, login=login)

    def saved(self, page: Page, *, online: bool, sends_forms: bool = False) -> Hosted:
        """Serve the page as we have it. Unless `online`, it is cut off from the network."""
        self._saved, origin = page, self._config.origin
        self._sends_forms = sends_forms
        self._writes.clear()
        kind = (page.context.target is None, online and origin is not None)
        if kind not in self._saved_ports:
            self._saved_ports[kind] = self.enter_context(serving_in_thread(self._saved_app(*kind)))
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
        proxy = create_app(config) if reaches_origin else WebMCPMiddleware(_nothing_else, config)
        proxy.wrap_site(self._answer_with_saved)
        return LocalSite(proxy) if reaches_origin else proxy

    async def _answer_with_saved(
        self, site: ASGIApp, scope: Scope, receive: Receive, send: Send
    ) -> None:
        if self._saved and _asks_for(self._saved, scope):
            charset, (policy, _) = self._saved.context.charset, self._saved.context.policies
            kind = f"text/html; charset={charset}" if charset else "text/html"
            headers = {"content-type": kind, "content-security-policy": policy}
            site = Response(self._saved.body, headers=headers)
        elif self._saved and (self._saved.cookie or self._is_a_repeated_write(scope)):
            site = partial(only_reads, site)
        await site(scope, receive, send)

    def _is_a_repeated_write(self, scope: Scope) -> bool:
        """A page may post as it loads, and one that cannot leave may do so again and again."""
        if self._sends_forms or scope.get("method", "GET") == "GET":
            return False
        write = (scope["path"], dict(scope["headers"]).get(b"content-length"))
        self._writes[write] += 1
        return self._writes[write] > _MOST_EQUAL_WRITES


def _asks_for(page: Page, scope: Scope) -> bool:
    target = page.context.target or "/"
    if (b"sec-fetch-dest", b"empty") in scope.get("headers", ()):
        return False  # A script may ask the same address for data.
    asked = scope.get("method"), scope["path"], bool(scope["query_string"])
    return asked == ("GET", path_of(target), "?" in target)


async def _nothing_else(scope: Scope, receive: Receive, send: Send) -> None:
    if scope["type"] == "http":
        await Response(status_code=404)(scope, receive, send)
