"""How long an answer may be given to other callers too (RFC 9111)."""

import math
import re
import time
from email.utils import mktime_tz, parsedate_tz

import httpx

# We tell the origin the caller's address, so it may have answered for them alone.
_VARIES_BY_CALLER = re.compile(r"\*|forwarded|x-real-ip", re.IGNORECASE)
_UNSHARED = re.compile("private|no-store|no-cache")


def shareable_seconds(headers: httpx.Headers) -> float:
    """The seconds for which an answer may be shared: infinite if the origin sets no limit."""
    control = headers.get("cache-control", headers.get("pragma", "")).lower()
    varies = re.sub("(?i)x-forwarded-(host|proto)", "", headers.get("vary", ""))
    if _UNSHARED.search(control) or _VARIES_BY_CALLER.search(varies) or "set-cookie" in headers:
        return 0
    lifetime = math.inf
    for directive in ("s-maxage", "max-age"):
        if stated := re.findall(rf'{directive}\s*=?\s*"?(\d{{0,10}})', control):
            lifetime = min(int(seconds or 0) for seconds in stated)
            break
    else:
        if "expires" in headers:
            lifetime = _timestamp(headers["expires"]) - (
                _timestamp(headers.get("date")) or time.time()
            )
    age = re.match(r"\d{1,10}", headers.get("age", ""))
    return max(lifetime - int(age[0] if age else 0), 0)


def _timestamp(date: str | None) -> float:
    """An HTTP date in Unix time. An invalid one gives 0, as "Expires: -1" means the past."""
    try:
        return mktime_tz(parts) if date and (parts := parsedate_tz(date)) else 0
    except (ValueError, OverflowError):
        return 0
