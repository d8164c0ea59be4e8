"""The webmcp-proxy command. Each command imports what it needs only when it runs."""

import click

from webmcp_proxy.cli.call import call
from webmcp_proxy.cli.check import check
from webmcp_proxy.cli.demo import demo
from webmcp_proxy.cli.dev import dev
from webmcp_proxy.cli.preview import preview
from webmcp_proxy.cli.report import report
from webmcp_proxy.cli.scan import scan
from webmcp_proxy.cli.serve import serve
from webmcp_proxy.version import __version__


@click.group(
    commands=[serve, demo, preview, scan, check, dev, call, report],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="webmcp-proxy")
def main() -> None:
    """Turn a site's existing forms into tools for browser agents.

    To see it work, run: webmcp-proxy demo
    """
