"""Reading only what may have changed gives the same lines as reading the whole page."""

from hypothesis import example, given, settings
from hypothesis import strategies as st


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
