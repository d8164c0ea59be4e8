"""One site's connections to its origin, and who may use which of them again."""

import asyncio
import logging
import math
import re
import time
from collections.abc import Hashable

from starlette.types import Scope

from webmcp_proxy.config import Origin
from webmcp_proxy.proxy.budgets import Shares
from webmcp_proxy.proxy.exchange import Exchange
from webmcp_proxy.proxy.failures import Failure
from webmcp_proxy.proxy.forward.connection import OriginConnection
from webmcp_proxy.proxy.forward.dialing import Dialer
from webmcp_proxy.proxy.forward.request_body import Body
from webmcp_proxy.proxy.forward.timeouts import Ticker
from webmcp_proxy.proxy.headers import Headers

log = logging.getLogger("webmcp_proxy")

_READS = frozenset(("GET", "HEAD", "OPTIONS", "TRACE"))
# Seconds that a connection may have been idle. Apache and Node hang up after 5, Gunicorn after 2.
# A write is never sent again, so it must not meet a closing connection: it takes a recent one.
_IDLE_FOR_READS, _IDLE_FOR_WRITES = 4, 1
# These schemes log in the connection, not the request.
_LOGIN = re.compile(rb"(?:^|,)\s*(?:ntlm|negotiate|kerberos)\b", re.IGNORECASE)
_FRONT_SERVER_SIGNS = frozenset(
    b"x-forwarded-for x-forwarded-proto x-forwarded-host x-real-ip forwarded via".split()
)
_IDLE_WITH_LOGIN, _MAX_LOGINS = 60, 256
_SECONDS_WITHOUT_REUSE = 600
# Of one site among several. With thousands waiting, each full garbage collection stalls all sites.
_MAX_UNANSWERED = 1024


