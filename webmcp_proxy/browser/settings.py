"""What the script is told of a config. src/types.d.ts describes the same shape."""

import re
from collections.abc import Iterable
from typing import Any

from webmcp_proxy.catalogue import executor_tools, form_tools, one_line, page_of
from webmcp_proxy.config import Config, FormRule, Param
from webmcp_proxy.config.forms import DEFAULT_TIMEOUT, SITE_FORMS_TOOL
from webmcp_proxy.config.globs import spellings_of
from webmcp_proxy.config.results import Result, split_field
from webmcp_proxy.config.selectors import anchored, attribute_equals, is_for_lexbor_only
from webmcp_proxy.config.site import url_path
from webmcp_proxy.page.results.json_ld import MAY_RETRY, UNKNOWN

_REGEX_SYNTAX = re.compile(r"[$()*+.?\[\\\]^{|}]")
_AS_WRITTEN = {"name", "description", "selector", "mode", "autosubmit"}
_AS_WRITTEN |= {"submit", "next", "open", "exclude"}


def settings_for(config: Config) -> dict[str, Any]:
    return {
        "rules": [rule_settings(rule) for rule in form_tools(config) if rule.needs_script],
        "ruleNames": [rule.name for rule in config.forms],
        "siteForms": _site_forms(config),
        "excluded": _any_of(spellings_of(config.injection.exclude_paths)),
        "tools": [
            {**each.registration(), "path": each.exec_path} for each in executor_tools(config)
        ],
        "namespace": url_path(config.paths.namespace),
        "countsCalls": config.features.count_calls,
        "mayRetry": MAY_RETRY,
        "unknown": UNKNOWN,
    }


def _site_forms(config: Config) -> list[dict[str, str]]:
    if SITE_FORMS_TOOL in [rule.name for rule in config.forms] + [t.name for t in config.tools]:
        return []
    return [
        {"name": rule.name, "description": one_line(rule.description), "page": page}
        for rule in form_tools(config)
        if (page := page_of(rule, config))
    ]


def rule_settings(rule: FormRule) -> dict[str, Any]:
    results = () if rule.mode == "attributes" else rule.results
    return {
        **rule.model_dump(include=_AS_WRITTEN, exclude_none=True),
        **_place(rule),
        **({} if rule.read_only is None else {"readOnly": rule.read_only}),
        "title": rule.title or re.sub(r"[_.-]+", " ", rule.name).strip().capitalize(),
        "timeout": rule.timeout or DEFAULT_TIMEOUT,
        "params": [_param(param) for param in rule.params],
        "results": [result_settings(result) for result in results],
    }


def _param(param: Param) -> dict[str, Any]:
    css = anchored(param.css, ":scope")
    if is_for_lexbor_only(css):
        css = attribute_equals("toolparamdescription", param.description or "")
    optional = {
        "name": param.name,
        "description": param.description,
        "allowHidden": param.allow_hidden or None,
        "as": param.shown_as,
        "required": param.required,
        "enum": param.enum or None,
        "format": param.format,
    }
    return {"css": css} | {key: value for key, value in optional.items() if value is not None}


def result_settings(result: Result) -> dict[str, Any]:
    text = {"text": _regex(" ".join(result.text.split()).strip("*"))} if result.text else {}
    return {
        **result.model_dump(exclude_none=True),
        **_place(result),
        **text,
        "fields": [[name, *split_field(spelling)] for name, spelling in result.fields.items()],
    }


def _place(owner: FormRule | Result) -> dict[str, Any]:
    return {
        "paths": _any_of(spellings_of(owner.paths or ["*"])),
        "query": [[name, _any_of([glob])] for name, glob in owner.query.items()],
    }


def _any_of(globs: Iterable[str]) -> str:
    return "|".join(f"^{_regex(glob)}$" for glob in globs) or "[]"


def _regex(glob: str) -> str:
    """Translates a glob into a regular expression in JavaScript's syntax."""
    wildcards = {"*": ".*", "?": "."}
    return _REGEX_SYNTAX.sub(lambda found: wildcards.get(found[0], "\\" + found[0]), glob) or "^"
