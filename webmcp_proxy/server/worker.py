"""One process that answers requests."""

import asyncio
import gc
import mmap
import multiprocessing
import signal
import socket
import sys
import time
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from types import FrameType
from typing import Any, cast

import uvicorn

from webmcp_proxy.config.folder import SiteConfigs
from webmcp_proxy.page.parse.side_queues import QUEUES
from webmcp_proxy.proxy.forward.websocket import MAX_MESSAGE_BYTES
from webmcp_proxy.server.heartbeat import HeartbeatSender
from webmcp_proxy.server.logs import Log
from webmcp_proxy.server.metrics import Metrics, Readings
from webmcp_proxy.server.options import ServerOptions
from webmcp_proxy.server.protocol import MAX_HEAD_BYTES, GuardedProtocol
from webmcp_proxy.server.recording import Recorder
from webmcp_proxy.server.reloading import Reloader
from webmcp_proxy.server.sites import Sites, Wrapper
from webmcp_proxy.server.slow_clients import SlowClients
from webmcp_proxy.server.sockets import accept_all
from webmcp_proxy.server.watchdog import Watchdog
from webmcp_proxy.side_process import keep_freed_memory

_IDLE_GRACE_SECONDS = 1
_CLEANUP_SECONDS = 2
_BEAT_SECONDS = 0.1


def run_supervised_worker(
    fleet: SiteConfigs, options: ServerOptions, listener: socket.socket, channel: socket.socket
) -> None:
    log = Log(options.log_format)
    with channel:
        run_worker(fleet, options, listener, log, Metrics(), heartbeat=HeartbeatSender(channel))


def run_worker(
    fleet: SiteConfigs,
    options: ServerOptions,
    listener: socket.socket,
    log: Log,
    metrics: Metrics,
    *,
    wrap: Wrapper | None = None,
    heartbeat: HeartbeatSender | None = None,
) -> None:
    sites = Sites(fleet, wrap)
    # While another thread computes, the event loop waits this long after each system call.
    sys.setswitchinterval(0.0005)
    keep_freed_memory()
    gc.freeze()  # Collections need not walk the imported modules again and again.
    # At 700, the default before Python 3.13, requests in flight alone set off futile collections.
    gc.set_threshold(3000)
    counted = metrics if options.metrics_port is not None else None
    _WorkerServer(sites, fleet, options, log, counted, heartbeat).run([listener])


class _WorkerServer(uvicorn.Server):
    def __init__(
        self,
        sites: Sites,
        fleet: SiteConfigs,
        options: ServerOptions,
        log: Log,
        metrics: Metrics | None,
        heartbeat: HeartbeatSender | None,
    ) -> None:
        recorder = Recorder(sites, log, metrics, options.access_log)
        super().__init__(
            uvicorn.Config(
                recorder,
                http=partial(GuardedProtocol, recorder=recorder),  # type: ignore[arg-type]
                ws="websockets-sansio",
                ws_max_size=MAX_MESSAGE_BYTES,
                h11_max_incomplete_event_size=MAX_HEAD_BYTES,
                interface="asgi3",
                lifespan="off" if sites.is_folder else "on",
                log_config=None,
                access_log=False,
                proxy_headers=False,
                server_header=False,
                date_header=False,
                timeout_keep_alive=fleet.process.server.keepalive_timeout,  # type: ignore[arg-type]
            )
        )
        self._sites, self._log, self._metrics, self._heartbeat = sites, log, metrics, heartbeat
        self._reloader = Reloader(fleet, options, self._apply, metrics, reports=not heartbeat)
        self._reloader.on_sighup()
        self._watchdog = Watchdog(log.writer.flush)
        self._drain_delay = 0.0
        self._dropped_lines = self._side_failures = 0
        self._slow_clients = SlowClients()
        self._parent = multiprocessing.parent_process()

    async def serve(self, sockets: list[socket.socket] | None = None) -> None:
        self._loop = asyncio.get_running_loop()
        self._reloader.start()
        beating = asyncio.create_task(self._keep_beating())
        try:
            await super().serve(sockets)
            await self._sites.close()
        finally:
            beating.cancel()
        self._beat()
        self._watchdog.exit_within(_CLEANUP_SECONDS, 0)

    def _apply(self, fleet: SiteConfigs) -> dict[str, Exception]:
        """Put new configs into effect. This runs in the reloader's thread."""
        if self.should_exit:
            raise SystemExit  # This ends only the reloader's thread.
        if any(config.mcp.enabled for config in fleet.configs.values()):
            # Import it here, as it would block the event loop for a second.
            import_module("webmcp_proxy.executors.mcp_route")
        failures = asyncio.run_coroutine_threadsafe(self._sites.apply(fleet), self._loop).result()
        self.config.timeout_keep_alive = fleet.process.server.keepalive_timeout  # type: ignore[assignment]
        return failures

    async def _keep_beating(self) -> None:
        while True:
            self._beat()
            await asyncio.sleep(_BEAT_SECONDS)

    def _beat(self) -> None:
        self._watchdog.feed()
        gauges = {}
        if self._metrics:
            before, self._dropped_lines = self._dropped_lines, self._log.writer.dropped
            self._metrics.add([(("log_lines_dropped", ""), self._dropped_lines - before)])
            before = self._side_failures
            self._side_failures = sum(queue.process.failures for queue in QUEUES)
            self._metrics.add([(("side_process_restarts", ""), self._side_failures - before)])
            gauges = self._metrics.gauges[self] = self._gauges()
        if self._heartbeat:
            self._heartbeat.beat(self._metrics, gauges)

    def _gauges(self) -> Readings:
        budgets, sites = self._sites.budgets, self._sites.by_name.values()
        gauges: Readings = {
            ("client_connections", ""): len(self.server_state.connections),
            ("origin_connections", ""): budgets.connections.used,
            ("side_process_queue", ""): sum(map(len, QUEUES)),
            ("held_bytes", ""): budgets.held.used,
            ("spooled_bytes", ""): budgets.spooled.used,
            ("cached_bytes", ""): budgets.cached.used,
            **{("requests_in_flight", s.name): s.requests for s in sites if s.requests},
        }
        with suppress(OSError):  # Only Linux has /proc.
            pages = int(Path("/proc/self/statm").read_bytes().split()[1])
            gauges["memory_bytes", ""] = pages * mmap.PAGESIZE
        return gauges

    async def on_tick(self, counter: int) -> bool:
        """Uvicorn calls this ten times a second."""
        if counter % 5 == 0:
            limits = self._sites.process.server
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
        grace_ends = time.monotonic() + min(self._drain_delay, _IDLE_GRACE_SECONDS)
        while self.server_state.connections and time.monotonic() < grace_ends:
            await asyncio.sleep(0.05)
        await super().shutdown()

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """SIGTERM drains. Ctrl-C is a person who is waiting, so it gives requests one second."""
        if self.should_exit:
            self.force_exit = sig == signal.SIGINT and self._parent is None
            return
        limits = self._sites.process.server
        self._drain_delay, timeout = (
            (0, 1) if sig == signal.SIGINT else (limits.drain_delay, limits.drain_timeout)
        )
        self.config.timeout_graceful_shutdown = timeout  # type: ignore[assignment]
        self._watchdog.exit_within(
            self._drain_delay + _IDLE_GRACE_SECONDS + timeout + _CLEANUP_SECONDS, 1
        )
        self._sites.drain()
        self.should_exit = True
