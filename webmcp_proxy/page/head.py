"""The tags that a whole page gets at the end of its head: links, and our script."""

from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from webmcp_proxy.findings import Finding
from webmcp_proxy.page import csp
from webmcp_proxy.page.context import PageContext
from webmcp_proxy.page.insertions import Insertion, attribute
from webmcp_proxy.page.parse.insertion_points import head_end, opens_as_document, tree_if_open_ended


class HeadTags(NamedTuple):
    links: bytes = b""
    script: csp.Script | None = None


def head_insertions(
    page: bytes, encoding: str, tags: HeadTags, visit: PageContext, *, is_whole: bool
) -> tuple[list[Insertion], list[Finding]]:
    """A fragment gets nothing. A page with neither `</head>` nor `<body>` gets them at its end."""
    place = head_end(page, encoding)
    if place is None and is_whole and opens_as_document(page):
        whole = tree_if_open_ended(page, encoding)
        place = (len(page), whole) if whole else None
    if place is None:
        return [], []
    offset, tree = place
    findings = []
    wanted = [tags.links]
    if tags.script:
        verdict = csp.judge(*_policies(tree, visit), tags.script, visit.origin)
        if verdict.is_allowed:
            wanted.append(script_tag(tags.script, verdict.nonce, _prefix(tree, visit)))
            if not verdict.may_connect:
                findings.append(_CANNOT_CONNECT)
        else:
            findings.append(BLOCKED)
    missing = b"".join(tag for tag in wanted if page.rfind(tag, 0, offset) < 0)
    return [(offset, missing)] if missing else [], findings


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


def _policies(
    tree: LexborHTMLParser, visit: PageContext
) -> tuple[list[csp.Policy], list[csp.Policy]]:
    enforced, report_only = map(csp.parse_policies, visit.policies)
    for meta in tree.css('head > meta[http-equiv="content-security-policy" i]'):
        for policy in csp.parse_policies(meta.attrs.get("content") or ""):
            policy.pop("sandbox", None)  # A browser ignores it here.
            enforced.append(policy)
    return enforced, report_only


def _prefix(tree: LexborHTMLParser, visit: PageContext) -> str:
    """A <base> on another host would send a bare path there."""
    if visit.origin and tree.css_matches('base[href*="//"]'):
        return visit.origin.partition(":")[2]
    return ""
