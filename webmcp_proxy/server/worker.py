"""One process that answers requests."""

import asyncio
import gc
import multiprocessing
import signal
import socket
import sys
import time
from collections.abc import Callable
from functools import partial
from types import FrameType
from typing import Any, cast

import uvicorn
from starlette.types import ASGIApp

from webmcp_proxy.app import Proxy, create_app
from webmcp_proxy.config import Config
from webmcp_proxy.proxy.forward.websocket import MAX_MESSAGE_BYTES
from webmcp_proxy.server.logs import set_up_logging
from webmcp_proxy.server.metrics import Metrics
from webmcp_proxy.server.options import ServerOptions
from webmcp_proxy.server.protocol import MAX_HEAD_BYTES, GuardedProtocol
from webmcp_proxy.server.recording import Service
from webmcp_proxy.server.reloading import Reloader
from webmcp_proxy.server.slow_clients import SlowClients
from webmcp_proxy.server.sockets import accept_all

_LAST_CALL_SECONDS = 1

Wrapper = Callable[[Proxy], ASGIApp]


def run_worker(
    config: Config,
    options: ServerOptions,
    listener: socket.socket,
    wrap: Wrapper | None = None,
) -> None:
    set_up_logging(options.log_format)
    proxy = create_app(config)
    metrics = Metrics() if options.metrics_port is not None else None
    reloader = Reloader(config, options, proxy.reconfigure, metrics, reports=options.workers == 1)
    reloader.listen_for_sighup()
    service = Service(proxy, wrap(proxy) if wrap else proxy, options, metrics)
    # While a thread stamps a large page, the event loop waits this long after each system call.
    sys.setswitchinterval(0.0005)
    gc.freeze()  # Collections need not walk the imported modules again and again.
    _Worker(service, reloader).run([listener])


class _Worker(uvicorn.Server):
    def __init__(self, service: Service, reloader: Reloader) -> None:
        super().__init__(
            uvicorn.Config(
                service,
                http=partial(GuardedProtocol, service=service),  # type: ignore[arg-type]
                ws="websockets-sansio",
                ws_max_size=MAX_MESSAGE_BYTES,
                h11_max_incomplete_event_size=MAX_HEAD_BYTES,
                interface="asgi3",
                lifespan="on",
                log_config=None,
                access_log=False,
                proxy_headers=False,
                server_header=False,
                date_header=False,
            )
        )
        self._proxy, self._reloader = service.proxy, reloader
        self._drain_delay = 0.0
        self._slow_clients = SlowClients()
        self._parent = multiprocessing.parent_process()

    async def on_tick(self, counter: int) -> bool:
        """Uvicorn calls this ten times a second."""
        if counter % 2 == 0 or self._reloader.is_requested:
            self._reloader.poll()
        limits = self._proxy.config.server
        self.config.timeout_keep_alive = limits.keepalive_timeout  # type: ignore[assignment]
        if counter % 5 == 0:
            self._slow_clients.sweep(self.server_state.connections, limits, time.monotonic())
            if self._parent and not self._parent.is_alive():
                self.handle_exit(signal.SIGTERM, None)
        return await super().on_tick(counter)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Go on serving while a balancer notices, but close each connection after its answer."""
        self.server_state.lame_duck = True
        for connection in list(self.server_state.connections):
            connection.retire(within=self._drain_delay / 2)
        await asyncio.sleep(self._drain_delay)
        # Closing the port resets those who wait in its queue, and a write cannot be sent again.
        waiting = [client for listener in sockets or () for client in accept_all(listener)]
        for listening in (*self.servers, *(sockets or ())):
            listening.close()
        protocol = partial(
            cast(Any, self.config.http_protocol_class),
            config=self.config,
            server_state=self.server_state,
            app_state=self.lifespan.state,
        )
        for client in waiting:
            await asyncio.get_running_loop().connect_accepted_socket(protocol, client)
        # On a connection that looks idle, a request may be on its way.
        last_call = time.monotonic() + min(self._drain_delay, _LAST_CALL_SECONDS)
        while self.server_state.connections and time.monotonic() < last_call:
            await asyncio.sleep(0.05)
        await super().shutdown()

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """SIGTERM drains. Ctrl-C is a person who is waiting, so it gives requests one second."""
        if self.should_exit:
            self.force_exit = sig == signal.SIGINT and self._parent is None
            return
        limits = self._proxy.config.server
        self._drain_delay, timeout = (
            (0, 1) if sig == signal.SIGINT else (limits.drain_delay, limits.drain_timeout)
        )
        self.config.timeout_graceful_shutdown = timeout  # type: ignore[assignment]
        self._proxy.is_draining = self.should_exit = True
