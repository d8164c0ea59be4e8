import pytest
from pydantic import ValidationError

from tests.support.configs import FORM, SITE, config_of, the_problem_in
from webmcp_proxy.config import FormRule


def rule(selector="form", **keys):
    return FormRule(name="t", description="d", selector=selector, **keys)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("/contact#form", ["/contact"]),
        ("/contact/#wpcf7-f5-o1", ["/contact/"]),
        ("/#/contact", ["/"]),
        ("/a, /b", ["/a", "/b"]),
        ("/a,/b#top; /c/*", ["/a", "/b", "/c/*"]),
        ("/a /b | /c", ["/a", "/b", "/c"]),
        ("/c#/*", ["/c#/*"]),
        ("/c#", ["/c#"]),
        ("/a\u200b", ["/a"]),
        ("/salt, pepper", ["/salt, pepper"]),
    ],
)
def test_paths_are_read_as_they_were_meant(typed, meant):
    assert list(rule(paths=[typed]).paths) == meant


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("“#contact”", "#contact"),
        ("main\xa0form\u200b", "main form"),
        ('[title="“a”\xa0b"]', '[title="“a”\xa0b"]'),
        ("form:has(input:not(.a", "form:has(input:not(.a))"),
        ("form /* the first", "form"),
    ],
)
def test_a_selector_is_read_as_it_was_meant(typed, meant):
    assert rule(typed).selector == meant
    assert rule(params=[{"selector": typed}]).params[0].selector == meant
    assert rule(params=[{"selector": f"> a, {meant}\u200b"}]).params[0].selector == f"> a, {meant}"
    result = {"outcome": "success", "status": 200, "items": "li", "fields": {"a": f"{typed}@id"}}
    assert rule(results=[result]).results[0].fields == {"a": f"{meant}@id"}


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ('//*[@id="f"]', "XPath"),
        ("/html/body/div[2]/form", "XPath"),
        ("(//form)[1]", "XPath"),
        ('form[@id="f"]', "XPath"),
        ('document.querySelector("#f")', "JavaScript"),
        ("document.getElementById('f')", "JavaScript"),
        ("$('#f')", "JavaScript"),
        ('<form id="f">', "HTML"),
        ('id="f"', "HTML"),
        ("'#f'", "quotes around it"),
        ("form[id=“f”]", "curly"),
        ("form:first", "jQuery"),
        ('form:contains("Send")', "jQuery"),
        (":is(", "not a valid"),
        (":is(#a'", "not a valid"),
        pytest.param(":is(" * 2000 + "form" + ")" * 2000, "too deeply", id="deep"),
    ],
)
def test_what_is_no_selector_is_named(typed, cause):
    with pytest.raises(ValidationError, match=cause):
        rule(typed)


def test_a_path_with_a_loose_accent_covers_the_usual_address():
    assert rule(paths=["/cafe\u0301"]).applies_to("/caf%C3%A9")


def test_a_host_is_spelled_as_a_browser_spells_it():
    config = config_of(
        hosts=["Straße.example"],
        origin={"base_url": "https://straße.example:80"},
        site=SITE | {"domain": "straße.example"},
    )
    assert config.hosts == (config.site.domain,) == ("xn--strae-oqa.example",)
    assert config.origin.base_url == "https://xn--strae-oqa.example:80"


@pytest.mark.parametrize(
    ("tables", "advice"),
    [
        ({"server": {"port": 80}}, "serve --port"),
        ({"server": {"metrics_port": 9464}}, "serve --metrics-port"),
        ({"origin": {"base_url": "http://a", "connect_to": "8000"}}, '"127.0.0.1:8000"'),
        ({"hosts": ["me@straße.example"]}, "a host alone"),
        ({"forms": [FORM | {"as": "b"}]}, "belongs under [[forms.params]]"),
        ({"forms": [FORM | {"params": [{"name": "a", "x": "b"}]}]}, "description, as, required"),
    ],
)
def test_a_setting_in_the_wrong_place_or_form_is_told_the_right_one(tables, advice):
    assert advice in the_problem_in(**tables)


def test_a_param_is_checked_as_it_will_be_matched():
    with pytest.raises(ValidationError, match="not a valid"):
        rule(params=[{"selector": "a, :is(1, > .b)"}])
