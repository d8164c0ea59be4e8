"""URL templates: `https://example.com/search?q={{query}}&n={{limit|default:10}}`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any
from urllib.parse import quote, unquote

_PLACEHOLDER = re.compile(r"\{\{(.*?)\}\}", re.DOTALL)
_BODY = re.compile(
    r"\s*(?P<name>[A-Za-z_][\w-]*)\s*"
    r"(?:\|\s*default\s*:(?P<default>[^|]*)"
    r"|(?:\|\s*map\s*:(?P<map>[^|]+))?(?P<optional>\|\s*optional\s*)?)",
    re.ASCII,
)
_ORIGIN = re.compile(r"https?://[^/?#]*", re.IGNORECASE)
_KEPT_UNENCODED = "!*'()"  # With these, quote() encodes as JavaScript's encodeURIComponent does.
_MAX_ENCODING_LAYERS = 5
_MARK = "\0"  # It stands for a placeholder, as no template can hold it.


class BadValue(ValueError):
    """The caller's input does not fit the template."""


@dataclass(frozen=True, slots=True)
class Placeholder:
    name: str
    default: str | None = None
    choices: Mapping[str, str] | None = None
    is_optional: bool = False
    in_query: bool = False

    def text_for(self, value: Any) -> str | None:
        """The text that replaces the placeholder, not yet encoded. None drops the parameter."""
        if value is None or value == "":
            if self.default is None and not self.is_optional:
                raise BadValue(f'"{self.name}" is required')
            return self.default
        text = as_text(value)
        if self.choices is None:
            return text
        if text not in self.choices:
            raise BadValue(f'"{self.name}" must be one of: {", ".join(self.choices)}')
        return self.choices[text]


def as_text(value: Any) -> str:
    """A JSON value as JavaScript prints it."""
    if isinstance(value, list):
        return ",".join(map(as_text, value))
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        is_plain = value == 0 or 1e-6 <= abs(value) < 1e21
        number = 0.0 if value == 0 else value  # JavaScript prints -0.0 as 0.
        return format(Decimal(repr(number)).normalize(), "f" if is_plain else "e")
    return "" if value is None else str(value)


def fully_decoded(text: str) -> str:
    """Percent-decode the text repeatedly, as a chain of servers that each decode once would."""
    for _ in range(_MAX_ENCODING_LAYERS):
        text = unquote(text)
    return text.replace("\\", "/")


def path_of_url(url: str) -> str:
    origin = _ORIGIN.match(url)
    return re.split("[?#]", url[origin.end() if origin else 0 :], maxsplit=1)[0]


