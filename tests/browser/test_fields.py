"""Which fields mode `auto` offers, and that it sends what the agent gave or nothing."""

import pytest

from tests.browser.pages import ADDRESS, EMAIL, POST, RULE, form, on_submit, script, show
from tests.support.page_table import document

RULES = f"""
{RULE}
paths = ["/"]
autosubmit = true

[[forms]]
name = "listed"
description = "With params."
selector = "#f"
paths = ["/listed"]
autosubmit = true
exclude = [".trap"]
open = "#opener"
params = [
  {{ name = "item[3]", as = "size", enum = ["S", "M"], required = true }},
  {{ name = "gift", description = "Wrap it." }},
  {{ name = "unseen" }},
  {{ name = "ref", allow_hidden = true }},
]
"""


@pytest.fixture
def sent(site, agent):
    """Calls the tool of a page, and gives the bodies that reached the origin."""

    def call(page, /, **arguments):
        show(site, agent, page)
        call.answer = agent.ask("t", **arguments)
        return [each.body.decode() for each in site.requests_to("/post")]

    return call


def test_only_what_a_person_sees_and_may_hand_over_is_offered(site, agent):
    fields = f"""{EMAIL}<textarea name=text aria-required=true aria-label=Question></textarea>
    <style>.away {{ position: absolute; left: -9999px }} .shut {{ max-height: 0; overflow: hidden }}</style>
    <p class=away><input name=url></p><p class=shut><input name=fax></p><input name=a style=transform:scale(0)>
    <input name=b readonly><input name=c disabled><input type=hidden name=d><input type=file name=e>
    <input type=password name=f1><input name=g autocomplete=cc-number><input name=captcha_code>
    <input type=checkbox name=news><input type=radio name=gdpr_consent value=y><input type=radio name=gdpr_consent value=n>
    <fieldset><legend>Colour</legend><label><input type=radio name=colour value=r hidden>Red</label>
    <label><input type=radio name=colour value=g hidden>Green</label></fieldset>"""
    tool = show(site, agent, form(fields))
    properties = tool["inputSchema"]["properties"]
    descriptions = {name: each.get("description") for name, each in properties.items()}
    assert descriptions == {"email": None, "text": "Question", "colour": None}
    assert (tool["inputSchema"]["required"], tool["title"]) == (["text"], "T")
    for name, value in [("news", True), ("url", "x")]:
        assert list(agent.ask("t", text="x", **{name: value})["fields"]) == [name]
    assert not site.posted("/post")


def test_params_rename_restrict_and_offer(site, agent):
    fields = """<input name=item[3] value=S><input type=checkbox name=gift><input name=unseen hidden>
    <input type=hidden name=ref><p class=trap><input name=website></p>"""
    page = f"<button id=opener onclick=box.showModal()>Order</button><dialog id=box>{form(fields)}</dialog>"
    schema = show(site, agent, page, "listed", "/listed")["inputSchema"]
    assert (list(schema["properties"]), schema["required"]) == (["size", "gift", "ref"], ["size"])
    assert agent.ask("listed")["fields"] == {"size": "required"}
    assert agent.ask("listed", size="XL")["fields"] == {"size": "must be one of: S, M"}
    assert agent.ask("listed", size="M", gift=True, ref="a")["outcome"] == "sent"
    assert site.posted("/post") == [{"item[3]": "M", "gift": "on", "ref": "a"}]


@pytest.mark.parametrize(
    ("around", "posts"),
    [("<dialog>{}</dialog>", 0), ("<details>{}</details>", 1), ("<button popovertarget=p>Open</button><div id=p popover>{}</div>", 1)],
    ids=["dialog", "details", "popover"],
)  # fmt: skip
def test_a_closed_panel_is_opened_or_refused_at_once(sent, around, posts):
    assert len(sent(around.format(form()), email=ADDRESS)) == posts
    assert posts or "not shown" in sent.answer["message"]


@pytest.mark.parametrize(
    "page",
    [
        form(EMAIL + "<input type=checkbox id=ok name=ok required>"),
        form(EMAIL + "<input type=checkbox id=ok name=ok onchange='go.disabled = false'>", button="<button id=go disabled>Send</button>"),
        form(EMAIL + "<input type=checkbox id=ok>", button="<button name=b>Archive</button><button id=go name=a>Publish</button>"),
    ],
    ids=["required box", "disabled button", "unsure"],
)  # fmt: skip
def test_autosubmit_waits_where_the_person_is_needed(site, agent, page):
    show(site, agent, page)
    call = agent.start_waiting("t", email=ADDRESS)
    agent.page.check("#ok")
    assert not site.posted("/post")
    agent.page.click("#go")
    assert agent.result(call)["outcome"] == "sent"
    assert len(site.posted("/post")) == 1


