"""The inspector as a publisher uses it: under `dev` of an https site, in a browser without WebMCP."""

import gzip
import ssl
from urllib.parse import parse_qs, quote

import pytest
import tomli
import trustme
from playwright.sync_api import expect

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
EVERY_WAY_TO_SEND = """<script>const early = fetch;
contact.onsubmit = (event) => {
  event.preventDefault();
  localStorage.outbox = "unsent";
  fetch("/out/fetch", { method: "POST", body: new FormData(contact) });
  early("/out/early").catch(() => {});
  const request = new XMLHttpRequest();
  request.open("POST", "/out/xhr");
  request.send("{}");
  navigator.sendBeacon("/out/beacon");
  onpagehide = () => navigator.sendBeacon("/out/late");
  new Image().src = "/out/image";
  document.head.append(Object.assign(document.createElement("script"), { src: "/out/jsonp" }));
  document.body.append(Object.assign(document.createElement("iframe"), { src: "/out/frame" }));
  open("/out/open");
  Object.assign(document.createElement("a"), { href: "/out/link", target: "_blank" }).click();
  location.href = "/out/go";
}</script>"""
MESSAGE_FAR_BELOW = """<div style="height: 1500px"></div><p id=said role=status></p></form><script>
contact.onsubmit = async (event) => {
  event.preventDefault();
  await fetch("/send", { method: "POST" });
  said.textContent = "Thank you, your message has been sent.";
  contact.reset();
}</script>"""
ROUTES = """<a id=next href="#/Return">Next</a><div id=view></div><script>
const show = (name) => view.innerHTML = `<form method=post><h2>${name}</h2><input name=${name}><button>Send</button></form>`;
(onhashchange = () => show(location.hash.slice(2)))();
next.onclick = () => { if (location.hash == "#/Return") show("Swapped") }</script>"""
WIZARD = """<button id=ask>Get a quote</button><div id=place></div><script>
ask.onclick = () => place.innerHTML = `<form id=steps method=post action=/send><h2>Quote</h2>
  <fieldset id=one><label>Town <input name=town required></label>
    <button type=button class=next onclick="one.hidden = true; two.hidden = false">Next</button></fieldset>
  <fieldset id=two hidden><label>Email <input type=email name=email required></label><button>Send</button></fieldset></form>`</script>"""
