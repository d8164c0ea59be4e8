"""Closing connections that stall. A periodic sweep costs less than a timer per request."""

from typing import Any

from webmcp_proxy.config import Server
from webmcp_proxy.proxy.resetting import reset_on_close
from webmcp_proxy.server.protocol import GuardedProtocol, RareRequestProtocol

_Protocol = GuardedProtocol | RareRequestProtocol


class SlowClients:
    def __init__(self) -> None:
        self._stalls: dict[object, tuple[object, float]] = {}

    def sweep(self, connections: set[Any], limits: Server, now: float) -> None:
        earlier, self._stalls = self._stalls, {}
        for connection in list(connections):
            # WebSockets are watched by their pings.
            if isinstance(connection, _Protocol) and (wait := _wait_for_client(connection, limits)):
                state, limit = wait
                before, since = earlier.get(connection, (None, now))
                self._stalls[connection] = state, since if state == before else now
                if state == before and now - since >= limit:
                    reset_on_close(connection.transport, True)
                    connection.transport.abort()


def _wait_for_client(connection: _Protocol, limits: Server) -> tuple[object, float] | None:
    """A value that changes when the client makes progress, and the seconds that it may stall.

    None if we are not waiting for the client.
    """
    cycle = connection.cycle
    if unsent := connection.transport.get_write_buffer_size():
        return (cycle, unsent, connection.drains), limits.client_timeout
    if cycle is None or cycle.response_complete:
        is_idle = connection.timeout_keep_alive_task is not None
        return None if is_idle else ((cycle,), limits.header_timeout)
    if cycle.more_body and not connection.flow.read_paused:
        # The extra second lets a request that is being relayed get its 408.
        return (cycle, connection.reads), limits.client_timeout + 1
    return None
