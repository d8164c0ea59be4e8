"""Better compression for pages that have shown that they return. It is done in spare time."""

import asyncio
import math
from collections.abc import Sequence
from dataclasses import dataclass

from webmcp_proxy.page.tokens import Template
from webmcp_proxy.proxy.rewrite.codings import THOROUGH_LEVELS, decode, encode, encode_thoroughly
from webmcp_proxy.proxy.rewrite.gzip_template import GzipTemplate
from webmcp_proxy.proxy.rewrite.spare_time import SpareTime

_spare_time = SpareTime()

_REPEATS_FOR_LEVEL = (1, 4)
_LARGEST_FOR_TOP_LEVEL = 1 << 20  # Brotli takes a second or two for this much.
_CLOSE_ENOUGH = 1.02  # Our size over the origin's.


@dataclass(slots=True)
class RepeatedPage:
    """A stamped page in its coding. It shrinks if the same page is asked for again."""

    body: bytes
    coding: bytes
    decoded_size: int
    _repeats: int = 0
    _levels_done: int = 0

    @property
    def size(self) -> int:
        return len(self.body)

    def improve(self, origin_size: int) -> asyncio.Task[None] | None:
        """Call for each repeat. Gives the job, if it starts one."""
        self._repeats += 1
        step = self._levels_done
        if step == len(_REPEATS_FOR_LEVEL) or self._repeats < _REPEATS_FOR_LEVEL[step]:
            return None
        is_top_level = step > 0
        if is_top_level and (
            len(self.body) <= origin_size * _CLOSE_ENOUGH
            or self.decoded_size > _LARGEST_FOR_TOP_LEVEL
        ):
            return None
        if not _spare_time.is_free(for_slow_job=is_top_level):
            return None
        self._levels_done += 1

        def compress() -> bytes:
            page = decode(self.body, self.coding, self.decoded_size)
            assert page is not None
            return encode_thoroughly(page, self.coding, THOROUGH_LEVELS[self.coding][step])

        return _spare_time.start(compress, self._keep_if_smaller)

    def _keep_if_smaller(self, body: bytes) -> None:
        self.body = min(self.body, body, key=len)


class TemplateEncoder:
    """Gzips the pages of one template, and learns which of their tokens vary in length."""

    def __init__(self, template: Template) -> None:
        self._template = template
        self._compressed: GzipTemplate | None = None
        self._lengths: list[int | None] = []
        self._misfits = 0  # Pages that it could not encode since it last compressed the template.
        self._patience = 2.0  # It doubles each time, so that rare lengths cannot keep us busy.

    @property
    def size(self) -> int:
        """About the bytes of memory that it takes."""
        compressed = self._compressed.compressed_size if self._compressed else 0
        return compressed + 120 * len(self._lengths)

    def encode(self, stamped: bytes, fillings: Sequence[bytes]) -> bytes | None:
        if body := self._compressed and self._compressed.encode(stamped, fillings):
            return body
        seen = zip(self._lengths or map(len, fillings), fillings, strict=True)
        self._lengths = [length if length == len(filling) else None for length, filling in seen]
        self._misfits += 1
        return None

    def improve(self) -> asyncio.Task[None] | None:
        """Call after `encode`. Gives the job, if it starts one."""
        if self._misfits < self._patience or not _spare_time.is_free():
            return None
        self._misfits, self._patience = 0, 2 * self._patience
        return _spare_time.start(self._compress, self._use)

    def _compress(self) -> GzipTemplate | None:
        """Compress the template. None if so many tokens vary in length that pages would grow."""
        pieces = self._template.stamped_pieces()
        compressed = GzipTemplate(pieces, self._lengths)
        usual = len(encode(b"".join(pieces), b"gzip"))
        return compressed if compressed.compressed_size < usual + 10 * len(pieces) else None

    def _use(self, compressed: GzipTemplate | None) -> None:
        self._compressed, self._misfits = compressed, 0
        if compressed is None:
            self._patience = math.inf
