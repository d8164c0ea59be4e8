"""A config's rules as they stand in their files, and the changes that findings ask for."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import deepcopy

from pydantic import ValidationError

from webmcp_proxy.authoring.inspector.config_change import LISTS, ConfigChange, Keys
from webmcp_proxy.config import Config, ConfigError, FormRule
from webmcp_proxy.config.sources import Source
from webmcp_proxy.findings import Edit


def as_written(rule: FormRule, config: Config) -> Keys:
    """The rule's own keys, without those of its preset."""
    for keys in _entries(config, "forms"):
        if keys.get("name", rule.name) != rule.name:
            continue
        with suppress(ValidationError):
            if FormRule.model_validate(keys).in_effect(config.injection.script) == rule:
                return keys
    return rule.model_dump(mode="json", by_alias=True, exclude_defaults=True)


def rule_change(rule: FormRule, config: Config, **keys: object) -> ConfigChange:
    before = as_written(rule, config)
    return ConfigChange(before=before, after=before | keys)


def fix_as_change(
    fix: Sequence[Edit], config: Config, rule: FormRule | None
) -> ConfigChange | None:
    """Rules may share a name, so `rule` says which one the finding is about."""
    if not fix:
        return None
    table, name = fix[0].table, fix[0].entry
    # What a fix changes in a second table is offered once the first is saved.
    fix = [edit for edit in fix if (edit.table, edit.entry) == (table, name)]
    if (table, fix[0].key) == ("", ("forms",)):
        return ConfigChange(after=fix[0].value)
    if table == "forms":
        named = (each for each in (rule, *config.forms) if each and each.name == name)
        before = next((as_written(each, config) for each in named), None)
    elif table == "tools":
        before = next((keys for keys in _entries(config, table) if keys.get("name") == name), None)
    else:
        values = config.model_dump(mode="json", by_alias=True)
        now, keys = values[table] if table else values, [str(edit.key[0]) for edit in fix]
        before = {key: now[key] for key in keys}
    if before is None:
        return None
    after = deepcopy(before)
    for edit in fix:
        edit.apply_to(after)
    if table in LISTS:
        after = {key: value for key, value in after.items() if value != []}
    return ConfigChange(table=table, before=before, after=after)


def _entries(config: Config, table: str) -> Iterator[Keys]:
    for file in config.sources:
        with suppress(ConfigError):  # The file has changed since it was loaded.
            entries = Source.read(file).entries(table)
            yield from (entry.value for entry in entries if isinstance(entry.value, dict))
