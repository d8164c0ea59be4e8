"""Starting the workers, and keeping them alive until told to stop."""

import logging
import multiprocessing
import os
import signal
import socket
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from multiprocessing.process import BaseProcess

from webmcp_proxy.config import Config
from webmcp_proxy.server.logs import set_up_logging
from webmcp_proxy.server.metrics import Metrics, serving_metrics
from webmcp_proxy.server.options import ServerOptions
from webmcp_proxy.server.reloading import Reloader
from webmcp_proxy.server.self_reference import check_no_loop
from webmcp_proxy.server.sockets import CannotListen, allow_many_sockets, listen, listen_for_workers
from webmcp_proxy.server.worker import Wrapper, run_worker

__all__ = ["CannotListen", "listen", "run_server"]

log = logging.getLogger("webmcp_proxy")


def run_server(
    config: Config,
    options: ServerOptions,
    announce: Callable[[str], None],
    wrap: Wrapper | None = None,
) -> None:
    """Serve until a signal says to stop. `announce` gets our URL once the port is open."""
    set_up_logging(options.log_format)
    check_no_loop(config, options)
    allow_many_sockets()
    with ExitStack() as stack:
        listeners = listen_for_workers(options.host, options.port, options.workers)
        for listener in listeners:
            stack.enter_context(listener)
        options = replace(options, port=listeners[0].getsockname()[1])
        if options.metrics_port is not None:
            host = options.metrics_host or options.host
            try:
                stack.enter_context(serving_metrics(host, options.metrics_port))
            except OSError as error:
                raise CannotListen(host, options.metrics_port, "--metrics-port", error) from None
        shown_host = f"[{options.host}]" if ":" in options.host else options.host
        announce(f"http://{shown_host}:{options.port}")
        if options.workers == 1:
            run_worker(config, options, listeners[0], wrap)
        else:
            _Supervisor(config, options, listeners).run()


class _Supervisor:
    """Passes signals on to the workers, and replaces one that dies.

    It follows the config file too, to report each reload once, and to give a new worker the
    rules that the others have while the file is bad.
    """

    def __init__(
        self, config: Config, options: ServerOptions, listeners: list[socket.socket]
    ) -> None:
        self._options, self._listeners = options, listeners
        metrics = Metrics() if options.metrics_port is not None else None
        self._reloader = Reloader(config, options, lambda _: None, metrics, reports=True)
        self._stop_signal: int | None = None

    def run(self) -> None:
        for stop in (signal.SIGTERM, signal.SIGINT):
            signal.signal(stop, lambda number, _: setattr(self, "_stop_signal", number))
        workers = [self._start(listener) for listener in self._listeners]
        while self._stop_signal is None:
            if self._reloader.is_requested:
                _signal_all(workers, signal.SIGHUP)
            self._reloader.poll()
            for number, worker in enumerate(workers):
                if not worker.is_alive() and self._stop_signal is None:
                    log.error("worker %s ended with %s; replacing it", worker.pid, worker.exitcode)
                    workers[number] = self._start(self._listeners[number])
            time.sleep(0.2)
        # Our copies would keep the port open, with nobody left to answer those who connect.
        for listener in self._listeners:
            listener.close()
        _signal_all(workers, self._stop_signal)
        for worker in workers:
            worker.join()

    def _start(self, listener: socket.socket) -> BaseProcess:
        arguments = (self._reloader.config, self._options, listener)
        worker = multiprocessing.get_context("spawn").Process(target=run_worker, args=arguments)
        if hasattr(signal, "SIGHUP"):
            # The worker inherits this, so a SIGHUP that comes before it is ready cannot end it.
            signal.signal(signal.SIGHUP, signal.SIG_IGN)
        worker.start()
        self._reloader.listen_for_sighup()
        return worker


def _signal_all(workers: list[BaseProcess], number: int) -> None:
    for worker in workers:
        if worker.pid and worker.is_alive():
            os.kill(worker.pid, number)
