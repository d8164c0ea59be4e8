"""Reading URLs as a browser does. httpx's URL type serves that client alone."""

import re
from ipaddress import ip_address

from ada_url import URL


def parse_url(address: str, base: str | None = None) -> URL | None:
    try:
        return URL(address, base)
    except ValueError:
        return None


def resolved(link: str, base: str | None = None) -> str | None:
    """The address that a link loads, which has no fragment."""
    url = parse_url(link, base)
    return url.href.partition("#")[0] if url else None


def site_of(address: str) -> str:
    """`scheme://host[:port]`, or "" if it is no absolute URL."""
    url = parse_url(address)
    return f"{url.protocol}//{url.host}" if url and url.host else ""


def hostname_of(address: str) -> str:
    """The host of an absolute or `//host` URL, without port or brackets. Otherwise ""."""
    url = parse_url(f"http:{address}" if address.startswith("//") else address)
    return url.hostname.strip("[]") if url else ""


def pathname_of(link: str) -> str:
    """A link's path, still percent-encoded. A relative link is resolved from the root."""
    url = parse_url(link, "http://localhost") if link else None
    return url.pathname if url else ""


def name_of(address: str) -> str:
    """The `host[:port]` of a URL or a Host header, for telling whether two name the same site.

    The scheme and the usual ports do not count: behind TLS, an origin writes them either way.
    """
    authority = re.split(r"[/?#\\]", re.sub(r"^(\w+:)?//", "", address), maxsplit=1)[0]
    return re.sub(r":(80|443)$", "", authority.lower())


def is_loopback(host: str) -> bool:
    """True if a host name or IP address, given without port or brackets, is this machine."""
    try:
        address = ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback
