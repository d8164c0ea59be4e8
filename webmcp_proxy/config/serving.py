"""The tables that say how traffic flows: [origin] and [server]."""

import re
from functools import cache, cached_property
from ipaddress import ip_network
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from webmcp_proxy.config.files import ConfigRelativePath
from webmcp_proxy.config.hosts import ascii_host
from webmcp_proxy.config.values import Count, Flag, Seconds, Table
from webmcp_proxy.urls import name_of

if TYPE_CHECKING:
    import ssl

_AUTHORITY = re.compile(r"(?:[\w.-]+|\[[0-9a-f:.]+\])(?::(?P<port>\d{1,5}))?", re.ASCII | re.I)
_PORT = re.compile(r":\d+$")
_DEFAULT_PORTS = {"http": "80", "https": "443"}


def _check_authority(authority: str) -> str:
    host = _PORT.sub("", authority)
    spelled = ascii_host(host) + authority.removeprefix(host)
    found = _AUTHORITY.fullmatch(spelled)
    if not found or not 0 < int(found["port"] or 1) < 65536:
        raise ValueError('must be a host with an optional port, as in "127.0.0.1:9000"')
    return spelled.lower()


def normal_origin(url: str) -> str:
    """Reduce a URL that names only a site to `scheme://host[:port]`, or raise ValueError."""
    scheme, authority, rest = _split(url)
    if scheme not in _DEFAULT_PORTS or not authority:
        raise ValueError('must start with "http://" or "https://"')
    if "@" in authority:
        raise ValueError("must not hold a user name or password")
    if rest.strip("/?#"):
        raise ValueError(f'must have no path or query: write "{scheme}://{authority}"')
    return f"{scheme}://{_check_authority(authority)}".removesuffix(f":{_DEFAULT_PORTS[scheme]}")


def origin_of(url: str) -> str:
    """The `scheme://host[:port]` of any absolute URL, or ValueError."""
    return normal_origin("://".join(_split(url)[:2]))


def _split(url: str) -> tuple[str, str, str]:
    """Split a URL into scheme, authority and the rest, as it was typed.

    A browser's URL parser would hide typos, and refuse a backend named web.1.
    """
    scheme, _, rest = url.strip().partition("://")
    authority = re.split("[/?#]", rest, maxsplit=1)[0]
    return scheme.lower(), authority, rest.removeprefix(authority)


def _check_dial_address(address: str) -> str:
    if address.startswith("unix:/"):
        return address
    if address.startswith(("unix:", "/")) and not _AUTHORITY.fullmatch(address):
        raise ValueError('must give a socket by its whole path, as in "unix:/run/site.sock"')
    if address.isdigit():
        raise ValueError(f'is a port without its host; write "127.0.0.1:{address}", for example')
    return _check_authority(address)


def _check_url(url: str) -> str:
    origin_of(url)
    return url.strip()


def _tls_context(ca_file: Path | None) -> "ssl.SSLContext":
    import ssl  # It is slow to import, and only https origins need it.

    return ssl.create_default_context(cafile=ca_file)


@cache
def system_tls_context() -> "ssl.SSLContext":
    """All sites share one, since the system's certificates are slow to load."""
    return _tls_context(None)


def _check_ca_file(path: Path) -> Path:
    try:
        _tls_context(path)
    except OSError as error:
        raise ValueError(f"cannot be read as PEM certificates: {error.strerror}") from None
    return path


def _check_network(network: str) -> str:
    try:
        return str(ip_network(network.strip(), strict=False))
    except ValueError:
        raise ValueError('must be an IP address or a network, as in "10.0.0.0/8"') from None


Authority = Annotated[str, AfterValidator(_check_authority)]
OriginUrl = Annotated[str, AfterValidator(normal_origin)]


