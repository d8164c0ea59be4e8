"""What a site answered, and reading it within a limit."""

import asyncio
import ssl
from collections.abc import AsyncGenerator

import httpx
from w3lib.encoding import http_content_type_encoding, read_bom

from webmcp_proxy.fetch.errors import FetchError, broken_off, too_large
from webmcp_proxy.proxy.headers import index, lowered, media_type
from webmcp_proxy.proxy.rewrite import codings
from webmcp_proxy.proxy.rewrite.eligibility import coding_of


class Reply:
    def __init__(self, url: str, response: httpx.Response) -> None:
        self.url = url  # This is the address after any redirects.
        self.status = response.status_code
        self.headers = index(lowered(response.headers.raw))
        self.body = b""  # Whoever reads `pieces` may store the result here.
        self._response = response

    @property
    def is_success(self) -> bool:
        return 200 <= self.status < 300

    @property
    def content_type(self) -> str:
        return self.headers.get(b"content-type", b"").decode("latin-1")

    @property
    def media_type(self) -> str:
        return media_type(self.headers.get(b"content-type", b"")).decode("latin-1")

    @property
    def text(self) -> str:
        return text_of(self.body, self.content_type)

    async def pieces(self, limit: int) -> AsyncGenerator[bytes, None]:
        """The body, decompressed in steps: httpx would inflate a whole chunk past the limit."""
        if (coding := coding_of(self.headers)) not in codings.KNOWN:
            raise FetchError("unreadable", "the site's answer is in an unknown coding")
        decoder, size = codings.Decoder(coding), 0
        try:
            async for chunk in self._response.aiter_raw():
                for number, piece in enumerate(decoder.feed(chunk)):
                    if number > 0:  # One chunk may inflate to many pieces, so let others run.
                        await asyncio.sleep(0)
                    size += len(piece)
                    if size > limit:
                        raise too_large(limit)
                    yield piece
        except (httpx.TransportError, ssl.SSLError, codings.Undecodable):
            raise broken_off() from None
        if not decoder.is_complete:
            raise broken_off()


def text_of(body: bytes, content_type: str) -> str:
    """Decode a body, or raise UnicodeError. UTF-8 is tried first, as servers mislabel it."""
    try:
        return body.decode(read_bom(body)[0] or "utf-8").removeprefix("\ufeff")
    except UnicodeError:
        return body.decode(http_content_type_encoding(content_type) or "utf-8")
