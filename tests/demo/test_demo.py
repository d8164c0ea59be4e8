"""The demo as a visitor tries it: with no flag, unless a test says so."""

import re
import socket

import httpx
import pytest
from playwright.sync_api import expect

from tests.support.commands import Folder
from tests.support.mcp_client import ask_mcp
from tests.support.servers import Command
from webmcp_proxy import demo as demo_package

MESSAGE = {"name": "Visitor", "email": "visitor@example.test", "message": "Do you ship ferns?"}
PATIENCE = {"timeout": 30_000}


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with Command(tmp_path_factory.mktemp("demo"), "demo") as command:
        yield command


@pytest.fixture(scope="module")
def origin_url(demo):
    return demo.log.split("without the proxy: ")[1].split()[0].rstrip("/")


@pytest.fixture
def page(request, demo):
    """Its `posts` are the paths that forms were sent to."""
    browser = request.getfixturevalue(getattr(request, "param", "plain_chromium"))
    with browser.new_context(base_url=demo.url) as context:
        page = context.new_page()
        page.posts, errors = [], []

        def note(sent):
            if sent.method == "POST" and "/_webmcp/" not in sent.url:
                page.posts.append(httpx.URL(sent.url).path)

        page.on("request", note)
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        assert not errors


in_both_browsers = pytest.mark.parametrize("page", ["plain_chromium", "chromium"], indirect=True)


class Panel:
    def __init__(self, page, tool):
        self.element = page.locator(f"agent-panel[data-tool={tool}]")
        self.answer = self.element.locator(".tryout-answer").last

    def field(self, name):
        return self.element.locator(f"[data-parameter={name}]")

    def type(self, name, text):
        self.field(name).click()
        self.element.page.keyboard.press("Control+a")
        self.element.page.keyboard.type(text)
        return self

    def call(self):
        self.element.get_by_role("button", name="Call").click()
        return self

    def waits(self):
        expect(self.element).to_contain_text("send it yourself", **PATIENCE)

    def answers(self, outcome, text):
        expect(self.answer).to_have_attribute("data-outcome", outcome, **PATIENCE)
        expect(self.answer).to_contain_text(text)


def is_red(locator):
    red, green = re.findall(r"\d+", locator.evaluate("e => getComputedStyle(e).color"))[:2]
    return int(red) > int(green)


def test_it_prints_the_address_to_open(demo):
    assert f"Open {demo.url}/" in demo.log


