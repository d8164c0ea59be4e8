"""The tools of the modes `script` and `draft`, on forms as awkward as real ones."""

import base64
import hashlib
import re

import httpx
import pytest

from tests.support.page_table import document
from tests.support.servers import wait_until

RULES = """
[[forms]]
name = "send"
description = "Send."
selector = "#send"
paths = ["/app*"]
mode = "script"
autosubmit = true
timeout = 1.5
params = [{ selector = ".listed", description = "Listed." }]
results = [
  { outcome = "error", selector = ".bad" },
  { outcome = "success", selector = ".ok" },
]

[[forms]]
name = "second"
description = "Use the second button."
selector = "#second"
paths = ["/app*"]
mode = "script"
autosubmit = true
submit = ".go"
results = [{ outcome = "success", selector = ".ok" }]

[[forms]]
name = "prepare"
description = "Prepare."
selector = "#prepare"
paths = ["/app*"]
mode = "script"
params = [{ selector = "input, select", description = "Any." }]
results = [{ outcome = "success", selector = ".ok" }]

[[forms]]
name = "draft"
description = "Draft."
selector = "#draft"
paths = ["/app*"]
mode = "draft"
params = [{ name = "trap", description = "Hidden." }, { selector = "input, select", description = "Any." }]
"""
BY_FETCH = """<script>
function handle(event) {
  event.preventDefault();
  const form = event.target;
  const body = new URLSearchParams(new FormData(form));
  BEFORE;
  fetch("/post", { method: "POST", body }).then(() => { AFTER });
}
document.addEventListener("submit", handle);
</script>"""
SHOW_OK = "out.innerHTML = '<p class=ok>Got it</p>'"
FORM = "<form id=send><input class=listed name=text><button>Send</button></form><div id=out></div>"


def by_fetch(after=SHOW_OK, before=""):
    return BY_FETCH.replace("AFTER", after).replace("BEFORE", before)


@pytest.fixture
def show(site, agent):
    def load(body, *tools, head=""):
        site.pages = {
            "/app": document(body, head),
            "/post": document("<p class=ok>Got it"),
        } | site.pages
        return agent.visit(f"{site.url}/app", *tools)

    return load


def outcome(agent, tool="send", **arguments):
    return agent.ask(tool, **arguments)


class TestLeftToThePerson:
    FIELDS = """<input name=text><select name=topic onchange="SUBMIT"><option>a<option>b</select>
    <input type=checkbox name=consent required><input type=hidden name=token value=t>
    <input type=password name=secret><input name=trap style="position:absolute;left:-9999px" hidden>
    <input name=far style="position:absolute;left:-9999px"><p aria-hidden=true><input name=url>
    <input name=clear style=opacity:0></p><button>Send</button>"""

    @pytest.mark.parametrize("tool", ["draft", "prepare"])
    def test_consent_and_honeypots_are_no_parameters(self, show, agent, site, tool):
        tools = show(f"<form id={tool} action=/post method=post>{self.FIELDS}</form>", tool)
        assert set(tools[tool]["inputSchema"]["properties"]) == {"text", "topic"}
        for name, value in [("consent", True), ("trap", "x"), ("token", "x")]:
            assert name in outcome(agent, tool, text="x", **{name: value})["message"]
        data = agent.page.evaluate("[...new FormData(document.forms[0]).values()].join('')")
        assert data == "at"
        assert not site.posted("/post")

    @pytest.mark.parametrize("tool", ["draft", "prepare"])
    @pytest.mark.parametrize(
        "handler",
        [
            "this.form.submit()",
            "this.form.requestSubmit()",
            "this.form.querySelector('button').click()",
            "location.href = '/post'",
            "setTimeout(() => this.form.submit(), 100)",
        ],
    )
    def test_the_pages_handlers_cannot_send_it(self, show, agent, site, tool, handler):
        fields = self.FIELDS.replace("SUBMIT", handler)
        show(f"<form id={tool} action=/post method=post novalidate>{fields}</form>", tool)
        agent.call(tool, {"topic": "b"})
        assert agent.page.input_value("select") == "b"
        agent.page.evaluate("fetch('/later')")  # Whatever the page had sent would be there first.
        assert not site.requests_to("/post")
        agent.page.select_option("select", "a")  # For a person, the handler works as ever.
        agent.page.wait_for_url("**/post")
        assert len(site.requests_to("/post")) == 1

    def test_a_click_handler_that_sends_the_form_itself(self, show, agent, site):
        click = "event.preventDefault(); fetch('/post').then(() => out.className = 'ok')"
        show(
            f'<form id=prepare><input name=a><button onclick="{click}">Go</button></form><p id=out>Yes',
            "prepare",
        )
        call = agent.start_waiting("prepare", a="x")
        agent.page.click("button")
        assert agent.result(call)["outcome"] == "success"


