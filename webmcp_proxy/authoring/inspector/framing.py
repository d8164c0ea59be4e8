"""Letting the inspector show the site's pages in a frame, and always as the rules now make them."""

import re

from starlette.types import Message, Send

from webmcp_proxy.proxy.headers import Headers, without

_POLICY = b"content-security-policy"
_ANCESTORS = re.compile(rb"(frame-ancestors)(\s+'none')?", re.IGNORECASE)


def fit_for_the_frame(send: Send, shell: str) -> Send:
    """`shell` is the origin around the inspector. No other site may frame more than before."""

    async def send_fit(message: Message) -> None:
        headers = message.get("headers", ())
        if any(name == b"content-type" and b"html" in value for name, value in headers):
            allowed = _allowing(headers, f"frame-ancestors 'self' {shell}".encode())
            message = {**message, "headers": [*allowed, (b"cache-control", b"no-store")]}
        await send(message)

    return send_fit


def _allowing(headers: Headers, ancestors: bytes) -> Headers:
    rest = without(headers, (b"x-frame-options",))
    allowed = [(n, _ANCESTORS.sub(ancestors, v) if n == _POLICY else v) for n, v in rest]
    # X-Frame-Options cannot name an origin, so a policy takes its place.
    needs_policy = len(rest) < len(headers) and allowed == rest
    return [*allowed, (_POLICY, ancestors)] if needs_policy else allowed
