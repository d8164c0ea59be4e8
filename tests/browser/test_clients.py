"""One write and one search through each kind of client."""

import json
import re

import anyio
import pytest
from mcp import Client, StdioServerParameters

from tests.browser.pages import ADDRESS, RULE, form, reply
from tests.conftest import CHROMIUM_FLAGS, CHROMIUM_NAMES
from tests.support.page_table import document
from tests.support.servers import run_async

RULES = f"""{RULE}autosubmit = true
[[forms]]
name = "search"
description = "Search."
selector = "[role=search]"
autosubmit = true
"""
SEARCH = "<form role=search action=/find><input name=q></form>"
HITS = "<ul><li><a href=/a>Boston fern</a><li><a href=/b>Tree fern</a></ul>"
POLYFILL = "@mcp-b/webmcp-polyfill/dist/index.iife.js"
REGISTER_ONLY = (
    "window.tools = {}; document.modelContext = { registerTool(tool) { tools[tool.name] = tool } }"
)


@pytest.fixture
def shop(site):
    site.pages = {
        "/": document(SEARCH + form()),
        "/find": document(SEARCH + form() + HITS),
        "/post": reply(status=303, location="/done"),
        "/done": document(SEARCH + form() + "<p role=status>Thank you."),
    }
    return site


def assert_true_answers(shop, found, first, result, again):
    assert [item["title"] for item in found["items"]] == ["Boston fern", "Tree fern"]
    assert first["outcome"] == "loading"
    assert (result["outcome"], result["message"]) == ("sent", "Thank you.")
    assert (again["outcome"], again["earlier"]) == ("repeated", "sent")
    assert shop.posted("/post") == [{"email": ADDRESS}]


def run_in_page(shop, page, call):
    """`call` waits for a tool, and gives its answer."""
    page.goto(shop.url)
    found = call("search", {"q": "fern"})
    page.wait_for_url("**/find?q=fern")
    first = call("t", {"email": ADDRESS})
    page.wait_for_url("**/done")
    assert_true_answers(shop, found, first, call("form_result", {}), call("t", {"email": ADDRESS}))


def test_the_devtools_protocol(shop, agent):
    def call(name, arguments):
        agent.wait_until(lambda: agent.every_tool().get(name, {}).get("annotations"))
        return agent.call(name, arguments)["output"]

    run_in_page(shop, agent.page, call)


def test_the_polyfill(shop, plain_chromium, node_modules):
    def call(name, arguments):
        page.wait_for_selector("[data-webmcp-tool]")
        answer = page.evaluate(
            """async ([name, input]) => {
            for (;; await new Promise((done) => setTimeout(done, 20))) {
              const tool = (await document.modelContext.getTools()).find((each) => each.name == name);
              if (tool?.annotations) return document.modelContext.executeTool(tool, input);
            } }""",
            [name, json.dumps(arguments)],
        )
        return json.loads(answer)

    with plain_chromium.new_context() as context:
        context.add_init_script(path=node_modules / POLYFILL)
        page = context.new_page()
        run_in_page(shop, page, call)


@pytest.mark.parametrize("delay", [0, 300], ids=["at once", "late"])
def test_a_host_with_only_register_tool(shop, plain_chromium, delay):
    def call(name, arguments):
        page.wait_for_function("name => window.tools?.[name]", arg=name)
        return page.evaluate("([name, input]) => tools[name].execute(input)", [name, arguments])

    with plain_chromium.new_context() as context:
        context.add_init_script(f"setTimeout(() => {{ {REGISTER_ONLY} }}, {delay})")
        page = context.new_page()
        run_in_page(shop, page, call)


def test_playwright_mcp(shop, program, node_modules, tmp_path):
    launch = {
        "executablePath": program(*CHROMIUM_NAMES),
        "headless": True,
        "chromiumSandbox": False,
        "args": [*CHROMIUM_FLAGS, "--enable-features=WebMCP"],
    }
    options = {"browser": {"browserName": "chromium", "isolated": True, "launchOptions": launch}}
    (tmp_path / "options.json").write_text(json.dumps(options))
    arguments = [str(node_modules / "@playwright/mcp/cli.js"), "--config", "options.json"]
    server = StdioServerParameters(command=program("node"), args=arguments, cwd=tmp_path)

    async def call(client, name, arguments):
        await anyio.sleep(1.5)  # A model takes longer than this, and looks at no page in between.
        answer = await client.call_tool(f"webmcp_{name}", arguments)
        assert not answer.is_error, answer
        text = answer.content[0].text
        return json.JSONDecoder().raw_decode(text, re.search(r"\{\s*\"tool\"", text).start())[0]

    async def run():
        async with Client(server) as client:
            await client.call_tool("browser_navigate", {"url": shop.url})
            return [
                await call(client, "search", {"q": "fern"}),
                await call(client, "t", {"email": ADDRESS}),
                await call(client, "form_result", {}),
                await call(client, "t", {"email": ADDRESS}),
            ]

    assert_true_answers(shop, *run_async(run()))
