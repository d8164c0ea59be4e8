"""One site's connections to its origin, and who may use which of them again.

HTTP/1.1 cannot tell whose answer comes next once an origin has left a body unread, or has answered
twice. So a connection never passes from one visitor to another, and a write has one to itself.
"""

import asyncio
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

_READS = frozenset(("GET", "HEAD", "OPTIONS", "TRACE"))
_ADDRESS_HEADERS = (b"x-forwarded-for", b"x-real-ip", b"forwarded")
_VISITOR_HEADERS = (b"cookie", b"authorization", b"host", *_ADDRESS_HEADERS)
_FRONT_SERVER_HEADERS = {*_ADDRESS_HEADERS, b"x-forwarded-proto", b"x-forwarded-host", b"via"}
# An idle connection can hold one of the origin's workers. Apache and Node hang up after 5 seconds.
_MAX_IDLE, _IDLE_SECONDS = 32, 4
# These schemes log in the connection, not the request.
_LOGIN = re.compile(rb"(?:^|,)\s*(?:ntlm|negotiate|kerberos)\b", re.IGNORECASE)
_MAX_LOGINS, _LOGIN_IDLE_SECONDS = 256, 60
# A polite close blocks one of about 28,000 local ports for a minute. The rest are resets.
_POLITE_CLOSES_PER_SECOND = 100
# With thousands of one site's requests waiting, each full garbage collection stalls all sites.
_MAX_UNANSWERED = 1024


