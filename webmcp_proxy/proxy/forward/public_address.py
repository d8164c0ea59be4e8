"""The site's public address and the origin's own, each put where the other side expects it."""

import re

from webmcp_proxy.config import Origin
from webmcp_proxy.proxy.exchange import Exchange
from webmcp_proxy.proxy.failures import warn_once
from webmcp_proxy.proxy.headers import Headers, without
from webmcp_proxy.urls import name_of

_ABSOLUTE = re.compile(r"(?:(https?):)?//([^/?#\\]*)(.*)", re.IGNORECASE | re.DOTALL)
_REFRESH = re.compile(r"(\s*[\d.]+\s*[;,]\s*(?:url\s*=\s*)?['\"]?)([^'\"]*)(.*)", re.IGNORECASE)
_DJANGO_COOKIE = re.compile(rb"(?:^|[;,])\s*csrftoken=")
_LOOP_WARNING = (
    "the origin redirects a page to itself, which would loop; "
    "the likely cause is origin.host_header, or a site that ignores X-Forwarded-Proto"
)


def under_fixed_host(headers: Headers, exchange: Exchange, origin: Origin) -> Headers:
    """A request from the site's own pages must still look so once its Host has changed."""
    request = exchange.headers
    own: dict[bytes, bytes] = {
        name: url
        for name in (b"origin", b"referer")
        if name in request and (url := _to_origin(request[name], exchange, origin))
    }
    if b"origin" in own:
        # Django compares Origin with Host, but Rails and Next.js with the forwarded host.
        own[b"x-forwarded-host"] = headers[0][1]
        headers = without(headers, (b"forwarded", b"x-forwarded-port"))
        # Django may or may not believe X-Forwarded-Proto, so either scheme could be wrong. With
        # no Origin, which has been checked here, it goes by the Referer and takes both.
        is_tls_ended = (exchange.scheme, origin.scheme) == ("https", "http")
        if (
            is_tls_ended
            and b"referer" in own
            and _DJANGO_COOKIE.search(request.get(b"cookie", b""))
        ):
            headers = without(headers, (b"origin",))
    return [(name, own.get(name, value)) for name, value in headers] if own else headers


def _to_origin(url: bytes, exchange: Exchange, origin: Origin) -> bytes | None:
    """The URL under the origin's name. None if it is foreign, or right as it stands."""
    found, public = _ABSOLUTE.fullmatch(url.decode("latin-1")), name_of(exchange.host)
    if not found or name_of(found[2]) != public or found[1] not in ("https", exchange.scheme):
        return None
    if name_of(origin.fixed_host or public) == public and origin.scheme in ("http", found[1]):
        return None
    scheme = "https" if origin.scheme == "https" else exchange.scheme
    return f"{scheme}://{origin.fixed_host}{found[3]}".encode("latin-1")


def public_redirect(name: bytes, value: bytes, exchange: Exchange, origin: Origin) -> bytes:
    """The value to relay for a Location or Refresh header."""
    text = value.decode("latin-1")
    if name == b"refresh":
        found = _REFRESH.fullmatch(text)
        text = found[1] + _to_public(found[2], exchange, origin) + found[3] if found else text
        return text.encode("latin-1")
    public, site = _to_public(text, exchange, origin), exchange.public_origin
    here = (site, site + "/") if exchange.target == "/" else (site + exchange.target,)
    # After a write, a redirect to the same address is the usual way to show the result.
    if exchange.method in ("GET", "HEAD") and public.partition("#")[0] in here:
        warn_once(origin, _LOOP_WARNING)
        return value
    return public.encode("latin-1")


def _to_public(url: str, exchange: Exchange, origin: Origin) -> str:
    found = _ABSOLUTE.fullmatch(url)
    if not found or not exchange.host:
        return url
    # Apache, for one, builds its redirects from the Host that it got and its own scheme.
    sent = None if origin.fixed_host else exchange.headers.get(b"host", b"").decode()
    name = name_of(found[2])
    if name not in origin.names and not (sent and name == name_of(sent)):
        return url
    if name == name_of(exchange.host) and (found[1] or "").lower() != "http":
        return url  # Already public, and perhaps a move to https that must not be undone.
    return exchange.public_origin + found[3]
