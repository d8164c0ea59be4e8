"""Listening, and what else the server asks of sockets."""

import asyncio
import os
import socket
import struct
import sys
from contextlib import suppress

_BACKLOG = 2048


class CannotListen(Exception):
    def __init__(self, host: str, port: int, option: str, error: OSError) -> None:
        why = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        super().__init__(f"cannot listen on {host}:{port}: {why}; choose another {option}")


def listen(host: str, port: int, *, shared: bool = False) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server(
            (host, port),
            family=family,
            backlog=_BACKLOG,
            reuse_port=shared,
            dualstack_ipv6=host == "::",
        )
    except OSError as error:
        raise CannotListen(host, port, "--host or --port", error) from None


def listen_for_workers(host: str, port: int, count: int) -> list[socket.socket]:
    """On Linux each gets its own queue: from a common one, a single worker takes a whole burst."""
    if count == 1 or sys.platform != "linux":
        return [listen(host, port)] * count
    # Sharing would also hide that another instance has the port.
    with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((host, port))
        except OSError as error:
            raise CannotListen(host, port, "--host or --port", error) from None
        port = probe.getsockname()[1]
    return [listen(host, port, shared=True) for _ in range(count)]


def accept_all(listener: socket.socket) -> list[socket.socket]:
    """The connections that wait to be accepted."""
    waiting = []
    with suppress(OSError):
        while True:
            waiting.append(listener.accept()[0])
    return waiting


def reset_on_close(transport: asyncio.BaseTransport, resets: bool) -> None:
    layout = "HH" if sys.platform == "win32" else "ii"
    with suppress(OSError, ValueError):  # The client has gone.
        if sock := transport.get_extra_info("socket"):
            sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack(layout, resets, 0))


def allow_many_sockets() -> None:
    """The usual soft limit of 1,024 files would be met long before our own cap."""
    if sys.platform != "win32":
        import resource

        _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
