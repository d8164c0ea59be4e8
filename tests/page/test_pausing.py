import pytest

from tests.support.rules import config_of, rule
from webmcp_proxy.page import PageContext
from webmcp_proxy.stamper import page_rewriter


@pytest.mark.parametrize(
    ("selector", "beginning"),
    [
        ("form", "<head><link rel=stylesheet href=a.css></head>|"),
        ("form", "<header><form><input></form></header><main>|"),
        ("div > form", "<div><form></form>|"),
        ("form", "<form></form><p>|<form><input>"),
        ("form", "<p>|<fo"),
        ("form", "<p>|<form action='/a>b"),
        ("form", "<p>|<input form=later>"),
        ("form", "<script>let a = '<form>';|"),
        ("form:last-child", "<head></head><div>|<form></form>"),
        ("form:has(input)", "<p>|<form></form><p>"),
    ],
)
def test_what_is_decided_leaves_and_the_rest_waits(selector, beginning):
    pages = page_rewriter(config_of(rule(selector=selector)))
    length, insertions = pages.decided(beginning.replace("|", "").encode(), PageContext())
    assert length == beginning.index("|")
    assert bool(insertions) == ("</form>" in beginning[:length])


def test_a_control_waits_while_a_table_could_push_another_id_ahead_of_its_form():
    pages = page_rewriter(config_of(rule(params=["input"])))
    beginning = b"<table><form id=a></form><input form=a>"
    assert len(pages.rewrite(beginning, PageContext()).insertions) == 2
    assert len(pages.rewrite(beginning + b"<p id=a>", PageContext()).insertions) == 1
    assert pages.decided(beginning, PageContext())[0] <= beginning.index(b"<input")