class OriginPool:
    """Hands out connections, and takes them back. It outlives config reloads."""

    ticker = Ticker()  # All sites share it, or hundreds of them would need a timer per request.

    def __init__(self, shares: Shares) -> None:
        self.shares, self._unanswered = shares, 0
        self._idle: list[OriginConnection] = []  # The most recent comes last.
        self._logins: dict[Hashable, OriginConnection] = {}  # Idle ones that have an owner.
        self._closes_since_sweep = 0
        self._is_closed = False
        self._loop: asyncio.AbstractEventLoop | None = None
        self._sweeper: asyncio.TimerHandle | None = None

    async def ask(
        self, dialer: Dialer, scope: Scope, exchange: Exchange, headers: Headers, body: Body
    ) -> OriginConnection:
        """Send a request, and read the head of its answer. `release` must follow."""
        origin = dialer.origin
        if self._unanswered >= _MAX_UNANSWERED and self._must_spare_others(origin):
            reason = (
                f"{_MAX_UNANSWERED} requests await answers; for more, set origin.max_connections"
            )
            raise Failure(503, "pool-full", reason)
        if self._loop is not (loop := asyncio.get_running_loop()):
            self._idle, self._logins, self._sweeper, self._loop = [], {}, None, loop
            self._is_closed = False

        is_plain_read = exchange.method in _READS and body == b""
        owner, visitor, connection = self._owner(scope, exchange), None, None
        if owner:
            connection = self._if_usable(self._logins.pop(owner, None), origin)
        elif is_plain_read and origin.keep_alive:
            visitor = (exchange.forwarded_for, *map(exchange.headers.get, _VISITOR_HEADERS))
            connection = self._take_idle(visitor, origin)
        elif scope["type"] != "websocket":
            # The origin must not take a body that it leaves unread for a further request.
            headers.append((b"connection", b"close"))

        self._unanswered += 1
        try:
            while True:
                is_new = connection is None
                if connection is None:
                    connection = await dialer.connect()
                    self.shares.connections.add(1)
                connection.gathers_reads = self.shares.requests.budget.used > 1
                try:
                    connection.send_request(exchange.method, exchange.target, headers, body)
                    await connection.read_head()
                    break
                except BaseException as error:
                    self._end(connection)
                    # The origin may have closed an idle connection just as we took it.
                    is_cut_off = isinstance(error, Failure) and error.reason == "cut-off"
                    if is_new or connection.has_spoken or not (is_plain_read and is_cut_off):
                        raise
                    connection = None
        finally:
            self._unanswered -= 1
        if is_new:
            dialer.keep_session(connection)
        # Behind a front server, the next request may be another visitor's. So there the
        # connection is kept only while the login is under way.
        if owner and connection.answer.status != 401 and _is_behind_front_server(scope, exchange):
            owner = None
        connection.owner, connection.visitor = owner, visitor
        return connection

    def release(self, connection: OriginConnection) -> None:
        connection.idle_since = time.monotonic()
        if self._is_closed or not connection.is_reusable():
            self._end(connection)
        elif connection.owner:
            if (earlier := self._logins.pop(connection.owner, None)) is not None:
                self._end(earlier)
            self._logins[connection.owner] = connection
            if len(self._logins) > _MAX_LOGINS:
                self._end(self._logins.pop(next(iter(self._logins))))
        elif connection.visitor and not connection.answer.sets_cookie:
            self._idle.append(connection)
            if len(self._idle) > _MAX_IDLE:
                self._end(self._idle.pop(0))
        else:
            self._end(connection)
        if self._sweeper is None:
            self._sweeper = asyncio.get_running_loop().call_later(1, self._sweep)

    def close(self) -> None:
        """Connections that are in use close when their requests end."""
        self._is_closed = True
        self._close_idle(math.inf)

    def _must_spare_others(self, origin: Origin) -> bool:
        has_own_limit = "max_connections" in origin.model_fields_set
        return len(self.shares.requests.budget.shares) > 1 and not has_own_limit

    def _owner(self, scope: Scope, exchange: Exchange) -> Hashable | None:
        """The client's connection, if this request logs in or follows a login on it."""
        headers = exchange.headers
        logs_in = b"authorization" in headers and _LOGIN.search(headers[b"authorization"])
        if not (logs_in or self._logins):
            return None
        client = scope.get("client")
        if _is_behind_front_server(scope, exchange):
            # A front server's connection carries many visitors, so each request must log in.
            return (str(client), *map(headers.get, _ADDRESS_HEADERS)) if logs_in else None
        # A later connection may have the same port, but servers give it an object of its own.
        owner = (id(client), client)
        return owner if logs_in or owner in self._logins else None

    def _take_idle(self, visitor: Hashable, origin: Origin) -> OriginConnection | None:
        for connection in reversed(self._idle):
            if connection.visitor == visitor:
                self._idle.remove(connection)
                now = time.monotonic()
                is_young = now - connection.opened_at < origin.max_connection_age
                if is_young and now - connection.idle_since < _IDLE_SECONDS:
                    return self._if_usable(connection, origin)
                self._end(connection)
                break
        return None

    def _if_usable(
        self, connection: OriginConnection | None, origin: Origin
    ) -> OriginConnection | None:
        if connection is None or (connection.origin is origin and connection.is_connected()):
            return connection
        self._end(connection)
        return None

    def _end(self, connection: OriginConnection) -> None:
        self._closes_since_sweep += 1
        connection.close(resets=self._closes_since_sweep > _POLITE_CLOSES_PER_SECOND)
        self.shares.connections.add(-1)

    def _sweep(self) -> None:
        self._close_idle(time.monotonic())
        self._sweeper, self._closes_since_sweep = None, 0
        if self._idle or self._logins:
            self._sweeper = asyncio.get_running_loop().call_later(1, self._sweep)

    def _close_idle(self, now: float) -> None:
        while self._idle and now - self._idle[0].idle_since >= _IDLE_SECONDS:
            self._end(self._idle.pop(0))
        for owner, connection in list(self._logins.items()):
            if now - connection.idle_since >= _LOGIN_IDLE_SECONDS:
                self._end(self._logins.pop(owner))


def _is_behind_front_server(scope: Scope, exchange: Exchange) -> bool:
    has_own_address = isinstance(scope.get("client"), tuple)
    return not has_own_address or not _FRONT_SERVER_HEADERS.isdisjoint(exchange.headers)
