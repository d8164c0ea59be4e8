"""The whole of webmcp.toml."""

import hashlib
from functools import cached_property
from pathlib import Path
from typing import Literal

from pydantic import Field, PrivateAttr

from webmcp_proxy.config.errors import ConfigError, Problem
from webmcp_proxy.config.forms import FormRule
from webmcp_proxy.config.globs import Glob, PathSet
from webmcp_proxy.config.serving import Origin, Server
from webmcp_proxy.config.site import Features, Paths
from webmcp_proxy.config.values import Count, Seconds, Table, optional_table
from webmcp_proxy.version import __version__


class Injection(Table):
    """Which pages may be rewritten."""

    exclude_paths: tuple[Glob, ...] = Field((), description="Pages that are never rewritten.")
    max_page_bytes: Count = Field(16 << 20, description="A larger page passes through.")
    max_page_seconds: Seconds = Field(30, description="A page that takes longer passes through.")

    @cached_property
    def excluded(self) -> PathSet:
        return PathSet(self.exclude_paths)


class Config(Table):
    """Settings for webmcp-proxy."""

    schema_version: Literal[1] = 1
    origin: Origin | None = None
    server: Server = optional_table()
    injection: Injection = optional_table()
    features: Features = optional_table()
    paths: Paths = optional_table()
    forms: tuple[FormRule, ...] = ()

    _sources: tuple[Path, ...] = PrivateAttr(())

    @property
    def sources(self) -> tuple[Path, ...]:
        """The files that this was read from."""
        return self._sources

    @property
    def file_name(self) -> str:
        return str(self._sources[0]) if self._sources else "webmcp.toml"

    def require_origin(self) -> Origin:
        if self.origin is None:
            reason = "origin.base_url is required to reach the site; add it under [origin]"
            raise ConfigError([Problem(self.file_name, None, reason)])
        return self.origin

    @cached_property
    def digest(self) -> str:
        """Changes whenever our output may. Replicas that differ only in plumbing agree on it."""
        settings = self.model_dump_json(exclude={"origin", "server"})
        return hashlib.sha256(f"{__version__}{settings}".encode()).hexdigest()[:8]
