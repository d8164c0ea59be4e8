"""Who is calling, and from which page."""

from contextlib import suppress
from ipaddress import IPv6Address, ip_address
from typing import Any, NamedTuple

from starlette.types import Scope

from webmcp_proxy.config import Config
from webmcp_proxy.config.serving import normal_origin
from webmcp_proxy.proxy.exchange import Exchange, exchange_of


class Caller(NamedTuple):
    address: str
    site: str  # The origin under which they reached us.
    app_state: dict[str, Any]  # What a wrapped app's lifespan left for its requests.

    @property
    def network(self) -> str:
        """What a limit counts by. One IPv6 subscriber has a whole /64 to choose from."""
        try:
            address = ip_address(self.address)
        except ValueError:
            return self.address
        if isinstance(address, IPv6Address):
            return str(address.ipv4_mapped or address.packed[:8].hex())
        return self.address


def caller_of(scope: Scope, config: Config) -> Caller:
    exchange = exchange_of(scope)
    site = min(config.own_origins, default="http://localhost")
    with suppress(ValueError):
        site = normal_origin(exchange.visitor.origin)
    return Caller(_without_port(exchange.client_address), site, scope.get("state") or {})


def _without_port(address: str) -> str:
    """Some load balancers add the client's port, which is new with each connection."""
    if address.startswith("["):
        return address[1:].partition("]")[0]
    return address.partition(":")[0] if address.count(":") == 1 else address


def listed_origin(exchange: Exchange, config: Config) -> str | None:
    """The origin of the calling page, if [cors] lists it."""
    origin = exchange.headers.get(b"origin", b"").decode("latin-1")
    return origin if origin in config.cors.allowed_origins else None


def is_from_another_site(exchange: Exchange, config: Config) -> bool:
    """A browser always tells, and a page cannot stop it. Other clients are not led by pages."""
    if listed_origin(exchange, config):
        return False
    if relation := exchange.headers.get(b"sec-fetch-site"):
        return relation not in (b"same-origin", b"none")
    origin = exchange.headers.get(b"origin", b"").decode("latin-1").lower()
    public = config.site.base_url if config.site else None
    return bool(origin) and origin not in (exchange.visitor.origin.lower(), public)
