"""The manual's examples are run, and its links lead somewhere."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

import webmcp_proxy
from examples.middleware import app as middleware_example
from tests.support.configs import trial_token
from tests.support.servers import Command, asgi_server
from webmcp_proxy.cli import main
from webmcp_proxy.config import parse_config
from webmcp_proxy.demo.site import app as example_site

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    return [
        pytest.param(block, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, block in enumerate(
            re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
        )
    ]


@pytest.mark.parametrize("text", blocks("toml"))
def test_config_examples_load(text):
    text = re.sub(r"(?<=tokens = \[).*(?=\])", f'"{trial_token()}"', text)  # Too long to print.
    assert parse_config(text, origin="https://example.com").origin


@pytest.mark.parametrize("file", ["webmcp.toml", "examples/wordpress.toml"])
def test_shipped_configs_load(file):
    assert webmcp_proxy.load_config(ROOT / file).forms


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with Command(tmp_path_factory.mktemp("demo"), "demo") as command:
        yield command


@pytest.mark.parametrize("code", blocks("python"))
def test_python_examples_run(code, demo):
    preamble = "from webmcp_proxy.demo.site import app as my_asgi_app\n"
    command = [sys.executable, "-c", preamble + code.replace(":8080", f":{demo.port}")]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_every_command_line_parses():
    lines = [line for block in blocks("sh") for line in block.values[0].splitlines()]
    commands = [
        line.partition("webmcp-proxy ")[2]
        for line in lines
        if re.match(r"(uv run .*)?webmcp-proxy ", line)
    ]
    assert len(commands) > 5
    for command in commands:
        name, *arguments = shlex.split(command, comments=True)
        main.commands[name].make_context(name, arguments)


def test_the_readmes_way_from_a_site_to_a_call(tmp_path, program):
    program("chromium", "chromium-browser", "google-chrome")
    block = re.search(r"```sh\n(webmcp-proxy scan.*?)```", PAGES[0].read_text("utf-8"), re.S)[1]
    with asgi_server(example_site) as url:
        for line in block.replace("https://example.com", url).splitlines():
            _, *arguments = shlex.split(line, comments=True)
            if arguments[0] in ("dev", "serve"):
                with Command(tmp_path, *arguments) as server:
                    assert httpx.get(f"{server.url}/_webmcp/health").is_success
            else:
                command = [sys.executable, "-m", "webmcp_proxy", *arguments]
                done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
                assert done.returncode == 0, done.stdout + done.stderr


def test_the_root_config_stamps_the_example_site(tmp_path):
    shutil.copy(ROOT / "webmcp.toml", tmp_path)
    with asgi_server(example_site) as url, Command(tmp_path, "serve", "--origin", url) as proxy:
        page = httpx.get(proxy.url).text
    with asgi_server(middleware_example) as url:
        assert httpx.get(url).text == page
    assert re.findall(r'<form toolname="(\w+)"', page) == ["search", "contact"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_public_names():
    names = ["Config", "ConfigError", "WebMCPMiddleware", "create_app", "load_config", "stamp"]
    assert [getattr(webmcp_proxy, name).__name__ for name in webmcp_proxy.__all__] == names
