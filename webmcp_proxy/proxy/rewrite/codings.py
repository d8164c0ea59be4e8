"""The content codings that we can open and write again."""

import re
import sys
import zlib
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import brotli
from isal import igzip_lib, isal_zlib

from webmcp_proxy.proxy.headers import tokens

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

IDENTITY = b"identity"
KNOWN = (b"gzip", b"br", b"zstd", IDENTITY)

_STEP = 512 << 10  # Decoded bytes per step, so that a bomb is met one piece at a time.
_SLICE = 4096
# For a page that may be sent only once. Higher levels cost more than all the rest of a request.
_GZIP_LEVEL, _BROTLI_QUALITY, _ZSTD_LEVEL = 1, 2, 3
# For a page that repeats: what servers use for each answer, then what is used for stored files.
THOROUGH_LEVELS = {b"gzip": (6, 9), b"br": (6, 11), b"zstd": (9, 19)}
ENCODER_BYTES = 256 << 10  # What an Encoder keeps, with these windows. The usual ones take 2 MB.
_SMALL_BROTLI = {"quality": 1, "lgwin": 14}
_SMALL_ZSTD: dict[int, int] = {
    zstd.CompressionParameter.compression_level: 1,
    zstd.CompressionParameter.window_log: 15,
}
_LIBRARY_ERRORS: tuple[Any, ...] = (brotli.error, igzip_lib.IsalError, zstd.ZstdError)
_REFUSED = re.compile(rb";\s*q\s*=\s*0(\.0*)?$")


class Undecodable(Exception):
    pass


@lru_cache(maxsize=32)  # It keeps few, as a client may send 128 KiB of this header.
def narrow_offer(accept_encoding: bytes) -> bytes:
    """Keep, of the client's Accept-Encoding, the codings that we handle too."""
    offers = {offer.partition(b";")[0].strip(): offer for offer in tokens(accept_encoding)}
    if wildcard := offers.get(b"*"):
        offers = {coding: coding + wildcard[1:] for coding in KNOWN} | offers
    kept = [offer for name, offer in offers.items() if name in KNOWN and not _REFUSED.search(offer)]
    return b", ".join(kept) or IDENTITY


class Decoder:
    def __init__(self, coding: bytes) -> None:
        self._coding = coding
        self._brotli = brotli.Decompressor() if coding == b"br" else None
        self._member: igzip_lib.IgzipDecompressor | zstd.ZstdDecompressor | None = None
        self._is_past_end = False

    @property
    def is_complete(self) -> bool:
        if self._brotli:
            return bool(self._brotli.is_finished())
        return self._member is None or self._member.eof

    def feed(self, data: bytes) -> Iterator[bytes]:
        try:
            if self._coding == IDENTITY:
                yield data
            elif self._brotli:
                yield self._brotli.process(data, output_buffer_limit=_STEP)
                while piece := self._brotli.process(b"", output_buffer_limit=_STEP):
                    yield piece
            else:
                yield from self._feed_members(data)
        except _LIBRARY_ERRORS as error:
            raise Undecodable(f"its {self._coding.decode()} coding is broken") from error

    def _feed_members(self, data: bytes) -> Iterator[bytes]:
        """Both gzip and zstd allow several streams in a row."""
        while data and not self._is_past_end:
            if self._member is None or self._member.eof:
                # Browsers ignore stray bytes behind a gzip stream, such as a template's newline.
                if self._member and self._coding == b"gzip" and not data.startswith(b"\x1f"):
                    self._is_past_end = True
                    return
                self._member = (
                    igzip_lib.IgzipDecompressor(flag=igzip_lib.DECOMP_GZIP)
                    if self._coding == b"gzip"
                    else zstd.ZstdDecompressor()
                )
            member = self._member
            yield member.decompress(data, _STEP)
            while not member.eof and not member.needs_input:
                yield member.decompress(b"", _STEP)
            data = member.unused_data if member.eof else b""
            if len(data) > _SLICE:  # Each stream's end copies all that is left.
                for start in range(0, len(data), _SLICE):
                    yield from self._feed_members(data[start : start + _SLICE])
                return


def decode(data: bytes, coding: bytes, limit: int, *, whole: bool = True) -> bytes | None:
    """The decoded bytes, or None if there are more than `limit` of them."""
    if coding == IDENTITY:
        return data if len(data) <= limit else None
    decoder = Decoder(coding)
    pieces, size = [], 0
    for piece in decoder.feed(data):
        pieces.append(piece)
        size += len(piece)
        if size > limit or len(pieces) > 16 + limit // 1024:  # Tiny streams take time too.
            return None
    if whole and not decoder.is_complete:
        raise Undecodable(f"its {coding.decode()} coding stops short")
    return b"".join(pieces)


def encode(page: bytes, coding: bytes) -> bytes:
    if coding == b"gzip":
        return igzip_lib.compress(page, _GZIP_LEVEL, igzip_lib.COMP_GZIP)
    if coding == b"br":
        return bytes(brotli.compress(page, quality=_BROTLI_QUALITY))
    return zstd.compress(page, _ZSTD_LEVEL) if coding == b"zstd" else page


def encode_thoroughly(page: bytes, coding: bytes, level: int) -> bytes:
    if coding == b"gzip":
        return zlib.compress(page, level, wbits=31)
    if coding == b"br":
        return bytes(brotli.compress(page, quality=level))
    return zstd.compress(page, level)


class Encoder:
    """Encodes a page that leaves in parts. What each call returns can be decoded at once."""

    def __init__(self, coding: bytes) -> None:
        self._gzip = self._brotli = self._zstd = None
        if coding == b"gzip":
            self._gzip = isal_zlib.compressobj(_GZIP_LEVEL, wbits=31)
        elif coding == b"br":
            self._brotli = brotli.Compressor(**_SMALL_BROTLI)
        elif coding == b"zstd":
            self._zstd = zstd.ZstdCompressor(options=_SMALL_ZSTD)

    def encode(self, data: bytes, *, last: bool) -> bytes:
        if gzip := self._gzip:
            mode = isal_zlib.Z_FINISH if last else isal_zlib.Z_SYNC_FLUSH
            return gzip.compress(data) + gzip.flush(mode)
        if br := self._brotli:
            return bytes(br.process(data) + (br.finish() if last else br.flush()))
        if frames := self._zstd:
            return frames.compress(data, frames.FLUSH_FRAME if last else frames.FLUSH_BLOCK)
        return data
