"""Through the official client, in the protocol's current and earlier forms."""

import json
import re
from functools import partial

import httpx
import pytest
import tomli_w
from mcp.shared.exceptions import MCPError

from tests.support.configs import FORM, SITE, tool
from tests.support.mcp_client import ask_mcp
from tests.support.rig import json_page, serve_pages
from tests.support.servers import wait_until
from tests.support.wire import Wire

TOOLS = [
    tool("search", {"q": "string"}, ["q"], url="/api?q={{q}}", extra={"title": "Search"}),
    tool("query", method="POST", extra={"annotations": {"read_only_hint": True}}),
    tool("order", method="POST"),
    tool("unsubscribe", extra={"annotations": {"read_only_hint": False}}),
]
LIST = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}


def start(rig, **tables):
    return rig.start({"/api": json_page(["fern"])}, tools=TOOLS, mcp={"enabled": True}, **tables)


@pytest.fixture(params=["auto", "legacy"])
def ask(request, rig):
    return partial(ask_mcp, f"{rig.url}/_webmcp/mcp", mode=request.param)


def code_of(result):
    assert result.is_error
    return result.structured_content["error"]["code"]


def test_only_tools_that_read_are_listed(rig, ask):
    start(rig)
    search, query = ask(lambda client: client.list_tools()).tools
    assert (search.name, search.title, query.name) == ("search", "Search", "query")
    assert search.input_schema == TOOLS[0]["input_schema"]
    assert search.annotations.read_only_hint is True


def test_a_call_answers_with_the_envelope_and_shares_the_exec_routes_cache(rig, ask):
    start(rig)
    result = ask(lambda client: client.call_tool("search", {"q": "a"}))
    assert not result.is_error
    assert json.loads(result.content[0].text) == {"ok": True, "data": ["fern"]}
    assert result.structured_content == rig.call({"q": "a"}, "search").json()
    assert rig.targets == ["/api?q=a"]
    assert rig.origin.requests[0].get("x-forwarded-for") == "127.0.0.1"


@pytest.mark.parametrize("name", ["order", "unsubscribe", "contact", "nothing"])
def test_a_tool_that_is_not_listed_is_an_error_of_the_protocol(rig, ask, name):
    async def call(client):
        with pytest.raises(MCPError) as raised:
            await client.call_tool(name)
        return raised.value.code

    start(rig, forms=[FORM])
    assert (ask(call), rig.targets) == (-32602, [])


@pytest.mark.parametrize("arguments", [None, {"q": 5}])
def test_bad_input_is_an_error_that_the_model_can_read(rig, ask, arguments):
    start(rig)
    assert code_of(ask(lambda client: client.call_tool("search", arguments))) == "invalid_input"
    assert not rig.targets


def test_the_limit_is_shared_with_the_exec_route(rig, ask):
    start(rig, rate_limit={"requests_per_minute_per_ip": 1}).data(name="query")
    assert code_of(ask(lambda client: client.call_tool("query"))) == "rate_limited"


def test_the_instructions_point_to_the_forms(rig, ask):
    start(rig, site=SITE, forms=[FORM | {"paths": ["/contact"]}])
    instructions = ask(lambda client: client.instructions)
    assert "- contact: Write to us. (on https://shop.example/contact)" in instructions


def post(rig, message=LIST, **headers):
    accept = {"accept": "application/json, text/event-stream"}
    return rig.client.post("/_webmcp/mcp", json=message, headers=accept | headers)


def test_calls_over_either_route_are_counted_by_outcome(origin, serve):
    serve_pages(origin, {"/api": json_page(1, status=500), "/ok": json_page(1)})
    tools = [*TOOLS, tool("ok", url="/ok")]
    tables = {"origin": {"base_url": origin.url}, "tools": tools, "mcp": {"enabled": True}}
    proxy = serve(tomli_w.dumps(tables | {"server": {"drain_delay": 0}}))
    for name in ("nothing", "search", "order", "ok"):
        httpx.post(f"{proxy.url}/_webmcp/exec/{name}")
    ask_mcp(f"{proxy.url}/_webmcp/mcp", lambda client: client.call_tool("query"))
    wait_until(lambda: "tool=query" in proxy.log)
    counted = re.findall(r"tool=(\w+) outcome=(\w+)", proxy.log)
    assert counted == [
        ("search", "error"),
        ("order", "unknown"),
        ("ok", "success"),
        ("query", "error"),
    ]


def test_it_keeps_no_session_and_follows_a_reload(rig):
    answer = post(start(rig))
    assert len(answer.json()["result"]["tools"]) == 2
    assert "mcp-session-id" not in answer.headers
    assert rig.client.get("/_webmcp/mcp").status_code == 405
    rig.app.reconfigure(rig.config(tools=TOOLS[:1], mcp={"enabled": True}))
    assert len(post(rig).json()["result"]["tools"]) == 1
    rig.app.reconfigure(rig.config(tools=TOOLS))
    assert post(rig).status_code == 404


def test_a_page_needs_to_be_listed_and_a_body_to_be_small(rig):
    start(rig, cors={"allowed_origins": ["https://app.test"]})
    assert post(rig, origin="https://other.test").status_code == 403
    listed = post(rig, origin="https://app.test")
    assert listed.headers["access-control-allow-origin"] == "https://app.test"
    assert post(rig, LIST | {"params": {"cursor": "a" * 65536}}).status_code == 413


@pytest.mark.parametrize("path", ["/_webmcp/mcp", "/_webmcp/exec/query", "/_webmcp/exec/order"])
@pytest.mark.parametrize(
    ("origin", "more", "status"),
    [
        ("http://other.test", {}, 403),
        ("http://other.test", {"x-forwarded-host": "shop.example"}, 403),
        ("http://other.test", {"x-forwarded-proto": "https", "sec-fetch-site": "same-origin"}, 403),
        ("http://localhost.other.test", {}, 403),
        ("null", {"host": "other.test"}, 403),
        ("null", {"host": "other.test", "sec-fetch-site": "same-origin"}, 200),
        ("https://www.shop.example", {"x-forwarded-proto": "https"}, 200),
        ("http://shop.example", {}, 200),
        ("http://a.hosted.test:81", {}, 200),
        ("http://listed.test", {}, 200),
        ("http://localhost:8080", {}, 200),
        ("http://192.0.2.7", {}, 200),
        ("http://[::1]:8080", {}, 200),
    ],
)
def test_an_origin_that_only_equals_the_host_proves_nothing(rig, path, origin, more, status):
    cors = {"allowed_origins": ["http://listed.test"]}
    start(rig, site=SITE, hosts=["*.hosted.test"], cors=cors)
    headers = {"accept": "application/json", "origin": origin, "host": origin.partition("//")[2]}
    assert rig.client.post(path, json=LIST, headers=headers | more).status_code == status


@pytest.mark.parametrize("path", ["/_webmcp/mcp", "/_webmcp/exec/query"])
def test_a_body_that_stalls_is_given_up_on(rig, path):
    start(rig, server={"client_timeout": 0.1})
    with Wire.to(rig.client.base_url.port) as wire:
        wire.send_request(path, "POST", {"Content-Length": 10})
        assert wire.read_head().status == 408
