"""CSS selectors: whether they are valid, and how much of a page they can see."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, groupby, pairwise
from typing import Annotated, Any

import tinycss2
from pydantic import AfterValidator
from selectolax.lexbor import LexborHTMLParser, SelectolaxError
from tinycss2.serializer import serialize_string_value

# Pseudo-classes that markup further down the page cannot switch on or off.
_BACKWARD_LOOKING = {"first-child", "first-of-type", "nth-child", "nth-of-type", "root"}
_BACKWARD_LOOKING |= {"checked", "disabled", "enabled", "optional", "required"}
_LOGICAL = {"is", "not", "where"}
# People paste these in place of a selector. The patterns are tried only on invalid CSS.
_NOT_CSS_HINTS = {
    r"^(xpath[=:]|\(?\.?/)|\[@": 'is XPath; in the browser, choose "Copy selector" instead',
    r"querySelector|getElement|^(\$\$?|jQuery)\(": "is JavaScript; keep only the selector in it",
    r"^<|^[\w-]+\s*=": 'is HTML; <form id="a" class="b"> is selected by "#a" or ".b"',
    r"""^["'`]""": "has a second pair of quotes around it",
    r":(contains|has-text|text|eq|first|last|visible|hidden|input|submit)(?![\w-])": (
        "uses an extension of jQuery or Playwright, which is no CSS"
    ),
}
_PASTED_CHARACTERS = "“”‘’„«»\u200b\ufeff"  # Word processors and web pages add these.
_DEEPEST_NESTING = 100  # Parsing brackets recurses, and real selectors nest two or three.


@dataclass(frozen=True, slots=True)
class SelectorReach:
    """What some selectors depend on, beyond an element's name and classes."""

    context: bool = False  # its ancestors or earlier siblings
    ahead: bool = False  # markup or text that comes after its start tag
    attributes: frozenset[str] = frozenset()  # the values of these attributes
    words: frozenset[bytes] = frozenset({b""})  # a form's tag spells one of these


def reach_of(selectors: Iterable[str]) -> SelectorReach:
    context = ahead = False
    attributes = set()
    for before, token in (pair for css in selectors for pair in _token_pairs(_tokens(css))):
        if before == ":" and token.type in ("ident", "function"):
            name = token.lower_value if token.type == "ident" else token.lower_name
            context |= name not in _LOGICAL
            ahead |= name not in _LOGICAL and name not in _BACKWARD_LOOKING
        elif token.type == "[] block" and len(parts := _without_blanks(token.content)) > 1:
            attributes.add(parts[0].serialize())
        elif token in (">", "+", "~") or (token.type == "whitespace" and before != ","):
            context = True
    return SelectorReach(context, ahead, frozenset(attributes))


@lru_cache(maxsize=4096)
def sees_only_its_subject(selector: str) -> bool:
    reach = reach_of([selector])
    return not reach.context and not reach.ahead


def required_words(selector: str) -> frozenset[bytes]:
    """Words of which a match's start tag must hold one, in any case. b"" means no such word."""
    words = set()
    for part in list_parts(selector):
        spelled = [""]
        padded: list[Any] = [",", *_tokens(part)]
        for before, token in pairwise(padded):
            if token.type == "whitespace" or token in (">", "+", "~"):
                spelled = [""]  # Only the last compound is about the element itself.
            elif token.type == "hash" or (token.type == "ident" and before == "."):
                spelled.append(token.value)
            elif token.type == "[] block":
                parts = _without_blanks(token.content)
                value = [after for sign, after in pairwise(parts) if str(sign.value).endswith("=")]
                spelled.append(str((value or parts)[0].value))
        runs = re.findall(r"[A-Za-z0-9_-]+", " ".join(spelled))
        words.add(max(runs, key=len, default="").lower().encode())
    return frozenset(words)


