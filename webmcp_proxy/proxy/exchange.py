"""One request: what every layer reads from it, and what they note for the log and the metrics."""

from urllib.parse import quote

from starlette.types import Scope

from webmcp_proxy.config import Config
from webmcp_proxy.page import Rewrite
from webmcp_proxy.proxy.client_address import Visitor, client_address, visitor_of
from webmcp_proxy.proxy.failures import Failure
from webmcp_proxy.proxy.headers import index

SCOPE_KEY = "webmcp.exchange"


class Exchange:
    """Made once per request, and carried in its scope."""

    rewrite: Rewrite | None = None  # Set once a page has been read.
    skipped: str | None = None  # Why the response was not even read.
    cache_hit: bool | None = None
    failure: Failure | None = None
    call: tuple[str, str] | None = None  # A tool of the config, and the outcome of its call.
    unwanted = False  # The response in progress will be thrown away, so need not be read on.
    set_by_server: frozenset[bytes] = frozenset()  # Headers that the ASGI server will add.

    def __init__(self, scope: Scope, config: Config) -> None:
        self._trusted_proxies = config.server.trusted_proxies
        self.method: str = scope.get("method", "GET")
        self.headers = index(scope["headers"])
        self.visitor: Visitor = visitor_of(scope, self.headers, self._trusted_proxies)
        # Some servers leave the query on raw_path.
        raw_path = scope.get("raw_path") or quote(scope["path"]).encode()
        query = scope.get("query_string")
        target = raw_path + b"?" + query if query and b"?" not in raw_path else raw_path
        self.target: str = target.decode("latin-1")

    @property
    def client_address(self) -> str:
        return client_address(self.visitor, self._trusted_proxies)

    @property
    def skip_reason(self) -> str | None:
        """Why nothing was stamped, if nothing was."""
        if self.rewrite is None:
            return self.skipped
        return self.rewrite.skipped or (None if self.rewrite.stamped else "no-match")

    @property
    def cache_outcome(self) -> str | None:
        return None if self.cache_hit is None else "hit" if self.cache_hit else "miss"


def loggable_path(target: str) -> str:
    """Without the query, and without `;jsessionid=` and its like."""
    return target.partition("?")[0].partition(";")[0]


def exchange_of(scope: Scope) -> Exchange:
    exchange: Exchange = scope[SCOPE_KEY]
    return exchange
