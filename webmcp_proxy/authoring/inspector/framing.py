"""Letting the inspector show the site's pages in a frame, which many sites forbid."""

import re

from starlette.types import Message, Send

_ANCESTORS = re.compile(rb"(frame-ancestors)(\s+'none')?", re.IGNORECASE)


def allowing_own_frames(send: Send) -> Send:
    """Other sites still cannot frame what they could not before."""

    async def send_allowing(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = [(name, _allowing(name, value)) for name, value in message.get("headers", ())]
            message = {**message, "headers": headers}
        await send(message)

    return send_allowing


def _allowing(name: bytes, value: bytes) -> bytes:
    if name == b"x-frame-options":
        return b"SAMEORIGIN"
    return _ANCESTORS.sub(rb"\1 'self'", value) if name == b"content-security-policy" else value
