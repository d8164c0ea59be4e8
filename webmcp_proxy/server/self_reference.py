"""Refusing an origin that is the proxy itself."""

from ipaddress import ip_address

from webmcp_proxy.config import Config, ConfigError
from webmcp_proxy.config.errors import Problem
from webmcp_proxy.server.options import ServerOptions
from webmcp_proxy.urls import hostname_of, parse_url


def check_no_loop(config: Config, options: ServerOptions) -> None:
    """Catches what is plain without DNS. A longer way round ends in a 508."""
    url = parse_url(address := config.require_origin().dial_url)
    port = url and int(url.port or (443 if url.protocol == "https:" else 80))
    if port == options.port and _reaches(hostname_of(address), options.host):
        reason = (
            f"the origin, {address}, is the proxy's own address, so requests "
            "would loop; name the site behind the proxy, or choose another --port"
        )
        raise ConfigError([Problem(config.file_name, None, reason)])


def _reaches(dialled: str, listening: str) -> bool:
    dialled, listening = (name.replace("localhost", "127.0.0.1") for name in (dialled, listening))
    try:
        target, bound = ip_address(dialled), ip_address(listening)
    except ValueError:
        return dialled == listening
    return target == bound or target.is_unspecified or (target.is_loopback and bound.is_unspecified)
