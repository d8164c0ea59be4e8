"""Counting calls, from the report to the metric, the log line and `report`."""

import json

import pytest

from tests.support.commands import Folder
from tests.support.metrics import scrape
from tests.support.servers import wait_until
from tests.support.sites import config_for


def report(site, body, source="127.0.0.1"):
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    return site.request("/_webmcp/calls", "POST", {"Origin": "null"}, data, source=source).status


def calls_logged(site):
    """After a later request has had its line, no earlier call is still to come."""
    marker = f"/after-{len(site.log)}"
    site.request(marker)
    site.logged(marker)
    return [line.partition(" ")[2] for line in site.log.splitlines() if " INFO call " in line]


def test_a_report_is_one_line_and_one_count(two_workers, tmp_path):
    before = scrape(two_workers.metrics_port)
    assert ("calls_total", "unknown", "webmcp", "t") in before
    assert report(two_workers, {"tool": "t", "outcome": "sent", "input": "secret"}) == 204
    line = json.loads(two_workers.logged('"call"'))
    assert line.keys() == {"time", "level", "message", "site", "tool", "outcome"}
    series = ("calls_total", "sent", "webmcp", "t")
    wait_until(lambda: (scrape(two_workers.metrics_port) - before)[series] == 1)
    assert not two_workers.origin.requests
    [row] = json.loads(Folder(tmp_path).run("report", "-", "--json", stdin=two_workers.log).stdout)[
        "calls"
    ]
    assert row == {
        "site": "webmcp",
        "tool": "t",
        "outcome": "sent",
        "day": line["time"][:10],
        "calls": 1,
    }


def test_only_what_the_config_knows_is_counted(site):
    for body in (
        {"tool": "other", "outcome": "sent"},
        {"tool": "t", "outcome": "loading"},
        {"tool": "t", "outcome": "drafted"},
        {"tool": "t\nforged", "outcome": "sent"},
        {"tool": ["t"], "outcome": "sent"},
        ["t", "sent"],
        b"",
        b"\xff{",
        b"[" * 250,
        {"tool": "t", "outcome": "error"},
    ):
        assert report(site, body) == 204
    assert report(site, {"tool": "t", "outcome": "sent", "more": "x" * 300}) == 413
    assert site.request("/_webmcp/calls").status == 405
    assert calls_logged(site) == ["INFO call site=webmcp tool=t outcome=error"]


def test_one_client_cannot_use_up_anothers_reports(site):
    body = {"tool": "t", "outcome": "sent"}
    assert [report(site, body, "127.0.0.3") for _ in range(61)] == [204] * 60 + [429]
    assert report(site, body, "127.0.0.4") == 204
    assert len(calls_logged(site)) == 61


@pytest.mark.parametrize("is_on", [True, False])
def test_tools_are_counted_on_the_server_unless_counting_is_off(site, is_on):
    tool = "[[tools]]\nname = 'stock'\ndescription = 'd'\ninput_schema = { type = 'object' }\n"
    tool += "executor = { type = 'http_json', url_template = '/stock' }\n"
    features = f"[features]\ncount_calls = {str(is_on).lower()}"
    site.proxy.reconfigure(config_for(site.origin.url) + tool + features)
    site.origin.answer(b"[]", content_type="application/json")
    site.request("/_webmcp/exec/stock", "POST", {"Content-Type": "application/json"}, b"{}")
    assert report(site, {"tool": "stock", "outcome": "success"}) == (204 if is_on else 404)
    assert calls_logged(site) == ["INFO call site=webmcp tool=stock outcome=success"] * is_on


def test_report_finds_a_rule_that_stopped_in_a_real_log(site, two_workers, tmp_path):
    for server in (site, two_workers):
        with server.connect() as wire:  # One worker writes its lines in order.
            wire.request("/contact")
            server.origin.answer(b"<p>A new theme.")
            wire.request("/contact?again")
        server.logged("missed")
        told = json.loads(Folder(tmp_path).run("report", "-", "--json", stdin=server.log).stdout)
        assert [(row["rule"], row["page"]) for row in told["stopped_matching"]] == [
            ("t", "/contact")
        ]
