"""Middleware around the proxy: to the site each request comes to its own address, and to the
browser the site lives at NAME.localhost."""

import logging
import re
from functools import lru_cache
from urllib.parse import unquote_to_bytes

from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from webmcp_proxy.app import WebMCPMiddleware
from webmcp_proxy.authoring.dev.addresses import AddressMap
from webmcp_proxy.authoring.dev.responses import MappedResponse
from webmcp_proxy.proxy.headers import HeaderIndex, Headers, index, without
from webmcp_proxy.proxy.replaying import replaying
from webmcp_proxy.proxy.rewrite.codings import narrow_offer
from webmcp_proxy.urls import hostname_of, is_loopback

log = logging.getLogger("webmcp_proxy")

MAX_REQUEST_BYTES = 128 << 20  # A request is held whole, to be searched for the local address.

_WRITTEN_ANEW = (b"host", b"accept-encoding", b"x-forwarded-host", b"x-forwarded-proto")
_BOUNDARY = re.compile(rb'^multipart/.*;\s*boundary="?([^";]+)', re.IGNORECASE)
_IS_TEXT = re.compile(rb"text/|json|xml|urlencoded|^$", re.IGNORECASE)

_address_map = lru_cache(maxsize=4)(AddressMap)


class NotRelayed(Exception):
    """Says why a request must not reach the site."""


def host_of(scope: Scope) -> str:
    return hostname_of("//" + dict(scope["headers"]).get(b"host", b"").decode("latin-1"))


def is_local_request(scope: Scope) -> bool:
    """The Host must be local too, as any web page can point its own name at this machine."""
    return is_loopback((scope.get("client") or [""])[0]) and is_loopback(host_of(scope))


def with_query(scope: Scope) -> str:
    query = scope["query_string"]
    return str((scope["raw_path"] + (b"?" + query if query else b"")).decode("latin-1"))


class LocalSite:
    def __init__(self, proxy: WebMCPMiddleware) -> None:
        self._proxy = proxy

    def addresses(self, scope: Scope) -> AddressMap:
        return _address_map(self._proxy.config.require_origin(), scope["server"][1])

    def turn_away(self, scope: Scope) -> Response | None:
        """The answer to a request that must not reach the site."""
        addresses, host = self.addresses(scope), host_of(scope)
        local, is_local = f"http://{addresses.local_host}", is_local_request(scope)
        if is_local and host == addresses.name:
            # A service worker would answer in our place, with old pages and for the inspector too.
            is_worker = (b"service-worker", b"script") in scope["headers"]
            return PlainTextResponse("dev allows no service worker.\n", 404) if is_worker else None
        # An open tab of what ran on this port before must not send its form to this site.
        if is_local and scope.get("method") in ("GET", "HEAD") and not host.endswith(".localhost"):
            return RedirectResponse(f"{local}/{with_query(scope).removeprefix('/')}", 307)
        return PlainTextResponse(f"This site is at {local}/\n", 403)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or self._is_probe(scope):
            return await self._proxy(scope, receive, send)
        app: ASGIApp = self.turn_away(scope) or self._relay
        await app(scope, receive, send)

    def _is_probe(self, scope: Scope) -> bool:
        namespace = self._proxy.config.paths.namespace
        return scope["path"] in (f"{namespace}/health", f"{namespace}/ready")

    async def _relay(self, scope: Scope, receive: Receive, send: Send) -> None:
        addresses = self.addresses(scope)
        method = scope.get("method", "GET")
        response = MappedResponse(send, addresses, method, with_query(scope), self._proxy.config)
        offer = index(scope["headers"]).get(b"accept-encoding", b"identity")
        headers = [(name, addresses.to_site(value)) for name, value in scope["headers"]]
        headers = [(b"host", addresses.site_host.encode()), *without(headers, _WRITTEN_ANEW)]
        try:
            if scope["type"] == "http":
                body = _for_site(await _read_body(receive), index(headers), addresses)
                headers, receive = _with_length(headers, len(body)), replaying(body, receive)
            else:
                receive = _messages_for_site(receive, addresses)
            query = addresses.to_site(scope["query_string"])
            _refuse_if_local(query, addresses)
        except NotRelayed as refusal:
            log.warning(
                "a request to %s was not sent: %s", scope["raw_path"].decode("latin-1"), refusal
            )
            answer = PlainTextResponse(f"webmcp-proxy dev did not send this: {refusal}\n", 409)
            return await answer(scope, receive, send)
        is_secure = addresses.site_scheme == "https"
        # The scope is changed in place, since the server's log reads the request's fate from it.
        scope.update(
            headers=[*headers, (b"accept-encoding", narrow_offer(offer))],
            scheme=f"{scope['scheme']}s" if is_secure else scope["scheme"],
            raw_path=addresses.to_site(scope["raw_path"]),
            query_string=query,
        )
        await self._proxy(scope, receive, response.send)


async def _read_body(receive: Receive) -> bytes:
    body = bytearray()
    while True:
        message = await receive()
        body += message.get("body", b"")
        if message["type"] == "http.disconnect":
            raise NotRelayed("it broke off")
        if len(body) > MAX_REQUEST_BYTES:
            raise NotRelayed(f"it is larger than {MAX_REQUEST_BYTES >> 20} MiB")
        if not message.get("more_body"):
            return bytes(body)


def _for_site(body: bytes, headers: HeaderIndex, addresses: AddressMap) -> bytes:
    """Text gets the site's own address back. A file is never altered."""
    content_type = headers.get(b"content-type", b"")
    if body and headers.get(b"content-encoding", b"identity") != b"identity":
        raise NotRelayed("it is compressed, so it may hide the local address")
    if boundary := _BOUNDARY.match(content_type):
        parts = body.split(delimiter := b"--" + boundary[1])
        body = delimiter.join(part if _is_file(part) else addresses.to_site(part) for part in parts)
    elif _IS_TEXT.search(content_type):
        body = addresses.to_site(body)
    _refuse_if_local(body, addresses, is_quoted=b"urlencoded" in content_type)
    return body


def _is_file(part: bytes) -> bool:
    return b"filename" in part[:2048].partition(b"\r\n\r\n")[0]


def _refuse_if_local(data: bytes, addresses: AddressMap, is_quoted: bool = True) -> None:
    if addresses.is_in(data) or (is_quoted and addresses.is_in(unquote_to_bytes(data))):
        raise NotRelayed(
            f"it holds the address {addresses.name}, which the site might store; "
            "make this change at the site's own address"
        )


def _with_length(headers: Headers, length: int) -> Headers:
    rest = without(headers, (b"content-length", b"transfer-encoding"))
    return headers if rest == headers else [*rest, (b"content-length", b"%d" % length)]


def _messages_for_site(receive: Receive, addresses: AddressMap) -> Receive:
    async def receive_mapped() -> Message:
        message = await receive()
        if text := message.get("text"):
            message["text"] = addresses.to_site(text.encode()).decode()
        if addresses.is_in(message.get("bytes") or (message.get("text") or "").encode()):
            log.warning("a WebSocket was closed: a message holds the address %s", addresses.name)
            return {"type": "websocket.disconnect", "code": 1008}
        return message

    return receive_mapped
