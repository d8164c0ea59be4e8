"""The tags that a whole page gets at the end of its head: links, and our script."""

from functools import lru_cache
from typing import NamedTuple

from webmcp_proxy.findings import Finding
from webmcp_proxy.page import csp
from webmcp_proxy.page.context import PageContext
from webmcp_proxy.page.insertions import Insertion, attribute
from webmcp_proxy.page.parse.document import Head

_NO_POLICY = csp.Verdict(is_allowed=True)


class HeadTags(NamedTuple):
    links: bytes = b""
    script: csp.Script | None = None


def head_insertions(
    page: bytes, head: Head | None, tags: HeadTags, context: PageContext
) -> tuple[list[Insertion], list[Finding]]:
    """A fragment has no head, and gets nothing."""
    if head is None:
        return [], []
    findings = []
    wanted = [tags.links]
    if tags.script and head.is_amp:
        findings.append(AMP)
    elif tags.script:
        verdict = csp.judge_page(context.policies, head.policies, tags.script, context.origin)
        if verdict.is_allowed:
            # A <base> on another host would send a bare path there.
            site = (context.origin or "").partition(":")[2] if head.has_absolute_base else ""
            wanted.append(script_tag(tags.script, verdict, site))
            if not verdict.may_connect:
                findings.append(_CANNOT_CONNECT)
        else:
            findings.append(BLOCKED)
    missing = b"".join([tag for tag in wanted if tag and page.find(tag, 0, head.end) < 0])
    return [(head.end, missing)] if missing else [], findings


def script_tag(script: csp.Script, verdict: csp.Verdict = _NO_POLICY, prefix: str = "") -> bytes:
    """The script is no module, as Firefox refuses an import map that comes after one."""
    # A nonce has only letters that need no escaping.
    nonce = b' nonce="%s"' % verdict.nonce.encode() if verdict.nonce else b""
    trusted_types = b" data-trusted-types" if verdict.has_trusted_types else b""
    return b"%s%s%s></script>" % (_script_opening(script, prefix), nonce, trusted_types)


@lru_cache(maxsize=1024)
def _script_opening(script: csp.Script, prefix: str) -> bytes:
    opening = b"<script defer" + attribute("src", prefix + script.path)
    if script.integrity:
        # Without `crossorigin`, an Integrity-Policy blocks a classic script whatever its hash.
        opening += attribute("integrity", script.integrity) + b" crossorigin"
    return opening


BLOCKED = Finding(
    "csp-blocks-script",
    "error",
    None,
    "the page's Content-Security-Policy would block our script, so it was left out and its "
    "tools are missing; allow 'self' or a nonce in script-src, and give a sandbox both "
    "allow-scripts and allow-same-origin",
)
AMP = Finding(
    "amp-page",
    "info",
    None,
    "the page says that it is AMP, which allows no script of ours, so it got only attributes",
)
_CANNOT_CONNECT = Finding(
    "csp-blocks-requests",
    "error",
    None,
    "the page's Content-Security-Policy would block our script's requests to the site, so "
    "[[tools]] fail; allow 'self' in connect-src",
)
