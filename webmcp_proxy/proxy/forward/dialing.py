"""Opening a connection to the origin. This is the only module that knows aiohttp.

It resolves names, races IPv6 against IPv4, and speaks TLS. Its session and its pool are left out:
they add cookies and a retry, and would hand one visitor what the origin sent for another.
"""

import asyncio
import os
import ssl
from typing import Any

import aiohttp
from yarl import URL

from webmcp_proxy.config import Origin
from webmcp_proxy.proxy.failures import Failure, cut_off
from webmcp_proxy.proxy.forward.connection import OriginConnection


class Dialer:
    """For one config's origin."""

    def __init__(self, origin: Origin) -> None:
        self.origin = origin
        # aiohttp keeps one context with the system's certificates, for all sites.
        self._tls: Any = origin.tls_context() if origin.ca_file else True
        self._connector: aiohttp.BaseConnector | None = None
        self._loop: asyncio.AbstractEventLoop | None = None

    async def connect(self) -> OriginConnection:
        """Raises Failure."""
        origin, loop = self.origin, asyncio.get_running_loop()
        if self._connector is None or self._loop is not loop:
            self._connector, self._loop = _connector(origin), loop
        name = URL(origin.base_url).raw_host
        request = aiohttp.ClientRequest(
            "GET", URL(origin.dial_url), loop=loop, ssl=self._tls, server_hostname=name
        )
        timeout = aiohttp.ClientTimeout(connect=origin.connect_timeout)
        try:
            lease = await self._connector.connect(request, [], timeout)
        except (aiohttp.ClientError, OSError) as error:
            raise _as_failure(error) from None
        if lease.closed or lease.transport is None:
            lease.close()
            raise cut_off()
        return OriginConnection(origin, lease.transport, lease.close)


def _connector(origin: Origin) -> aiohttp.BaseConnector:
    if origin.socket_path:
        return aiohttp.UnixConnector(origin.socket_path, limit=0, force_close=True)
    return aiohttp.TCPConnector(limit=0, force_close=True)


def _as_failure(error: Exception) -> Failure:
    """aiohttp's own messages quote URLs, so they are not passed on."""
    if isinstance(error, TimeoutError):
        return Failure(504, "connect-timeout", "no connection within origin.connect_timeout")
    if isinstance(error, aiohttp.ClientSSLError):
        cause = error.__cause__
        why = cause.verify_message if isinstance(cause, ssl.SSLCertVerificationError) else cause
        return Failure(502, "tls", f"TLS with the origin failed: {why}")
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return Failure(502, "dns", f"cannot resolve {error.host}")
    if isinstance(error, aiohttp.ClientConnectorError):
        address = getattr(error, "path", f"{error.host}:{error.port}")
        why = os.strerror(error.errno) if error.errno else "failed"
        return Failure(502, "connect", f"cannot connect to {address}: {why}")
    return cut_off()
