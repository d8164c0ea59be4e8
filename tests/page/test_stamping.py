import gc

import pytest
import turbohtml

from tests.support.rules import INSERTED, config_of, rule
from webmcp_proxy import stamp
from webmcp_proxy.page import PageContext
from webmcp_proxy.stamper import page_rewriter

STAMP = ' toolname="t" tooldescription="d"'


def stamped(markup, *rules, **options):
    return stamp(markup.encode(), config_of(*rules or [rule()]), **options).decode()


def values(markup, attribute, *rules):
    """The attribute's value by element id, as an independent parser reads the stamped page."""
    tree = turbohtml.parse(stamped(markup, *rules), scripting=True)
    return {each.attrs.get("id"): each.attrs[attribute] for each in tree.select(f"[{attribute}]")}


def names(markup, *rules):
    return values(markup, "toolname", *rules)


def descriptions(markup, *params):
    return values(markup, "toolparamdescription", rule(selector="#f", params=params))


def codes(markup, *rules):
    rewrite = page_rewriter(config_of(*rules)).rewrite(markup.encode(), PageContext())
    return [finding.code for finding in rewrite.findings]


@pytest.mark.parametrize(
    "tag",
    [
        "<form id='a' action=/x>",
        "<form data-x='a\nb' novalidate>",
        "<FORM\r\nid=a>",
        "<form/>",
        "<form/id=a>",
        '<form title="a>b" x=&amp>',
    ],
)
def test_the_tag_keeps_its_own_bytes(tag):
    assert stamped(tag) == tag[:5] + STAMP + tag[5:]


@pytest.mark.parametrize(
    "decoy",
    [
        "<script>'<form></form>'</script>",
        f"<script>{'x' * 1100}'<form>'</script>",
        f"<script><!--<script>{'x' * 1100}</script><form></script>",
        f"<style>{'x' * 1100}<form></style>",
        "<!-- <form></form> -->",
        '<p title="<form></form>">',
        "<p title='<form>'>",
        "<p title=<form>",
        "<noscript><form></form></noscript>",
        "<textarea><form></textarea>",
        "<title><form></title>",
        "<iframe><form></iframe>",
        "<template><form></form></template>",
        "<div><template shadowrootmode=open><form></form></template></div>",
        "<svg><form></form></svg>",
        "<math><form></form></math>",
        "<svg><![CDATA[<form>]]></svg>",
        "<formx>",
        "<p </form >",
    ],
)
def test_what_only_looks_like_a_form_is_left(decoy):
    assert stamped(decoy + "<form>") == f"{decoy}<form{STAMP}>"


@pytest.mark.parametrize(
    "before",
    [
        "<svg><foreignObject>",
        "<math><mtext>",
        "<math><annotation-xml encoding=text/html>",
        "<svg><p>",
        f"<!-- <script> -->{' ' * 1100}",
        f"<p title='<style>'>{' ' * 1100}",
        f"<svg><style>{' ' * 1100}<p>",
    ],
)
def test_a_real_form_in_an_odd_place_is_found(before):
    after = "</script></style>"
    assert stamped(f"{before}<form>{after}") == f"{before}<form{STAMP}>{after}"


