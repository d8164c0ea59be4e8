"""The deploy examples. Those for nginx, Caddy and Varnish are run."""

import re
import socket
import subprocess
import sys
import textwrap
from contextlib import ExitStack, contextmanager

import pytest

from tests.support import fronts
from tests.support.fronts import EXAMPLES
from tests.support.metrics import scrape
from tests.support.servers import Command, free_port, wait_until
from tests.support.wire import ScriptedOrigin, Wire
from webmcp_proxy.config import load_config
from webmcp_proxy.config.folder import load_folder
from webmcp_proxy.server.metrics import METRICS

PAGE = b"<form role=search></form><form id=contact></form>"
WRITES = ("POST", "PATCH", "PUT", "DELETE")
SITE, FLEET = "nginx/site.conf", "nginx/fleet.conf"
CADDY, COMPOSE = "caddy/Caddyfile", "docker/Caddyfile"


@pytest.fixture(scope="module")
def start_front(program, tmp_path_factory):
    @contextmanager
    def start(file, origin, *replicas, folder=None):
        ports = {8000: origin.port, 8001: origin.port, 8080: replicas[0], 8081: replicas[-1]}
        folder = folder or tmp_path_factory.mktemp("front")
        name = "nginx" if file.endswith(".conf") else "caddy"
        with getattr(fronts, name)(program(name), folder, ports, file=file) as front:
            front.file = file
            yield front

    return start


@pytest.fixture(scope="module")
def _behind(tmp_path_factory):
    """The example's sites, served on a port and on a Unix socket."""
    folder = tmp_path_factory.mktemp("deployed")
    with ExitStack() as stack:
        origin = stack.enter_context(ScriptedOrigin())
        for file in (EXAMPLES / "sites").iterdir():
            text = fronts.example(f"sites/{file.name}", {8000: origin.port, 8001: origin.port})
            (folder / file.name).write_text(text)
        command = [sys.executable, "-m", "webmcp_proxy", "serve", "-c", ".", "--no-access-log"]
        on_socket = subprocess.Popen([*command, "--host", "unix:proxy.sock"], cwd=folder)
        stack.enter_context(on_socket)
        stack.callback(on_socket.kill)
        proxy = stack.enter_context(Command(folder, "serve", "-c", "."))
        with socket.socket(socket.AF_UNIX) as probe:
            wait_until(lambda: probe.connect_ex(str(folder / "proxy.sock")) == 0, 60)
        yield origin, proxy, folder


@pytest.fixture(scope="module", params=[SITE, FLEET, CADDY, COMPOSE])
def _deployed(request, start_front, _behind):
    origin, proxy, folder = _behind
    with start_front(request.param, origin, proxy.port, free_port(), folder=folder) as front:
        yield front, origin


@pytest.fixture
def deployed(_deployed):
    _deployed[1].reset()
    _deployed[1].answer(PAGE)
    return _deployed


def test_pages_are_stamped_and_the_origin_learns_only_the_truth(deployed):
    front, origin = deployed
    kinds = "For Host Proto Protocol Port Prefix Path Uri Scheme Server Ssl User"
    claims = [f"X-Forwarded-{kind}" for kind in kinds.split()]
    claims += ["X-Real-IP", "Forwarded", "X-Request-Id"]
    claims += ["X_Forwarded_For", "X_Forwarded_Prefix", "X-Forwarded_Port", "X_Real_IP"]
    assert b'toolname="search"' in front.request(headers=dict.fromkeys(claims, "forged")).body
    seen = origin.requests[-1]
    assert "forged" not in str(seen.headers)
    assert seen.get("host") == seen.get("x-forwarded-host") == f"www.example.com:{front.port}"
    assert seen.get("x-forwarded-for").removesuffix(", 127.0.0.1") == "127.0.0.2"
    assert seen.get("x-forwarded-proto") == "https"
    assert len(seen.get("x-request-id")) >= 32


def test_each_site_gets_its_own_rules(deployed):
    front, _ = deployed
    assert b'toolname="contact"' not in front.request().body
    assert b'toolname="contact"' in front.request(headers={"Host": "shop.example.com"}).body


def test_only_the_sites_static_files_skip_the_proxy(deployed):
    front, origin = deployed
    front.request("/theme/app.js?v=1")
    assert (origin.requests[-1].get("cdn-loop") is None) == (front.file == SITE)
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


