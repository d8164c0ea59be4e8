"""Listening, and what else the server asks of sockets."""

import errno
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_BACKLOG = 2048


class CannotListen(Exception):
    def __init__(self, address: str, option: str, error: OSError) -> None:
        why = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        super().__init__(f"cannot listen on {address}: {why or error}; choose another {option}")


def _option_at_fault(error: OSError) -> str:
    return "--port" if error.errno in (errno.EADDRINUSE, errno.EACCES) else "--host"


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
        raise CannotListen(f"{host}:{port}", _option_at_fault(error), error) from None


def listen_for_workers(host: str, port: int, count: int) -> list[socket.socket]:
    """A listener per worker. On Linux they are separate, or one worker takes a whole burst."""
    if count == 1 or sys.platform != "linux":
        return [listen(host, port)] * count
    # SO_REUSEPORT would hide that another instance has the port, so first bind without it.
    with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((host, port))
        except OSError as error:
            raise CannotListen(f"{host}:{port}", _option_at_fault(error), error) from None
        port = probe.getsockname()[1]
    return [listen(host, port, shared=True) for _ in range(count)]


@contextmanager
def listening_on_path(path: str) -> Iterator[socket.socket]:
    """Listen on a Unix socket. As with nginx, its folder's permissions decide who may connect."""
    file = Path(path)
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            if _is_abandoned(file):
                file.unlink()
            listener.bind(path)
            file.chmod(0o666)
            listener.listen(_BACKLOG)
        except OSError as error:
            raise CannotListen(f"unix:{path}", "--host", error) from None
        yield listener
    with suppress(OSError):
        if _is_abandoned(file):  # A successor may have taken the path while we drained.
            file.unlink()


def _is_abandoned(file: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        return file.is_socket() and probe.connect_ex(str(file)) == errno.ECONNREFUSED


def accept_all(listener: socket.socket) -> list[socket.socket]:
    """The connections that wait to be accepted."""
    waiting = []
    with suppress(OSError):
        while True:
            waiting.append(listener.accept()[0])
    return waiting


def allow_many_sockets() -> None:
    """Raise the limit on open files. The usual 1,024 is far below our cap on connections."""
    if sys.platform != "win32":
        import resource

        _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
