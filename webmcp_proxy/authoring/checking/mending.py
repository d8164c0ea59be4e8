"""The TOML that clears a finding. Each change is tried on the page before it is offered."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from textwrap import shorten
from typing import Any, NamedTuple

import tomli_w
from pydantic import ValidationError

from webmcp_proxy.authoring.budgets import DESCRIPTION_BUDGET, NAME_BUDGET, PARAM_BUDGET
from webmcp_proxy.authoring.checking.script_schema import script_schema
from webmcp_proxy.authoring.checking.tools import FormReport
from webmcp_proxy.authoring.forms.schema import Parameter
from webmcp_proxy.authoring.scanning.writing import toml_of
from webmcp_proxy.config import Config, ConfigError, FormRule
from webmcp_proxy.config.globs import PathSet
from webmcp_proxy.config.selectors import attribute_equals
from webmcp_proxy.config.sources import Source
from webmcp_proxy.findings import Finding

Keys = dict[str, Any]  # A rule as it stands in webmcp.toml.

_KEY_AT_FAULT = {
    "autosubmit-on-write": "autosubmit",
    "required-file": "autosubmit",
    "submit-no-match": "submit",
    "submit-matches-many": "submit",
}
_ABOUT_A_PARAM = ("param-no-match", "param-matches-many", "param-dropped", "hidden-input")
_MENDED_BY_AUTO = (
    *("param-dropped", "unnamed-control", "group-without-fieldset", "shared-fieldset"),
    *("submits-by-script", "submits-on-change", "misleading-button", "no-submit-button"),
    *("built-by-script", "no-params"),
)


class Mend(NamedTuple):
    instruction: str
    toml: str


class Mender:
    def __init__(
        self, config: Config, findings_under: Callable[[Config], list[Finding]] = lambda _: []
    ) -> None:
        """`findings_under` gives the findings of the page, were the config another."""
        self._config, self._findings_under = config, findings_under

    def for_finding(
        self, finding: Finding, rule: FormRule | None, form: FormReport | None, path: str | None
    ) -> Mend | None:
        """None where only a change to the site, or a person's judgement, will do."""
        for table, keys in _table_changes(finding, self._config, path):
            changed = getattr(self._config, table).model_copy(update=keys)
            if self._clears(finding, self._config.model_copy(update={table: changed})):
                instruction = f"In the table [{table}], change this key:"
                return Mend(instruction, tomli_w.dumps({table: keys}))
        if rule is None:
            return None
        for keys in _rule_changes(finding, self.as_written(rule)[1], form):
            with suppress(ValidationError):
                mended = FormRule.model_validate(keys).in_effect(self._config.injection.script)
                rules = tuple(mended if each is rule else each for each in self._config.forms)
                if self._clears(finding, self._config.model_copy(update={"forms": rules})):
                    return self.replacing(rule, keys)
        return None

    def replacing(self, rule: FormRule, keys: Keys) -> Mend:
        file = self.as_written(rule)[0]
        return Mend(f'In {file}, replace the rule "{rule.name}" with this:', toml_of(keys))

    def as_written(self, rule: FormRule) -> tuple[str, Keys]:
        """Its file, and its keys there: those of a preset stay out."""
        for file in self._config.sources:
            with suppress(ConfigError, ValidationError):  # The file has changed since.
                for entry in Source.read(file).entries("forms"):
                    read = FormRule.model_validate(entry.value)
                    if read.in_effect(self._config.injection.script) == rule:
                        return file.name, entry.value
        keys = rule.model_dump(mode="json", by_alias=True, exclude_defaults=True)
        return Path(self._config.file_name).name, keys

    @cached_property
    def _findings_now(self) -> list[Finding]:
        return self._findings_under(self._config)

    def _clears(self, finding: Finding, config: Config) -> bool:
        before, after = self._findings_now, self._findings_under(config)

        def count(findings: list[Finding]) -> int:
            return sum(each.code == finding.code for each in findings)

        def errors(findings: list[Finding]) -> set[str]:
            return {each.code for each in findings if each.severity == "error"}

        is_gone = finding not in after and count(after) < count(before)
        return is_gone and errors(after) <= errors(before)


