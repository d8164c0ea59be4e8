"""The tags that a whole page gets at the end of its head: links, and our script."""

from functools import lru_cache
from typing import NamedTuple

from webmcp_proxy.findings import Finding
from webmcp_proxy.page import csp
from webmcp_proxy.page.context import PageContext
from webmcp_proxy.page.insertions import Insertion, attribute
from webmcp_proxy.page.parse.document import Head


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
    if tags.script:
        verdict = _judge(context.policies, head.policies, tags.script, context.origin)
        if verdict.is_allowed:
            # A <base> on another host would send a bare path there.
            site = (context.origin or "").partition(":")[2] if head.has_absolute_base else ""
            wanted.append(script_tag(tags.script, verdict.nonce, site))
            if not verdict.may_connect:
                findings.append(_CANNOT_CONNECT)
        else:
            findings.append(BLOCKED)
    missing = b"".join([tag for tag in wanted if page.find(tag, 0, head.end) < 0])
    return [(head.end, missing)] if missing else [], findings


def script_tag(script: csp.Script, nonce: str | None = None, prefix: str = "") -> bytes:
    """A classic script, as Firefox refuses an import map that comes after a module."""
    optional = {"integrity": script.integrity, "nonce": nonce}
    attributes = [attribute(name, value) for name, value in optional.items() if value]
    source = attribute("src", prefix + script.path)
    return b"<script defer%s%s></script>" % (source, b"".join(attributes))


BLOCKED = Finding(
    "csp-blocks-script",
    "error",
    None,
    "the page's Content-Security-Policy would block our script, so it was left out and its "
    "tools are missing; allow 'self' or a nonce in script-src, and give a sandbox both "
    "allow-scripts and allow-same-origin",
)
_CANNOT_CONNECT = Finding(
    "csp-blocks-requests",
    "error",
    None,
    "the page's Content-Security-Policy would block our script's requests to the site, so "
    "[[tools]] fail; allow 'self' in connect-src",
)


@lru_cache(maxsize=16)
def _judge(
    headers: tuple[str, str], in_page: tuple[str, ...], script: csp.Script, origin: str | None
) -> csp.Verdict:
    enforced, report_only = map(csp.parse_policies, headers)
    for policy in (policy for text in in_page for policy in csp.parse_policies(text)):
        policy.pop("sandbox", None)  # A browser ignores it in a <meta>.
        enforced.append(policy)
    return csp.judge(enforced, report_only, script, origin)
