import click

from webmcp_proxy.cli.common import listen_until_stopped, port_option


@click.command()
@port_option
def demo(port: int) -> None:
    """Run an example site with the proxy in front of it."""
    from webmcp_proxy.authoring.inspector.app import Inspector, inspector_path
    from webmcp_proxy.demo import example_site
    from webmcp_proxy.server.options import ServerOptions

    def announce(url: str) -> None:
        click.echo(f"Open {url}/")
        click.echo(f"Inspector: {url}{inspector_path(config)}")
        if config.mcp.enabled:
            click.echo(f"An MCP client can read the site at {url}/_webmcp/mcp", err=True)
        else:
            click.echo("For the MCP endpoint, install webmcp-proxy[mcp].", err=True)
        click.echo(
            f"The same site without the proxy: {config.require_origin().base_url}/", err=True
        )

    with example_site(port) as config:
        options = ServerOptions(port=port, access_log=False)  # The inspector would flood it.
        listen_until_stopped(config, options, announce, lambda app: Inspector(app, app, options))
