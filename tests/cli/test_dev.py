"""`dev`, as one running command."""

import base64
import gzip
import json
import socket
from urllib.parse import quote

import httpx
import pytest
from starlette.websockets import WebSocket
from websockets.sync.client import connect

from tests.support.commands import Folder
from tests.support.dev import Dev
from tests.support.page_table import document
from tests.support.servers import Command, asgi_server, wait_until
from tests.support.wire import ScriptedOrigin

INSPECTOR = "/_webmcp/inspector"
RULES = """
[server]
drain_delay = 0

[[forms]]
name = "search"
description = "Search the site."
selector = 'form[action="SITE/find"]'
mode = "attributes"
autosubmit = true
"""
FORMS = """<form action="SITE/find"><input name="q"></form><a href="SITE/next">Next</a>"""


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with ScriptedOrigin() as origin:
        config = f'[origin]\nbase_url = "{origin.url}"\n' + RULES.replace("SITE", origin.url)
        with Dev(tmp_path_factory.mktemp("dev"), origin, config) as dev:
            yield dev


@pytest.fixture
def dev(running):
    pages = {"/": document(FORMS.replace("SITE", running.origin.url)), "/next": document("Next")}
    with running.serving(pages):
        yield running


def test_it_prints_both_addresses(dev):
    assert dev.host == f"site-{dev.origin.port}.localhost:{dev.port}"
    assert f"Open {dev.local}/\nInspector: http://inspector.{dev.host}/\n" in dev.log


def test_tools_links_and_cookies_work_at_the_local_name(dev, agent):
    cookie = {"Set-Cookie": "id=1; Domain=site.test; Secure; Path=/"}
    dev.pages["/"] = {"body": dev.pages["/"], "headers": cookie}
    agent.page.context.add_cookies([{"name": "other_app", "value": "1", "url": dev.url}])
    agent.visit(dev.url, "search")
    agent.page.click("a")
    agent.page.wait_for_url(f"{dev.local}/next")
    [request] = [each for each in dev.origin.requests if each.target == "/next"]
    assert request.get("cookie") == "id=1"
    assert request.get("host") == f"127.0.0.1:{dev.origin.port}"
    assert request.get("referer") == f"{dev.origin.url}/"
    assert "localhost" not in str([each.headers for each in dev.origin.requests])


def test_another_name_never_reaches_the_site(dev):
    moved = dev.client.get("//a?b", headers={"host": f"localhost:{dev.port}"})
    assert moved.status_code == 307
    assert moved.headers["location"].startswith(f"{dev.local}/")
    assert dev.client.get("/", headers={"host": "rebound.test"}).status_code == 403
    assert not dev.origin.requests


@pytest.mark.parametrize(
    ("method", "host"), [("POST", "localhost"), ("POST", "a.localhost"), ("GET", "a.localhost")]
)
def test_a_tab_of_what_ran_here_before_is_not_led_to_the_site(dev, method, host):
    answer = dev.client.request(method, "/login?token=1", headers={"host": f"{host}:{dev.port}"})
    assert (answer.status_code, dev.local in answer.text) == (403, True)


def test_no_service_worker_can_answer_in_our_place(dev, agent):
    dev.pages["/worker.js"] = {"body": "onfetch = () => {}", "content_type": "text/javascript"}
    agent.page.goto(dev.local)
    registering = "navigator.serviceWorker.register('/worker.js').then(() => 'ok', (e) => e.name)"
    assert agent.page.evaluate(registering) == "TypeError"


def test_the_site_may_compress_what_it_sends(dev):
    dev.client.get("/", headers={"accept-encoding": "gzip, compress"})
    assert dev.origin.requests[0].get("accept-encoding") == "gzip"


def test_it_says_if_the_site_is_behind_the_proxy_already(dev):
    dev.reconfigure(dev.config.replace('"attributes"', '"auto"'))
    dev.pages["/next"] = dev.client.get("/").text.replace(
        "/loader.v2-", "/loader.v2-0"
    )  # Other rules.
    assert "behind webmcp-proxy" not in dev.log
    dev.client.get("/next")
    wait_until(lambda: "behind webmcp-proxy" in dev.log)


