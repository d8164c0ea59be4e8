"""The routes for probes."""

import hmac
from collections.abc import Callable
from typing import Any

from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from webmcp_proxy.config import Config
from webmcp_proxy.config.values import timestamp
from webmcp_proxy.proxy.exchange import exchange_of

OWN_HEADERS = {"cache-control": "no-store", "x-robots-tag": "noindex"}
_REPORT_HEADERS = OWN_HEADERS | {
    "content-type": "application/json; charset=utf-8",
    "x-content-type-options": "nosniff",
}


async def not_found(scope: Scope, receive: Receive, send: Send) -> None:
    await PlainTextResponse("Not found\n", 404, OWN_HEADERS)(scope, receive, send)


def readiness(is_draining: bool, has_sites: bool = True) -> Response:
    if is_draining or not has_sites:
        return JSONResponse({"status": "draining" if is_draining else "no-sites"}, 503, OWN_HEADERS)
    return JSONResponse({"status": "ready"}, 200, OWN_HEADERS)


def health_route(config: Config, report: Callable[[], dict[str, Any]] | None = None) -> ASGIApp:
    token = config.health.required_token().encode()

    async def health(scope: Scope, receive: Receive, send: Send) -> None:
        scheme, _, given = exchange_of(scope).headers.get(b"authorization", b"").partition(b" ")
        response: Response
        if not token or (scheme.lower() == b"bearer" and hmac.compare_digest(given.strip(), token)):
            response = JSONResponse(
                report() if report else _report(config), headers=_REPORT_HEADERS
            )
        else:
            challenge = OWN_HEADERS | {"www-authenticate": "Bearer"}
            response = PlainTextResponse("Unauthorized\n", 401, challenge)
        await response(scope, receive, send)

    return health if token or config.health.public else not_found


def _report(config: Config) -> dict[str, Any]:
    """With [site], also what monitors of cf-webmcp read. The nulls are null there too."""
    report: dict[str, Any] = {"status": "ok", "config_hash": config.digest}
    trials = [
        {"feature": t.feature, "expires_at": timestamp(t.expires_at), "expired": t.is_expired}
        for t in config.origin_trial.trials.values()
    ]
    if config.site is None:
        return report | ({"origin_trials": trials} if trials else {})
    unmeasured = dict.fromkeys(("ok_24h", "err_24h", "p95_ms_24h"))
    return report | {
        "schema_version": 1,
        "deployed_at": timestamp(config.changed_at),
        "preflight": {"ran_at": None, "collisions": [], "warnings": []},
        "widget_asset_present": None,
        "origin_trials": trials,
        "executors": [{"name": tool.name, **unmeasured} for tool in config.tools],
    }
