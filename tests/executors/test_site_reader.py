"""Where an executor's requests go, and what they carry."""

import ssl
from contextlib import asynccontextmanager

import pytest
import trustme
from starlette.applications import Starlette
from starlette.responses import JSONResponse, PlainTextResponse, StreamingResponse
from starlette.routing import Route
from starlette.testclient import TestClient

from tests.support.configs import SITE, config_of, tool
from tests.support.rig import failure, json_page, page, redirect, serve_pages
from tests.support.wire import ScriptedOrigin
from webmcp_proxy import WebMCPMiddleware
from webmcp_proxy.executors import site_reader
from webmcp_proxy.executors.budgets import HeldBodies

OK = json_page(1)
INVALID = (400, "invalid_input", False)
EXCLUDED = {"exclude_paths": ["/admin/*", "/login.php", "/docs/private/*", "/api/*"]}


def path_tool(url):
    return tool(inputs={"p": "string"}, url=url)


def test_nothing_of_the_visitor_goes_along_but_their_address(rig):
    rig.start(
        {"/api": redirect("/b"), "/b": json_page(1, set_cookie="s=1")}, tools=[tool(), tool("u")]
    )
    private = {
        "cookie": "a=b",
        "authorization": "Bearer a",
        "x-forwarded-for": "10.0.0.1, 192.0.2.7",
    }
    assert "set-cookie" not in rig.call(headers=private).headers
    rig.call(name="u", headers=private)
    assert len(rig.origin.requests) == 4
    for request in rig.origin.requests:
        assert request.get("x-forwarded-for") == "192.0.2.7"
        assert request.get("user-agent").startswith("webmcp-proxy/")
        assert request.get("cookie") is request.get("authorization") is None


@pytest.mark.parametrize("is_listed", [False, True])
def test_a_redirect_leads_only_to_a_listed_site(rig, is_listed):
    allowed = {"allowed_origins": [rig.other.url] * is_listed}
    rig.start({"/api": redirect(f"{rig.other.url}/b")}, origin=allowed, tools=[tool()])
    serve_pages(rig.other, {"/b": OK})
    answer = rig.call()
    assert answer.json()["data"] == 1 if is_listed else failure(answer) == INVALID
    assert len(rig.other.requests) == is_listed


def test_a_host_header_cannot_choose_where_we_connect(rig):
    rig.start({"/api": redirect(f"{rig.other.url}/b"), "/b": OK}, tools=[tool()])
    assert rig.data(headers={"host": f"127.0.0.1:{rig.other.port}"}) == 1
    assert (rig.targets, rig.other.requests) == (["/api", "/b"], [])


def test_a_value_cannot_change_the_host(rig):
    rig.start(tools=[path_tool(rig.origin.url + "{{p}}")])
    for value in (f"@127.0.0.1:{rig.other.port}/", f":{rig.other.port}/", "0/", "about"):
        assert failure(rig.call({"p": value})) == INVALID
    assert rig.targets == rig.other.requests == []


def test_a_post_to_an_address_that_has_moved_is_no_success(rig):
    rig.start({"/api": redirect("/api/", 301), "/api/": OK}, tools=[tool(method="POST")])
    assert failure(rig.call()) == (502, "internal", False)
    assert rig.targets == ["/api"]


def test_the_sites_public_name_stands_for_the_origin(rig):
    site = SITE | {"public_url": f"http://localhost:{rig.other.port}"}
    rig.start({"/api": redirect(site["public_url"] + "/b"), "/b": OK}, site=site, tools=[tool()])
    assert rig.data() == 1
    assert rig.origin.requests[1].get("host") == f"localhost:{rig.other.port}"
    assert not rig.other.requests


def test_connect_to_keeps_the_name_for_host_and_tls(rig, tmp_path):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("localhost").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with ScriptedOrigin(tls) as secure:
        serve_pages(secure, {"/api": OK})
        base_url = f"https://localhost:{rig.other.port}"
        origin = {"base_url": base_url, "connect_to": f"127.0.0.1:{secure.port}"}
        tools = [tool(url=f"{base_url}/api"), tool("relative")]
        assert failure(rig.start(origin=origin, tools=tools).call())[1] == "internal"
        rig.start(origin=origin | {"ca_file": str(tmp_path / "ca.pem")}, tools=tools)
        assert rig.data() == rig.data(name="relative") == 1
        assert {request.get("host") for request in secure.requests} == {base_url[8:]}


