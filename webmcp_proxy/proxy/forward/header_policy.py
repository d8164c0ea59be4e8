"""The headers that go to the origin, and those that come back from it."""

import logging
import re
import secrets
from collections.abc import Iterable
from operator import itemgetter

from webmcp_proxy.config import Origin
from webmcp_proxy.proxy.client_address import HOST
from webmcp_proxy.proxy.exchange import Exchange
from webmcp_proxy.proxy.failures import Failure
from webmcp_proxy.proxy.forward.redirects import RedirectMap, as_origin_knows_it
from webmcp_proxy.proxy.headers import HOP_BY_HOP, Headers, hop_by_hop, tokens, without

log = logging.getLogger("webmcp_proxy")

# In CDN-Loop, not Via: an nginx origin stops compressing when it sees Via.
_LOOP_TOKEN = f"webmcp-proxy-{secrets.token_hex(4)}"
_WRITTEN_ANEW = frozenset(b"host expect x-forwarded-for x-forwarded-host x-forwarded-proto".split())
# PHP and other CGI-style servers read an underscore in a name as a dash, and a front server
# that overwrites X-Forwarded-For may let X_Forwarded_For through.
_LOOKALIKES = frozenset(
    start + name
    for start in (b"x_forwarded_", b"x_forwarded-", b"x-forwarded_")
    for name in (b"for", b"host", b"proto")
)
_NOT_FORWARDED = HOP_BY_HOP | _WRITTEN_ANEW | _LOOKALIKES
_SOURCES = frozenset((b"origin", b"referer"))
_REDIRECTS = frozenset((b"location", b"refresh"))
# Alt-Svc advertises the origin's ports and protocols, not ours.
_NOT_VERBATIM = HOP_BY_HOP | _REDIRECTS | {b"alt-svc"}
# A server refuses to send these, and would drop the whole answer.
_CONTROL = re.compile(rb"[\x00-\x08\x0a-\x1f\x7f]")
_value = itemgetter(1)


def _claims_forwarding(name: bytes) -> bool:
    name = name.replace(b"_", b"-")
    return name.startswith(b"x-forwarded-") or name in (b"forwarded", b"x-real-ip")


class HeaderPolicy:
    def __init__(self, origin: Origin) -> None:
        self._origin = origin
        self._warned: set[str] = set()
        self._redirects = RedirectMap(origin, self._warn_once)

    def check(self, exchange: Exchange, http_version: str | None) -> None:
        """Raise a Failure for a request that must not be forwarded."""
        headers = exchange.headers
        if exchange.method == "CONNECT":
            raise Failure(405, "bad-request", "CONNECT is refused")
        if not exchange.target.startswith("/") and exchange.target != "*":
            raise Failure(400, "bad-request", "the target is not a path")
        if b"host" in headers and not HOST.fullmatch(headers[b"host"]):
            raise Failure(400, "bad-request", "the Host header is repeated or is not a host")
        if b"host" not in headers and http_version == "1.1":
            raise Failure(400, "bad-request", "the Host header is missing")
        if b"transfer-encoding" in headers and (
            headers[b"transfer-encoding"].lower() != b"chunked"
            or b"content-length" in headers
            or http_version == "1.0"
        ):
            raise Failure(400, "bad-request", "the body's framing is in doubt")
        if b"cdn-loop" in headers and _LOOP_TOKEN.encode() in tokens(headers[b"cdn-loop"]):
            raise Failure(
                508, "loop", "the origin's address leads back here; set origin.connect_to"
            )

    def to_origin(self, headers: Headers, exchange: Exchange) -> list[tuple[str, str]]:
        visitor = exchange.visitor
        dropped = _NOT_FORWARDED
        if b"connection" in exchange.headers:
            # A client must not be able to unframe its own body.
            dropped |= hop_by_hop(exchange.headers[b"connection"]) - {b"content-length"}
        if not visitor.trusted_peer and (
            claims := set(filter(_claims_forwarding, exchange.headers))
        ):
            dropped |= claims
            self._warn_once(
                "discarding X-Forwarded-* headers from a peer that is not trusted; "
                "if it is your own front server, add its address to server.trusted_proxies"
            )
        own_host = exchange.headers.get(b"host", b"").decode("latin-1")
        host, public_host = self._origin.fixed_host or own_host, visitor.host
        if self._origin.fixed_host:
            sent, headers = (
                headers,
                [
                    (
                        name,
                        as_origin_knows_it(value, self._origin, exchange)
                        if name in _SOURCES
                        else value,
                    )
                    for name, value in headers
                ],
            )
            # Rails and Next.js compare Origin with the forwarded host, and Django with Host.
            if dict(sent).get(b"origin") != dict(headers).get(b"origin"):
                public_host = host
                dropped |= {b"forwarded", b"x-forwarded-port"}
        forwarded = [("Host", host or self._origin.authority)]
        forwarded += [
            (name.decode("latin-1"), value.decode("latin-1"))
            for name, value in headers
            if name not in dropped
        ]
        if visitor.chain:
            forwarded.append(("X-Forwarded-For", visitor.chain))
        if public_host:
            forwarded.append(("X-Forwarded-Host", public_host))
        forwarded += (("X-Forwarded-Proto", visitor.scheme), ("CDN-Loop", _LOOP_TOKEN))
        return forwarded

    def to_client(
        self, status: int, received: Iterable[tuple[bytes, bytes]], exchange: Exchange
    ) -> Headers:
        dropped = exchange.set_by_server
        headers = []
        for name, value in received:
            name = name.lower()
            if name not in _NOT_VERBATIM:
                headers.append((name, value))
            elif name in _REDIRECTS:
                headers.append((name, self._redirects.header(name, value, exchange)))
            elif name == b"connection" and value != b"keep-alive":
                dropped = dropped.union(tokens(value))
        if _CONTROL.search(b"".join(map(_value, headers))):
            headers = [(name, _CONTROL.sub(b" ", value).strip()) for name, value in headers]
        if status in (204, 304):
            dropped |= {b"content-length"}  # Servers would wait for that many bytes from us.
        return without(headers, dropped) if dropped else headers

    def _warn_once(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            log.warning(message)
