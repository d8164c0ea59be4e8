"""Fields that a script draws, in markup of our own. benchmarks/widgets tries real libraries."""

import time

import pytest

from tests.browser.pages import ADDRESS, EMAIL, RULE, form, script, show

BY_HAND = RULE.replace('"t"', '"by_hand"').replace("#f", "#by-hand")
RULES = BY_HAND + RULE + "autosubmit = true"

TREES = "<option value=''>Please choose<option value=a>Ash<option value=b>Birch"
OUT_OF_SIGHT = (
    "tabindex=-1 aria-hidden=true style='position:absolute;width:1px;height:1px;clip:rect(0 0 0 0)'"
)
# The list is built at the end of the page when it opens, and chooses when the button comes up.
LIST_ELSEWHERE = """
face.onmousedown = () => {
  face.ariaExpanded = true;
  document.body.insertAdjacentHTML("beforeend", `<div id=drop style="position:absolute;top:40px">
    <input type=search id=filter><ul id=hits role=listbox></ul></div>`);
  const draw = (names) => (hits.innerHTML = names.map((name) => `<li role=ROLE>${name}`).join(""));
  DRAW;
  hits.onmouseup = ({ target: { textContent: name } }) => {
    s.replaceChildren(new Option(name, name[0].toLowerCase(), true, true));
    face.textContent = name;
    face.ariaExpanded = false;
    drop.remove();
  };
};"""
FETCHED = """filter.oninput = () => setTimeout(async () =>
  draw((await (await fetch("/trees")).text()).split(" ")), 300)"""


def parameters(site, agent, page):
    return show(site, agent, page)["inputSchema"]["properties"]


@pytest.mark.parametrize("role", ["option", "treeitem"])
@pytest.mark.parametrize(
    ("options", "draw"),
    [(TREES, "draw(['Ash', 'Birch'])"), ("", FETCHED)],
    ids=["known", "fetched"],
)
def test_a_list_that_opens_at_the_end_of_the_page(site, agent, role, options, draw):
    fields = f"""<p><label for=s>Tree</label><select id=s name=tree {OUT_OF_SIGHT}>{options}</select>
    <span><span id=face role=combobox aria-expanded=false tabindex=0>Please choose</span></span></p>"""
    code = LIST_ELSEWHERE.replace("ROLE", role).replace("DRAW", draw)
    show(site, agent, form(fields) + script(code), trees="Ash Birch")
    agent.ask("t", tree="Birch")
    assert site.posted("/post") == [{"tree": "b"}]


@pytest.mark.parametrize(
    ("label", "box"),
    [
        ("<label for=s>Kind of tree</label>", ""),
        ("<label for=box>Kind of tree</label>", ""),
        ("<label id=l>Kind of tree</label>", "aria-labelledby=l"),
        ("<label for=gone>Kind of tree</label>", ""),
    ],
    ids=["on the select", "moved to the box", "by aria", "tied to nothing"],
)
@pytest.mark.parametrize("state", ["", "disabled"])
def test_a_list_keeps_its_label_wherever_its_script_ties_it(site, agent, label, box, state):
    fields = f"""{EMAIL}<div>{label}<select id=s name=q7 {state} {OUT_OF_SIGHT}>{TREES}</select>
    <div><div style="border:1px solid"><input id=box role=combobox aria-controls=hits placeholder=Type {box}></div>
    <div hidden><div id=hits role=listbox></div></div></div></div>"""
    found = parameters(site, agent, form(fields))
    assert [each.get("description") for each in found.values()] == [None, "Kind of tree"]


@pytest.mark.parametrize(
    ("label", "is_offered"),
    [
        ("Urgent", True),
        ("Gift wrap", True),
        ("Send me the newsletter", False),
        ("I am over 18", False),
        ("Read the <a href=/rules>small print</a>", False),
    ],
)
def test_a_lone_box_is_offered_if_it_is_plainly_an_option(site, agent, label, is_offered):
    box = f"<label lang=en><input type=checkbox name=box> {label}</label>"
    assert ("box" in parameters(site, agent, form(EMAIL + box))) == is_offered


@pytest.mark.parametrize("language", ["lang=fi", ""])
def test_a_lone_box_in_a_language_that_we_may_not_know_is_the_persons(site, agent, language):
    box = f"<label {language}><input type=checkbox name=box> Tilaan uutiskirjeen</label>"
    assert "box" not in parameters(site, agent, form(EMAIL + box))


