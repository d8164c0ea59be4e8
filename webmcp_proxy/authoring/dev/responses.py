"""A response on its way to the browser, with the site's addresses made local."""

import logging
import re

from starlette.types import Message, Send

from webmcp_proxy.authoring.dev.addresses import AddressMap
from webmcp_proxy.browser.script import loaders_in
from webmcp_proxy.config import Config
from webmcp_proxy.proxy.failures import warn_once
from webmcp_proxy.proxy.headers import HeaderIndex, Headers, index, media_type, without
from webmcp_proxy.proxy.rewrite import codings
from webmcp_proxy.proxy.rewrite.eligibility import coding_of

log = logging.getLogger("webmcp_proxy")

# Scripts and styles are left alone, since a page may check their integrity.
_MAPPED_TYPE = re.compile(rb"text/(html|plain)|(text|application)/([\w.-]+\+)?(json|xml)")
_COOKIE_DOMAIN = re.compile(rb";\s*domain\s*=[^;]*", re.IGNORECASE)
_CODE_HASH = re.compile(rb"'sha(256|384|512)-")
_DROPPED = (b"strict-transport-security",)
_OF_THE_OLD_BYTES = (b"content-length", b"content-digest", b"repr-digest", b"accept-ranges")
_STAMPED_TWICE = (
    "the site is behind webmcp-proxy already, whose rules hide these; "
    "give the address of the server behind it in origin.connect_to"
)


class MappedResponse:
    def __init__(
        self, send: Send, addresses: AddressMap, method: str, target: str, config: Config
    ) -> None:
        self._send, self._addresses, self._method, self._config = send, addresses, method, config
        self._limit = config.injection.max_page_bytes  # A larger body passes as it is.
        self._url = f"http://{addresses.local_host}{target}".encode("latin-1")
        self._start: Message | None = None  # The head waits until the body is whole.
        self._body = bytearray()

    async def send(self, message: Message) -> None:
        if "headers" in message:
            message = {**message, "headers": self._local_headers(message["headers"])}
        if message["type"] == "http.response.start" and _is_mapped(message):
            if self._method != "HEAD":
                self._start = message
                return
            message["headers"] = without(message["headers"], _OF_THE_OLD_BYTES)
        elif self._start is not None:
            self._body += message.get("body", b"")
            is_whole = not message.get("more_body")
            if not is_whole and len(self._body) <= self._limit:
                return
            start, self._start, body = self._start, None, bytes(self._body)
            if is_whole and (mapped := self._local_body(body, index(start["headers"]))):
                rest = without(start["headers"], (*_OF_THE_OLD_BYTES, b"content-encoding"))
                start["headers"], body = [*rest, (b"content-length", b"%d" % len(mapped))], mapped
            await self._send(start)
            message = {**message, "body": body}
        await self._send(message)

    def _local_headers(self, headers: Headers) -> Headers:
        sets_cookie = any(name == b"set-cookie" for name, _ in headers)
        mapped = []
        for name, value in without(headers, _DROPPED):
            if name == b"set-cookie":
                local = _COOKIE_DOMAIN.sub(b"", value)
            elif name.startswith(b"content-security-policy"):
                local = self._addresses.policy_to_local(value)
            else:
                local = self._addresses.to_local(value)
            is_here = name == b"location" and local == self._url and self._method == "GET"
            if is_here and not sets_cookie:
                log.warning("the site redirects to another scheme; correct origin.base_url")
                local = value  # With the local address, it would redirect to itself.
            mapped.append((name, local))
        return mapped

    def _local_body(self, body: bytes, headers: HeaderIndex) -> bytes | None:
        try:
            text = codings.decode(body, coding_of(headers), self._limit)
        except codings.Undecodable:
            return None
        if not text or not media_type(headers[b"content-type"]).endswith((b"html", b"xml")):
            return self._addresses.to_local(text) if text else None
        if loaders_in(text, self._config) > 1:
            warn_once(self._config.require_origin(), _STAMPED_TWICE)
        # The policy may also stand in a <meta> near the top of the page.
        policy = headers.get(b"content-security-policy", b"") + text[:8192]
        return self._addresses.markup_to_local(text, spare_code=bool(_CODE_HASH.search(policy)))


def _is_mapped(start: Message) -> bool:
    headers = index(start["headers"])
    return (
        start["status"] not in (204, 206, 304)
        and bool(_MAPPED_TYPE.fullmatch(media_type(headers.get(b"content-type", b""))))
        and coding_of(headers) in codings.KNOWN
        and not headers.get(b"content-disposition", b"").lower().startswith(b"attachment")
    )
