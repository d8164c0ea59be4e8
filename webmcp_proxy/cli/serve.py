from pathlib import Path
from typing import Any

import click

from webmcp_proxy.cli.common import (
    DEFAULT_CONFIG,
    config_option,
    listen_until_stopped,
    origin_option,
    port_option,
    read_config,
)


@click.command()
@config_option
@origin_option
@click.option(
    "--host",
    default="127.0.0.1",
    envvar="WEBMCP_HOST",
    metavar="ADDRESS",
    show_default=True,
    help="The address to listen on.",
)
@port_option
@click.option(
    "--workers",
    type=click.IntRange(1, 256),
    default=1,
    envvar="WEBMCP_WORKERS",
    metavar="N",
    help="Processes that answer requests. Use up to one per core.  [default: 1]",
)
@click.option(
    "--metrics-port",
    type=click.IntRange(1, 65535),
    envvar="WEBMCP_METRICS_PORT",
    metavar="PORT",
    help="Serve Prometheus metrics on this port.",
)
@click.option(
    "--metrics-host",
    envvar="WEBMCP_METRICS_HOST",
    metavar="ADDRESS",
    help="The address for metrics.  [default: that of --host]",
)
@click.option(
    "--access-log/--no-access-log",
    default=True,
    envvar="WEBMCP_ACCESS_LOG",
    help="Write one line per request to stderr.  [default: on]",
)
@click.option(
    "--log-format",
    type=click.Choice(["text", "json"]),
    default="text",
    envvar="WEBMCP_LOG_FORMAT",
    show_default=True,
    help="The format of all log lines.",
)
def serve(config_file: Path | None, origin: str | None, **settings: Any) -> None:
    """Run the proxy.

    A saved config takes effect by itself. Each option can also be set in the environment:
    --metrics-port as WEBMCP_METRICS_PORT, and so on.
    """
    import logging

    from webmcp_proxy.server.options import ServerOptions

    config = read_config(config_file, origin)
    file = config_file or DEFAULT_CONFIG

    def announce(url: str) -> None:
        log = logging.getLogger("webmcp_proxy")
        site = config.require_origin().base_url
        log.info("serving %s at %s with %d rule(s)", site, url, len(config.forms))
        if not config.forms and not config.tools:
            log.warning("there are no rules, so no form is stamped; add [[forms]] to %s", file)

    options = ServerOptions(config_file=file.absolute(), origin=origin, **settings)
    listen_until_stopped(config, options, announce)
