"""Fields that a script draws, in markup of our own. benchmarks/widgets tries real libraries."""

import time

import pytest

from tests.browser.pages import ADDRESS, EMAIL, RULE, form, script, show

RULES = RULE + "autosubmit = true"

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
