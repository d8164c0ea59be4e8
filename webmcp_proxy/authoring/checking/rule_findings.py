"""What can be said of the rules without a page."""

from collections.abc import Iterator
from functools import cache
from ipaddress import ip_address

from webmcp_proxy.authoring.budgets import over_budget
from webmcp_proxy.catalogue import executor_tools
from webmcp_proxy.config import Config, FormRule, Param
from webmcp_proxy.config.advice import config_findings
from webmcp_proxy.config.results import Result
from webmcp_proxy.findings import Finding, Severity
from webmcp_proxy.urls import hostname_of, is_loopback

_PRIVATE_ENDINGS = (".internal", ".local", ".lan", ".svc")


def findings_without_pages(config: Config) -> list[Finding]:
    findings = config_findings(config)
    if public := config.site or config.origin:
        findings += insecure_origin(public.base_url)
    if not config.features.inject_html and config.forms:
        message = "features.inject_html is false, so no rule applies; remove it to have the tools"
        findings.append(Finding("switched-off", "warning", None, message))
    for rule in config.forms:
        findings += _about_rule(rule, config)
    for tool in executor_tools(config):
        inputs = tool.input_schema.get("properties", {})
        texts = [(name, schema.get("description", "")) for name, schema in inputs.items()]
        for code, message in over_budget(tool.name, tool.description, texts):
            findings.append(Finding(code, "warning", tool.name, message))
    return findings


def insecure_origin(site: str) -> Iterator[Finding]:
    host = hostname_of(site)
    if site.startswith("http:") and not is_loopback(host):
        # A private name is most likely a backend, which visitors reach through TLS.
        severity: Severity = "info" if _is_private(host) else "warning"
        message = f"browsers have no WebMCP at {site}; make sure that visitors come by https"
        yield Finding("insecure-origin", severity, None, message)


def _is_private(host: str) -> bool:
    try:
        return ip_address(host).is_private
    except ValueError:
        return "." not in host or host.endswith(_PRIVATE_ENDINGS)


def own_params(rule: FormRule) -> list[Param]:
    """Without those of its preset, which is made for more than one site's markup."""
    return [param for param in rule.params if param not in _preset_alone(rule.preset).params]


def own_submit(rule: FormRule) -> str | None:
    return None if rule.submit == _preset_alone(rule.preset).submit else rule.submit


def own_results(rule: FormRule) -> list[Result]:
    return [each for each in rule.results if each not in _preset_alone(rule.preset).results]


@cache
def _preset_alone(preset: str | None) -> FormRule:
    return FormRule(preset=preset, name="-", description="-", selector="form")


def plain_visit(rule: FormRule, result: Result) -> Finding:
    message = (
        f"{result_name(rule, result)} also matches a plain visit to the form's page, so the agent "
        "is told of a success whatever happened; add a condition that holds only after sending"
    )
    return Finding("success-on-plain-visit", "warning", rule.name, message)


def result_name(rule: FormRule, result: Result) -> str:
    return f"results[{rule.results.index(result)}]"


def _about_rule(rule: FormRule, config: Config) -> Iterator[Finding]:
    texts = [(param.name or param.css, param.description or "") for param in rule.params]
    for code, message in over_budget(rule.name, rule.description, texts):
        yield Finding(code, "warning", rule.name, message)
    if rule.mode in ("script", "draft") and not rule.params:
        fix = "add [[forms.params]]" + ', or set mode = "auto"' * (rule.mode == "script")
        message = f'mode "{rule.mode}" offers only the listed fields, and it lists none; {fix}'
        yield Finding("no-params", "warning", rule.name, message)
    excluded = config.injection.excluded
    fix = "is in injection.exclude_paths, so it is never rewritten; take it out there"
    for glob in rule.paths:
        if glob in excluded:
            yield Finding("rule-path-excluded", "warning", rule.name, f"its path {glob} {fix}")
    for result in own_results(rule):
        for glob in result.paths:
            if glob in excluded:
                message = f"{glob}, a path of {result_name(rule, result)}, {fix}"
                yield Finding("results-path-excluded", "warning", rule.name, message)
        if _always_holds_on_the_form(rule, result):
            yield plain_visit(rule, result)


def _always_holds_on_the_form(rule: FormRule, result: Result) -> bool:
    if (
        result.outcome != "success"
        or result.selector
        or result.query
        or result.items
        or result.text
    ):
        return False
    fits_a_visit = result.method in (None, "GET") and 200 in (result.status or [200])
    return fits_a_visit and (not result.paths or any(glob in result.pages for glob in rule.paths))
