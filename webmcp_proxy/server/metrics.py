"""What is counted. Every label's values come from the config or from a fixed list."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from webmcp_proxy.call_route import outcomes_by_tool
from webmcp_proxy.config import Config
from webmcp_proxy.config.folder import PROCESS
from webmcp_proxy.proxy.exchange import Exchange
from webmcp_proxy.proxy.failures import ORIGIN_FAILURES

BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)
_METHODS = frozenset(("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"))


class Metric(NamedTuple):
    kind: Literal["counter", "gauge", "histogram"]
    meaning: str
    labels: tuple[str, ...] = ()  # These come in addition to `site`.


METRICS = {
    "requests": Metric("counter", "Requests answered.", ("method", "status")),
    "calls": Metric("counter", "Calls of tools, by outcome.", ("tool", "outcome")),
    "origin_errors": Metric("counter", "Requests the origin failed.", ("reason",)),
    "stamps": Metric("counter", "Pages on which a rule took a form.", ("rule",)),
    "findings": Metric("counter", "Findings on served pages.", ("code", "rule")),
    "skips": Metric("counter", "Responses that were not stamped.", ("reason",)),
    "cache": Metric("counter", "Look-ups of remembered pages.", ("result",)),
    "reloads": Metric("counter", "Config reloads.", ("result",)),
    "log_lines_dropped": Metric("counter", "Lines that the log did not take."),
    "workers_replaced": Metric("counter", "Workers that died or hung."),
    "side_process_restarts": Metric("counter", "Side processes that hit a cap, hung or died."),
    "request_duration_seconds": Metric("histogram", "Time to the answer's last byte."),
    "origin_duration_seconds": Metric("histogram", "Time to the head of the origin's answer."),
    "config_valid": Metric("gauge", "0 while the saved config is refused."),
    "requests_in_flight": Metric("gauge", "Requests under way, streams and WebSockets included."),
    "client_connections": Metric("gauge", "Open connections from clients."),
    "origin_connections": Metric("gauge", "Open connections to origins, idle ones included."),
    "side_process_queue": Metric("gauge", "Pages that wait for a side process."),
    "held_bytes": Metric("gauge", "Bytes of the pages being held for stamping."),
    "spooled_bytes": Metric("gauge", "Bytes in temporary files, waiting for slow clients."),
    "cached_bytes": Metric("gauge", "Bytes of the remembered pages."),
    "memory_bytes": Metric("gauge", "Resident memory of the workers."),
}

# A metric's name, its site or "", and its labels. A histogram has a bucket's number, or "sum".
Series = tuple[Any, ...]
Readings = dict[Series, float]


class Metrics:
    """Plain numbers, which cost a request little. A worker hands its own to the supervisor."""

    def __init__(self) -> None:
        self.values: defaultdict[Series, float] = defaultdict(float)
        self.gauges: dict[object, Readings] = {}  # The key is the process that read them.
        self._rules: dict[str, set[str]] = {}  # Each site's names of rules and tools.
        counters = ("workers_replaced", "log_lines_dropped", "side_process_restarts")
        self.add(((name, ""), 0) for name in counters)

    def add(self, amounts: Iterable[tuple[Series, float]]) -> None:
        for series, amount in amounts:
            self.values[series] += amount

    def take(self) -> Readings:
        taken, self.values = self.values, defaultdict(float)
        return taken

    def totals(self) -> Readings:
        """Counts and gauges together. It is safe to call from another thread."""
        totals = self.values.copy()
        for readings in list(self.gauges.values()):
            for series, value in readings.items():
                totals[series] += value
        # A request that began under an earlier config may still have been counted.
        return {series: value for series, value in totals.items() if not self._is_gone(series)}

    def _is_gone(self, series: Series) -> bool:
        """True if the series is about a rule or tool that its site no longer has."""
        name, site, *values = series
        labels = dict(zip(METRICS[name].labels, values, strict=False))
        rule = labels.get("rule") or labels.get("tool")
        return bool(rule) and rule not in self._rules.get(site, ())

    def _drop_gone(self) -> None:
        for series in filter(self._is_gone, list(self.values)):
            self.values.pop(series, None)

    def configured(self, site: str, config: Config) -> None:
        """Start series at zero: `increase()` cannot see one that is born with its first event."""
        self.values["config_valid", site] = 1
        series: list[Series] = [("reloads", site, "success"), ("reloads", site, "failure")]
        if site != PROCESS:
            rules = {rule.name for rule in config.forms}.union(outcomes_by_tool(config))
            has_lost_rules = not self._rules.get(site, rules) <= rules
            self._rules[site] = self._rules[name_in_calls(site, config)] = rules
            if has_lost_rules:
                self._drop_gone()
            series += [("requests_in_flight", site)]
            series += [("origin_errors", site, reason) for reason in ORIGIN_FAILURES]
            for rule in config.forms:
                series += [("stamps", site, rule.name), ("findings", site, "no-match", rule.name)]
            for tool, outcomes in outcomes_by_tool(config).items():
                series += [("calls", name_in_calls(site, config), tool, each) for each in outcomes]
        self.add((each, 0) for each in series)

    def reloaded(self, site: str, *, succeeded: bool) -> None:
        self.values["config_valid", site] = succeeded
        self.values["reloads", site, "success" if succeeded else "failure"] += 1

    def forget(self, site: str) -> None:
        self._rules.pop(site, None)
        for series in list(self.values):
            if series[1] == site:
                del self.values[series]

    def count_call(self, site: str, tool: str, outcome: str) -> None:
        self.values["calls", site, tool, outcome] += 1

    def count_request(self, exchange: Exchange, site: str, status: int, seconds: float) -> None:
        values = self.values
        method = exchange.method if exchange.method in _METHODS else "other"
        values["requests", site, method, status] += 1
        self._observe("request_duration_seconds", site, seconds)
        if exchange.origin_seconds is not None:
            self._observe("origin_duration_seconds", site, exchange.origin_seconds)
        if failure := exchange.failure:
            if failure.reason in ORIGIN_FAILURES:
                values["origin_errors", site, failure.reason] += 1
            return  # Our own error page says nothing about the rules.
        if reason := exchange.skip_reason:
            values["skips", site, reason] += 1
        if outcome := exchange.cache_outcome:
            values["cache", site, outcome] += 1
        if rewrite := exchange.rewrite:
            for rule in rewrite.stamped:
                values["stamps", site, rule] += 1
            for finding in rewrite.findings:
                values["findings", site, finding.code, finding.rule or ""] += 1

    def _observe(self, histogram: str, site: str, seconds: float) -> None:
        self.values[histogram, site, bisect_left(BUCKETS, seconds)] += 1
        self.values[histogram, site, "sum"] += seconds


def name_in_calls(site: str, config: Config) -> str:
    """Calls always name a site. That of a single file is named as it would be in a folder."""
    return site or config.file_stem
