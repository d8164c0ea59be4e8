"""Listening, and keeping workers alive until told to stop."""

import logging
import multiprocessing
import os
import signal
import socket
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from multiprocessing.process import BaseProcess

from webmcp_proxy.config import Config
from webmcp_proxy.server.logs import set_up_logging
from webmcp_proxy.server.loops import check_no_loop
from webmcp_proxy.server.metrics import serving_metrics
from webmcp_proxy.server.options import ServerOptions
from webmcp_proxy.server.worker import Wrapper, run_worker

log = logging.getLogger("webmcp_proxy")

_BACKLOG = 2048


class CannotListen(Exception):
    def __init__(self, host: str, port: int, option: str, error: OSError) -> None:
        why = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        super().__init__(f"cannot listen on {host}:{port}: {why}; choose another {option}")


def run_server(
    config: Config,
    options: ServerOptions,
    announce: Callable[[str], None],
    wrap: Wrapper | None = None,
) -> None:
    """Serve until a signal says to stop. `announce` gets our URL once the port is open."""
    set_up_logging(options.log_format)
    check_no_loop(config, options)
    _allow_many_sockets()
    with ExitStack() as stack:
        listener = stack.enter_context(listen(options.host, options.port))
        options = replace(options, port=listener.getsockname()[1])
        if options.metrics_port is not None:
            host = options.metrics_host or options.host
            try:
                stack.enter_context(serving_metrics(host, options.metrics_port))
            except OSError as error:
                raise CannotListen(host, options.metrics_port, "--metrics-port", error) from None
        shown_host = f"[{options.host}]" if ":" in options.host else options.host
        announce(f"http://{shown_host}:{options.port}")
        if options.workers == 1:
            run_worker(config, options, listener, wrap=wrap)
        else:
            _Supervisor(config, options, listener).run()


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server(
            (host, port), family=family, backlog=_BACKLOG, dualstack_ipv6=host == "::"
        )
    except OSError as error:
        raise CannotListen(host, port, "--host or --port", error) from None


def _allow_many_sockets() -> None:
    """The usual soft limit of 1,024 files would be met long before our own cap."""
    if sys.platform != "win32":
        import resource

        _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))


class _Supervisor:
    """Passes signals on to the workers, and replaces one that dies."""

    def __init__(self, config: Config, options: ServerOptions, listener: socket.socket) -> None:
        self._arguments = (config, options, listener)
        self._listener = listener
        self._count = options.workers
        self._stop_signal: int | None = None
        self._reload_requested = False

    def run(self) -> None:
        for stop in (signal.SIGTERM, signal.SIGINT):
            signal.signal(stop, lambda number, _: setattr(self, "_stop_signal", number))
        workers = [self._start(number) for number in range(self._count)]
        while self._stop_signal is None:
            time.sleep(0.1)
            if self._reload_requested:
                self._reload_requested = False
                _signal_all(workers, signal.SIGHUP)
            for number, worker in enumerate(workers):
                if not worker.is_alive() and self._stop_signal is None:
                    log.error("worker %s ended with %s; replacing it", worker.pid, worker.exitcode)
                    workers[number] = self._start(number)
        # Our copy would keep the port open, with nobody left to answer those who connect.
        self._listener.close()
        _signal_all(workers, self._stop_signal)
        for worker in workers:
            worker.join()

    def _start(self, number: int) -> BaseProcess:
        context = multiprocessing.get_context("spawn")
        worker = context.Process(target=run_worker, args=(*self._arguments, number))
        if not hasattr(signal, "SIGHUP"):
            worker.start()
            return worker
        # The worker inherits this, so a SIGHUP that comes before it is ready cannot end it.
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        worker.start()
        signal.signal(signal.SIGHUP, lambda *_: setattr(self, "_reload_requested", True))
        return worker


def _signal_all(workers: list[BaseProcess], number: int) -> None:
    for worker in workers:
        if worker.pid and worker.is_alive():
            os.kill(worker.pid, number)
