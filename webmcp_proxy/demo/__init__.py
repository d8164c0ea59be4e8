"""A small example site, and beside each of its forms a panel that calls it as an agent would."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from webmcp_proxy.config import Config, parse_config
from webmcp_proxy.demo.site import app
from webmcp_proxy.server.in_thread import serving_in_thread

_SITE = """
[site]
domain = "127.0.0.1:{port}"
public_url = "http://127.0.0.1:{port}"
name = "Fernhill Nursery"
description = "House plants, and how to care for them."
"""


def _settings(proxy_port: int) -> str:
    """The file, and the two tables that depend on how the demo was started and installed."""
    text = Path(__file__).with_name("webmcp.toml").read_text(encoding="utf-8")
    if proxy_port:
        text += _SITE.format(port=proxy_port)
    return text + ("\n[mcp]\nenabled = true\n" if find_spec("mcp") else "")


@contextmanager
def example_site(proxy_port: int = 0) -> Iterator[Config]:
    """Run the site on a free loopback port, and give the config for a proxy in front of it."""
    with serving_in_thread(app) as port:
        yield parse_config(_settings(proxy_port), origin=f"http://127.0.0.1:{port}")
