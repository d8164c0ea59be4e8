import pytest
from hypothesis import given
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from webmcp_proxy.authoring.shortlist import Shortlist, takes_only_forms

TAGS = [
    *("<form id=a>", "<form ID=A class='b  c'>", "<div class=B>", "<p id='a b'>", "<i id class>"),
    *("<input name=a>", "<input name='B c'>", "<input name=&#97;>", "</form>", "<!doctype html>"),
]
TESTS = [
    *("", "#a", "#A", ".b", ".c", r"#a\ b", '[name="a"]', "[name=a]", '[name="b C" i]', '[id=""]'),
    *('[name^="B"]', '[class="b  c"]', ":not(#a)", ":is(.b, .z)", ':has([name="a"], .z)'),
    *(":has(> .b)", ':has([name="a"])', ":not(:has(.z))", ":nth-child(1)", '[title="a form"]'),
]
compounds = st.tuples(st.sampled_from(["form", "FORM", "div", "*"]), st.sampled_from(TESTS))
selectors = st.lists(
    st.tuples(st.sampled_from([" ", ">", " ~ ", ", "]), compounds.map("".join)), min_size=1
).map(lambda parts: "".join(sum(parts[:3], ())[1:]))


@given(st.lists(st.sampled_from(TAGS), min_size=3).map("".join), st.lists(selectors, min_size=5))
def test_no_match_is_ruled_out(markup, selectors):
    tree = LexborHTMLParser(markup)
    for selector in selectors:
        for node in tree.css(selector):
            assert Shortlist(tree).admits(selector)
            assert node.tag == "form" or not takes_only_forms(selector)


@pytest.mark.parametrize("selector", ["form#z", ".z form", 'form:has([name="z"])', "#z, .z"])
def test_what_the_page_lacks_is_not_tried(selector):
    assert not Shortlist(LexborHTMLParser("<form id=a><input name=b>")).admits(selector)
    assert takes_only_forms(selector) == ("form" in selector)
