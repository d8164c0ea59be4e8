"""Prometheus metrics. Every label's values come from the config or from a fixed list."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from webmcp_proxy.config import Config
from webmcp_proxy.proxy.exchange import Exchange
from webmcp_proxy.proxy.failures import ORIGIN_FAILURES

_METHODS = frozenset(("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"))
_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)


@contextmanager
def serving_metrics(host: str, port: int) -> Iterator[None]:
    """Serve the sum of all workers' metrics. Enter this before any Metrics is made."""
    with tempfile.TemporaryDirectory(prefix="webmcp-metrics-") as folder:
        # The library reads this as it is imported, here and in each worker.
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        from prometheus_client import CollectorRegistry, multiprocess, start_http_server

        registry = CollectorRegistry()
        multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
        server, _ = start_http_server(port, host, registry)
        try:
            yield
        finally:
            server.server_close()


class Metrics:
    def __init__(self) -> None:
        from prometheus_client import Counter, Gauge, Histogram

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"webmcp_{name}", meaning, labels)

        self._requests = counter("requests", "Requests answered.", "method", "status")
        self._origin_errors = counter("origin_errors", "Requests the origin failed.", "reason")
        self._stamps = counter("stamps", "Pages on which a rule took a form.", "rule")
        self._findings = counter("findings", "Findings on served pages.", "code", "rule")
        self._skips = counter("skips", "Responses that were not stamped.", "reason")
        self._cache = counter("cache", "Look-ups of remembered pages.", "result")
        self._reloads = counter("reloads", "Config reloads.", "result")
        self._latency = Histogram(
            "webmcp_request_duration_seconds", "Time to the answer's last byte.", buckets=_BUCKETS
        )
        self._config_valid = Gauge(
            "webmcp_config_valid",
            "0 while the saved config is refused.",
            multiprocess_mode="mostrecent",
        )

    def configured(self, config: Config) -> None:
        """Start series at zero: `increase()` cannot see one that is born with its first event."""
        self._config_valid.set(1)
        for result in ("success", "failure"):
            self._reloads.labels(result)
        for reason in ORIGIN_FAILURES:
            self._origin_errors.labels(reason)
        for rule in config.forms:
            self._stamps.labels(rule.name)
            self._findings.labels("no-match", rule.name)

    def reloaded(self, config: Config | None) -> None:
        """None stands for a file that was refused."""
        if config:
            self.configured(config)
        else:
            self._config_valid.set(0)
        self._reloads.labels("success" if config else "failure").inc()

    def count(self, exchange: Exchange, status: int, seconds: float) -> None:
        method = exchange.method if exchange.method in _METHODS else "other"
        self._requests.labels(method, status).inc()
        self._latency.observe(seconds)
        if failure := exchange.failure:
            if failure.reason in ORIGIN_FAILURES:
                self._origin_errors.labels(failure.reason).inc()
            return  # Our own error page says nothing about the rules.
        if reason := exchange.skip_reason:
            self._skips.labels(reason).inc()
        if outcome := exchange.cache_outcome:
            self._cache.labels(outcome).inc()
        if rewrite := exchange.rewrite:
            for rule in rewrite.stamped:
                self._stamps.labels(rule).inc()
            for finding in rewrite.findings:
                self._findings.labels(finding.code, finding.rule or "").inc()
