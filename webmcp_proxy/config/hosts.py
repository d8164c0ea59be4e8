"""The top-level `hosts`: the names under which visitors ask for a site."""

import re
from collections.abc import Iterator
from typing import Annotated

from pydantic import AfterValidator

from webmcp_proxy.urls import parse_url

_PATTERN = re.compile(r"(\*\.)?[\w-]{1,63}(\.[\w-]{1,63})*|\[[0-9a-f:.]+\]", re.ASCII)
_LONGEST_NAME = 253


def bare_host(host: str) -> str:
    """The host in lower case, without its port or a final dot."""
    name, colon, port = host.rpartition(":")
    return (name if colon and (port.isdigit() or not port) else host).lower().removesuffix(".")


def patterns_for(host: str) -> Iterator[str]:
    """The entries of `hosts` that would cover a Host header, the closest first."""
    name = bare_host(host)
    if len(name) <= _LONGEST_NAME and _PATTERN.fullmatch(name) and "*" not in name:
        yield name
        while name := name.partition(".")[2]:
            yield f"*.{name}"


def ascii_host(host: str) -> str:
    """The host in ASCII, as a browser sends it. Python's "idna" codec gets straße.de wrong."""
    url = None if host.isascii() or re.search(r"[/\\?#@:]", host) else parse_url(f"http://{host}")
    return url.hostname if url else host


def check_host_pattern(written: str) -> str:
    pattern = ascii_host(bare_host(written.strip()))
    if not _PATTERN.fullmatch(pattern):
        raise ValueError('must be a host alone, as in "example.com" or "*.example.com"')
    return pattern


HostPattern = Annotated[str, AfterValidator(check_host_pattern)]
