"""Pieces of webmcp.toml."""

import base64
import json

import pytest
import tomli_w

from webmcp_proxy.config import ConfigError, parse_config

SITE = {"domain": "shop.example", "name": "Fern & Co", "description": "Plants by post."}
FORM = {"name": "contact", "description": "Write to us.", "selector": "form"}


def config_of(**tables):
    return parse_config(tomli_w.dumps(tables))


def problems_in(text="", **tables):
    with pytest.raises(ConfigError) as raised:
        parse_config(text + tomli_w.dumps(tables))
    return raised.value.problems


def the_problem_in(text="", **tables):
    [problem] = problems_in(text, **tables)
    return problem.message


def tool(name="t", inputs=None, required=(), type="http_json", url="/api", extra=None, **executor):
    """`inputs` gives each property's table, or just its type."""
    url_key = {"sitemap_filter": "sitemap_url", "rss_feed": "feed_url"}.get(type, "url_template")
    properties = {k: {"type": v} if isinstance(v, str) else v for k, v in (inputs or {}).items()}
    return {
        "name": name,
        "description": f"The {name} tool.",
        "input_schema": {"type": "object", "required": list(required), "properties": properties},
        "executor": {"type": type, url_key: url, **executor},
        **(extra or {}),
    }


def trial_token(version=3, sign=lambda data: bytes(64), **claims):
    claims = {"origin": "https://shop.example:443", "feature": "WebMCP", "expiry": 2**32} | claims
    payload = json.dumps(claims).encode()
    head, rest = bytes([version]), len(payload).to_bytes(4) + payload
    return base64.b64encode(head + sign(head + rest) + rest).decode()