def test_a_write_that_the_origin_dropped_is_not_sent_again(deployed):
    front, origin = deployed
    origin.script = lambda request, wire: False
    assert {front.request(method=method, body=b"a=1").status for method in WRITES} == {502}
    assert tuple(seen.method for seen in origin.requests) == WRITES


@pytest.mark.parametrize("file", [SITE, FLEET])
def test_with_the_proxy_down_the_origin_gets_each_request_once(start_front, origin, file):
    origin.answer(PAGE)
    sent = [(method, "/a%2Fb?c=d", b"a=1" * 10_000) for method in ("GET", *WRITES)]
    with start_front(file, origin, free_port(), free_port()) as front:
        for method, target, body in sent:
            assert front.request(target, method, body=body).body == PAGE
    assert [(seen.method, seen.target, seen.body) for seen in origin.requests] == sent


@pytest.mark.parametrize("file", [SITE, FLEET, CADDY])
def test_a_write_that_a_dying_proxy_took_is_not_sent_again(start_front, origin, file, tmp_path):
    with ScriptedOrigin(path=tmp_path / "proxy.sock" if file == FLEET else None) as dying:
        dying.script = lambda request, wire: request.method == "GET" and wire.reply()
        with start_front(file, origin, dying.port, folder=tmp_path) as front:
            for method in WRITES:
                assert front.request().status == 200
                assert front.request(method=method, body=b"a=1").status == 502
    assert tuple(seen.method for seen in dying.requests if seen.method != "GET") == WRITES
    assert not origin.requests


def test_varnish_keeps_stamped_pages_and_no_visitors_claim(program, _behind, tmp_path):
    origin, proxy, _ = _behind
    origin.reset()
    page = b'<head><base href="https://cdn.test/"></head>' + PAGE
    origin.answer(page, headers={"Cache-Control": "max-age=600"})
    ports = {8000: origin.port, 8080: proxy.port, 8081: proxy.port}
    host = {"Host": "www.example.com"}
    claims = {"X-Forwarded-Host": "forged", "X-Forwarded-Proto": "forged", "Forwarded": "forged"}
    with fronts.varnish(program("varnishd"), tmp_path, ports) as front, Wire.to(front.port) as wire:
        first, second = wire.request(headers=host | claims), wire.request(headers=host)
        loader = re.search(rb'src="//www.example.com([^"]+)', second.body)[1].decode()
        assert wire.request(loader, headers=host).status == 200
    assert first.body == second.body and b'toolname="search"' in second.body
    (seen,) = origin.requests
    assert "forged" not in str(seen.headers) and seen.get("x-forwarded-proto") == "https"


def test_varnish_keeps_no_page_from_while_the_proxy_was_down(program, origin, tmp_path):
    origin.answer(PAGE, headers={"Cache-Control": "max-age=600"})
    ports = {8000: origin.port, 8080: free_port(), 8081: free_port()}
    with fronts.varnish(program("varnishd"), tmp_path, ports) as front:

        def page():
            with Wire.to(front.port) as wire:
                return wire.request().body

        wait_until(lambda: page() == PAGE)
        assert (page(), len(origin.requests)) == (PAGE, 2)


def test_every_example_config_is_valid_and_names_whom_it_trusts(tmp_path):
    manifest = (EXAMPLES / "kubernetes/webmcp-proxy.yaml").read_text()
    for name, text in re.findall(r"^  (\w+\.toml): \|\n((?:    .*\n|\n)+)", manifest, re.MULTILINE):
        (tmp_path / name).write_text(textwrap.dedent(text))
    configs = [load_config(EXAMPLES / name / "webmcp.toml") for name in ("nginx", "docker/config")]
    for fleet in map(load_folder, (tmp_path, EXAMPLES / "sites")):
        assert (fleet.sites.keys(), fleet.refused) == ({"www", "shop"}, {})
        configs.append(fleet.process)
    assert all("trusted_proxies" in config.server.model_fields_set for config in configs)


@pytest.mark.parametrize("file", ["prometheus/alerts.yml", "grafana/dashboard.json"])
def test_queries_read_metrics_that_exist(two_workers, file):
    two_workers.request()
    read = set(re.findall(r"webmcp_(\w+)", (EXAMPLES / file).read_text()))
    assert read
    wait_until(lambda: read <= {name for name, *_ in scrape(two_workers.metrics_port)})


def test_every_metric_is_in_the_docs():
    page = (EXAMPLES.parent / "docs/metrics.md").read_text()
    assert set(re.findall(r"`webmcp_(\w+?)(?:_total)?`", page)) == METRICS.keys()