@lru_cache(maxsize=4096)
def value_tests(selector: str) -> frozenset[tuple[str, str, str]]:
    """Each attribute whose value it tests, with the operator and the word: ("id", "=", "a")."""
    tests = set()
    for before, token in _token_pairs(_tokens(selector)):
        if token.type == "hash":
            tests.add(("id", "=", token.value))
        elif token.type == "ident" and before == ".":
            tests.add(("class", "~=", token.value))
        elif token.type == "[] block":
            parts = [str(part.value) for part in _without_blanks(token.content)]
            for name, sign, word in zip(parts, parts[1:], parts[2:], strict=False):
                if sign in ("=", "~=", "|=", "^=", "$=", "*="):
                    tests.add((name.lower(), sign, word))
    return frozenset(tests)


def list_parts(selector: str) -> list[str]:
    """The selectors of a comma-separated list."""
    runs = groupby(_tokens(selector), key=lambda token: token == ",")
    return [tinycss2.serialize(run).strip() for is_comma, run in runs if not is_comma]


def is_relative(selector: str) -> bool:
    return ">" in selector and any(part.startswith(">") for part in list_parts(selector))


def anchored(selector: str, parent: str) -> str:
    """Spell out each leading `>` as a child of `parent`."""
    parts = list_parts(selector)
    return ", ".join(f"{parent} {part}" if part.startswith(">") else part for part in parts)


def is_for_lexbor_only(selector: str) -> bool:
    """True if our HTML parser, Lexbor, accepts the selector, but a browser would refuse it."""
    return any(
        (token.type == "hash" and not token.is_identifier)
        or (token.type == "function" and token.lower_name.startswith("lexbor-"))
        for _, token in _token_pairs(_tokens(selector))
    )


def attribute_equals(name: str, value: str) -> str:
    return f'[{name}="{serialize_string_value(value)}"]'


def _tokens(selector: str) -> list[Any]:
    return list(tinycss2.parse_component_value_list(selector.strip(), skip_comments=True))


def _without_blanks(tokens: list[Any]) -> list[Any]:
    return [token for token in tokens if token.type != "whitespace"]


def _token_pairs(tokens: list[Any]) -> Iterator[tuple[Any, Any]]:
    """Each token with the one before it, those in a function's brackets included."""
    padded: list[Any] = [",", *tokens]
    for before, token in pairwise(padded):
        yield before, token
        if token.type == "function":
            yield from _token_pairs(token.arguments)


def check_selector(selector: str, *, may_be_relative: bool = False) -> str:
    """Return the selector with slips of pasting repaired. Raises ValueError if it is invalid."""
    # CSS takes curly quotes for letters, so the selector would be valid and match nothing.
    if re.search(r"=\s*[“”‘’„]", selector):
        raise ValueError("has curly quotes; CSS needs straight ones")
    depths = accumulate(1 if sign in "([{" else -1 for sign in selector if sign in "([{}])")
    if max(depths, default=0) > _DEEPEST_NESTING:
        raise ValueError("is nested too deeply")
    selector = selector.strip(_PASTED_CHARACTERS)
    if "\xa0" in selector:
        # A no-break space becomes a plain one, except in an attribute's value.
        selector = re.sub(r"\xa0(?![^[]*])", " ", selector)
    # A bracket or comment that is left open would swallow the selectors that we join to it.
    closed = tinycss2.serialize(_tokens(selector)).strip() if _is_open(selector) else selector
    # Lexbor closes what the end of the text leaves open, so something must follow.
    spellings = [f"{selector}\n, x", closed]
    if may_be_relative:
        spellings = [anchored(each, "form") if is_relative(each) else each for each in spellings]
    if _is_open(closed) or not all(map(_is_valid, spellings)):
        causes = (
            cause for sign, cause in _NOT_CSS_HINTS.items() if re.search(sign, selector.strip())
        )
        raise ValueError(next(causes, "is not a valid CSS selector"))
    return closed


def _is_open(selector: str) -> bool:
    return ("(" in selector or "/*" in selector) and _tokens(f"{selector}\n,")[-1:] != [","]


def _is_valid(selector: str) -> bool:
    try:
        LexborHTMLParser("").css(selector)
    except SelectolaxError:
        return False
    return True


def _check_relative_selector(selector: str) -> str:
    return check_selector(selector, may_be_relative=True)


Selector = Annotated[str, AfterValidator(check_selector)]
RelativeSelector = Annotated[str, AfterValidator(_check_relative_selector)]