@pytest.mark.parametrize(
    "after",
    [
        f"form.reset(); {SHOW_OK}",
        f"for (const each of form.elements) each.disabled = true; {SHOW_OK}",
        "form.outerHTML = '<p class=ok>Got it</p>'",
        f"form.replaceWith(form.cloneNode(true)); {SHOW_OK}",
        "waiting.hidden = false",
    ],
    ids=["reset", "disabled", "removed", "replaced", "revealed"],
)
def test_the_answer_survives_what_the_page_does_on_success(show, agent, site, after):
    show(FORM + "<p class=ok id=waiting hidden>Got it</p>" + by_fetch(after), "send")
    expected = {"tool": "send", "outcome": "success", "message": "Got it", "untrusted": True}
    assert outcome(agent, text="x") == expected
    assert site.posted("/post") == [{"text": "x"}]


def test_the_same_message_again_counts_again(show, agent, site):
    show(
        FORM
        + "<p class=ok id=ok>Old</p>"
        + by_fetch("ok.textContent = 'Old'", "ok.textContent = ''"),
        "send",
    )
    assert [outcome(agent, text=text)["message"] for text in "ab"] == ["Old", "Old"]
    assert len(site.posted("/post")) == 2


def test_an_old_message_is_no_answer(show, agent, site):
    show(FORM + "<p class=ok>From before</p>" + by_fetch(""), "send")
    answer = outcome(agent, text="a")
    assert answer["outcome"] == "unknown"
    assert "From before" not in answer["message"]
    assert site.posted("/post") == [{"text": "a"}]


def test_a_failed_request_outweighs_a_hopeful_page(show, agent, site):
    site.pages["/post"] = lambda request, wire: wire.reply(status=500)
    send = "const x = new XMLHttpRequest(); x.open('post', '/post'); x.send()"
    show(
        f"{FORM}<script>send.onsubmit = () => {{ {SHOW_OK}; {send}; return false }}</script>",
        "send",
    )
    assert outcome(agent, text="x")["outcome"] == "unknown"


def test_the_chosen_button_submits(show, agent, site):
    buttons = "<button name=do value=delete></button><button class=go name=do value=save></button>"
    show(f"<form id=second method=post action=/post>{buttons}</form>", "second")
    assert outcome(agent, "second")["outcome"] == "success"
    assert site.posted("/post") == [{"do": "save"}]


def test_an_unlisted_required_field_stops_the_submit(show, agent, site):
    show(
        FORM.replace("<button", "<input type=checkbox name=consent required><button") + by_fetch(),
        "send",
    )
    assert "consent" in outcome(agent, text="x")["message"]
    assert not site.posted("/post")


def test_every_kind_of_control(show, agent, site):
    controls = """<input name=method maxlength=3><input name=n type=number min=1 max=5>
    <input name=day type=date><input name=zip pattern=[0-9]+><textarea name=submit></textarea>
    <input type=radio name=r value=a checked><input type=radio name=r value=b>
    <input type=checkbox name=c value=a checked><input type=checkbox name=c value=b>
    <select name=s multiple><option>a<option>b<option disabled>c</select>"""
    controls = re.sub("<(input|select|textarea)", r"<\1 class=listed", controls)
    show(f"<form id=send action=/post method=post>{controls}<button>Go</button></form>", "send")
    for name, value in [
        *[("method", "four"), ("n", 6), ("n", 1.5), ("n", "2"), ("day", "tomorrow"), ("zip", "1a")],
        *[("r", "c"), ("c", "a"), ("s", ["c"]), ("submit", None), ("constructor", "x")],
    ]:
        assert f" {name}: " in outcome(agent, **{"submit": "x", name: value})["message"]
    assert agent.page.input_value("textarea") == ""
    good = {"method": "abc", "n": 2, "day": "2027-02-28", "zip": "12", "submit": "a", "r": "b"}
    assert outcome(agent, **good, c=["b"], s=["b"])["outcome"] == "success"
    assert site.posted("/post") == [{**good, "n": "2", "c": "b", "s": "b"}]


@pytest.mark.parametrize(
    ("form", "reads"),
    [
        ("<form id=send action=/find><input name=q></form>", True),
        ("<form id=send method=post action=/post><input name=q></form>", False),
        ("<form id=send action=/find><button formmethod=post></button></form>", False),
        ("<form id=send action=/callback><input name=phone></form>", False),
    ],
)
def test_annotations(show, form, reads):
    hints = show(form, "send")["send"]["annotations"]
    assert (hints["readOnlyHint"], hints["consequentialHint"]) == (reads, not reads)
    assert hints["untrustedContentHint"]


def test_tools_follow_the_form_and_the_address(show, agent):
    assert "send" not in show("<form id=send toolname=own></form>")
    for action, expected in [
        ("document.body.innerHTML = '<form id=send></form>'", {"send"}),
        ("history.pushState(0, '', '/elsewhere')", set()),
        ("history.pushState(0, '', '/app/caf%C3%A9')", {"send"}),
        ("send.remove()", set()),
    ]:
        agent.page.evaluate(action)
        agent.wait_until(lambda expected=expected: set(agent.tools()) - {"site_forms"} == expected)


