"""Headers stay an ordered list of byte pairs, with names in lower case."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache

Headers = list[tuple[bytes, bytes]]
HeaderIndex = dict[bytes, bytes]

HOP_BY_HOP = frozenset(
    b"connection proxy-connection keep-alive te trailer transfer-encoding upgrade"
    b" proxy-authenticate proxy-authorization".split()
)

HOST = re.compile(rb"(?:[\w.~-]+|\[[0-9a-fA-F:.]+\])(?::\d{0,5})?")
_CHARSET = re.compile(rb';\s*charset\s*=\s*["\']?([\w.:-]+)', re.IGNORECASE)


def index(headers: Headers) -> HeaderIndex:
    """For look-ups only: repeated lines are joined, which would corrupt Set-Cookie."""
    joined = dict(headers)
    if len(joined) == len(headers):
        return joined
    lines: dict[bytes, list[bytes]] = {}
    for name, value in headers:
        lines.setdefault(name, []).append(value)
    return {name: b", ".join(values) for name, values in lines.items()}


def may_have_body(http_version: str | None, request: HeaderIndex) -> bool:
    if b"content-length" in request:
        return request[b"content-length"] != b"0"
    return b"transfer-encoding" in request or http_version not in ("1.1", "1.0")


def lowered(headers: Iterable[tuple[bytes, bytes]]) -> Headers:
    return [(name.lower(), value) for name, value in headers]


def without(headers: Headers, names: Collection[bytes]) -> Headers:
    return [header for header in headers if header[0] not in names]


def tokens(value: bytes) -> list[bytes]:
    """The lower-cased members of a comma-separated list."""
    return [token for part in value.lower().split(b",") if (token := part.strip())]


def last_value(values: bytes) -> bytes:
    return values.rpartition(b",")[2].strip()


@lru_cache(maxsize=64)
def media_type(content_type: bytes) -> bytes:
    """Of repeated Content-Type lines, a browser takes the last."""
    return last_value(content_type).partition(b";")[0].strip().lower()


@lru_cache(maxsize=64)
def charset(content_type: bytes) -> str | None:
    found = _CHARSET.search(content_type)
    return found and found[1].decode()