@pytest.mark.parametrize(
    ("field", "is_offered"),
    [
        ("<input type=email name=box class=forgot-password>", True),
        ("<label>Email <input name=box class=lost_password></label>", True),
        ("<label>Where shall we send your new password? <input name=box autocomplete=email></label>", True),
        ("<label>Email for the recovery code <input type=email name=box></label>", True),
        ("<label>Password of your email account <input name=box></label>", False),
        ("<label>Code from the email <input name=box class=verification-code></label>", False),
    ],
)  # fmt: skip
def test_an_address_is_no_secret_though_it_leads_to_one(site, agent, field, is_offered):
    assert ("box" in parameters(site, agent, form("<input name=other>" + field))) == is_offered


@pytest.mark.parametrize("seconds", [0, 2])
def test_scripts_that_wait_for_the_visitor_are_woken(site, agent, seconds):
    def slowly(request, wire):
        time.sleep(seconds)
        wire.reply(b"f.hidden = false", 200, {}, "text/javascript")

    optimiser = """addEventListener("mouseover", () => {
      held.replaceWith(Object.assign(document.createElement("script"), { src: "/shows" }));
    }, { once: true })"""
    held = "<script id=held type=later/javascript></script>"
    page = form(tag="method=post action=/post hidden") + held + script(optimiser)
    show(site, agent, page, shows=slowly)
    assert agent.ask("t", email=ADDRESS)["outcome"] == "sent"


KEPT = "<input type=hidden name=kept id=kept>"
POINTER = "style=cursor:pointer"


def test_a_list_with_no_role_is_known_by_its_label_and_its_manner(site, agent):
    fields = f"""{KEPT}<div><label>Tree</label><div class=tree-select>
    <div id=face tabindex=0 {POINTER} onclick="menu.hidden = false" onblur="menu.hidden = true">Please choose</div></div></div>
    <div class=select-all tabindex=0 {POINTER}>Mark all</div>"""
    menu = """<div id=menu hidden style="position:absolute;top:60px"
    onclick="kept.value = face.textContent = event.target.textContent; hidden = true"><p>Ash<p>Birch</div>"""
    assert list(parameters(site, agent, form(fields) + menu)) == ["tree"]
    assert agent.ask("t", tree="Oak")["fields"] == {"tree": "must be one of: Ash, Birch"}
    agent.ask("t", tree="Birch")
    assert site.posted("/post") == [{"kept": "Birch"}]


def stars(when_pressed):
    row = "".join(f"<i {POINTER} onclick='{when_pressed}' title={at}>★</i>" for at in range(1, 6))
    return form(f"{KEPT}<p><label>Service</label><span class=rating>{row}</span></p>")


def test_stars_with_no_role_are_a_number(site, agent):
    found = parameters(site, agent, stars('kept.value = title; className = "lit"'))
    assert found == {"service": {"type": "number", "minimum": 1, "maximum": 5}}
    agent.ask("t", service=4)
    assert site.posted("/post") == [{"kept": "4"}]


def test_a_widget_that_does_not_answer_is_named_as_the_persons(site, agent):
    show(site, agent, stars(""))
    assert "the person will fill it in" in agent.ask("t", service=4)["fields"]["service"]
    answer = agent.call("t", {})["output"]
    assert answer["outcome"] == "waiting" and '"Service"' in answer["message"]


def test_a_radio_that_only_its_label_sets(site, agent):
    radios = "".join(
        f"""<input type=radio name=size id={size} value={size} hidden onclick="return id == kept.value">
        <label for={size} onclick="kept.value = htmlFor">{size}</label>"""
        for size in ("small", "large")
    )
    show(site, agent, form(KEPT + radios))
    agent.ask("t", size="large")
    assert site.posted("/post") == [{"kept": "large", "size": "large"}]


def test_the_parts_of_a_widget_make_one_parameter(site, agent):
    fields = f"""<p><label for=box>Town</label><input id=box role=combobox>
    <button type=button tabindex=-1 aria-haspopup=listbox aria-label=Towns>▾</button></p>
    <div style="width:1em;height:1em"><div style="position:absolute;clip:rect(0 0 0 0)">
    <input type=range aria-label=Hours></div></div>{KEPT}"""
    assert list(parameters(site, agent, form(fields))) == ["town", "hours"]


