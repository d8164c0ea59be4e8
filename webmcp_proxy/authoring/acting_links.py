"""Which addresses and links may change something, since some sites act on a plain GET."""

import re
from urllib.parse import parse_qsl, unquote

from selectolax.lexbor import LexborNode
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from webmcp_proxy.authoring.forms.vocabulary import ACTING
from webmcp_proxy.page.text import short_text
from webmcp_proxy.words import plain

_LOG_OUT = "log[-_]?(out|off)|sign[-_]?out"
_ACTS_FOR_ANYONE = re.compile(
    rf"(?<![a-z])({_LOG_OUT})|({_LOG_OUT})(?![a-z])"  # But not /catalog-outlet.
    r"|(?<![a-z])(delete|remove|unsubscribe|cancel|destroy|vote)(?![a-z-])"
    r"|add[-_]?to[-_]?(cart|basket|wishlist)|cart/add|[?&][^=]*(nonce|token|csrf|remove)[^=]*=",
    re.IGNORECASE,
)
_BACK_OFFICE = re.compile(r"/(wp-admin|admin|administrator)(/|\.php|$)", re.IGNORECASE)
# A site guards a link that acts with a secret, under whatever name.
_SECRET_NAME = re.compile(r"hash|key$|^(sid|sig|signature|auth|sesc|sectok|confirm)$", re.I)
_SECRET_VALUE = re.compile(r"(?=.*\d)(?=.*[a-zA-Z])[a-zA-Z0-9]{16,}")
_COMMAND_NAMES = ("action", "do", "op", "cmd", "task", "act")
_SHOWS_A_PAGE = re.compile(
    r"\b(new|view)|\b(create|edit|show|list|index|search|reply|post|compose|form|contact)\b"
)
_ACTING_ATTRIBUTE = re.compile(r"method$|confirm|^(data-)?hx-(post|put|patch|delete)|^data-remote")
_BUTTON = re.compile(r"\b(btn|button)\b")
_LONGEST_COMMAND = 4  # Words. A longer text is the title of an article.


def may_act(target: str, is_logged_in: bool = False) -> bool:
    """Whether a GET of this path and query may change something. Far more can behind a login."""
    if _ACTS_FOR_ANYONE.search(target):
        return True
    if not is_logged_in:
        return False
    path, _, query = target.partition("?")
    # A parameter with no value, as in ?take, is most likely a verb.
    return (
        bool(_BACK_OFFICE.search(path))
        or any(map(_is_a_command, unquote(path).split("/")))
        or any(part.isalpha() and not _SHOWS_A_PAGE.search(part) for part in query.split("&"))
        or any(_parameter_may_act(*pair) for pair in parse_qsl(query, keep_blank_values=True))
    )


def link_may_act(link: LexborNode, is_logged_in: bool) -> bool:
    """Whether a link's own words or attributes say that it does more than show a page."""
    attributes = link.attributes
    if any(map(_ACTING_ATTRIBUTE.search, attributes)):
        return True
    if not is_logged_in:
        return False
    text = short_text(link, 80)
    # A tooltip is no article's title, so its first word counts however long it is.
    tooltips = [attributes.get(name) or "" for name in ("title", "aria-label")]
    verbs = [plain(tip).partition(" ")[0] for tip in tooltips if tip != text]
    is_an_icon = not text and not link.css_first("img")
    is_a_button = bool(_BUTTON.search(f"{attributes.get('class')} {attributes.get('role')}"))
    return (
        "confirm" in (attributes.get("onclick") or "")
        or any(map(_is_a_command, [text, *tooltips, *verbs]))
        or (is_an_icon and is_a_button)
    )


def _is_a_command(text: str) -> bool:
    words = plain(text)
    return len(words.split()) <= _LONGEST_COMMAND and bool(ACTING.search(words))


def _parameter_may_act(name: str, value: str) -> bool:
    return bool(
        _SECRET_NAME.search(name)
        or _SECRET_VALUE.fullmatch(value)
        or _is_a_command(name)
        or _is_a_command(value)
        or (plain(name) in _COMMAND_NAMES and not _SHOWS_A_PAGE.search(plain(value)))
    )


async def only_reads(site: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
    """Stands before the site, so that a logged-in page's scripts change nothing there."""
    if scope["type"] == "websocket":
        await send({"type": "websocket.close"})
    elif scope["type"] == "http" and not _is_a_read(scope):
        await Response(status_code=403)(scope, receive, send)
    else:
        await site(scope, receive, send)


def _is_a_read(scope: Scope) -> bool:
    if scope["method"] != "GET":
        return False
    # The name of a script or stylesheet may hold any word, and a hash as its version.
    if dict(scope["headers"]).get(b"sec-fetch-dest") in (b"script", b"style"):
        return True
    return not may_act(f"{scope['path']}?{scope['query_string'].decode('latin-1')}", True)
