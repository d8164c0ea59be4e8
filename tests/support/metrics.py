from collections import Counter

from prometheus_client.parser import text_string_to_metric_families

from tests.support.wire import Wire


def scrape(port):
    """Each sample under its name without `webmcp_`, and its labels' values, by label name."""
    with Wire.to(port) as wire:
        wire.send_request("/metrics")
        wire.read_head()
        families = text_string_to_metric_families(wire.read_to_end().decode())
    return Counter(
        {
            (s.name.removeprefix("webmcp_"), *(s.labels[key] for key in sorted(s.labels))): s.value
            for family in families
            for s in family.samples
        }
    )
