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
    ],
)
def test_a_selector_loses_what_a_word_processor_added(typed, meant):
    assert rule(typed).selector == meant
    assert rule(params=[{"selector": typed}]).params[0].selector == meant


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
    ],
)
def test_what_is_no_selector_is_named(typed, cause):
    with pytest.raises(ValidationError, match=cause):
        rule(typed)
