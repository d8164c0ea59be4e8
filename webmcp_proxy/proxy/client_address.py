"""Who is asking, and under which address, as far as we can trust what we are told."""

import re
from functools import lru_cache
from ipaddress import IPv6Address, ip_address, ip_network
from typing import NamedTuple

from starlette.types import Scope

from webmcp_proxy.proxy.headers import HeaderIndex

HOST = re.compile(rb"(?:[\w.~-]+|\[[0-9a-fA-F:.]+\])(?::\d{0,5})?")


class Visitor(NamedTuple):
    chain: str  # X-Forwarded-For, our peer included
    scheme: str
    host: str
    trusted_peer: bool

    @property
    def origin(self) -> str:
        """The site's public address."""
        return f"{self.scheme}://{self.host}"


def visitor_of(scope: Scope, headers: HeaderIndex, trusted_proxies: tuple[str, ...]) -> Visitor:
    peer = scope["client"][0] if scope.get("client") else ""
    scheme = "https" if scope.get("scheme") in ("https", "wss") else "http"
    host = headers.get(b"host", b"")
    trusted = is_trusted(peer, trusted_proxies)
    if trusted:
        if earlier := headers.get(b"x-forwarded-for"):
            peer = f"{earlier.decode('latin-1')}, {peer}"
        if told := headers.get(b"x-forwarded-proto"):
            scheme = "https" if _last(told).lower() in (b"https", b"wss") else "http"
        if (told := headers.get(b"x-forwarded-host")) and HOST.fullmatch(_last(told)):
            host = _last(told)
    return Visitor(peer, scheme, host.decode("latin-1"), trusted)


def client_address(visitor: Visitor, trusted_proxies: tuple[str, ...]) -> str:
    """The nearest hop that is not ours. Anything further left is that hop's own claim."""
    hops = [hop.strip() for hop in visitor.chain.split(",")]
    return next((hop for hop in reversed(hops) if not is_trusted(hop, trusted_proxies)), hops[0])


@lru_cache(maxsize=4096)
def is_trusted(peer: str, trusted_proxies: tuple[str, ...]) -> bool:
    try:
        address = ip_address(peer)
    except ValueError:
        return False
    if isinstance(address, IPv6Address):
        address = address.ipv4_mapped or address
    return any(address in ip_network(network) for network in trusted_proxies)


def _last(values: bytes) -> bytes:
    return values.rpartition(b",")[2].strip()
