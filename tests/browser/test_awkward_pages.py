"""Pages whose own scripts could make a tool say something untrue, or send the wrong thing."""

import time

import pytest

from tests.conftest import CHROMIUM_FLAGS, CHROMIUM_NAMES
from tests.support.agent import Agent
from tests.support.page_table import document

RULE = """
[[forms]]
name = "{0}"
description = "A tool."
selector = "#{0}"
mode = "script"
autosubmit = {1}
timeout = 3
params = [{{ selector = "input, select", description = "A field." }}]
results = [{{ outcome = "success", {2} }}]
"""
RULES = (
    RULE.format("send", "true", 'selector = ".ok"')
    + RULE.format("wait", "false", 'selector = ".ok"')
    + RULE.format("find", "true", 'selector = "#found", items = "li"')
)
POST = "await fetch('/post', { method: 'POST', body: new URLSearchParams(new FormData(form)) });"
SHOW_OK = "out.innerHTML = '<p class=ok>Got it</p>';"
LIST = "found.innerHTML = await (await fetch('/api')).text();"


def on_submit(code):
    return f"""<script>document.onsubmit = async (event) => {{
    event.preventDefault(); const form = event.target; {code} }}</script>"""


@pytest.fixture
def show(site, agent):
    def load(tool, fields="<input name=t>", button="", rest="", tag="method=post action=/post"):
        form = f"<form id={tool} {tag}>{fields}<button name=op value=go {button}>Go</button></form>"
        page = document(f"{form}<div id=out></div>{rest}")
        site.pages = {"/": page, "/post": document("<p class=ok>Got it"), **site.pages}
        return agent.visit(site.url, tool)[tool]

    return load


def ask(agent, tool="send", **arguments):
    return agent.ask(tool, **arguments)


def start_waiting(agent):
    return agent.start_waiting("wait", t="words")


def fails(status):
    return lambda request, wire: wire.reply(
        status=status, headers={"Access-Control-Allow-Origin": "*"}
    )


def test_a_write_to_another_site_is_never_offered_for_retry(show, agent, site):
    post = f"await fetch('{site.origin.url}/post', {{ method: 'POST', mode: 'no-cors' }});"
    show("send", "<input name=q>", rest=on_submit(post), tag="")
    assert [ask(agent, q="words")["outcome"] for _ in range(2)] == ["unknown", "repeated"]
    assert len(site.requests_to("/post")) == 1


def test_another_sites_500_outweighs_the_page(show, agent, site):
    site.pages["/post"] = fails(500)
    show(
        "send",
        rest=on_submit(f"await fetch('{site.origin.url}/post', {{ method: 'POST' }}); {SHOW_OK}"),
    )
    assert ask(agent, t="words")["outcome"] == "unknown"


@pytest.mark.parametrize(("failing", "outcome"), [("/event", "success"), ("/post", "unknown")])
def test_analytics_is_not_taken_for_the_form(show, agent, site, failing, outcome):
    site.pages = {"/event": "fine", failing: fails(500)}
    show("send", rest=on_submit(f"fetch('/event', {{ method: 'POST' }}); {POST} {SHOW_OK}"))
    assert ask(agent, t="words")["outcome"] == outcome


@pytest.mark.parametrize(
    ("fields", "arguments"),
    [
        (
            """<select name=a onchange="form.b.innerHTML = '<option>Lyon'"><option>DE<option>FR</select>
            <select name=b><option>Bonn</select>""",
            {"a": "FR", "b": "Bonn"},
        ),
        ('<input name=a oninput="form.b.disabled = true"><input name=b>', {"a": "x", "b": "y"}),
        ("<input name=b>", {"b": "two\nlines"}),
    ],
    ids=["dependent list", "disabled", "line break"],
)
def test_a_value_that_does_not_hold_is_not_sent(show, agent, site, fields, arguments):
    show("send", fields)
    assert ask(agent, **arguments)["message"].startswith("Nothing was sent. b: ")
    assert not site.posted("/post")