@pytest.mark.parametrize(
    "buttons",
    [
        "<button name=op value=back>Previous</button><button name=op value=go>Weiter</button>",
        "<button name=op value=no hidden>Send</button><button name=op value=go>Call me back</button>",
        "<button name=op value=go>Cancel my order</button>",
        "<button name=op value=no>Show preview</button><button name=op value=go>Save page</button>",
    ],
)
def test_the_button_that_goes_forward_is_pressed(sent, buttons):
    assert sent(form("", button=buttons)) == ["op=go"]


def test_a_late_handler_cannot_send_the_form_for_the_person(site, agent):
    late = "setTimeout(() => { f.submit(); window.hasFired = true }, 900)"
    show(
        site,
        agent,
        form(
            f'<select name=s onchange="{late}"><option>a<option>b</select><input type=checkbox required>'
        ),
    )
    agent.page.evaluate("window.scheduler = {}")  # As a calendar library does.
    call = agent.start_waiting("t", s="b")
    agent.page.wait_for_function("window.hasFired")
    agent.page.evaluate("fetch('/later')")  # Whatever the page had sent would be there first.
    assert not site.posted("/post")
    agent.page.check("[type=checkbox]")
    agent.page.click("#go")
    assert agent.result(call)["outcome"] == "sent"


# Sends `text` to `url` in each way that a script has, and with each kind of body.
EVERY_WAY = """
const method = 'POST', ignore = () => {}, bytes = new TextEncoder().encode(text), data = new FormData();
for (const pair of new URLSearchParams(text)) data.append(...pair);
for (const body of [text, data, new URLSearchParams(text), new Blob([text]), bytes, bytes.buffer]) {
  fetch(new URL(url, location), { method, body }).catch(ignore);
  fetch(new Request(url, { method, body })).catch(ignore);
  fetch(new Request(url), { method, body }).catch(ignore);
  navigator.sendBeacon(url, body);
  const xhr = new XMLHttpRequest(); xhr.open(method, url); xhr.send(body);
}"""
SIZES = "<select name=size><option>a<option>b</select>"


def on_change(code):
    return script(f"document.onchange = () => {{ {code} }}")


@pytest.mark.parametrize(
    ("page", "url"),
    [
        (form(SIZES), "/post"),
        (form(SIZES, "method=post action=/post#done"), "/post"),
        (form(SIZES, "method=post"), "/"),
        (form(SIZES, "method=post action=/post data-hx-put=/other"), "/other"),
        (form(SIZES, "", "<button formmethod=post formaction=/post>Send</button>"), "/post"),
    ],
    ids=["action", "fragment", "no action", "htmx", "the button's"],
)
def test_a_change_handler_cannot_send_the_form_by_script(site, agent, page, url):
    show(site, agent, page + on_change(f"const url = '{url}', text = 'size=b'; {EVERY_WAY}"))
    agent.ask("t", size="b")
    assert [each.body for each in site.origin.requests if each.method == "POST"] == [b"size=b"]


def test_a_change_handler_cannot_send_a_write_that_uses_get(site, agent):
    send = "fetch('/post?size=b').catch(() => {}); fetch('/post?stock')"
    show(site, agent, form(SIZES, "action=/post") + on_change(send))
    agent.ask("t", size="b")
    assert [each.target for each in site.requests_to("/post")] == ["/post?stock", "/post?size=b"]


@pytest.mark.parametrize(
    ("fields", "given", "asked"),
    [
        (SIZES + "<select name=colour disabled></select>", {"size": "b"}, "size=b"),
        (EMAIL, {"email": ADDRESS}, "check_email=x"),
        ("<input type=radio name=plan value=a><input type=radio name=plan value=b>", {"plan": "b"}, "cart"),
    ],
    ids=["a dependent list", "a like name", "only choices"],
)  # fmt: skip
def test_a_form_that_uses_get_holds_no_other_request_back(site, agent, fields, given, asked):
    show(site, agent, form(fields, "action=/post") + on_change(f"fetch('/post?{asked}')"))
    agent.ask("t", **given)
    assert len(site.requests_to("/post")) == 2


def test_a_change_handler_can_ask_its_server_about_one_field(site, agent):
    ask = on_change(f"const url = '/post', text = 'size=b'; {EVERY_WAY}")
    show(site, agent, form(SIZES + EMAIL) + ask)
    assert agent.ask("t", size="b")["outcome"] == "sent"
    agent.wait_until(lambda: len(site.requests_to("/post")) == 31)
    assert all(b"size" in each.body for each in site.requests_to("/post"))


