import subprocess
from pathlib import Path

import pytest

from tests.conftest import unavailable
from tests.support.page_table import proxied_site

NODE_MODULES = Path(__file__).parents[2] / "node_modules"


@pytest.fixture(scope="module")
def running_site(request, tmp_path_factory):
    with proxied_site(tmp_path_factory.mktemp("site"), request.module.RULES) as site:
        yield site


@pytest.fixture
def site(running_site):
    """An empty site, behind a proxy with the test module's RULES."""
    running_site.reset()
    yield running_site
    running_site.released.set()


@pytest.fixture(scope="session")
def node_modules():
    return NODE_MODULES if NODE_MODULES.is_dir() else unavailable("run npm install")


@pytest.fixture(scope="session")
def internals(plain_chromium, node_modules):
    """A tab in which `ours` holds the script's own functions."""
    entry = Path(__file__).with_name("internals.js")
    bundle = [node_modules / ".bin/esbuild", entry, "--bundle", "--global-name=ours"]
    code = subprocess.run(bundle, capture_output=True, text=True, check=True).stdout
    with plain_chromium.new_context() as context:
        context.add_init_script(f"var SETTINGS = {{}}; {code}; window.ours = ours")
        page = context.new_page()
        page.goto("data:text/html,")
        yield page