class Origin(Table):
    """The site behind the proxy."""

    base_url: OriginUrl = Field(description="The origin's scheme, host and port.")
    connect_to: Annotated[str, AfterValidator(_check_dial_address)] | None = Field(
        None,
        description='Dial this "host:port" or "unix:/path", but keep base_url for Host and TLS.',
    )
    host_header: Authority | None = Field(
        None, description='The Host that the origin sees: "visitor", "origin" or a name.'
    )
    ca_file: Annotated[ConfigRelativePath, AfterValidator(_check_ca_file)] | None = Field(
        None, description="PEM certificates to trust for the origin, in place of the system's."
    )
    connect_timeout: Seconds = Field(5, description="Seconds to wait for a connection.")
    read_timeout: Seconds = Field(60, description="Seconds that the origin may stay silent.")
    stream_timeout: Seconds = Field(3600, description="The same, within an event stream.")
    max_connections: Count = Field(8192, description="Requests in flight, per worker.")
    keep_alive: Flag = Field(True, description="Use a connection again for one visitor's reads.")
    max_connection_age: Seconds = Field(60, description="Seconds that a connection is reused for.")
    allowed_origins: tuple[Annotated[str, AfterValidator(_check_url)], ...] = Field(
        (), description="Other sites that [[tools]] may fetch from."
    )
    forward_cookies: Flag = Field(False, description="Has no effect: tools carry no cookies.")

    @model_validator(mode="after")
    def _check_socket(self) -> Self:
        if self.base_url.startswith("https:") and (self.connect_to or "").startswith("unix:/"):
            raise ValueError('a Unix socket carries no TLS: write base_url with "http://"')
        return self

    @cached_property
    def scheme(self) -> str:
        return _split(self.base_url)[0]

    @cached_property
    def authority(self) -> str:
        return _split(self.base_url)[1]

    @cached_property
    def socket_path(self) -> str | None:
        """The path of the Unix socket in `connect_to`, or None if it names none."""
        kind, _, path = (self.connect_to or "").partition(":")
        return path if kind == "unix" and path.startswith("/") else None

    @cached_property
    def dial_url(self) -> str:
        """Where connections really go, unless there is a `socket_path`."""
        if self.connect_to is None or self.socket_path:
            return self.base_url
        port = _PORT.search(self.authority)
        inherited = port[0] if port and not _PORT.search(self.connect_to) else ""
        return f"{self.scheme}://{self.connect_to}{inherited}"

    @cached_property
    def dial_address(self) -> tuple[str, int]:
        """The host and port of `dial_url`."""
        authority = _split(self.dial_url)[1]
        host = _PORT.sub("", authority)
        port = authority.removeprefix(host).removeprefix(":") or _DEFAULT_PORTS[self.scheme]
        return host.strip("[]"), int(port)

    @cached_property
    def fixed_host(self) -> str | None:
        """The Host to send, or None for the visitor's own."""
        default = "origin" if self.scheme == "https" or self.connect_to else "visitor"
        choice = self.host_header or default
        return {"visitor": None, "origin": self.authority}.get(choice, choice)

    @cached_property
    def names(self) -> frozenset[str]:
        """The hosts that the origin may call itself by. `Config.site_names` adds the public one."""
        names = (self.base_url, self.dial_url, self.fixed_host)
        return frozenset(map(name_of, filter(None, names)))

    def tls_context(self) -> "ssl.SSLContext":
        return _tls_context(self.ca_file) if self.ca_file else system_tls_context()


class Server(Table):
    """Whom the proxy trusts, and how much it holds. All limits are per worker."""

    trusted_proxies: tuple[Annotated[str, AfterValidator(_check_network)], ...] = Field(
        ("127.0.0.0/8", "::1"), description="Peers whose X-Forwarded-* headers are believed."
    )
    max_connections: Count = Field(10_000, description="Open client connections.")
    header_timeout: Seconds = Field(30, description="Seconds to send a request's head.")
    client_timeout: Seconds = Field(60, description="Seconds a client may stall a body.")
    keepalive_timeout: Seconds = Field(75, description="Seconds an idle connection stays open.")
    max_buffered_bytes: Count = Field(128 << 20, description="Bytes of all pages being held.")
    cache_bytes: int = Field(48 << 20, strict=True, ge=0, description="Bytes of remembered pages.")
    drain_delay: float = Field(
        1, strict=True, ge=0, le=3600, description="Seconds to go on accepting after SIGTERM."
    )
    drain_timeout: Seconds = Field(20, description="Seconds that requests then have to finish.")

    @property
    def listed_proxies(self) -> tuple[str, ...]:
        """The trusted proxies that the config itself lists. The default list does not count."""
        return self.trusted_proxies if "trusted_proxies" in self.model_fields_set else ()
