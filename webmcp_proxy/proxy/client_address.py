"""Which peers are our own front servers, and so who is really asking."""

from functools import lru_cache
from ipaddress import IPv6Address, ip_address, ip_network

_LONGEST_ADDRESS = 64


def client_address(forwarded_for: str, trusted_proxies: tuple[str, ...]) -> str:
    """The nearest hop that is not ours. Anything further left is that hop's own claim."""
    hops = [hop.strip()[:_LONGEST_ADDRESS] for hop in forwarded_for.split(",")]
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
