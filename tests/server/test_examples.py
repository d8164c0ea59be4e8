"""The deploy examples. Those for nginx and Caddy are run."""

import re
import textwrap
from contextlib import contextmanager

import pytest

from tests.support import fronts
from tests.support.fronts import EXAMPLES
from tests.support.servers import Command, free_port
from tests.support.wire import ScriptedOrigin, Wire
from webmcp_proxy.config import parse_config

PAGE = b"<form role=search></form>"
WRITES = ("POST", "PATCH", "PUT", "DELETE")


@pytest.fixture(scope="module", params=["nginx", "caddy"])
def start_front(request, program, tmp_path_factory):
    @contextmanager
    def start(origin, *replicas):
        ports = {8000: origin.port, 8080: replicas[0], 8081: replicas[1]}
        folder = tmp_path_factory.mktemp(request.param)
        with getattr(fronts, request.param)(program(request.param), folder, ports) as front:
            yield front

    start.name = request.param
    return start


@pytest.fixture(scope="module")
def _deployed(start_front, tmp_path_factory):
    folder = tmp_path_factory.mktemp("deployed")
    with ScriptedOrigin() as origin:
        config = fronts.example(f"{start_front.name}/webmcp.toml", {8000: origin.port})
        (folder / "webmcp.toml").write_text(config)
        with (
            Command(folder, "serve") as proxy,
            start_front(origin, proxy.port, free_port()) as front,
        ):
            yield front, origin


@pytest.fixture
def deployed(_deployed):
    _deployed[1].reset()
    _deployed[1].answer(PAGE)
    return _deployed


def test_pages_are_stamped_and_the_origin_learns_only_the_truth(deployed):
    front, origin = deployed
    claims = ("X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Forwarded-Port")
    claims += ("X-Real-IP", "Forwarded", "X_Forwarded_For")
    assert b'toolname="search"' in front.request(headers=dict.fromkeys(claims, "forged")).body
    seen = origin.requests[-1]
    assert "forged" not in str(seen.headers)
    assert seen.get("host") == seen.get("x-forwarded-host") == f"www.example.com:{front.port}"
    assert seen.get("x-forwarded-for") == "127.0.0.2, 127.0.0.1"
    assert seen.get("x-forwarded-proto") == "https"


def test_only_the_sites_static_files_skip_the_proxy(deployed, start_front):
    front, origin = deployed
    front.request("/theme/app.js?v=1")
    assert (origin.requests[-1].get("cdn-loop") is None) == (start_front.name == "nginx")
    assert front.request("/_webmcp/health").status == 200
    assert front.request("/_webmcp/absent.js").status == 404
    assert len(origin.requests) == 1


def test_an_early_flush_stays_early(deployed):
    front, origin = deployed
    with origin.taken_over() as next_wire, front.connect() as client:
        client.send_request(headers={"Host": "www.example.com"})
        wire = next_wire()
        wire.begin_chunks()
        wire.send_chunk(b"<head></head>")
        client.read_head()
        assert client.read_chunk().endswith(b"</head>")


@pytest.mark.parametrize("start_front", ["nginx"], indirect=True)
def test_with_the_proxy_down_the_origin_gets_each_request_once(start_front, origin):
    origin.answer(PAGE)
    sent = [(method, b"a=1" * 10_000) for method in ("GET", *WRITES)]
    with start_front(origin, free_port(), free_port()) as front:
        for method, body in sent:
            assert front.request(method=method, body=body).body == PAGE
    assert [(seen.method, seen.body) for seen in origin.requests] == sent


def test_a_write_that_a_dying_proxy_took_is_not_sent_again(start_front, origin):
    with ScriptedOrigin() as dying, start_front(origin, dying.port, dying.port) as front:
        dying.script = lambda request, wire: request.method == "GET" and wire.reply()
        for method in WRITES:
            assert front.request().status == 200
            assert front.request(method=method, body=b"a=1").status == 502
    assert tuple(seen.method for seen in dying.requests if seen.method != "GET") == WRITES
    assert not origin.requests


def test_every_example_config_is_valid_and_names_whom_it_trusts():
    manifest = (EXAMPLES / "kubernetes/webmcp-proxy.yaml").read_text()
    texts = [textwrap.dedent(manifest.split("webmcp.toml: |\n")[1].split("---")[0])]
    for folder in ("nginx", "caddy", "systemd", "docker/config"):
        texts.append((EXAMPLES / folder / "webmcp.toml").read_text())
    for text in texts:
        assert "trusted_proxies" in parse_config(text).server.model_fields_set


def test_the_alerts_read_metrics_that_exist(two_workers):
    two_workers.request()
    with Wire.to(two_workers.metrics_port) as wire:
        wire.send_request("/metrics")
        exposed = set(re.findall(r"^webmcp_\w+", wire.read_to_end().decode(), re.MULTILINE))
    read = set(re.findall(r"webmcp_\w+", (EXAMPLES / "prometheus/alerts.yml").read_text()))
    assert read and read <= exposed
