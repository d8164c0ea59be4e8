"""What the rewriter is told of a request and its response."""

from webmcp_proxy.page import Visit
from webmcp_proxy.proxy.exchange import Exchange
from webmcp_proxy.proxy.headers import HeaderIndex, charset


def visit_of(exchange: Exchange, status: int, response: HeaderIndex) -> Visit:
    return Visit(exchange.target, charset(response[b"content-type"]), exchange.method, status)
