"""The tables that come from cf-webmcp, and the findings about them."""

import time

import pytest

from tests.support.configs import SITE, config_of, the_problem_in, tool, trial_token
from webmcp_proxy.catalogue import executor_tools
from webmcp_proxy.config import crosschecks
from webmcp_proxy.config.advice import config_findings

ORIGIN = {"base_url": "https://origin.example"}
TEXT = {"q": "string"}


def with_input(**table):
    return tool(inputs={"q": table})


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (tool(type="http_jsn"), 'tools[0].executor.type = "http_jsn": must be one of \'sitemap_'),
        (tool(extra={"executor": {}}), "tools[0].executor.type: is required"),
        (tool(extra={"executor": "http_get"}), "must be a table"),
        (
            tool(type="rss_feed", max_item=1),
            'executor.max_item = 1: unknown key; did you mean "max_items"?',
        ),
        (
            tool(type="rss_feed", selector="a"),
            "the keys here are timeout, type, feed_url, max_items",
        ),
        (tool(extra={"max_chars": 1}), "it belongs under [tools.executor]"),
        (tool(type="rss_feed", max_items=201), "less than or equal to 200"),
        (tool(type="rss_feed", url="/{{q}}"), "cannot have placeholders"),
        (tool(type="http_get", method="POST"), "must be 'GET'"),
        (tool(type="http_get", allowed_content_types=["json"]), "must be a media type"),
        (tool(type="dom_extract", strip=["a["]), "not a valid CSS selector"),
        (tool(url="example.com/api"), "must start with"),
        (tool(url="//example.com/api"), "must start with"),
        (tool(url="https://other.example/"), "https://other.example is not in origin.allowed_o"),
        (tool(url="https://u:p@origin.example/"), "user name or password"),
        (tool(url="https://{{q}}.example/", inputs=TEXT), "is not in origin.allowed_origins"),
        (tool(url="/?q={{q}", inputs=TEXT), "without its partner"),
        (tool(url="/?q={{q|upper}}", inputs=TEXT), "is none of {{name}}"),
        (tool(url="/?q={{q|map:a}}", inputs=TEXT), "must be KEY=VALUE"),
        (tool(url="/{{q|optional}}", inputs=TEXT), "must be a whole query value"),
        (tool(url="/?a=b{{q|optional}}", inputs=TEXT), "must be a whole query value"),
        (tool(url="/?a={{q|optional}}b", inputs=TEXT), "must be a whole query value"),
        (tool(required=["q"]), 'required[0] = "q": is not declared'),
        (tool(inputs={"__proto__": "string"}), 'properties.__proto__ = "__proto__": every Java'),
        (with_input(type="object"), "must be 'string', 'integer'"),
        (
            with_input(type="string", patern="a"),
            'q.patern = "a": unknown key; did you mean "pattern"',
        ),
        (with_input(type="string", pattern="(?P<a>b)"), "not a JavaScript regular expression"),
        (with_input(type="integer", enum=[1, "2"]), "must list values of type integer"),
        (with_input(type="integer", enum=[True]), "must list values of type integer"),
        (with_input(type="array", enum=["a"]), 'belongs under its "items"'),
        (with_input(type="integer", default="10"), '"default" must be of type integer'),
        (with_input(type="string", enum=["a"], default="b"), '"default" is not in "enum"'),
        (with_input(type="integer", minimum="1"), "must be a number"),
        (with_input(type="integer", minimum=2, maximum=1), "is above"),
    ],
)
def test_a_bad_tool(entry, message):
    assert message in the_problem_in(origin=ORIGIN, tools=[entry])


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"site": SITE | {"domain": "https://a.example"}}, "must be a host"),
        ({"site": SITE | {"public_url": "https://a.example/blog"}}, "must have no path"),
        ({"paths": {"namespace": "/agents/"}}, 'must not end in "/"'),
        ({"manifest": {"path": "manifest"}}, 'starts with "/"'),
        ({"manifest": {"path": "//a"}}, 'must not hold "//"'),
        ({"manifest": {"path": "/a/../b"}}, 'must not hold ".."'),
        ({"manifest": {"path": '/a"b'}}, "must not hold"),
        ({"robots_txt": {"mode": "replace"}}, "must be 'merge' or 'passthrough'"),
        ({"cache": {"manifest_swr": -1}}, "greater than or equal to 0"),
        ({"cors": {"allowed_origins": ["*"]}}, "one exact origin"),
        ({"agent_skills": {"name": "My Site"}}, "a skill name is"),
        ({"ai_catalog": {"representative_queries": list("abcdef")}}, "may list at most 5"),
        ({"webmcp_landing": {"template": "gone.html"}}, "cannot be read"),
        (
            {"manifest": {"path": "/llms.txt"}},
            'manifest.path = "/llms.txt": is taken by llms_txt.path',
        ),
        ({"agents_md": {"aliases": ["/mcp"]}}, "is taken by webmcp_landing.path"),
        ({"manifest": {"path": "/_webmcp/health"}}, "is taken by one of our routes"),
        ({"manifest": {"path": "/_webmcp/exec/a"}}, "is taken by one of our routes"),
    ],
)
def test_a_bad_table(tables, message):
    assert message in the_problem_in(**{"site": SITE} | tables)


@pytest.mark.parametrize(
    ("html", "message"),
    [("{{title}}", "holds {{title}}"), ("{{bootstrap_block}}" * 2, "more than once")],
)
def test_a_bad_landing_template(tmp_path, html, message):
    (tmp_path / "page.html").write_text(html)
    assert message in the_problem_in(webmcp_landing={"template": str(tmp_path / "page.html")})


