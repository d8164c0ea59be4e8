import re
from pathlib import Path

import pytest

from webmcp_proxy.config import parse_config
from webmcp_proxy.config.advice import config_findings

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("page", ["tools.md", "mcp.md", "discovery.md", "cf-webmcp.md"])
def test_the_examples_load_without_a_finding(page):
    examples = re.findall(r"```toml\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)
    assert examples
    for example in examples:
        if "[origin_trial]" not in example:  # Its token is cut short.
            assert config_findings(parse_config(example)) == []