def test_headers_and_compressed_data_are_mapped(dev):
    site = dev.origin.url
    headers = {
        "Link": f"<{site}/api>",
        "Content-Encoding": "gzip",
        "Strict-Transport-Security": "a",
    }
    body = gzip.compress(json.dumps([f"{site}/a"]).encode())
    dev.pages["/api"] = {"body": body, "headers": headers, "content_type": "application/json"}
    dev.pages["/old"] = {"status": 301, "headers": {"Location": f"{site}/new"}}
    dev.pages["/a.js"] = {"body": site, "content_type": "text/javascript"}
    answer = dev.client.get("/api")
    assert (answer.json(), answer.headers["link"]) == ([f"{dev.local}/a"], f"<{dev.local}/api>")
    assert "strict-transport-security" not in answer.headers
    assert dev.client.get("/old").headers["location"] == f"{dev.local}/new"
    assert dev.client.get("/a.js").text == site


def test_the_local_address_is_never_saved(dev):
    site, link = dev.origin.url, f"{dev.local}/a"
    dev.client.post(f"/save?back={quote(link, safe='')}", data={"text": link})
    dev.client.put("/save", json={"text": link})
    dev.client.post("/save", data={"text": link}, files={"file": b"\x00plain"})
    dev.client.post("/save", content=iter([link[:15].encode(), link[15:].encode()]))
    form, data, multipart, chunked = dev.origin.requests
    assert form.target == "/save?back=" + quote(f"{site}/a", safe="")
    assert form.body.decode() == "text=" + quote(f"{site}/a", safe="")
    assert json.loads(data.body) == {"text": f"{site}/a"}
    assert f"\r\n{site}/a\r\n".encode() in multipart.body
    assert b"\r\n\x00plain\r\n" in multipart.body
    assert chunked.body.decode() == f"{site}/a"


def test_where_it_cannot_be_mapped_back_the_request_is_refused(dev):
    link = dev.local.encode()
    for request in (
        {"data": {"text": base64.b64encode(link).decode()}},
        {"files": {"file": ("export.xml", link)}},
        {"content": gzip.compress(link), "headers": {"content-encoding": "gzip"}},
    ):
        assert dev.client.post("/save", **request).status_code == 409
    assert not dev.origin.requests


def test_websocket_messages_are_mapped_back_too(tmp_path):
    async def echo(scope, receive, send):
        websocket = WebSocket(scope, receive, send)
        await websocket.accept()
        await websocket.send_text(await websocket.receive_text())

    with (
        asgi_server(echo, lifespan="off", ws="websockets-sansio") as site,
        Command(tmp_path, "dev", "--origin", site) as dev,
        socket.create_connection(("127.0.0.1", dev.port)) as connection,
    ):
        host = f"site-{site.rpartition(':')[2]}.localhost:{dev.port}"
        with connect(f"ws://{host}/", sock=connection) as websocket:
            websocket.send(f"http://{host}/a")
            assert websocket.recv(15) == f"{site}/a"


def test_a_port_that_another_program_has_on_ipv6_is_refused(tmp_path, origin):
    try:
        other = socket.create_server(("::1", 0), family=socket.AF_INET6)
    except OSError:
        pytest.skip("this machine has no IPv6")
    with other:
        port = str(other.getsockname()[1])
        result = Folder(tmp_path).run("dev", "--origin", origin.url, "--port", port)
    assert (result.exit_code, "--port" in result.stderr) == (2, True)


def test_check_reads_the_local_name(dev, tmp_path):
    folder = Folder(tmp_path)
    folder.write("webmcp.toml", "")
    assert folder.json("check", dev.local)["pages"][0]["tools"][0]["name"] == "search"


def test_the_inspector_is_absent_from_serve_and_present_in_demo(dev, serve, tmp_path):
    assert httpx.get(serve(dev.config).url + INSPECTOR).status_code == 404
    with Command(tmp_path, "demo") as demo:
        assert httpx.get(demo.url + INSPECTOR).status_code == 200
