"""Who is calling, and from which page."""

from contextlib import suppress
from functools import lru_cache
from ipaddress import IPv6Address
from typing import NamedTuple

from starlette.types import Scope

from webmcp_proxy.config import Config
from webmcp_proxy.config.serving import normal_origin
from webmcp_proxy.proxy.exchange import exchange_of

_normal_origin = lru_cache(maxsize=256)(normal_origin)


class Caller(NamedTuple):
    address: str
    site: str  # The origin under which they reached us.
    app_scope: Scope  # What a wrapped app needs in the scope of each request.

    @property
    def network(self) -> str:
        """The key for rate limits: the address, or for IPv6 its /64, which one subscriber owns."""
        if ":" in self.address:
            with suppress(ValueError):
                address = IPv6Address(self.address)
                return str(address.ipv4_mapped or address.packed[:8].hex())
        return self.address


def caller_of(scope: Scope, config: Config) -> Caller:
    exchange = exchange_of(scope)
    try:
        site = _normal_origin(exchange.public_origin)
    except ValueError:
        site = min(config.own_origins, default="http://localhost")
    inherited = {key: scope[key] for key in ("state", "root_path") if scope.get(key)}
    return Caller(_without_port(exchange.client_address), site, inherited)


def _without_port(address: str) -> str:
    """Some load balancers add the client's port, which is new with each connection."""
    if address.startswith("["):
        return address[1:].partition("]")[0]
    return address.partition(":")[0] if address.count(":") == 1 else address
