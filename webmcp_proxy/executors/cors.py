"""Which pages may call the tools, and read the answers. Credentials are never allowed."""

from contextlib import suppress
from ipaddress import ip_address

from starlette.responses import Response

from webmcp_proxy.config import Config
from webmcp_proxy.proxy.exchange import Exchange
from webmcp_proxy.urls import hostname_of, is_loopback, name_of

UNKNOWN_PAGE = "this page's address is not in [site], hosts or cors.allowed_origins"


def listed_origin(exchange: Exchange, config: Config) -> str | None:
    """The origin of the calling page, if [cors] lists it."""
    origin = exchange.headers.get(b"origin", b"").decode("latin-1")
    return origin if origin in config.cors.allowed_origins else None


def is_from_another_site(exchange: Exchange, config: Config) -> bool:
    """True if a page of an unlisted site sent the request.

    A browser always sends Sec-Fetch-Site or Origin, and a page cannot prevent that. A request
    with neither does not come from a page.
    """
    if listed_origin(exchange, config):
        return False
    if relation := exchange.headers.get(b"sec-fetch-site"):
        return relation not in (b"same-origin", b"none")
    origin = exchange.headers.get(b"origin", b"").decode("latin-1").lower()
    public = config.site.base_url if config.site else None
    return bool(origin) and origin not in (exchange.public_origin.lower(), public)


def may_be_rebound(exchange: Exchange, config: Config) -> bool:
    """Whether the page may be a stranger's, whose name now points at us (DNS rebinding).

    The browser takes such a page for our own, so Host and X-Forwarded-* prove nothing. It cannot
    be on https, where the certificate would not fit, nor at an IP address or on localhost.
    """
    origin = exchange.headers.get(b"origin", b"").decode("latin-1").lower()
    if origin == "null":  # The page hides its origin. Sec-Fetch-Site shows that it is secure.
        return b"sec-fetch-site" not in exchange.headers
    if not origin.startswith("http:") or listed_origin(exchange, config):
        return False
    name, host = name_of(origin), hostname_of(origin)
    with suppress(ValueError):
        ip_address(host)
        return False
    return not (is_loopback(host) or name in config.site_names or config.serves_host(name))


def cors_headers(exchange: Exchange, config: Config) -> dict[str, str]:
    headers = {"vary": "origin"} if config.cors.allowed_origins else {}
    if origin := listed_origin(exchange, config):
        headers["access-control-allow-origin"] = origin
        headers["access-control-expose-headers"] = "x-webmcp-cache"
    return headers


def preflight_answer(exchange: Exchange, config: Config, request_headers: str) -> Response:
    headers = {"allow": "POST, OPTIONS", "vary": "origin", "x-robots-tag": "noindex"}
    if origin := listed_origin(exchange, config):
        headers |= {
            "access-control-allow-origin": origin,
            "access-control-allow-headers": request_headers,
            "access-control-allow-methods": "POST, OPTIONS",
            "access-control-max-age": "86400",
        }
    return Response(status_code=204, headers=headers)
