"""The whole of webmcp.toml."""

import hashlib
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, PrivateAttr, ValidationInfo, field_validator

from webmcp_proxy.config import documents
from webmcp_proxy.config.errors import ConfigError, Problem
from webmcp_proxy.config.forms import FormRule
from webmcp_proxy.config.globs import Globs, PathSet
from webmcp_proxy.config.hosts import HostPattern, patterns_for
from webmcp_proxy.config.serving import Origin, Server, origin_of
from webmcp_proxy.config.site import Cors, Dev, Features, Health, Mcp, Paths, RateLimit, Site
from webmcp_proxy.config.tools import Tool
from webmcp_proxy.config.trials import OriginTrial
from webmcp_proxy.config.values import Count, Flag, Seconds, Table, Text, optional_table
from webmcp_proxy.findings import Finding
from webmcp_proxy.urls import name_of
from webmcp_proxy.version import __version__

# The digest leaves out the health token, and the settings in which replicas may differ.
_NOT_IN_THE_DIGEST: dict[str, Any] = {
    **dict.fromkeys(("origin", "server", "health", "inherits", "include", "hosts"), True),
    "webmcp_landing": {"template"},
}


class Injection(Table):
    """Which pages may be rewritten."""

    exclude_paths: Globs = Field((), description="Pages that are never rewritten.")
    script: Flag = Field(True, description='If false, mode "auto" means "attributes".')
    ignore_no_transform: Flag = Field(
        False, description="Also rewrite pages that are sent with Cache-Control: no-transform."
    )
    max_page_bytes: Count = Field(16 << 20, description="A larger page passes through.")
    max_page_seconds: Seconds = Field(30, description="A page that takes longer passes through.")

    @cached_property
    def excluded(self) -> PathSet:
        return PathSet(self.exclude_paths)


class Config(Table):
    """Settings for webmcp-proxy."""

    schema_version: Literal[1] = 1
    inherits: Text | None = Field(None, description="A file whose tables this one starts from.")
    include: tuple[Text, ...] = Field((), description="Files whose [[forms]] and [[tools]] to add.")
    hosts: tuple[HostPattern, ...] = Field(
        (), description='The site\'s names, as in ["example.com", "*.example.com"].'
    )
    origin: Origin | None = None
    server: Server = optional_table()
    injection: Injection = optional_table()
    features: Features = optional_table()
    paths: Paths = optional_table()
    origin_trial: OriginTrial = optional_table()
    health: Health = optional_table()
    forms: tuple[FormRule, ...] = ()

    tools: tuple[Tool, ...] = ()
    mcp: Mcp = optional_table()
    cors: Cors = optional_table()
    rate_limit: RateLimit = optional_table()
    cache: documents.Cache = optional_table()

    site: Site | None = None
    manifest: documents.Manifest = optional_table()
    webmcp_landing: documents.Landing = optional_table()
    llms_txt: documents.LlmsTxt = optional_table()
    robots_txt: documents.RobotsTxt = optional_table()
    agents_md: documents.AgentsMd = optional_table()
    api_catalog: documents.ApiCatalog = optional_table()
    ai_catalog: documents.AiCatalog = optional_table()
    agent_skills: documents.AgentSkills = optional_table()
    agent_skills_index: documents.AgentSkillsIndex = optional_table()
    dev: Dev = optional_table()

    _sources: tuple[Path, ...] = PrivateAttr(())
    _changed_at: datetime | None = PrivateAttr(None)
    _file_findings: tuple[Finding, ...] = PrivateAttr(())

    @property
    def file_findings(self) -> tuple[Finding, ...]:
        """Findings about settings that the files hold, but that merging them left out."""
        return self._file_findings

    def serves_host(self, host: str) -> bool:
        """Whether `hosts` covers a Host header."""
        return any(pattern in self.hosts for pattern in patterns_for(host))

    @field_validator("forms")
    @classmethod
    def _as_in_effect(
        cls, rules: tuple[FormRule, ...], info: ValidationInfo
    ) -> tuple[FormRule, ...]:
        injection = info.data.get("injection")
        return tuple(rule.in_effect(injection is None or injection.script) for rule in rules)

    @property
    def sources(self) -> tuple[Path, ...]:
        """The files that this was read from."""
        return self._sources

    @cached_property
    def changed_at(self) -> datetime:
        """When the config's files were last saved (so all workers agree), or now if it has none."""
        return self._changed_at or datetime.now(UTC)

    @property
    def file_name(self) -> str:
        return str(self._sources[0]) if self._sources else "webmcp.toml"

    @cached_property
    def file_stem(self) -> str:
        """The file's name without its suffix, and with "_" for blanks."""
        return "_".join(Path(self.file_name).stem.split())

    def require_origin(self) -> Origin:
        if self.origin is None:
            reason = "origin.base_url is required to reach the site; add it under [origin]"
            raise ConfigError([Problem(self.file_name, None, reason)])
        return self.origin

    @cached_property
    def own_origins(self) -> frozenset[str]:
        """The addresses under which the site itself is known."""
        return frozenset(table.base_url for table in (self.origin, self.site) if table)

    @cached_property
    def site_names(self) -> frozenset[str]:
        """The site's own hosts, each in the form that `urls.name_of` gives."""
        of_origin = self.origin.names if self.origin else frozenset()
        return of_origin.union(map(name_of, self.own_origins))

    @cached_property
    def public_names(self) -> frozenset[str]:
        """The hosts that the config spells out, less the address at which we dial the origin."""
        dialled = {name_of(self.origin.dial_url)} if self.origin else set()
        if self.origin and self.origin.socket_path:
            dialled.clear()
        of_site = [name_of(self.site.base_url)] if self.site else []
        return (self.site_names - dialled).union(self.hosts, of_site)

    @cached_property
    def other_origins(self) -> frozenset[str]:
        """The other sites that tools may fetch from."""
        allowed = self.origin.allowed_origins if self.origin else ()
        return frozenset(map(origin_of, allowed)) - self.own_origins

    @cached_property
    def served(self) -> dict[str, str]:
        """The path of each discovery document that we publish, by the name of its table."""
        if self.site is None:
            return {}
        tables = {name: getattr(self, name) for name in documents.NAMES}
        served = {
            name: table.path
            for name, table in tables.items()
            if getattr(self.features, name) and getattr(table, "mode", None) != "passthrough"
        }
        if "manifest" not in served:
            served.pop("api_catalog", None)
        # The index holds a digest of SKILL.md, which is unknown if the origin supplies any of it.
        if "agent_skills" not in served or self.agent_skills.mode == "merge":
            served.pop("agent_skills_index", None)
        return served

    def aliases_of(self, document: str) -> list[str]:
        table = getattr(self, document)
        return [alias for alias in getattr(table, "aliases", ()) if alias != table.path]

    @property
    def skill_name(self) -> str:
        """The name in SKILL.md. If the site's name has no Latin letters, its domain is used."""
        sources = (self.site.name, self.site.domain) if self.site else ()
        names = filter(None, map(documents.as_skill_name, sources))
        return self.agent_skills.name or next(names, "site")

    @cached_property
    def digest(self) -> str:
        """A short hash of our version and of the settings that can change our output."""
        settings = self.model_dump_json(exclude=_NOT_IN_THE_DIGEST)
        return hashlib.sha256(f"{__version__}{settings}".encode()).hexdigest()[:8]