def test_an_editor_leaves_hidden_inputs_alone(sent):
    page = form(
        "<input type=hidden name=token value=t><input type=hidden name=m><div id=e contenteditable></div>"
    )
    assert sent(page + script("f.onsubmit = () => { f.m.value = e.innerText }"), e="Hi") == [
        "token=t&m=Hi"
    ]


def test_a_date_picker_of_sections(sent):
    sections = "/".join(
        f"<span role=spinbutton contenteditable aria-valuemax={most}>_</span>"
        for most in (12, 31, 9999)
    )
    picker = f"<div><div>{sections}</div><button type=button></button><input name=d aria-hidden=true></div>"
    assert sent(form(picker), d="2027-03-01") == ["d=03%2F01%2F2027"]


def test_a_form_that_is_built_when_opened_names_its_fields(site, agent):
    build = f"f.innerHTML = '{form().replace(' id=f', '')}'"
    show(
        site,
        agent,
        f'<button id=opener onclick="{build}">Add</button><div id=f></div>',
        "listed",
        "/listed",
    )
    assert agent.ask("listed")["parameters"] == {"email": "email"}
    assert agent.ask("listed", email=ADDRESS)["outcome"] == "sent"


def test_a_mask_that_cuts_the_value_stops_the_call(sent, agent):
    mask = "this.value = this.value.replace(/\\D/g, '').slice(0, 10)"
    assert not sent(
        form(f'<input name=a><input name=tel oninput="{mask}">'), a="x", tel="+1 202 555 0143"
    )
    assert sent.answer["fields"] == {"tel": 'the page made it "1202555014"'}
    assert agent.page.input_value("[name=a]") == ""


def test_a_calendar_that_our_focus_opened_is_closed(site, agent):
    box = "<input name=d onfocus='days.hidden = false' onkeydown='if (event.keyCode == 9) days.hidden = true'>"
    show(site, agent, form(box + "<p id=days hidden>1 2 3</p><input type=checkbox required>"))
    agent.start_waiting("t", d="1 March")
    assert agent.page.is_hidden("#days")


def test_keys_and_leaving_the_field_reach_the_page(sent):
    fields = "<input name=a onkeyup='f.b.value = value' onblur='f.c.value = value'><input type=hidden name=b><input type=hidden name=c>"
    assert sent(form(fields), a=7) == ["a=7&b=7&c=7"]


@pytest.mark.parametrize(
    "editor",
    ["<div id=e contenteditable>Old</div>", "<div><iframe id=e srcdoc='<body contenteditable>Old'></iframe></div>"],
    ids=["inline", "frame"],
)  # fmt: skip
def test_a_rich_text_editor_is_filled(sent, editor):
    sync = script("f.onsubmit = () => { m.value = (e.contentDocument?.body ?? e).innerText }")
    assert sent(form(f"<textarea id=m name=m hidden></textarea>{editor}") + sync, m="Hi") == [
        "m=Hi"
    ]


def test_an_editor_that_cannot_be_filled_is_refused_by_name(sent):
    assert not sent(
        form("<textarea name=m hidden></textarea><div class=code-editor>1</div>"), m="Hi"
    )
    assert sent.answer["fields"] == {"m": "only the person can fill this"}


@pytest.mark.parametrize(("hint", "typed"), [("dd/mm/yyyy", "01%2F03%2F2027"), ("TT.MM.JJJJ", "01.03.2027"), ("mm-dd-yyyy", "03-01-2027")])  # fmt: skip
def test_a_date_is_typed_as_its_field_shows_it(sent, hint, typed):
    assert sent(form(f"<input name=d placeholder={hint}>"), d="2027-03-01") == [f"d={typed}"]


LISTBOX = """<div><div id=w role=combobox aria-controls=l tabindex=0 onmousedown="l.hidden = false">Choose</div>
<input id=v name=kind aria-hidden=true style=opacity:0></div>
<ul id=l role=listbox hidden onclick="v.value = event.target.dataset.value; w.textContent = event.target.textContent; l.hidden = true">
<li role=option data-value=a>Ash<li role=option data-value=b>Birch</ul>"""


def test_a_list_that_follows_aria(site, agent):
    assert show(site, agent, form(LISTBOX))["inputSchema"]["properties"]["kind"]["enum"] == [
        "Ash",
        "Birch",
    ]
    assert agent.ask("t", kind="oak")["fields"] == {"kind": "must be one of: Ash, Birch"}
    agent.ask("t", kind="Birch")
    assert site.posted("/post") == [{"kind": "b"}]


