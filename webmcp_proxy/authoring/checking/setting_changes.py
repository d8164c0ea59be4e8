"""Changes to a config's tables and [[tools]] that may clear a finding."""

import re
from collections.abc import Iterator
from textwrap import shorten
from typing import Any

from webmcp_proxy.authoring.budgets import DESCRIPTION_BUDGET, NAME_BUDGET, PARAM_BUDGET
from webmcp_proxy.config import Config
from webmcp_proxy.config.globs import PathSet
from webmcp_proxy.findings import Finding
from webmcp_proxy.urls import site_of

Keys = dict[str, Any]  # A table as it stands in webmcp.toml.


def table_changes(finding: Finding, config: Config, path: str | None) -> Iterator[tuple[str, Keys]]:
    code, globs = finding.code, config.injection.exclude_paths
    if code == "switched-off":
        yield "features", {"inject_html": True}
    if code in ("not-rewritten", "rule-path-excluded", "results-path-excluded"):
        named = [path or ""] if finding.rule is None else re.findall(r"/[^\s,]*", finding.message)
        kept = [glob for glob in globs if not any(each in PathSet([glob]) for each in named)]
        yield "injection", {"exclude_paths": kept}
    if code == "glob-has-question-mark":
        yield "injection", {"exclude_paths": [without_query(glob) for glob in globs]}
    if code == "allowed-origin-has-path" and config.origin:
        yield "origin", {"allowed_origins": [*map(site_of, config.origin.allowed_origins)]}
    if code == "mcp-without-tools":
        yield "mcp", {"enabled": False}
    if code in ("document-not-served", "ard-unusable"):
        for name, state in re.findall(r"features\.(\w+) is (on|off)", finding.message):
            yield "features", {name: state == "off"}
        for address in re.findall(r"catalog at (/\S+)", finding.message):
            yield "ai_catalog", {"aliases": [*config.ai_catalog.aliases, address]}


def tool_changes(finding: Finding, tool: Keys) -> Iterator[Keys]:
    code, schema = finding.code, tool.get("input_schema", {})
    inputs, required = schema.get("properties", {}), schema.get("required", [])
    named = [name for name in inputs if f'"{name}"' in finding.message]

    def with_schema(**keys: object) -> Keys:
        return tool | {"input_schema": schema | keys}

    if code == "sitemap-without-query":
        query = {"type": "string", "description": "Words to look for in the addresses."}
        yield with_schema(properties=inputs | {"query": query})
    if code == "input-unused":
        still_required = [name for name in required if name not in named]
        yield with_schema(properties=without(inputs, *named), required=still_required)
    if code == "input-not-optional":
        yield with_schema(required=[*required, *named])
    if code == "cache-without-effect":
        yield without(tool, "cache")
    if code == "projection-mismatch":
        yield tool | {"executor": without(tool["executor"], "project")}
    if code.endswith("-too-long"):
        yield from shortened(tool)
        yield with_schema(properties={name: briefly(each) for name, each in inputs.items()})


def without(table: Keys, *keys: str) -> Keys:
    return {key: value for key, value in table.items() if key not in keys}


def without_query(glob: str) -> str:
    """A question mark with no `=` after it may be meant for one character."""
    return re.sub(r"\?.*=.*", "", glob)


def shortened(tool: Keys) -> Iterator[Keys]:
    """A rule or a tool, with its name or its description cut."""
    for key, budget in (("name", NAME_BUDGET), ("description", DESCRIPTION_BUDGET)):
        if len(tool.get(key, "")) > budget:
            yield tool | {key: _cut(tool[key], budget)}


def briefly(param: Keys) -> Keys:
    text = param.get("description")
    return param | {"description": _cut(text, PARAM_BUDGET)} if text else param


def _cut(text: str, length: int) -> str:
    return shorten(text, length, placeholder="") or text[:length]
