import pytest

from tests.support.configs import FORM, config_of, problems_in, the_problem_in
from webmcp_proxy import stamp
from webmcp_proxy.config.advice import config_findings

PAGE = b"<!doctype html><head></head><form id=1a><input name=q></form><form id=b></form>"


def test_auto_is_the_default_and_adds_the_script():
    config = config_of(forms=[FORM])
    assert config.forms[0].mode == "auto"
    assert b"<script defer " in stamp(PAGE, config)


def test_without_the_script_auto_is_attributes():
    results = [{"outcome": "success", "selector": "#b"}]
    rule = FORM | {"results": results}
    off = stamp(PAGE, config_of(forms=[rule], injection={"script": False}))
    assert off == stamp(PAGE, config_of(forms=[rule | {"mode": "attributes"}]))
    assert b"application/ld+json" in off
    assert b"application/ld+json" not in stamp(PAGE, config_of(forms=[rule]))


def test_keys_that_need_the_script_are_named_when_it_is_off():
    keys = {"exclude": ["#trap"], "read_only": False, "params": [{"name": "a", "as": "b"}]}
    assert not config_findings(config_of(forms=[FORM | keys]))
    assert not config_findings(config_of(forms=[FORM], injection={"script": False}))
    [finding] = config_findings(config_of(forms=[FORM | keys], injection={"script": False}))
    assert finding.message.endswith("no effect: read_only, exclude, params.as")


def test_results_that_only_the_server_can_read_keep_their_rule_on_the_server():
    rule = FORM | {"results": [{"outcome": "success", "selector": "#1a"}]}
    assert config_of(forms=[rule]).forms[0].mode == "attributes"
    assert "cannot read the selector" in the_problem_in(forms=[rule | {"mode": "auto"}])


@pytest.mark.parametrize("where", [{}, {"paths": ["/a"]}, {"query": {"lang": "de"}}])
def test_rules_for_the_same_pages_cannot_share_a_name(where):
    problems = problems_in(forms=[FORM | where, FORM | where | {"description": ""}])
    assert ["duplicate name" in problem.message for problem in problems].count(True) == 1
    assert len(problems) == 2


@pytest.mark.parametrize(("target", "text"), [("/?lang=de", b"Hallo"), ("/?lang=en", b"Write")])
def test_of_rules_that_share_a_name_the_first_that_applies_wins(target, text):
    german = FORM | {"description": "Hallo", "query": {"lang": "de*"}}
    page = stamp(PAGE, config_of(forms=[german, FORM]), path=target)
    assert page.count(b"toolname") == 1
    assert b'tooldescription="' + text in page


@pytest.mark.parametrize(
    ("typed", "page"), [("", ""), (" /contact ", "/contact"), ("/?id=7#form", "/?id=7#form")]
)
def test_page_is_an_address_on_the_site_or_empty(typed, page):
    assert config_of(forms=[FORM | {"page": typed}]).forms[0].page == page


@pytest.mark.parametrize("page", ["contact", "https://a.test/", "//a.test", "/\\a.test", "/\t/a"])
def test_page_cannot_lead_to_another_site(page):
    assert "has no host" in the_problem_in(forms=[FORM | {"page": page}])