CALENDAR = """<label>Date of visit <input id=box name=day readonly onclick="sheet.hidden = false"></label>
<div id=sheet hidden style="position:absolute;background:white">ARROWS<p id=heading></p><div id=days></div></div>"""
TURNING = """
let month = 0;
function turn(by) {
  month += by;
  heading.textContent = ["March", "April", "May"][month] + " 2027";
  days.innerHTML = Array.from({ length: 30 }, (_, at) => `<b>${at + 1}</b> `).join("");
}
turn(0);
days.onclick = ({ target }) => {
  box.value = `${target.textContent} ${heading.textContent}`;
  sheet.hidden = true;
};"""


@pytest.mark.parametrize("mark", ["class=next", "aria-label='Next month'", "data-way=next"])
def test_a_calendar_is_turned_by_its_arrow(site, agent, mark):
    arrow = f"<button type=button {mark} onclick=turn(1)>+</button>"
    show(site, agent, form(CALENDAR.replace("ARROWS", arrow)) + script(TURNING))
    agent.ask("t", day="2027-05-09")
    assert site.posted("/post") == [{"day": "9 May 2027"}]


def test_a_calendar_that_we_cannot_turn_is_the_persons(site, agent):
    show(site, agent, form(CALENDAR.replace("ARROWS", "")) + script(TURNING))
    assert "the person will fill it in" in agent.ask("t", day="2027-05-09")["fields"]["day"]


def test_a_widget_that_uses_up_two_calls_is_the_persons(site, agent):
    # The page's clock leaps, in place of a widget that is slow.
    slow = "skipped += 15000"
    clock = "let skipped = 0; const now = performance.now.bind(performance); performance.now = () => now() + skipped"
    show(site, agent, stars(slow) + script(clock))
    assert "call again" in agent.ask("t", service=4)["fields"]["service"]
    assert "the person will fill it in" in agent.ask("t", service=4)["fields"]["service"]


def test_a_date_in_sections_that_only_keys_can_change(site, agent):
    sections = "/".join(
        f"<span role=spinbutton contenteditable aria-valuemax={most}>{unit}</span>"
        for unit, most in [("DD", 31), ("MM", 12), ("YYYY", 9999)]
    )
    fields = f"""<label id=l>Visit</label><div role=group aria-labelledby=l><div id=parts>{sections}</div>
    <button type=button aria-label="Open the calendar"></button></div>{KEPT}"""
    keys = """parts.onbeforeinput = (event) => {
      event.preventDefault();
      event.target.textContent = event.target.textContent.replace(/\\D/g, "") + event.data;
      kept.value = parts.textContent;
    }"""
    [(name, schema)] = parameters(site, agent, form(fields) + script(keys)).items()
    assert (name, schema["format"]) == ("visit", "date")
    agent.ask("t", visit="2027-03-01")
    assert site.posted("/post") == [{"kept": "01/03/2027"}]


def test_a_field_in_a_shadow_root(site, agent):
    box = "<label>Town <input oninput=\"document.getElementById('kept').value = value\"></label>"
    show(site, agent, form(f"{KEPT}<x-box><template shadowrootmode=open>{box}</template></x-box>"))
    agent.ask("t", town="Leeds")
    assert site.posted("/post") == [{"kept": "Leeds"}]


def test_radios_with_no_value_are_told_apart_by_their_words(site, agent):
    radios = "".join(
        f"<label><input type=radio name=pets onclick=\"kept.value = '{each}'\">{each}</label>"
        for each in ("Yes", "No")
    )
    show(site, agent, form(KEPT + radios))
    agent.ask("t", pets="No")
    assert site.posted("/post") == [{"kept": "No", "pets": "on"}]


def test_a_mask_with_places_left_empty_is_not_sent(site, agent):
    mask = "value = value.replace(/\\D/g, '').padEnd(6, '_')"
    show(site, agent, form(f'<input name=code placeholder=______ oninput="{mask}">'))
    assert "with places left empty" in agent.ask("t", code="1234")["fields"]["code"]
    assert not site.posted("/post")


def test_secrets_are_named_as_the_persons(site, agent):
    labels = ["Social Security number", "Card PIN", "Kennwort"]
    fields = "".join(f"<label>{each} <input required></label>" for each in labels)
    tool = show(site, agent, form(fields + "<input name=cc_email>"))
    assert list(tool["inputSchema"]["properties"]) == ["cc_email"]
    assert all(each in tool["description"] for each in labels)


