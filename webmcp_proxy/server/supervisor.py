"""Keeping several workers alive until told to stop."""

import logging
import multiprocessing
import os
import signal
import socket
import time
from contextlib import suppress

from webmcp_proxy.config.folder import SiteConfigs
from webmcp_proxy.server.heartbeat import HeartbeatReceiver
from webmcp_proxy.server.logs import Log
from webmcp_proxy.server.metrics import Metrics
from webmcp_proxy.server.options import ServerOptions
from webmcp_proxy.server.reloading import Reloader
from webmcp_proxy.server.watchdog import STALL_SECONDS
from webmcp_proxy.server.worker import run_supervised_worker

log = logging.getLogger("webmcp_proxy")

_STEP = 0.1
_START_SECONDS = 60  # A new worker has this long to send its first heartbeat.


class _WorkerProcess:
    def __init__(
        self, fleet: SiteConfigs, options: ServerOptions, listener: socket.socket, metrics: Metrics
    ) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            self.process = multiprocessing.get_context("spawn").Process(
                target=run_supervised_worker, args=(fleet, options, listener, theirs)
            )
            self.process.start()
        self.heartbeat = HeartbeatReceiver(ours, metrics)
        # This counts the supervisor's steps, so that a pause of the whole machine is ignored.
        self.silent_seconds: float = -_START_SECONDS

    def read_heartbeat(self) -> None:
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
        fleet: SiteConfigs,
        options: ServerOptions,
        listeners: list[socket.socket],
        metrics: Metrics,
        own_log: Log,
    ) -> None:
        self._options, self._listeners, self._metrics = options, listeners, metrics
        self._log = own_log
        self._reloader = Reloader(fleet, options, lambda _: {}, metrics, reports=True)
        self._serving: dict[int, _WorkerProcess] = {}  # The key is the listener's index.
        self._stopping: list[_WorkerProcess] = []
        self._stop_signal: int | None = None

    def run(self) -> None:
        for stop in (signal.SIGTERM, signal.SIGINT):
            signal.signal(stop, lambda number, _: setattr(self, "_stop_signal", number))
        self._reloader.start()
        while self._stop_signal is None:
            for number in range(len(self._listeners)):
                self._keep_alive(number)
            self._reap_stopping_workers()
            self._metrics.gauges[self] = {("log_lines_dropped", ""): self._log.writer.dropped}
            time.sleep(_STEP)
        # The supervisor's copies of the listeners would keep the port open with nobody to answer.
        for listener in self._listeners:
            listener.close()
        for number in list(self._serving):
            self._stop_worker(number, self._stop_signal)
        while self._stopping:
            self._reap_stopping_workers()
            time.sleep(_STEP)

    def _keep_alive(self, number: int) -> None:
        if worker := self._serving.get(number):
            worker.read_heartbeat()
            process = worker.process
            if process.is_alive() and worker.silent_seconds < STALL_SECONDS:
                return
            if self._stop_signal is not None:
                return
            fate = "hangs" if process.is_alive() else f"ended with {process.exitcode}"
            log.error("worker %s %s; replacing it", process.pid, fate)
            self._metrics.add([(("workers_replaced", ""), 1)])
            # With SIGTERM, a worker that recovers in time still finishes its requests.
            self._stop_worker(number, signal.SIGTERM)
        self._start(number)

    def _start(self, number: int) -> None:
        if hasattr(signal, "SIGHUP"):
            # The worker inherits this, so a SIGHUP that comes before it is ready cannot end it.
            signal.signal(signal.SIGHUP, signal.SIG_IGN)
        try:
            fleet, listener = self._reloader.fleet, self._listeners[number]
            self._serving[number] = _WorkerProcess(fleet, self._options, listener, self._metrics)
        except OSError as error:
            log.error("cannot start a worker: %s", error)
            time.sleep(1)
        self._reloader.on_sighup(self._pass_on_sighup)

    def _pass_on_sighup(self) -> None:
        for worker in self._serving.values():
            worker.signal(signal.SIGHUP)

    def _stop_worker(self, number: int, stop_signal: int) -> None:
        self._stopping.append(self._serving.pop(number))
        self._stopping[-1].signal(stop_signal)

    def _reap_stopping_workers(self) -> None:
        """Forget workers that have ended, and kill silent ones. Draining ones end themselves."""
        for worker in list(self._stopping):
            worker.read_heartbeat()
            if not worker.process.is_alive():
                worker.heartbeat.close()
                self._stopping.remove(worker)
            elif worker.silent_seconds >= 2 * STALL_SECONDS:
                worker.process.kill()
