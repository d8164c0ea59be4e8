"""Running a call, for the exec route and the MCP endpoint alike."""

import json
import logging
import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self
from urllib.parse import unquote_plus

from webmcp_proxy.config.documents import Freshness, cache_control
from webmcp_proxy.config.templates import BadValue, path_of_url
from webmcp_proxy.config.tools import Tool
from webmcp_proxy.executors.budgets import ANSWERS
from webmcp_proxy.executors.callers import Caller
from webmcp_proxy.executors.errors import ToolError, failed_fetch
from webmcp_proxy.executors.executors import ToolCall, execute
from webmcp_proxy.executors.inputs import InputCheck
from webmcp_proxy.executors.limiting import Limiter
from webmcp_proxy.executors.site_reader import SiteAccess, SiteReader
from webmcp_proxy.fetch.errors import FetchError
from webmcp_proxy.page.parse.limits import Unstampable
from webmcp_proxy.page.searches import is_query_name
from webmcp_proxy.urls import parse_url

log = logging.getLogger("webmcp_proxy")

_FULL_URL = re.compile(r"\s*https?://", re.IGNORECASE)
_PLAIN_NAME = re.compile(r"\w+", re.ASCII)
_ENTRY_BYTES = 600  # What an entry costs beside its input and its answer.


@dataclass(frozen=True, slots=True)
class Outcome:
    envelope: bytes
    status: int = 200
    cache: str = "BYPASS"
    cache_control: str = "no-store"
    retry_after: int | None = None
    is_unknown: bool = False

    @property
    def label(self) -> str:
        """The outcome's name in logs and metrics."""
        if self.status == 200:
            return "success"
        return "unknown" if self.is_unknown else "error"

    @classmethod
    def of_error(cls, error: ToolError, cache: str = "BYPASS") -> Self:
        details = {"code": error.code, "message": str(error), "retriable": error.retriable}
        envelope = _encoded({"ok": False, "error": details})
        return cls(envelope, error.status, cache, retry_after=error.retry_after)


def _encoded(envelope: dict[str, Any]) -> bytes:
    text = json.dumps(envelope, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    return text.encode(errors="replace")  # An origin's JSON may hold a lone surrogate.


class Toolbox:
    """One config's tools."""

    def __init__(self, access: SiteAccess, limiter: Limiter) -> None:
        self._config, self._access, self._limiter = access.config, access, limiter
        self._tools = {tool.name: tool for tool in access.config.tools}
        # This is in each cache key, so that no other site or later config gets these answers.
        self._identity = object()

    @cached_property
    def _checks(self) -> dict[str, InputCheck]:
        return {name: InputCheck(tool.input_schema) for name, tool in self._tools.items()}

    @cached_property
    def _freshness(self) -> dict[str, Freshness | None]:
        defaults = self._config.cache.executor_defaults
        return {name: tool.freshness(defaults) for name, tool in self._tools.items()}

    @cached_property
    def _tools_refusing_excluded_paths(self) -> set[str]:
        return {name for name, tool in self._tools.items() if self._refuses_excluded_paths(tool)}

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
        try:
            return await self._run(tool, arguments, caller)
        except ToolError as error:
            return Outcome.of_error(error)

    async def _run(self, tool: Tool, arguments: Any, caller: Caller) -> Outcome:
        arguments = self._as_paths(tool, arguments, caller)
        values, values_as_json = await self._checks[tool.name](arguments)
        # The origin is told the caller's name for the site, and may answer by it.
        key = (self._identity, tool.name, caller.site, values_as_json)
        remembered: Outcome | None = ANSWERS.get(key)
        if remembered:
            return remembered
        try:
            url = tool.url.resolve(values)
            if tool.url.takes_a_query:
                self._check_query(url.partition("?")[2])
        except BadValue as error:
            raise ToolError("invalid_input", str(error)) from None
        freshness = self._freshness[tool.name]
        cache = "MISS" if freshness and freshness.s_maxage else "BYPASS"
        refuses_excluded = tool.name in self._tools_refusing_excluded_paths
        with SiteReader(self._access, caller, tool.executor.timeout, refuses_excluded) as reader:
            try:
                envelope = await _envelope(tool, ToolCall(url, values, values_as_json, reader))
            except ToolError as error:
                if tool.writes and reader.may_have_acted:
                    return replace(
                        Outcome.of_error(_with_unknown_outcome(error), cache), is_unknown=True
                    )
                return Outcome.of_error(error, cache)
        if freshness is None or reader.shareable_seconds < 1:
            return Outcome(envelope)
        freshness = freshness.at_most(reader.shareable_seconds)
        outcome = Outcome(envelope, cache=cache, cache_control=cache_control(freshness))
        size = len(envelope) + len(values_as_json) + len(caller.site) + _ENTRY_BYTES
        ANSWERS.put(key, replace(outcome, cache="HIT"), freshness.s_maxage, size)
        return outcome

    def _as_paths(self, tool: Tool, arguments: Any, caller: Caller) -> Any:
        """A tool that takes a path also takes the site's full URLs, which other tools return."""
        name = tool.url.path_input
        given = arguments.get(name) if name and isinstance(arguments, dict) else None
        if not isinstance(given, str) or not _FULL_URL.match(given):
            return arguments
        url = parse_url(given.encode(errors="replace").decode())
        if not url or not (self._access.is_own(url.href, caller) or tool.url.is_on(url.origin)):
            raise ToolError("invalid_input", f'"{name}" must be a page of this site')
        return arguments | {name: tool.url.as_path_input(url.pathname, url.search)}

    def _check_query(self, query: str) -> None:
        """Raise BadValue for a query that could pick an excluded page, as ?pagename=admin does."""
        if not self._config.injection.exclude_paths:
            return
        for pair in filter(None, query.split("&")):
            name, _, value = pair.partition("=")
            is_number = value.isascii() and value.isdigit()
            # Some software takes a path in the parameter that others search by: /?q=admin/people.
            is_search = is_query_name(name) and not self._access.is_excluded(unquote_plus(value))
            if not (_PLAIN_NAME.fullmatch(name) and (is_number or is_search)):
                raise BadValue("on this site, a query may hold only numbers and search words")

    def _refuses_excluded_paths(self, tool: Tool) -> bool:
        """True if a caller's input must not lead the tool to an excluded path.

        A template that itself names one, such as /wp-json/wp/v2/posts/{{id}}, is exempt.
        """
        # Placeholders in the query count too, as an origin may redirect /?p=7 to any path.
        if all(placeholder.choices for placeholder in tool.url.placeholders):
            return False
        template_path = path_of_url(tool.url.sample({}))
        return tool.url.path_input is not None or not self._access.is_excluded(template_path)


async def _envelope(tool: Tool, call: ToolCall) -> bytes:
    try:
        return _encoded({"ok": True, "data": await execute(tool.executor, call)})
    except Unstampable as refusal:
        raise ToolError("schema_mismatch", f"the site's answer cannot be read: {refusal}") from None
    except FetchError as error:
        raise failed_fetch(error) from None
    except ToolError:
        raise
    except Exception:
        log.exception("the tool %s failed", tool.name)
        raise ToolError("internal", "the tool failed") from None


def _with_unknown_outcome(error: ToolError) -> ToolError:
    message = f"{error}. The request was sent, and its outcome is unknown: do not send it again"
    return ToolError(error.code, message, status=error.status)
