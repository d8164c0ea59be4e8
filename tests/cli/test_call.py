import json
import sys
from functools import partialmethod

import httpx
import pytest

from tests.support.commands import serve_pages
from tests.support.page_table import document
from tests.support.servers import free_port
from tests.support.wire import ScriptedOrigin
from webmcp_proxy.authoring.browser import calling
from webmcp_proxy.authoring.browser.call_report import CallReport, fields_in
from webmcp_proxy.authoring.browser.chromium import Tab
from webmcp_proxy.config import Origin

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
    def run(tool, arguments, *options, mode="attributes", extra="", target="/", pages=None):
        page = document(FORMS.format(site=origin.url) + extra)
        found = document(f'<a href="{origin.url}/café">Fern</a>')
        serve_pages(
            origin, {"/": page, "/find": found, "/send": document("Thanks")} | (pages or {})
        )
        folder.write("page.html", page)
        folder.write(
            "webmcp.toml", f'[origin]\nbase_url = "{origin.url}"\n' + RULES.replace("MODE", mode)
        )
        result = in_browser("call", target, tool, json.dumps(arguments), *options)
        run.sent = [r for r in origin.requests if r.target != "/"]
        run.loads = len(origin.requests) - len(run.sent)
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


@pytest.mark.parametrize("mode", ["attributes", "auto"])
def test_without_send_nothing_reaches_the_origin_by_any_way(call, origin, mode):
    answer = call(
        "contact", {"text": "hi"}, mode=mode, extra=LEAKS.replace("PORT", str(origin.port))
    )
    assert {"method": "POST", "url": f"{origin.url}/send", "body": "text=hi"} in answer["requests"]
    assert call.sent == []


@pytest.mark.parametrize("mode", ["attributes", "auto"])
def test_with_send_the_click_is_made_and_the_form_is_sent_once(call, mode):
    answer = call("contact", {"text": "hi"}, "--send", mode=mode)
    assert (answer["status"], answer["clicked"]) == ("Completed", True)
    assert [(r.method, r.target, r.body) for r in call.sent] == [("POST", "/send", b"text=hi")]


def test_a_draft_is_never_sent(call):
    answer = call("contact", {"text": "hi"}, "--send", mode="draft")
    output = answer["output"]
    assert (output["submitted"], output["filled"], call.sent) == (False, ["text"], [])


@pytest.mark.parametrize(
    ("mode", "arguments", "named"),
    [("attributes", {"colour": "x"}, "colour"), ("attributes", {}, "text"), ("script", {}, "text")],
)
def test_refused_input_fails_and_names_the_field(call, mode, arguments, named):
    answer = call("contact", arguments, "--send", mode=mode)
    assert (call.status, call.sent) == (1, [])
    assert named in call.stderr.partition("The tool")[0]
    assert ("The tool is contact(text)." in call.stderr) == (answer["status"] != "Waiting")
    assert named in (answer.get("error") or json.dumps(answer["output"]))


def test_a_saved_page_meets_every_rule_and_reaches_nothing(call, origin):
    image = f'<img src="{origin.url}/picture">'
    answer = call("contact", {"text": "hi"}, mode="script", extra=image, target="page.html")
    assert (answer["requests"][0]["body"], origin.requests) == ("text=hi", [])


def test_a_saved_page_is_sent_to_connect_to_and_not_to_the_live_site(folder, origin, in_browser):
    serve_pages(origin, {"/send": document("Thanks")})
    settings = f'[origin]\nbase_url = "http://shop.test"\nconnect_to = "127.0.0.1:{origin.port}"\n'
    folder.write("webmcp.toml", settings + RULES.replace("MODE", "auto"))
    page = folder.write("page.html", document(FORMS.format(site="http://shop.test")))
    assert in_browser("call", page, "contact", '{"text": "hi"}', "--send").exit_code == 0
    assert [(each.target, each.body) for each in origin.requests] == [("/send", b"text=hi")]


def test_a_redirect_does_not_lead_a_form_to_another_site(call):
    with ScriptedOrigin() as live:
        serve_pages(live, {"/": document(FORMS.format(site="")), "/send": document("Thanks")})
        pages = {"/": {"status": 301, "headers": {"Location": f"{live.url}/"}}}
        call("contact", {"text": "hi"}, "--send", pages=pages)
        assert (call.status, f"redirects to {live.url}/" in call.stderr) == (1, True)
        assert call("contact", {"text": "hi"}, pages=pages)["status"] == "Blocked"
        assert {each.method for each in live.requests} == {"GET"}


