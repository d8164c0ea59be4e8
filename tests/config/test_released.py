"""The files in of_0_1_0/ were written for version 0.1.0. Never edit one to make it pass."""

import tomllib
from pathlib import Path

import pytest

from webmcp_proxy import load_config, stamp
from webmcp_proxy.config import parse_config

FOLDER = Path(__file__).parent / "of_0_1_0"


def settings(value, place=()):
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from settings(inner, (*place, key))
    else:
        yield place, value


@pytest.mark.parametrize("name", ["every_key", "demo", "wordpress"])
def test_every_setting_arrives_as_it_was_written(name):
    file = FOLDER / f"{name}.toml"
    config = load_config(file)
    loaded = dict(settings(config.model_dump(mode="json", by_alias=True)))
    loaded["health", "token"] = config.health.required_token()
    assert dict(settings(tomllib.loads(file.read_text("utf-8")))).items() <= loaded.items()


def test_a_child_has_its_parents_settings():
    child, parent = (load_config(FOLDER / f"{name}.toml") for name in ("child", "every_key"))
    assert (child.forms, child.origin) == (parent.forms, parent.origin)
    descriptions = {tool.name: tool.description for tool in parent.tools}
    descriptions["news"] = "List the latest news."
    assert {tool.name: tool.description for tool in child.tools} == descriptions
    assert "{{tool_list}}" in child.webmcp_landing.html


def test_the_changelogs_step_keeps_a_page_as_it_was():
    rules = '[[forms]]\nname = "contact"\ndescription = "Write."\nselector = "form#contact"\n'
    config = parse_config(f"{rules}[injection]\nscript = false")
    assert stamp(b"<html><head></head><form id=contact>", config) == (
        b'<html><head></head><form toolname="contact" tooldescription="Write." id=contact>'
    )
