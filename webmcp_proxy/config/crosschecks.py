"""Config errors that show only when several settings are compared."""

from collections.abc import Callable, Collection, Iterator
from importlib.util import find_spec
from typing import Any

from webmcp_proxy.config.documents import NAMES
from webmcp_proxy.config.errors import Complaint
from webmcp_proxy.config.forms import with_preset
from webmcp_proxy.config.lines import Key
from webmcp_proxy.config.model import Config
from webmcp_proxy.config.serving import origin_of


def repeated_names(settings: dict[str, Any]) -> Iterator[Complaint]:
    """Find duplicate tool names. It reads the raw tables, so other errors cannot hide them."""
    uses: dict[str, list[tuple[str, object]]] = {}
    for table in ("forms", "tools"):
        entries = settings.get(table)
        if not isinstance(entries, list):
            continue
        for index, entry in enumerate(map(with_preset, entries)):
            if isinstance(entry, dict) and isinstance(name := entry.get("name"), str):
                # Rules for different pages may share a name, as one for each language does.
                pages = None
                if table == "forms":
                    pages = (entry.get("paths") or [], entry.get("query") or {})
                for owner, its_pages in uses.setdefault(name, []):
                    if pages is None or pages == its_pages:
                        reason = f"duplicate name; {owner} has it too"
                        yield Complaint((table, index, "name"), name, reason)
                        break
                uses[name].append((f"{table}[{index}]", pages))


def conflicts(config: Config, invalid: Collection[object] = ()) -> Iterator[Complaint]:
    """Run each cross-check, except those that read an `invalid` table, which `config` lacks."""
    for check, tables in _CHECKS.items():
        if not any(table in invalid for table in tables):
            yield from check(config)


def _undeclared_inputs(config: Config) -> Iterator[Complaint]:
    for index, tool in enumerate(config.tools):
        schema = tool.input_schema
        reason = "is not declared under input_schema.properties"
        for position, name in enumerate(schema.required):
            if name not in schema.properties:
                key = ("tools", index, "input_schema", "required", position)
                yield Complaint(key, name, reason)
        for name in dict.fromkeys(placeholder.name for placeholder in tool.url.placeholders):
            if name not in schema.properties:
                url = getattr(tool.executor, tool.url_key)
                yield Complaint(
                    ("tools", index, "executor", tool.url_key), url, f'"{name}" {reason}'
                )


def _unreachable_urls(config: Config) -> Iterator[Complaint]:
    for index, tool in enumerate(config.tools):
        try:
            url = tool.sample_url()
            if url.startswith("/") or origin_of(url) in config.own_origins | config.other_origins:
                continue
            reason = f"{origin_of(url)} is not in origin.allowed_origins"
        except ValueError as error:
            reason = str(error)
        key = ("tools", index, "executor", tool.url_key)
        yield Complaint(key, getattr(tool.executor, tool.url_key), reason)


def _shared_paths(config: Config) -> Iterator[Complaint]:
    namespace = config.paths.namespace
    reserved = tuple(f"{namespace}/{start}" for start in ("exec/", "bootstrap.", "loader."))
    owners = {f"{namespace}/{name}": "one of our routes" for name in ("health", "ready", "mcp")}
    claims: list[tuple[Key, str]] = []
    for name, path in config.served.items():
        claims.append(((name, "path"), path))
        claims += [((name, "aliases"), alias) for alias in dict.fromkeys(config.aliases_of(name))]

    def is_written(claim: tuple[Key, str]) -> bool:
        (table, setting), _path = claim
        return setting in getattr(config, str(table)).model_fields_set

    # Defaults claim their paths first, so that the error points at a line that somebody wrote.
    claims.sort(key=is_written)
    for key, path in claims:
        if path in owners or path.startswith(reserved):
            yield Complaint(key, path, f"is taken by {owners.get(path, 'one of our routes')}")
        owners.setdefault(path, ".".join(map(str, key)))


def _misplaced_tokens(config: Config) -> Iterator[Complaint]:
    tokens = config.origin_trial.tokens
    for index, token in enumerate(tokens):
        key, trial = ("origin_trial", "tokens", index), config.origin_trial.trials[token]
        if token in tokens[:index]:
            yield Complaint(key, token, "is listed twice")
        elif config.site and not trial.is_expired and not trial.covers(config.site.base_url):
            yield Complaint(key, token, f"is for {trial.origin}, not for {config.site.base_url}")


def _missing_sdk(config: Config) -> Iterator[Complaint]:
    if config.mcp.enabled and find_spec("mcp") is None:
        reason = "needs the MCP SDK: install webmcp-proxy[mcp]"
        yield Complaint(("mcp", "enabled"), True, reason)


# Each check, with the tables that must be valid for it to run.
_CHECKS: dict[Callable[[Config], Iterator[Complaint]], tuple[str, ...]] = {
    _undeclared_inputs: (),
    _unreachable_urls: ("origin", "site"),
    _shared_paths: ("features", "paths", *NAMES),
    _misplaced_tokens: (),
    _missing_sdk: (),
}
