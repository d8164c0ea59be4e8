"""Who is calling, and from which page."""

from contextlib import suppress
from ipaddress import IPv6Address, ip_address
from typing import NamedTuple

from starlette.types import Scope

from webmcp_proxy.config import Config
from webmcp_proxy.config.serving import normal_origin
from webmcp_proxy.proxy.exchange import exchange_of


class Caller(NamedTuple):
    address: str
    site: str  # The origin under which they reached us.
    app_scope: Scope  # What a wrapped app needs in the scope of each request.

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
        site = normal_origin(exchange.public_origin)
    inherited = {key: scope[key] for key in ("state", "root_path") if scope.get(key)}
    return Caller(_without_port(exchange.client_address), site, inherited)


def _without_port(address: str) -> str:
    """Some load balancers add the client's port, which is new with each connection."""
    if address.startswith("["):
        return address[1:].partition("]")[0]
    return address.partition(":")[0] if address.count(":") == 1 else address
