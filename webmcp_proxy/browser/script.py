"""The script for a config: its settings, and the modules that those need, as one file."""

import base64
import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from webmcp_proxy.catalogue import executor_tools, form_tools
from webmcp_proxy.config import Config, FormRule
from webmcp_proxy.config.forms import DEFAULT_TIMEOUT
from webmcp_proxy.config.globs import spellings_of
from webmcp_proxy.config.results import Result, split_field
from webmcp_proxy.config.selectors import anchored
from webmcp_proxy.config.site import url_path
from webmcp_proxy.page import csp
from webmcp_proxy.page.head import script_tag
from webmcp_proxy.page.results.json_ld import MAY_RETRY, UNKNOWN

_REGEX_SYNTAX = re.compile(r"[$()*+.?\[\\\]^{|}]")

CURRENT = "current"
# Served under every hash but the current one. Each tag's integrity lists it beside the script,
# so a page cached before a change or an upgrade still runs. These bytes must never change.
FORWARDER = b'import("./bootstrap.current.js");\n'


@dataclass(frozen=True)
class BrowserScript:
    body: bytes
    namespace: str
    has_integrity: bool

    @cached_property
    def path(self) -> str:
        return self.path_of(hashlib.sha256(self.body).hexdigest()[:16])

    @cached_property
    def integrity(self) -> str | None:
        return f"{_sri(self.body)} {_sri(FORWARDER)}" if self.has_integrity else None

    @property
    def source(self) -> csp.Script:
        return csp.Script(url_path(self.path), self.integrity)

    @property
    def tag(self) -> str:
        return script_tag(self.source).decode()

    def path_of(self, version: str) -> str:
        return f"{self.namespace}/bootstrap.{version}.js"


def script_for(config: Config) -> BrowserScript:
    """Empty for a config that needs none."""
    rules = [rule for rule in form_tools(config) if rule.needs_script]
    tools = [{**tool.registration(), "path": tool.exec_path} for tool in executor_tools(config)]
    settings = {
        "rules": [_rule_settings(rule) for rule in rules],
        "ruleNames": [rule.name for rule in config.forms],
        "excluded": _pattern(spellings_of(config.injection.exclude_paths)),
        "tools": tools,
        "mayRetry": MAY_RETRY,
        "unknown": UNKNOWN,
    }
    code = "".join(map(module_code, _modules(rules, bool(tools))))
    starts = "followForms();" * bool(rules) + "registerExecTools();" * bool(tools)
    # Parsed as JSON, a key such as __proto__ stays a key.
    quoted = json.dumps(settings, separators=(",", ":")).replace("\\", "\\\\").replace("'", "\\'")
    body = f"if(document.modelContext){{const settings=JSON.parse('{quoted}');{code}{starts}}}\n"
    return BrowserScript(
        body.encode() if starts else b"",
        config.paths.namespace,
        config.features.subresource_integrity,
    )


@cache
def module_code(name: str) -> str:
    """A module without its comments, for a scope that it shares with the others."""
    from rjsmin import jsmin

    source = Path(__file__).with_name(f"{name}.js").read_text(encoding="ascii")
    return str(jsmin(re.sub(r"^(import [^;]*;|export )", "", source, flags=re.MULTILINE)))


def _modules(rules: list[FormRule], has_tools: bool) -> Iterator[str]:
    modes = {"attributes" if rule.stamps_attributes else rule.mode for rule in rules}
    yield "common"
    if "script" in modes:
        yield from ("results", "requests", "outcome", "sending")
    if modes - {"attributes"}:
        yield from ("fields", "form_tools")
    if "attributes" in modes:
        yield "dynamic"
    if modes:
        yield "forms"
    if has_tools:
        yield "exec_tools"


def _rule_settings(rule: FormRule) -> dict[str, Any]:
    params = [
        {
            "css": anchored(p.css, ":scope"),
            "description": p.description,
            "allowHidden": p.allow_hidden,
        }
        for p in rule.params
    ]
    return {
        **rule.model_dump(
            include={"name", "description", "selector", "mode", "autosubmit", "submit"}
        ),
        "mode": "attributes" if rule.stamps_attributes else rule.mode,
        "paths": _pattern(spellings_of(rule.paths or ["*"])),
        "timeout": rule.timeout or DEFAULT_TIMEOUT,
        "params": params,
        "results": [result_settings(result) for result in rule.results if rule.mode == "script"],
    }


def result_settings(result: Result) -> dict[str, Any]:
    return {
        **result.model_dump(exclude_none=True),
        "paths": _pattern(spellings_of(result.paths or ["*"])),
        "query": [[name, _pattern([glob])] for name, glob in result.query.items()],
        "fields": [[name, *split_field(spelling)] for name, spelling in result.fields.items()],
    }


def _pattern(globs: list[str]) -> str:
    """A JavaScript regex for any of the globs."""

    def translate(special: re.Match[str]) -> str:
        return {"*": ".*", "?": "."}.get(special[0], "\\" + special[0])

    return "|".join(f"^{_REGEX_SYNTAX.sub(translate, glob)}$" for glob in globs) or "[]"


def _sri(body: bytes) -> str:
    return "sha384-" + base64.b64encode(hashlib.sha384(body).digest()).decode()
