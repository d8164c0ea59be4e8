"""Warnings and notes about a config that is valid."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from urllib.parse import parse_qsl

from webmcp_proxy.config.documents import NAMES
from webmcp_proxy.config.forms import FormRule
from webmcp_proxy.config.model import Config
from webmcp_proxy.config.tools import HttpJson, SitemapFilter, Tool
from webmcp_proxy.findings import Edit, Finding
from webmcp_proxy.urls import pathname_of, site_of

_KEYS_WITHOUT_EFFECT = (
    "origin.forward_cookies",
    "features.fallback_widget",
    "cache.widget_max_age",
    "dev.origin",
)
_RENEWAL_NOTICE = timedelta(days=30)
_ARD_PATH = "/.well-known/ard.json"
_FULL_DOMAIN = re.compile(r"([a-z0-9-]+\.)+[a-z][a-z0-9-]+(:\d+)?")

_Warning = tuple[str, str, list[Edit]]  # Its code, its message and its fix.


def config_findings(config: Config) -> list[Finding]:
    """The findings that the config alone shows, without any request to the site."""
    findings = [*config.file_findings, *_keys_without_effect(config), *_expiring_tokens(config)]
    findings += (finding for rule in config.forms for finding in _keys_that_need_script(rule))
    for code, message, fix in (*_settings_warnings(config), *_document_warnings(config)):
        findings.append(Finding(code, "warning", None, message, fix=tuple(fix)))
    for tool in config.tools:
        for code, message, fix in _tool_warnings(tool, bool(config.injection.exclude_paths)):
            findings.append(Finding(code, "warning", tool.name, message, fix=tuple(fix)))
    return findings


def _is_set(config: Config, key: str) -> bool:
    table, name = key.split(".")
    return name in getattr(getattr(config, table), "model_fields_set", ())


def _keys_without_effect(config: Config) -> Iterator[Finding]:
    if keys := [key for key in _KEYS_WITHOUT_EFFECT if _is_set(config, key)]:
        message = f"accepted for cf-webmcp's sake, but without effect: {', '.join(keys)}"
        if config.features.fallback_widget and not config.mcp.enabled:
            message += "; in place of the widget, set enabled = true under [mcp]"
        yield Finding("key-without-effect", "info", None, message)


def _keys_that_need_script(rule: FormRule) -> Iterator[Finding]:
    if rule.mode == "attributes" and (keys := rule.keys_for_the_script):
        message = f"without our script, these have no effect: {', '.join(keys)}"
        yield Finding("key-without-effect", "info", rule.name, message)


def _expiring_tokens(config: Config) -> Iterator[Finding]:
    for index, trial in enumerate(config.origin_trial.trials.values()):
        token, day = f"origin_trial.tokens[{index}] ({trial.feature})", trial.expires_at.date()
        if trial.is_expired:
            message = f"{token} expired on {day}, and is no longer sent; renew it"
            yield Finding("trial-token-expired", "warning", None, message)
        elif trial.expires_at < datetime.now(UTC) + _RENEWAL_NOTICE:
            yield Finding("trial-token-expiring", "warning", None, f"{token} expires on {day}")


def _settings_warnings(config: Config) -> Iterator[_Warning]:
    for url in config.origin.allowed_origins if config.origin else ():
        if pathname_of(url).strip("/"):
            message = f'"{url}" in origin.allowed_origins allows its whole site, whatever the path'
            fix = _replace_in("origin", None, "allowed_origins", url, site_of(url))
            yield "allowed-origin-has-path", message, fix
    globs = [*config.injection.exclude_paths, *(g for rule in config.forms for g in rule.paths)]
    for glob in dict.fromkeys(glob for glob in globs if "?" in glob):
        message = f'the "?" in "{glob}" stands for any one character; a glob never sees the query'
        yield "glob-has-question-mark", message, [*_query_moved_out_of(glob, config)]
    if config.mcp.enabled and all(tool.writes for tool in config.tools):
        message = "the MCP endpoint is on, but none of the [[tools]] is read-only"
        yield "mcp-without-tools", message, _set("mcp", "enabled", False)


def _set(table: str, key: str, value: object) -> list[Edit]:
    return [Edit(table, None, (key,), "set", value)]


def _replace_in(table: str, entry: str | None, key: str, old: str, new: str) -> list[Edit]:
    return [Edit(table, entry, (key,), "drop", old), Edit(table, entry, (key,), "add", new)]


def _query_moved_out_of(glob: str, config: Config) -> Iterator[Edit]:
    path, _, query = glob.partition("?")
    if "=" not in query:
        return  # The question mark may well be meant for one character.
    if glob in config.injection.exclude_paths:
        yield from _replace_in("injection", None, "exclude_paths", glob, path)
    for rule in config.forms:
        if rule.paths == (glob,):
            yield from _replace_in("forms", rule.name, "paths", glob, path)
            yield Edit("forms", rule.name, ("query",), "set", dict(parse_qsl(query)) | rule.query)


def _document_warnings(config: Config) -> Iterator[_Warning]:
    served = config.served
    if config.site is None:
        if tables := [f"[{name}]" for name in NAMES if name in config.model_fields_set]:
            yield "document-not-served", f"without [site], nothing comes of {', '.join(tables)}", []
        return
    needs = {"api_catalog": "the manifest", "agent_skills_index": "a SKILL.md that is not merged"}
    for name, need in needs.items():
        is_wanted = getattr(config.features, name) and getattr(config, name).mode != "passthrough"
        if is_wanted and name not in served:
            yield (
                "document-not-served",
                f"features.{name} is on, but it needs {need}",
                _set("features", name, False),
            )
    if "ai_catalog" in served:
        if _ARD_PATH not in (served["ai_catalog"], *config.ai_catalog.aliases):
            yield (
                "ard-unusable",
                f"clients look for the ARD catalog at {_ARD_PATH}",
                _set("ai_catalog", "aliases", [*config.ai_catalog.aliases, _ARD_PATH]),
            )
        if not config.features.agent_skills:
            yield (
                "ard-unusable",
                "the ARD catalog has no entry while features.agent_skills is off",
                _set("features", "agent_skills", True),
            )
        if not _FULL_DOMAIN.fullmatch(config.site.domain):
            yield "ard-unusable", "an ARD identifier needs a full domain name in site.domain", []


def _tool_warnings(tool: Tool, has_exclusions: bool) -> Iterator[_Warning]:
    schema, placeholders = tool.input_schema, tool.url.placeholders
    used = {placeholder.name for placeholder in placeholders}
    edit = partial(Edit, "tools", tool.name)
    inputs, required = ("input_schema", "properties"), ("input_schema", "required")
    if isinstance(tool.executor, SitemapFilter):
        used.add("query")
        if "query" not in schema.properties:
            query = {"type": "string", "description": "Words to look for in the addresses."}
            fix = [edit((*inputs, "query"), "set", query)]
            yield "sitemap-without-query", 'it declares no input "query", so it cannot filter', fix
    for name in schema.properties:
        if name not in used and tool.method == "GET":
            fix = [edit((*inputs, name), "unset"), edit(required, "drop", name)]
            yield "input-unused", f'its executor never reads the input "{name}"', fix
    for placeholder in placeholders:
        may_be_missing = (
            placeholder.name not in schema.required
            and schema.properties[placeholder.name].default is None
        )
        if may_be_missing and placeholder.default is None and not placeholder.is_optional:
            remedy = "make it required, give it a default, or add |optional"
            yield (
                "input-not-optional",
                f'a call without "{placeholder.name}" always fails; {remedy}',
                [edit(required, "add", placeholder.name)],
            )
    path_input = tool.url.path_input
    if path_input and not schema.properties[path_input].enum and not has_exclusions:
        message = "a caller can read any path of the origin, whatever a front server forbids"
        yield "caller-chooses-path", f"{message}; list private ones in injection.exclude_paths", []
    if tool.cache.model_fields_set and tool.freshness(tool.cache) is None:
        yield (
            "cache-without-effect",
            "a POST or a write is cached only if cache.s_maxage is set",
            [edit(("cache",), "unset")],
        )
    if isinstance(tool.executor, HttpJson):
        project = tool.executor.project
        if (project.type == "raw") == bool(project.fields):
            message = '"fields" go with the type "array" or "first", and those need "fields"'
            yield (
                "projection-mismatch",
                f"in executor.project, {message}",
                [edit(("executor", "project"), "unset")],
            )
