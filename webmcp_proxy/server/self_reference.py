"""Refusing an origin that is the proxy itself."""

from ipaddress import ip_address
from os.path import realpath

from webmcp_proxy.config import Config, ConfigError
from webmcp_proxy.config.errors import Problem
from webmcp_proxy.server.options import ServerOptions
from webmcp_proxy.urls import hostname_of, parse_url


def refuse_own_address(config: Config, options: ServerOptions) -> None:
    """Raise ConfigError for a loop that shows without DNS. Other loops end in a 508."""
    origin = config.require_origin()
    address = origin.socket_path or origin.dial_url
    if origin.socket_path or options.socket_path:
        is_own = address == realpath(options.socket_path or "/")
    else:
        url = parse_url(address)
        port = url and int(url.port or (443 if url.protocol == "https:" else 80))
        is_own = port == options.port and _reaches(hostname_of(address), options.host)
    if is_own:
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
