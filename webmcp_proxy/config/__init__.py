"""webmcp.toml, read into one frozen and validated Config."""

from webmcp_proxy.config.errors import ConfigError
from webmcp_proxy.config.forms import FormRule, Param
from webmcp_proxy.config.loading import load_config, parse_config
from webmcp_proxy.config.model import Config
from webmcp_proxy.config.serving import Origin, Server

__all__ = [
    "Config",
    "ConfigError",
    "FormRule",
    "Origin",
    "Param",
    "Server",
    "load_config",
    "parse_config",
]
