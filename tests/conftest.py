import os
import shutil
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

from tests.support.agent import Agent
from tests.support.servers import Command
from tests.support.wire import ScriptedOrigin

CHROMIUM_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
CHROMIUM_FLAGS = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    # Each window's own toolbar and address box are pages too, and double what a test costs.
    # This list replaces Playwright's, so its last line repeats what the tests need of that.
    "--disable-features=InitialWebUI,PreloadTopChromeWebUI,WebUIReloadButton,"
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,"
    "RenderDocument,"  # With it, a tab that is closed just as a page arrives stays open for ever.
    "DestroyProfileOnBrowserClose,HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,PaintHolding",
    "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND,"
    " EXCLUDE 127.0.0.1, EXCLUDE localhost, EXCLUDE *.localhost",
)

_quiet = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", derandomize=True, max_examples=300, **_quiet)
settings.register_profile("thorough", max_examples=20_000, **_quiet)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


def unavailable(reason):
    """Skip, except in CI, where nothing may."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def program():
    """Gives the path of the first of some programs that is installed."""

    def find(*names):
        search_path = os.pathsep.join([os.environ["PATH"], "/usr/sbin"])
        found = (shutil.which(name, path=search_path) for name in names)
        return next(filter(None, found), None) or unavailable(f"{names[0]} is not installed")

    return find


@pytest.fixture(scope="session")
def launch_chromium(program):
    from playwright.sync_api import sync_playwright

    path = program(*CHROMIUM_NAMES)
    with sync_playwright() as playwright:
        yield lambda *flags: playwright.chromium.launch(
            executable_path=path, args=[*CHROMIUM_FLAGS, *flags]
        )


@pytest.fixture(scope="session")
def chromium(launch_chromium):
    """With WebMCP on."""
    with launch_chromium("--enable-features=WebMCP") as browser:
        yield browser


@pytest.fixture(scope="session")
def plain_chromium(launch_chromium):
    """With WebMCP off, as most visitors have it."""
    with launch_chromium() as browser:
        yield browser


@pytest.fixture
def agent(chromium):
    with chromium.new_context() as context:
        yield Agent(context.new_page())


@pytest.fixture
def origin():
    with ScriptedOrigin() as scripted:
        yield scripted


@pytest.fixture
def serve(tmp_path):
    """Starts `webmcp-proxy serve` with a config's text and further arguments."""
    with ExitStack() as stack:

        def start(config, *arguments):
            (tmp_path / "webmcp.toml").write_text(config, encoding="utf-8")
            return stack.enter_context(Command(tmp_path, "serve", *arguments))

        yield start
