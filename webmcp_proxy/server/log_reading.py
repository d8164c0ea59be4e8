"""Reading back the lines that logs.py wrote, from among whatever else a file holds."""

import codecs
import gzip
import io
import json
import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from webmcp_proxy.call_route import OUTCOMES

_LONGEST_LINE = 256 << 10  # This is twice the largest head that a request may have.
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z")
# The pattern is not anchored, since journalctl, kubectl and Compose add a prefix to each line.
_TEXT_LINE = re.compile(
    rf"({_TIME.pattern}) (?:INFO call site=(\S+) tool=(\S+) outcome=(\w+)\s*$"
    r"|\S* (\S+) (\S+) (\d{3}) \d+B [\d.]+ms (.*))"
)
_NOTE = re.compile(r"(?<!\S)(site|stamped|missed)=(\S+)")


class Call(NamedTuple):
    time: str
    site: str
    tool: str
    outcome: str


class LoggedPageView(NamedTuple):
    time: str
    site: str
    path: str
    stamped: list[str]
    # Misses count only for a GET with status 200: an error or "thank you" page may have no form.
    missed: list[str]


def read_log(stream: io.BufferedReader) -> Iterator[Call | LoggedPageView]:
    """The log's calls and page views. A broken archive raises OSError, EOFError or zlib.error."""
    if stream.peek(4).startswith((b"\xfd7zX", b"BZh", b"\x28\xb5\x2f\xfd", b"PK\x03\x04")):
        raise OSError("it is compressed, but not with gzip; unpack it first")
    source = gzip.GzipFile(fileobj=stream) if stream.peek(2).startswith(b"\x1f\x8b") else stream
    is_from_powershell = source.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    with io.TextIOWrapper(source, "utf-16" if is_from_powershell else "utf-8", "replace") as text:
        for line in iter(partial(text.readline, _LONGEST_LINE), ""):
            if ("stamped" in line or "missed" in line or "outcome" in line) and (
                entry := parse_line(line)
            ):
                yield entry


def parse_line(line: str) -> Call | LoggedPageView | None:
    found = None if line.startswith("{") else _TEXT_LINE.search(line)
    if not found:
        return _parse_json(line[line.find("{") :])
    time, site, tool, outcome, method, path, status, rest = found.groups()
    if outcome:
        return Call(time, site, tool, outcome) if outcome in OUTCOMES else None
    notes = dict(_NOTE.findall(rest))
    stamped = notes["stamped"].split(",") if "stamped" in notes else []
    is_successful_get = method == "GET" and status == "200"
    missed = notes["missed"].split(",") if is_successful_get and "missed" in notes else []
    return LoggedPageView(time, notes.get("site", ""), path, stamped, missed)


def _parse_json(line: str) -> Call | LoggedPageView | None:
    try:
        entry = json.loads(line)
    except (ValueError, RecursionError):
        return None
    if not isinstance(entry, dict):
        return None
    # Docker wraps each line in "log", and `journalctl -o json` wraps it in "MESSAGE".
    if isinstance(inner := entry.get("log", entry.get("MESSAGE")), str):
        return parse_line(inner) if inner else None
    time, site = entry.get("time"), entry.get("site", "")
    if not (isinstance(time, str) and _TIME.fullmatch(time) and isinstance(site, str)):
        return None
    if entry.get("message") == "call":
        tool, outcome = entry.get("tool"), entry.get("outcome")
        is_valid = isinstance(tool, str) and outcome in OUTCOMES
        return Call(time, site, str(tool), str(outcome)) if is_valid else None
    is_successful_get = entry.get("method") == "GET" and entry.get("status") == 200
    missed = _names(entry.get("missed")) if is_successful_get else []
    return LoggedPageView(time, site, str(entry.get("path")), _names(entry.get("stamped")), missed)


def _names(value: object) -> list[str]:
    return list(map(str, value)) if isinstance(value, list) else []
