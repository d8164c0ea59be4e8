"""Redirects to the origin's own address, mapped to the public one."""

import re
from collections.abc import Callable

from webmcp_proxy.config import Origin
from webmcp_proxy.proxy.exchange import Exchange
from webmcp_proxy.urls import name_of

_ABSOLUTE = re.compile(r"(?:(https?):)?//([^/?#\\]*)(.*)", re.IGNORECASE | re.DOTALL)
_REFRESH = re.compile(r"(\s*[\d.]+\s*[;,]\s*(?:url\s*=\s*)?['\"]?)([^'\"]*)(.*)", re.IGNORECASE)
_LOOP_WARNING = (
    "the origin redirects a page to itself, which would loop; "
    "the likely cause is origin.host_header, or a site that ignores X-Forwarded-Proto"
)


def as_origin_knows_it(url: bytes, origin: Origin, exchange: Exchange) -> bytes:
    """An Origin or Referer that names the public address, under the Host that we send."""
    visitor, found = exchange.visitor, _ABSOLUTE.fullmatch(url.decode("latin-1"))
    public = name_of(visitor.host)
    if not found or name_of(found[2]) != public or found[1] not in ("https", visitor.scheme):
        return url
    if name_of(origin.fixed_host or public) == public and origin.scheme in (
        "http",
        found[1],
    ):
        return url
    scheme = "https" if origin.scheme == "https" else visitor.scheme
    return f"{scheme}://{origin.fixed_host}{found[3]}".encode("latin-1")


class RedirectMap:
    def __init__(self, origin: Origin, warn: Callable[[str], None]) -> None:
        self._own = origin.names
        self._has_fixed_host = origin.fixed_host is not None
        self._warn = warn

    def header(self, name: bytes, value: bytes, exchange: Exchange) -> bytes:
        """The value to relay for a Location or Refresh header."""
        text = value.decode("latin-1")
        if name == b"location":
            text = self._location(text, exchange)
        elif refresh := _REFRESH.fullmatch(text):
            text = refresh[1] + self._public(refresh[2], exchange) + refresh[3]
        return text.encode("latin-1")

    def _location(self, url: str, exchange: Exchange) -> str:
        public = self._public(url, exchange)
        site = exchange.visitor.origin
        here = (site, site + "/") if exchange.target == "/" else (site + exchange.target,)
        # After a write, a redirect to the same address is the usual way to show the result.
        if exchange.method in ("GET", "HEAD") and public.partition("#")[0] in here:
            self._warn(_LOOP_WARNING)
            return url
        return public

    def _public(self, url: str, exchange: Exchange) -> str:
        visitor = exchange.visitor
        found = _ABSOLUTE.fullmatch(url)
        if not found or not visitor.host:
            return url
        # Apache, for one, builds its redirects from the Host that it got and its own scheme.
        sent = None if self._has_fixed_host else exchange.headers.get(b"host", b"").decode()
        name = name_of(found[2])
        if name not in self._own and not (sent and name == name_of(sent)):
            return url
        if name == name_of(visitor.host) and (found[1] or "").lower() != "http":
            return url  # Already public, and perhaps a move to https that must not be undone.
        return visitor.origin + found[3]