def test_a_busy_port_advises_only_what_the_command_has(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = Folder(tmp_path).run("demo", "--port", str(taken.getsockname()[1]))
    assert (result.exit_code, "--port" in result.output, "--host" in result.output) == (
        2,
        True,
        False,
    )


@in_both_browsers
def test_a_reservation_is_answered_with_the_sites_words(page):
    page.goto("/")
    panel = Panel(page, "reserve_plant")
    panel.call().answers("success", "One Boston fern is waiting")
    panel.field("plant").select_option("Monstera")
    panel.call().answers("error", "Sorry, Monstera is sold out.")
    assert is_red(page.locator("#reserve [role=status]"))
    assert page.posts == ["/reserve"] * 2


def test_a_search_shows_its_hits_on_both_sides(page):
    page.goto("/")
    Panel(page, "search").call()
    page.wait_for_url("**/search?q=ferns")
    Panel(page, "search").answers("success", "Boston fern")
    hits = Panel(page, "search").answer.locator("ol li").all_inner_texts()
    assert (
        hits == page.locator("#results h2").all_inner_texts() == ["Boston fern", "Maidenhair fern"]
    )
    assert not re.search("Call search|as the agent", Panel(page, "search").answer.text_content())


def test_an_answer_does_not_stay_beside_a_later_search(page):
    page.goto("/")
    panel = Panel(page, "search")
    panel.type("q", " ")
    page.keyboard.press("Backspace")
    panel.call().answers("error", "q")
    page.locator("#search input").press_sequentially("sun\n")
    page.wait_for_url("**/search?q=sun")
    expect(panel.field("q")).to_be_visible(**PATIENCE)
    assert panel.answer.count() == 0


def test_steps_lead_to_the_persons_click_and_the_next_pages_answer(page):
    page.goto("/")
    panel = Panel(page, "request_delivery")
    panel.call().answers("continue", "")
    expect(panel.element.get_by_role("button")).to_be_focused()
    expect(panel.field("address")).to_have_value("1 Garden Row")
    panel.call().waits()
    assert not page.posts
    page.click("text=Request delivery")
    after = Panel(page, "form_result")
    after.answers("sent", "We have your request")
    assert after.element.locator(".tryout-answer b").all_inner_texts() == ["waiting", "sent"]
    assert page.posts == ["/deliver"]


@in_both_browsers
@pytest.mark.parametrize("tool", ["contact", "contact_alt"])
def test_the_pair_waits_for_the_click_and_gives_the_sites_own_answer(page, tool):
    page.goto("/")
    panel, form = Panel(page, tool), page.locator("#" + tool.replace("_", "-"))
    panel.type("name", "Ada")
    page.keyboard.press("Tab")
    page.keyboard.type("ada@example.org\n")
    panel.waits()
    expect(form.locator("[name=email]")).to_have_value("ada@example.org")
    expect(form.locator("button")).to_be_focused()
    assert not page.posts
    form.locator("[name=message]").fill(" ")
    form.locator("button").click()
    panel.answers("error", "Please fill in: message.")
    assert is_red(form.locator("[role=status]"))
    panel.call().waits()
    form.locator("button").dblclick(delay=50)
    expect(panel.answer).to_contain_text("We will reply to ada@example.org", **PATIENCE)
    assert page.posts == ["/contact"] * 2


def test_the_draft_leaves_consent_to_the_person(page):
    page.goto("/visit")
    panel = Panel(page, "draft_tour_booking")
    panel.call().answers("drafted", "")
    assert panel.element.locator("[data-parameter]").count() == 2
    panel.waits()
    page.check("[name=consent]")
    page.click("#tour button")
    after = Panel(page, "form_result")
    after.answers("drafted", "")
    expect(after.element.get_by_text("A draft tells the agent no more")).to_be_visible()
    assert page.posts == ["/book"]


def test_the_tools_without_a_form_and_the_way_to_the_inspector(page):
    page.goto("/")
    Panel(page, "list_pages").call().answers("answered", "/plants/maidenhair-fern")
    for path, text in (("/search?q=sun", "String of pearls"), ("/visit#tour", "Tuesday")):
        Panel(page, "read_page").type("path", f"{path}\n").answers("answered", text)
    for name in ("reserve_plant", "search", "request_delivery", "contact", "read_page"):
        assert f'name = "{name}"' in page.inner_text(f"aside:has([data-tool={name}]) + figure")
    with page.expect_response("**/_webmcp/inspector*") as inspector:
        page.click("nav >> text=Inspector")
    assert inspector.value.status < 400


def test_only_the_labelled_pair_knows_of_agents(demo, origin_url):
    assert not re.search(
        "agentInvoked|respondWith|modelContext", httpx.get(f"{origin_url}/static/site.js").text
    )
    home = httpx.get(origin_url).text
    lead, _, pair = home.partition("do know of agents")
    assert ("toolname" in lead, lead.count("<form"), pair.count("<form")) == (False, 3, 2)
    twin = re.search('<form id="contact-alt".*?</form>', home, re.DOTALL)[0]
    assert twin in httpx.get(demo.url).text


def test_a_double_click_sends_once(page):
    page.goto("/")
    page.select_option("#reserve select", "Snake plant")
    page.dblclick("#reserve button", delay=100)
    expect(page.locator("#reserve .done")).to_contain_text("Snake plant", **PATIENCE)
    page.click("#reserve button")
    for name, value in MESSAGE.items():
        page.fill(f"#contact [name={name}]", value)
    page.dblclick("#contact button")
    page.wait_for_url("**/thanks")
    assert page.posts == ["/reserve", "/contact"]


def test_reserve_one_keeps_the_plant(page):
    page.goto("/plants/snake-plant")
    Panel(page, "site_forms").call().answers("answered", "Prepare a message to the nursery.")
    page.click("text=Reserve one")
    expect(page.locator("#reserve select")).to_have_value("Snake plant")
    expect(Panel(page, "reserve_plant").field("plant")).to_have_value("Snake plant", **PATIENCE)


def test_a_call_that_names_no_plant_reserves_none(demo, agent):
    agent.visit(f"{demo.url}/visit?plant=Snake plant", "reserve_plant")
    answer = agent.call("reserve_plant", {})["output"]
    assert (answer["outcome"], "plant" in answer["message"]) == ("error", True), answer
    assert agent.page.inner_text("#reserve [role=status]") == ""


@pytest.mark.parametrize(
    ("query", "count"),
    [("ferns", 2), ("fern shade", 1), ("Shady ferns!", 1), ("sun", 1), ("oak", 0)],
)
def test_the_search_takes_words_as_people_type_them(demo, query, count):
    assert httpx.get(f"{demo.url}/search", params={"q": query}).text.count("<li ") == count


def test_failures_are_shown_to_the_person(page):
    assert page.goto("/plants/oak").status == 404
    page.click("text=Back to the front page")
    page.route("**/reserve", lambda route: route.abort())
    page.select_option("#reserve select", "Boston fern")
    page.click("#reserve button")
    expect(page.locator("#reserve .problem")).to_contain_text("did not answer", **PATIENCE)
    assert is_red(page.locator("#reserve .problem"))


@pytest.mark.parametrize("size", [(1280, 720), (360, 640)])
def test_what_a_call_fills_is_in_view(page, size):
    page.set_viewport_size({"width": size[0], "height": size[1]})
    page.goto("/")
    Panel(page, "contact").call().waits()
    for name in MESSAGE:
        expect(page.locator(f"#contact [name={name}]")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") <= size[0]


def test_without_the_proxy_the_site_works_as_before(page, origin_url):
    page.goto(origin_url)
    expect(page.locator("nav >> text=Inspector")).to_be_hidden(**PATIENCE)
    page.select_option("#reserve select", "Boston fern")
    page.click("#reserve button")
    expect(page.locator("#reserve .done")).to_be_visible(**PATIENCE)


def test_an_assistant_reads_over_mcp_and_learns_where_the_forms_are(demo):
    async def read(client):
        listed = await client.call_tool("list_pages", {"query": "maidenhair"})
        [entry] = listed.structured_content["data"]["entries"]
        read = await client.call_tool("read_page", {"path": entry["url"]})
        return read.structured_content["data"]["text"], client.instructions

    text, instructions = ask_mcp(f"{demo.url}/_webmcp/mcp", read)
    assert text.startswith("Maidenhair fern Fine leaves on black stems.")
    assert re.search(r"- contact: .*\(on (.*)\)", instructions)[1] == f"{demo.url}/"


def test_it_runs_without_the_mcp_extra(monkeypatch):
    monkeypatch.setattr(demo_package, "find_spec", lambda name: None)
    with demo_package.example_site(8080) as config:
        assert (config.mcp.enabled, config.site.base_url) == (False, "http://127.0.0.1:8080")
