"""What each visitor downloads, and that the script stays out of the page's way."""

import gzip
import os
import subprocess
from urllib.parse import urlsplit

import httpx
import pytest

from tests.browser.pages import ADDRESS, POST, RULE, form, on_submit, reply, script, show
from tests.support.page_table import document
from tests.support.servers import wait_until

RULES = f"""{RULE}autosubmit = true
[[tools]]
name = "read"
description = "Read."
executor = {{ type = "http_json", url_template = "/slow" }}
"""


def our_files(page):
    """A list that gains the start of each name, such as "loader", and the file's address."""
    seen = []

    def note(request):
        name = urlsplit(request.url).path.removeprefix("/_webmcp/")
        if name.endswith(".js"):
            seen.append((name.partition(".")[0], request.url))

    page.on("request", note)
    return seen


def test_each_file_is_fetched_only_when_it_is_needed(site, agent):
    seen = our_files(agent.page)
    show(site, agent, form() + on_submit(POST + "f.append('Thanks')"))
    assert list(dict(seen)) == ["loader", "bootstrap"]
    agent.ask("t", email=ADDRESS)
    assert [name for name, _ in seen] == ["loader", "bootstrap"]
    assert len(gzip.compress(httpx.get(seen[0][1]).content)) < 1000


def test_without_webmcp_a_visitor_gets_the_loader_alone(site, plain_chromium):
    site.pages["/"] = document(form())
    with plain_chromium.new_context() as context:
        page = context.new_page()
        seen = our_files(page)
        page.clock.install()
        page.goto(site.url)
        page.clock.run_for(20_000)
        page.evaluate("fetch('/later')")
    assert list(dict(seen)) == ["loader"]


def test_frames_repeat_no_tool(site, agent):
    show(site, agent, form() + "<iframe src=/frame></iframe>", frame=document(form()))
    agent.page.frame_locator("iframe").locator("form[toolname='']").wait_for()
    names = "async () => (await document.modelContext.getTools()).map(({ name }) => name)"
    assert agent.wait_until(
        lambda: sorted(agent.page.evaluate(names)) == ["form_result", "read", "t"]
    )


def test_a_form_in_a_frame_works_with_a_host_that_only_the_top_page_has(site, plain_chromium):
    host = script(
        "window.tools = {}; document.modelContext = { registerTool(tool) { tools[tool.name] = tool } }"
    )
    framed = document(form() + on_submit(POST + "f.append('Merci.')"))
    site.pages = {
        "/": document(host + "<iframe src=/frame></iframe>"),
        "/frame": framed,
        "/post": "ok",
    }
    with plain_chromium.new_context() as context:
        page = context.new_page()
        page.goto(site.url)
        page.wait_for_function("tools.t")
        assert page.evaluate("email => tools.t.execute({ email })", ADDRESS)["message"] == "Merci."


CANCELLED = """async ([name, input]) => {
  const tools = await document.modelContext.getTools();
  window.cancellation = new AbortController();
  document.modelContext.executeTool(tools.find((each) => each.name == name), input, cancellation).catch(() => {});
}"""


def test_cancelling_stops_an_executors_request(site, agent):
    show(site, agent, form(), slow=site.hang)
    agent.page.evaluate(CANCELLED, ["read", {}])
    agent.wait_until(lambda: site.requests_to("/slow"))
    with agent.page.expect_event("requestfailed"):
        agent.page.evaluate("cancellation.abort()")


def test_a_retry_after_a_cancelled_write_learns_its_outcome(site, agent):
    def slow(request, wire):
        site.released.wait(10)
        return reply("ok")(request, wire)

    show(site, agent, form() + on_submit(POST + "f.append('Merci.')"), post=slow)
    agent.page.evaluate(CANCELLED, ["t", {"email": ADDRESS}])
    agent.wait_until(lambda: site.posted("/post"))
    agent.page.evaluate("cancellation.abort()")
    retry = agent.start("t", {"email": ADDRESS})
    site.released.set()
    assert agent.result(retry)["message"].endswith("Merci.")
    assert len(site.posted("/post")) == 1


@pytest.mark.timeout(180)
def test_firefox_keeps_a_later_import_map_and_a_working_form(site, program, tmp_path):
    page = f"""{form()}<script type=importmap>{{"imports": {{"address": "/address.js"}}}}</script>
    <script type=module>import address from "address"; email.value = address; onload = () => go.click()</script>"""
    site.pages = {
        "/": document(page),
        "/address.js": reply(f"export default '{ADDRESS}'", type="text/javascript"),
    }
    # Whatever is not loopback goes to our own origin, and no further.
    port = urlsplit(site.origin.url).port
    preferences = {
        "proxy.type": 1,
        "dns.disabled": "true",
        "proxy.failover_direct": "false",
        "trr.mode": 5,
    }
    for scheme in ("http", "ssl"):
        preferences |= {f"proxy.{scheme}": '"127.0.0.1"', f"proxy.{scheme}_port": port}
    lines = [f'user_pref("network.{name}", {value});' for name, value in preferences.items()]
    (tmp_path / "user.js").write_text("\n".join(lines))
    command = [
        program("firefox-esr", "firefox"),
        "--headless",
        "--no-remote",
        "--profile",
        tmp_path,
        site.url,
    ]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=os.environ | {"HOME": str(tmp_path)}, **quiet) as firefox:
        try:
            assert wait_until(lambda: site.posted("/post"), 120) == [{"email": ADDRESS}]
        finally:
            firefox.terminate()
