import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.rules import config_of, rule
from webmcp_proxy import stamp
from webmcp_proxy.page.parse.bounded import parse_markup
from webmcp_proxy.page.parse.linear_selectors import LinearSelectors

PIECES = [
    "<p>",
    "<p class=a>",
    "</p>",
    "<i></i>",
    "<i class=a></i>",
    "<div>",
    "</div>",
    "x",
    "<!---->",
]
COMPOUNDS = [
    *[
        "p",
        ".a",
        "*",
        "i.a",
        "[class~=a]",
        ":nth-child(2)",
        "p:nth-child(2n+1)",
        ":nth-child(-n+2)",
    ],
    *["i:NTH-LAST-CHILD(odd)", ":nth-of-type(2)", ".a:nth-last-of-type(n+2)", ":has(~ .a)"],
    *[
        ":nth-child(2 of .a)",
        ":not(.a ~ *)",
        ":is(p ~ i, div)",
        "div:has(> p ~ i)",
        ":not(:nth-child(1))",
    ],
]
STEPS = st.tuples(st.sampled_from([" ", ">", "~", " ~ ", " + ", ", "]), st.sampled_from(COMPOUNDS))


@given(
    st.lists(st.sampled_from(PIECES), max_size=25),
    st.sampled_from(COMPOUNDS),
    st.lists(STEPS, max_size=3),
)
def test_the_linear_selector_matches_the_same_elements(pieces, first, steps):
    markup = "".join(pieces) + "<ul>" + "<li>" * 256
    tree = parse_markup(markup.encode(), "utf-8")
    selectors, selector = LinearSelectors(tree), first + "".join(map("".join, steps))
    selectors.linear("ul ~ ul")
    tree.css_first("ul").decompose()  # It has done its job, and would only slow the comparison.
    expected = [node.mem_id for node in tree.css(selector)]
    assert [node.mem_id for node in tree.css(selectors.linear(selector))] == expected


@pytest.mark.parametrize(
    ("items", "count"),
    [
        ("tr.head ~ tr", 40_000),
        ("tr.none ~ tr ~ tr", 0),
        ("tr:nth-child(n+2)", 40_000),
        ("tr:nth-last-of-type(even)", 20_000),
        ("tr:not(:has(~ .head))", 40_001),
    ],
)
def test_a_long_table_is_read_within_the_cap_on_time(items, count):
    config = config_of(rule(results=[{"outcome": "success", "selector": "table", "items": items}]))
    page = b"<!doctype html><table><tr class=head>" + b"<tr><td>A row of the table" * 40_000
    assert b'"on_this_page":%d' % count in stamp(page, config)
