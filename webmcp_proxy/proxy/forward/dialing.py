"""Opening a connection to the origin: its name, the race between its addresses, and TLS."""

import asyncio
import os
import socket
import ssl
import time
from collections import deque
from functools import partial
from typing import Any

import aiohappyeyeballs

from webmcp_proxy.config import Origin
from webmcp_proxy.proxy.failures import Failure
from webmcp_proxy.proxy.forward.connection import OriginConnection
from webmcp_proxy.urls import hostname_of

_DNS_SECONDS = 10  # Many requests need a new connection, and must not each wait for a look-up.
_NEXT_ADDRESS_AFTER = 0.25  # RFC 8305 recommends this many seconds.


class _ResumingContext(ssl.SSLContext):
    """Offers the origin an earlier TLS session, for which asyncio has no parameter."""

    real: ssl.SSLContext
    session: ssl.SSLSession | None = None

    def wrap_bio(self, *arguments: Any, **options: Any) -> ssl.SSLObject:
        options["session"] = self.session
        return self.real.wrap_bio(*arguments, **options)


class Dialer:
    """Connects to one config's origin."""

    def __init__(self, origin: Origin) -> None:
        self.origin = origin
        self._host, self._port = origin.dial_address
        self._tls: dict[str, Any] = {}
        if origin.scheme == "https":
            context = _ResumingContext(ssl.PROTOCOL_TLS_CLIENT)
            context.real = origin.tls_context()
            name = hostname_of(origin.base_url) or self._host
            self._tls = {"ssl": context, "server_hostname": name}
        self._addresses: deque[aiohappyeyeballs.AddrInfoType] = deque()
        self._addresses_expire_at = 0.0
        self._look_up: asyncio.Task[None] | None = None

    async def connect(self) -> OriginConnection:
        """Raises Failure."""
        try:
            async with asyncio.timeout(self.origin.connect_timeout):
                _, connection = await self._open()
        except OSError as error:
            raise self._as_failure(error) from None
        return connection

    def keep_session(self, connection: OriginConnection) -> None:
        """Call once a new connection has had an answer: TLS 1.3 sends its tickets late."""
        if (tls := connection.tls) and not tls.session_reused:
            self._tls["ssl"].session = tls.session

    async def _open(self) -> tuple[asyncio.BaseTransport, OriginConnection]:
        loop = asyncio.get_running_loop()
        protocol = partial(OriginConnection, self.origin)
        if self.origin.socket_path:
            return await loop.create_unix_connection(protocol, self.origin.socket_path)
        if time.monotonic() >= self._addresses_expire_at:
            if self._look_up is None or self._look_up.done():
                self._look_up = loop.create_task(self._resolve())
            await asyncio.wait([self._look_up])  # A request that gives up must not cancel it.
        if not self._addresses:
            raise Failure(502, "dns", f"cannot resolve {self._host}")
        if len(self._addresses) == 1:
            host = str(self._addresses[0][4][0])
            return await loop.create_connection(protocol, host, self._port, **self._tls)
        self._addresses.rotate(-1)  # Spreads the load over the origin's servers.
        winner = await aiohappyeyeballs.start_connection(
            list(self._addresses), happy_eyeballs_delay=_NEXT_ADDRESS_AFTER
        )
        return await loop.create_connection(protocol, sock=winner, **self._tls)

    async def _resolve(self) -> None:
        loop = asyncio.get_running_loop()
        try:
            found = await loop.getaddrinfo(self._host, self._port, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError):
            self._addresses = deque()
        else:
            self._addresses = deque(found)
            self._addresses_expire_at = time.monotonic() + _DNS_SECONDS

    def _as_failure(self, error: OSError) -> Failure:
        if isinstance(error, TimeoutError):
            return Failure(504, "connect-timeout", "no connection within origin.connect_timeout")
        if isinstance(error, ssl.SSLError):
            why = error.verify_message if isinstance(error, ssl.SSLCertVerificationError) else error
            return Failure(502, "tls", f"TLS with the origin failed: {why}")
        address = self.origin.socket_path or f"{self._host}:{self._port}"
        why = os.strerror(error.errno) if error.errno else "failed"
        return Failure(502, "connect", f"cannot connect to {address}: {why}")
