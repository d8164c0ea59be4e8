import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from webmcp_proxy.cli.common import (
    DEFAULT_CONFIG,
    FAILED,
    browser_errors_reported,
    config_option,
    cookie_option,
    fail,
    json_option,
    origin_option,
    path_option,
    print_json,
    read_config,
    say,
)

if TYPE_CHECKING:
    from webmcp_proxy.authoring.browser.call_report import CallReport
    from webmcp_proxy.authoring.browser.calling import Person
    from webmcp_proxy.config import Config

Calls = list[tuple[str, dict[str, Any]]]

_OUTCOMES = (
    *("success", "pending", "sent", "continue", "repeated", "error", "unknown"),
    *("drafted", "answered", "blocked", "waiting"),
)


@click.command()
@click.argument("target")
@click.argument("tool")
@click.argument("inputs", metavar="JSON [[TOOL] JSON]...", nargs=-1, required=True)
@click.option("--send", is_flag=True, help="Let the request through, and show the site's answer.")
@click.option("--consent", is_flag=True, help="Tick the boxes that the form cannot go without.")
@click.option(
    "--expect",
    type=click.Choice(_OUTCOMES),
    multiple=True,
    metavar="OUTCOME",
    help="Fail unless the last call ends so, as in success. May be repeated.",
)
@cookie_option
@json_option
@config_option
@origin_option
@path_option
def call(
    target: str,
    tool: str,
    inputs: tuple[str, ...],
    send: bool,
    consent: bool,
    expect: tuple[str, ...],
    cookie: str,
    as_json: bool,
    config_file: Path | None,
    origin: str | None,
    path: str | None,
) -> None:
    """Call a page's tool in Chromium, as an agent would.

    Without --send, the request that the call causes is shown and blocked. If the tool waits
    for the person, this command presses the button and asks form_result. Further calls go on in
    the same tab, as for a form with steps.

    \b
      webmcp-proxy call / search '{"q": "fern"}' --send --expect success
    """
    from webmcp_proxy.authoring.browser.calling import Person
    from webmcp_proxy.authoring.pages import Unavailable
    from webmcp_proxy.config import parse_config
    from webmcp_proxy.findings import printable

    calls = _calls(tool, inputs)
    has_config = config_file or origin or DEFAULT_CONFIG.exists()
    config = read_config(config_file, origin) if has_config else parse_config("")
    reports = []
    try:
        with browser_errors_reported():
            for report in _reports(target, path, config, Person(send, consent, cookie), calls):
                say("\n".join(map(printable, report.in_words())))
                reports.append(report)
    except Unavailable as error:
        fail(error, FAILED)
    *earlier, last = reports
    if last.status == "Blocked":
        say("Add --send to let it through.")
    if as_json or not sys.stdout.isatty():
        more = {"earlier": [each.as_json() for each in earlier]} if earlier else {}
        print_json(last.as_json() | more)
    if len(reports) < len(calls):
        fail(f"Stopped after call {len(reports)} of {len(calls)}.", FAILED)
    if expect and last.outcome not in expect:
        fail(f"Expected {' or '.join(expect)}, but the outcome is {last.outcome}.", FAILED)
    if last.has_failed and not expect:
        raise SystemExit(FAILED)


def _calls(tool: str, words: tuple[str, ...]) -> Calls:
    """An input with no name before it is for the same tool as the one before."""
    from webmcp_proxy.authoring.browser.calling import parse_input
    from webmcp_proxy.config.values import TOOL_NAME

    calls: Calls = []
    for index, word in enumerate(words):
        if 0 < index < len(words) - 1 and TOOL_NAME.fullmatch(word):
            tool = word
            continue
        try:
            calls.append((tool, parse_input(word)))
        except ValueError as error:
            raise click.BadParameter(str(error), param_hint="JSON") from None
    return calls


def _reports(
    target: str, path: str | None, config: "Config", person: "Person", calls: Calls
) -> Iterator["CallReport"]:
    from webmcp_proxy.authoring.browser.calling import caller_at
    from webmcp_proxy.authoring.pages import Page, Unavailable
    from webmcp_proxy.authoring.targets import read_target, url_of

    def read() -> Page:
        page = read_target(target, config, path, person.cookie)
        page.require_html()
        return page

    url, report = url_of(target, config), None
    try:
        with caller_at(url or read(), config, person) as caller:
            for name, arguments in calls:
                yield (report := caller.call(name, arguments))
                if report.has_failed or report.status == "Blocked":
                    return
    except Unavailable:
        if url and report is None:
            read()  # If the page itself is at fault, this names the cause better than a browser.
        raise
