"""A change to the config as data, and what it makes of a file's text."""

from contextlib import suppress
from typing import Any, NamedTuple

import tomli
import tomli_w
from pydantic import BaseModel, ConfigDict
from tomlkit.exceptions import TOMLKitError

from webmcp_proxy.authoring.inspector.config_files import NotSaved
from webmcp_proxy.authoring.inspector.toml_editing import with_settings, with_table_added
from webmcp_proxy.authoring.scanning.writing import toml_of
from webmcp_proxy.config.sources import Layers, Source
from webmcp_proxy.findings import printable

Keys = dict[str, Any]  # A table as it stands in webmcp.toml.

LISTS = ("forms", "tools")
# Rules may share a name, but no two agree in all of these.
_IDENTITY = ("name", "preset", "selector", "paths", "query")


class ConfigChange(BaseModel):
    """One of the [[forms]] or [[tools]] before and after, or the keys to set in another table."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    table: str = "forms"  # Empty for the keys at the top of the file.
    before: Keys | None = None  # None adds an entry.
    after: Keys | None = None  # None removes it.
    comment: str = ""  # The lines above a new rule.

    @property
    def toml(self) -> str:
        """For pasting by hand."""
        after = self.after or {}
        if self.table == "forms":
            lines = (line.lstrip("# ") for line in self.comment.splitlines())
            return "".join(f"# {printable(line)}\n" for line in lines) + toml_of(after)
        if self.table == "tools":
            return tomli_w.dumps({"tools": [after]})
        return tomli_w.dumps({self.table: after} if self.table else after)


class Place(NamedTuple):
    source: Source
    position: int | None = None  # In its list, for an entry that is there already.


def place_of(change: ConfigChange, main: Source) -> Place:
    """The file that the change belongs in, as the files are now."""
    layers = Layers(main)
    if change.table not in LISTS or change.before is None:
        # In the inheriting file, a new table would replace the whole of its parent's.
        return Place(layers.source_of(change.table))
    sources = {source.real_path: source for source in (*map(Source.read, layers.files[1:]), main)}
    entries = [entry for source in sources.values() for entry in source.entries(change.table)]
    identity = [change.before.get(key) for key in _IDENTITY]
    found = [entry for entry in entries if entry.value == change.before] or [
        entry for entry in entries if [entry.value.get(key) for key in _IDENTITY] == identity
    ]
    if not found:
        raise NotSaved("The file no longer has this rule as the card showed it. Look again.")
    # A file's own rule replaces a copy in the file that it inherits.
    entry = next((each for each in found if each.source is main), found[0])
    return Place(entry.source, entry.position)


def edited(text: str, change: ConfigChange, position: int | None) -> str:
    """The new text is read back, so that it says what was meant and nothing else."""
    with suppress(TOMLKitError, ValueError, TypeError, LookupError, AttributeError):
        changed, settings = _edited(text, change, position)
        if _reads_as(changed, settings):
            return changed
    raise NotSaved("The inspector cannot edit this part of the file. Copy the TOML instead.")


def _edited(text: str, change: ConfigChange, position: int | None) -> tuple[str, Keys]:
    settings = tomli.loads(text)
    if change.table not in LISTS:
        table = settings.setdefault(change.table, {}) if change.table else settings
        table.update(change.after or {})
    elif position is None:
        settings.setdefault(change.table, []).append(change.after)
        if _reads_as(appended := with_table_added(text, change.toml), settings):
            return appended, settings
    elif change.after is None:
        del settings[change.table][position]
    else:
        entries = settings[change.table]
        entries[position] = _merged(change.before or {}, change.after, entries[position])
    return with_settings(text, settings), settings


def _merged(before: Keys, after: Keys, now: Keys) -> Keys:
    """Only the keys that the change alters are touched, so an editor's other changes stay."""
    merged = dict(now)
    for key in before | after:
        if before.get(key) != after.get(key):
            if now.get(key) not in (before.get(key), after.get(key)):
                raise NotSaved(f'"{key}" has changed in the file since the card showed it.')
            merged[key] = after.get(key)
    return {key: value for key, value in merged.items() if value is not None}


def _reads_as(text: str, settings: Keys) -> bool:
    try:
        return bool(_without_empty(tomli.loads(text)) == _without_empty(settings))
    except tomli.TOMLDecodeError:
        return False


def _without_empty(value: Any) -> Any:
    """A list or a table is gone from the text with the last header that names it."""
    if isinstance(value, dict):
        kept = {key: _without_empty(each) for key, each in value.items()}
        return {key: each for key, each in kept.items() if each not in ([], {})}
    return list(map(_without_empty, value)) if isinstance(value, list) else value