REACT = """<div id=root></div><script src=/react.js></script><script src=/react-dom.js></script>
<script>
const h = React.createElement;
function App() {
  const [values, set] = React.useState({ text: "", topic: "a", r: "a" });
  const [done, setDone] = React.useState(false);
  const bind = (name) => ({ name, className: "listed", value: values[name],
    onChange: (event) => set({ ...values, [name]: event.target.value }) });
  const onSubmit = (event) => {
    event.preventDefault();
    fetch("/post", { method: "POST", body: new URLSearchParams(values) }).then(() => setDone(true));
  };
  const radio = (value) => h("input", { ...bind("r"), type: "radio", value, checked: values.r == value });
  return done ? h("p", { className: "ok" }, "Got " + values.text) : h("form", { id: "send", onSubmit },
    h("input", bind("text")), h("select", bind("topic"), h("option", null, "a"), h("option", null, "b")),
    radio("a"), radio("b"), h("button", { disabled: !values.text }, "Send"));
}
ReactDOM.createRoot(root).render(h(App));
</script>"""
VUE = """<div id=root></div><script src=/vue.js></script><script>
Vue.createApp({
  data: () => ({ values: { text: "", topic: "a", r: "a" }, done: false }),
  methods: { async send() {
    await fetch("/post", { method: "POST", body: new URLSearchParams(this.values) });
    this.done = true;
  } },
  template: `<p v-if="done" class=ok>Got {{ values.text }}</p>
    <form v-else id=send @submit.prevent="send"><input class=listed name=text v-model="values.text">
    <select class=listed name=topic v-model="values.topic"><option>a</option><option>b</option></select>
    <input v-for="each in 'ab'" class=listed type=radio name=r :value="each" v-model="values.r">
    <button :disabled="!values.text">Send</button></form>`,
}).mount("#root");
</script>"""


@pytest.mark.parametrize("page", [REACT, VUE], ids=["react", "vue"])
def test_frameworks_notice_what_is_filled(show, agent, site, page, node_modules):
    for name, file in {
        "/react.js": "react/umd/react.production.min.js",
        "/react-dom.js": "react-dom/umd/react-dom.production.min.js",
        "/vue.js": "vue/dist/vue.global.prod.js",
    }.items():
        site.pages[name] = (node_modules / file).read_text(encoding="utf-8")
    show(page, "send")
    values = {"text": "ferns", "topic": "b", "r": "b"}
    assert outcome(agent, **values)["message"] == "Got ferns"
    assert site.posted("/post") == [values]


STRICT = {
    "Content-Security-Policy": "script-src 'nonce-n0' 'strict-dynamic'; require-trusted-types-for 'script'"
}
STRICT_PAGE = FORM + by_fetch("out.textContent = 'Got it'; out.className = 'ok'").replace(
    "<script", "<script nonce=n0"
)


def test_under_a_strict_policy(show, agent, site):
    site.headers = STRICT
    show(STRICT_PAGE, "send")
    assert outcome(agent, text="x")["outcome"] == "success"


def test_the_script_is_served_under_its_hash(site):
    site.pages["/app"] = document("")
    source, integrity = re.search(
        'src="(.*?)" integrity="(.*?)"', httpx.get(f"{site.url}/app").text
    ).groups()
    script = httpx.get(site.url + source)
    assert hashlib.sha256(script.content).hexdigest()[:16] in source
    assert (
        "sha384-" + base64.b64encode(hashlib.sha384(script.content).digest()).decode() in integrity
    )
    assert "immutable" in script.headers["cache-control"]


@pytest.mark.parametrize("headers", [{}, STRICT], ids=["plain", "strict"])
def test_a_page_cached_before_a_change_gets_the_new_script(site, agent, headers):
    site.headers = headers
    site.pages = {"/app": document(STRICT_PAGE), "/post": document("")}
    cached = httpx.get(f"{site.url}/app").text
    agent.page.route(
        "**/app",
        lambda route: route.fulfill(body=cached, headers=headers, content_type="text/html"),
    )
    config = site.proxy.config_file
    original = config.read_text()
    try:
        config.write_text(original.replace('"Send."', '"Changed."'))
        wait_until(lambda: httpx.get(f"{site.url}/app").text != cached)
        assert agent.visit(f"{site.url}/app", "send")["send"]["description"] == "Changed."
        assert outcome(agent, text="x")["outcome"] == "success"
    finally:
        config.write_text(original)
        wait_until(lambda: httpx.get(f"{site.url}/app").text == cached)


def test_with_webmcp_off_the_page_is_as_at_the_origin(site, plain_chromium):
    site.pages = {"/app": document(FORM + by_fetch()), "/post": document("")}
    seen = []
    for url in (site.origin.url, site.url):
        with plain_chromium.new_context() as context:
            page, complaints = context.new_page(), []
            page.on("console", complaints.append)
            page.on("pageerror", complaints.append)
            page.goto(f"{url}/app")
            picture = page.screenshot()
            page.fill("input", "x")
            page.click("button")
            page.wait_for_selector(".ok")
            seen.append((picture, page.inner_html("body"), page.evaluate("Object.keys(window)")))
            assert not complaints
    assert seen[0] == seen[1]
