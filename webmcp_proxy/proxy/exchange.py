"""One request: what every layer reads from it, and what they note for the log and the metrics."""

from urllib.parse import quote

from starlette.types import Scope, Send

from webmcp_proxy.config import Config
from webmcp_proxy.page import Rewrite
from webmcp_proxy.proxy.client_address import client_address, is_trusted
from webmcp_proxy.proxy.failures import Failure
from webmcp_proxy.proxy.headers import HOST, index, last_value
from webmcp_proxy.urls import name_of

SCOPE_KEY = "webmcp.exchange"
OWN_SERVER_KEY = "webmcp.own_server"  # `serve` puts this key in each scope's state.
_SERVER_HEADERS = frozenset((b"date", b"server"))


class Exchange:
    """Made once per request, and carried in its scope."""

    rewrite: Rewrite | None = None  # Set once a page has been read.
    skipped: str | None = None  # Why the response was not even read.
    cache_outcome: str | None = None
    failure: Failure | None = None
    call: tuple[str, str] | None = None  # A tool of the config, and the outcome of its call.
    origin_seconds: float | None = None  # The wait for the head of the origin's answer.
    unwanted = False  # The response in progress will be thrown away, so need not be read on.
    ignores_forwarded_host = False  # A front server named a host that we may not believe.
    set_by_server: frozenset[bytes] = frozenset()  # Headers that the ASGI server will add.

    def __init__(self, scope: Scope, config: Config) -> None:
        self._config = config
        self.method: str = scope.get("method", "GET")
        self.headers = headers = index(scope["headers"])
        # Who is asking, and under which public address, as far as we trust what we are told.
        self._peer: str = scope["client"][0] if scope.get("client") else ""
        self.forwarded_for = self._peer
        self.scheme = "https" if scope.get("scheme") in ("https", "wss") else "http"
        self.host = headers.get(b"host", b"").decode("latin-1")
        self.is_peer_trusted = (
            is_trusted(self._peer, config.server.trusted_proxies)
            if self._peer
            else _is_unix_socket(scope)
        )
        if self.is_peer_trusted:
            self._believe_forwarding_headers()
        # Some servers leave the query on raw_path.
        raw_path = scope.get("raw_path") or quote(scope["path"]).encode()
        query = scope.get("query_string")
        target = raw_path + b"?" + query if query and b"?" not in raw_path else raw_path
        self.target: str = target.decode("latin-1")

    @property
    def client_address(self) -> str:
        return client_address(self.forwarded_for, self._config.server.trusted_proxies)

    @property
    def is_peer_listed(self) -> bool:
        """True if the publisher vouches for the peer. A stock cache passes on visitors' claims."""
        return is_trusted(self._peer, self._config.server.listed_proxies)

    @property
    def public_origin(self) -> str:
        """The site's address, as the client sees it."""
        return f"{self.scheme}://{self.host}"

    @property
    def skip_reason(self) -> str | None:
        """Why nothing was stamped, if nothing was."""
        if self.rewrite is None:
            return self.skipped
        return self.rewrite.skipped or (None if self.rewrite.stamped else "no-match")

    def _believe_forwarding_headers(self) -> None:
        if earlier := self.headers.get(b"x-forwarded-for"):
            hops = (earlier.decode("latin-1"), self.forwarded_for)
            self.forwarded_for = ", ".join(filter(None, hops))
        if told := self.headers.get(b"x-forwarded-proto"):
            self.scheme = "https" if last_value(told).lower() in (b"https", b"wss") else "http"
        if (told := self.headers.get(b"x-forwarded-host")) and HOST.fullmatch(last_value(told)):
            self._believe_host(last_value(told).decode("latin-1"))

    def _believe_host(self, host: str) -> None:
        """The host goes into redirects and pages, which a cache may keep for all visitors."""
        if host == self.host or self.is_peer_listed:
            self.host = host
        elif name_of(host) in self._config.public_names:
            self.host = name_of(host)
        else:
            self.ignores_forwarded_host = True


def _is_unix_socket(scope: Scope) -> bool:
    """Only a process on this machine can reach one, so it counts as a front server."""
    return bool(scope.get("server")) and scope["server"][1] is None


def headers_set_by_server(scope: Scope, send: Send) -> frozenset[bytes]:
    """Unless told not to, ASGI servers add a Date and a Server beside the origin's."""
    if OWN_SERVER_KEY in scope.get("state", ()):
        return frozenset()
    if (added := getattr(getattr(send, "__self__", None), "default_headers", None)) is not None:
        return frozenset(name for name, _ in added)
    # A middleware hides the server's `send`. Test clients name no version, and add nothing.
    return _SERVER_HEADERS if "spec_version" in scope.get("asgi", ()) else frozenset()


def loggable_path(target: str) -> str:
    """The path without its query, and without `;jsessionid=` and its like."""
    return target.partition("?")[0].partition(";")[0]


def exchange_of(scope: Scope) -> Exchange:
    exchange: Exchange = scope[SCOPE_KEY]
    return exchange
