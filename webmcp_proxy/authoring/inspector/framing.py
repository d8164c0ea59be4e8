"""Letting the inspector show the site's pages in a frame, and always as the rules now make them."""

import re

from starlette.types import Message, Send

_ANCESTORS = re.compile(rb"(frame-ancestors)(\s+'none')?", re.IGNORECASE)


def fit_for_the_frame(send: Send) -> Send:
    """Other sites still cannot frame what they could not before."""

    async def send_fit(message: Message) -> None:
        headers = message.get("headers", ())
        if any(name == b"content-type" and b"html" in value for name, value in headers):
            kept = [(name, _allowing(name, value)) for name, value in headers]
            message = {**message, "headers": [*kept, (b"cache-control", b"no-store")]}
        await send(message)

    return send_fit


def _allowing(name: bytes, value: bytes) -> bytes:
    if name == b"x-frame-options":
        return b"SAMEORIGIN"
    return _ANCESTORS.sub(rb"\1 'self'", value) if name == b"content-security-policy" else value
