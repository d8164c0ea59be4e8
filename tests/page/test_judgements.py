from tests.support.judgement_cases import judgement_cases
from webmcp_proxy.authoring.forms.marked_searches import is_plainly_a_search
from webmcp_proxy.page.parse.bounded import parse_markup
from webmcp_proxy.page.text import text_of
from webmcp_proxy.page.visibility import Visibility, is_out_of_view


def judged(page):
    return parse_markup(page.encode(), "utf-8").css_first("#it")


@judgement_cases("visibility")
def test_visibility(page, verdict):
    node = judged(page)
    line = node.parser.css("#it, :has(#it)")
    is_seen = not any(map(is_out_of_view, line))
    assert verdict == (
        ("seen" if is_seen else "out of view") if Visibility().is_shown(node) else "hidden"
    )


@judgement_cases("text")
def test_text(page, verdict):
    assert text_of([judged(page)], 100) == verdict


@judgement_cases("search")
def test_search(page, verdict):
    node = judged(page)
    assert is_plainly_a_search(node, node.css("input, select, textarea, button")) == verdict


def test_a_page_is_read_with_its_folded_parts_on_request():
    node = judged("<div id=it><details><summary>Why?</summary>Because.</details></div>")
    assert text_of([node], 100, unfold=True) == "Why? Because."
