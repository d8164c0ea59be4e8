"""`check -c DIR`: every site of a folder, each as `check` would report it alone."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from webmcp_proxy.cli.common import BAD_USAGE, FAILED, print_json, read_folder, say
from webmcp_proxy.config import Config
from webmcp_proxy.config.folder import PROCESS, SiteConfigs, folder_findings
from webmcp_proxy.config.hosts import patterns_for
from webmcp_proxy.urls import hostname_of

if TYPE_CHECKING:
    from webmcp_proxy.authoring.checking.report import Report


def check_folder(
    folder: Path,
    origin: str | None,
    targets: tuple[str, ...],
    report_on: Callable[[Config, tuple[str, ...]], "Report"],
    show: Callable[["Report", Config], None] | None,
    strict: bool,
) -> None:
    """Without `show`, the reports are written as JSON."""
    fleet = read_folder(folder, origin)
    owners = {target: _site_of(target, fleet) for target in targets}
    reports = {}
    for name, config in fleet.sites.items():
        own_targets = tuple(target for target in targets if owners[target] in (name, None))
        if own_targets or not targets:
            report = reports[name] = report_on(config, own_targets)
            report.findings += folder_findings(name, config, fleet.process)
            if show:
                show(report, config)
    for finding in folder_findings(PROCESS, fleet.process, fleet.process):
        say(f"{fleet.process.file_name}: {finding}")
    if not show:
        print_json({"sites": {name: report.as_json() for name, report in reports.items()}})
    problems = dict.fromkeys(problem for each in fleet.refused.values() for problem in each)
    if problems:
        say("\n".join([*map(str, problems), f"Not valid: {', '.join(fleet.refused)}."]))
        raise SystemExit(BAD_USAGE)
    if any(report.fails(strict) for report in reports.values()):
        raise SystemExit(FAILED)


def _site_of(target: str, fleet: SiteConfigs) -> str | None:
    """A URL is for one site. A /path or a file is for all."""
    if target == "-":
        raise click.UsageError("stdin can be checked against one site only: name its file with -c")
    if not (host := hostname_of(target)):
        return None
    for pattern in patterns_for(host):
        for name, config in fleet.sites.items():
            if pattern in config.hosts:
                return name
    raise click.UsageError(f"no valid site of the folder has {host} among its hosts")
