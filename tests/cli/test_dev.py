"""`dev` and its inspector, as one running command."""

import base64
import gzip
import json
import socket
from urllib.parse import quote

import httpx
import pytest
from starlette.websockets import WebSocket
from websockets.sync.client import connect

from tests.support.commands import Folder, serve_pages
from tests.support.page_table import document
from tests.support.servers import Command, asgi_server, wait_until
from tests.support.wire import ScriptedOrigin

INSPECTOR = "/_webmcp/inspector"
RULES = """
[server]
drain_delay = 0

[health]
token = "health-secret"

[[forms]]
name = "search"
description = "Search the site."
selector = 'form[action="SITE/find"]'
mode = "attributes"
autosubmit = true
params = [{ name = "q", description = "Words." }, { name = "csrf", description = "c", allow_hidden = true }]
"""
MARKUP = "<img src=x onerror=document.title='ran'>"
FORMS = f"""
<form action="SITE/find" data-key="data-secret"><input name="q" required>
  <input type="hidden" name="csrf" value="csrf-secret/+="><input name="{MARKUP}"><button>Go</button></form>
<form id="contact" method="post"><textarea name="message"></textarea><button>Send</button></form>
<form method="post"><input name="user"><input type="password" name="pw"></form>
<a href="SITE/next">Next</a>"""


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dev")
    with ScriptedOrigin() as origin:
        config = f'[origin]\nbase_url = "{origin.url}"\n' + RULES.replace("SITE", origin.url)
        (folder / "webmcp.toml").write_text(config)
        with Command(folder, "dev") as command:
            command.origin, command.config = origin, config
            command.host = f"site-{origin.port}.localhost:{command.port}"
            command.local = f"http://{command.host}"
            yield command


@pytest.fixture
def dev(running):
    origin = running.origin
    origin.reset()
    running.pages = {"/": document(FORMS.replace("SITE", origin.url)), "/next": document("Next")}
    serve_pages(origin, running.pages)
    with httpx.Client(base_url=running.url, headers={"host": running.host}) as running.client:
        yield running


def test_it_prints_both_addresses(dev):
    assert f"Open {dev.local}/\nInspector: {dev.local}{INSPECTOR}\n" in dev.log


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


def test_check_reads_the_local_name(dev, tmp_path):
    folder = Folder(tmp_path)
    folder.write("webmcp.toml", "")
    assert folder.json("check", dev.local)["pages"][0]["tools"][0]["name"] == "search"


@pytest.mark.parametrize("headers", [{"host": "rebound.test"}, {"x-forwarded-for": "192.0.2.1"}])
def test_the_inspector_answers_only_locally(dev, headers):
    assert dev.client.get(INSPECTOR, headers=headers).status_code == 403


def test_the_inspector_is_absent_from_serve_and_present_in_demo(dev, serve, tmp_path):
    assert httpx.get(serve(dev.config).url + INSPECTOR).status_code == 404
    with Command(tmp_path, "demo") as demo:
        assert "contact_alt" in httpx.get(demo.url + INSPECTOR).text


def test_the_inspector_shows_no_secret(dev):
    page = dev.client.get(INSPECTOR, headers={"cookie": "id=cookie-secret"}).text
    assert dev.origin.requests[0].get("cookie") == "id=cookie-secret"
    assert "csrf" in page
    assert "secret" not in page


def test_the_inspector_reads_only_the_site(dev):
    with ScriptedOrigin() as other:
        dev.pages["/away"] = {"status": 302, "headers": {"Location": other.url}}
        for page in (
            other.url,
            other.url.removeprefix("http:"),
            f"@127.0.0.1:{other.port}",
            "/away",
        ):
            assert dev.client.get(INSPECTOR, params={"page": page}).status_code == 200
        assert not other.requests


def test_another_page_cannot_make_the_inspector_call(dev):
    order = {"page": "/", "tool": "search", "input": "{}", "send": True}
    answer = dev.client.post(f"{INSPECTOR}/call", json=order, headers={"origin": "http://a.test"})
    assert (answer.status_code, dev.origin.requests) == (403, [])


@pytest.fixture
def inspector(dev, plain_chromium):
    with plain_chromium.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        page = context.new_page()
        page.goto(dev.local + INSPECTOR)
        yield page


def tab_to(page, selector):
    for _ in range(30):
        page.keyboard.press("Tab")
        if page.locator(selector).first.evaluate("(each) => each == document.activeElement"):
            return
    raise AssertionError(f"{selector} cannot be reached by keyboard")


def test_it_shows_each_form_and_treats_page_text_as_text(inspector):
    search, contact, login = inspector.locator("article").all()
    assert 'toolname="search"' in search.locator("ins").first.inner_text()
    assert MARKUP in search.locator("dl").inner_text()
    assert "param-undescribed" in search.locator(".findings").inner_text()
    assert 'description = "Search the site."' in search.text_content()
    assert json.loads(search.locator("pre").last.text_content())["required"] == ["q"]
    assert 'selector = "form#contact"' in contact.inner_text()
    assert "asks for a password" in login.inner_text()
    assert inspector.locator("img").count() == 0
    inspector.set_viewport_size({"width": 320, "height": 600})
    assert inspector.evaluate("document.documentElement.scrollWidth") == 320


def test_a_call_is_tried_by_keyboard_and_nothing_is_sent(inspector, dev):
    tab_to(inspector, "textarea")
    inspector.keyboard.press("ControlOrMeta+A")
    inspector.keyboard.type('{"q": "fern"}')
    inspector.keyboard.press("Tab")
    inspector.keyboard.press("Enter")
    shown = json.loads(inspector.inner_text("output pre", timeout=60_000))
    assert shown["requests"][0]["url"].startswith(f"{dev.origin.url}/find?q=fern&csrf=…&")
    assert {request.target for request in dev.origin.requests} == {"/"}


def test_a_copied_rule_once_saved_shows_without_a_reload(inspector, dev):
    files = set(dev.config_file.parent.iterdir())
    inspector.fill("textarea", "typed")
    tab_to(inspector, "[data-copy]")
    inspector.keyboard.press("Enter")
    inspector.wait_for_selector("text=Copied")
    copied = inspector.evaluate("navigator.clipboard.readText()")
    try:
        dev.config_file.write_text(dev.config + copied + "autosumbit = 1")
        assert "unknown key" in inspector.inner_text("[role=alert]")
        dev.config_file.write_text(dev.config + copied)
        inspector.wait_for_selector("form[data-tool=contact]")
        inspector.wait_for_load_state()
        assert inspector.input_value("form[data-tool=search] textarea") == "typed"
        assert set(dev.config_file.parent.iterdir()) == files
    finally:
        dev.config_file.write_text(dev.config)
        wait_until(lambda: 'toolname="contact"' not in dev.client.get("/").text)
