"""The command `report`."""

import heapq
import io
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from webmcp_proxy.cli.common import FAILED, json_option, print_json, say

if TYPE_CHECKING:
    from webmcp_proxy.server.log_reading import Call, LoggedPageView

_TAKEN_BY_THE_SITE = ("success", "pending", "sent", "continue")


@click.command()
@click.argument(
    "logs",
    metavar="LOG...",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, dir_okay=False, allow_dash=True),
)
@json_option
def report(logs: tuple[str, ...], as_json: bool) -> None:
    """Count the agents' calls in logs of `serve`, and find rules that stopped matching.

    LOG is a file in either log format, gzipped or not, or - for stdin. Other lines are skipped.
    The exit status is 1 if a file could not be read to its end.

    \b
      journalctl -u webmcp-proxy | webmcp-proxy report -
    """
    from webmcp_proxy.server.log_summary import summarize
    from webmcp_proxy.server.sockets import allow_many_sockets

    allow_many_sockets()  # All logs are open at once.
    broken: list[str] = []
    once_each = {name if name == "-" else Path(name).resolve(): name for name in logs}.values()
    streams = [_entries(name, broken) for name in once_each]
    entries = heapq.merge(*streams, key=itemgetter(0))
    if not (first := list(islice(entries, 1))) and not broken:
        say("No line tells of a call or of a page with rules. Are these the lines of `serve`?")
    summary = summarize(chain(first, entries))
    if as_json:
        print_json(summary)
    else:
        _print(summary)
    if broken:
        say("\n".join(broken))
        raise SystemExit(FAILED)


def _entries(name: str, broken: list[str]) -> Iterator["Call | LoggedPageView"]:
    from webmcp_proxy.server.log_reading import read_log

    try:
        raw: Any = click.open_file(name, "rb")
        with io.BufferedReader(raw, 1 << 16) as stream:
            yield from read_log(stream)
    except (OSError, EOFError, zlib.error) as error:
        broken.append(f"{name}: counted only as far as it could be read: {error}")


def _print(summary: dict[str, list[dict[str, Any]]]) -> None:
    from webmcp_proxy.call_route import OUTCOMES

    days: defaultdict[tuple[str, str, str], Counter[str]] = defaultdict(Counter)
    for row in summary["calls"]:
        days[row["site"], row["tool"], row["day"]][row["outcome"]] += row["calls"]
    if days:
        seen = [each for each in OUTCOMES if any(each in counts for counts in days.values())]
        rows = [(*key, *(days[key][each] for each in seen)) for key in sorted(days)]
        _print_table(("site", "tool", "day", *seen), rows)
        _print_filled_forms(summary["calls"])
    else:
        click.echo("These logs hold no calls.")
    titles = {
        "stopped_matching": "Rules that stopped matching:",
        "never_matched": "Rules that matched no page (expected, if JavaScript builds the form):",
    }
    for key, title in titles.items():
        if rules := summary[key]:
            click.echo(f"\n{title}")
            head = [name.replace("_", " ") for name in rules[0]]
            _print_table(head, [tuple(value or "-" for value in rule.values()) for rule in rules])


def _print_filled_forms(calls: list[dict[str, Any]]) -> None:
    """Adds up all days, since a form that is filled on one day may be sent on the next."""
    tools: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for row in calls:
        tools[row["site"], row["tool"]][row["outcome"]] += row["calls"]
    rows = [
        (*key, counts["waiting"], sum(counts[outcome] for outcome in _TAKEN_BY_THE_SITE))
        for key, counts in sorted(tools.items())
        if counts["waiting"]
    ]
    if rows:
        click.echo("\nForms that were left for the person to send:")
        _print_table(("site", "tool", "filled", "went through"), rows)


def _print_table(head: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    from webmcp_proxy.findings import printable

    lines = [[printable(str(value)) for value in row] for row in (head, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    aligns = [str.rjust if isinstance(value, int) else str.ljust for value in rows[0]]
    for line in lines:
        cells = zip(aligns, line, widths, strict=True)
        click.echo("  ".join(align(text, width) for align, text, width in cells).rstrip())
