"""The one module that knows aiohttp's client, and turns its errors into ours."""

import asyncio
import os
import ssl
from collections.abc import AsyncIterable, Sequence
from typing import Any

import aiohttp
from aiohttp.connector import Connection
from multidict import CIMultiDict
from yarl import URL

from webmcp_proxy.config import Origin
from webmcp_proxy.proxy.failures import Failure

Response = aiohttp.ClientResponse
ORIGIN_ERRORS = (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError)

_MAX_HEADER_BYTES = 128 << 10  # Real Content-Security-Policy lines pass aiohttp's 8 kB.
# Under the 5 s after which Apache and Node hang up, so that a write seldom meets a dead connection.
_IDLE_SECONDS = 4


class OriginPool:
    """The connections to origins. It outlives config reloads."""

    def __init__(self) -> None:
        self.in_flight = 0
        self._session: aiohttp.ClientSession | None = None
        self._loop: asyncio.AbstractEventLoop | None = None

    @property
    def session(self) -> aiohttp.ClientSession:
        loop = asyncio.get_running_loop()
        if self._session is None or self._loop is not loop:
            connector = aiohttp.TCPConnector(limit=0, keepalive_timeout=_IDLE_SECONDS)
            self._session, self._loop = new_session(connector=connector), loop
        return self._session

    async def close(self) -> None:
        session, self._session = self._session, None
        if session is not None:
            await session.close()


def new_session(**options: Any) -> aiohttp.ClientSession:
    """A client that adds nothing, remembers nothing and decodes nothing."""
    return aiohttp.ClientSession(
        cookie_jar=aiohttp.DummyCookieJar(),
        skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
        auto_decompress=False,
        request_class=_VerbatimRequest,
        max_line_size=_MAX_HEADER_BYTES,
        max_field_size=_MAX_HEADER_BYTES,
        max_headers=1024,
        **options,
    )


class OriginClient:
    """Requests to one config's origin."""

    def __init__(self, origin: Origin, pool: OriginPool) -> None:
        self.pool = pool
        self.timeout = aiohttp.ClientTimeout(
            total=None, connect=origin.connect_timeout, sock_read=origin.read_timeout
        )
        dial = URL(origin.dial_url)
        self._scheme, self._authority = dial.scheme, dial.raw_authority
        self.tls: dict[str, Any] = {}
        if origin.scheme == "https":
            self.tls = {"ssl": origin.tls_context(), "server_hostname": URL(origin.base_url).host}

    def url(self, target: str) -> URL:
        # Passed whole as the path, the target is neither normalised nor able to name a host.
        return URL.build(scheme=self._scheme, authority=self._authority, path=target, encoded=True)

    async def request(
        self,
        method: str,
        target: str,
        headers: Sequence[tuple[str, str]],
        body: bytes | AsyncIterable[bytes] | None,
    ) -> Response:
        """aiohttp retries an idempotent request once if the connection dies, and no other."""
        return await self.pool.session.request(
            method,
            self.url(target),
            headers=CIMultiDict(headers),
            data=body,
            allow_redirects=False,
            timeout=self.timeout,
            **self.tls,
        )


def allow_silence(response: Response, seconds: float) -> None:
    if response.connection and (protocol := response.connection.protocol):
        protocol.read_timeout = seconds
        protocol.start_timeout()


def as_failure(error: BaseException) -> Failure:
    """aiohttp's own messages quote URLs and headers, so they are not passed on."""
    if isinstance(error, aiohttp.ConnectionTimeoutError):
        return Failure(504, "connect-timeout", "no connection within origin.connect_timeout")
    if isinstance(error, TimeoutError):
        return Failure(504, "read-timeout", "the origin stayed silent for too long")
    if isinstance(error, aiohttp.ClientSSLError):
        cause = error.__cause__
        why = cause.verify_message if isinstance(cause, ssl.SSLCertVerificationError) else cause
        return Failure(502, "tls", f"TLS with the origin failed: {why}")
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return Failure(502, "dns", f"cannot resolve {error.host}")
    if isinstance(error, aiohttp.ClientConnectorError):
        why = os.strerror(error.errno) if error.errno else "failed"
        return Failure(502, "connect", f"cannot connect to {error.host}:{error.port}: {why}")
    if isinstance(error, aiohttp.ClientResponseError | aiohttp.http.HttpProcessingError):
        return Failure(502, "bad-response", "the origin's answer is not valid HTTP")
    return Failure(502, "cut-off", "the origin closed the connection before the answer's end")


class _VerbatimRequest(aiohttp.ClientRequest):
    """Sends header bytes as they came. We hold them as Latin-1, and aiohttp writes UTF-8."""

    async def send(self, conn: Connection) -> Response:
        if conn.protocol and not "".join([self.url.raw_path, *self.headers.values()]).isascii():
            conn.protocol.transport = _Latin1Head(conn.protocol)  # type: ignore[assignment]
        return await super().send(conn)


class _Latin1Head:
    """Stands in for a transport until the first write, which holds the whole head."""

    def __init__(self, protocol: Any) -> None:
        self._protocol, self._transport = protocol, protocol.transport

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        self._protocol.transport = self._transport
        head, blank_line, body = bytes(data).partition(b"\r\n\r\n")
        self._transport.write(head.decode().encode("latin-1") + blank_line + body)

    def writelines(self, chunks: Sequence[bytes]) -> None:
        self.write(b"".join(chunks))
