"""Proposals as TOML, and adding them to a file without touching what is in it."""

import codecs
import tempfile
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import tomli_w

from webmcp_proxy.authoring.config_schema import SCHEMA_FILE
from webmcp_proxy.authoring.scanning.proposals import Proposal, Survey
from webmcp_proxy.authoring.scanning.sightings import Sighting
from webmcp_proxy.authoring.scanning.wording import one_line
from webmcp_proxy.config import Config, ConfigError, Origin, load_config
from webmcp_proxy.config.errors import Problem
from webmcp_proxy.findings import printable

_LONGEST_LINE = 90
_CODEC_OF_MARK = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def new_config(survey: Survey, origin: str) -> str:
    left_out = "".join(f"#   {line}\n" for line in refusal_lines(survey))
    parts = [
        "# Proposed by webmcp-proxy scan. Agents choose a tool by its description, so read them.\n",
        origin,
        *map(rule_text, survey.proposals),
        left_out and f"# Forms without a rule:\n{left_out}",
    ]
    return "\n".join(filter(None, parts))


def rule_text(proposal: Proposal) -> str:
    named = "" if "name" in proposal.rule else f'The tool "{proposal.name}". '
    text = f"# {named}Seen {_where(proposal.forms)}.\n"
    if proposal.note:
        text += f"# {proposal.note}\n"
    return text + toml_of(proposal.rule)


def toml_of(rule: dict[str, Any]) -> str:
    """Laid out as people write a rule, which tomli-w alone does not do."""
    nested = ["params", "results"]
    text = "[[forms]]\n" + "".join(_line(k, v) for k, v in rule.items() if k not in nested)
    params = rule.get("params", ())
    if params and all(len(_value(param)) < _LONGEST_LINE for param in params):
        text += "params = [\n" + "".join(f"  {_value(param)},\n" for param in params) + "]\n"
        nested = nested[1:]
    for key in nested:
        for table in rule.get(key, ()):
            text += f"\n  [[forms.{key}]]\n" + "".join(
                f"  {_line(*pair)}" for pair in table.items()
            )
    return text


def _line(key: str, value: object) -> str:
    if isinstance(value, list) and len(_value(value)) > _LONGEST_LINE:
        return f"{key} = [\n" + "".join(f"  {_value(each)},\n" for each in value) + "]\n"
    return f"{key} = {_value(value)}\n"


def _pair(key: str, value: object) -> str:
    return tomli_w.dumps({key: 0}).removesuffix("0\n") + _value(value)


def _value(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    if isinstance(value, dict):
        return f"{{ {', '.join(_pair(k, v) for k, v in value.items())} }}"
    if isinstance(value, str) and '"' in value and "'" not in value and value.isprintable():
        return f"'{value}'"  # Selectors are hard to read with their quotes escaped.
    return tomli_w.dumps({"v": value}).removeprefix("v = ").removesuffix("\n")


def refusal_lines(survey: Survey) -> Iterator[str]:
    alike: dict[tuple[str, str], list[Sighting]] = {}
    names: dict[Hashable, str] = {}  # One form may stand under another heading on each page.
    for form in survey.sightings:
        if reason := survey.refusals.get(form):
            called = names.setdefault(form.identity, _called(form))
            alike.setdefault((called, reason), []).append(form)
    for (called, reason), forms in alike.items():
        yield printable(f"{called} {_where(forms)}: {reason}")


def _called(form: Sighting) -> str:
    if form.purpose != "other":
        return f"{form.purpose.replace('_', ' ')} form"
    own_words = one_line(form.wording.button or form.wording.heading or form.wording.identifier, 40)
    return f'form "{own_words}"' if own_words else "form"


def _where(forms: list[Sighting]) -> str:
    others = len({form.page_number for form in forms}) - 1
    first = next((form for form in forms if not form.is_missing_page), None)
    place = printable(unquote(first.target or first.page)) if first else "the page for errors"
    return f"on {place}" + (f" and {others} more page(s)" if others else "")


def create_config(file: Path, text: str) -> None:
    """With the JSON Schema beside it, from which an editor completes and checks the keys."""
    schema = file.with_name(SCHEMA_FILE.name)
    with file.open("ab") as stream:
        stream.write(f"#:schema ./{schema.name}\n{text}".encode())
    if file.is_file() and not schema.exists():
        schema.write_bytes(SCHEMA_FILE.read_bytes())


def add_rules(file: Path, config: Config, proposals: list[Proposal], origin: str) -> None:
    """Append in the file's own encoding and line endings, if that leaves its meaning whole."""
    before = file.read_bytes()
    codec = _CODEC_OF_MARK.get(before[:2], "utf-8")
    newline = "\r\n" if "\r\n".encode(codec) in before else "\n"
    gap = "\n" if before.endswith("\n".encode(codec)) else "\n\n"
    parts = filter(None, [origin, *map(rule_text, proposals)])
    addition = (gap + "\n".join(parts)).replace("\n", newline).encode(codec)
    wanted = [rule.name for rule in config.forms] + [each.name for each in proposals]
    if _rule_names(before + addition, file.parent, config.origin) != wanted:
        reason = (
            "is left as it is, since its rules are inherited or written as forms = [...], and "
            "more cannot follow them; run scan with -c in place of -o, and paste what it prints"
        )
        raise ConfigError([Problem(str(file), None, reason)])
    with file.open("ab") as stream:
        stream.write(addition)


def _rule_names(content: bytes, folder: Path, origin: Origin | None) -> list[str] | None:
    # Beside the real file, because a config names other files relative to itself.
    with tempfile.NamedTemporaryFile(dir=folder, prefix=".scan-", delete=False) as trial:
        trial.write(content)
    try:
        # The command line may have given an origin that the file needs.
        config = load_config(trial.name, origin=origin.base_url if origin else None)
        return [rule.name for rule in config.forms]
    except ConfigError:
        return None
    finally:
        Path(trial.name).unlink()
