"""A server that lives as long as a `with` block, for the commands' own use."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.types import ASGIApp

from webmcp_proxy.server.running import listen


@contextmanager
def serving_in_thread(app: ASGIApp) -> Iterator[int]:
    """Run an app in a thread, and give its port on loopback."""
    settings = uvicorn.Config(
        app,
        interface="asgi3",
        ws="websockets-sansio",
        log_config=None,
        proxy_headers=False,
        server_header=False,
        date_header=False,
        timeout_graceful_shutdown=1,
    )
    server = uvicorn.Server(settings)
    with listen("127.0.0.1", 0) as listener:
        port = listener.getsockname()[1]
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield port
        finally:
            server.should_exit = True
            thread.join(5)