@pytest.mark.parametrize(
    ("selector", "markup", "expected"),
    [
        ("ul > li > form", "<ul><li class=a>x<li><form id=a></form></ul>", "a"),
        (".a form", "<ul><li class=a>x<li><form id=a></form></ul>", None),
        ("form:has([name=q])", "<form id=a></form><form id=b><input name=q></form>", "b"),
        ("h2 + form", "<form id=a></form><h2></h2><form id=b></form>", "b"),
        ("form + form", "<form id=a></form><form id=b></form>", "b"),
        ("form:last-child", "<div><form id=a></form></div><form id=b></form><p>", "a"),
        ("#ab", "<form id=&#97;b></form>", "ab"),
        ("#\\61 b", "<form id=ab></form>", "ab"),
        (".X.y", "<form id=a class='x Y'></form>", "a"),
        ("#wrap form:not(#nope)", "<p id=wrap><i id=wrap></p><div id=wrap><form id=a>", "a"),
        ("[data-n='é' i]", "<form id=a data-n=é></form>", "a"),
        ("#b, #a", "<form id=a></form><form id=b></form>", "a"),
        ("#f", "\ufeff<!doctype html><form id=F></form>", None),
        ('[title="<input> </form>"]', '<form id=a title="<input> </form>"></form>', "a"),
        ("div > form", "<b><div><form id=a></form></b>", None),
        ("body.late form", "<form id=a></form><body class=late>", "a"),
        (".x", "<div class=x></div><input class=x><form id=a class=x></form>", "a"),
    ],
)
def test_selectors_see_the_browsers_tree(selector, markup, expected):
    assert names(markup, rule(selector=selector)) == ({expected: "t"} if expected else {})


def test_an_unclosed_select_and_an_iframe_lose_nothing():
    page = "<form><select><option>a<iframe></iframe>end"
    assert stamped(page) == page.replace("<form", "<form" + STAMP)


@pytest.mark.parametrize(
    ("glob", "path", "applies"),
    [
        ("/contact", "/contact/", True),
        ("/contact/", "/contact?x=1", True),
        ("/contact", "/contacts", False),
        ("/contact", "/Contact", False),
        ("/a/*", "/a/b/c", True),
        ("/a/*", "/a", True),
        ("/café", "/caf%C3%A9", True),
        ("/caf%C3%A9", "/caf%c3%a9", True),
        ("/[a].html", "/[a].html", True),
        ("/[a].html", "/a.html", False),
        ("/", "/?s=x", True),
        ("/", "/x", False),
        ("/contact", None, True),
    ],
)
def test_paths(glob, path, applies):
    assert (STAMP in stamped("<form>", rule(paths=[glob]), path=path)) == applies


def test_excluded_paths_and_the_off_switch():
    excluding = config_of(rule(), injection={"exclude_paths": ["/admin/*"]})
    assert stamp(b"<form>", excluding, path="/admin/x") == b"<form>"
    assert stamp(b"<form>", excluding, path="/x") != b"<form>"
    assert stamp(b"<form>", config_of(rule(), features={"inject_html": False})) == b"<form>"


class TestWhoTakesAForm:
    TWO = "<form id=a></form><form id=b></form>"

    def test_a_rule_names_one_form(self):
        assert names(self.TWO) == {"a": "t"}

    def test_the_next_rule_takes_the_next_form(self):
        assert names(self.TWO, rule("x"), rule("y"), rule("z")) == {"a": "x", "b": "y"}
        assert codes(self.TWO, rule("x", "#a"), rule("y", "#a")) == ["form-taken"]

    def test_a_name_that_the_page_has_is_not_given_again(self):
        page = "<form id=a></form><form id=b toolname=t></form>"
        assert names(page, rule(selector="#a")) == {"b": "t"}

    def test_attributes_that_are_there_stay(self):
        page = "<form TOOLNAME='' ToolDescription><input TOOLPARAMDESCRIPTION=''>"
        assert stamped(page, rule(params=["input"], autosubmit=True)) == page

    def test_forms_named_by_hand_get_only_the_descriptions_they_lack(self):
        page = "<form toolname=x><input></form><form toolname=y tooldescription=own></form>"
        assert stamped(page, rule(params=["input"], autosubmit=True)) == (
            '<form tooldescription="d" toolname=x><input toolparamdescription="p0"></form>'
            "<form toolname=y tooldescription=own></form>"
        )

    def test_a_form_with_a_rules_name_is_that_rules_alone(self):
        own = rule("x", description="own", autosubmit=True, paths=["/x"])
        page = "<form toolname=x>"
        assert (
            stamped(page, rule(), own)
            == '<form tooldescription="own" toolautosubmit="" toolname=x>'
        )
        assert stamped(page, rule(), own, path="/other") == page

    def test_a_script_rule_takes_its_form_and_leaves_the_tag(self):
        assert names(self.TWO, rule("x", mode="script", params=["*"]), rule()) == {"b": "t"}

    def test_no_match_is_a_finding(self):
        assert codes("<p>", rule()) == codes("<form>", rule(selector="#x")) == ["no-match"]


