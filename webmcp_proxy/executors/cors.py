"""Letting the pages that [cors] lists read our answers. Credentials are never allowed."""

from starlette.responses import Response

from webmcp_proxy.config import Config
from webmcp_proxy.executors.callers import listed_origin
from webmcp_proxy.proxy.exchange import Exchange


def cors_headers(exchange: Exchange, config: Config) -> dict[str, str]:
    headers = {"vary": "origin"} if config.cors.allowed_origins else {}
    if origin := listed_origin(exchange, config):
        headers["access-control-allow-origin"] = origin
        headers["access-control-expose-headers"] = "x-webmcp-cache"
    return headers


def preflight_answer(exchange: Exchange, config: Config, request_headers: str) -> Response:
    headers = {"allow": "POST, OPTIONS", "vary": "origin", "x-robots-tag": "noindex"}
    if origin := listed_origin(exchange, config):
        headers |= {
            "access-control-allow-origin": origin,
            "access-control-allow-headers": request_headers,
            "access-control-allow-methods": "POST, OPTIONS",
            "access-control-max-age": "86400",
        }
    return Response(status_code=204, headers=headers)
