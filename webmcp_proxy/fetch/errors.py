"""Why a request of ours failed."""

import ssl
from typing import Literal

import httpx

Kind = Literal[
    "not_allowed",
    "unreachable",  # Nothing was sent.
    "lost",
    "timeout",
    "bad_redirect",
    "broken_off",
    "too_large",
    "unreadable",
    "busy",
]


class FetchError(Exception):
    """A failed request. Anyone may see the message, but `detail` is only for the operator."""

    def __init__(self, kind: Kind, message: str, detail: str | None = None) -> None:
        super().__init__(message)
        self.kind, self.detail = kind, detail or message


def connection_failure(error: httpx.TransportError | ssl.SSLError) -> FetchError:
    cause: BaseException | None = error
    while cause and not isinstance(cause, OSError):
        cause = cause.__cause__ or cause.__context__
    detail = str(error) or type(error).__name__
    if isinstance(cause, ssl.SSLCertVerificationError):
        detail = f"bad certificate: {cause.verify_message}; origin.ca_file names one to trust"
    elif isinstance(error, httpx.ConnectError):
        detail = f"cannot connect: {getattr(cause, 'strerror', None) or error}"
    is_unsent = isinstance(error, httpx.ConnectError)
    kind: Kind = "unreachable" if is_unsent else "lost"
    return FetchError(kind, "the connection to the site failed", detail)


def too_large(limit: int) -> FetchError:
    return FetchError("too_large", f"the site's answer is larger than {limit} bytes")


def broken_off() -> FetchError:
    return FetchError("broken_off", "the site's answer broke off")
