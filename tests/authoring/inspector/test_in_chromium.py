"""The inspector as a publisher uses it: under `dev` of an https site, in a browser without WebMCP."""

import gzip
import json
import ssl
from urllib.parse import parse_qs

import pytest
import trustme

from tests.support.commands import serve_pages
from tests.support.dev import Dev
from tests.support.page_table import document
from tests.support.servers import Command
from tests.support.wire import ScriptedOrigin

SITE = "https://shop.test"
INSPECTOR = "/_webmcp/inspector"
SEARCH_RULE = """
[[forms]]
name = "search"
description = "Search the site."
selector = 'form[action="SITE/find"]'
autosubmit = true
params = [{ name = "q", description = "Words." }]

[[forms]]
name = "late"
description = "Join the list."
selector = "#late"
paths = ["/built"]
"""
CONTACT_RULE = """
[[forms]]
name = "contact"
description = "Write to us."
selector = "#contact"
paths = ["/contact"]
"""
MARKUP = "<img src=x onerror=document.title='ran'>"
SEARCH = f"""<form action="SITE/find" data-key="data-secret"><input name="q" required aria-label="{MARKUP}">
  <input type="hidden" name="csrf" value="csrf-secret/+="><button>Search</button></form>"""
CONTACT = """<h2>Write to us</h2><form id="contact" method="post" action="/send">
  <label>Email <input type="email" name="email" required></label>
  <label>Code <input name="code" required pattern="[A-Z]{2}-\\d{3}"></label>
  <label>Day <input type="date" name="day" required></label>
  <label>Topic <select name="topic" required><option value="">Pick<option value="f">Ferns</select></label>
  <label><input type="checkbox" name="terms" required> I agree</label>
  <label><input type="checkbox" name="news"> Send me news</label><button>Send</button></form>"""
BUILT = """<div style="height: 2000px"></div><script>setTimeout(() => document.body.insertAdjacentHTML("beforeend",
  '<form id=late method=post><h2>Newsletter</h2><label>Email <input name=email></label><button>Join</button></form>'), 300)</script>"""
LOGIN = '<form method="post" action="/login"><input name="user"><input type="password" name="pw"><button>Log in</button></form>'
ADDRESS = '<form method="post"><h2>Your address</h2><label>Town <input name="town"></label><button>Save</button></form>'
STRICT = {
    "X-Frame-Options": "DENY",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cache-Control": "max-age=600",
}
# The inspector waits three seconds before it clicks, as a person would.
IMPATIENT = """if (top == window) {
  const wait = setTimeout;
  window.setTimeout = (run, time) => wait(run, time > 1000 && time <= 3000 ? 0 : time);
}"""


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dev")
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("shop.test").configure_cert(tls)
    authority.cert_pem.write_to_path(folder / "ca.pem")
    with ScriptedOrigin(tls) as origin:
        settings = f'[origin]\nbase_url = "{SITE}"\nconnect_to = "127.0.0.1:{origin.port}"\n'
        settings += (
            f'ca_file = "ca.pem"\n[server]\ndrain_delay = 0\n{SEARCH_RULE.replace("SITE", SITE)}'
        )
        with Dev(folder, origin, settings + CONTACT_RULE) as dev:
            dev.settings = settings
            yield dev


