"""The browser's only way to the network: a SOCKS5 relay that can be shut.

Intercepting requests in the browser misses WebSockets, workers and the beacons of a closing page.
"""

import os
import socket
import socketserver
import struct
import threading
from collections.abc import Callable
from contextlib import suppress

from webmcp_proxy.urls import is_loopback

_CONNECTED, _REFUSED = b"\x05\x00\x00\x01" + bytes(6), b"\x05\x02\x00\x01" + bytes(6)
_CONNECT_TIMEOUT = 10


class Gate(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Relay)
        self.url = f"socks5://127.0.0.1:{self.server_address[1]}"
        self.allows: Callable[[str, int], bool] = lambda host, port: True
        self._is_shut = False
        self._connections: set[socket.socket] = set()
        self._lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def shut(self) -> None:
        """Once this returns, no further byte passes."""
        with self._lock:
            self._is_shut = True
            for connection in self._connections:
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)

    def server_close(self) -> None:
        self.shut()
        self.shutdown()
        super().server_close()

    def connect(self, host: str, port: int) -> socket.socket:
        if self._is_shut:
            raise ConnectionRefusedError
        if os.environ.get("WEBMCP_LOOPBACK_ONLY") and not is_loopback(host):
            raise ConnectionRefusedError
        address = "127.0.0.1" if host.endswith(".localhost") else host
        connection = socket.create_connection((address, port), _CONNECT_TIMEOUT)
        connection.settimeout(None)
        with self._lock:
            if not self._is_shut:
                self._connections.add(connection)
                return connection
        connection.close()
        raise ConnectionRefusedError

    def forget(self, connection: socket.socket) -> None:
        with self._lock:
            self._connections.discard(connection)


class _Relay(socketserver.BaseRequestHandler):
    server: Gate

    def handle(self) -> None:
        browser = self.request
        with suppress(OSError, IndexError, struct.error, UnicodeError):
            self._read(self._read(2)[1])  # Skip the offered ways to authenticate.
            browser.sendall(b"\x05\x00")
            host = self._read(self._read(5)[4]).decode()  # Chromium sends a host as text.
            [port] = struct.unpack("!H", self._read(2))
            try:
                if not self.server.allows(host, port):
                    raise ConnectionRefusedError
                remote = self.server.connect(host, port)
            except OSError:
                browser.sendall(_REFUSED)
                return
            with remote:
                browser.sendall(_CONNECTED)
                answers = threading.Thread(target=_pump, args=(remote, browser), daemon=True)
                answers.start()
                _pump(browser, remote)
                answers.join()
                self.server.forget(remote)

    def _read(self, count: int) -> bytes:
        return bytes(self.request.recv(count, socket.MSG_WAITALL))


def _pump(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(1 << 16):
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)
