"""Keeping several workers alive until told to stop."""

import logging
import multiprocessing
import os
import signal
import socket
import time
from contextlib import suppress

from webmcp_proxy.config.folder import Fleet
from webmcp_proxy.server.heartbeat import HeartbeatReceiver
from webmcp_proxy.server.logs import Log
from webmcp_proxy.server.metrics import Metrics
from webmcp_proxy.server.options import ServerOptions
from webmcp_proxy.server.reloading import Reloader
from webmcp_proxy.server.watchdog import STALL_SECONDS
from webmcp_proxy.server.worker import run_supervised_worker

log = logging.getLogger("webmcp_proxy")

_STEP = 0.1
_START_SECONDS = 60  # For a worker's first sign of life.


class _Worker:
    def __init__(
        self, fleet: Fleet, options: ServerOptions, listener: socket.socket, metrics: Metrics
    ) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            self.process = multiprocessing.get_context("spawn").Process(
                target=run_supervised_worker, args=(fleet, options, listener, theirs)
            )
            self.process.start()
        self.heartbeat = HeartbeatReceiver(ours, metrics)
        # In the supervisor's steps, so that a pause of the whole machine does not count.
        self.silent_seconds: float = -_START_SECONDS

    def listen(self) -> None:
        self.silent_seconds = 0 if self.heartbeat.receive() else self.silent_seconds + _STEP

    def signal(self, number: int) -> None:
        if self.process.pid and self.process.exitcode is None:
            with suppress(ProcessLookupError):
                os.kill(self.process.pid, number)


class Supervisor:
    """Passes signals on to the workers, replaces one that dies or hangs, and adds up metrics.

    It follows the config too, to report each reload once, and to give a new worker the rules
    that the others have while a file is bad.
    """

    def __init__(
        self,
        fleet: Fleet,
        options: ServerOptions,
        listeners: list[socket.socket],
        metrics: Metrics,
        own_log: Log,
    ) -> None:
        self._options, self._listeners, self._metrics = options, listeners, metrics
        self._log = own_log
        self._reloader = Reloader(fleet, options, lambda _: {}, metrics, reports=True)
        self._serving: dict[int, _Worker] = {}  # By the number of its listener.
        self._leaving: list[_Worker] = []
        self._stop_signal: int | None = None

    def run(self) -> None:
        for stop in (signal.SIGTERM, signal.SIGINT):
            signal.signal(stop, lambda number, _: setattr(self, "_stop_signal", number))
        self._reloader.start()
        while self._stop_signal is None:
            for number in range(len(self._listeners)):
                self._keep_alive(number)
            self._see_off()
            self._metrics.gauges[self] = {("log_lines_dropped", ""): self._log.writer.dropped}
            time.sleep(_STEP)
        # Our copies would keep the port open, with nobody left to answer those who connect.
        for listener in self._listeners:
            listener.close()
        for number in list(self._serving):
            self._dismiss(number, self._stop_signal)
        while self._leaving:
            self._see_off()
            time.sleep(_STEP)

    def _keep_alive(self, number: int) -> None:
        if worker := self._serving.get(number):
            worker.listen()
            process = worker.process
            if process.is_alive() and worker.silent_seconds < STALL_SECONDS:
                return
            if self._stop_signal is not None:
                return
            fate = "hangs" if process.is_alive() else f"ended with {process.exitcode}"
            log.error("worker %s %s; replacing it", process.pid, fate)
            self._metrics.add([(("workers_replaced", ""), 1)])
            # If it comes to itself in time, it still finishes the requests that it has.
            self._dismiss(number, signal.SIGTERM)
        self._start(number)

    def _start(self, number: int) -> None:
        if hasattr(signal, "SIGHUP"):
            # The worker inherits this, so a SIGHUP that comes before it is ready cannot end it.
            signal.signal(signal.SIGHUP, signal.SIG_IGN)
        try:
            fleet, listener = self._reloader.fleet, self._listeners[number]
            self._serving[number] = _Worker(fleet, self._options, listener, self._metrics)
        except OSError as error:
            log.error("cannot start a worker: %s", error)
            time.sleep(1)
        self._reloader.on_sighup(self._pass_on_sighup)

    def _pass_on_sighup(self) -> None:
        for worker in self._serving.values():
            worker.signal(signal.SIGHUP)

    def _dismiss(self, number: int, stop_signal: int) -> None:
        self._leaving.append(self._serving.pop(number))
        self._leaving[-1].signal(stop_signal)

    def _see_off(self) -> None:
        """A worker that is draining goes on with its heartbeat, and has a deadline of its own."""
        for worker in list(self._leaving):
            worker.listen()
            if not worker.process.is_alive():
                worker.heartbeat.close()
                self._leaving.remove(worker)
            elif worker.silent_seconds >= 2 * STALL_SECONDS:
                worker.process.kill()
