import json

import pytest
import turbohtml
from hypothesis import given
from hypothesis import strategies as st

from tests.support.result_cases import ORIGIN, TARGET, result_cases
from tests.support.rules import config_of, rule
from webmcp_proxy import ConfigError, stamp
from webmcp_proxy.page import PageContext, splice
from webmcp_proxy.stamper import page_rewriter

CONFIG = config_of(
    rule(
        "contact",
        paths=["/contact"],
        results=[
            {"outcome": "error", "paths": ["/contact"], "selector": ".problem"},
            {"outcome": "success", "paths": ["/contact", "/thanks"], "selector": ".done"},
            {"outcome": "success", "paths": ["/contact"], "status": 409, "message": "Had it."},
        ],
    ),
    rule(
        "search", paths=["/"], results=[{"outcome": "success", "paths": ["/find"], "items": "li"}]
    ),
)


def blocks(page, config=CONFIG, **context):
    rewrite = page_rewriter(config).rewrite(page.encode(), PageContext(**context))
    assert all(text.isascii() for _, text in rewrite.insertions)
    tree = turbohtml.parse(splice(page.encode(), rewrite.insertions).decode())
    return [json.loads(each.text) for each in tree.select('script[type="application/ld+json"]')]


@result_cases()
def test_the_shared_cases(result, page, answer):
    found = blocks(page, config_of(rule(results=[result])), origin=ORIGIN, target=TARGET)
    assert [block["result"] for block in found] == ([answer] if answer else [])


def test_the_block_is_a_schema_org_action():
    assert blocks("<html><p class=done>Hi", target="/thanks") == [
        {
            "@context": "https://schema.org",
            "@type": "Action",
            "actionStatus": "CompletedActionStatus",
            "result": {"tool": "contact", "outcome": "success", "message": "Hi", "untrusted": True},
        }
    ]


@pytest.mark.parametrize(
    ("request_line", "status", "shows", "expected"),
    [
        ("POST /contact", 200, "problem done", "contact error"),
        ("POST /contact", 422, "problem", "contact error"),
        ("POST /contact", 200, "done", "contact success"),
        ("POST /contact", 409, "", "contact success"),
        ("POST /contact", 403, "done", "None unknown"),
        ("POST /contact", 200, "", "None unknown"),
        ("POST /contact", 500, "problem", "None unknown"),
        ("POST /thanks", 504, "", "None unknown"),
        ("POST /", 200, "", "None unknown"),
        ("POST /contact", 303, "done", ""),
        ("POST /elsewhere", 500, "", ""),
        ("GET /contact", 200, "", ""),
        ("GET /thanks", 500, "done", "contact unknown"),
        ("GET /find", 504, "", "search error"),
        ("GET /", 500, "", ""),
    ],
)
def test_outcomes(request_line, status, shows, expected):
    method, target = request_line.split()
    found = blocks(f"<html><p class='{shows}'>x", method=method, target=target, status=status)
    told = [f"{block['result'].get('tool')} {block['result']['outcome']}" for block in found]
    assert "".join(told) == expected


def test_a_pages_own_fetch_is_never_told_unknown():
    post = {"method": "POST", "target": "/contact", "status": 500}
    assert not blocks("<html>x", is_navigation=False, **post)
    assert blocks("<html>x", is_navigation=True, **post)


def test_a_fragment_gets_a_result_only_as_a_navigation():
    assert not blocks("<p class=done>x", target="/thanks")
    assert not blocks("<p class=done>x", target="/thanks", is_navigation=False)
    assert blocks("<p class=done>x", target="/thanks", is_navigation=True)


@pytest.mark.parametrize("ending", ["<!--", "<script>", "<textarea>", "<a href='", "<link rel=x "])
def test_a_page_that_would_swallow_the_block_is_left(ending):
    page = f"<html><p class=done>x{ending}".encode()
    rewrite = page_rewriter(CONFIG).rewrite(page, PageContext("/thanks"))
    assert (rewrite.insertions, rewrite.findings[0].code) == ([], "no-place-for-result")


def test_links_are_absolute_by_the_configs_origin_when_no_request_names_one():
    result = {"outcome": "success", "selector": "a", "next": "a"}
    config = config_of(rule(results=[result]), origin={"base_url": "https://site.test"})
    assert b'"next":"https://site.test/a/c"' in stamp(b"<html><a href=c>", config, path="/a/b")


@given(st.lists(st.text(min_size=1, max_size=400), max_size=30), st.integers(1, 12))
def test_all_blocks_together_fit_the_budget(texts, rules):
    result = {"outcome": "success", "selector": "ul", "message_selector": "li", "items": "li"}
    config = config_of(*(rule(f"t{n}", results=[result]) for n in range(rules)))
    found = blocks("<html><ul>" + "".join(f"<li>{turbohtml.escape(t * 9)}" for t in texts), config)
    assert found
    assert len(json.dumps(found, ensure_ascii=False)) <= 1500
    assert all(block["result"]["on_this_page"] == len(texts) for block in found)


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"results": [{"outcome": "success"}]}, "needs a condition"),
        ({"results": [{"outcome": "done", "status": 200}]}, "'success', 'error' or 'pending'"),
        ({"results": [{"outcome": "error", "status": 200, "fields": {"a": "b"}}]}, '"items"'),
        ({"results": [{"outcome": "error", "items": "li", "fields": {"a": "b["}}]}, "CSS"),
        ({"mode": "draft", "autosubmit": True}, 'no meaning in mode "draft"'),
        ({"mode": "draft", "results": [{"outcome": "error", "status": 500}]}, "no meaning"),
        ({"mode": "script", "dynamic": True}, "no meaning"),
        ({"submit": "button"}, 'needs mode = "auto" or "script"'),
        ({"mode": "script", "selector": "#1a"}, "cannot read the selector"),
    ],
)
def test_keys_that_make_no_sense_are_refused(keys, complaint):
    with pytest.raises(ConfigError, match=complaint):
        config_of(rule(**keys))


@pytest.mark.parametrize(
    ("outcome", "target", "told"),
    [
        ("success", "/?s=x", "error"),
        ("success", "/?p=1", "unknown"),
        ("pending", "/?s=x", "unknown"),
    ],
)
def test_a_failed_page_may_be_retried_only_if_it_was_a_search(outcome, target, told):
    config = config_of(rule(results=[{"outcome": outcome, "paths": ["/"], "query": {"s": "*"}}]))
    [block] = blocks("<html>x", config, target=target, status=500)
    assert block["result"]["outcome"] == told