@pytest.mark.parametrize(
    ("landed", "connect_to", "is_the_same"),
    [
        ("https://www.shop.test/a", None, True),
        ("https://www.shop.test/a", "127.0.0.1:1", False),
        ("http://login.shop.test/", None, False),
    ],
)
def test_which_redirects_a_form_may_follow(landed, connect_to, is_the_same):
    origin = Origin(base_url="http://shop.test", connect_to=connect_to)
    assert calling._is_the_same_server("http://shop.test/a", landed, origin) is is_the_same


def test_a_user_and_password_in_the_url_are_used(folder, origin, in_browser):
    def script(request, wire):
        if request.get("authorization") == "Basic YWRhOmFAYg==":
            return wire.reply(document(FORMS.format(site="")).encode())
        wire.reply(b"", 401, headers={"WWW-Authenticate": 'Basic realm="Staging"'})

    origin.script = script
    folder.write("webmcp.toml", RULES.replace("MODE", "auto"))
    result = in_browser("call", origin.url.replace("//", "//ada:a%40b@"), "search", '{"q": "a"}')
    assert (result.exit_code, "ada" in result.output) == (0, False)


def test_if_chromium_fails_after_sending_the_outcome_is_unknown(call, origin, monkeypatch):
    ask = calling.BrowserCaller._ask_for_the_result

    def lose_the_page(caller, seconds):
        caller._tab.page.wait_for_url("**/send")
        caller._tab.page.close()
        ask(caller, seconds)

    monkeypatch.setattr(calling.BrowserCaller, "_ask_for_the_result", lose_the_page)
    answer = call("contact", {"text": "hi"}, "--send", mode="auto")
    assert call.stderr.startswith("unknown: Chromium failed during the call")
    assert (call.status, answer["requests"][0]["url"]) == (1, f"{origin.url}/send")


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


def test_it_loads_the_page_once_follows_the_form_and_says_the_answer_first(call, origin):
    answer = call("contact", {"text": "hi"}, "--send", "--expect", "sent", mode="auto")
    assert (call.status, call.loads, answer["output"]["message"]) == (0, 1, "Thanks")
    assert call.stderr.splitlines()[:2] == ["sent: Thanks", f"POST {origin.url}/send 200"]


@pytest.mark.parametrize(
    ("status", "options", "exit_status"),
    [(500, [], 1), (500, ["--expect", "unknown"], 0), (200, ["--expect", "success"], 1)],
)
def test_the_exit_status_follows_the_outcome(call, status, options, exit_status):
    pages = {"/send": {"status": status, "body": document("Words")}}
    call("contact", {"text": "hi"}, "--send", *options, mode="auto", pages=pages)
    assert (call.status, len(call.sent)) == (exit_status, 1)


def test_without_a_form_result_the_outcome_is_unknown(call, monkeypatch):
    pages = {"/send": {"body": "Thanks", "content_type": "text/plain"}}
    monkeypatch.setattr(calling, "_RESULT_SECONDS", 0.2)
    call("contact", {"text": "hi"}, "--send", mode="auto", pages=pages)
    assert (call.status, call.stderr.partition(":")[0]) == (1, "unknown")


BOXES = (
    "<input type=checkbox name=news form=contact><input type=checkbox name=terms form=contact {}>"
)
UNTIL_TICKED = """<script>const button = contact.querySelector("button"); button.disabled = true;
  onchange = () => button.disabled = !contact.terms.checked</script>"""


@pytest.mark.parametrize("extra", [BOXES.format("required"), BOXES.format("") + UNTIL_TICKED])
def test_only_consent_that_is_needed_is_ticked_and_only_if_asked(call, extra):
    answer = call("contact", {"text": "hi"}, "--send", mode="auto", extra=extra)
    assert (answer["status"], call.status, call.sent) == ("Waiting", 1, [])
    assert "--consent" in call.stderr
    answer = call("contact", {"text": "hi"}, "--send", "--consent", mode="auto", extra=extra)
    assert (answer["ticked"], [each.body for each in call.sent]) == (
        ["terms"],
        [b"text=hi&terms=on"],
    )


def test_it_takes_a_persons_time_before_the_click(call, monkeypatch):
    monkeypatch.setattr(calling, "PAUSE_SECONDS", 1)
    timing = """<script>oninput = () => window.typed = Date.now();
      onclick = () => contact.action = "/send?after=" + (Date.now() - typed)</script>"""
    call("contact", {"text": "hi"}, "--send", mode="auto", extra=timing)
    assert int(call.sent[0].target.partition("=")[2]) >= 1000