class TestParams:
    @pytest.mark.parametrize(
        ("markup", "owned"),
        [
            ("<input id=a form=f><form id=f><input id=b form=g></form><input id=c>", "a"),
            ("<form id=f></form><form></form><input id=a title='<form>' form=f>", "a"),
            ("<form id=f></form><input id=a form=f><input id=b form=''>", "a"),
            ("<p id=f></p><form id=f></form><input id=a form=f>", ""),
            ("<table><form id=f><tr><td><input id=a></form><input id=b></table>", "a"),
            ("<div><form id=f></div><input id=a></form ><input id=b>", "a"),
            ("<form id=f><div></form><input id=a></div><input id=b>", "a"),
            ("<form id=f><form id=g><input id=a></form><input id=b></form>", "a"),
            ("<div><form id=f></div><!-- </form> --><input id=a>", "a"),
            ("<form id=f><svg><input id=a></svg><select id=b></select><textarea id=c>", "bc"),
            (
                "<form id=f><button id=a></button><input id=b type=SUBMIT><input id=c type=image>",
                "",
            ),
            ("<form id=f><fieldset id=a></fieldset><output id=b></output>", "a"),
        ],
    )
    def test_match_the_controls_that_the_form_owns(self, markup, owned):
        assert "".join(descriptions(markup, "*")) == owned

    def test_a_leading_child_combinator(self):
        page = "<form id=f><input id=a><p><input id=b><select id=c></select></p></form>"
        assert descriptions(page, "> input, select") == {"a": "p0", "c": "p0"}
        assert descriptions(page, "select,>p>input") == {"b": "p0", "c": "p0"}

    @pytest.mark.parametrize("name", ["a", "A", "a[]", 'a"b', "é", "a b"])
    def test_a_name_matches_as_its_selector_does(self, name):
        page = "<form><input name=a><select name=A></select><input name='a[]'><input name='a\"b'>"
        page += "<input name=&eacute;><input name='a b'><input type=submit name=a><input></form>"
        by_name, by_selector = (
            stamp(page.encode(), config_of(rule(params=[{**key, "description": "p"}])))
            for key in ({"name": name}, {"selector": f"[name='{name}']"})
        )
        assert by_name == by_selector
        assert by_name.count(b"toolparamdescription") == 1

    def test_the_first_param_wins(self):
        page = '<form id=f><input id=a name="u[&quot;x]"><input id=b></form>'
        by_name = {"name": 'u["x]', "description": "named"}
        assert descriptions(page, by_name, "input") == {"a": "named", "b": "p1"}

    def test_hidden_inputs_need_consent(self):
        page = "<form id=f><input id=a type=Hidden name=csrf></form>"
        allowing = {"name": "csrf", "description": "x", "allow_hidden": True}
        assert descriptions(page, "input") == descriptions(page, "input", allowing) == {}
        assert descriptions(page, allowing) == {"a": "x"}
        assert codes(page, rule(params=["input", "select"])) == ["hidden-input", "param-no-match"]


