"""Sending a body that is at hand, to a client that may read it slowly."""

import asyncio
import tempfile
from contextlib import ExitStack, suppress
from io import BytesIO
from typing import IO

from starlette.types import Send

from webmcp_proxy.proxy.budgets import Shares

SMALL_BODY = 256 << 10  # This much may wait in the server's buffer, which no budget counts.
_PIECE_OF_MEMORY, _PIECE_OF_FILE = 1 << 20, SMALL_BODY
_FILE_BYTES_PER_BUFFERED_BYTE = 8


async def send_in_pieces(body: BytesIO, more: bool, send: Send, shares: Shares, limit: int) -> None:
    """Once half of `limit` is held, the body waits in a file, so that pages are still stamped.

    The caller keeps no other reference to the bytes.
    """
    source: IO[bytes] = body
    size, share = body.seek(0, 2), shares.held
    share.add(size)
    try:
        is_crowded = not share.has_room(0, limit // 2)
        if is_crowded and shares.spooled.has_room(size, limit * _FILE_BYTES_PER_BUFFERED_BYTE):
            shares.spooled.add(size)
            try:
                file = await asyncio.to_thread(_to_file, body)
            finally:
                shares.spooled.add(-size)
            if file:
                share.add(-size)
                source, share = file, shares.spooled
                share.add(size)
        source.seek(0)
        while source.tell() < size:
            piece = (
                body.read(_PIECE_OF_MEMORY)
                if source is body
                else await asyncio.to_thread(source.read, _PIECE_OF_FILE)
            )
            await send({"type": "http.response.body", "body": piece, "more_body": True})
        # The server takes this once the client has read the rest.
        await send({"type": "http.response.body", "body": b"", "more_body": more})
    finally:
        share.add(-size)
        source.close()


def _to_file(body: BytesIO) -> IO[bytes] | None:
    """Move the body to a temporary file. None if that cannot be written."""
    with suppress(OSError), ExitStack() as unless_written:
        file = unless_written.enter_context(tempfile.TemporaryFile())
        file.write(body.getvalue())
        file.flush()
        unless_written.pop_all()
        body.close()
        return file
    return None