@pytest.mark.parametrize(("name", "posts"), [("toggle", 1), ("like-toggle", 0)])
def test_only_a_plain_toggle_is_pressed_to_open_a_form(site, agent, name, posts):
    opener = f"<div class={name} {POINTER} onclick='nextSibling.hidden = false'>More</div>"
    show(site, agent, f"{opener}<div hidden>{form()}</div>")
    agent.ask("t", email=ADDRESS)
    assert len(site.posted("/post")) == posts


SWATCHES = f"<div>{f'<i {POINTER}>●</i>' * 3}</div>"


@pytest.mark.parametrize(
    "row",
    [
        f"<label>Shade</label>{SWATCHES}",
        f"<div><div class=row-label>Shade</div>{SWATCHES}</div>",
        f"<label for=h>Shade</label><div {POINTER}>None yet</div><input id=h name=h hidden>",
        "<div><p>Shade</p><div tabindex=0>None yet</div></div>",
        "<div><p>Shade</p><canvas></canvas></div>",
        "<p><label>Shade</label><x-shade style='display:block;height:2em'></x-shade></p>",
        "<p><label for=r>Shade</label><input id=r readonly><button type=button>…</button></p>",
    ],
)
def test_a_widget_that_we_do_not_know_is_named_to_the_person_who_sends(site, agent, row):
    page = form(EMAIL + row).replace("id=f", "id=by-hand")
    assert 'adds "Shade" and' in show(site, agent, page, "by_hand")["description"]


@pytest.mark.parametrize(("label", "is_named"), [("Shade", False), ("Shade *", True)])
def test_a_widget_that_we_do_not_know_holds_the_form_only_if_required(site, agent, label, is_named):
    tool = show(site, agent, form(f"{EMAIL}<label>{label}</label>{SWATCHES}"))
    assert ("The person" in tool["description"]) == is_named


@pytest.mark.parametrize(
    "row",
    [
        "<label>Price *</label><span>12.00</span>",
        "<label>Terms *</label><a href=/terms>Read them here</a>",
        "<label>Hint *</label><span tabindex=0>?</span>",
    ],
)
def test_a_label_with_nothing_to_work_is_no_field(site, agent, row):
    assert "person" not in show(site, agent, form(EMAIL + row))["description"]


def test_a_read_only_box_that_says_it_has_a_popup_is_a_list(site, agent):
    fields = """<label>Time <input id=box name=time readonly aria-haspopup=true aria-owns=hours
    onclick="hours.hidden = false"></label><ul id=hours role=listbox hidden
    onclick="box.value = event.target.textContent; hidden = true"><li role=option>18:00<li role=option>19:00</ul>"""
    show(site, agent, form(fields))
    agent.ask("t", time="19:00")
    assert site.posted("/post") == [{"time": "19:00"}]


def folded(words):
    link = f"<p><a href=# onclick='fold.hidden = false; return false'>{words}</a></p>"
    return form(
        f"{EMAIL}{link}<p id=fold hidden><label>Note <textarea name=note></textarea></label></p>"
    )


def test_a_field_behind_a_link_that_adds_it(site, agent):
    show(site, agent, folded("Add a note"))
    agent.ask("t", note="By the window")
    assert site.posted("/post") == [{"note": "By the window"}]


@pytest.mark.parametrize("words", ["Delete this note", "Add a guest"])
def test_no_other_link_unfolds_a_field(site, agent, words):
    assert list(parameters(site, agent, folded(words))) == ["email"]


@pytest.mark.parametrize("mark", ["disabled", "readonly", "tabindex=-1"])
def test_a_namesake_that_shows_a_suggestion_is_no_second_value(site, agent, mark):
    found = parameters(site, agent, form(f"<input name=words><input name=words {mark}>"))
    assert found["words"]["type"] == "string"


def test_a_radio_with_neither_words_nor_a_value_is_no_choice(site, agent):
    radios = "".join(f"<input type=radio name=sort value='{each}'>" for each in ("age", "size", ""))
    assert parameters(site, agent, form(radios))["sort"]["enum"] == ["age", "size"]


@pytest.mark.parametrize(
    ("note", "required"), [("Looks in the titles too", None), ("This one is required here", ["q"])]
)
def test_a_star_in_a_search_may_point_to_a_footnote(site, agent, note, required):
    page = form(f"<label>Words* <input name=q></label><p>*: {note}</p>", tag="role=search")
    assert show(site, agent, page)["inputSchema"].get("required") == required
