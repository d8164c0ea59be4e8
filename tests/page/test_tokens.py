import pytest
from hypothesis import event, given
from hypothesis import strategies as st

from tests.support.markup import FORM_PIECES, OTHER_PIECES, configs
from tests.support.rules import config_of, rule
from webmcp_proxy.page import PageContext, splice
from webmcp_proxy.page.tokens import proven_template, shared_pieces
from webmcp_proxy.stamper import page_rewriter

CONTEXT = PageContext("/")
FORM = "<form id=a><input name=q></form>"


def filled(page, *tokens):
    """Each @ takes the next token, and the last is repeated."""
    first, *pieces = page.split("@")
    tokens = [*tokens, *tokens[-1:] * len(pieces)]
    return (first + "".join(map(str.__add__, tokens, pieces))).encode()


def learn_template(page, earlier, pages, context):
    pieces = shared_pieces(earlier, page)
    return pieces and proven_template(page, pieces, pages, context)


def outcome(rewrite):
    return rewrite.insertions, rewrite.stamped, {(f.code, f.rule) for f in rewrite.findings}


def reused(page, token, *rules, learnt_from=("x1", "y22"), context=CONTEXT):
    """Whether the template served. If so, it must have given what a parse gives."""
    pages = page_rewriter(config_of(*rules or [rule(params=["input"], mode="auto")]))
    first, second = (filled(page, each) for each in learnt_from)
    template = learn_template(second, [first], pages, CONTEXT)
    fit = template and template.fit(pages, filled(page, token), context)
    assert fit is None or fit.rewrite == pages.rewrite(filled(page, token), context)
    return fit is not None


@pytest.mark.parametrize(
    "markup",
    [
        '<script nonce="@">let id = "@";</script>',
        "<script nonce=@></script><meta name=csrf content='@'>",
        "<!-- made in @ s --><!--@-->",
        '<link href="/a.css?ver=@&amp;b=@">',
        "</head><p id=block-@ class='a @'>@</p><a href=/@>é</a>",
        "<template><p title=@></template><noscript><img src=@></noscript>",
    ],
)
@pytest.mark.parametrize("token", ["z", "0.0123", "a+b/C9==", "4f-Z_%2F" * 900], ids=len)
def test_usual_tokens_need_no_parse(markup, token):
    page = f"<head>{markup}</head><form><input type=hidden value='@'><input name=q></form>@"
    assert reused(page, token)


@pytest.mark.parametrize(
    ("markup", "token"),
    [
        ("<@>", "textarea"),
        ("<p><x:@>", "y"),
        ("<script></@>", "script"),
        ("<form @=t></form>", "toolname"),
        ("<form toolname=@></form>", "t"),
        ("<p></p @>", "y"),
        ("<!-- @>", "--"),
        ("<!@ >", "--"),
        ("<svg><![@[ > </svg>", "CDATA"),
        ("&#@;<frameset>", "32"),
        ("<!doctype @>", "html"),
        ("<input form=@>", "a"),
        ("<p id=@></p><input form=a>", "a"),
        ("<input form=a type=@>", "hidden"),
        ("<input form=a type=radio name=@>", "r"),
        ("<b id=@>", "y"),
        ("<meta charset=@>", "koi8-r"),
        ("<base href=@>", "//cdn.test"),
        ("<meta http-equiv=content-security-policy content=@>", "script-src"),
        ("<p title='@'>", "'><form>"),
    ],
)
def test_a_token_that_could_change_the_outcome_is_parsed(markup, token):
    assert not reused(f"{markup}</head>{FORM}", token)