def test_a_path_is_free_once_its_document_is_not_served():
    config = config_of(site=SITE, manifest={"path": "/llms.txt"}, llms_txt={"mode": "passthrough"})
    assert config.served["manifest"] == "/llms.txt"
    own_alias = config_of(site=SITE, manifest={"path": "/.well-known/webmcp.json"})
    assert own_alias.aliases_of("manifest") == []


@pytest.mark.parametrize(
    ("tokens", "message"),
    [
        (["not a token!"], "is not an origin-trial token"),
        ([""], "is not an origin-trial token"),
        ([trial_token()[:-8]], "is not an origin-trial token"),
        ([trial_token(version=1)], "is not an origin-trial token"),
        ([trial_token(expiry="soon")], "is not an origin-trial token"),
        ([trial_token(expiry=10**30)], "is not an origin-trial token"),
        ([trial_token(isThirdParty=True)], "third-party"),
        ([trial_token()] * 2, "is listed twice"),
        ([trial_token(origin="https://shop.example:8443")], "not for https://shop.example"),
        ([trial_token(origin="https://example")], "is for https://example, not"),
    ],
)
def test_a_bad_trial_token(tokens, message):
    assert message in the_problem_in(site=SITE, origin_trial={"tokens": tokens})


def test_a_token_may_be_pasted_with_line_breaks_or_cover_a_parent_domain():
    token = trial_token(origin="https://example:443", isSubdomain=True)
    config = config_of(site=SITE, origin_trial={"tokens": [f" {token[:40]}\n{token[40:]}\n"]})
    assert config.origin_trial.tokens == (token,)


def test_mcp_without_the_sdk_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(crosschecks, "find_spec", lambda name: None)
    assert "install webmcp-proxy[mcp]" in the_problem_in(mcp={"enabled": True})


@pytest.mark.parametrize(
    ("name", "skill"),
    [
        ("Fern & Co.", "fern-co"),
        ("Größe Æble Łódź", "grosse-aeble-lodz"),
        ("a" * 63 + " b", "a" * 63),
        ("日本語", "shop-example"),
    ],
)
def test_the_skill_name_comes_from_the_sites(name, skill):
    assert config_of(site=SITE | {"name": name}).skill_name == skill


@pytest.mark.parametrize(
    ("entry", "hints"),
    [
        (tool(type="sitemap_filter"), (True, False, False)),
        (tool(type="rss_feed"), (True, True, False)),
        (tool(type="dom_extract"), (True, True, False)),
        (tool(type="http_get"), (True, True, False)),
        (tool(), (True, True, False)),
        (tool(method="POST"), (False, True, True)),
        (tool(extra={"annotations": {"read_only_hint": False}}), (False, True, False)),
    ],
)
def test_annotations_follow_from_the_executor(entry, hints):
    [listed] = executor_tools(config_of(tools=[entry]))
    names = ("readOnlyHint", "untrustedContentHint", "consequentialHint")
    assert listed.registration()["annotations"] == dict(zip(names, hints, strict=True))


def test_keys_that_do_nothing_make_one_info_finding():
    [finding] = config_findings(
        config_of(
            origin=ORIGIN | {"forward_cookies": True},
            features={"fallback_widget": True},
            cache={"widget_max_age": 1},
            dev={"origin": "http://localhost"},
        )
    )
    assert finding.severity == "info"
    for word in ("forward_cookies", "fallback_widget", "widget_max_age", "dev.origin", "[mcp]"):
        assert word in finding.message


ARD = {"site": SITE, "features": {"ai_catalog": True}}
WHOLE_PATH = tool(url="{{q}}", inputs=TEXT, required=["q"])


@pytest.mark.parametrize(
    ("tables", "code"),
    [
        ({}, None),
        (ARD | {"tools": [tool()], "origin_trial": {"tokens": [trial_token()]}}, None),
        ({"origin_trial": {"tokens": [trial_token(expiry=1)]}}, "trial-token-expired"),
        (
            {"origin_trial": {"tokens": [trial_token(expiry=int(time.time()) + 10**6)]}},
            "trial-token-expiring",
        ),
        ({"origin": ORIGIN | {"allowed_origins": ["https://a/b"]}}, "allowed-origin-has-path"),
        ({"injection": {"exclude_paths": ["/?a=*"]}}, "glob-has-question-mark"),
        ({"mcp": {"enabled": True}, "tools": [tool(method="POST")]}, "mcp-without-tools"),
        ({"llms_txt": {"mode": "replace"}}, "document-not-served"),
        ({"site": SITE, "features": {"manifest": False}}, "document-not-served"),
        ({"site": SITE, "agent_skills": {"mode": "merge"}}, "document-not-served"),
        (ARD | {"ai_catalog": {"path": "/ard"}}, "ard-unusable"),
        (ARD | {"site": SITE | {"domain": "localhost"}}, "ard-unusable"),
        ({"tools": [tool(type="sitemap_filter")]}, "sitemap-without-query"),
        ({"tools": [tool(type="rss_feed", inputs={"limit": "integer"})]}, "input-unused"),
        ({"tools": [tool(url="/?a={{q|map:a=b}}", inputs=TEXT)]}, "input-not-optional"),
        ({"tools": [WHOLE_PATH]}, "caller-chooses-path"),
        ({"tools": [WHOLE_PATH], "injection": {"exclude_paths": ["/admin/*"]}}, None),
        ({"tools": [tool(method="POST", extra={"cache": {"max_age": 5}})]}, "cache-without-effect"),
        ({"tools": [tool(project={"fields": {"a": "b"}})]}, "projection-mismatch"),
    ],
)
def test_findings(tables, code):
    assert [f.code for f in config_findings(config_of(**tables))] == ([code] if code else [])
