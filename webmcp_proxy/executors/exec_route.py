"""POST <namespace>/exec/<name>."""

import json
from typing import Any

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from webmcp_proxy.catalogue import exec_prefix
from webmcp_proxy.config import Config
from webmcp_proxy.executors.callers import caller_of
from webmcp_proxy.executors.cors import (
    UNKNOWN_PAGE,
    cors_headers,
    is_from_another_site,
    may_be_rebound,
    preflight_answer,
)
from webmcp_proxy.executors.errors import ToolError
from webmcp_proxy.executors.inputs import read_body
from webmcp_proxy.executors.toolbox import Outcome, Toolbox
from webmcp_proxy.proxy.exchange import Exchange, exchange_of
from webmcp_proxy.proxy.failures import client_left

_HEADERS = {
    "content-type": "application/json; charset=utf-8",
    "x-content-type-options": "nosniff",
    "x-robots-tag": "noindex",
}


class ExecRoute:
    def __init__(self, config: Config, toolbox: Toolbox) -> None:
        self._config, self._toolbox, self._prefix = config, toolbox, exec_prefix(config)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        exchange = exchange_of(scope)
        if exchange.method == "OPTIONS":
            answer = preflight_answer(exchange, self._config, "content-type")
            return await answer(scope, receive, send)
        try:
            outcome = await self._call(scope, receive, exchange)
        except ToolError as error:
            outcome = Outcome.of_error(error)
        except ClientDisconnect:
            exchange.failure = client_left()
            return
        headers = _HEADERS | cors_headers(exchange, self._config)
        headers |= {"cache-control": outcome.cache_control, "x-webmcp-cache": outcome.cache}
        if outcome.retry_after:
            headers["retry-after"] = str(outcome.retry_after)
        if outcome.status == 405:
            headers["allow"] = "POST, OPTIONS"
        await Response(outcome.envelope, outcome.status, headers)(scope, receive, send)

    async def _call(self, scope: Scope, receive: Receive, exchange: Exchange) -> Outcome:
        if exchange.method != "POST":
            raise ToolError("invalid_input", "a tool is called with POST", status=405)
        if may_be_rebound(exchange, self._config):
            raise ToolError("forbidden", UNKNOWN_PAGE)
        tool = self._toolbox.find(scope["path"].removeprefix(self._prefix))
        if tool.writes and is_from_another_site(exchange, self._config):
            raise ToolError("forbidden", "another site's page cannot call a tool that writes")
        caller = caller_of(scope, self._config)
        self._toolbox.count(tool, caller)
        body = await read_body(Request(scope, receive), self._config.server.client_timeout)
        outcome = await self._toolbox.run(tool, _parse(body), caller)
        exchange.call = tool.name, outcome.label
        return outcome


def _parse(body: bytes) -> Any:
    try:
        return json.loads(body) if body.strip() else {}
    except (ValueError, RecursionError):
        return None  # The input check then refuses it, as it is not an object.
