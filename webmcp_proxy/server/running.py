"""Opening the ports, and running one worker or several."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace

from webmcp_proxy.config import Config, ConfigError
from webmcp_proxy.config.folder import ONLY_SITE, SiteConfigs
from webmcp_proxy.server.logs import Log
from webmcp_proxy.server.metrics import Metrics
from webmcp_proxy.server.options import ServerOptions
from webmcp_proxy.server.self_reference import refuse_own_address
from webmcp_proxy.server.sites import Wrapper
from webmcp_proxy.server.sockets import (
    CannotListen,
    allow_many_sockets,
    listen,
    listen_for_workers,
    listening_on_path,
)
from webmcp_proxy.server.supervisor import Supervisor
from webmcp_proxy.server.worker import run_worker

__all__ = ["CannotListen", "listen", "run_server"]


def run_server(
    served: Config | SiteConfigs,
    options: ServerOptions,
    announce: Callable[[str], None],
    wrap: Wrapper | None = None,
) -> None:
    """Serve until a signal says to stop. `announce` gets our URL once the port is open."""
    fleet = served if isinstance(served, SiteConfigs) else SiteConfigs({ONLY_SITE: served})
    _set_aside_own_address(fleet, options)
    allow_many_sockets()
    with ExitStack() as stack:
        if path := options.socket_path:
            listeners = [stack.enter_context(listening_on_path(path))] * options.workers
            url = options.host
        else:
            listeners = listen_for_workers(options.host, options.port, options.workers)
            for listener in listeners:
                stack.enter_context(listener)
            options = replace(options, port=listeners[0].getsockname()[1])
            shown_host = f"[{options.host}]" if ":" in options.host else options.host
            url = f"http://{shown_host}:{options.port}"
        metrics = Metrics()
        if options.metrics_port is not None:
            from webmcp_proxy.server.prometheus import serving_metrics

            host = options.metrics_host or ("127.0.0.1" if path else options.host)
            try:
                stack.enter_context(serving_metrics(metrics, host, options.metrics_port))
            except OSError as error:
                address = f"{host}:{options.metrics_port}"
                raise CannotListen(address, "--metrics-port", error) from None
        log = Log(options.log_format)
        announce(url)
        if options.workers == 1:
            run_worker(fleet, options, listeners[0], log, metrics, wrap=wrap)
        else:
            Supervisor(fleet, options, listeners, metrics, log).run()


def _set_aside_own_address(fleet: SiteConfigs, options: ServerOptions) -> None:
    for name, config in fleet.sites.items():
        try:
            refuse_own_address(config, options)
        except ConfigError as error:
            if len(fleet.sites) == 1:
                raise
            fleet.refused[name], fleet.unavailable[name] = error.problems, list(config.hosts)
            del fleet.configs[name]
