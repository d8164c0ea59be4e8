from pathlib import Path
from typing import TYPE_CHECKING

import click

from webmcp_proxy.cli.common import (
    FAILED,
    browser_errors_reported,
    config_option,
    cookie_option,
    crawl_option,
    json_option,
    origin_option,
    path_option,
    print_json,
    read_config,
    say,
)

if TYPE_CHECKING:
    from webmcp_proxy.authoring.checking.report import Report
    from webmcp_proxy.authoring.checking.tools import CheckedTool
    from webmcp_proxy.config import Config
    from webmcp_proxy.findings import Finding

_COLOURS = {"error": "red", "warning": "yellow", "info": None}


@click.command()
@click.argument("targets", metavar="[TARGET]...", nargs=-1)
@crawl_option
@click.option("--browser", is_flag=True, help="Also run the site's scripts, and compare.")
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@cookie_option
@json_option
@config_option
@origin_option
@path_option
def check(
    targets: tuple[str, ...],
    crawl: bool,
    browser: bool,
    strict: bool,
    cookie: str,
    as_json: bool,
    config_file: Path | None,
    origin: str | None,
    path: str | None,
) -> None:
    """Validate the config, and report the tools and findings of pages.

    TARGET is a URL, a file, a /path of the origin, or - for stdin. Without one, no request is
    made. The exit status is 1 if there is an error finding, and 2 if the config is invalid.
    With -c FOLDER, every site there is checked.
    """
    from webmcp_proxy.authoring.checking.report import Report
    from webmcp_proxy.authoring.targets import read_targets, url_of

    if (crawl or browser) and not targets:
        raise click.UsageError("--crawl and --browser need a TARGET, such as /")

    def report_on(config: "Config", targets: tuple[str, ...]) -> Report:
        pages = []
        if targets:
            from webmcp_proxy.authoring.checking.pages import page_reports

            sources = read_targets(targets, config, path, say if crawl else None, cookie=cookie)
            with browser_errors_reported():
                pages = list(page_reports(sources, config, say, runs_scripts=browser))
        preflight = []
        if any(url_of(target, config) for target in targets) and (config.site or config.tools):
            from webmcp_proxy.discovery.preflight import preflight as ask_origin

            preflight = ask_origin(config)
        report = Report(config, pages, preflight)
        if crawl:
            report.note_unreached(config.forms)
        return report

    if config_file and config_file.is_dir():
        from webmcp_proxy.cli.check_folder import check_folder

        if cookie:
            raise click.UsageError("--cookie is for one site: name its file with -c")
        show = None if as_json else _print
        return check_folder(config_file, origin, targets, report_on, show, strict)
    config = read_config(config_file, origin)
    report = report_on(config, targets)
    if as_json:
        print_json(report.as_json())
    else:
        _print(report, config)
    if report.fails(strict):
        raise SystemExit(FAILED)


def _print(report: "Report", config: "Config") -> None:
    from webmcp_proxy.findings import printable

    shown = [page for page in report.pages if page.was_read]
    if report.pages and not shown:
        return  # Each page that failed has had its line on stderr.
    for page in shown:
        click.secho(printable(page.name), bold=True)
        for tool in page.tools:
            click.echo(printable(f"  tool {_signature(tool)}"))
        _print_findings(page.findings, "  ")
        click.echo()
    _print_findings(report.findings, "")
    counts = report.severities
    summary = f"{config.file_name} is valid: {len(config.forms)} rule(s)"
    if config.tools:
        summary += f", {len(config.tools)} [[tools]]"
    if report.pages:
        names = {tool.name for page in report.pages for tool in page.tools}
        summary += f". {len(names)} tool(s) on {len(shown)} page(s)"
    click.echo(printable(f"{summary}. {counts['error']} error(s), {counts['warning']} warning(s)."))


def _print_findings(findings: "list[Finding]", indent: str) -> None:
    for finding in sorted(findings, key=lambda each: list(_COLOURS).index(each.severity)):
        click.secho(f"{indent}{finding}", fg=_COLOURS[finding.severity])


def _signature(tool: "CheckedTool") -> str:
    from webmcp_proxy.authoring.browser.explanation import signature

    name = tool.name if tool.input_schema is None else signature(tool.name, tool.input_schema)
    # The default mode is left out, since "auto" reads as autosubmit.
    notes = [] if tool.mode == "auto" else [tool.mode]
    notes += ["autosubmit"] if tool.autosubmit else []
    return f"{name}  {', '.join(notes)}".rstrip()