def test_a_call_does_not_resend_an_earlier_calls_values(show, agent, site):
    show("send", "<input name=t><input name=cc value=own>", rest=on_submit(POST + SHOW_OK))
    ask(agent, t="1", cc="other")
    ask(agent, t="2")
    assert site.posted("/post") == [{"t": "1", "cc": "other"}, {"t": "2", "cc": "own"}]


def test_the_pages_own_refusal_is_passed_on_and_locks_nothing(show, agent, site):
    check = "form.t.className = form.t.value == 'bad' ? 'error' : ''; if (form.t.className) return;"
    show("send", rest=on_submit(check + POST + SHOW_OK))
    assert ask(agent, t="bad")["message"] == "Nothing was sent. t: refused by the page"
    assert ask(agent, t="good")["outcome"] == "success"


def test_a_form_that_sends_from_its_buttons_click_handler(show, agent, site):
    click = f"event.preventDefault(); (async () => {{ {POST} {SHOW_OK} }})()"
    show("send", button=f'onclick="{click}"', tag="")
    assert ask(agent, t="private")["outcome"] == "success"
    assert "private" not in agent.page.url


@pytest.mark.parametrize("how", ["slow body", "debounced", "as you type"])
def test_an_emptied_list_is_not_taken_for_no_results(show, agent, site, how):
    def api(request, wire):
        wire.begin_chunks("text/plain")
        time.sleep(0.6 * (how == "slow body"))
        wire.send_chunk(b"<li>fern")
        wire.send_chunk(b"")

    site.pages["/api"] = api
    code = {
        "slow body": on_submit(f"found.innerHTML = ''; {LIST}"),
        "debounced": on_submit(f"found.innerHTML = ''; setTimeout(async () => {{ {LIST} }}, 400)"),
        "as you type": on_submit("")
        + f"<script>document.oninput = async () => {{ {LIST} }}</script>",
    }[how]
    show("find", "<input name=q>", rest="<ul id=found><li>old</ul>" + code, tag="")
    assert ask(agent, "find", q="fern")["items"] == ["fern"]


@pytest.mark.parametrize("around", ["<div>", "<dialog>"])
def test_more_ways_to_hide_a_honeypot(site, agent, around):
    traps = [
        "height:0;overflow:hidden",
        "width:1px;overflow:hidden",
        "display:none",
        "position:absolute;left:-5000px",
    ]
    fields = "".join(f"<div style={style}><input name=h{n}></div>" for n, style in enumerate(traps))
    site.pages["/"] = document(f"{around}<form id=send><input name=t>{fields}</form>")
    assert list(agent.visit(site.url, "send")["send"]["inputSchema"]["properties"]) == ["t"]


@pytest.mark.parametrize(
    ("guard", "posted"),
    [
        ("setTimeout(() => this.disabled = true)", {"t": "words", "op": "go"}),
        ("this.disabled = true; this.form.submit()", {"t": "words"}),
    ],
)
def test_a_guard_against_double_clicks_changes_nothing(show, agent, site, guard, posted):
    show("wait", button=f'onclick="{guard}"')
    call = start_waiting(agent)
    agent.page.click("button")
    assert agent.result(call)["outcome"] == "success"
    assert site.posted("/post") == [posted]


def test_the_tool_works_again_after_the_back_button(site, chromium, program):
    site.pages = {
        "/": document("<form id=send method=post action=/post><input name=t></form>"),
        "/post": document("<p class=ok>Got it"),
    }
    with chromium.browser_type.launch(
        executable_path=program(*CHROMIUM_NAMES),
        args=[*CHROMIUM_FLAGS, "--enable-features=WebMCP"],
        ignore_default_args=["--disable-back-forward-cache"],
    ) as browser:
        agent = Agent(browser.new_page())
        agent.visit(site.url, "send")
        assert ask(agent, t="1")["outcome"] == "success"
        agent.page.evaluate("void setTimeout(() => history.back(), 50)")
        agent.page.wait_for_timeout(1500)  # Playwright reports no load for a restored page.
        assert ask(agent, t="2")["outcome"] == "success"
    assert site.posted("/post") == [{"t": "1"}, {"t": "2"}]
