import json
import tomllib
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from webmcp_proxy.authoring.config_schema import SCHEMA_FILE, config_schema

ROOT = Path(__file__).parents[2]
CONFIGS = [
    ROOT / "webmcp.toml",
    ROOT / "webmcp_proxy/demo/webmcp.toml",
    ROOT / "examples/wordpress.toml",
]


@pytest.fixture(scope="module")
def validator():
    schema = json.loads(config_schema())
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


def test_the_committed_file_is_current():
    renew = "run: python -m webmcp_proxy.authoring.config_schema"
    assert json.loads(SCHEMA_FILE.read_text()) == json.loads(config_schema()), renew


@pytest.mark.parametrize("file", CONFIGS, ids=lambda file: file.parent.name)
def test_our_own_configs_fit_it(validator, file):
    validator.validate(tomllib.loads(file.read_text(encoding="utf-8")))


@pytest.mark.parametrize("wrong", [{"autosumbit": True}, {"mode": "magic"}, {"paths": "/a"}])
def test_an_editor_would_flag_a_mistake(validator, wrong):
    rule = {"name": "a", "description": "d", "selector": "form"}
    assert validator.is_valid({"forms": [rule]})
    assert not validator.is_valid({"forms": [rule | wrong]})
