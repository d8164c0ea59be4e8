"""`serve -c DIR`."""

import json
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from tests.support.folders import save, site_text
from tests.support.metrics import scrape
from tests.support.servers import Command, asgi_server, free_port, wait_until
from tests.support.sites import STAMPED, Site, config_for
from tests.support.wire import ScriptedOrigin
from webmcp_proxy import create_app
from webmcp_proxy.config import parse_config
from webmcp_proxy.proxy.budgets import Budgets
from webmcp_proxy.proxy.forward import pool

TOOL = """
[rate_limit]
requests_per_minute_per_ip = 2
[[tools]]
name = "stock"
description = "d"
input_schema = { type = "object", properties = {} }
executor = { type = "http_json", url_template = "/stock" }
"""


@pytest.fixture(scope="module")
def _fleet(tmp_path_factory):
    folder, metrics_port = tmp_path_factory.mktemp("sites"), free_port()
    with ScriptedOrigin() as one, ScriptedOrigin() as two:
        save(
            folder,
            _server="[server]\ntrusted_proxies = ['127.0.0.2']",
            shop=site_text(
                "shop.test", "*.shop.test", description="shop", origin=one.url, more=TOOL
            ),
            blog=site_text("blog.shop.test", description="blog", origin=one.url, more=TOOL),
            news=site_text("news.test", description="news", origin=two.url),
            broken="hosts = ['broken.shop.test']\n[origin\n",
        )
        arguments = ("-c", ".", "--metrics-port", str(metrics_port), "--log-format", "json")
        with Command(folder, "serve", *arguments) as proxy:
            site = Site(one, proxy.port, proxy)
            yield SimpleNamespace(folder=folder, site=site, two=two, metrics_port=metrics_port)


@pytest.fixture
def fleet(_fleet):
    _fleet.site.reset()
    _fleet.two.reset()
    _fleet.get = lambda host, path="/", **more: _fleet.site.request(
        path, headers={"Host": host}, **more
    )
    yield _fleet
    assert "Traceback" not in _fleet.site.log


def stamped_as(description):
    return STAMPED.replace(b'"d"', f'"{description}"'.encode())


def test_the_host_picks_the_site_even_on_one_connection(fleet):
    hosts = {"shop.test": "shop", "NEWS.test:8443": "news", "a.b.shop.test": "shop"}
    hosts |= {"blog.shop.test": "blog", "Blog.Shop.Test.": "blog", "a.blog.shop.test": "shop"}
    with fleet.site.connect() as wire:
        for host, name in [*hosts.items()] * 2:
            assert wire.request(headers={"Host": host}).body == stamped_as(name)
    assert len(fleet.two.requests) == 2


@pytest.mark.parametrize(
    "headers",
    [
        [("Host", "other.test")],
        [("Host", "notshop.test")],
        [("Host", "news.test"), ("Host", "a.shop.test")],
        [("Host", "other.test"), ("X-Forwarded-Host", "shop.test")],
        [("Host", "other.test"), ("Connection", "upgrade"), ("Upgrade", "websocket"),
         ("Sec-WebSocket-Version", "13"), ("Sec-WebSocket-Key", "A" * 22 + "==")],
    ],
)  # fmt: skip
def test_any_other_host_gets_421(fleet, headers):
    assert fleet.site.request(headers=headers, source="127.0.0.2").status == 421
    assert fleet.site.origin.requests == fleet.two.requests == []


def test_probes_need_no_host_of_a_site(fleet):
    assert fleet.get("10.0.0.7:8080", "/_webmcp/ready").status == 200
    assert json.loads(fleet.get("10.0.0.7", "/_webmcp/health").body) == {"status": "ok", "sites": 3}
    assert "config_hash" in json.loads(fleet.get("news.test", "/_webmcp/health").body)


def test_a_file_that_is_bad_from_the_start_costs_only_its_own_site(fleet):
    assert fleet.get("broken.shop.test").status == 503
    assert "site not served" in fleet.site.proxy.log
    assert scrape(fleet.metrics_port)["config_valid", "broken"] == 0


