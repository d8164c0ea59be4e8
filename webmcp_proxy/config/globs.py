"""Globs over a URL's decoded path."""

import fnmatch
import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Annotated
from urllib.parse import parse_qs, unquote

from pydantic import AfterValidator

_BETWEEN_PATHS = re.compile(r"[,;|\s]+(?=/)")
_FRAGMENT = re.compile(r"(?<=/)#.*|#[\w:-][^/]*$")  # "/c#" and "/c#/*" have no fragment.
_INVISIBLE = "\u200b\u200e\u200f\ufeff"  # Text that is copied from a page often ends in these.


def _check_glob(glob: str) -> str:
    if not glob.startswith(("/", "*")):
        raise ValueError('a path starts with "/" and has no host, as in "/contact" or "/blog/*"')
    if glob != glob.strip():
        raise ValueError("ends in a blank; write %20 if the path really does")
    return glob


def _split_and_trim(globs: tuple[str, ...]) -> tuple[str, ...]:
    """Split paths that were typed into one string, and drop a pasted address's #fragment."""
    each = (part for glob in globs for part in _BETWEEN_PATHS.split(glob))
    return tuple(_FRAGMENT.sub("", glob).rstrip(_INVISIBLE) for glob in each)


Globs = Annotated[
    tuple[Annotated[str, AfterValidator(_check_glob)], ...], AfterValidator(_split_and_trim)
]


def path_of(target: str) -> str:
    """The decoded path of a raw request target."""
    return unquote(target.partition("?")[0])


def spellings_of(globs: Iterable[str]) -> list[str]:
    """Each glob as written, percent-decoded, and with its accents composed.

    A path from the address bar is percent-encoded, and a Mac's file name has separate accents.
    """
    spellings = ((glob, unquote(glob), unicodedata.normalize("NFC", glob)) for glob in globs)
    return sorted(set().union(*spellings))


def glob_pattern(glob: str) -> str:
    return fnmatch.translate(glob.replace("[", "[[]"))


def query_matches(globs: Mapping[str, str], target: str) -> bool:
    """Whether a raw request target has each named parameter, with a value that its glob matches."""
    given = parse_qs(target.partition("?")[2], keep_blank_values=True)
    return all(
        any(re.match(glob_pattern(glob), value) for value in given.get(name, ()))
        for name, glob in globs.items()
    )


class PathSet:
    """The paths that any of some globs match, with or without a final slash."""

    def __init__(self, globs: Iterable[str]) -> None:
        patterns = [glob_pattern(glob) for glob in spellings_of(globs)]
        self._pattern = re.compile("|".join(patterns)) if patterns else None

    def __contains__(self, path: str) -> bool:
        if self._pattern is None:
            return False
        bare = path.removesuffix("/")
        return bool(self._pattern.match(bare) or self._pattern.match(bare + "/"))
