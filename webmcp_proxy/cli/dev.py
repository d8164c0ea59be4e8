import socket
from contextlib import suppress
from pathlib import Path

import click

from webmcp_proxy.cli.common import (
    BAD_USAGE,
    DEFAULT_CONFIG,
    config_option,
    fail,
    listen_until_stopped,
    origin_option,
    port_option,
    read_config,
    say,
)


@click.command()
@config_option
@origin_option
@port_option
def dev(config_file: Path | None, origin: str | None, port: int) -> None:
    """Show a live site on this machine, with the inspector.

    The site is the real one: a form that you send is sent. A saved config takes effect by itself.
    """
    from webmcp_proxy.authoring.dev.addresses import AddressMap
    from webmcp_proxy.authoring.inspector.app import with_local_site
    from webmcp_proxy.authoring.inspector.shell import shell_host
    from webmcp_proxy.server.options import ServerOptions

    config = read_config(config_file, origin)
    # Browsers try IPv6 first, so that program would get the site's cookies and forms.
    with suppress(OSError), socket.create_connection(("::1", port), timeout=0.2):
        fail(f"another program listens on [::1]:{port}; choose another --port", BAD_USAGE)
    file = (config_file or DEFAULT_CONFIG).absolute()
    options = ServerOptions(port=port, access_log=False, config_file=file, origin=origin)

    def announce(url: str) -> None:
        site = config.require_origin()
        local = AddressMap(site, int(url.rpartition(":")[2])).local_host
        click.echo(f"Open http://{local}/")
        click.echo(f"Inspector: http://{shell_host(local)}/")
        say(f"Make your forms into tools in the inspector. It saves to {file}.")
        say(f"This is the live {site.base_url}: a form that you send is really sent.")
        say("Chromium lists the tools if started with --enable-features=WebMCP.")

    listen_until_stopped(config, options, announce, lambda proxy: with_local_site(proxy, options))
