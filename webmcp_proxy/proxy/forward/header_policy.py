"""The headers that go to the origin, and those that come back from it."""

import re
import secrets
from operator import itemgetter

from webmcp_proxy.config import Origin
from webmcp_proxy.proxy.exchange import Exchange
from webmcp_proxy.proxy.failures import Failure, warn_once
from webmcp_proxy.proxy.forward.public_address import public_redirect, under_fixed_host
from webmcp_proxy.proxy.forward.request_body import Body
from webmcp_proxy.proxy.headers import HOP_BY_HOP, HOST, Headers, tokens, without

# It goes in CDN-Loop, because an nginx origin stops compressing when it sees Via.
_LOOP_TOKEN = f"webmcp-proxy-{secrets.token_hex(4)}".encode()
_WRITTEN_ANEW = frozenset(b"host expect x-forwarded-for x-forwarded-host x-forwarded-proto".split())
# PHP and other CGI-style servers read an underscore in a name as a dash, and a front server
# that overwrites X-Forwarded-For may let X_Forwarded_For through.
_LOOKALIKES = frozenset(
    start + name
    for start in (b"x_forwarded_", b"x_forwarded-", b"x-forwarded_")
    for name in (b"for", b"host", b"proto")
)
_NOT_FORWARDED = HOP_BY_HOP | _WRITTEN_ANEW | _LOOKALIKES
_REDIRECTS = frozenset((b"location", b"refresh"))
# Alt-Svc advertises the origin's ports and protocols, not ours.
_NOT_VERBATIM = HOP_BY_HOP | _REDIRECTS | {b"alt-svc"}
# A server refuses to send control characters, and would drop the whole answer.
_CONTROL = re.compile(rb"[\x00-\x08\x0a-\x1f\x7f]")
_TRANSFER_CODING = re.compile(rb"gzip|deflate|compress", re.IGNORECASE)
_CLAIM = re.compile(rb"x[-_]forwarded[-_]|forwarded$|x[-_]real[-_]ip$")
_HOST_CLAIMS = frozenset((b"forwarded", b"x-forwarded-server"))
_HOST_PARAMETER = re.compile(rb";\s*+host\s*+=[^;,]*+|(?<![^,\s])host\s*+=[^;,]*+;?", re.IGNORECASE)
_UNKNOWN_HOST = (
    "ignoring an X-Forwarded-Host that the config does not name; if your front server sets it, "
    "add the host to `hosts`, or that server's address to server.trusted_proxies"
)
_value = itemgetter(1)


def check_request(exchange: Exchange, http_version: str | None) -> None:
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
    if b"cdn-loop" in headers and _LOOP_TOKEN in tokens(headers[b"cdn-loop"]):
        raise Failure(508, "loop", "the origin's address leads back here; set origin.connect_to")


def headers_for_origin(headers: Headers, exchange: Exchange, origin: Origin) -> Headers:
    dropped = _NOT_FORWARDED
    if (connection := exchange.headers.get(b"connection", b"keep-alive")) != b"keep-alive":
        # A client must not be able to unframe its own body.
        dropped |= frozenset(tokens(connection)) - {b"content-length"}
    if not exchange.is_peer_trusted and (claims := set(filter(_CLAIM.match, exchange.headers))):
        dropped |= claims
        warn_once(
            origin,
            "discarding X-Forwarded-* headers from a peer that is not trusted; "
            "if it is your own front server, add its address to server.trusted_proxies",
        )
    if exchange.ignores_forwarded_host:
        warn_once(origin, _UNKNOWN_HOST)
    if not _HOST_CLAIMS.isdisjoint(exchange.headers) and not exchange.is_peer_listed:
        headers = _without_host_claims(headers)
    own_host = None if origin.fixed_host else exchange.headers.get(b"host")
    host = own_host or (origin.fixed_host or origin.authority).encode()
    sent = [(b"host", host), *without(headers, dropped)]
    if exchange.forwarded_for:
        sent.append((b"x-forwarded-for", exchange.forwarded_for.encode("latin-1")))
    if exchange.host:
        sent.append((b"x-forwarded-host", exchange.host.encode("latin-1")))
    sent += ((b"x-forwarded-proto", exchange.scheme.encode()), (b"cdn-loop", _LOOP_TOKEN))
    return under_fixed_host(sent, exchange, origin) if origin.fixed_host else sent


def _without_host_claims(headers: Headers) -> Headers:
    """The origin trusts us, and may build its own links from these."""
    kept = [
        (name, _HOST_PARAMETER.sub(b"", value) if name == b"forwarded" else value)
        for name, value in without(headers, (b"x-forwarded-server",))
    ]
    return [header for header in kept if header != (b"forwarded", b"")]


def framing(exchange: Exchange, body: Body) -> Headers:
    """The header that says where the body ends, if the client's own does not."""
    if b"content-length" in exchange.headers:
        return []
    if not isinstance(body, bytes):
        return [(b"transfer-encoding", b"chunked")]
    needs_length = body or exchange.method in ("POST", "PUT", "PATCH")
    return [(b"content-length", b"%d" % len(body))] if needs_length else []


def headers_for_client(
    status: int, received: Headers, exchange: Exchange, origin: Origin
) -> Headers:
    dropped = exchange.set_by_server
    headers = []
    for name, value in received:
        if name not in _NOT_VERBATIM:
            headers.append((name, value))
        elif name in _REDIRECTS:
            headers.append((name, public_redirect(name, value, exchange, origin)))
        elif name == b"connection" and value != b"keep-alive":
            dropped = dropped.union(tokens(value))
        elif name == b"transfer-encoding" and _TRANSFER_CODING.search(value):
            raise Failure(502, "bad-response", "the origin used a transfer coding unasked")
    if _CONTROL.search(b"".join(map(_value, headers))):
        headers = [(name, _CONTROL.sub(b" ", value).strip()) for name, value in headers]
    if status in (204, 304):
        dropped |= {b"content-length"}  # Servers would wait for that many bytes from us.
    return without(headers, dropped) if dropped else headers