def test_several_calls_go_on_in_one_tab(call):
    second = (
        '<form id="contact" method="post" action="/end"><input name="town"><button>Send</button>'
    )
    pages = {"/send": {"status": 303, "headers": {"Location": "/?2"}}, "/?2": document(second)}
    pages["/end"] = document("Thanks")
    answer = call("contact", {"text": "hi"}, '{"town": "Ely"}', "--send", mode="auto", pages=pages)
    outcomes = [each["output"]["outcome"] for each in (*answer["earlier"], answer)]
    assert outcomes == ["continue", "sent"]
    assert [each.body for each in call.sent if each.body] == [b"text=hi", b"town=Ely"]


def test_the_same_call_again_sends_nothing(call):
    by_script = """<script>contact.onsubmit = (event) => { event.preventDefault();
      fetch("/send", {method: "POST"}).then(() => { contact.reset(); contact.after("Thank you") }) }</script>"""
    options = ('{"text": "hi"}', "--send", "--expect", "repeated")
    answer = call("contact", {"text": "hi"}, *options, mode="auto", extra=by_script)
    assert (call.status, answer["earlier"][0]["output"]["outcome"], len(call.sent)) == (
        0,
        "sent",
        1,
    )


def test_a_click_that_sends_nothing_leaves_the_form_waiting(call):
    inert = "<script>contact.querySelector('button').onclick = () => false</script>"
    answer = call("contact", {"text": "hi"}, "--send", mode="auto", extra=inert)
    assert (call.status, answer["clicked"], call.sent) == (1, True, [])
    assert answer["output"]["outcome"] in ("waiting", "error")


def test_a_login_goes_to_the_site_and_into_no_output(call, origin):
    answer = call("contact", {"text": "hi"}, "--send", "--cookie", "id=s3cret", mode="auto")
    assert {request.get("cookie") for request in origin.requests} == {"id=s3cret"}
    assert (len(call.sent), "s3cret" in call.stderr + json.dumps(answer)) == (1, False)


def test_a_site_that_is_down_is_named_as_the_cause(folder, in_browser):
    folder.write("webmcp.toml", RULES.replace("MODE", "auto"))
    result = in_browser("call", "/", "contact", "{}", "--origin", f"http://127.0.0.1:{free_port()}")
    assert (result.exit_code, "cannot connect" in result.stderr) == (1, True)


def test_it_works_with_the_names_of_chrome_160(call, monkeypatch):
    """Chromium is made to speak as webmcp-types 0.2.1 and the DevTools protocol now say."""
    renaming = """<script>const list = ModelContext.prototype.getTools;
      ModelContext.prototype.getTools = async function () {
        return (await list.call(this)).map(({name, window}) => ({name, source: window}));
      }</script>"""
    note, init = Tab._note_tools, Tab.__init__

    def with_ids_only(tab, *arguments):
        init(tab, *arguments)
        send = tab.cdp.send

        def send_by_name(method, params=None):
            if method == "WebMCP.invokeTool":
                assert "toolName" not in params
                params["toolName"] = params.pop("toolId").removeprefix("id of ")
            return send(method, params)

        tab.cdp.send = send_by_name

    monkeypatch.setattr(Tab, "__init__", with_ids_only)
    monkeypatch.setattr(
        Tab,
        "_note_tools",
        lambda tab, tools: note(tab, [t | {"toolId": f"id of {t['name']}"} for t in tools]),
    )
    assert call("search", {"q": "fern"}, "--send", extra=renaming)["status"] == "Completed"


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        ({"data": {"a[b]": "é 1", "c": ""}}, ["a[b] = é 1", "c ="]),
        ({"data": {"a": "1\n2"}, "files": {"f": ("f.txt", b"")}}, ["a = 1\n2", "f ="]),
        ({"json": {"a": "b=c"}}, ['{"a":"b=c"}']),
        ({}, []),
    ],
)
def test_a_blocked_body_is_shown_field_by_field(content, lines):
    assert fields_in(httpx.Request("POST", "http://a.test", **content).read().decode()) == lines


def test_a_pages_words_cannot_steer_the_terminal(call):
    pages = {"/send": document("Thanks\x1b[2J")}
    call("contact", {"text": "hi"}, "--send", mode="auto", pages=pages)
    assert call.stderr.startswith(r"sent: Thanks\x1b[2J")
