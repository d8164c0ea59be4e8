"""Asking the script about a page as it is served."""

import json
import socket

import pytest

from tests.support.commands import serve_pages
from tests.support.page_table import document
from webmcp_proxy.authoring.browser.explaining import Explainer
from webmcp_proxy.authoring.browser.gate import Gate
from webmcp_proxy.authoring.browser.scriptless import ScriptlessTab
from webmcp_proxy.authoring.pages import Page
from webmcp_proxy.authoring.stamped import StampedPage
from webmcp_proxy.config import FormRule, parse_config
from webmcp_proxy.page import PageContext

RULE = '[[forms]]\nname = "tool"\ndescription = "Does it."\nselector = "form"\n'
CSS = {"body": ".gone { display: none }", "content_type": "text/css"}


def parameters(result):
    pages = json.loads(result.stdout)["pages"]
    return [list(tool["inputSchema"]["properties"]) for page in pages for tool in page["tools"]]


def test_it_explains_a_rule_that_is_in_no_config(browser_thread):
    thread, browser = browser_thread
    form = """<form method=post class=x><label>Größe <input name=size required></label>
      <input type=password name=p><button type=reset>Clear</button><button name=go>Send</button></form>"""
    config = parse_config("")
    body = document(f"<form></form>{form}{form}").encode("latin-1")
    page = StampedPage(Page("a.html", body, PageContext(charset="iso-8859-1")), config)

    def ask():
        with Explainer(config, browser) as explainer:
            rules = (FormRule(name="a", description="d", selector=css) for css in (".x", "#no"))
            return [explainer.explain(page, rule) for rule in rules]

    found, missed = thread.submit(ask).result()
    assert (found.matches, found.form_index, found.is_shown, found.reads) == (2, 1, True, False)
    assert [(f.control.get("name"), f.label, f.owner, f.reason) for f in found.fields] == [
        ("size", "Größe", "agent", "seen"),
        ("p", "", "person", "secret"),
    ]
    assert (found.button.text, found.pressed_by) == ("Send", "person")
    assert found.tool.input_schema["required"] == [field.name for field in found.offered]
    assert (missed.matches, missed.tool, missed.fields) == (0, None, ())


@pytest.mark.parametrize("host", ["127.0.0.1", "shop.test"])
def test_stylesheets_are_loaded_with_the_login_and_nothing_else_is(
    folder, origin, in_browser, host
):
    site = f"http://{host}:{origin.port}"
    page = f"""<link rel=stylesheet href="{site}/a.css"><link rel=stylesheet href=/missing.css>
      <meta http-equiv=refresh content="0; url=/away"><script src=/a.js></script><img src=/a.png>
      <iframe src=/frame></iframe><form method=post><input name=a><input name=trap class=gone>
      <noscript><input name=fallback></noscript><script>document.write("<input name=late>")</script>
      <button>Send</button></form>"""
    serve_pages(origin, {"/": document(page), "/a.css": CSS})
    settings = f'[origin]\nbase_url = "{site}"\nconnect_to = "127.0.0.1:{origin.port}"\n'
    folder.write("webmcp.toml", settings + RULE)
    assert parameters(in_browser("check", "/", "--json", "--cookie", "id=1")) == [["a"]]
    asked = {(request.target, request.get("cookie")) for request in origin.requests}
    assert asked == {("/", "id=1"), ("/a.css", "id=1"), ("/missing.css", "id=1")}


def test_a_form_that_only_a_script_shows_has_its_fields_and_no_finding(folder, in_browser):
    folder.write("webmcp.toml", RULE)
    page = "<style>form { display: none }</style><form><input name=a><button>Send</button></form>"
    result = in_browser("check", folder.write("a.html", document(page)), "--json", "--strict")
    assert (result.exit_code, parameters(result)) == (0, [["a"]])


def test_a_saved_page_reaches_nothing(folder, origin, in_browser):
    folder.write("webmcp.toml", RULE)
    page = f'<link rel=stylesheet href="{origin.url}/a.css"><form><input name=a></form>'
    result = in_browser("check", folder.write("a.html", document(page)), "--json")
    assert (parameters(result), origin.requests) == ([["a"]], [])


@pytest.mark.parametrize("mode", ["auto", "attributes"])
def test_each_distinct_form_is_loaded_once(folder, origin, in_browser, monkeypatch, mode):
    loaded, showing = set(), ScriptlessTab.showing
    monkeypatch.setattr(
        ScriptlessTab, "showing", lambda tab, page: loaded.add(page.path) or showing(tab, page)
    )
    form = "<form action=/{0}#f><input type=hidden name=token value={0}><input name={1}></form>"
    fields = {"1": "a", "2": "a", "3": "b"}
    serve_pages(origin, {f"/{n}": document(form.format(n, name)) for n, name in fields.items()})
    folder.write("webmcp.toml", f'{RULE}mode = "{mode}"')
    result = in_browser("check", "/1", "/2", "/3", "--origin", origin.url, "--json")
    assert (parameters(result), loaded) == ([["a"], ["a"], ["b"]], {"/1", "/3"})


def test_the_gate_can_be_kept_to_loopback(monkeypatch, origin):
    dialled, dial = [], socket.create_connection

    def dial_the_origin(address, timeout):
        dialled.append(address[0])
        return dial(("127.0.0.1", origin.port), timeout)

    monkeypatch.setattr(socket, "create_connection", dial_the_origin)
    monkeypatch.setenv("WEBMCP_LOOPBACK_ONLY", "1")
    with Gate() as gate:
        gate.connect("shop.localhost", origin.port).close()
        with pytest.raises(ConnectionRefusedError):
            gate.connect("shop.test", origin.port)
    assert dialled == ["127.0.0.1"]
