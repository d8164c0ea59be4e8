import pytest

from tests.support.rules import config_of, rule
from webmcp_proxy.page import PageContext
from webmcp_proxy.page.parse.limits import MAX_ATTRIBUTES, MAX_DEPTH
from webmcp_proxy.stamper import page_rewriter

MANY = 3 * MAX_DEPTH


def skipped(markup, **tables):
    rewrite = page_rewriter(config_of(rule(), **tables)).rewrite(
        f"{markup}<form>".encode(), PageContext()
    )
    assert bool(rewrite.insertions) != bool(rewrite.skipped)
    assert not rewrite.skipped or rewrite.findings[0].code == rewrite.skipped
    return rewrite.skipped


@pytest.mark.parametrize(
    "unit",
    [
        "<div>",
        "<DIV/>",
        "<span>",
        "<b>",
        "<ul><li>",
        "<table><tr><td>",
        "<span><div></span>",
        "<div></p>",
        "<div><!-- </div> -->",
        "<div title='</div>'>",
        "<svg><g>",
        "<li><dd>",
        "<li><section>",
        "<div><table></div><td>",
    ],
)
def test_deep_nesting_is_passed_through(unit):
    assert skipped(unit * MANY) == "too-deep"


@pytest.mark.parametrize("block", ["<p>x", "<p>x</p>"])
def test_formatting_that_is_reopened_without_end_is_passed_through(block):
    unclosed = "".join(f"<b id={n}>" for n in range(1000))
    assert skipped(f"<p>{unclosed}" + block * MANY) == "too-deep"


@pytest.mark.parametrize(
    ("opening", "unit", "closing"),
    [
        ("<ul>", "<li>x", "</ul>"),
        ("<ul>", "<li><a href=x>x<ul><li>y</ul>", "</ul>"),
        ("", "<p>x", ""),
        ("", "<p><font size=2>x", ""),
        ("<dl>", "<dt>a<dd>b", "</dl>"),
        ("<table>", "<tr><td><font color=red>a<td><b>b", "</table>"),
        ("<select>", "<optgroup><option>a<option>b", "</select>"),
        ("<svg>", "<path d='M0 0'/>", "</svg>"),
        ("", "<br><img src=x><input>", ""),
        ("", "<div><span>unclosed</div>", ""),
        ("", "<a name=x>", ""),
        ("", "<b><p>misnested</b></p>", ""),
        ("", "<h2>a</h3>", ""),
        ("<textarea>", "<div>", "</textarea>"),
        ("<!--", "<div>", "-->"),
    ],
)
def test_sloppy_but_shallow_markup_is_stamped(opening, unit, closing):
    assert skipped(opening + unit * MANY + closing) is None


def test_nesting_below_the_limit_is_stamped():
    assert skipped("<div>" * (MAX_DEPTH - 10)) is None


@pytest.mark.parametrize("spelling", [" a{}", ' a{}=">"', "/a{}", ' a{}=""', "\na{} = '<b>'"])
def test_attributes_per_tag(spelling):
    def tag(count):
        return "<p" + "".join(map(spelling.format, range(count))) + ">"

    assert skipped(tag(MAX_ATTRIBUTES)) is None
    assert skipped(tag(MAX_ATTRIBUTES + 1)) == "too-many-attributes"


def test_long_text_after_a_less_than_sign_is_no_tag():
    words = "a<b " + "word " * 3 * MAX_ATTRIBUTES
    assert skipped(f"<textarea>{words}</textarea><!-- {words} -->") is None


def test_size():
    assert skipped("x" * 94, injection={"max_page_bytes": 100}) is None
    assert skipped("x" * 95, injection={"max_page_bytes": 100}) == "too-large"