@pytest.mark.parametrize(
    "path",
    [
        "/admin/",
        "/admin",
        "/ADMIN/users",
        "/%61dmin/users",
        "/%2561dmin/users",
        "//admin/users",
        "/admin%2Fusers",
        "/admin\\users",
        "/admin;x/users",
        "/login.php/x",
        "/v1.a/../admin/",
        "/a/%2e%2e/admin/",
    ],
)
def test_a_caller_who_chooses_the_path_cannot_reach_an_excluded_one(rig, path):
    rig.start(injection=EXCLUDED, tools=[path_tool(rig.origin.url + "{{p}}")])
    assert failure(rig.call({"p": path})) == INVALID
    assert not rig.targets


def test_nor_by_a_redirect_or_from_a_folder_above(rig):
    pages = {"/docs/go": redirect("/admin/"), "/docs/administer": OK}
    rig.start(pages, injection=EXCLUDED, tools=[path_tool("/docs/{{p}}")])
    assert failure(rig.call({"p": "go"})) == failure(rig.call({"p": "private/a"})) == INVALID
    assert rig.data({"p": "administer"}) == 1
    assert rig.targets == ["/docs/go", "/docs/administer"]


def test_nor_by_a_short_link(rig):
    rig.start({"/": redirect("/admin/")}, injection=EXCLUDED, tools=[path_tool("/?p={{p}}")])
    assert failure(rig.call({"p": "7"})) == INVALID
    assert rig.targets == ["/?p=7"]


def test_nor_under_a_second_name_of_the_site(rig):
    second = f"http://localhost:{rig.origin.port}"
    rig.start(
        {"/go": redirect(f"{second}/admin/")},
        origin={"allowed_origins": [second]},
        injection=EXCLUDED,
        tools=[path_tool(second + "{{p}}")],
    )
    assert failure(rig.call({"p": "/admin/"})) == failure(rig.call({"p": "/go"})) == INVALID
    assert rig.targets == ["/go"]


@pytest.mark.parametrize("name", ["public", "internal"])
def test_behind_tls_the_origin_may_redirect_to_its_plain_address(rig, name):
    public = f"localhost:{rig.other.port}"
    plain = f"http://{public}" if name == "public" else rig.origin.url
    pages = {"/api": redirect(f"{plain}/api/?a=%2F", 301), "/api/": page("<main>Here")}
    rig.start(pages, tools=[tool(type="dom_extract")])
    data = rig.data(headers={"host": public, "x-forwarded-proto": "https"})
    assert (data["url"], data["text"]) == (f"https://{public}/api/?a=%2F", "Here")
    assert not rig.other.requests


@pytest.mark.parametrize("url", ["/api/posts/{{p}}", "/api/posts/7?q={{p}}"])
def test_the_publisher_may_point_a_tool_at_an_excluded_path(rig, url):
    rig.start({"/api/posts/7": OK}, injection=EXCLUDED, tools=[path_tool(url)])
    assert rig.data({"p": "7"}) == 1


@pytest.mark.parametrize("template", ["{{p}}", "/{{p}}", "ORIGIN{{p}}"])
def test_a_tool_that_takes_a_path_takes_the_sites_full_urls(rig, template):
    inputs = {"p": {"type": "string", "pattern": "^[^:]*$"}}
    entry = tool(inputs=inputs, url=template.replace("ORIGIN", rig.origin.url))
    rig.start({"/caf%C3%A9": OK, "/": OK}, site=SITE, injection=EXCLUDED, tools=[entry])
    for site in (rig.url, rig.origin.url, "HTTPS://shop.example"):
        assert rig.data({"p": f"{site}/café#menu"}) == rig.data({"p": f"{site}/?p=7"}) == 1
    for url in (rig.other.url, f"{rig.url}/admin/", f"{rig.url}/?pagename=admin", "http://["):
        assert failure(rig.call({"p": url})) == INVALID
    assert set(rig.targets) == {"/caf%C3%A9", "/?p=7"}


