from pathlib import Path

import click

from webmcp_proxy.cli.common import config_option, read_config


@click.command()
@config_option
def check(config_file: Path | None) -> None:
    """Validate the config."""
    config = read_config(config_file)
    click.echo(f"{config.file_name} is valid: {len(config.forms)} rule(s).")
