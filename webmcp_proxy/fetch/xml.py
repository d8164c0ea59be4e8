"""Repairing the invalid XML that a CMS's templates write. Feeds and sitemaps both need it."""

import html
import re
from html.entities import html5

# XML forbids an HTML entity such as &nbsp; and a bare &, except in CDATA.
_NOT_XML = re.compile(
    r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);)(?:\w+;)?",
    re.DOTALL,
)
_CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def repair_xml(text: str) -> str:
    text = _CONTROL_CHARACTERS.sub(" ", text)
    return _NOT_XML.sub(_as_xml, text) if "&" in text else text


def _as_xml(found: re.Match[str]) -> str:
    return found[1] or html.escape(html5.get(found[0][1:], found[0]))
