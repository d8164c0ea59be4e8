"""The Link and Origin-Trial headers that the site's responses gain."""

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from webmcp_proxy.config.trials import OriginTrial
from webmcp_proxy.proxy.exchange import Exchange, exchange_of
from webmcp_proxy.proxy.headers import Headers, index, lowered, media_type, without

_PAGE_DESTINATIONS = (b"document", b"iframe", b"frame")


def with_added_headers(app: ASGIApp, link: bytes, origin_trial: OriginTrial) -> ASGIApp:
    """Wrap the app, unless there is no header to add."""
    trials = {token.encode(): trial for token, trial in origin_trial.trials.items()}
    if not link and not trials:
        return app

    def extended(headers: Headers, status: int, exchange: Exchange) -> Headers:
        response = index(headers)
        theirs = response.get(b"link", b"")
        # A header on a 304 replaces the one that a cache has, the origin's part of it included.
        if link and link not in theirs and (theirs or status != 304):
            joined = theirs + b", " + link if theirs else link
            headers = [*without(headers, (b"link",)), (b"link", joined)]
        if trials and _is_page(status, response.get(b"content-type"), exchange):
            present = response.get(b"origin-trial", b"")
            due = (t for t, trial in trials.items() if not trial.is_expired and t not in present)
            headers += [(b"origin-trial", token) for token in due]
        return headers

    async def add_headers(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_extended(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = lowered(message.get("headers", ()))
                headers = extended(headers, message["status"], exchange_of(scope))
                message = {**message, "headers": headers}
            await send(message)

        await app(scope, receive, send_extended)

    return add_headers


def _is_page(status: int, content_type: bytes | None, exchange: Exchange) -> bool:
    """A 304 need not say what it is about, yet it is how a cached page gets a renewed token."""
    if status == 304 and content_type is None:
        if exchange.skipped == "not-modified":
            return False  # The 304 confirms our ETag, whose digest covers the tokens.
        request = exchange.headers
        wants_html = b"text/html" in request.get(b"accept", b"")
        return wants_html or request.get(b"sec-fetch-dest") in _PAGE_DESTINATIONS
    return media_type(content_type or b"") == b"text/html"
