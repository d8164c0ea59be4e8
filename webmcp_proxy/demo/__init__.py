"""A small example site. It knows nothing of the proxy, as a CMS would not."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import uvicorn

from webmcp_proxy.config import Config, load_config
from webmcp_proxy.demo.site import app
from webmcp_proxy.server.running import listen


@contextmanager
def example_site() -> Iterator[Config]:
    """Run the site on a free loopback port, and give the config for a proxy in front of it."""
    with listen("127.0.0.1", 0) as listener:
        settings = uvicorn.Config(app, log_config=None, access_log=False, proxy_headers=False)
        server = uvicorn.Server(settings)
        origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield load_config(Path(__file__).with_name("webmcp.toml"), origin=origin)
        finally:
            server.should_exit = True
            thread.join(2)
