"""Serving the metrics to Prometheus."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate

from prometheus_client import CollectorRegistry, start_http_server
from prometheus_client.metrics_core import Metric as Family
from prometheus_client.registry import Collector

from webmcp_proxy.findings import printable
from webmcp_proxy.server.metrics import BUCKETS, METRICS, Metrics

_BOUNDS = [*(str(float(bound)) for bound in BUCKETS), "+Inf"]


@contextmanager
def serving_metrics(metrics: Metrics, host: str, port: int) -> Iterator[None]:
    registry = CollectorRegistry()
    registry.register(_Collector(metrics))
    server, _ = start_http_server(port, host, registry)
    try:
        yield
    finally:
        server.server_close()


class _Collector(Collector):
    def __init__(self, metrics: Metrics) -> None:
        self._metrics = metrics

    def collect(self) -> Iterator[Family]:
        totals = self._metrics.totals()
        families = {
            name: Family(f"webmcp_{name}", metric.meaning, metric.kind)
            for name, metric in METRICS.items()
        }
        for (name, site, *values), number in totals.items():
            metric, family = METRICS[name], families[name]
            labels = {"site": printable(site)} if site else {}
            if metric.kind != "histogram":
                labels |= dict(zip(metric.labels, map(str, values), strict=True))
                suffix = "_total" if metric.kind == "counter" else ""
                family.add_sample(family.name + suffix, labels, number)
            elif values == ["sum"]:
                counts = [*accumulate(totals.get((name, site, n), 0) for n in range(len(_BOUNDS)))]
                for bound, count in zip(_BOUNDS, counts, strict=True):
                    family.add_sample(f"{family.name}_bucket", labels | {"le": bound}, count)
                family.add_sample(f"{family.name}_count", labels, counts[-1])
                family.add_sample(f"{family.name}_sum", labels, number)
        yield from families.values()
