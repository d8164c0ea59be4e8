"""Why a request got no whole answer from the origin, and what the visitor is told."""

import logging
from functools import lru_cache
from http import HTTPStatus

from starlette.types import Send

from webmcp_proxy.config import Origin

log = logging.getLogger("webmcp_proxy")

CLIENT_LEFT = 499  # nginx's number for it. It is logged, never sent.
ORIGIN_FAILURES = frozenset(
    [
        "dns",
        "connect",
        "connect-timeout",
        "tls",
        "read-timeout",
        "write-timeout",
        "bad-response",
        "cut-off",
    ]
)

_EXPLANATIONS = {
    400: "The request could not be understood.",
    405: "This method is not supported.",
    408: "The request did not arrive in time.",
    502: "The site did not answer properly.",
    503: "The site is too busy at the moment.",
    504: "The site did not answer in time.",
    508: "The request came back to the proxy that forwarded it.",
}


class Failure(Exception):
    """`reason` is a metric label. `detail` is for the log, so it never holds a URL or header."""

    def __init__(self, status: int, reason: str, detail: str = "") -> None:
        super().__init__(detail or reason)
        self.status = status
        self.reason = reason


def client_left() -> Failure:
    return Failure(CLIENT_LEFT, "client-left")


def cut_off() -> Failure:
    return Failure(502, "cut-off", "the origin closed the connection before the answer's end")


def origin_silent() -> Failure:
    return Failure(504, "read-timeout", "the origin stayed silent for too long")


@lru_cache(maxsize=4096)
def warn_once(origin: Origin, message: str) -> None:
    """Log the message once for each site."""
    log.warning(message)


async def send_error_page(send: Send, status: int, kind: str = "http") -> None:
    """`kind` is "websocket.http" when refusing a handshake."""
    title = f"{status} {HTTPStatus(status).phrase}"
    body = (
        f'<!doctype html>\n<html lang="en"><head><meta charset="utf-8"><title>{title}</title>'
        f"</head>\n<body><h1>{title}</h1><p>{_EXPLANATIONS[status]}</p></body></html>\n"
    ).encode()
    headers = [
        (b"content-type", b"text/html; charset=utf-8"),
        (b"content-length", b"%d" % len(body)),
        (b"cache-control", b"no-store"),
    ]
    if status in (400, 408, 503) and kind == "http":
        headers.append((b"connection", b"close"))
    await send({"type": f"{kind}.response.start", "status": status, "headers": headers})
    await send({"type": f"{kind}.response.body", "body": body})
