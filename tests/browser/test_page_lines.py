"""Reading only what may have changed gives the same lines as reading the whole page."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.browser.pages import ADDRESS, POST, RULE, form, on_submit, script, show

RULES = RULE + "autosubmit = true\n"


def elements(inner):
    return st.builds(
        "<{0} {1}>{2}</{0}>".format,
        st.sampled_from(["div", "span", "details", "section"]),
        st.sampled_from(["", "hidden", "class=alert", "class=later"]),
        st.lists(inner, min_size=1, max_size=3).map("".join),
    )


markup = elements(st.recursive(st.sampled_from(["one", "two "]), elements, max_leaves=8))
CHANGES = ["append", "remove", "hide or show", "open", "retype", "style", "move"]
changes = st.lists(
    st.tuples(st.sampled_from(CHANGES), st.integers(0, 30), markup), min_size=2, max_size=6
)
RUN = """async ([markup, changes]) => {
  document.head.innerHTML = '<style>.later { display: none }</style>';
  document.body.innerHTML = markup;
  await ours.beginReading();
  for (const each of document.body.querySelectorAll('*')) await ours.readAhead(each);
  for (const [change, at, more] of changes) {
    const all = document.body.querySelectorAll('*'), it = all[at % all.length];
    if (!it) break;
    if (change == 'append') it.insertAdjacentHTML('beforeend', more);
    if (change == 'remove') it.remove();
    if (change == 'hide or show') it.hidden = !it.hidden;
    if (change == 'open') it.toggleAttribute('open');
    if (change == 'retype' && it.firstChild) it.firstChild.nodeValue = 'three';
    if (change == 'style') document.styleSheets[0].disabled = true;
    if (change == 'move') {
      it.remove(); await null;
      (it.lastElementChild ?? it).append('four'); document.body.prepend(it);
    }
    await null;
    const whole = ours.linesOf(document.body, { standsAlone: ours.mayBeNotice });
    const kept = ours.pageLines([]);
    const isSame = (line, n) => line.text == kept[n].text && line.element == kept[n].element;
    if (whole.length != kept.length || !whole.every(isSame)) return change;
  }
}"""


@example("<div><div>one</div></div>", [("move", 0, "")])
@settings(max_examples=100)
@given(st.lists(markup, min_size=1, max_size=4).map("".join), changes)
def test_no_change_is_missed(internals, page, changes):
    assert internals.evaluate(RUN, [page, changes]) is None


FILLER = "<div><p>Filler</p></div>" * 150  # Enough to be read in parts.
STYLE = "<style>body:not(.on) .styled { display: none }</style>"
ON, OFF = "document.body.className = 'on';", "document.body.className = '';"
A_WHILE = "await new Promise((done) => setTimeout(done, 80));"
TOAST = """customElements.define('x-toast', class extends HTMLElement { connectedCallback() {
  this.attachShadow({ mode: 'open' }).innerHTML = '<p class=error role=alert>Refused.</p>' } });"""


def far_from_the_form(banner):
    return (
        f"{STYLE}<div>{banner}</div><main><div><div>{form()}</div></div><div>{FILLER}</div></main>"
    )


@pytest.mark.parametrize(
    ("banner", "begin"),
    [
        ("<div role=alert class='styled error'><p>Not saved yet.</div>", ""),
        ("<div role=alert class=error><p><span class=styled>Not saved yet.</span></div>", ""),
        (
            "<div id=bar></div>",
            "bar.innerHTML = `<div role=alert class='styled error'><p>Not saved yet.</div>`;",
        ),
    ],
    ids=["a block", "a span", "a new block"],
)
def test_what_a_style_showed_only_on_the_way_is_no_answer(site, agent, banner, begin):
    sending = f"{ON} {begin} {A_WHILE} {POST} {OFF}"
    show(site, agent, far_from_the_form(banner) + on_submit(sending))
    answer = agent.ask("t", email=ADDRESS)
    assert (answer["outcome"], "Not saved" in answer["message"]) == ("unknown", False)


@pytest.mark.parametrize(
    ("banner", "refuse"),
    [("<div class='styled error'><p>Refused.</div>", ON), ("<x-toast></x-toast>", TOAST)],
    ids=["shown again by a style", "in a late shadow root"],
)
def test_a_refusal_that_comes_with_no_change_to_its_markup(site, agent, banner, refuse):
    cleared_by_typing = script(f"{ON} document.oninput = () => {{ {OFF} }}")
    show(site, agent, far_from_the_form(banner) + cleared_by_typing + on_submit(POST + refuse))
    answer = agent.ask("t", email=ADDRESS)
    assert (answer["outcome"], answer["message"]) == ("error", "Refused.")