@pytest.mark.parametrize(
    ("path", "target", "is_taken_beside_exclusions"),
    [
        ("/a#top", "/a", True),
        ("/a?#top?x=y", "/a", True),
        ("/a?q=tree fern&page=2#top", "/a?q=tree%20fern&page=2", True),
        ("/a?s=caf%C3%A9+noir", "/a?s=caf%C3%A9+noir", True),
        ("/a?colour=red", "/a?colour=red", False),
        ("/a?q=Admin%2Fpeople", "/a?q=Admin%2Fpeople", False),
        ("/a?q=x;pagename=admin", "/a?q=x%3Bpagename=admin", True),
        ("/a?/admin/search=1", "/a?/admin/search=1", False),
    ],
)
def test_a_path_may_have_a_query_and_a_fragment(path, target, is_taken_beside_exclusions, rig):
    rig.start({"/a": OK}, injection=EXCLUDED, tools=[path_tool("{{p}}")])
    assert (rig.call({"p": path}).status_code == 200) == is_taken_beside_exclusions
    assert rig.targets == ([target] if is_taken_beside_exclusions else [])


def test_without_exclusions_any_query_is_taken_unless_the_template_goes_on(rig):
    tools = [path_tool("{{p}}"), path_tool("{{p}}?raw=1") | {"name": "raw"}]
    rig.start({"/a": OK}, tools=tools)
    assert rig.data({"p": "/a?colour=red#top"}) == 1
    assert failure(rig.call({"p": "/a?colour=red"}, name="raw")) == INVALID
    assert rig.targets == ["/a?colour=red"]


def test_large_answers_are_refused_while_their_budget_is_spent(rig, monkeypatch):
    budget = HeldBodies(3 << 20)
    monkeypatch.setattr(site_reader, "HELD_BODIES", budget)
    pages = {"/large": json_page("a" * (3 << 19)), "/small": OK}
    rig.start(pages, tools=[path_tool("{{p}}") | {"cache": {"s_maxage": 0}}])
    budget.claim("another site", 2 << 20, 0)
    assert failure(rig.call({"p": "/large"})) == (503, "internal", True)
    assert rig.data({"p": "/small"}) == 1
    budget.release("another site", 2 << 20)
    assert [len(rig.data({"p": "/large"})) for _ in range(3)] == [3 << 19] * 3


def test_the_app_is_asked_under_its_root_path():
    inner = Starlette(routes=[Route("/api", JSONResponse(1))])
    config = config_of(paths={"namespace": "/shop/_webmcp"}, tools=[tool(url="/shop/api")])
    client = TestClient(WebMCPMiddleware(inner, config), root_path="/shop")
    assert client.post("/shop/_webmcp/exec/t").json()["data"] == 1


@pytest.fixture
def wrapped():
    async def api(request):
        state = request.scope.get("state", {})
        return JSONResponse([request.client.host, request.cookies, state.get("database")])

    def stream(*pieces):
        async def chunks():
            for piece in pieces:
                yield b"1" * (1 // piece)
            while True:
                yield b" " * 65536

        return lambda request: StreamingResponse(chunks())

    @asynccontextmanager
    async def lifespan(app):
        yield {"database": "open"}

    routes = [
        Route("/api", api),
        Route("/endless", stream()),
        Route("/crash", stream(1, 0)),
        Route("/robots.txt", PlainTextResponse("Disallow: /cart\n")),
    ]
    config = config_of(site=SITE, tools=[path_tool("{{p}}")], mcp={"enabled": True})
    app = WebMCPMiddleware(Starlette(routes=routes, lifespan=lifespan), config)
    return TestClient(app, client=("192.0.2.7", 1), cookies={"a": "b"})


def test_under_the_middleware_the_app_is_the_origin(wrapped):
    with wrapped:
        answer = wrapped.post("/_webmcp/exec/t", json={"p": "/api"})
        assert answer.json()["data"] == ["192.0.2.7", {}, "open"]
        assert wrapped.get("/robots.txt").text.startswith("Disallow: /cart\n\n# cf-webmcp:begin")


def test_the_app_has_the_same_caps_and_needs_no_lifespan(wrapped):
    def call(path):
        return failure(wrapped.post("/_webmcp/exec/t", json={"p": path}))[1]

    assert [call("/endless"), call("/crash"), call("/gone")] == [
        "response_too_large",
        "internal",
        "not_found",
    ]
    params = {"name": "t", "arguments": {"p": "/api"}}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    answer = wrapped.post("/_webmcp/mcp", json=message, headers={"accept": "application/json"})
    assert answer.json()["result"]["structuredContent"]["data"] == ["192.0.2.7", {}, None]