class TestGroups:
    RADIOS = "<input type=radio name=r><input type=radio name=r>"
    BOXES = "<input type=checkbox name=c><input type=checkbox name=c>"

    @pytest.mark.parametrize(
        ("inner", "fieldset", "finding"),
        [
            (f"<fieldset id=a><fieldset id=b><p>{RADIOS}</fieldset></fieldset>", "b", None),
            (f"<fieldset id=a><fieldset id=b>{RADIOS}</fieldset>{RADIOS}</fieldset>", "a", None),
            (f"<fieldset id=a>{RADIOS}<fieldset id=b>{BOXES}</fieldset></fieldset>", "a", None),
            (f"<fieldset id=a>{RADIOS}</fieldset><input type=radio name=r disabled>", "a", None),
            (f"<fieldset id=a>{RADIOS}{BOXES}</fieldset>", None, "shared-fieldset"),
            (RADIOS, None, "group-without-fieldset"),
            ("<fieldset id=a><input type=radio name=r></fieldset>", None, None),
        ],
    )
    def test_the_description_goes_where_chromium_reads_it(self, inner, fieldset, finding):
        page = f"<fieldset id=outside><form id=f>{inner}</form></fieldset>"
        assert descriptions(page, "[name=r]") == {
            None: "p0",
            **({fieldset: "p0"} if fieldset else {}),
        }
        assert codes(page, rule(params=["[name=r]"])) == ([finding] if finding else [])


class TestCharsets:
    def test_insertions_are_escaped_ascii(self):
        text = "é日😀 \"<&amp;>'\r\n"
        page = stamp(b"\xa9<form>", config_of(rule(description=text)), charset="iso-8859-1")
        assert page[:1] == b"\xa9"
        assert page[1:].isascii()
        assert (
            turbohtml.parse(page.decode("cp1252")).select("form")[0].attrs["tooldescription"]
            == text
        )

    @pytest.mark.parametrize(
        ("label", "codec", "word"),
        [("iso-8859-1", "cp1252", "€é"), ("shift_jis", "cp932", "①表"), ("gb2312", "gbk", "镕")],
    )
    def test_selectors_read_the_page_in_its_charset(self, label, codec, word):
        config = config_of(rule(selector=f'[name="{word}"]'))
        form = f'{word}<form name="{word}">'.encode(codec)
        for page, charset in [
            (form, label),
            (f"<meta charset={label}>".encode() + form, None),
            (b"<meta charset=utf-8>" + form, label),
        ]:
            assert stamp(page, config, charset=charset) == page.replace(
                b"<form", b"<form" + STAMP.encode()
            )

    @pytest.mark.parametrize(
        ("page", "charset"),
        [
            ("<form>".encode("utf-16"), None),
            (b"<form>", "utf-16"),
            (b"<form>", "ISO-2022-JP"),
            (b"<meta charset=iso-2022-jp><form>", None),
            (b'{"html": "<form>"}', None),
            (b'\xef\xbb\xbf \n["<form>"]', None),
            (b'"<form>"', None),
        ],
    )
    def test_what_we_cannot_write_into_passes_through(self, page, charset):
        assert stamp(page, config_of(rule()), charset=charset) == page


def test_text_is_refused_with_advice():
    with pytest.raises(TypeError, match="bytes"):
        stamp("<form>", config_of(rule()))


def test_a_thousand_forms_and_two_hundred_rules():
    form = "<form class=c{}>" + "<input name=a>" * 10 + "</form>"
    page = "".join(form.format(n % 200) for n in range(1000)).encode()
    result = stamp(page, config_of(*(rule(f"t{n}", f".c{n}", ["input"]) for n in range(200))))
    assert (result.count(b"toolname"), result.count(b"toolparam")) == (200, 2000)
    assert INSERTED.sub(b"", result) == page


def test_a_tree_is_freed_without_the_garbage_collector():
    config = config_of(rule(params=["input"]))
    page = b"<form><fieldset><input type=radio name=r><input type=radio name=r></form>"
    stamp(page, config)
    gc.collect()
    gc.disable()
    try:
        stamp(page, config)
        assert gc.collect() == 0
    finally:
        gc.enable()


@pytest.mark.parametrize("end", ["</form>", "</FORM >", "</form/>", "</form <p>"])
def test_an_end_tag_swallowed_by_a_broken_tag_ends_nothing(end):
    page = f"<form id=f><input id=a><p {end}<form id=g><input id=b></form>"
    assert names(page, rule("x"), rule("y")) == {"f": "x"}
    assert list(descriptions(page, "input")) == ["a", "b"]