PATIENCE = {"timeout": 30_000}
STRICT = {
    "X-Frame-Options": "DENY",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cache-Control": "max-age=600",
}
# The inspector waits three seconds before it clicks, as a person would.
IMPATIENT = """if (location.pathname == "/_webmcp/inspector") {
  const wait = setTimeout;
  window.setTimeout = (run, time) => wait(run, time > 1500 && time <= 3000 ? 0 : time);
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


class Publisher:
    """Uses the inspector with real keys and clicks."""

    def __init__(self, tab, dev):
        self.tab, self._dev = tab, dev
        self.cards = tab.frame_locator("iframe")
        self.site = self.cards.frame_locator("iframe")

    def inspect(self, target):
        self.tab.goto(f"{self._dev.local}{INSPECTOR}?page={quote(target)}")
        return self.find("#cards article").first

    def find(self, selector):
        return self.cards.locator(selector)

    def type(self, field, text):
        field.click()
        self.tab.keyboard.press("Control+a")
        self.tab.keyboard.type(text)

    def save(self):
        """Gives the change as the dialog showed it."""
        diff = self.tab.inner_text("dialog[open] #diff")
        self.tab.click("#save")
        self.tab.wait_for_selector("dialog", state="hidden")
        return diff

    def rule(self, name):
        rules = tomli.loads(self._dev.config_file.read_text())["forms"]
        return next((rule for rule in rules if rule["name"] == name), None)

    def is_at(self, address):
        expect(self.find("#address")).to_have_value(address, **PATIENCE)


@pytest.fixture
def publisher(tab, dev):
    return Publisher(tab, dev)


def press(within, words):
    within.get_by_role("button", name=words).click()


def answer(card, outcome):
    shown = card.locator(f".output > .tryout-answer[data-outcome={outcome}]")
    shown.wait_for()
    return shown


def test_it_lists_the_whole_site_and_links_lead_on(publisher, tab):
    publisher.inspect("/")
    publisher.find("#pages a[data-target='/contact']").wait_for()
    assert publisher.find("#tools code").all_inner_texts() == ["search", "late", "contact"]
    publisher.find("#tools a:has-text('contact')").click()
    publisher.find("#tool-contact:focus").wait_for()
    publisher.find("#pages a[data-target='/']").click()
    publisher.find("#tool-search").wait_for()
    publisher.site.get_by_text("built").click()
    card = publisher.find("#tool-late")
    assert card.locator("h2").inner_text() == "Newsletter"
    assert card.locator(".title + p").inner_text().split() == ["Email", "Join"]
    assert card.locator(".finding").count() == 0
    tab.wait_for_url("**/?page=%2Fbuilt")
    publisher.find(".outline button:has-text('1 late')").click()
    publisher.find("#tool-late:focus").wait_for()
    form = publisher.site.locator("#late").bounding_box()
    assert publisher.find(".outline").bounding_box() == pytest.approx(form, abs=1)


def test_a_form_is_made_a_tool_reworded_removed_and_brought_back(publisher, dev, tab):
    dev.pages["/address"] = document(ADDRESS)
    card = publisher.inspect("/address")
    publisher.type(card.locator("[name=name]"), "move")
    tab.keyboard.press("Enter")
    assert '+name = "move"' in tab.inner_text("dialog[open]")
    dev.reconfigure(mine := dev.config + "\n# From an editor.\n")
    tab.click("#save")
    tab.wait_for_selector("#problem:has-text('changed meanwhile')")
    publisher.save()
    assert dev.config_file.read_text().startswith(mine)

    card = publisher.find("#tool-move")
    card.get_by_text("Reword or remove").click()
    publisher.type(card.locator("textarea[name=description]"), 'We\'ll "move" you.')
    tab.keyboard.press("Tab")
    tab.keyboard.type("The new town")
    tab.keyboard.press("Enter")
    publisher.save()
    card.locator(".trial").get_by_text("The new town").wait_for(state="attached")
    assert tab.inner_text("#undo") == "Undo: Reword the tool “move”"
    assert publisher.rule("move")["description"] == 'We\'ll "move" you.'
    reworded = dev.config_file.read_text()

    press(card, "Remove the tool")
    assert '-name = "move"' in publisher.save()
    card.wait_for(state="detached")
    assert dev.config_file.read_text() == mine
    tab.click("#undo")
    card.wait_for()
    assert dev.config_file.read_text() == reworded


def test_after_a_rename_only_the_renamed_rule_is_asked_about_anew(publisher, dev, tab):
    dev.pages["/contact"] = document(CONTACT + ADDRESS)
    card = publisher.inspect("/contact")
    card.get_by_text("Reword or remove").click()
    publisher.type(card.locator("[name=name]"), "write\n")
    responses = []
    tab.on("response", lambda response: responses.append(response))
    publisher.save()
    publisher.find("#tool-write").wait_for()
    asked = [each.json() for each in responses if "x-webmcp-inspector" in each.request.headers]
    assert {rule["name"] for each in asked for rule in each.get("rules", {}).values()} == {"write"}


def test_a_success_and_a_refusal_are_taught(publisher, dev):
    dev.pages["/contact"] = document(CONTACT.replace('"terms" required', '"terms"'))
    card = publisher.inspect("/contact")
    card.get_by_text("Send for real").dblclick()
    assert "Thank you" in answer(card, "sent").locator("blockquote").inner_text()
    assert "status was 303, for POST /send" in card.inner_text()
    [request] = dev.sent()
    sent = parse_qs(request.body.decode())
    assert (sent["code"], sent["topic"], sent["terms"]) == (["AA-111"], ["f"], ["on"])
    assert "news" not in sent

    publisher.type(card.locator("[data-parameter=code]"), "ZZ-999")
    press(card, "Yes, it worked")
    publisher.save()
    card.get_by_text("To teach a refusal too").wait_for()
    publisher.find("#more-1:has-text('/thanks')").wait_for()
    assert card.locator("[data-parameter=code]").input_value() == "ZZ-999"
    assert len(dev.sent()) == 1
    press(card, "Send again")
    answer(card, "success")

    dev.pages["/send"] = document("<main><p class=flash>The list is full.</p>")
    press(card, "Send again")
    press(card, "No, it was refused")
    publisher.save()
    assert publisher.rule("contact")["results"] == [
        {"outcome": "error", "text": "The list is full."},
        {"outcome": "success", "paths": ["/thanks"]},
    ]
    publisher.find("#more-1:has-text('is full')").wait_for()
    press(card, "Send again")
    answer(card, "error")


def test_a_refusal_is_taught_first_and_undo_names_each_lesson(publisher, dev, tab):
    card = publisher.inspect("/contact")
    for words, reply, lesson in (
        ("The list is full.", "No, it was refused", "refusal"),
        ("We have your note.", "Yes, it worked", "success"),
    ):
        dev.pages["/send"] = document(f"<main><p>{words}</p>")
        card.locator("[name=send]").click()
        press(card, reply)
        publisher.save()
        assert tab.inner_text("#undo") == f"Undo: Teach the tool “contact” a {lesson}"
        publisher.find(f"#more-1:has-text('{words}')").wait_for()
    assert card.locator(".lesson").inner_text().endswith("told success for this answer.")


def test_the_sites_message_is_in_view_when_the_question_comes(publisher, dev):
    dev.pages["/contact"] = document(CONTACT.replace("</form>", MESSAGE_FAR_BELOW))
    card = publisher.inspect("/contact")
    press(card, "Send for real")
    expect(card.get_by_text("Did that work?")).to_be_in_viewport(**PATIENCE)
    expect(publisher.site.locator("#said")).to_be_in_viewport(ratio=1)


def test_a_trial_labels_its_fields_alike_and_shows_where_they_go(publisher, dev):
    dev.pages["/contact"] = (
        document("""<form id=contact method=post action=/contact/messages/k3y-0f-mine>
      <label>Your name <input name=your-name></label><label>Subject <input name=your-subject></label>
      <input type=hidden name=from value=/contact/><input type=hidden name=kind value=messages>
      <input type=hidden name=key value=k3y-0f-mine><button>Send</button></form>""")
    )
    card = publisher.inspect("/contact")
    press(card, "Try without sending")
    shown = card.locator(".output > pre").inner_text().splitlines()
    assert (shown[0], shown[-1]) == ("POST /contact/messages/…", "key = …")
    labels = card.locator(".trial label > span")
    expect(labels).to_have_text(["Your name your-name", "Subject your-subject"])


def test_the_list_of_pages_folds_while_the_window_is_narrow(publisher, tab):
    publisher.inspect("/contact")
    link = publisher.find("#tools a").first
    link.wait_for()
    tab.set_viewport_size({"width": 390, "height": 800})
    link.wait_for(state="hidden")
    expect(publisher.find("iframe")).to_be_in_viewport()
    tab.set_viewport_size({"width": 1400, "height": 800})
    link.wait_for()


def test_the_boxes_are_sent_as_shown_and_the_person_may_finish_in_the_page(publisher, dev):
    dev.pages["/contact"] = document(CONTACT.replace('name="news"', 'name="news" checked'))
    card = publisher.inspect("/contact")
    for label in ("I agree", "Send me news"):
        card.get_by_label(label).uncheck()
    press(card, "Send for real")
    card.get_by_text("Waiting for the visitor").wait_for()
    assert not dev.sent()
    publisher.site.get_by_text("I agree").click()
    publisher.site.get_by_role("button").click()
    answer(card, "sent")
    assert [b"news" in each.body for each in dev.sent()] == [False]


def test_enter_tries_a_call_and_sends_nothing(publisher, dev, tab):
    card = publisher.inspect("/?add-to-cart=1")
    publisher.type(card.locator("[data-parameter=q]"), "fern\n")
    assert card.locator(".output > pre").inner_text() == "GET /find?q=fern&csrf=…"
    targets = [each.target for each in dev.origin.requests]
    assert [each for each in targets if "find" in each or "cart" in each] == ["/?add-to-cart=1"]


def test_a_page_that_is_cut_off_has_no_way_to_send(publisher, dev):
    dev.pages["/contact"] = document(CONTACT + EVERY_WAY_TO_SEND)
    card = publisher.inspect("/contact")
    press(card, "Try without sending")
    shown = card.locator(".output > pre").inner_text()
    assert "POST /out/fetch\nemail = visitor@example.org" in shown
    assert all(f"/out/{way}" in shown for way in ("xhr", "beacon", "jsonp", "open", "go"))
    publisher.find("#called").wait_for(state="hidden")
    assert [each.target for each in dev.origin.requests if "/out/" in each.target] == []
    assert publisher.site.locator("body").evaluate("() => localStorage.length") == 0


def test_a_link_that_acts_is_not_loaded_again_to_send_or_on_saving(publisher, dev, tab):
    shadowing = "<input name=matches><input name=contains><button"  # They hide a form's methods.
    dev.pages["/contact"] = document(CONTACT.replace("<button", shadowing) + SEARCH)
    card = publisher.inspect("/contact?add-to-cart=1")
    press(card, "Send for real")
    press(card, "Send again")
    card.get_by_text("so it is not loaded again").wait_for()
    assert tab.url.endswith("?page=%2Fcontact")
    dev.reconfigure(dev.config + 'title = "Saved"')
    publisher.is_at("/contact")
    assert [each.target for each in dev.origin.requests].count("/contact?add-to-cart=1") == 1
    assert len(dev.sent()) == 1


def test_the_cards_follow_a_form_back_a_hash_route_and_a_swap(publisher, dev, tab):
    dev.pages["/find"] += ROUTES
    card = publisher.inspect("/")
    publisher.site.get_by_role("textbox").fill("fern")
    publisher.site.get_by_role("button").click()
    publisher.is_at("/find?q=fern&csrf=csrf-secret%2F%2B%3D")
    assert tab.url.endswith("?page=%2F")  # The answer to a form is never loaded again.
    tab.evaluate("history.back()")
    publisher.is_at("/")
    publisher.inspect("/find#/Order")
    for heading in ("Order", "Return", "Swapped"):
        expect(card.locator("h2")).to_have_text(heading, **PATIENCE)
        publisher.site.locator("#next").click()


def test_a_form_in_a_frame_has_a_card_that_works(publisher, dev):
    dev.pages["/outer"] = document(
        '<p>Above</p><iframe src="/contact" width=500 height=300></iframe>'
    )
    publisher.inspect("/outer")
    card = publisher.find("#tool-contact")
    card.wait_for()
    form = publisher.site.frame_locator("iframe").locator("form").bounding_box()
    assert publisher.find(".outline").bounding_box() == pytest.approx(form, abs=1)
    press(card, "Send for real")
    answer(card, "sent")


def test_a_form_that_a_click_builds_gets_open_and_its_steps_are_followed(publisher, dev):
    dev.pages["/wizard"] = document(WIZARD)
    card = publisher.inspect("/wizard")
    publisher.cards.get_by_text("If a button shows a form").wait_for()
    publisher.site.get_by_text("Get a quote").click()
    publisher.type(card.locator("[name=name]"), "quote\n")
    publisher.save()
    assert publisher.rule("quote")["open"] == "#ask"
    card = publisher.find("#tool-quote")
    card.wait_for()
    publisher.site.get_by_text("Get a quote").click()
    card.locator("[data-parameter=town]").wait_for()
    press(card, "Send for real")
    answer(card, "continue")
    expect(card.locator(".title + p")).to_contain_text("Email", **PATIENCE)
    press(card, "Send the next step")
    answer(card, "sent")
    assert [each.body for each in dev.sent()] == [b"town=Test&email=visitor%40example.org"]


def test_page_text_stays_text_and_secrets_stay_out(publisher):
    card = publisher.inspect("/")
    assert MARKUP[:30] in card.inner_text()
    assert 'toolname="search"' in card.locator("ins").first.text_content()
    assert "secret" not in publisher.find("main").inner_html()
    assert publisher.find("img").count() == 0


def test_a_fix_is_saved_or_copied_and_a_refused_config_is_in_view(publisher, dev, tab):
    tab.set_viewport_size({"width": 320, "height": 600})
    dev.reconfigure(dev.settings + CONTACT_RULE + 'submit = "#gone"')
    finding = publisher.inspect("/contact").locator("[data-code=submit-no-match]")
    with tab.expect_popup() as manual:
        finding.get_by_role("link").click()
    assert "submit" in manual.value.inner_text(":target")
    manual.value.close()
    finding.get_by_text("paste it yourself").click()
    press(finding, "Copy TOML")
    finding.get_by_text("Copied").wait_for()
    assert tomli.loads(tab.evaluate("navigator.clipboard.readText()")) == tomli.loads(CONTACT_RULE)
    press(finding, "Fix it")
    assert '-submit = "#gone"' in publisher.save()
    assert tab.inner_text("#undo") == "Undo: Change the tool “contact”"
    finding.wait_for(state="detached")

    dev.config_file.write_text(dev.config + "title = 'We'll see'")
    refused = publisher.find("#refused:has-text('apostrophe')")
    expect(refused).to_be_in_viewport(ratio=1, **PATIENCE)
    assert publisher.find("html").evaluate("root => root.scrollWidth") == 320


def test_a_login_holds_in_the_frame_also_for_a_try_without_sending(publisher, dev):
    card = publisher.inspect("shop.test/account")
    assert "password" in card.inner_text()
    assert "/account redirected to /login," in publisher.find("#redirected").inner_text()
    publisher.site.get_by_role("button").click()
    publisher.find("#cards h2:has-text('Your address')").wait_for()
    assert publisher.find("#redirected").is_hidden()
    assert [each.target for each in dev.origin.requests if each.get("cookie")] == ["/account"]
    press(card, "Make this a tool")
    publisher.save()
    press(card, "Try without sending")
    assert card.locator(".output > pre").inner_text() == "POST /account\ntown = Test"
    press(card, "Send for real")  # The try was no send, so this is no repeat.
    card.locator(".lesson").wait_for()
    assert dev.sent()[-1].get("cookie") == "__Secure-id=1"


def test_tools_of_the_attributes_come_from_chromium(publisher, dev):
    form = ADDRESS.replace("<form", "<form toolname=a tooldescription=A")
    dev.pages["/address"] = document(form.replace("<h2", "<input type=hidden value=/address><h2"))
    card = publisher.inspect("/address")
    publisher.type(card.locator("[data-parameter=town]"), "Ely\n")
    shown = card.locator(".output > pre").inner_text(timeout=60_000)
    assert (shown.splitlines()[0], "Ely" in shown) == (f"POST {SITE}/address", True)


@pytest.mark.parametrize(
    ("host", "origin"), [("SHELL", "LOCAL"), ("SHELL", "null"), ("LOCAL", "LOCAL")]
)
def test_only_the_shell_may_save(dev, host, origin):
    def post(host, origin, **order):
        headers = {"host": host, "origin": f"http://{origin}"}
        return dev.client.post(f"{INSPECTOR}/save", json=order, headers=headers)

    hosts = {"SHELL": f"inspector.{dev.host}", "LOCAL": dev.host, "null": "null"}
    change = {"after": {"name": "new", "description": "New.", "selector": "#new"}}
    digest = post(hosts["SHELL"], hosts["SHELL"], change=change).json()["digest"]
    assert post(hosts[host], hosts[origin], change=change, digest=digest).status_code in (403, 404)
    assert post(hosts["SHELL"], hosts["SHELL"], change="?").status_code == 400
    assert dev.config_file.read_text() == dev.config


def test_the_shells_host_serves_nothing_of_the_site_and_cannot_be_framed(dev):
    headers = {"host": f"inspector.{dev.host}"}
    assert dev.client.get("/contact", headers=headers).status_code == 404
    policy = dev.client.get("/", headers=headers).headers["content-security-policy"]
    assert policy.endswith("frame-ancestors 'none'")


def ask(dev, question, target="/", origin=None, **order):
    headers = {"x-webmcp-inspector": question, "origin": origin or dev.local}
    answer = dev.client.post(target, json=order, headers=headers)
    if rules := answer.json().get("rules"):  # As when the page has gone meanwhile.
        return ask(dev, question, target, origin, **order, explained=dict.fromkeys(rules))
    return answer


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
        cards = tab.frame_locator("iframe")
        cards.locator("#cards article").wait_for()
        assert cards.locator("#stopped").is_hidden()
    cards.locator("#stopped").wait_for()
