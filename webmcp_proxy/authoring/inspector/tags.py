"""The tags that the rules change in a form, without what may be secret."""

import re
from typing import NamedTuple

from webmcp_proxy.authoring.changes import changed_tags
from webmcp_proxy.authoring.stamped import StampedPage

# A field's value may be a token or a password, and so may a query or a data attribute.
_ATTRIBUTE = re.compile(r"""([^\s"'<>/=]+)\s*=\s*("[^"]*"|'[^']*'|[^\s>]*)""")
_HARMLESS = re.compile(
    r"id|class|name|type|method|role|action|src|href|rel|placeholder|autocomplete|enctype|title"
    r"|(min|max)(length)?|step|size|rows|cols|pattern|required|aria-.*|tool.*",
    re.IGNORECASE,
)
_ADDRESSES = ("action", "src", "href")


class Tag(NamedTuple):
    """A changed tag, split around what was inserted."""

    line: int
    before: str
    inserted: str
    after: str


def tags_by_rule(page: StampedPage) -> dict[str, list[Tag]]:
    tags = {
        change.offset: _tag(change.line, change.before, change.after)
        for change in changed_tags(page.source, page.stamping.insertions)
        if change.before
    }
    return {
        rule.name: [
            tags[offset]
            for offset in sorted(each.offset for each in (form, *form.controls))
            if offset in tags
        ]
        for form, rule in page.stamping.taken.items()
    }


def _tag(line: int, before: str, after: str) -> Tag:
    name = re.split(r"[\s/>]", before, maxsplit=1)[0]
    rest = before[len(name) :]
    inserted = after[len(name) :].removesuffix(rest)
    return Tag(line, name, inserted, _ATTRIBUTE.sub(_without_secret, rest))


def _without_secret(attribute: re.Match[str]) -> str:
    name, value = attribute.groups()
    if name.lower() in _ADDRESSES and (query := re.search(r"[?;]", value)):
        path = value[: query.end()].lstrip("\"'")
        return f'{name}="{path}…"'
    return attribute[0] if _HARMLESS.fullmatch(name) or value in ('""', "''") else f'{name}="…"'