class OriginPool:
    """It outlives config reloads."""

    ticker = Ticker()  # For all sites: with hundreds, one each would be a timer for each request.

    def __init__(self, shares: Shares) -> None:
        self.shares, self._unanswered = shares, 0
        self._idle: list[OriginConnection] = []  # The most recent comes last.
        self._logins: dict[Hashable, OriginConnection] = {}  # Idle too, but each has an owner.
        self._no_reuse_until = self._logged_until = 0.0
        self._is_closed = False
        self._loop: asyncio.AbstractEventLoop | None = None
        self._sweeper: asyncio.TimerHandle | None = None

    async def ask(
        self, dialer: Dialer, scope: Scope, exchange: Exchange, headers: Headers, body: Body
    ) -> OriginConnection:
        """Send a request, and read the head of its answer. `release` must follow."""
        if self._unanswered >= _MAX_UNANSWERED and self._must_spare_others(dialer.origin):
            reason = (
                f"{_MAX_UNANSWERED} requests await answers; for more, set origin.max_connections"
            )
            raise Failure(503, "pool-full", reason)
        self._unanswered += 1
        try:
            return await self._ask(dialer, scope, exchange, headers, body)
        finally:
            self._unanswered -= 1

    def _must_spare_others(self, origin: Origin) -> bool:
        has_own_limit = "max_connections" in origin.model_fields_set
        return len(self.shares.requests.budget.shares) > 1 and not has_own_limit

    async def _ask(
        self, dialer: Dialer, scope: Scope, exchange: Exchange, headers: Headers, body: Body
    ) -> OriginConnection:
        if self._loop is not (loop := asyncio.get_running_loop()):
            self._idle, self._logins, self._sweeper, self._loop = [], {}, None, loop
            self._is_closed = False
        is_read, origin = exchange.method in _READS, dialer.origin
        owner = self._owner(scope, exchange)
        connection = self._logins.pop(owner, None) if owner else None
        if connection is not None and not self._is_usable(connection, origin):
            self._end(connection)
            connection = None
        if connection is None:
            connection = self._take(origin, _IDLE_FOR_READS if is_read else _IDLE_FOR_WRITES)
        if not (origin.keep_alive or owner or scope["type"] == "websocket"):
            headers.append((b"connection", b"close"))
        while True:
            may_resend = connection is not None and is_read and isinstance(body, bytes)
            if connection is None:
                connection = await dialer.connect()
                connection.on_stray_bytes = self._note_stray_bytes
                self.shares.connections.add(1)
            connection.owner = owner
            connection.gathers_reads = self.shares.requests.budget.used > 1
            try:
                connection.send_request(exchange.method, exchange.target, headers, body)
                await connection.read_head()
                return connection
            except BaseException as error:
                self._end(connection)
                # The origin may have closed an idle connection just as we took it.
                is_cut_off = isinstance(error, Failure) and error.reason == "cut-off"
                if connection.has_spoken or not (may_resend and is_cut_off):
                    raise
                connection = None

    def release(self, connection: OriginConnection) -> None:
        now = connection.idle_since = time.monotonic()
        if not connection.is_reusable() or self._is_closed:
            return self._end(connection)
        if connection.owner:
            if (earlier := self._logins.pop(connection.owner, None)) is not None:
                self._end(earlier)
            self._logins[connection.owner] = connection
            if len(self._logins) > _MAX_LOGINS:
                self._end(self._logins.pop(next(iter(self._logins))))
        elif connection.origin.keep_alive and now >= self._no_reuse_until:
            self._idle.append(connection)
        else:
            return self._end(connection)
        if self._sweeper is None:
            self._sweeper = asyncio.get_running_loop().call_later(1, self._sweep)

    def close(self) -> None:
        """Connections that are in use close when their requests end."""
        self._is_closed = True
        self._close_idle(math.inf)

    def _owner(self, scope: Scope, exchange: Exchange) -> Hashable | None:
        """The client's connection, if this request logs in or follows a login on it."""
        logs_in = b"authorization" in exchange.headers and _LOGIN.search(
            exchange.headers[b"authorization"]
        )
        if not (logs_in or self._logins):
            return None
        client = scope.get("client")
        if not isinstance(client, tuple) or not _FRONT_SERVER_SIGNS.isdisjoint(exchange.headers):
            # A front server's connection carries many visitors, so each request must log in.
            visitor = exchange.headers.get(b"x-real-ip"), exchange.headers.get(b"forwarded")
            return (str(client), exchange.forwarded_for, visitor) if logs_in else None
        # A later connection may have the same port, but servers give it an object of its own.
        owner = (id(client), client)
        return owner if logs_in or owner in self._logins else None

    def _take(self, origin: Origin, max_idle: float) -> OriginConnection | None:
        now = time.monotonic()
        while self._idle and now - self._idle[-1].idle_since < max_idle:
            connection = self._idle.pop()
            is_young = now - connection.opened_at < origin.max_connection_age
            if is_young and self._is_usable(connection, origin):
                return connection
            self._end(connection)
        return None

    def _is_usable(self, connection: OriginConnection, origin: Origin) -> bool:
        return connection.origin is origin and connection.is_connected()

    def _end(self, connection: OriginConnection) -> None:
        connection.close()
        self.shares.connections.add(-1)

    def _sweep(self) -> None:
        self._close_idle(time.monotonic())
        self._sweeper = None
        if self._idle or self._logins:
            self._sweeper = asyncio.get_running_loop().call_later(1, self._sweep)

    def _close_idle(self, now: float) -> None:
        while self._idle and now - self._idle[0].idle_since >= _IDLE_FOR_READS:
            self._end(self._idle.pop(0))
        for owner, connection in list(self._logins.items()):
            if now - connection.idle_since >= _IDLE_WITH_LOGIN:
                self._end(self._logins.pop(owner))

    def _note_stray_bytes(self, data: bytes) -> None:
        now = time.monotonic()
        if data.lstrip().startswith(b"HTTP/") and now >= self._no_reuse_until:
            # On a busy site, the next such answer would come when the connection is in use again.
            self._no_reuse_until = now + _SECONDS_WITHOUT_REUSE
            while self._idle:
                self._end(self._idle.pop())
            log.error(
                "the origin answered one request twice, so for ten minutes each request gets a "
                "connection of its own; mend the site, or set origin.keep_alive = false"
            )
        elif now >= self._logged_until:
            self._logged_until = now + 60
            log.warning("the origin sent bytes past the end of an answer; closed that connection")