class UrlTemplate:
    """A URL with placeholders. Without a scheme and host, it names a path of the site itself."""

    def __init__(self, text: str) -> None:
        """Raises ValueError if the text is no template."""
        parts = _PLACEHOLDER.split(text.strip())
        self._literals, bodies = parts[::2], parts[1::2]
        outline = _MARK.join(self._literals)
        if "{{" in outline or "}}" in outline:
            raise ValueError('has a "{{" or "}}" without its partner')
        if not all(literal.isprintable() for literal in self._literals):
            raise ValueError("holds a line break or an invisible character")
        if not re.match(rf"(?i)https?://[^/]|/(?!/)|{_MARK}", outline):
            raise ValueError('must start with "https://", "http://" or, for this site, "/"')
        self.placeholders = [self._read(body, index) for index, body in enumerate(bodies)]
        path = path_of_url(outline)
        self.follows_the_host = bool(
            re.match(rf"(?i)(https?://[^/?#{_MARK}]+)?{_MARK}(?![.:])", outline)
        )
        self.is_whole_path = path.strip("/") == _MARK or (
            self.follows_the_host and not path.strip("/")
        )

    def _read(self, body: str, index: int) -> Placeholder:
        placeholder = _placeholder(body)
        before, after = _MARK.join(self._literals[: index + 1]), self._literals[index + 1]
        is_last = index + 2 == len(self._literals)
        is_whole_value = re.search(rf"\?(.*&)?[^&={_MARK}]+=$", before) and (
            after.startswith(("&", "#")) or (is_last and not after)
        )
        if placeholder.is_optional and not is_whole_value:
            raise ValueError(
                f"{{{{{body}}}}} must be a whole query value, as in ?key={{{{{body}}}}}"
            )
        return replace(placeholder, in_query="?" in before or "#" in before)

    @property
    def caller_steers_the_path(self) -> bool:
        return any(not p.in_query and p.choices is None for p in self.placeholders)

    @property
    def path_input(self) -> str | None:
        """The input that is the whole path, if one is."""
        is_free = self.is_whole_path and self.caller_steers_the_path
        return self.placeholders[0].name if is_free else None

    def is_on(self, site: str) -> bool:
        return self._literals[0].rstrip("/").lower() == site

    def as_path_input(self, path: str, query: str) -> str:
        """The value of `path_input` that leads to a page."""
        return (path.removeprefix("/") if self._literals[0].endswith("/") else path) + query

    @property
    def takes_a_query(self) -> bool:
        """True if the whole path ends the template, so that the caller may add a query to it."""
        return self.path_input is not None and self._literals[1:] == [""]

    def resolve(self, values: Mapping[str, Any]) -> str:
        """Fill in the placeholders. Raises BadValue."""
        url = self._literals[0]
        for placeholder, literal in zip(self.placeholders, self._literals[1:], strict=True):
            text = placeholder.text_for(values.get(placeholder.name))
            url += (_MARK if text is None else self._encoded(placeholder, text)) + literal
        address, _, query = url.partition("#")[0].partition("?")
        query = "&".join(pair for pair in query.split("&") if _MARK not in pair)
        if self.caller_steers_the_path:
            self._check_path(address)
        return f"{address}?{query}" if query else address

    def _encoded(self, placeholder: Placeholder, text: str) -> str:
        if placeholder.in_query:
            return quote(text, safe=_KEPT_UNENCODED)
        if not self.is_whole_path:
            return quote(text, safe=_KEPT_UNENCODED + "/")
        path, _, query = text.partition("#")[0].partition("?")
        if query and not self.takes_a_query:
            raise BadValue("this tool cannot read an address with a query")
        encoded = quote(path, safe=_KEPT_UNENCODED + "/")
        if query:
            encoded += "?" + quote(query, safe=_KEPT_UNENCODED + "/=&+,:")
        # A whole path is taken from a link or a sitemap, where it is encoded already.
        return re.sub("%25(?=[0-9A-Fa-f]{2})", "%", encoded)

    def _check_path(self, address: str) -> None:
        path = fully_decoded(path_of_url(address))
        # Java servers drop what follows a semicolon before they resolve dot segments.
        if any(segment.partition(";")[0] in (".", "..") for segment in path.split("/")):
            raise BadValue('a path must not have a "." or ".." segment')
        if re.search(r"[\x00-\x1f\x7f]", path):
            raise BadValue("a path must not hold a control character")
        if not _ORIGIN.match(address) and not re.match("/(?!/)", address):
            raise BadValue('a path must start with one "/"')

    def sample(self, values: Mapping[str, Any]) -> str:
        """A URL that some call could ask for, with these values where they are given."""
        samples = {p.name: next(iter(p.choices or ["x"])) for p in self.placeholders}
        if self.follows_the_host and self.placeholders[0].choices is None:
            samples[self.placeholders[0].name] = "/x"
        return self.resolve(samples | {k: v for k, v in values.items() if v not in (None, "")})


def _placeholder(body: str) -> Placeholder:
    found = _BODY.fullmatch(body)
    if not found:
        forms = "{{name}}, {{name|default:VALUE}}, {{name|optional}} or {{name|map:a=b,c=d}}"
        raise ValueError(f"{{{{{body}}}}} is none of {forms}")
    choices = None
    if found["map"]:
        pairs = [pair.partition("=") for pair in found["map"].split(",")]
        if not all(equals for _, equals, _ in pairs):
            raise ValueError(f"each entry of the map in {{{{{body}}}}} must be KEY=VALUE")
        choices = {key.strip(): value.strip() for key, _, value in pairs}
    default = found["default"] and found["default"].strip()
    return Placeholder(found["name"], default, choices, bool(found["optional"]))
