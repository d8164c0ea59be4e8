"""Edits that several findings have as their fix."""

from typing import Any

from webmcp_proxy.config import Config, FormRule
from webmcp_proxy.config.globs import PathSet
from webmcp_proxy.findings import Edit

Fix = tuple[Edit, ...]


def set_key(rule: FormRule, key: str, value: object) -> Fix:
    return (Edit("forms", rule.name, (key,), "set", value),)


def unset_key(rule: FormRule, *key: str | int) -> Fix:
    """A rule's own params and results come before its preset's, so an index is as written."""
    return (Edit("forms", rule.name, key, "unset"),)


def add_to(rule: FormRule, key: str, items: list[Any]) -> Fix:
    return tuple(Edit("forms", rule.name, (key,), "add", item) for item in items)


def rename(name: str, table: str = "forms") -> Fix:
    return (Edit(table, name, ("name",), "set", f"{name}_tool"),)


def remove_params(rule: FormRule, indexes: set[int]) -> Fix:
    last_first = sorted(indexes, reverse=True)
    return tuple(edit for index in last_first for edit in unset_key(rule, "params", index))


def switch_to_auto(rule: FormRule | None, config: Config) -> Fix:
    """There is no such fix for a rule in auto, nor for a draft, which must never begin to send."""
    if rule is None or rule.mode in ("auto", "draft"):
        return ()
    in_auto = unset_key(rule, "mode") + unset_key(rule, "dynamic")
    if config.injection.script:
        return in_auto
    return (Edit("injection", None, ("script",), "set", True), *in_auto)


def stop_excluding(path: str, config: Config) -> Fix:
    globs = [glob for glob in config.injection.exclude_paths if path in PathSet([glob])]
    return tuple(Edit("injection", None, ("exclude_paths",), "drop", glob) for glob in globs)
