"""Whether a page's Content-Security-Policy lets our script run. We never change a policy."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

Policy = dict[str, list[str]]

_NONCE = re.compile(r"'nonce-([A-Za-z0-9+/_-]+={0,2})'", re.IGNORECASE | re.ASCII)
_HOST_SOURCE = re.compile(r"(?:([a-z][a-z0-9+.-]*)://)?(\*|[\w.*-]+)(?::(\d{1,5}|\*))?(/.*)?", re.I)
_SANDBOX_NEEDS = {"allow-scripts", "allow-same-origin"}
_PORTS = {"http": 80, "https": 443}


class Script(NamedTuple):
    path: str
    integrity: str | None
    loads: tuple[str, ...] = ()  # The paths of the scripts that it adds.
    requests: str | None = None  # A path that it must be able to fetch.


class Verdict(NamedTuple):
    is_allowed: bool
    nonce: str | None = None
    may_connect: bool = True
    has_trusted_types: bool = False


def judge_page(
    headers: tuple[str, str], in_page: tuple[str, ...], script: Script, origin: str | None
) -> Verdict:
    """Judge the enforced header, the report-only header, and the policies in <meta> tags."""
    # Only the nonces change from one response to the next. Numbered, they share one verdict.
    nonces: dict[str, int] = {}

    def numbered(found: re.Match[str]) -> str:
        return f"'nonce-{nonces.setdefault(found[1], len(nonces))}'"

    texts = tuple([text and _NONCE.sub(numbered, text) for text in (*headers, *in_page)])
    is_allowed, number, *others = _judge_texts(texts, script, origin)
    return Verdict(is_allowed, number and [*nonces][int(number)], *others)


@lru_cache(maxsize=64)
def _judge_texts(texts: tuple[str, ...], script: Script, origin: str | None) -> Verdict:
    enforced, report_only, *in_page = map(parse_policies, texts)
    for policy in chain(*in_page):
        policy.pop("sandbox", None)  # A browser ignores it in a <meta>.
        enforced.append(policy)
    has_trusted_types = any("require-trusted-types-for" in p for p in enforced + report_only)
    verdict = judge(enforced, report_only, script, origin)
    return verdict._replace(has_trusted_types=has_trusted_types)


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
    # Without an origin of its own, a page has neither tools nor storage.
    if any(not _lower(p["sandbox"]) >= _SANDBOX_NEEDS for p in enforced if "sandbox" in p):
        return Verdict(False)
    may_connect = all(
        _allows(sources, script.requests, origin)
        for policy in enforced
        if script.requests
        and (sources := policy.get("connect-src", policy.get("default-src"))) is not None
    )
    lists = [sources for policy in enforced if (sources := _script_sources(policy)) is not None]
    need_nonce = [
        sources for sources in lists if not _allows_without_nonce(sources, script, origin)
    ]
    everywhere = lists + [_script_sources(policy) or [] for policy in report_only]
    for nonce in [nonce for sources in everywhere for nonce in _nonces(sources)]:
        if all(nonce in _nonces(sources) for sources in need_nonce):
            return Verdict(True, nonce, may_connect)
    return Verdict(not need_nonce, None, may_connect)


def _script_sources(policy: Policy) -> list[str] | None:
    names = ("script-src-elem", "script-src", "default-src")
    return next((policy[name] for name in names if name in policy), None)


def _nonces(sources: list[str]) -> list[str]:
    return [found[1] for source in sources if (found := _NONCE.fullmatch(source))]


def _lower(sources: Iterable[str]) -> set[str]:
    return {source.lower() for source in sources}


def _allows_without_nonce(sources: list[str], script: Script, origin: str | None) -> bool:
    hashes = (script.integrity or "").split()
    is_listed = bool(hashes) and all(f"'{each}'" in sources for each in hashes)
    if "'strict-dynamic'" in _lower(sources):
        return is_listed
    paths = script.loads if is_listed else (script.path, *script.loads)
    return all(_allows(sources, path, origin) for path in paths)


def _allows(sources: list[str], path: str, origin: str | None) -> bool:
    return "'self'" in _lower(sources) or any(_names_us(s, path, origin) for s in sources)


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