@pytest.fixture
def dev(running):
    links = "".join(f'<a href="/{name}">{name}</a> ' for name in ("contact", "built", "account"))
    pages = {
        "/": document(links + SEARCH.replace("SITE", SITE)),
        "/find": document("<main><ul><li><a href=/1>Boston fern</a><li><a href=/2>Tree fern</a>"),
        "/contact": {"body": document(CONTACT), "headers": STRICT},
        "/send": {"status": 303, "headers": {"Location": "/thanks"}},
        "/thanks": document("<main><p>Thank you, we will write to visitor@example.org soon.</p>"),
        "/built": document(BUILT),
        "/account": {"status": 302, "headers": {"Location": "/login?next=account"}},
        "/login?next=account": document(LOGIN),
        "/login": {
            "status": 303,
            "headers": {
                "Location": f"{SITE}/account",
                "Set-Cookie": "__Secure-id=1; Path=/account; Domain=shop.test; Secure; HttpOnly",
            },
        },
    }
    with running.serving(pages):
        as_a_stranger = running.origin.script

        def script(request, wire):
            if (request.target, request.get("cookie")) == ("/account", "__Secure-id=1"):
                return wire.reply(document(ADDRESS).encode())
            return as_a_stranger(request, wire)

        running.origin.script = script
        yield running


@pytest.fixture
def tab(plain_chromium):
    permissions = ["clipboard-read", "clipboard-write"]
    size = {"width": 1400, "height": 800}
    with plain_chromium.new_context(permissions=permissions, viewport=size) as context:
        context.add_init_script(IMPATIENT)
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        assert not errors


def inspect(tab, dev, target):
    tab.goto(f"{dev.local}{INSPECTOR}?page={target}")
    return tab.locator("#cards article").first


def copied(tab, within):
    within.locator("[data-copy]").first.click()
    tab.wait_for_selector("text=Copied")
    return tab.evaluate("navigator.clipboard.readText()")


def test_it_lists_the_whole_site_and_links_lead_on(dev, tab):
    inspect(tab, dev, "/")
    tab.wait_for_selector("#pages a[data-target='/contact']")
    assert tab.locator("#tools code").all_inner_texts() == ["search", "late", "contact"]
    tab.click("#tools a:has-text('contact')")
    tab.wait_for_selector("#tool-contact:focus")
    tab.click("#pages a[data-target='/']")
    tab.wait_for_selector("#tool-search")
    tab.frame_locator("iframe").get_by_text("built").click()
    tab.wait_for_selector("#tool-late")
    assert tab.input_value("#address") == "/built"


def test_a_form_built_by_script_has_a_card_and_an_outline(dev, tab):
    card = inspect(tab, dev, "/built")
    assert card.locator("h2").inner_text() == "Newsletter"
    assert card.locator(".title + p").inner_text().split() == ["Email", "Join"]
    assert card.locator(".finding").count() == 0
    tab.click(".outline button:has-text('1 late')")
    tab.wait_for_selector("#tool-late:focus")
    form = tab.frame_locator("iframe").locator("#late").bounding_box()
    assert tab.locator(".outline").bounding_box() == pytest.approx(form, abs=1)


def test_from_a_first_call_to_a_confirmed_one(dev, tab):
    card = inspect(tab, dev, "/contact")
    card.get_by_text("Send for real").dblclick()
    answer = card.locator(".tryout-answer[data-outcome=sent]")
    assert "Thank you" in answer.locator("blockquote").inner_text()
    assert json.loads(answer.locator("pre").text_content())["tool"] == "contact"
    assert "status was 303, for POST /send" in card.inner_text()
    [request] = dev.sent()
    sent = parse_qs(request.body.decode())
    assert (sent["code"], sent["topic"], sent["terms"]) == (["AA-111"], ["f"], ["on"])
    assert "news" not in sent

    card.locator("[data-parameter=code]").fill("ZZ-999")
    dev.config_file.write_text(dev.settings + copied(tab, card.locator(".confirmation")))
    tab.wait_for_function(
        "() => document.querySelector('#more-1')?.textContent.includes('results')"
    )
    assert answer.is_visible()
    assert card.locator("[data-parameter=code]").input_value() == "ZZ-999"
    assert len(dev.sent()) == 1

    card.locator("[data-parameter=code]").fill("AA-111")
    card.get_by_text("Send again").click()
    card.locator(".tryout-answer[data-outcome=success]").wait_for()
    assert [each.body for each in dev.sent()] == [request.body] * 2


