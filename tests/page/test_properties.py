import turbohtml
from hypothesis import given
from hypothesis import strategies as st

from tests.support.markup import FORM_SELECTORS, NAMED_BY_HAND, configs, soup
from tests.support.rules import INSERTED, config_of, rule
from webmcp_proxy import stamp
from webmcp_proxy.page import PageContext
from webmcp_proxy.page.parse.parsing import parse_whole
from webmcp_proxy.page.stamping import Stamping
from webmcp_proxy.stamper import page_rewriter

ANY_PAGE = soup(*NAMED_BY_HAND, "<body class=x>")
WITH_RESULTS = {"dynamic": True, "results": [{"outcome": "success", "selector": ".x"}]}
ONE_RULE_PER_FORM = config_of(*(rule(f"n{index}") for index in range(40)))


@given(ANY_PAGE, configs())
def test_taking_the_insertions_out_gives_the_page_back(page, config):
    assert INSERTED.sub(b"", stamp(page, config)) == page


@given(ANY_PAGE, configs() | configs(**WITH_RESULTS))
def test_stamping_twice_changes_nothing(page, config):
    once = stamp(page, config)
    assert stamp(once, config) == once


@given(ANY_PAGE, configs())
def test_shortcuts_give_the_outcome_of_a_full_parse(page, config):
    full = Stamping(parse_whole(page, "utf-8"), config.forms, {each.name for each in config.forms})
    quick = page_rewriter(config).rewrite(page, PageContext())
    assert quick.insertions == full.insertions
    assert set(quick.findings) == {f for f in full.findings if f.code != "duplicate-match"}


@given(ANY_PAGE, configs(dynamic=True))
def test_the_head_is_found_in_the_same_parse_as_by_itself(page, config):
    pages = page_rewriter(config)
    both, alone = (pages.read(page, PageContext(), rules) for rules in (list(config.forms), []))
    full = Stamping(parse_whole(page, "utf-8"), config.forms, {each.name for each in config.forms})
    assert (both.head, both.attributes) == (alone.head, full.insertions)


@given(soup())
def test_the_forms_stamped_are_those_of_an_independent_parser(page):
    result = stamp(page, ONE_RULE_PER_FORM)
    forms = [
        form
        for form in turbohtml.parse(result.decode(), scripting=True).select("form")
        if form.namespace == turbohtml.Namespace.HTML
        and not any(getattr(each, "tag", None) == "template" for each in form.ancestors)
    ]
    assert all("toolname" in form.attrs for form in forms)
    assert result.count(b" toolname=") == len(forms)


@given(soup("<form toolname=hand>"), configs() | configs(**WITH_RESULTS), st.data())
def test_what_is_decided_at_a_pause_holds_for_the_whole_page(page, config, data):
    pages = page_rewriter(config)
    whole = pages.rewrite(page, PageContext()).insertions
    for pause in data.draw(st.lists(st.integers(0, len(page)), min_size=3, max_size=8)):
        length, insertions = pages.decided(page[:pause], PageContext())
        assert length <= pause
        assert insertions == [each for each in whole if each[0] < length]


@given(
    st.lists(soup(), min_size=1, max_size=3),
    st.sampled_from([*FORM_SELECTORS, ".X", "[id=A i]", "*"]),
)
def test_each_way_of_matching_forms_agrees_with_a_plain_selection(parts, selector):
    for filler in (b"", b"<form class=x id=a data-\xc3\xa9></form><form></form>" * 5):
        document = parse_whole(filler.join([b"", *parts]), "utf-8")
        selected = document.select(selector)
        assert document.forms_matching(selector) == [f for f in document.forms if f in selected]