@pytest.mark.parametrize(
    ("selector", "attribute", "harmless", "decisive"),
    [
        ("#wanted", "id=@", "other", "wanted"),
        ("#wanted", "id=&#119;@", "other", "anted"),
        (".Wanted", "class='a @'", "wanted-not", "wanted"),  # In quirks mode, case does not count.
        ("[id^=x], [id^=y]", "id=@", None, "z"),
        ("[id^=form-]", "id=form-@", "other", None),
        ("[action*='?k=s']", "action='/?k=@'", "other", "search"),
        (":not([DATA-k$=z])", "data-k=@", "za", "az"),
    ],
)
def test_a_selector_may_test_a_value_that_holds_a_token(selector, attribute, harmless, decisive):
    page, only = f"<form {attribute}></form>", rule(selector=selector)
    assert not harmless or reused(page, harmless, only)
    assert not decisive or not reused(page, decisive, only)


def test_what_reads_the_text_is_parsed():
    results = [{"outcome": "success", "selector": "p"}]
    page = f"<head></head>{FORM}<p>@"
    assert not reused(page, "z", rule(results=results))
    assert not reused(page, "z", rule(selector="form, p:lexbor-contains(z)"))
    assert reused(page, "z", rule(results=results, mode="auto"))
    blocked = CONTEXT._replace(policies=("script-src 'none'", ""))
    assert not reused(page, "z", rule(results=results, mode="auto"), context=blocked)


def test_our_tag_takes_the_nonce_of_the_current_response():
    page = f"<head><script nonce=@></script></head>{FORM}"
    pages = page_rewriter(config_of(rule(mode="auto")))
    first, second, third = (
        (filled(page, nonce), CONTEXT._replace(policies=(f"script-src 'nonce-{nonce}'", "")))
        for nonce in ("one", "two", "three")
    )
    template = learn_template(second[0], [first[0]], pages, second[1])
    result = splice(third[0], template.fit(pages, *third).rewrite.insertions)
    assert b'nonce="three"></script></head>' in result
    assert b"two" not in result


def test_a_template_gains_the_tokens_that_change_later():
    page, pages = f"<p>@<p>@{FORM}", page_rewriter(config_of(rule()))
    template = learn_template(filled(page, "b", "1"), [filled(page, "a", "1")], pages, CONTEXT)
    assert template.fit(pages, filled(page, "b", "2"), CONTEXT) is None
    template = learn_template(filled(page, "b", "2"), template.pieces, pages, CONTEXT)
    assert template.fit(pages, filled(page, "cc", "33"), CONTEXT).rewrite.insertions


HARMLESS = ["@", "<p title='@'>", "<!-- @-->", "<form id=@>", "<form class='@ x'>", "<a href=@>"]
HARMLESS += ["<div class=@>", "<input name=@>", "<p id=@>", "<script>@</script>", "<div title=@>"]
RISKY = ["<@>", "</@>", "<form @>", "<input type=@>", "<input form=@>", "<!@", "&@;", "@>"]
RISKY += ["<input type=radio name=@>", "<b id=@>", "<form toolname=@>", "<!--@>", "<input @=a>"]
TOKENS = ["a", "A", "b", "x", "r", "t0", "7", "--", "-", "a=", "/", "form", "/form", "/script"]
TOKENS += ["hidden", "radio", "toolname", "textarea", "#32", "Tab", "", " ", ">", "'"]
PAGES = st.lists(
    st.sampled_from(FORM_PIECES)
    | st.sampled_from(OTHER_PIECES + RISKY)
    | st.sampled_from(HARMLESS),
    max_size=14,
).map("".join)


@given(PAGES, configs() | configs(mode="auto"), st.data())
def test_a_template_gives_what_a_parse_gives(page, config, data):
    pages = page_rewriter(config)
    template = learn_template(filled(page, "k2"), [filled(page, "j1")], pages, CONTEXT)
    event(f"learnt, with tokens: {bool(template and template.pieces[1:])}")
    for _ in range(6 if template else 0):
        later = filled(page, *data.draw(st.lists(st.sampled_from(TOKENS), min_size=1, max_size=3)))
        if fit := template.fit(pages, later, CONTEXT):
            assert outcome(fit.rewrite) == outcome(pages.rewrite(later, CONTEXT))
            parts = zip(template.stamped_pieces(), [*fit.fillings, b""], strict=True)
            assert b"".join(map(b"".join, parts)) == splice(later, fit.rewrite.insertions)
