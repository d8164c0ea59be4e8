"""Configs, written briefly."""

import re

import tomli_w

from webmcp_proxy.config import parse_config

INSERTED = re.compile(rb' tool(?:name|description|paramdescription|autosubmit)="[^"]*"')


def rule(name="t", selector="form", params=(), **keys):
    """A param is a table, or a selector whose description is `p` and its index."""
    tables = [
        {"selector": param, "description": f"p{index}"} if isinstance(param, str) else param
        for index, param in enumerate(params)
    ]
    return {
        "name": name,
        "description": "d",
        "selector": selector,
        "params": tables,
        "mode": "attributes",
        **keys,
    }


def config_of(*rules, **tables):
    return parse_config(tomli_w.dumps({"forms": list(rules), **tables}))
