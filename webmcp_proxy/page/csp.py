"""Whether a page's Content-Security-Policy lets our script run. We never change a policy."""

import re
from collections.abc import Iterable
from typing import NamedTuple

Policy = dict[str, list[str]]

_NONCE = re.compile(r"'nonce-([A-Za-z0-9+/_-]+={0,2})'", re.IGNORECASE)
_HOST_SOURCE = re.compile(r"(?:([a-z][a-z0-9+.-]*)://)?(\*|[\w.*-]+)(?::(\d{1,5}|\*))?(/.*)?", re.I)
_PORTS = {"http": 80, "https": 443}


class Script(NamedTuple):
    path: str
    integrity: str | None


class Verdict(NamedTuple):
    is_allowed: bool
    nonce: str | None = None


def parse_policies(header: str) -> list[Policy]:
    policies = []
    for text in header.split(","):
        policy: Policy = {}
        for name, *sources in filter(None, map(str.split, text.split(";"))):
            policy.setdefault(name.lower(), sources)
        policies.append(policy)
    return policies


def judge(
    enforced: list[Policy], report_only: list[Policy], script: Script, origin: str | None
) -> Verdict:
    """Every enforced policy must allow the script, and a tag carries one nonce at most."""
    if any("allow-scripts" not in _lower(p["sandbox"]) for p in enforced if "sandbox" in p):
        return Verdict(False)
    lists = [sources for policy in enforced if (sources := _script_sources(policy)) is not None]
    need_nonce = [
        sources for sources in lists if not _allows_without_nonce(sources, script, origin)
    ]
    everywhere = lists + [_script_sources(policy) or [] for policy in report_only]
    for nonce in [nonce for sources in everywhere for nonce in _nonces(sources)]:
        if all(nonce in _nonces(sources) for sources in need_nonce):
            return Verdict(True, nonce)
    return Verdict(not need_nonce)


def _script_sources(policy: Policy) -> list[str] | None:
    names = ("script-src-elem", "script-src", "default-src")
    return next((policy[name] for name in names if name in policy), None)


def _nonces(sources: list[str]) -> list[str]:
    return [found[1] for source in sources if (found := _NONCE.fullmatch(source))]


def _lower(sources: Iterable[str]) -> set[str]:
    return {source.lower() for source in sources}


def _allows_without_nonce(sources: list[str], script: Script, origin: str | None) -> bool:
    if script.integrity and all(f"'{each}'" in sources for each in script.integrity.split()):
        return True
    keywords = _lower(sources)
    if "'strict-dynamic'" in keywords:
        return False
    return "'self'" in keywords or any(_names_us(s, script.path, origin) for s in sources)


def _names_us(source: str, path: str, origin: str | None) -> bool:
    """Where the site's address is not known, any source that could be it counts."""
    own_scheme, _, authority = (origin or "").lower().partition("://")
    if source.lower() in ("*", "http:"):
        return True
    if source.lower() == "https:":
        return own_scheme != "http"
    found = _HOST_SOURCE.fullmatch(source)
    if found is None:
        return False
    scheme, host, port, prefix = (part or "" for part in found.groups())
    if prefix and not (path.startswith(prefix) if prefix.endswith("/") else path == prefix):
        return False
    if not origin:
        return True
    own_host, _, own_port = authority.partition(":")
    default_port = str(_PORTS[own_scheme])
    host = host.lower()
    return (
        scheme.lower() in ("", "http", own_scheme)
        and (own_host.endswith(host[1:]) if host.startswith("*") else own_host == host)
        and (port or default_port) in ("*", own_port or default_port)
    )
