"""Ending a TCP connection with a reset, in place of an orderly close."""

import asyncio
import socket
import struct
import sys
from contextlib import suppress


def reset_on_close(transport: asyncio.BaseTransport, resets: bool) -> None:
    layout = "HH" if sys.platform == "win32" else "ii"
    with suppress(OSError, ValueError):  # The peer has gone.
        if sock := transport.get_extra_info("socket"):
            sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack(layout, resets, 0))
