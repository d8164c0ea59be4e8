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
    read_folder,
)

# A file that is written in place goes live only once its writer has left it alone for this long.
_REST_SECONDS = 1.3


def _check_host(_context: click.Context, _option: click.Parameter, host: str) -> str:
    if not host.startswith("unix:") and ("/" in host or host.count(":") == 1):
        raise click.BadParameter("must be an address alone, with its port in --port, or unix:PATH")
    return host


@click.command()
@config_option
@origin_option
@click.option(
    "--host",
    default="127.0.0.1",
    envvar="WEBMCP_HOST",
    metavar="ADDRESS",
    show_default=True,
    callback=_check_host,
    help="The address to listen on, or unix:PATH for a Unix socket.",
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

    With -c FOLDER, each NAME.toml there is a site, chosen by its `hosts`.

    A saved config takes effect by itself. Each option can also be set in the environment:
    --metrics-port as WEBMCP_METRICS_PORT, and so on.
    """
    import logging

    from webmcp_proxy.server.options import ServerOptions

    log = logging.getLogger("webmcp_proxy")
    file = config_file or DEFAULT_CONFIG
    options = ServerOptions(
        config_file=file.absolute(), origin=origin, rest_seconds=_REST_SECONDS, **settings
    )
    if file.is_dir():
        fleet = read_folder(file, origin)

        def announce_fleet(url: str) -> None:
            log.info("serving %d site(s) of %s at %s", len(fleet.sites), file, url)

        return listen_until_stopped(fleet, options, announce_fleet)

    config = read_config(config_file, origin)

    def announce(url: str) -> None:
        site = config.require_origin().base_url
        log.info("serving %s at %s with %d rule(s)", site, url, len(config.forms))
        if not config.forms and not config.tools:
            log.warning("there are no rules, so no form is stamped; add [[forms]] to %s", file)

    listen_until_stopped(config, options, announce)
