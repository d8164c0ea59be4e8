import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.rules import config_of, rule
from webmcp_proxy import stamp
from webmcp_proxy.browser import script_for
from webmcp_proxy.page import PageContext, csp, splice
from webmcp_proxy.stamper import page_rewriter

CONFIG = config_of(rule(mode="draft", paths=["/app/*"]), rule("plain", "#other"))
TAG = script_for(CONFIG).tag
HASHES = " ".join(f"'{each}'" for each in script_for(CONFIG).source.integrity.split())
PAGE = "<!doctype html><head>{}</head><body>"


def rewritten(page, policy="", report_only="", origin="https://site.test"):
    context = PageContext(origin=origin, policies=(policy, report_only))
    rewrite = page_rewriter(CONFIG).rewrite(page.encode(), context)
    blocked = "csp-blocks-script" in [finding.code for finding in rewrite.findings]
    result = splice(page.encode(), rewrite.insertions).decode()
    assert blocked != ("<script defer" in result)
    return result


@pytest.mark.parametrize(
    "page",
    [
        "<html><head><title>x</title>|</head><body>",
        "<title>x</title>|<BODY class=a>",
        "<head><script>'</head><body>'</script><!-- </head> -->|</HEAD >",
        "<head><template></head></template>|</head>",
        "\ufeff<!-- x -->\n<!doctype html><p>no head and no body|",
        "Warning: a notice from PHP<html><head>|</head>",
    ],
)
def test_the_script_goes_at_the_end_of_the_head(page):
    assert stamp(page.replace("|", "").encode(), CONFIG).decode() == page.replace("|", TAG)


@pytest.mark.parametrize(
    "page", ["<div><form></form></div>", "0", "<p>x<!-- <body> -->", "<html><!--"]
)
def test_a_fragment_gets_no_script(page):
    assert stamp(page.encode(), CONFIG).decode() == page


def test_every_page_gets_the_script_since_a_form_can_lead_to_any():
    assert TAG.encode() in stamp(PAGE.encode(), CONFIG, path="/app/x")
    assert TAG.encode() in stamp(PAGE.encode(), CONFIG, path="/other")


def test_a_base_on_another_host_does_not_take_the_script_along():
    assert 'src="//site.test/_webmcp/' in rewritten(PAGE.format('<base href="https://cdn.test/">'))


@pytest.mark.parametrize(
    ("policy", "outcome"),
    [
        ("img-src 'none'", "plain"),
        ("default-src 'self'", "plain"),
        ("default-src 'none'; SCRIPT-SRC 'SELF'", "plain"),
        ("script-src https:", "plain"),
        ("script-src *.test", "plain"),
        ("script-src https://site.test:443/_webmcp/", "plain"),
        (f"script-src {HASHES} 'strict-dynamic'", "plain"),
        (f"script-src {HASHES}", "blocked"),  # The loader could run, but not what it loads.
        ("sandbox allow-scripts allow-same-origin", "plain"),
        ("sandbox allow-scripts allow-forms", "blocked"),
        ("script-src 'nonce-a+b/=' 'strict-dynamic'", "a+b/="),
        ("script-src 'self' 'nonce-a'", "a"),
        ("script-src 'nonce-a'; script-src-elem 'nonce-b'", "b"),
        ("style-src 'nonce-s'; script-src 'nonce-a' 'nonce-b', default-src 'nonce-b'", "b"),
        ("script-src 'none'", "blocked"),
        ("script-src", "blocked"),
        ("script-src 'none'; script-src 'self'", "blocked"),
        ("script-src 'self' 'strict-dynamic'", "blocked"),
        ("script-src 'unsafe-inline' cdn.test", "blocked"),
        ("script-src site.test:8443", "blocked"),
        ("script-src site.test/js/", "blocked"),
        ("script-src 'nonce-a', script-src 'nonce-b'", "blocked"),
        ("script-src 'nonce-\"><b>'", "blocked"),
        ("sandbox", "blocked"),
    ],
)
def test_content_security_policies(policy, outcome):
    result = rewritten(PAGE.format(""), policy)
    nonce = re.search(r'nonce="(.*?)"', result)
    assert (nonce[1] if nonce else "plain" if "<script" in result else "blocked") == outcome


def test_policies_in_the_page_and_report_only_ones():
    meta = '<meta http-equiv="Content-Security-Policy" content="script-src {}">'
    assert 'nonce="m"' in rewritten(PAGE.format(meta.format("'nonce-m'")))
    assert "<script" not in rewritten(PAGE.format(meta.format("'none'")))
    assert 'nonce="r"' in rewritten(PAGE.format(""), report_only="script-src 'nonce-r'")
    assert "<script" in rewritten(PAGE.format(""), report_only="script-src 'none'")


@pytest.mark.parametrize("origin", ["http://[1.2]", "https://[::1]:8443", "http://site.test:"])
def test_any_host_header_can_be_judged(origin):
    assert "<script" not in rewritten(PAGE.format(""), "script-src cdn.test", origin=origin)


SOURCES = ["'nonce-a'", "'NONCE-b'", "'nonce-0'", "'nonce-1'", "x'nonce-a'", "'self'", "'none'"]
DIRECTIVES = st.builds(
    lambda name, sources, end: f"{name} {' '.join(sources)}{end}",
    st.sampled_from(["script-src", "default-src", "style-src"]),
    st.lists(st.sampled_from([*SOURCES, "'strict-dynamic'"]), max_size=3),
    st.sampled_from([";", ","]),
)


@given(*[st.lists(DIRECTIVES, max_size=3).map("".join)] * 3)
def test_a_remembered_verdict_has_the_nonce_of_this_response(enforced, report_only, in_page):
    script = script_for(CONFIG).source
    policies = csp.parse_policies(enforced) + csp.parse_policies(in_page)
    expected = csp.judge(policies, csp.parse_policies(report_only), script, None)
    assert csp.judge_page((enforced, report_only), (in_page,), script, None) == expected


@pytest.mark.parametrize("mark", ["amp", "AMP=''", "⚡", "lang=en ⚡\ufe0f", "amp4email"])
def test_an_amp_page_gets_no_script(mark):
    page = f"<!doctype html><html {mark}><head></head><body>".encode()
    rewrite = page_rewriter(CONFIG).rewrite(page, PageContext("/"))
    assert rewrite.insertions == []
    assert "amp-page" in [finding.code for finding in rewrite.findings]


def test_a_page_that_only_mentions_amp_gets_the_script():
    page = b"<!-- <html amp> --><html class=amp data-amp><head></head><body amp>"
    assert TAG.encode() in stamp(page, CONFIG)
