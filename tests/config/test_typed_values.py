import pytest
from pydantic import ValidationError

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
        pytest.param(":is(" * 2000 + "form" + ")" * 2000, "too deeply", id="deep"),
    ],
)
def test_what_is_no_selector_is_named(typed, cause):
    with pytest.raises(ValidationError, match=cause):
        rule(typed)
