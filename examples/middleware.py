"""Stamping your own app's forms, with no proxy: `uvicorn examples.middleware:app`."""

from pathlib import Path

from webmcp_proxy import WebMCPMiddleware, load_config
from webmcp_proxy.demo.site import app as site  # Any ASGI app: Starlette, FastAPI, Django.

app = WebMCPMiddleware(site, load_config(Path(__file__).parents[1] / "webmcp.toml"))
