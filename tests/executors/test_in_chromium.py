import json

from tests.support.configs import FORM, SITE, tool
from tests.support.rig import json_page, page

PAGE = page("<!doctype html><html><head><title>A page</title></head><body><p>Hello</body></html>")
PAGES = {"/": PAGE, "/admin": PAGE, "/api": json_page(["fern"])}
TOOLS = [
    tool("search", {"q": "string"}, ["q"], url="/api?q={{q}}"),
    tool("order", {"plant": "string"}, method="POST"),
]


def envelope(answer):
    result = json.loads(answer["output"]["content"][0]["text"])
    assert answer["output"]["isError"] is not result["ok"]
    return result


def api_requests(rig):
    return [request for request in rig.origin.requests if request.target.startswith("/api")]


def test_the_tools_are_registered_and_answer_without_the_visitors_cookies(rig, agent):
    rig.start(PAGES, tools=TOOLS)
    agent.page.context.add_cookies([{"name": "session", "value": "a", "url": rig.url}])
    tools = agent.visit(rig.url, "search", "order")
    assert tools["search"]["inputSchema"] == TOOLS[0]["input_schema"]
    assert [tools[name]["annotations"]["readOnlyHint"] for name in ("search", "order")] == [
        True,
        False,
    ]
    assert envelope(agent.call("search", {}))["error"]["code"] == "invalid_input"
    assert envelope(agent.call("search", {"q": "a"})) == {"ok": True, "data": ["fern"]}
    assert envelope(agent.call("order", {"plant": "fern"}))["ok"]
    sent = [(request.method, request.get("cookie")) for request in api_requests(rig)]
    assert sent == [("GET", None), ("POST", None)]


def test_a_write_whose_answer_is_lost_is_not_retriable(rig, agent):
    rig.start(PAGES, tools=TOOLS)
    agent.visit(rig.url, "search", "order")
    agent.page.route("**/exec/*", lambda route: route.abort())
    errors = [envelope(agent.call(name, {"q": "a"}))["error"] for name in ("search", "order")]
    assert [error["retriable"] for error in errors] == [True, False]


def test_a_page_gains_the_links_unless_it_is_excluded(rig, agent):
    rig.start(PAGES, site=SITE, tools=TOOLS, injection={"exclude_paths": ["/admin"]})
    agent.visit(rig.url, "search")
    manifest = agent.page.get_attribute("head link[rel=webmcp]", "href")
    assert manifest == "https://shop.example/.well-known/webmcp"
    assert agent.visit(f"{rig.url}/admin") == {}
    assert agent.page.locator("link, script").count() == 0


def test_another_sites_page_cannot_write_by_fetch_or_form(rig, agent):
    rig.start(PAGES, tools=TOOLS)
    url = f"{rig.url}/_webmcp/exec/order"
    rig.other.answer(f"<form method=post action={url}><button>Go</button></form>".encode())
    agent.page.goto(f"http://localhost:{rig.other.port}/")
    with agent.page.expect_response(url) as fetched:
        agent.page.evaluate("url => fetch(url, {method: 'POST', mode: 'no-cors', body: '{}'})", url)
    with agent.page.expect_response(url) as submitted:
        agent.page.click("button")
    assert (fetched.value.status, submitted.value.status) == (403, 403)
    assert not api_requests(rig)


def test_the_landing_page_fits_a_phone_and_links_back(rig, agent):
    form = FORM | {"paths": ["/" + "a" * 90]}
    rig.start(
        PAGES, site=SITE | {"name": "N" * 60}, forms=[form], tools=TOOLS, mcp={"enabled": True}
    )
    agent.page.set_viewport_size({"width": 320, "height": 600})
    agent.visit(f"{rig.url}/mcp")
    assert agent.page.evaluate("document.documentElement.scrollWidth") <= 320
    agent.page.click("nav a")
    agent.page.wait_for_url(f"{rig.url}/")


def test_the_landing_page_says_whether_webmcp_is_on(rig, agent, plain_chromium):
    rig.start(site=SITE, tools=TOOLS)
    agent.visit(f"{rig.url}/mcp", "search", "order")
    agent.wait_until(lambda: "order, search" in agent.page.inner_text("#status"))
    with plain_chromium.new_context() as context:
        plain = context.new_page()
        plain.goto(f"{rig.url}/mcp")
        assert plain.inner_text("#status").startswith("Not connected")
