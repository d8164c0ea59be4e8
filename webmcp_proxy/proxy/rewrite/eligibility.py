"""Which responses are pages that we may stamp, and the headers that such a page leaves with."""

import mimetypes
import posixpath

from starlette.types import Message

from webmcp_proxy.proxy.headers import HeaderIndex, media_type, tokens, without
from webmcp_proxy.proxy.rewrite import codings
from webmcp_proxy.proxy.rewrite.validators import our_tag

_PAGE_DESTINATIONS = (b"document", b"iframe", b"frame", b"empty")
_ASSET_EXTENSIONS = {".woff", ".woff2", ".ttf", ".otf", ".webp", ".map"} | {
    extension for extension, kind in mimetypes.types_map.items() if "html" not in kind
} - {".pl"}
# These describe the origin's bytes, or a date that knows nothing of our rules.
_UNTRUE_OF_A_PAGE = frozenset((b"content-length", b"last-modified", b"accept-ranges", b"etag"))
_UNTRUE_IF_CHANGED = _UNTRUE_OF_A_PAGE.union(
    b"content-digest repr-digest digest content-md5 signature signature-input".split()
)


def coding_of(response: HeaderIndex) -> bytes:
    return response.get(b"content-encoding", b"").strip().lower() or codings.IDENTITY


def why_not_a_page(response: HeaderIndex, ignore_no_transform: bool = False) -> str | None:
    if media_type(response.get(b"content-type", b"")) != b"text/html":
        return "not-html"
    if response.get(b"content-disposition", b"").lstrip().lower().startswith(b"attachment"):
        return "attachment"
    if not ignore_no_transform and b"no-transform" in response.get(b"cache-control", b"").lower():
        return "no-transform"
    return None if coding_of(response) in codings.KNOWN else "unknown-coding"


def may_be_a_page(path: str, request: HeaderIndex) -> bool:
    """A guess from the request, for an answer that does not say what it is about."""
    if request.get(b"sec-fetch-dest", b"empty") not in _PAGE_DESTINATIONS:
        return False
    accept = request.get(b"accept", b"*/*")
    if b"text/html" in accept:
        return True
    is_asset = posixpath.splitext(path)[1].lower() in _ASSET_EXTENSIONS
    return accept.startswith((b"*/*", b"text/*")) and not is_asset


def page_start(
    start: Message, response: HeaderIndex, digest: bytes, *, length: int | None, changed: bool
) -> Message:
    """The head that a page leaves with."""
    headers = without(start["headers"], _UNTRUE_IF_CHANGED if changed else _UNTRUE_OF_A_PAGE)
    if tag := our_tag(response, digest):
        headers.append((b"etag", tag))
    if length is not None:
        headers.append((b"content-length", b"%d" % length))
    if b"vary" not in response:
        # On a 304, ours would replace the Vary that a cache has, which may name Cookie.
        if start["status"] != 304:
            headers.append((b"vary", b"Accept-Encoding"))
    elif {b"accept-encoding", b"*"}.isdisjoint(tokens(response[b"vary"])):
        merged = b", ".join(filter(None, (response[b"vary"], b"Accept-Encoding")))
        headers = [*without(headers, (b"vary",)), (b"vary", merged)]
    return {**start, "headers": headers}
