import json
import sys
from functools import partialmethod

import pytest

from tests.support.commands import serve_pages
from tests.support.page_table import document
from webmcp_proxy.authoring.browser.call_report import CallReport

RULES = """
[[forms]]
name = "search"
description = "Search."
selector = "#search"
mode = "attributes"
autosubmit = true
results = [{ outcome = "success", paths = ["/find"], items = "a", fields = { url = "@href" } }]

[[forms]]
name = "contact"
description = "Write."
selector = "#contact"
paths = ["/"]
mode = "MODE"
params = [{ name = "text", description = "The message." }]
"""
FORMS = (
    '<form id="search" action="/find"><input name="q"></form><form id="contact" method="post" '
    'action="{site}/send"><input name="text" required><button>Send</button></form>'
)
# Each goes to the origin's real address, which the script spells so that it is not mapped.
LEAKS = """<script>
const site = ["http:/", "127.0.0.1:PORT"].join("/");
const leak = () => {
  fetch(site + "/leak", {mode: "no-cors", keepalive: true});
  navigator.sendBeacon("/leak"); navigator.sendBeacon(site + "/leak");
  new Image().src = site + "/leak.png";
  new WebSocket(site.replace("http", "ws") + "/leak");
  new Worker(URL.createObjectURL(new Blob([`fetch("${site}/leak")`])));
  window.open(site + "/leak");
};
addEventListener("input", () => { leak(); addEventListener("pagehide", leak); });
</script>"""


@pytest.fixture
def call(folder, origin, in_browser):
    def run(tool, arguments, *options, mode="attributes", extra="", target="/"):
        page = document(FORMS.format(site=origin.url) + extra)
        found = document(f'<a href="{origin.url}/café">Fern</a>')
        serve_pages(origin, {"/": page, "/find": found, "/send": document("Thanks")})
        folder.write("page.html", page)
        folder.write(
            "webmcp.toml", f'[origin]\nbase_url = "{origin.url}"\n' + RULES.replace("MODE", mode)
        )
        result = in_browser("call", target, tool, json.dumps(arguments), *options)
        run.sent = [r for r in origin.requests if r.target != "/"]
        run.status, run.stderr = result.exit_code, result.stderr
        return result.stdout and json.loads(result.stdout)

    return run


def test_a_search_with_send_gives_what_the_agent_gets(call, origin):
    answer = call("search", {"q": "fern"}, "--send")
    assert (call.status, answer["status"]) == (0, "Completed")
    assert answer["output"][0]["result"]["items"] == [{"url": f"{origin.url}/caf%C3%A9"}]
    assert [request.target for request in call.sent] == ["/find?q=fern"]


def test_without_send_even_a_get_is_shown_and_blocked(call, origin):
    assert call("search", {"q": "fern"}) == {
        "status": "Blocked",
        "requests": [{"method": "GET", "url": f"{origin.url}/find?q=fern"}],
        "clicked": False,
    }
    assert (call.status, call.sent) == (0, [])


@pytest.mark.parametrize("mode", ["attributes", "script"])
def test_without_send_nothing_reaches_the_origin_by_any_way(call, origin, mode):
    answer = call(
        "contact", {"text": "hi"}, mode=mode, extra=LEAKS.replace("PORT", str(origin.port))
    )
    assert {"method": "POST", "url": f"{origin.url}/send", "body": "text=hi"} in answer["requests"]
    assert call.sent == []


@pytest.mark.parametrize("mode", ["attributes", "script"])
def test_with_send_the_click_is_made_and_the_form_is_sent_once(call, mode):
    answer = call("contact", {"text": "hi"}, "--send", mode=mode)
    assert (answer["status"], answer["clicked"]) == ("Completed", True)
    assert [(r.method, r.target, r.body) for r in call.sent] == [("POST", "/send", b"text=hi")]


def test_a_draft_is_never_sent(call):
    answer = call("contact", {"text": "hi"}, "--send", mode="draft")
    assert (answer["output"], call.sent) == ({"submitted": False, "filled": ["text"]}, [])


@pytest.mark.parametrize(
    ("mode", "arguments", "named"),
    [("attributes", {"colour": "x"}, "colour"), ("attributes", {}, "text"), ("script", {}, "text")],
)
def test_refused_input_fails_and_names_the_field(call, mode, arguments, named):
    answer = call("contact", arguments, "--send", mode=mode)
    assert (call.status, call.sent) == (1, [])
    assert named in (answer.get("error") or answer["output"]["message"])


def test_a_saved_page_meets_every_rule_and_reaches_nothing(call, origin):
    image = f'<img src="{origin.url}/picture">'
    answer = call("contact", {"text": "hi"}, mode="script", extra=image, target="page.html")
    assert (answer["requests"][0]["body"], origin.requests) == ("text=hi", [])


def test_an_unknown_tool_gets_the_list_of_those_there(call, monkeypatch):
    monkeypatch.setattr("webmcp_proxy.authoring.browser.calling._REGISTER_SECONDS", 1)
    assert (call("serch", {}), call.status) == ("", 1)
    assert 'has no tool "serch"; its tools: contact, search' in call.stderr


@pytest.mark.parametrize("text", ["{q: fern}", "{“q”: “fern”}", "[]", '{"n": NaN}'])
def test_bad_json_is_bad_usage(folder, text):
    result = folder.run("call", "page.html", "search", text)
    assert result.exit_code == 2
    assert '{"q": "fern"}' in result.stderr


def test_without_playwright_it_says_what_to_install(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "playwright.sync_api", None)
    result = folder.run("call", folder.write("page.html", "<form>"), "search", "{}")
    assert result.exit_code == 2
    assert "webmcp-proxy[browser]" in result.stderr


def test_the_pages_question_is_confirmed_for_the_person(call):
    asking = "<script>contact.onsubmit = () => confirm('Sure?')</script>"
    answer = call("contact", {"text": "Hi"}, "--send", extra=asking)
    assert (answer["status"], [request.body for request in call.sent]) == (
        "Completed",
        [b"text=Hi"],
    )


def test_a_token_in_the_forms_action_can_be_kept_out_of_sight(call, monkeypatch):
    monkeypatch.setattr(CallReport, "as_json", partialmethod(CallReport.as_json, discreet=True))
    token = "<script>contact.action += '?token=0123456789'</script>"
    assert call("contact", {"text": "Hi"}, extra=token)["requests"][0]["url"].endswith("?token=…")
