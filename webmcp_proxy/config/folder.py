"""A folder of configs, in which each NAME.toml is the site NAME."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from webmcp_proxy.config.errors import Complaint, ConfigError, Problem
from webmcp_proxy.config.files import read_text
from webmcp_proxy.config.hosts import check_host_pattern
from webmcp_proxy.config.loading import load_config, parse_config
from webmcp_proxy.config.model import Config
from webmcp_proxy.config.sources import Layers, Source
from webmcp_proxy.findings import Finding

PROCESS = "_server"  # _server.toml holds the settings of the process, and is not a site.
ONLY_SITE = ""  # The name of a site that is served from a single file.

_SITE_NAME = re.compile(r"[^\s=,\"]+")  # A site's name must fit in a log line as one value.


@dataclass
class SiteConfigs:
    """The configs of all the sites that one process serves, and the errors of those refused."""

    configs: dict[str, Config] = field(default_factory=dict)
    refused: dict[str, tuple[Problem, ...]] = field(default_factory=dict)
    # The hosts of sites that never loaded are kept, so that no other site's wildcard gets them.
    unavailable: dict[str, list[str]] = field(default_factory=dict)

    @property
    def is_folder(self) -> bool:
        return PROCESS in self.configs

    @property
    def process(self) -> Config:
        """The config whose [server] table applies to the whole process."""
        return self.configs[PROCESS if self.is_folder else ONLY_SITE]

    @property
    def sites(self) -> dict[str, Config]:
        return {name: config for name, config in self.configs.items() if name != PROCESS}


def site_names(folder: Path) -> list[str]:
    """List a folder's sites, without the dot files and folders that editors and Kubernetes add."""
    with os.scandir(folder) as entries:
        files = [e.name for e in entries if e.name.endswith(".toml") and not e.is_dir()]
    return sorted(file.removesuffix(".toml") for file in files if not file.startswith(("_", ".")))


def file_of(folder: Path, name: str) -> Path:
    return folder / f"{name}.toml"


def load_member(folder: Path, name: str) -> Config:
    """Load one file of a folder: a site's config, or that of the process."""
    file = file_of(folder, name)
    if name == PROCESS:
        return load_config(file) if os.path.lexists(file) else parse_config("", file=file)
    if not (_SITE_NAME.fullmatch(name) and name.isprintable()):
        reason = "a site is named by its file, so that name must hold no space, comma, quote or ="
        raise ConfigError([Problem(str(file), None, reason)])
    config = load_config(file)
    config.require_origin()
    if not config.hosts:
        reason = 'hosts is required in a folder; add hosts = ["example.com"] above the first table'
        raise ConfigError([Problem(str(file), None, reason)])
    return config


def load_folder(folder: Path) -> SiteConfigs:
    """Load every site, setting bad ones aside. Raises ConfigError if the folder is unusable."""
    try:
        names = site_names(folder)
    except OSError as error:
        raise ConfigError(
            [Problem(str(folder), None, f"cannot be read: {error.strerror}")]
        ) from None
    if not names:
        reason = "holds no site; each is a file NAME.toml, whose name does not start with _"
        raise ConfigError([Problem(str(folder), None, reason)])
    fleet = SiteConfigs()
    for name in (PROCESS, *names):
        try:
            fleet.configs[name] = load_member(folder, name)
        except ConfigError as error:
            fleet.refused[name] = error.problems
            fleet.unavailable[name] = _claimed_hosts(file_of(folder, name))
    conflicts = [problem for _, problem in host_conflicts(fleet.configs, {})]
    if conflicts or not fleet.is_folder or not fleet.sites:
        problems = [problem for each in fleet.refused.values() for problem in each]
        raise ConfigError(dict.fromkeys([*problems, *conflicts]))
    return fleet


def host_conflicts(
    configs: Mapping[str, Config], earlier: Mapping[str, Config]
) -> Iterator[tuple[str, Problem]]:
    """Find the sites that claim another's host. A site that had the host `earlier` keeps it."""
    claimants: dict[str, list[str]] = {}
    for name, config in configs.items():
        if name == PROCESS:
            continue
        for host in dict.fromkeys(config.hosts):
            claimants.setdefault(host, []).append(name)
    for host, names in claimants.items():
        if len(names) == 1:
            continue
        for name in names:
            if name not in earlier or host not in earlier[name].hosts:
                other = names[1] if name == names[0] else names[0]
                yield name, _conflict(configs[name], host, other)


def _conflict(config: Config, host: str, other: str) -> Problem:
    key = ("hosts", config.hosts.index(host))
    complaint = Complaint(key, host, f"{other}.toml claims this host too")
    try:
        return Layers(Source.read(config.sources[0])).problem(complaint)
    except ConfigError:  # The file has changed since it was loaded, so the line is unknown.
        return Problem(config.file_name, None, str(complaint))


def _claimed_hosts(file: Path) -> list[str]:
    """Read `hosts` from an invalid file, by parsing only the part above its first table."""
    with suppress(ConfigError, ValueError):
        top = re.split(r"^[ \t]*\[", read_text(file), maxsplit=1, flags=re.MULTILINE)[0]
        if isinstance(hosts := Source(top, file).settings.get("hosts"), list):
            return [check_host_pattern(str(host)) for host in hosts]
    return []


def folder_findings(name: str, config: Config, process: Config) -> Iterator[Finding]:
    """Settings that stand in the wrong file of a folder."""
    if name == PROCESS:
        if keys := sorted(config.model_fields_set - {"server", "health", "paths", "inherits"}):
            message = f"a site gets these only if it inherits this file: {', '.join(keys)}"
            yield Finding("setting-not-for-sites", "info", None, message)
    elif keys := [
        f"server.{key}"
        for key in sorted(config.server.model_fields_set)
        if getattr(config.server, key) != getattr(process.server, key)
    ]:
        message = f"in a folder, these count only in {PROCESS}.toml: {', '.join(keys)}"
        yield Finding("setting-not-per-site", "warning", None, message)
