import sys
from pathlib import Path

import click

from webmcp_proxy.cli.common import (
    FAILED,
    config_errors_reported,
    config_option,
    fail,
    origin_option,
    path_option,
    read_config,
)


@click.command()
@click.argument("target")
@config_option
@origin_option
@path_option
@click.option("--diff", is_flag=True, help="Show only the tags that change.")
def preview(
    target: str, config_file: Path | None, origin: str | None, path: str | None, diff: bool
) -> None:
    """Write a page, exactly as stamped, to stdout.

    TARGET is a file, a URL, a /path of the origin, or - for stdin. Without --path, a file
    meets every rule. Findings go to stderr.
    """
    config = read_config(config_file, origin)

    from webmcp_proxy.authoring.changes import changed_tags
    from webmcp_proxy.authoring.pages import Unavailable
    from webmcp_proxy.authoring.targets import read_target
    from webmcp_proxy.page import splice
    from webmcp_proxy.stamper import page_rewriter

    try:
        with config_errors_reported():
            page = read_target(target, config, path)
    except Unavailable as error:
        fail(error, FAILED)
    rewrite = page.rewritten_by(page_rewriter(config))
    if diff:
        for change in changed_tags(page, rewrite.insertions):
            click.echo(f"@@ line {change.line} @@")
            if change.before:
                click.secho(f"- {change.before}", fg="red")
            click.secho(f"+ {change.after}", fg="green")
    else:
        sys.stdout.buffer.write(splice(page.body, rewrite.insertions))
        sys.stdout.buffer.flush()
    for finding in rewrite.findings:
        click.echo(finding, err=True)
    if not (rewrite.insertions or rewrite.findings):
        click.echo(f"The page is served as it came: {rewrite.skipped or 'no-rule'}", err=True)
    if any(finding.severity == "error" for finding in rewrite.findings):
        raise SystemExit(FAILED)
