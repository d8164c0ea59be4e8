"""Changing values in a TOML text, and nothing else about it.

tomlkit gets one table's lines at a time. Given a whole file, it would gather the [[forms]] that
other tables stand between, and part a comment from the header below it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import tomli
import tomlkit

from webmcp_proxy.config.lines import Key, key_lines

_HEADER = re.compile(r"""\s*\[\[?\s*[\w"'][^=,]*?\]\s*(#.*)?\n""")
_COMMENT = re.compile(r"\s*#(?!:)")  # "#:schema" is about the whole file.
_NO_STATEMENT = re.compile(r"\s*(#|$)")


class _Step(NamedTuple):
    action: Literal["set", "insert", "delete"]
    key: Key
    value: Any = None


@dataclass
class _Section:
    """The lines of one table, without those of its subtables."""

    key: Key
    header: str  # With the comments right above it.
    body: str
    gap: str  # The blank lines and loose comments before the next section.


def with_settings(text: str, settings: dict[str, Any]) -> str:
    """The text, changed as little as possible so that it reads as `settings`."""
    for step in _steps((), tomli.loads(text), settings):
        sections = _sections(text)
        if not _change_sections(sections, step):
            _change_body(sections, step)
        text = "".join(each.header + each.body + each.gap for each in sections)
    return text


def with_table_added(text: str, table: str) -> str:
    """`table` is TOML that starts with a header."""
    return text.rstrip("\n") + "\n\n" + table if text.strip() else table


def _steps(key: Key, old: Any, new: Any) -> Iterator[_Step]:
    if isinstance(old, dict) and isinstance(new, dict):
        yield from (_Step("delete", (*key, name)) for name in old if name not in new)
        for name, value in new.items():
            if name in old:
                yield from _steps((*key, name), old[name], value)
            else:
                yield _Step("set", (*key, name), value)
    elif isinstance(old, list) and isinstance(new, list):
        yield from _list_steps(key, old, new)
    elif repr(old) != repr(new):  # In Python, 1 equals True.
        yield _Step("set", key, new)


def _list_steps(key: Key, old: list[Any], new: list[Any]) -> Iterator[_Step]:
    """From the last entry to the first, so that each index still holds when its turn comes."""
    matcher = SequenceMatcher(None, list(map(repr, old)), list(map(repr, new)), autojunk=False)
    for _, start, end, new_start, new_end in reversed(matcher.get_opcodes()):
        paired = min(end - start, new_end - new_start)
        for offset in range(paired):
            yield from _steps((*key, start + offset), old[start + offset], new[new_start + offset])
        for index in reversed(range(start + paired, end)):
            yield _Step("delete", (*key, index))
        for value in reversed(new[new_start + paired : new_end]):
            yield _Step("insert", (*key, start + paired), value)


def _sections(text: str) -> list[_Section]:
    lines = [f"{line}\n" for line in text.removesuffix("\n").split("\n")] if text else []
    # Of the keys that begin on a line, the last is the longest.
    keys = {number - 1: key for key, number in key_lines(text).items()}
    headers = {at: key for at, key in keys.items() if _HEADER.fullmatch(lines[at])}
    starts = {_first_comment_above(at, lines): at for at in headers}
    sections = []
    for start, end in pairwise([None, *starts, len(lines)]):
        body = 0 if start is None else starts[start] + 1
        gap = end or 0
        while gap > body and _NO_STATEMENT.match(lines[gap - 1]):
            gap -= 1
        while start is None and gap < (end or 0) and lines[gap].startswith("#"):
            gap += 1  # A new key goes below the comment that opens the file.
        parts = lines[start or 0 : body], lines[body:gap], lines[gap:end]
        sections.append(_Section(headers.get(body - 1, ()), *map("".join, parts)))
    return sections


def _first_comment_above(at: int, lines: list[str]) -> int:
    while at and _COMMENT.match(lines[at - 1]):
        at -= 1
    return at


def _change_sections(sections: list[_Section], step: _Step) -> bool:
    """False if the step is not about a table with a header of its own."""
    action, key, value = step
    if action == "delete" and (places := _places(sections, key)):
        for place in reversed(places):
            gap, before = sections.pop(place).gap, sections[place - 1]
            is_blank = not before.gap.strip() and (before.header or before.body)
            before.gap = gap if is_blank else before.gap + gap.lstrip("\n")
            if place == len(sections):
                before.gap = re.sub(r"\n+\Z", "\n", before.gap)
    elif action == "insert" and (places := _places(sections, key[:-1])):
        margin = re.findall(r"(?m)^[ \t]*(?=\[)", sections[places[0]].header)[-1]
        header = f"{margin}[[{_dotted(key)}]]\n"
        place = min(_places(sections, key), default=places[-1] + 1)
        before = sections[place - 1]
        body = re.sub(r"(?m)^(?=.)", margin, _body(value))
        sections.insert(place, _Section(key, header, body, before.gap))
        before.gap = "\n"
    elif action == "set" and len(key) == 1 and isinstance(value, dict):
        sections[-1].gap += "\n"
        sections.append(_Section(key, f"[{_dotted(key)}]\n", _body(value), ""))
    else:
        return False
    return True


def _dotted(key: Key) -> str:
    return ".".join(tomlkit.key(name).as_string() for name in key if isinstance(name, str))


def _places(sections: list[_Section], key: Key) -> list[int]:
    return [place for place, each in enumerate(sections) if each.key[: len(key)] == key]


def _change_body(sections: list[_Section], step: _Step) -> None:
    *parents, last = step.key
    table, inner = step.key[:-1], _places(sections, step.key[:-1])
    if inner and all(sections[place].key != table for place in inner):
        # So far, only the headers of its subtables name this table.
        sections.insert(inner[0], _Section(table, f"[{_dotted(table)}]\n", "", "\n"))
    around = (each for each in sections if table[: len(each.key)] == each.key)
    section = max(around, key=lambda each: len(each.key))
    document = tomlkit.parse(section.body)
    container: Any = document
    for name in parents[len(section.key) :]:
        if isinstance(name, str) and name not in container:
            # An earlier step has removed the last of its subtables.
            is_list = step.action == "insert" and name == parents[-1]
            container[name] = tomlkit.array().multiline(True) if is_list else tomlkit.inline_table()
        container = container[name]
    if step.action == "delete":
        del container[last]
    elif step.action == "insert":
        container.insert(last, _item(step.value))
    else:
        item = _item(step.value)
        if container is document and last not in container:
            item.indent(len(section.body) - len(section.body.lstrip(" ")))
        container[last] = item
    section.body = document.as_string()


def _body(table: dict[str, Any]) -> str:
    return tomlkit.dumps({name: _item(value) for name, value in table.items()})


def _item(value: Any) -> Any:
    """Tables stay inline, so that what is added to a section needs no header."""
    if isinstance(value, dict):
        pairs = ", ".join(_body({name: each}).strip() for name, each in value.items())
        return tomlkit.value(f"{{ {pairs} }}")
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(map(_item, value))
        return array.multiline(any(isinstance(each, dict) for each in value))
    if isinstance(value, str) and '"' in value and "'" not in value and value.isprintable():
        return tomlkit.string(value, literal=True)  # Escaped quotes make a selector hard to read.
    return tomlkit.item(value)
