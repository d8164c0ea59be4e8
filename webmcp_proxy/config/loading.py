"""From a file to a Config, or to a ConfigError that lists every problem."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from webmcp_proxy.config.crosschecks import conflicts, repeated_names
from webmcp_proxy.config.errors import ConfigError, complaints
from webmcp_proxy.config.model import Config
from webmcp_proxy.config.sources import Layers, Source
from webmcp_proxy.urls import hostname_of

# The keys that name a file, each with its table.
_FILE_KEYS = {"ca_file": "origin", "template": "webmcp_landing"}


def load_config(path: str | PathLike[str] = "webmcp.toml", *, origin: str | None = None) -> Config:
    """Read and validate a config file. `origin` takes the place of its `origin.base_url`."""
    layers = Layers(Source.read(Path(path)))
    config = _validate(layers, origin)
    files = [*layers.files, config.webmcp_landing.template]
    config._sources = tuple(file.absolute() for file in files if file)
    with suppress(OSError):  # An editor may be replacing the file just now.
        saved = max(file.stat().st_mtime for file in config.sources)
        config._changed_at = datetime.fromtimestamp(saved, UTC)
    return config


def parse_config(
    text: str,
    *,
    file: Path = Path("webmcp.toml"),
    origin: str | None = None,
    unsaved: Mapping[str, str] | None = None,
) -> Config:
    """Validate a config's text. `file` is named in errors, and relative paths start beside it.

    `unsaved` has texts to read in place of inherited or included files, by their real paths.
    """
    return _validate(Layers(Source(text, file, unsaved)), origin)


def _validate(layers: Layers, origin: str | None) -> Config:
    settings = dict(layers.settings)
    if origin is not None and isinstance(table := settings.get("origin", {}), dict):
        settings["origin"] = _with_base_url(table, origin)
    folders = {key: layers.source_of(table).file.parent for key, table in _FILE_KEYS.items()}
    found = list(repeated_names(settings))
    try:
        config = Config.model_validate(settings, context=folders)
        found += conflicts(config)
    except ValidationError as error:
        found += complaints(error, Config)
        invalid = {details["loc"][0] for details in error.errors() if details["loc"]}
        valid = {name: table for name, table in settings.items() if name not in invalid}
        # The valid tables are still cross-checked, so that one run reports every mistake.
        with suppress(ValidationError):
            found += conflicts(Config.model_validate(valid, context=folders), invalid)
    if found:
        problems = map(layers.problem, found)
        raise ConfigError(sorted(problems, key=lambda problem: (problem.file, problem.line or 0)))
    config._file_findings = tuple(layers.findings())
    return config


def _with_base_url(table: dict[str, Any], origin: str) -> dict[str, Any]:
    """Point an [origin] table at another URL.

    For another host, `connect_to` is dropped, as it is the address of the file's own origin.
    """
    moved = table | {"base_url": origin}
    if hostname_of(str(table.get("base_url", origin))) != hostname_of(origin):
        moved.pop("connect_to", None)
    return moved
