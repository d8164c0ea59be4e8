"""Gzip for pages that differ only in their tokens. What they share is compressed once.

The pieces go through one deflate stream, with filler in each token's place and a flush at each
edge. A request then joins the pieces' blocks, with its own tokens between them as stored blocks.

A block may copy earlier bytes, which it names by their distance. Two things keep that true. The
filler is a byte that no piece has, so nothing is copied from a token. And behind a token whose
length varies, the stream starts afresh, so no distance spans it.
"""

import struct
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

from isal import isal_zlib

_HEADER = b"\x1f\x8b\x08\0\0\0\0\0\0\xff"
_LEVEL = 9
_LONGEST_STORED_BLOCK = 0xFFFF
_FILLERS = [bytes([byte]) for byte in (*range(9), *range(0xF8, 0x100))]  # Text hardly has these.
_stored_length = struct.Struct("<HH").pack
_trailer = struct.Struct("<II").pack


@dataclass(frozen=True, slots=True)
class GzipTemplate:
    blocks: list[bytes]  # One for each piece. All but the last end by opening a stored block.
    lengths: list[int | None]  # Each token's length, or None if it may have any.

    @classmethod
    def of(cls, pieces: Sequence[bytes], lengths: Sequence[int | None]) -> "GzipTemplate":
        filler = next((f for f in _FILLERS if not any(f in piece for piece in pieces)), None)
        stream, blocks, kept = zlib.compressobj(_LEVEL, wbits=-15), [], []
        for piece, length in zip(pieces[:-1], lengths, strict=True):
            is_fixed = filler is not None and length is not None
            flush = zlib.Z_SYNC_FLUSH if is_fixed else zlib.Z_FULL_FLUSH
            # A flush ends in an empty stored block, whose length the token's will replace.
            # zlib leaves out a flush that follows another, so the byte 0 opens that block.
            blocks.append((stream.compress(piece) + stream.flush(flush))[:-4] or b"\0")
            kept.append(length if is_fixed else None)
            if filler and length:
                stream.compress(filler * length)
                stream.flush(zlib.Z_SYNC_FLUSH)
        blocks.append(stream.compress(pieces[-1]) + stream.flush())
        return cls(blocks, kept)

    @property
    def size(self) -> int:
        """About the bytes of memory that it takes."""
        return sum(map(len, self.blocks)) + 50 * len(self.blocks)

    def encode(self, page: bytes, tokens: Sequence[bytes]) -> bytes | None:
        """`page` is the pieces with these tokens between. None if a token's length does not fit."""
        parts = [_HEADER]
        for block, expected, token in zip(self.blocks, self.lengths, tokens, strict=False):
            length = len(token)
            if (length != expected and expected is not None) or length > _LONGEST_STORED_BLOCK:
                return None
            parts += (block, _stored_length(length, length ^ 0xFFFF), token)
        parts += (self.blocks[-1], _trailer(isal_zlib.crc32(page), len(page) & 0xFFFFFFFF))
        return b"".join(parts)
