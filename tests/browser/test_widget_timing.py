"""Fields that a page loads, starts or empties while we fill its form."""

import pytest

from tests.browser.pages import RULE, form, script, show

RULES = RULE + "autosubmit = true"

KINDS = "<select name=kind id=kind><option value=''>Choose<option {}>Repair</select>"
DETAIL = "<div id=more><input name=detail></div>"
EDITOR = (
    "<div><textarea name=story id=story hidden></textarea><div id=pad contenteditable></div></div>"
)
COPY = "f.onsubmit = () => { story.value = pad.innerText };"


def test_a_field_that_holds_the_value_gets_no_events(site, agent):
    fields = KINDS.format("selected") + "<input name=who value=Ada>" + DETAIL
    listen = "kind.onchange = f.who.oninput = () => more.remove()"
    show(site, agent, form(fields) + script(listen))
    agent.ask("t", kind="Repair", who="Ada", detail="Gate")
    assert site.posted("/post") == [{"kind": "Repair", "who": "Ada", "detail": "Gate"}]


@pytest.mark.parametrize("wait", ["fetch('/')", "new Promise((go) => setTimeout(go, 200))"])
def test_fields_that_a_choice_loads_anew(site, agent, wait):
    reload = f"kind.onchange = async () => {{ await {wait}; more.innerHTML += '' }}"
    show(site, agent, form(KINDS.format("") + DETAIL) + script(reload))
    agent.ask("t", kind="Repair", detail="Gate")
    assert site.posted("/post") == [{"kind": "Repair", "detail": "Gate"}]


def test_an_editor_that_drops_its_first_text(site, agent):
    drop = "pad.oninput = () => { pad.oninput = null; setTimeout(() => pad.innerText = '', 100) }"
    show(site, agent, form(EDITOR) + script(COPY + drop))
    agent.ask("t", story="Hello")
    assert site.posted("/post") == [{"story": "Hello"}]


def test_a_form_that_is_emptied_once_it_has_slid_open(site, agent):
    slide = """start.onclick = () => {
      let height = 30;
      panel.hidden = false;
      const timer = setInterval(() => {
        panel.style.height = `${height += 4}px`;
        if (height > 200) { clearInterval(timer); pad.innerText = ''; f.ready.value = 'yes' }
      }, 20);
    }"""
    fields = EDITOR + "<input type=hidden name=ready value=no>"
    page = f"<button id=start aria-controls=panel>Write</button><div id=panel hidden>{form(fields)}</div>"
    show(site, agent, page + script(COPY + slide))
    agent.ask("t", story="Hello")
    assert site.posted("/post") == [{"story": "Hello", "ready": "yes"}]


def test_an_editor_with_a_box_for_source_text_is_one_field(site, agent):
    fields = """<p>Story</p><div class=editor><div id=pad contenteditable></div>
    <textarea hidden></textarea></div><textarea name=story id=story hidden required></textarea>"""
    tool = show(site, agent, form("<input name=who>" + fields) + script(COPY))
    assert list(tool["inputSchema"]["properties"]) == ["who", "story"]
    assert "person" not in tool["description"]
    agent.ask("t", who="Ada", story="Hello")
    assert site.posted("/post") == [{"who": "Ada", "story": "Hello"}]
