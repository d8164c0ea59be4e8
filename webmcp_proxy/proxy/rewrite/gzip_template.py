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

from isal import isal_zlib

_HEADER = b"\x1f\x8b\x08\0\0\0\0\0\0\xff"
_LEVEL = 9
_LONGEST_STORED_BLOCK = 0xFFFF
_FILLERS = [bytes([byte]) for byte in (*range(9), *range(0xF8, 0x100))]  # Text hardly has these.


class GzipTemplate:
    def __init__(self, pieces: Sequence[bytes], lengths: Sequence[int | None]) -> None:
        """`lengths` has the length of each token between the pieces, or None if it may have any."""
        filler = next((f for f in _FILLERS if not any(f in piece for piece in pieces)), None)
        stream = zlib.compressobj(_LEVEL, wbits=-15)
        self._lengths = [length or 0 for length in lengths]
        self._varying: list[int] = []  # The numbers of the tokens that may have any length.
        self._parts = [_HEADER]  # Then, for each token: the piece before, its length, and itself.
        for number, (piece, length) in enumerate(zip(pieces[:-1], lengths, strict=True)):
            blocks = stream.compress(piece)
            if filler is None or length is None or length > _LONGEST_STORED_BLOCK:
                self._varying.append(number)
                self._lengths[number] = 0
                blocks += stream.flush(zlib.Z_FULL_FLUSH)
            else:
                blocks += stream.flush(zlib.Z_SYNC_FLUSH)
                stream.compress(filler * length)
                stream.flush(zlib.Z_SYNC_FLUSH)
            # A flush ends in an empty stored block, which the token fills. If zlib had nothing to
            # flush, the byte 0 opens such a block.
            self._parts += (blocks[:-4] or b"\0", _stored_length(self._lengths[number]), b"")
        self._parts.append(stream.compress(pieces[-1]) + stream.flush())
        self.compressed_size = sum(map(len, self._parts))

    def encode(self, page: bytes, tokens: Sequence[bytes]) -> bytes | None:
        """`page` is the pieces with these tokens between. None if a token's length does not fit."""
        parts, lengths = self._parts.copy(), list(map(len, tokens))
        for number in self._varying:
            if lengths[number] > _LONGEST_STORED_BLOCK:
                return None
            parts[3 * number + 2], lengths[number] = _stored_length(lengths[number]), 0
        if lengths != self._lengths:
            return None
        parts[3::3] = tokens
        parts.append(struct.pack("<II", isal_zlib.crc32(page), len(page) & 0xFFFFFFFF))
        return b"".join(parts)


def _stored_length(length: int) -> bytes:
    return struct.pack("<HH", length, length ^ 0xFFFF)
