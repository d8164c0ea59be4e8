import re

import httpx
import pytest

from tests.support.mcp_client import ask_mcp
from tests.support.servers import Command
from webmcp_proxy import demo as demo_package

MESSAGE = {"name": "Visitor", "email": "visitor@example.test", "message": "Do you ship ferns?"}


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with Command(tmp_path_factory.mktemp("demo"), "demo") as command:
        yield command


@pytest.fixture
def posts(agent):
    sent = []
    agent.page.on("request", lambda request: request.method == "POST" and sent.append(request))
    return sent


def test_prints_the_address_to_open(demo):
    assert f"Open {demo.url}/" in demo.log


def test_the_tools_are_registered_and_listed_on_the_page(demo, agent):
    tools = agent.visit(demo.url, "search", "contact", "contact_alt")
    assert tools["contact"]["description"].startswith("Prepare a message to the nursery.")
    assert tools["contact_alt"]["description"].startswith("Prepare a wholesale enquiry.")
    email = tools["contact"]["inputSchema"]["properties"]["email"]
    assert email["description"] == "The address to reply to."
    agent.wait_until(lambda: agent.page.locator("#tools dt").count() == len(tools))
    assert tools["search"]["description"] in agent.page.inner_text("#tools")


def test_the_twin_stamped_by_hand_passes_through_untouched(demo):
    origin = demo.log.split("without the proxy: ")[1].split()[0]

    def twin(url):
        return httpx.get(url).text.partition('<form id="contact-alt"')[2].partition("</form>")[0]

    assert "toolname" in twin(origin)
    assert twin(demo.url) == twin(origin)


@pytest.mark.parametrize(
    ("tool", "form"), [("contact", "#contact"), ("contact_alt", "#contact-alt")]
)
def test_a_call_fills_the_form_and_waits_for_the_click(demo, agent, posts, tool, form):
    agent.visit(demo.url, tool)
    call = agent.start(tool, MESSAGE)
    agent.wait_until(lambda: agent.page.input_value(f"{form} [name=message]") == MESSAGE["message"])
    agent.page.wait_for_timeout(300)
    assert not posts
    assert not agent.answers(call)

    agent.page.click(f"{form} button")
    answer = agent.answer(call)
    assert answer["output"]["sent"] is True
    assert answer["output"]["message"] == agent.page.inner_text(f"{form} [role=status]")
    assert len(posts) == 1


def test_the_browser_refuses_an_invalid_email(demo, agent, posts):
    agent.visit(demo.url, "contact")
    agent.start("contact", {**MESSAGE, "email": "no address"})
    agent.wait_until(lambda: agent.page.input_value("#contact [name=email]"))
    agent.page.click("#contact button")
    agent.page.wait_for_timeout(300)
    assert agent.page.locator("#contact [name=email]:invalid").count() == 1
    assert not posts


def test_without_webmcp_a_person_is_told_how_and_is_served_as_usual(demo, plain_chromium):
    with plain_chromium.new_context() as context:
        page = context.new_page()
        page.goto(demo.url)
        assert "--enable-features=WebMCP" in page.inner_text("#switch-on")
        assert page.is_visible("#switch-on")
        for name, value in MESSAGE.items():
            page.fill(f"#contact [name={name}]", value)
        page.click("#contact button")
        page.wait_for_url("**/thanks")


def test_the_search_returns_its_results(demo, agent):
    agent.visit(demo.url, "search")
    [block] = agent.call("search", {"q": "fern"})["output"]
    items = block["result"]["items"]
    assert [item["name"] for item in items] == agent.page.locator("#results h2").all_inner_texts()
    assert "Boston fern" in httpx.get(items[0]["url"]).text


def test_the_draft_leaves_consent_to_the_person(demo, agent, posts):
    tools = agent.visit(f"{demo.url}/visit", "draft_tour_booking")
    assert list(tools["draft_tour_booking"]["inputSchema"]["properties"]) == ["email", "day"]
    answer = agent.call("draft_tour_booking", {"email": MESSAGE["email"], "day": "2030-05-01"})
    assert answer["output"] == {"submitted": False, "filled": ["email", "day"]}
    assert not posts
    agent.page.check("[name=consent]")
    agent.page.click("#tour button")
    agent.page.wait_for_url("**/thanks")


def test_the_form_that_submits_by_script_answers_truly(demo, agent, posts):
    agent.visit(f"{demo.url}/visit", "reserve_plant")
    for plant, outcome in [("Boston fern", "success"), ("Monstera", "error")]:
        result = agent.call("reserve_plant", {"plant": plant})["output"]
        assert (result["outcome"], result["message"]) == (
            outcome,
            agent.page.inner_text("[role=status]"),
        )
    assert len(posts) == 2


def test_an_assistant_reads_over_mcp_and_then_drafts_in_the_browser(demo, agent, posts):
    def call(name, arguments):
        result = ask_mcp(endpoint, lambda client: client.call_tool(name, arguments))
        return result.structured_content["data"]

    endpoint = f"{demo.url}/_webmcp/mcp"
    [entry] = call("list_pages", {"query": "maidenhair"})["entries"]
    text = call("read_page", {"path": entry["url"].removeprefix(demo.url)})["text"]
    assert text.startswith("Maidenhair fern Fine leaves on black stems.")

    instructions = ask_mcp(endpoint, lambda client: client.instructions)
    page = re.search(r"- contact: .*\(on (.*)\)", instructions)[1]
    agent.visit(str(httpx.URL(endpoint).join(page)), "contact")
    question = f"Your page says: {text[:43]} Would a bathroom do?"
    agent.start("contact", MESSAGE | {"message": question})
    agent.wait_until(lambda: agent.page.input_value("#contact [name=message]") == question)
    assert not posts


def test_it_runs_without_the_mcp_extra(monkeypatch):
    monkeypatch.setattr(demo_package, "find_spec", lambda name: None)
    with demo_package.example_site(8080) as config:
        assert (config.mcp.enabled, config.site.base_url) == (False, "http://127.0.0.1:8080")