def test_without_consent_the_person_finishes_in_the_page(dev, tab):
    card = inspect(tab, dev, "/contact")
    card.locator("[name=consent]").uncheck()
    card.get_by_text("Send for real").click()
    card.get_by_text("Waiting for the visitor").wait_for()
    assert not dev.sent()
    page = tab.frame_locator("iframe")
    page.get_by_text("I agree").click()
    page.get_by_role("button").click()
    card.locator(".tryout-answer[data-outcome=sent]").wait_for()
    assert len(dev.sent()) == 1


def test_enter_tries_a_call_and_sends_nothing(dev, tab):
    card = inspect(tab, dev, "/?add-to-cart=1")
    card.locator("[data-parameter=q]").fill("fern")
    tab.keyboard.press("Enter")
    shown = card.locator(".output pre").inner_text(timeout=60_000)
    assert shown == f"GET {SITE}/find?q=fern&csrf=…"
    targets = [each.target for each in dev.origin.requests]
    assert [each for each in targets if "find" in each or "cart" in each] == ["/?add-to-cart=1"]


def test_a_link_that_acts_is_not_loaded_again_to_send_or_on_saving(dev, tab):
    shadowing = "<input name=matches><input name=contains><button"  # They hide a form's methods.
    dev.pages["/contact"] = document(CONTACT.replace("<button", shadowing) + SEARCH)
    card = inspect(tab, dev, "/contact?add-to-cart=1")
    card.get_by_text("Send for real").click()
    card.get_by_text("Send again").click()
    card.get_by_text("so it is not loaded again").wait_for()
    assert tab.url.endswith("?page=%2Fcontact")
    dev.reconfigure(dev.config + 'title = "Saved"')
    tab.wait_for_function("() => document.querySelector('#address').value == '/contact'")
    assert [each.target for each in dev.origin.requests].count("/contact?add-to-cart=1") == 1
    assert len(dev.sent()) == 1


def test_the_answer_to_a_form_is_left_behind_when_a_script_moves_on(dev, tab):
    inspect(tab, dev, "/")
    page = tab.frame_locator("iframe")
    page.get_by_role("textbox").fill("fern")
    page.get_by_role("button").click()
    tab.wait_for_function("() => document.title.startsWith('/find')")
    assert tab.url.endswith("?page=%2F")
    page.locator("main").evaluate("() => history.pushState(null, '', '/contact')")
    tab.wait_for_url("**=%2Fcontact")


def test_page_text_stays_text_and_secrets_stay_out(dev, tab):
    card = inspect(tab, dev, "/")
    assert MARKUP[:30] in card.inner_text()
    assert 'toolname="search"' in card.locator("ins").first.text_content()
    assert "secret" not in tab.content()
    assert tab.locator("img").count() == 0
    tab.set_viewport_size({"width": 320, "height": 600})
    assert tab.evaluate("document.documentElement.scrollWidth") == 320


def test_advice_is_copied_and_a_refused_config_is_told(dev, tab):
    dev.reconfigure(dev.settings + CONTACT_RULE + 'mode = "script"')
    finding = inspect(tab, dev, "/contact").locator("[data-code=no-params]")
    with tab.expect_popup() as manual:
        finding.get_by_role("link").click()
    assert "lists no params" in manual.value.inner_text(":target")
    manual.value.close()
    rule = copied(tab, finding)
    dev.config_file.write_text(dev.settings + rule + "autosumbit = true")
    tab.wait_for_selector("#refused:has-text('unknown key')")
    dev.config_file.write_text(dev.settings + rule + "# mended")
    finding.wait_for(state="detached")
    tab.wait_for_selector("[data-parameter=email]")
    assert tab.is_hidden("#refused")


