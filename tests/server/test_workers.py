"""Several workers behave as one, to visitors, to the log and to Prometheus."""

import json
import signal
from contextlib import ExitStack

import psutil

from tests.support.metrics import scrape
from tests.support.servers import replace_file, wait_until
from tests.support.sites import STAMPED, config_for

ENOUGH = 40  # Connections, for each of two workers to get some.


def metrics(two_workers):
    return scrape(two_workers.metrics_port)


def workers(two_workers):
    children = psutil.Process(two_workers.proxy.process.pid).children()
    return [child for child in children if "spawn_main" in " ".join(child.cmdline())]


def bodies(two_workers):
    return {two_workers.request().body for _ in range(ENOUGH)}


def test_a_burst_of_connections_is_shared(two_workers):
    with ExitStack() as stack:
        clients = [stack.enter_context(two_workers.connect()) for _ in range(200)]
        assert {client.request("/_webmcp/health").status for client in clients} == {200}
        shares = [
            sum(link.laddr.port == two_workers.port for link in worker.net_connections())
            for worker in workers(two_workers)
        ]
    assert len(shares) == 2 and min(shares) > 50


def test_metrics_add_up_across_workers(two_workers):
    with ExitStack() as stack:  # Once both workers have told of these, all earlier counts are in.
        for _ in range(ENOUGH):
            stack.enter_context(two_workers.connect())
        wait_until(lambda: metrics(two_workers)["client_connections",] == ENOUGH)
    before = metrics(two_workers)
    bodies(two_workers)
    two_workers.origin.answer(b"<p>")
    two_workers.request("/empty", "FROBNICATE")
    two_workers.request("/excluded/x")
    two_workers.origin.script = lambda request, wire: False
    two_workers.request(method="POST")
    expected = {
        ("requests_total", "GET", "200"): ENOUGH + 1,
        ("requests_total", "other", "200"): 1,
        ("requests_total", "POST", "502"): 1,
        ("request_duration_seconds_count",): ENOUGH + 3,
        ("origin_duration_seconds_count",): ENOUGH + 2,
        ("origin_duration_seconds_bucket", "+Inf"): ENOUGH + 2,
        ("origin_errors_total", "cut-off"): 1,
        ("stamps_total", "t"): ENOUGH,
        ("findings_total", "no-match", "t"): 1,
        ("skips_total", "no-match"): 1,
        ("skips_total", "excluded"): 1,
    }
    wait_until(
        lambda: (metrics(two_workers) - before)["request_duration_seconds_count",] == ENOUGH + 3
    )
    counted = metrics(two_workers) - before
    assert {series: counted[series] for series in expected} == expected
    assert counted["cache_total", "hit"] >= ENOUGH - 2
    assert two_workers.request("/metrics", "POST").status == 502  # Not on the public port.


def test_every_worker_keeps_the_last_good_rules_even_one_that_is_replaced(two_workers):
    before, config = metrics(two_workers), config_for(two_workers.origin.url)
    changed = {STAMPED.replace(b'"d"', b'"e"')}
    two_workers.proxy.reconfigure(config.replace('"d"', '"e"'))
    wait_until(lambda: bodies(two_workers) == changed)

    replace_file(two_workers.proxy.config_file, "not toml")
    two_workers.logged("reload refused")
    assert metrics(two_workers)["config_valid",] == 0
    workers(two_workers)[0].kill()
    two_workers.logged("replacing it")
    assert bodies(two_workers) == changed

    two_workers.proxy.reconfigure(config)
    wait_until(lambda: bodies(two_workers) == {STAMPED})
    counted = metrics(two_workers) - before
    assert (counted["reloads_total", "success"], counted["reloads_total", "failure"]) == (2, 1)
    assert metrics(two_workers)["config_valid",] == 1


def test_sighup_restarts_no_worker(two_workers):
    before = workers(two_workers)
    two_workers.proxy.process.send_signal(signal.SIGHUP)
    two_workers.logged("config reloaded")
    assert bodies(two_workers) == {STAMPED}
    assert workers(two_workers) == before


def test_every_line_of_the_json_log_is_json(two_workers):
    two_workers.request('/json"\\', headers={"X-Forwarded-For": "1.2.3.4, 203.0.113.7"})
    line = json.loads(two_workers.logged("/json"))
    assert (line["client"], line["path"], line["status"]) == ("203.0.113.7", '/json"\\', 200)
    assert (line["stamped"], line["bytes"]) == (["t"], len(STAMPED))
    assert all(json.loads(line)["time"] for line in two_workers.proxy.log.splitlines())


def test_gauges_show_what_is_open_and_held(two_workers):
    def reading(name):
        return metrics(two_workers)[name,]

    with two_workers.by_hand() as (client, origin):
        origin.reply(b"<form>" + b"x" * 50_000, length=100_000)
        wait_until(lambda: reading("requests_in_flight") == reading("client_connections") == 1)
        assert reading("origin_connections") >= 1
        wait_until(lambda: reading("held_bytes") >= 50_000)
        origin.send(b"x" * 49_994)
        assert client.read_body(client.read_head()).is_complete
    wait_until(lambda: reading("requests_in_flight") == reading("held_bytes") == 0)
    resident = sum(worker.memory_info().rss for worker in workers(two_workers))
    assert 0.7 < reading("memory_bytes") / resident < 1.3


def test_a_frozen_worker_is_replaced_and_if_it_wakes_finishes_its_request(two_workers):
    before = metrics(two_workers)
    with two_workers.by_hand("/", "POST", body=b"once") as (client, origin):
        port = client.socket.getsockname()[1]
        [frozen] = [
            worker
            for worker in workers(two_workers)
            if any(link.raddr and link.raddr.port == port for link in worker.net_connections())
        ]
        frozen.suspend()
        try:
            two_workers.logged(f"worker {frozen.pid} hangs")
        finally:
            frozen.resume()
        origin.reply(b"<form>")
        assert client.read_body(client.read_head()).body == STAMPED
    wait_until(lambda: not frozen.is_running())
    assert bodies(two_workers) == {STAMPED}
    assert (metrics(two_workers) - before)["workers_replaced_total",] == 1
