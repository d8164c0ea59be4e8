"""What is wrong with a page as a whole: its headers, and the results read from it."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from webmcp_proxy.authoring.checking import fixes
from webmcp_proxy.authoring.checking.rule_findings import (
    own_results,
    plain_visit,
    result_finding,
    result_name,
)
from webmcp_proxy.authoring.forms.reading import Form
from webmcp_proxy.authoring.stamped import StampedPage
from webmcp_proxy.config import FormRule
from webmcp_proxy.config.results import Result, split_field
from webmcp_proxy.findings import Edit, Finding
from webmcp_proxy.page.csp import parse_policies
from webmcp_proxy.page.results.json_ld import Results
from webmcp_proxy.page.results.reading import ResultReader

_TOOLS_POLICY = re.compile(r"(?:^|,)\s*tools\s*=\s*([^,]*)")
_NOT_REWRITTEN = {
    "no-transform": (
        "it is sent with Cache-Control: no-transform; "
        "set ignore_no_transform = true under [injection]"
    ),
    "attachment": "it is sent as an attachment; remove Content-Disposition at the origin",
    "unknown-coding": "its Content-Encoding is none of gzip, br and zstd; change it at the origin",
}


def switched_off(page: StampedPage) -> list[Finding]:
    """The headers under which Chromium registers no tool at all."""
    headers, context = page.source.headers, page.source.context
    causes = []
    if headers.get(b"origin-agent-cluster", b"").strip() == b"?0":
        causes.append("Origin-Agent-Cluster: ?0 switches WebMCP off; remove that header")
    allowed = _TOOLS_POLICY.findall(headers.get(b"permissions-policy", b"").decode("latin-1"))
    if allowed and not {"self", "*", context.origin} & set(re.split(r'[\s()"]+', allowed[-1])):
        causes.append("Permissions-Policy switches WebMCP off; write tools=(self) in it")
    sandboxes = (policy.get("sandbox") for policy in parse_policies(context.policies[0]))
    if any(each is not None and "allow-scripts" not in map(str.lower, each) for each in sandboxes):
        causes.append(
            "the sandbox in Content-Security-Policy switches WebMCP off; add allow-scripts"
        )
    return [Finding("webmcp-disabled", "error", None, cause) for cause in causes]


def response_findings(page: StampedPage) -> Iterator[Finding]:
    if page.source.is_error:
        status = page.source.context.status
        message = (
            f"the site answered with status {status}; check the address, and that it is public"
        )
        yield Finding("bad-status", "error", None, message, {"status": status})
    if page.skipped in _NOT_REWRITTEN:
        message = f"no rule applies, as {_NOT_REWRITTEN[page.skipped or '']}"
        override = Edit("injection", None, ("ignore_no_transform",), "set", True)
        fix: fixes.Fix = (override,) if page.skipped == "no-transform" else ()
        yield Finding("not-rewritten", "warning", None, message, {"cause": page.skipped}, fix)
    elif page.skipped == "excluded":
        message = "no rule applies, as the page is in injection.exclude_paths"
        fix = fixes.stop_excluding(page.path or "", page.config)
        yield Finding("not-rewritten", "info", None, message, {"cause": page.skipped}, fix)
    if not page.forms:
        message = "the page has no forms; check --browser finds those that JavaScript builds"
        yield Finding("no-forms", "info", None, message)


def result_findings(page: StampedPage) -> Iterator[Finding]:
    context = page.source.context
    reader = ResultReader(page.document.tree, context.origin, context.target)
    forms = {rule.name: form for form in page.forms if (rule := page.rule_of(form.element))}
    for rule in page.config.forms if not page.skipped else ():
        if rule.results and own_results(rule):
            yield from _about_results(rule, forms.get(rule.name), page, reader)


def _about_results(
    rule: FormRule, form: Form | None, page: StampedPage, reader: ResultReader
) -> Iterator[Finding]:
    context = page.source.context
    # A saved page with no path meets every `paths`, which proves nothing.
    possible = [
        result
        for result in own_results(rule)
        if (page.path is not None or not result.paths)
        and _fits_the_request(rule, result, page, reader)
    ]
    holding = next((r for r in possible if not r.selector or reader.shown(r.selector)), None)
    has_query = "?" in (context.target or "")
    if holding is None:
        expected = [
            r for r in possible if r.outcome != "error" and (r.query or (r.paths and not form))
        ]
        for result in expected[:1]:
            name = result_name(rule, result)
            message = f"{name} is for this page, but {result.selector} matches nothing; correct it"
            yield result_finding("result-no-match", message, rule, result)
    elif (
        holding.outcome == "success"
        and form
        and not has_query
        and (form.is_write() or not holding.items)
    ):
        yield plain_visit(rule, holding)
    else:
        yield from _about_parts(rule, holding, reader)


def _fits_the_request(
    rule: FormRule, result: Result, page: StampedPage, reader: ResultReader
) -> bool:
    """True if every condition of the result holds, other than its selector."""
    alone = rule.model_copy(update={"results": (result.model_copy(update={"selector": None}),)})
    answers = Results([alone], page.source.context).answers(reader)
    return page.source.context.status < 400 and bool(answers)


def _about_parts(rule: FormRule, result: Result, reader: ResultReader) -> Iterator[Finding]:
    name = result_name(rule, result)
    roots = reader.shown(result.selector) if result.selector else None
    is_the_message = not (result.items or result.message or result.message_selector)
    if roots and len(roots) > 1 and is_the_message and result.outcome != "error":
        message = f"{name} joins the text of {len(roots)} elements; narrow {result.selector}"
        yield result_finding("result-matches-many", message, rule, result)
    items = reader.shown(result.items, roots) if result.items else []
    if result.items and not items:
        message = f"items of {name} matches nothing; if this page does list some, correct it"
        yield result_finding("result-no-match", message, rule, result)
    parts: dict[str, tuple[str | None, list[LexborNode] | None]]
    parts = {key: (getattr(result, key), None) for key in ("message_selector", "total")}
    parts |= {f"fields.{key}": (split_field(css)[0], items) for key, css in result.fields.items()}
    for key, (selector, within) in parts.items():
        if selector and within != [] and not reader.shown(selector, within):
            message = f"{key} of {name} matches nothing; correct or remove {selector}"
            yield result_finding("result-no-match", message, rule, result, *key.split(".", 1))
