"""Turn a site's existing forms into tools for browser agents."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from webmcp_proxy.app import WebMCPMiddleware, create_app
    from webmcp_proxy.config import Config, ConfigError, load_config
    from webmcp_proxy.stamper import stamp

__all__ = ["Config", "ConfigError", "WebMCPMiddleware", "create_app", "load_config", "stamp"]

# Imported on first use, so that a command does not wait for an HTTP client it never calls.
_HOMES = {
    "Config": "config",
    "ConfigError": "config",
    "WebMCPMiddleware": "app",
    "create_app": "app",
    "load_config": "config",
    "stamp": "stamper",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