def _table_changes(
    finding: Finding, config: Config, path: str | None
) -> Iterator[tuple[str, Keys]]:
    if finding.code == "switched-off":
        yield "features", {"inject_html": True}
    if finding.code in ("not-rewritten", "rule-path-excluded", "results-path-excluded"):
        named = [path or ""] if finding.rule is None else re.findall(r"/[^\s,]*", finding.message)
        globs = config.injection.exclude_paths
        kept = [glob for glob in globs if not any(each in PathSet([glob]) for each in named)]
        yield "injection", {"exclude_paths": kept}


def _rule_changes(finding: Finding, rule: Keys, form: FormReport | None) -> Iterator[Keys]:
    """What may clear the finding, the smallest change first."""
    code = finding.code
    named = [each for each in (form.parameters if form else ()) if _names(finding, each.name)]
    if code in _KEY_AT_FAULT:
        yield _without(rule, _KEY_AT_FAULT[code])
    if code in _MENDED_BY_AUTO and rule.get("mode") != "draft":
        yield _in_auto(rule)
    if code == "built-by-script":
        yield rule | {"dynamic": True}
    if code in _ABOUT_A_PARAM or code.startswith("exposed-"):
        yield from _each_left_out(rule, "params", finding)
    if code.startswith("exposed-"):
        names = [each.name for each in named]
        params = [param for param in rule.get("params", ()) if param.get("name") not in names]
        others = {**_in_auto(rule), "params": params}
        yield others
        yield others | {"exclude": [*rule.get("exclude", ()), *map(_selector, named)]}
    if code == "param-undescribed" and form:
        yield _with_params(rule, form, named)
        yield _in_auto(rule)
    if code in ("no-params", "required-not-listed") and form:
        listed = {each.name for each in form.parameters}
        in_auto = FormRule(name="-", description="-", selector="form")
        fields = script_schema(form.for_the_script, in_auto)[1]
        missing = [each for each in fields if each.name not in listed]
        yield _with_params(
            rule, form, [p for p in missing if not listed or _names(finding, p.name)]
        )
    if code.startswith(("result", "success-")):
        yield from _each_left_out(rule, "results", finding)
    if code == "duplicate-name":
        yield rule | {"name": f"{finding.rule}_form"}
    if code.endswith("-too-long"):
        yield from _shortened(rule, form)


def _names(finding: Finding, parameter: str) -> bool:
    return f'"{parameter[:60]}"' in finding.message


def _without(rule: Keys, *keys: str) -> Keys:
    return {key: value for key, value in rule.items() if key not in keys}


def _in_auto(rule: Keys) -> Keys:
    return rule if rule.get("mode") == "draft" else _without(rule, "mode", "dynamic")


def _each_left_out(rule: Keys, key: str, finding: Finding) -> Iterator[Keys]:
    """The one that the finding names comes first."""
    tables = rule.get(key, [])

    def is_named(index: int) -> bool:
        said = tables[index].get("selector") or f'"{tables[index].get("name")}"'
        return (said if key == "params" else f"{key}[{index}]") in finding.message

    for index in sorted(range(len(tables)), key=is_named, reverse=True):
        yield rule | {key: tables[:index] + tables[index + 1 :]}


def _selector(parameter: Parameter) -> str:
    control = parameter.controls[0]
    key = "name" if control.get("name") else "id"
    return attribute_equals(key, control.get(key))


def _with_params(rule: Keys, form: FormReport, parameters: list[Parameter]) -> Keys:
    added = []
    for each in parameters:
        control = each.controls[0]
        wording = form.form.schemas.labels.wording(control) if len(each.controls) == 1 else ""
        which = {"name": name} if (name := control.get("name")) else {"selector": _selector(each)}
        added.append(which | {"description": _cut(wording or each.name, PARAM_BUDGET)})
    return rule | {"params": [*rule.get("params", ()), *added]}


def _shortened(rule: Keys, form: FormReport | None) -> Iterator[Keys]:
    for key, budget in (("name", NAME_BUDGET), ("description", DESCRIPTION_BUDGET)):
        if len(rule.get(key, "")) > budget:
            yield rule | {key: _cut(rule[key], budget)}
    params = [
        param | {"description": _cut(text, PARAM_BUDGET)}
        if (text := param.get("description"))
        else param
        for param in rule.get("params", ())
    ]
    yield rule | {"params": params}
    if form:
        lengths = {p.name: len((p.schema or {}).get("description", "")) for p in form.parameters}
        yield _with_params(
            rule, form, [p for p in form.parameters if lengths[p.name] > PARAM_BUDGET]
        )


def _cut(text: str, length: int) -> str:
    return shorten(text, length, placeholder="") or text[:length]
