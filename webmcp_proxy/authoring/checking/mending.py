"""The TOML that clears a finding. Each change is tried on the page before it is offered."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qsl

import tomli_w
from pydantic import ValidationError

from webmcp_proxy.authoring.budgets import PARAM_BUDGET
from webmcp_proxy.authoring.checking.script_schema import script_schema
from webmcp_proxy.authoring.checking.setting_changes import (
    Keys,
    briefly,
    shortened,
    table_changes,
    tool_changes,
    without,
    without_query,
)
from webmcp_proxy.authoring.checking.tools import FormReport
from webmcp_proxy.authoring.forms.schema import Parameter
from webmcp_proxy.authoring.scanning.wording import Said, tool_description
from webmcp_proxy.authoring.scanning.writing import toml_of
from webmcp_proxy.config import Config, ConfigError, FormRule, parse_config
from webmcp_proxy.config.selectors import attribute_equals
from webmcp_proxy.config.sources import Source
from webmcp_proxy.config.tools import Tool
from webmcp_proxy.findings import Finding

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
    *("built-by-script", "no-params", "required-file", "key-without-effect"),
)


class Mend(NamedTuple):
    instruction: str
    toml: str


Trial = tuple[Mend, Config]  # With the config that it would give.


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
        rule = rule or _rule_meant_by(finding, self._config)
        tried = chain(
            self._tables_changed(table_changes(finding, self._config, path)),
            self._rule_changed(finding, rule, form) if rule else (),
            self._tables_changed(_with_the_script(finding, self._config)),
            self._tool_changed(finding),
            self._rule_added(finding, form) if form else (),
            self._parent_included(finding),
        )
        return next((mend for mend, config in tried if self._clears(finding, config)), None)

    def replacing(self, rule: FormRule, keys: Keys) -> Mend:
        file = self.as_written(rule)[0]
        return Mend(f'In {file}, replace the rule "{rule.name}" with this:', toml_of(keys))

    def as_written(self, rule: FormRule) -> tuple[str, Keys]:
        """Its file, and its keys there: those of a preset stay out."""
        for file, keys in self._written("forms"):
            with suppress(ValidationError):
                if FormRule.model_validate(keys).in_effect(self._config.injection.script) == rule:
                    return file, keys
        return self._file_name, rule.model_dump(mode="json", by_alias=True, exclude_defaults=True)

    def _tables_changed(self, changes: Iterable[tuple[str, Keys]]) -> Iterator[Trial]:
        for table, keys in changes:
            update = {table: getattr(self._config, table).model_copy(update=keys)}
            if keys.get("script"):
                written = (self.as_written(rule)[1] for rule in self._config.forms)
                update["forms"] = tuple(FormRule.model_validate(r).in_effect(True) for r in written)
            mend = Mend(f"In the table [{table}], change this key:", tomli_w.dumps({table: keys}))
            yield mend, self._config.model_copy(update=update)

    def _rule_changed(
        self, finding: Finding, rule: FormRule, form: FormReport | None
    ) -> Iterator[Trial]:
        for keys in _rule_changes(finding, self.as_written(rule)[1], form):
            with suppress(ValidationError):
                mended = FormRule.model_validate(keys).in_effect(self._config.injection.script)
                rules = tuple(mended if each is rule else each for each in self._config.forms)
                yield self.replacing(rule, keys), self._config.model_copy(update={"forms": rules})

    def _tool_changed(self, finding: Finding) -> Iterator[Trial]:
        name, tools = finding.rule, self._config.tools
        written = (
            (file, keys) for file, keys in self._written("tools") if keys.get("name") == name
        )
        for file, tool in islice(written, 1):
            for keys in tool_changes(finding, tool):
                with suppress(ValidationError):
                    mended = tuple(
                        Tool.model_validate(keys) if t.name == name else t for t in tools
                    )
                    instruction = f'In {file}, replace the tool "{name}" with this:'
                    toml = tomli_w.dumps({"tools": [keys]})
                    yield Mend(instruction, toml), self._config.model_copy(update={"tools": mended})

    def _rule_added(self, finding: Finding, form: FormReport) -> Iterator[Trial]:
        if finding.code == "missing-description" and form.name:
            said = Said(form.form.heading, "", "", "", "", "")
            autosubmit = "toolautosubmit" in form.form.element.attributes
            keys = {
                "name": form.name,
                "description": tool_description("other", said, autosubmit),
                "selector": "form" + attribute_equals("toolname", form.name),
            }
            rules = (*self._config.forms, FormRule.model_validate(keys))
            mend = Mend(f"Add this rule to {self._file_name}:", toml_of(keys))
            yield mend, self._config.model_copy(update={"forms": rules})

    def _parent_included(self, finding: Finding) -> Iterator[Trial]:
        config = self._config
        if (finding.code, finding.severity) == ("inherited-forms-replaced", "warning"):
            keys = {"include": [*config.include, config.inherits]}
            with suppress(ConfigError):
                text = tomli_w.dumps(Source.read(config.sources[0]).settings | keys)
                origin = config.origin and config.origin.base_url
                mend = Mend(f"At the top of {self._file_name}, set this key:", tomli_w.dumps(keys))
                yield mend, parse_config(text, file=config.sources[0], origin=origin or None)

    def _written(self, table: str) -> Iterator[tuple[str, Keys]]:
        """Each of the [[forms]] or [[tools]], with the name of its file."""
        for file in self._config.sources:
            with suppress(ConfigError):  # The file has changed since.
                entries = Source.read(file).entries(table)
                yield from ((file.name, e.value) for e in entries if isinstance(e.value, dict))

    @property
    def _file_name(self) -> str:
        return Path(self._config.file_name).name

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


def _rule_meant_by(finding: Finding, config: Config) -> FormRule | None:
    """A finding about a glob names no rule."""
    rules = config.forms if finding.code == "glob-has-question-mark" else ()
    return next((r for r in rules if any(f'"{g}"' in finding.message for g in r.paths)), None)


def _with_the_script(finding: Finding, config: Config) -> Iterator[tuple[str, Keys]]:
    if not config.injection.script and finding.code.startswith(("exposed-", *_MENDED_BY_AUTO)):
        yield "injection", {"script": True}


def _rule_changes(finding: Finding, rule: Keys, form: FormReport | None) -> Iterator[Keys]:
    """What may clear the finding, the smallest change first."""
    code = finding.code
    named = [each for each in (form.parameters if form else ()) if _names(finding, each.name)]
    if code in _KEY_AT_FAULT:
        yield without(rule, _KEY_AT_FAULT[code])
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
    if code == "glob-has-question-mark" and len(paths := rule.get("paths", ())) == 1:
        query = dict(parse_qsl(paths[0].partition("?")[2])) | rule.get("query", {})
        yield rule | {"paths": [without_query(paths[0])], "query": query}
    if code == "duplicate-name":
        yield rule | {"name": f"{finding.rule}_form"}
    if code.endswith("-too-long"):
        yield from _shortened(rule, form)


def _names(finding: Finding, parameter: str) -> bool:
    return f'"{parameter[:60]}"' in finding.message


def _in_auto(rule: Keys) -> Keys:
    return rule if rule.get("mode") == "draft" else without(rule, "mode", "dynamic")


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
        added.append(briefly(which | {"description": wording or each.name}))
    return rule | {"params": [*rule.get("params", ()), *added]}


def _shortened(rule: Keys, form: FormReport | None) -> Iterator[Keys]:
    yield from shortened(rule)
    yield rule | {"params": [*map(briefly, rule.get("params", ()))]}
    if form:
        lengths = {p.name: len((p.schema or {}).get("description", "")) for p in form.parameters}
        yield _with_params(
            rule, form, [p for p in form.parameters if lengths[p.name] > PARAM_BUDGET]
        )
