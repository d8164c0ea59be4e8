"""ETags and dates that stay true when the rules change.

A page's tag is the origin's plus the config's digest. The origin's own validators know
nothing of our rules, so a 304 that rests on them alone would keep old markup alive.
"""

import re

from webmcp_proxy.proxy.headers import HeaderIndex, Headers, without

_TAG = re.compile(rb'(W/)?"([^"]*)"')
_OURS = re.compile(rb'(?:W/)?"([^"]*)-wm([sw])([0-9a-f]{8})"')
CONDITIONS = frozenset((b"if-none-match", b"if-modified-since"))
RANGE = frozenset((b"range", b"if-range"))


def our_tag(origin_tag: bytes, digest: bytes) -> bytes | None:
    """None if the origin's tag is malformed."""
    found = _TAG.fullmatch(origin_tag.strip())
    return found and b'W/"%s-wm%s%s"' % (found[2], b"w" if found[1] else b"s", digest)


def _origin_tag(ours: re.Match[bytes]) -> bytes:
    return b'%s"%s"' % (b"W/" if ours[2] == b"w" else b"", ours[1])


def for_origin(
    headers: Headers, sent: HeaderIndex, method: str, digest: bytes
) -> tuple[Headers, bool]:
    """The request's headers in the origin's terms, and whether a 304 would confirm our tag."""
    is_read = method in ("GET", "HEAD")
    guards = (b"if-match",) if is_read else (b"if-match", b"if-none-match")
    if any(name in sent for name in guards):
        # A guard is about the origin's state, whichever rules stamped the page it came with.
        headers = [(n, _OURS.sub(_origin_tag, v) if n in guards else v) for n, v in headers]
    if _OURS.search(sent.get(b"if-range", b"")):
        headers = without(headers, RANGE)
    ours = list(_OURS.finditer(sent.get(b"if-none-match", b""))) if is_read else []
    if not ours:
        return headers, False
    headers = without(headers, CONDITIONS)
    if current := [_origin_tag(tag) for tag in ours if tag[3] == digest]:
        headers.append((b"if-none-match", b", ".join(current)))
    return headers, bool(current)