def test_the_server_table_of_the_process_holds_for_every_site(fleet):
    for source, scheme in (("127.0.0.1", "http"), ("127.0.0.2", "https")):
        fleet.site.request(
            headers={"Host": "news.test", "X-Forwarded-Proto": "https"}, source=source
        )
        assert fleet.two.requests[-1].get("x-forwarded-proto") == scheme


def test_two_sites_on_one_origin_share_no_connection_answer_or_limit(fleet):
    wires = {}

    def script(request, wire):
        wires.setdefault(request.get("x-forwarded-host"), set()).add(wire)
        if request.target == "/stock":
            return wire.reply(
                b"[%d]" % len(fleet.site.origin.requests), content_type="application/json"
            )
        wire.reply(b"<form>")

    def call(host):
        headers = {"Host": host, "Content-Type": "application/json"}
        return fleet.site.request("/_webmcp/exec/stock", "POST", headers, b"{}")

    fleet.site.origin.script = script
    answers = [call(host) for host in ("shop.test",) * 3 + ("blog.shop.test",)]
    assert [answer.status for answer in answers] == [200, 200, 429, 200]
    assert answers[0].body == answers[1].body != answers[3].body
    for host in ("shop.test", "blog.shop.test") * 2:
        fleet.get(host, "/same")
    assert not wires["shop.test"] & wires["blog.shop.test"]


def test_lines_and_metrics_name_the_site(fleet):
    before = scrape(fleet.metrics_port)
    fleet.get("news.test")
    fleet.two.answer(b"<p>No form.")
    fleet.get("news.test:81", "/named")
    line = json.loads(fleet.site.logged('"/named"'))
    assert (line["site"], line["host"]) == ("news", "news.test:81")
    assert json.loads(fleet.site.logged("first seen on /named"))["site"] == "news"
    wait_until(lambda: (scrape(fleet.metrics_port) - before)["stamps_total", "t", "news"] == 1)


def test_a_site_is_added_changed_and_removed_while_the_others_go_on(fleet):
    def text(description):
        return site_text("new.test", description=description, origin=fleet.site.origin.url)

    save(fleet.folder, new=text("one"))
    wait_until(lambda: fleet.get("new.test").body == stamped_as("one"))
    save(
        fleet.folder,
        new="[[forms",
        news=site_text("news.test", "more.test", description="news", origin=fleet.two.url),
    )
    assert json.loads(fleet.site.logged("reload refused"))["site"] == "new"
    wait_until(lambda: fleet.get("more.test").body == stamped_as("news"))
    assert fleet.get("new.test").body == stamped_as("one")

    with ExitStack() as stack:
        client, origin = stack.enter_context(fleet.site.by_hand(headers={"Host": "new.test"}))
        save(fleet.folder, new=None)
        fleet.site.logged("site removed")
        assert fleet.get("new.test").status == 421
        assert ("config_valid", "new") not in scrape(fleet.metrics_port)
        origin.reply(b"<form>")
        assert client.read_body(client.read_head()).body == stamped_as("one")
        assert origin.is_closed_by_peer()


@pytest.mark.parametrize(("own_limit", "status"), [("", 503), ("max_connections = 9", 200)])
def test_only_so_many_requests_wait_for_one_origin(origin, monkeypatch, own_limit, status):
    monkeypatch.setattr(pool, "_MAX_UNANSWERED", 1)
    budgets, config = Budgets(), parse_config(config_for(origin.url, origin=own_limit))
    with ExitStack() as stack:
        urls = [stack.enter_context(asgi_server(create_app(config, budgets))) for _ in range(2)]
        slow, other = (Site(origin, int(url.rpartition(":")[2])) for url in urls)
        client, waiting = stack.enter_context(slow.by_hand())
        assert (slow.request().status, other.request().status) == (status, 200)
        waiting.begin_chunks("text/event-stream")
        client.read_head()
        assert slow.request().status == 200
