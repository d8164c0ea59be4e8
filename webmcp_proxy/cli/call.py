from pathlib import Path

import click

from webmcp_proxy.cli.common import (
    DEFAULT_CONFIG,
    FAILED,
    browser_errors_reported,
    config_option,
    fail,
    path_option,
    print_json,
    read_config,
    say,
)


@click.command()
@click.argument("target")
@click.argument("tool")
@click.argument("arguments", metavar="JSON")
@click.option("--send", is_flag=True, help="Let the request through, and show the site's answer.")
@config_option
@path_option
def call(
    target: str, tool: str, arguments: str, send: bool, config_file: Path | None, path: str | None
) -> None:
    """Call a page's tool in Chromium, as an agent would.

    Without --send, the request that the call causes is shown and blocked. If the tool waits
    for the person's click, this command clicks.

    \b
      webmcp-proxy call / search '{"q": "fern"}' --send
    """
    from webmcp_proxy.authoring.browser.calling import call_tool, parse_input
    from webmcp_proxy.authoring.pages import Unavailable
    from webmcp_proxy.authoring.targets import read_target
    from webmcp_proxy.config import parse_config

    try:
        values = parse_input(arguments)
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="JSON") from None
    has_config = config_file or DEFAULT_CONFIG.exists()
    config = read_config(config_file) if has_config else parse_config("")
    try:
        with browser_errors_reported():
            page = read_target(target, config, path)
            page.require_html()
            outcome = call_tool(page, config, tool, values, send)
    except Unavailable as error:
        fail(error, FAILED)
    print_json(outcome.as_json())
    for note in outcome.notes:
        say(note)
    if outcome.status == "Blocked":
        say("Add --send to let it through.")
    if outcome.has_failed:
        raise SystemExit(FAILED)
