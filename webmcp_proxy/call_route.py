"""The route to which our script reports that a form was filled, and what came of it."""

import json
import time
from collections import Counter
from contextlib import suppress

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from webmcp_proxy.catalogue import form_tools
from webmcp_proxy.config import Config
from webmcp_proxy.executors.callers import caller_of
from webmcp_proxy.health import OWN_HEADERS
from webmcp_proxy.proxy.exchange import exchange_of

_FORM_OUTCOMES = (
    "waiting",
    "success",
    "pending",
    "error",
    "continue",
    "sent",
    "unknown",
    "repeated",
)
_DRAFT_OUTCOMES = ("drafted", "error")
_SERVER_OUTCOMES = ("success", "error", "unknown")
OUTCOMES = (*_FORM_OUTCOMES, "drafted")
_MAX_BYTES = 256  # The longest name and outcome take 160.
_PER_SITE = 3000  # Reports a minute. This bounds the log, and the clients that we remember.


def outcomes_by_tool(config: Config) -> dict[str, tuple[str, ...]]:
    """The outcomes that can be counted for each tool."""
    if not config.features.count_calls:
        return {}
    return _reported_outcomes(config) | {tool.name: _SERVER_OUTCOMES for tool in config.tools}


def _reported_outcomes(config: Config) -> dict[str, tuple[str, ...]]:
    outcomes: dict[str, tuple[str, ...]] = {}
    for rule in form_tools(config):  # Two rules may share a name.
        own = _DRAFT_OUTCOMES if rule.mode == "draft" else _FORM_OUTCOMES
        outcomes[rule.name] = tuple(dict.fromkeys((*outcomes.get(rule.name, ()), *own)))
    return outcomes


class CallRoute:
    """Notes a report on the exchange, for the server to log and count."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._outcomes = _reported_outcomes(config)
        self._reports: Counter[str] = Counter()
        self._total, self._minute_ends = 0, 0.0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        status = await self._take(scope, receive)
        extra = {405: {"allow": "POST"}, 429: {"retry-after": "60"}}.get(status, {})
        await Response(None, status, OWN_HEADERS | extra)(scope, receive, send)

    async def _take(self, scope: Scope, receive: Receive) -> int:
        if scope["method"] != "POST":
            return 405
        if not self._is_within_limits(caller_of(scope, self._config).network):
            return 429
        body = b""
        with suppress(ClientDisconnect):
            async for chunk in Request(scope, receive).stream():
                if len(body := body + chunk) > _MAX_BYTES:
                    return 413
        # An unknown tool also gets 204, since the page may be older than the config.
        with suppress(ValueError):
            match json.loads(body):
                case {"tool": str(tool), "outcome": str(outcome)}:
                    if outcome in self._outcomes.get(tool, ()):
                        exchange_of(scope).call = tool, outcome
        return 204

    def _is_within_limits(self, client: str) -> bool:
        if (now := time.monotonic()) >= self._minute_ends:
            self._reports, self._total, self._minute_ends = Counter(), 0, now + 60
        per_client = self._config.rate_limit.requests_per_minute_per_ip
        if self._total >= _PER_SITE or self._reports[client] >= per_client:
            return False
        self._total += 1
        self._reports[client] += 1
        return True
