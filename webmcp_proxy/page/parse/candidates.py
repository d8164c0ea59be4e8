"""How far into a page the rules can have an interest, told from its bytes alone."""

import re
from functools import lru_cache

from webmcp_proxy.page.parse.document import CONTROLS
from webmcp_proxy.page.parse.limits import ATTRIBUTE, TAG_REST
from webmcp_proxy.page.parse.marking import FORM_END, names_pattern, opening_pattern

# A second <html> or <body> adds its attributes to the first, and <frameset> replaces the body.
_STRUCTURE = ("form", FORM_END, "html", "body", "frameset")
_NAMES_A_FORM = rb"(?=(?:%s){0,%d}?[\s/]*+(?:(?i:form)\s*=|\Z))" % (ATTRIBUTE, 2048)
_LAST_LANDMARK = re.compile(
    rb"(?s:.*)%s(?:%s|%s%s)"
    % (
        opening_pattern(_STRUCTURE + CONTROLS),
        names_pattern(_STRUCTURE),
        names_pattern(CONTROLS),
        _NAMES_A_FORM,
    )
)


def end_of_interest(page: bytes, words: frozenset[bytes]) -> int | None:
    """Past this, nothing can touch a form whose tag spells one of the words. None if none does."""
    is_wanted = _wanted_forms(words).search
    form_end, other_end, stop = len(page), 0, len(page)
    while landmark := _LAST_LANDMARK.match(page, 0, stop):
        name = (landmark[1] or landmark[2]).lower()
        stop = landmark.end() - len(name) - 1
        rest = TAG_REST.match(page, landmark.end())
        if rest is None:
            return len(page)
        if name == b"/form":
            form_end = rest.end()
        elif name != b"form":
            other_end = max(other_end, rest.end())
        elif is_wanted(rest[0].lower()):
            return max(form_end, other_end)
    return None


@lru_cache(maxsize=256)
def _wanted_forms(words: frozenset[bytes]) -> re.Pattern[bytes]:
    # A form named by hand may hold a rule's name, and a character reference can spell any word.
    return re.compile(b"|".join([*map(re.escape, sorted(words)), b"toolname", b"&(?!amp;)"]))
