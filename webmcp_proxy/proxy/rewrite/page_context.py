"""What the rewriter is told of a request and its response."""

from webmcp_proxy.page import PageContext
from webmcp_proxy.proxy.exchange import Exchange
from webmcp_proxy.proxy.headers import HeaderIndex, charset


def context_of(exchange: Exchange, status: int, response: HeaderIndex) -> PageContext:
    return PageContext(
        target=exchange.target,
        charset=charset(response[b"content-type"]),
        method=exchange.method,
        status=status,
        origin=exchange.public_origin if exchange.host else None,
        policies=policies_of(response),
        is_navigation=exchange.headers.get(b"sec-fetch-mode") == b"navigate",
        is_surely_a_page=(exchange.method == "POST" or status >= 500)
        and exchange.headers.get(b"sec-fetch-dest") == b"document",
    )


def policies_of(response: HeaderIndex) -> tuple[str, str]:
    return (
        response.get(b"content-security-policy", b"").decode("latin-1"),
        response.get(b"content-security-policy-report-only", b"").decode("latin-1"),
    )