def test_it_tells_of_a_redirect_and_sees_a_login_for_one_path(dev, tab):
    card = inspect(tab, dev, "shop.test/account")
    assert "password" in card.inner_text()
    assert "/account redirected to /login," in tab.inner_text("#redirected")
    tab.frame_locator("iframe").get_by_role("button").click()
    tab.wait_for_selector("#cards h2:has-text('Your address')")
    assert tab.is_hidden("#redirected")
    as_the_person = [each for each in dev.origin.requests if each.get("cookie")]
    assert [each.target for each in as_the_person] == ["/account"]


def ask(dev, question, target="/", origin=None, **order):
    headers = {"x-webmcp-inspector": question, "origin": origin or dev.local}
    return dev.client.post(target, json=order, headers=headers)


@pytest.mark.parametrize(("target", "submitted"), [("/?add-to-cart=1", False), ("/?vote=1", True)])
def test_what_may_act_is_not_asked_for_again(dev, target, submitted):
    answer = ask(dev, "cards", target, snapshot=document(ADDRESS), submitted=submitted).json()
    assert ("Your address" in answer["html"], answer["isRepeatable"]) == (True, False)
    assert target not in [each.target for each in dev.origin.requests]


@pytest.mark.parametrize("headers", [{"host": "rebound.test"}, {"x-forwarded-for": "192.0.2.1"}])
def test_it_answers_only_locally(dev, headers):
    assert dev.client.get(INSPECTOR, headers=headers).status_code == 403


def test_another_page_cannot_make_it_call(dev):
    answer = ask(dev, "call", "/contact", "http://a.test", tool="contact", input={}, send=True)
    assert (answer.status_code, dev.sent()) == (403, [])


@pytest.mark.parametrize(("relation", "target"), [("cross-site", "/"), ("same-origin", "/erase")])
def test_another_page_cannot_choose_what_the_frame_loads(dev, relation, target):
    answer = dev.client.get(f"{INSPECTOR}?page=/erase", headers={"sec-fetch-site": relation})
    assert f'data-target="{target}"' in answer.text


def test_the_cards_are_about_the_page_that_the_browser_got(dev):
    packed = gzip.compress(document(CONTACT).encode())
    dev.pages["/contact"] = {"body": packed, "headers": {"Content-Encoding": "gzip"}}
    dev.client.get("/contact?once")
    dev.pages["/contact"] = "<p>A part"
    dev.client.get("/contact?once", headers={"sec-fetch-dest": "empty", "accept": "text/html"})
    assert "Changed tags" in ask(dev, "cards", "/contact?once").json()["html"]
    assert [each.target for each in dev.origin.requests].count("/contact?once") == 2


def test_a_refused_form_is_no_fault_of_its_page(dev):
    dev.pages["/contact"] = {"status": 422, "body": document(CONTACT)}
    for method in ("GET", "POST"):
        dev.client.request(method, "/contact")
        assert ("bad-status" in ask(dev, "cards", "/contact").json()["html"]) == (method == "GET")


@pytest.mark.parametrize(
    ("page", "reason"),
    [
        ({"status": 302, "headers": {"Location": "https://other.test/"}}, "another site"),
        ({"body": "%PDF-", "content_type": "application/pdf"}, "is application/pdf"),
        ({"body": "<p>", "headers": {"Content-Encoding": "gzip"}}, "gzip"),
        ({"body": "<p>", "headers": {"Content-Length": "many"}}, "did not answer properly"),
    ],
)
def test_what_cannot_be_inspected_is_told(dev, page, reason):
    dev.pages["/odd"] = page
    with dev.client.stream("GET", "/odd") as answer:
        list(answer.iter_raw())
    assert reason in ask(dev, "cards", "/odd").json()["error"]


def test_it_says_when_dev_has_stopped(tab, origin, tmp_path):
    serve_pages(origin, {"/": document(ADDRESS)})
    with Command(tmp_path, "dev", "--origin", origin.url) as command:
        tab.goto(command.url + INSPECTOR)
        tab.wait_for_selector("#cards article")
        assert tab.is_hidden("#stopped")
    tab.wait_for_selector("#stopped")
