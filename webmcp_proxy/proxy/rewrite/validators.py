"""ETags and dates that stay true when the rules change.

A page's tag is the origin's validator plus the config's digest. The origin's own validators know
nothing of our rules, so a 304 that rests on them alone would keep old markup alive.
"""

import re
from email.utils import formatdate, mktime_tz, parsedate_tz

from webmcp_proxy.proxy.headers import HeaderIndex, Headers, without

_TAG = re.compile(rb'(W/)?"([^"]*)"')
# The letter says what is wrapped: a strong tag, a weak tag, or a date in seconds.
_OURS = re.compile(
    rb'(?:W/)?"(?:(?P<date>\d{1,10})-wmd|(?P<tag>[^"]*)-wm(?P<strength>[sw]))'
    rb'(?P<digest>[0-9a-f]{8})"'
)
CONDITIONS = frozenset((b"if-none-match", b"if-modified-since"))
RANGE = frozenset((b"range", b"if-range"))


def our_tag(response: HeaderIndex, digest: bytes) -> bytes | None:
    """The stamped page's ETag, or None if the origin gave no well-formed validator."""
    if b"etag" in response and (found := _TAG.fullmatch(response[b"etag"].strip())):
        return b'W/"%s-wm%s%s"' % (found[2], b"w" if found[1] else b"s", digest)
    seconds = _seconds_of(response[b"last-modified"]) if b"last-modified" in response else None
    return None if seconds is None else b'W/"%d-wmd%s"' % (seconds, digest)


def _seconds_of(http_date: bytes) -> int | None:
    date = parsedate_tz(http_date.decode("latin-1"))
    if date and 1970 <= date[0] < 2200 and 0 <= (seconds := mktime_tz(date)) < 10**10:
        return seconds
    return None


def for_origin(
    headers: Headers, sent: HeaderIndex, method: str, digest: bytes
) -> tuple[Headers, HeaderIndex | None]:
    """The request's headers in the origin's terms.

    If a 304 would confirm a tag of ours, also the origin's validator that this tag stands for.
    """
    is_read = method in ("GET", "HEAD")
    guards = (b"if-match",) if is_read else (b"if-match", b"if-none-match")
    if any(name in sent for name in guards):
        # A guard is about the origin's state, whichever rules stamped the page it came with.
        headers = [(n, _OURS.sub(_origin_tag, v) if n in guards else v) for n, v in headers]
    if _OURS.search(sent.get(b"if-range", b"")):
        headers = without(headers, RANGE)
    ours = list(_OURS.finditer(sent.get(b"if-none-match", b""))) if is_read else []
    if not ours:
        return headers, None
    headers = without(headers, CONDITIONS)
    current = [tag for tag in ours if tag["digest"] == digest]
    if tags := [_origin_tag(tag) for tag in current if not tag["date"]]:
        # If there are several tags, only the origin can say which one its 304 confirms.
        confirmed = {b"etag": tags[0]} if len(tags) == 1 else {}
        return [*headers, (b"if-none-match", b", ".join(tags))], confirmed
    if current:
        date = formatdate(max(int(tag["date"]) for tag in current), usegmt=True).encode()
        return [*headers, (b"if-modified-since", date)], {b"last-modified": date}
    return headers, None


def _origin_tag(ours: re.Match[bytes]) -> bytes:
    if ours["date"]:
        return ours[0]  # The origin never issued a tag, so it will find that none matches.
    return b'%s"%s"' % (b"W/" if ours["strength"] == b"w" else b"", ours["tag"])
