"""What can be said of the rules without a page."""

from collections.abc import Iterator
from functools import cache
from ipaddress import ip_address
from textwrap import shorten

from webmcp_proxy.authoring.budgets import DESCRIPTION_BUDGET, NAME_BUDGET, PARAM_BUDGET
from webmcp_proxy.authoring.checking import fixes
from webmcp_proxy.catalogue import executor_tools
from webmcp_proxy.config import Config, FormRule, Param
from webmcp_proxy.config.advice import config_findings
from webmcp_proxy.config.forms import RESULT_TOOL, SITE_FORMS_TOOL
from webmcp_proxy.config.results import Result
from webmcp_proxy.findings import Edit, Finding, Severity
from webmcp_proxy.urls import hostname_of, is_loopback

_PRIVATE_ENDINGS = (".internal", ".local", ".lan", ".svc")


def findings_without_pages(config: Config) -> list[Finding]:
    findings = config_findings(config)
    if public := config.site or config.origin:
        findings += insecure_origin(public.base_url)
    if not config.features.inject_html and config.forms:
        message = "features.inject_html is false, so no rule applies; remove it to have the tools"
        fix = (Edit("features", None, ("inject_html",), "set", True),)
        findings.append(Finding("switched-off", "warning", None, message, fix=fix))
    for rule in config.forms:
        findings += _about_rule(rule, config)
    for tool in executor_tools(config):
        findings += _about_name_and_description("tools", tool.name, tool.description)
        for name, schema in tool.input_schema.get("properties", {}).items():
            key = ("input_schema", "properties", name, "description")
            findings += _too_long("tools", tool.name, key, schema.get("description", ""), name)
    return findings


def over_budget(key: str, text: str, parameter: str | None = None) -> tuple[str, str, str] | None:
    """For a name or description that is too long: the code, the message and a shorter text."""
    if parameter is not None:
        code, budget = ("param-description-too-long", PARAM_BUDGET)
        key = f"description of {parameter[:60]}"
    elif key == "name":
        code, budget = ("name-too-long", NAME_BUDGET)
    else:
        code, budget = ("description-too-long", DESCRIPTION_BUDGET)
    if len(text) <= budget:
        return None
    message = f"the {key} has {len(text)} characters; shorten it to {budget}"
    return code, message, shorten(text, budget, placeholder="") or text[:budget]


def _too_long(
    table: str, name: str, key: tuple[str | int, ...], text: str, parameter: str | None = None
) -> Iterator[Finding]:
    if excess := over_budget(str(key[-1]), text, parameter):
        code, message, shorter = excess
        fix = (Edit(table, name, key, "set", shorter),)
        yield Finding(code, "warning", name, message, {"length": len(text)}, fix)


def _about_name_and_description(table: str, name: str, description: str) -> Iterator[Finding]:
    yield from _too_long(table, name, ("name",), name)
    yield from _too_long(table, name, ("description",), description)
    if name in (RESULT_TOOL, SITE_FORMS_TOOL):
        message = "it takes the place of our own tool of that name, which agents need; rename it"
        yield Finding("reserved-name", "warning", name, message, fix=fixes.rename(name, table))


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
    """The params that the publisher wrote. A preset's need not all fit one site's markup."""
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
    return result_finding("success-on-plain-visit", message, rule, result)


def result_finding(code: str, message: str, rule: FormRule, result: Result, *key: str) -> Finding:
    """Its fix removes the result, or only the `key` within it."""
    index = rule.results.index(result)
    fix = fixes.unset_key(rule, "results", index, *key)
    return Finding(code, "warning", rule.name, message, {"result": index}, fix)


def no_params(rule: FormRule, fix: fixes.Fix) -> Finding:
    message = f'mode "{rule.mode}" offers only the listed fields, and it lists none; '
    message += "add [[forms.params]]"
    if rule.mode == "script":
        message += ', or set mode = "auto"'
    return Finding("no-params", "warning", rule.name, message, fix=fix)


def result_name(rule: FormRule, result: Result) -> str:
    return f"results[{rule.results.index(result)}]"


def _about_rule(rule: FormRule, config: Config) -> Iterator[Finding]:
    yield from _about_name_and_description("forms", rule.name, rule.description)
    for param in own_params(rule):
        key = ("params", rule.params.index(param), "description")
        text, label = param.description or "", param.name or param.css
        yield from _too_long("forms", rule.name, key, text, label)
    if rule.mode in ("script", "draft") and not rule.params:
        yield no_params(rule, fixes.switch_to_auto(rule, config))
    advice = "is in injection.exclude_paths, so it is never rewritten; take it out there"
    for glob in rule.paths:
        if fix := fixes.stop_excluding(glob, config):
            message = f"its path {glob} {advice}"
            yield Finding("rule-path-excluded", "warning", rule.name, message, {"path": glob}, fix)
    for result in own_results(rule):
        for glob in result.paths:
            if fix := fixes.stop_excluding(glob, config):
                message = f"{glob}, a path of {result_name(rule, result)}, {advice}"
                facts = {"path": glob}
                yield Finding("results-path-excluded", "warning", rule.name, message, facts, fix)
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
