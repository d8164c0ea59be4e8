"""Refusing an origin that is the proxy itself."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from webmcp_proxy.config import Config, ConfigError
from webmcp_proxy.config.errors import Problem
from webmcp_proxy.server.options import ServerOptions


def check_no_loop(config: Config, options: ServerOptions) -> None:
    """Catches what is plain without DNS. A longer way round ends in a 508."""
    origin = urlsplit(config.require_origin().dial_url)
    port = origin.port or (443 if origin.scheme == "https" else 80)
    if port == options.port and _reaches(origin.hostname or "", options.host):
        reason = (
            f"the origin, {origin.geturl()}, is the proxy's own address, so requests "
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
