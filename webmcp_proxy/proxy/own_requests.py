"""httpx, for the requests that we originate, set up to reach the origin as the proxy does."""

import ssl
from functools import cache

import httpx

from webmcp_proxy.config import Origin
from webmcp_proxy.version import __version__

USER_AGENT = f"webmcp-proxy/{__version__}"


def dialled(request: httpx.Request, origin: Origin | None) -> httpx.Request | None:
    """The request as it must leave for the origin, or None if it is for another site."""
    if origin is None or f"{request.url.scheme}://{request.url.netloc.decode()}" != origin.base_url:
        return None
    headers = request.headers.copy()
    headers["host"] = origin.fixed_host or origin.authority
    return httpx.Request(
        request.method,
        request.url.copy_with(netloc=httpx.URL(origin.dial_url).netloc),
        headers=headers,
        stream=request.stream,
        extensions={**request.extensions, "sni_hostname": request.url.raw_host.decode()},
    )


@cache
def system_tls() -> ssl.SSLContext:
    return ssl.create_default_context()


class OriginTransport(httpx.BaseTransport):
    """Applies `connect_to`, `host_header` and `ca_file` to the origin's URLs, and to no others."""

    def __init__(self, origin: Origin | None) -> None:
        self._origin = origin
        self._to_others = self._to_origin = httpx.HTTPTransport(verify=system_tls())
        if origin:
            tls = origin.tls_context() if origin.ca_file else system_tls()
            self._to_origin = httpx.HTTPTransport(verify=tls)

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        if for_origin := dialled(request, self._origin):
            return self._to_origin.handle_request(for_origin)
        return self._to_others.handle_request(request)

    def close(self) -> None:
        self._to_origin.close()
        self._to_others.close()


def describe(error: Exception) -> str:
    """Why a request failed, in a few words."""
    cause: BaseException | None = error
    while cause and not isinstance(cause, OSError):
        cause = cause.__cause__ or cause.__context__
    if isinstance(error, httpx.TimeoutException):
        return "no answer in time"
    if isinstance(cause, ssl.SSLCertVerificationError):
        return f"bad certificate: {cause.verify_message}; origin.ca_file names one to trust"
    if isinstance(error, httpx.ConnectError):
        return f"cannot connect: {getattr(cause, 'strerror', None) or error}"
    return str(error) or type(error).__name__
