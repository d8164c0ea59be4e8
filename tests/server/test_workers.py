"""Several workers behave as one, to visitors, to the log and to Prometheus."""

import json
import signal
from collections import Counter
from contextlib import ExitStack

import psutil
from prometheus_client.parser import text_string_to_metric_families

from tests.support.servers import wait_until
from tests.support.sites import STAMPED, config_for
from tests.support.wire import Wire

ENOUGH = 40  # Connections, for each of two workers to get some.


def metrics(fleet):
    with Wire.to(fleet.metrics_port) as wire:
        wire.send_request("/metrics")
        wire.read_head()
        families = text_string_to_metric_families(wire.read_to_end().decode())
    return Counter(
        {
            (sample.name.removeprefix("webmcp_"), *sample.labels.values()): sample.value
            for family in families
            for sample in family.samples
        }
    )


def workers(fleet):
    children = psutil.Process(fleet.proxy.process.pid).children()
    return [child for child in children if "spawn_main" in " ".join(child.cmdline())]


def bodies(fleet):
    return {fleet.request().body for _ in range(ENOUGH)}


def test_a_burst_of_connections_is_shared(fleet):
    with ExitStack() as stack:
        clients = [stack.enter_context(fleet.connect()) for _ in range(200)]
        assert {client.request("/_webmcp/health").status for client in clients} == {200}
        shares = [
            sum(link.laddr.port == fleet.port for link in worker.net_connections())
            for worker in workers(fleet)
        ]
    assert len(shares) == 2 and min(shares) > 50


def test_metrics_add_up_across_workers(fleet):
    before = metrics(fleet)
    bodies(fleet)
    fleet.origin.answer(b"<p>")
    fleet.request("/empty", "FROBNICATE")
    fleet.request("/excluded/x")
    fleet.origin.script = lambda request, wire: False
    fleet.request(method="POST")
    expected = {
        ("requests_total", "GET", "200"): ENOUGH + 1,
        ("requests_total", "other", "200"): 1,
        ("requests_total", "POST", "502"): 1,
        ("request_duration_seconds_count",): ENOUGH + 3,
        ("origin_errors_total", "cut-off"): 1,
        ("stamps_total", "t"): ENOUGH,
        ("findings_total", "no-match", "t"): 1,
        ("skips_total", "no-match"): 1,
        ("skips_total", "excluded"): 1,
    }
    wait_until(lambda: (metrics(fleet) - before).items() >= expected.items())
    assert (metrics(fleet) - before)["cache_total", "hit"] >= ENOUGH - 2
    assert fleet.request("/metrics", "POST").status == 502  # Not on the public port.


def test_every_worker_keeps_the_last_good_rules_even_one_that_is_replaced(fleet):
    before, config = metrics(fleet), config_for(fleet.origin.url)
    changed = {STAMPED.replace(b'"d"', b'"e"')}
    fleet.proxy.reconfigure(config.replace('"d"', '"e"'))
    wait_until(lambda: bodies(fleet) == changed)

    fleet.proxy.config_file.write_text("not toml")
    fleet.logged("reload refused")
    assert metrics(fleet)["config_valid",] == 0
    workers(fleet)[0].kill()
    fleet.logged("replacing it")
    assert bodies(fleet) == changed

    fleet.proxy.reconfigure(config)
    wait_until(lambda: bodies(fleet) == {STAMPED})
    counted = metrics(fleet) - before
    assert (counted["reloads_total", "success"], counted["reloads_total", "failure"]) == (2, 1)
    assert metrics(fleet)["config_valid",] == 1


def test_sighup_restarts_no_worker(fleet):
    before = workers(fleet)
    fleet.proxy.process.send_signal(signal.SIGHUP)
    fleet.logged("config reloaded")
    assert bodies(fleet) == {STAMPED}
    assert workers(fleet) == before


def test_every_line_of_the_json_log_is_json(fleet):
    fleet.request('/json"\\', headers={"X-Forwarded-For": "1.2.3.4, 203.0.113.7"})
    line = json.loads(fleet.logged("/json"))
    assert (line["client"], line["path"], line["status"]) == ("203.0.113.7", '/json"\\', 200)
    assert (line["stamped"], line["bytes"]) == (["t"], len(STAMPED))
    assert all(json.loads(line)["time"] for line in fleet.proxy.log.splitlines())
