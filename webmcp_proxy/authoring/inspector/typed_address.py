"""What a person types or pastes to name a page."""

import re
from collections.abc import Collection

from webmcp_proxy.urls import is_loopback, name_of, parse_url

_HOST = re.compile(
    r"(localhost|([\w-]+\.)+(?!(s?html?|php|aspx?|jsp|cgi|cfm)\b)[a-z]{2,}|[\d.]{7,})(:\d+)?(?=[/?#]|$)",
    re.IGNORECASE,
)


def target_in(typed: str, site_names: Collection[str]) -> tuple[str, str]:
    """An address within the site, whatever was typed. Then the host that it named, if another."""
    typed = typed.strip()
    has_host = bool(_HOST.match(typed) or re.match(r"(https?:)?//", typed, re.IGNORECASE))
    if has_host:
        address = "http://" + re.sub(r"^(\w+:)?//", "", typed)
    else:
        address = "http://localhost/" + typed.lstrip("/")
    if (url := parse_url(address)) is None:
        return "/", typed
    known = {name.removeprefix("www.") for name in site_names}
    is_ours = is_loopback(url.hostname) or name_of(address).removeprefix("www.") in known
    return "/" + url.pathname.lstrip("/") + url.search + url.hash, "" if is_ours else url.host
