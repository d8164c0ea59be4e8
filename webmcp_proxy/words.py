"""The word lists of words.json, which the browser script bundles too (platform/words.ts).

Each entry of a list is a regular expression over text as `plain` leaves it. It may have accents.
It must mean the same in JavaScript, where `\\b` and `\\w` know only ASCII letters.
"""

import json
import re
import unicodedata
from functools import lru_cache
from importlib.resources import files

WORDS: dict[str, list[str]] = json.loads(files(__package__).joinpath("words.json").read_bytes())

_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=[0-9])|[\W_]+")
_ACCENTS = re.compile("[\u0300-\u036f]")
_LONGEST_TEXT = 2000


def unaccented(text: str) -> str:
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))


@lru_cache(maxsize=8192)
def plain(text: str) -> str:
    """Lower case, no accents, and one space between words: `cardNo_2` is "card no 2"."""
    return " ".join(_WORD_BREAK.sub(" ", unaccented(text[:_LONGEST_TEXT])).lower().split())


def any_of(*names: str) -> re.Pattern[str]:
    """One regular expression for the lists of these names, to be used on `plain` text."""
    return re.compile(unaccented("|".join(entry for name in names for entry in WORDS[name])))