def test_a_list_that_is_fetched_after_an_earlier_field(site, agent):
    load = "c.onchange = async () => r.innerHTML = await (await fetch('/regions')).text()"
    fields = (
        "<select id=c name=c><option>US<option>CA</select><select id=r name=r required></select>"
    )
    show(site, agent, form(fields) + script(load), regions="<option value=''><option>ON<option>QC")
    assert agent.ask("t", c="CA", r="NY")["fields"] == {"r": "must be one of: ON, QC"}
    agent.ask("t", r="QC", c="CA")
    assert site.posted("/post") == [{"c": "CA", "r": "QC"}]


def test_a_field_that_an_earlier_one_brings_about(site, agent):
    fields = "<select name=s onchange='why.hidden = value != `other`'><option>a<option>other</select><input id=why name=why aria-label=Why aria-required=true hidden>"
    show(site, agent, form(fields))
    assert agent.ask("t", s="other")["fields"] == {"why": "required"}
    agent.ask("t", s="other", why="x")
    assert site.posted("/post") == [{"s": "other", "why": "x"}]


def test_text_fields_that_share_a_name(sent):
    assert sent(form("<input name=g><input name=g><input name=g>"), g=["a", "b"]) == ["g=a&g=b&g="]


def test_fields_named_like_the_forms_own_members(sent):
    names = "contains matches closest getAttribute querySelectorAll parentElement firstChild localName nodeType id requestSubmit".split()  # noqa: SIM905
    page = form("".join(f"<input name={name}>" for name in names)) + "<img name=getElementById>"
    assert sent(page, **dict.fromkeys(names, "x")) == ["&".join(f"{name}=x" for name in names)]
    assert sent.answer["outcome"] == "sent"


def test_a_theme_that_has_taken_the_browsers_globals(site, agent):
    errors = []
    agent.page.on("pageerror", errors.append)
    theme = "var navigation = [], performance = 1, Event = 3; function URL() {} function Node() {} function Map() {}"
    show(site, agent, form() + script(theme))
    assert agent.ask("t", email=ADDRESS)["outcome"] == "sent"
    assert not errors


@pytest.mark.parametrize("tag", ["button type=button", "span class=btn"])
def test_a_container_whose_button_sends_from_its_click_handler(site, agent, tag):
    send = "fetch('/post', { method: 'POST', body: 'email=' + email.value }).then(() => f.insertAdjacentHTML('afterend', '<p>Merci.'))"
    show(site, agent, f'<div id=f>{EMAIL}<{tag} onclick="{send}">Join</div>')
    assert agent.ask("t", email=ADDRESS)["message"] == "Merci."
    assert site.posted("/post") == [{"email": ADDRESS}]


def test_a_button_beside_the_form_sends_it(site, agent):
    footer = f"""<button type=button>Close</button><button type=button onclick="(async () => {{ {POST} box.innerHTML = 'Merci.' }})()">Send</button>"""
    show(site, agent, f"<div id=box><div>{form(tag='', button='')}</div><div>{footer}</div></div>")
    assert agent.ask("t", email=ADDRESS)["message"] == "Merci."
    assert site.posted("/post") == [{"email": ADDRESS}]


def test_a_form_that_is_named_by_hand_is_left_alone(site, agent):
    page = form(tag="toolname=t tooldescription=Own toolautosubmit") + on_submit(POST + "")
    site.pages["/"] = f"<!doctype html><head></head>{page}"
    agent.page.goto(site.url, wait_until="networkidle")
    assert agent.tools()["t"]["description"] == "Own"
    assert agent.page.get_attribute("#f", "toolname") == "t"


@pytest.mark.parametrize(
    "field",
    [
        "<label>Reply to <input name=email><span class=not-valid-tip>Too short.</span></label>",
        "<label for=e>Reply to</label><input id=e name=email><label for=e class=error>Too short.</label>",
        "<label for=e class=error><b class=error>Reply to</b></label><input id=e name=email>",
    ],
)  # fmt: skip
def test_a_complaint_is_no_part_of_a_label(site, agent, field):
    properties = show(site, agent, form(field))["inputSchema"]["properties"]
    assert properties["email"]["description"] == "Reply to"


def test_an_editor_whose_frame_loads_late_is_offered(site, agent):
    show(site, agent, form(EMAIL + "<textarea name=text hidden></textarea><iframe id=e></iframe>"))
    site.pages["/editor"] = document("<body contenteditable>")
    agent.page.wait_for_timeout(600)
    agent.page.evaluate("e.contentWindow.location = '/editor'")
    assert agent.wait_until(lambda: "text" in agent.tools()["t"]["inputSchema"]["properties"])
