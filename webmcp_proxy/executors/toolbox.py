"""Running a call, for the exec route and the MCP endpoint alike."""

import json
import logging
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

from cachetools import TLRUCache

from webmcp_proxy.config import Config
from webmcp_proxy.config.documents import cache_control
from webmcp_proxy.config.templates import BadValue, path_of_url
from webmcp_proxy.config.tools import Tool
from webmcp_proxy.executors.callers import Caller
from webmcp_proxy.executors.errors import ToolError
from webmcp_proxy.executors.executors import Call, execute
from webmcp_proxy.executors.fetching import Errand, Fetcher
from webmcp_proxy.executors.inputs import InputCheck
from webmcp_proxy.executors.limiting import Limiter

log = logging.getLogger("webmcp_proxy")

_CACHE_BYTES = 32 << 20
_ENTRY_BYTES = 600  # What an entry costs beside its input and its answer.


@dataclass(frozen=True, slots=True)
class Outcome:
    envelope: bytes
    status: int = 200
    cache: str = "BYPASS"
    cache_control: str = "no-store"
    retry_after: int | None = None

    @classmethod
    def of_error(cls, error: ToolError, cache: str = "BYPASS") -> Self:
        details = {"code": error.code, "message": str(error), "retriable": error.retriable}
        envelope = _encoded({"ok": False, "error": details})
        return cls(envelope, error.status, cache, retry_after=error.retry_after)


@dataclass(frozen=True, slots=True)
class _Remembered:
    outcome: Outcome
    seconds: int
    size: int


def _encoded(envelope: dict[str, Any]) -> bytes:
    text = json.dumps(envelope, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    return text.encode(errors="replace")  # JSON can spell half of a character.


class Toolbox:
    """One config's tools. Its cache goes with it, so that a reload leaves no stale answer."""

    def __init__(self, config: Config, fetcher: Fetcher, limiter: Limiter) -> None:
        self._config, self._fetcher, self._limiter = config, fetcher, limiter
        self._tools = {tool.name: tool for tool in config.tools}
        self._checks = {tool.name: InputCheck(tool.input_schema) for tool in config.tools}
        self._freshness = {
            t.name: t.freshness(config.cache.executor_defaults) for t in config.tools
        }
        self._guarded = {tool.name for tool in config.tools if self._shuns_excluded_paths(tool)}
        self._cache: TLRUCache[tuple[str, str, bytes], _Remembered] = TLRUCache(
            _CACHE_BYTES,
            ttu=lambda _key, entry, now: now + entry.seconds,
            getsizeof=lambda entry: entry.size,
        )

    def find(self, name: str, *, read_only: bool = False) -> Tool:
        tool = self._tools.get(name)
        if tool is None or (read_only and tool.writes):
            raise ToolError("not_found", "there is no tool of this name")
        return tool

    def count(self, tool: Tool, caller: Caller) -> None:
        """Raises ToolError if the caller is over a limit."""
        network = caller.network
        self._limiter.count(network, None, self._config.rate_limit.requests_per_minute_per_ip, 60)
        if tool.rate_limit.burst:
            self._limiter.count(network, tool.name, tool.rate_limit.burst, 10)

    async def run(self, tool: Tool, arguments: Any, caller: Caller) -> Outcome:
        """Raises ToolError for bad input."""
        values, values_as_json = self._checks[tool.name](arguments)
        # The origin is told the caller's name for the site, and may answer by it.
        key = (tool.name, caller.site, values_as_json)
        if remembered := self._cache.get(key):
            return remembered.outcome
        try:
            url = tool.url.resolve(values)
        except BadValue as error:
            raise ToolError("invalid_input", str(error)) from None
        freshness = self._freshness[tool.name]
        cache = "MISS" if freshness and freshness.s_maxage else "BYPASS"
        errand = Errand(caller, tool.executor.timeout, tool.name in self._guarded)
        try:
            envelope = await _run(tool, Call(url, values, values_as_json, self._fetcher, errand))
        except ToolError as error:
            is_in_doubt = tool.writes and errand.may_have_acted
            return Outcome.of_error(_in_doubt(error) if is_in_doubt else error, cache)
        if freshness is None or not errand.is_shareable:
            return Outcome(envelope)
        outcome = Outcome(envelope, cache=cache, cache_control=cache_control(freshness))
        size = len(envelope) + len(values_as_json) + len(caller.site) + _ENTRY_BYTES
        with suppress(ValueError):  # Larger than the whole cache.
            self._cache[key] = _Remembered(replace(outcome, cache="HIT"), freshness.s_maxage, size)
        return outcome

    def _shuns_excluded_paths(self, tool: Tool) -> bool:
        """Unless the publisher's own template points there, as /wp-json/wp/v2/posts/{{id}} does."""
        # A value in the query picks a path too, where the origin redirects as from /?p=7.
        if all(placeholder.choices for placeholder in tool.url.placeholders):
            return False
        own_choice = path_of_url(tool.url.sample({}))
        is_open = tool.url.is_whole_path and tool.url.caller_steers_the_path
        return is_open or not self._fetcher.is_excluded(own_choice)


async def _run(tool: Tool, call: Call) -> bytes:
    try:
        return _encoded({"ok": True, "data": await execute(tool.executor, call)})
    except ToolError:
        raise
    except Exception:
        log.exception("the tool %s failed", tool.name)
        raise ToolError("internal", "the tool failed") from None


def _in_doubt(error: ToolError) -> ToolError:
    message = f"{error}. The request was sent, and its outcome is unknown: do not send it again"
    return ToolError(error.code, message, status=error.status)
