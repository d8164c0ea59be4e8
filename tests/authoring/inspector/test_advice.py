"""Each change that a card offers does what it says, once it is saved."""

import re
from itertools import count

import pytest
import tomli
import tomli_w
from hypothesis import given
from hypothesis import strategies as st

from tests.support.page_table import document
from webmcp_proxy.authoring.browser.explaining import Explainer
from webmcp_proxy.authoring.inspector.cards import PageView
from webmcp_proxy.authoring.inspector.manual import explained_findings
from webmcp_proxy.authoring.inspector.saving import Saver
from webmcp_proxy.authoring.inspector.typed_address import target_in
from webmcp_proxy.authoring.pages import Page
from webmcp_proxy.authoring.stamped import StampedPage
from webmcp_proxy.config import load_config, parse_config
from webmcp_proxy.page import PageContext

SITE = "https://site.test"
RULE = {"name": "tool", "description": "Does it.", "selector": "form"}
NATIVE = {"mode": "attributes"}
CONTACT = (
    "<form id=contact method=post><h2>Write to us</h2><label>Email <input type=email name=email>"
    "</label><label>Message <textarea name=message></textarea></label><button>Send</button></form>"
)
SEARCH = "<form role=search action=/find><input type=search name=q><button>Search</button></form>"


def form(extra="", tag="", button="<button>Send</button>"):
    return f"<form {tag}><label>A <input name=a></label>{extra}{button}</form>"


def page(body, target="/a"):
    return Page(SITE + target, document(body).encode(), PageContext(target=target, origin=SITE))


class Publisher:
    """Its pages are explained in Chromium as they are served, and not in a live frame."""

    def __init__(self, file, judge):
        self.file, self._judge = file, judge

    def save(self, *rules, **tables):
        self.file.write_text(tomli_w.dumps({**tables, "forms": list(rules)}))

    def apply(self, change):
        saver = Saver(self.file, SITE)
        saver.save(saver.draft(change), "")

    def look(self, body, built=None, **others):
        config = load_config(self.file)
        site = [StampedPage(page(text, f"/{path}"), config) for path, text in others.items()]
        numbers = count()
        built = re.sub("<form", lambda _: f"<form data-webmcp-form={next(numbers)}", built or body)
        return PageView(page(body), page(built), config, site, self._judge)


@pytest.fixture(scope="module")
def judge(chromium):
    with Explainer(parse_config(""), chromium) as explainer:
        yield explainer


@pytest.fixture
def publisher(tmp_path, judge):
    return Publisher(tmp_path / "webmcp.toml", judge)


def advice_in(view):
    return view.advice + [each for card in view.cards for each in card.advice]


@pytest.mark.parametrize(
    ("code", "keys", "body"),
    [
        ("param-no-match", {"params": [{"name": "a"}, {"name": "z"}]}, form()),
        ("param-undescribed", NATIVE, form("<input name=b placeholder=Town>")),
        ("autosubmit-on-write", {"autosubmit": True}, form(tag="method=post")),
        ("success-on-plain-visit", {"results": [{"outcome": "success", "status": 200}]}, form()),
        ("name-too-long", {"name": "n" * 31}, form()),
        ("duplicate-match", {}, CONTACT + form()),
    ],
    ids=lambda value: value[:26] if isinstance(value, str) and "<" not in value else "",
)
def test_following_the_advice_clears_the_finding_and_keeps_the_tool(publisher, code, keys, body):
    publisher.save(RULE | keys)
    mend = next(
        each.change for each in advice_in(publisher.look(body)) if each.finding.code == code
    )
    publisher.apply(mend)
    view = publisher.look(body)
    assert advice_in(view) == []
    assert view.cards[0].tool.input_schema["properties"]
    assert code in [each[0] for each in explained_findings()]


@pytest.mark.parametrize(
    ("code", "tables"),
    [
        ("switched-off", {"features": {"inject_html": False}}),
        ("not-rewritten", {"injection": {"exclude_paths": ["/a*", "/private"]}}),
    ],
)
def test_advice_on_another_table(publisher, code, tables):
    publisher.save(RULE, **tables)
    [mend] = [
        each.change for each in advice_in(publisher.look(form())) if each.finding.code == code
    ]
    publisher.apply(mend)
    assert publisher.look(form()).cards[0].tool.name == "tool"
    assert ("/private" in mend.toml) == (code == "not-rewritten")


@pytest.mark.parametrize("script", [True, False])
def test_a_form_that_the_server_never_sees(publisher, script):
    publisher.save(RULE | NATIVE, injection={"script": script})
    [card] = publisher.look("<div></div>", form()).cards
    [(finding, mend)] = card.advice
    assert (card.tool, finding.code) == (None, "built-by-script")
    publisher.apply(mend)
    assert publisher.look("<div></div>", form()).cards[0].tool.name == "tool"


DOCUMENTS = {"site": {"name": "Site", "description": "A site.", "domain": "site.test"}}
TEXT = {"type": "string"}


def tool(executor=None, inputs=None, **keys):
    executor = executor or {"type": "http_json", "url_template": "/api"}
    keys |= {"input_schema": {"properties": inputs}} if inputs else {}
    return {"tools": [{"name": "read", "description": "Reads.", "executor": executor} | keys]}


def api(url="/api", **keys):
    return {"type": "http_json", "url_template": url} | keys


@pytest.mark.parametrize(
    ("code", "tables"),
    [
        ("glob-has-question-mark", {"injection": {"exclude_paths": ["/b?page=2"]}}),
        ("allowed-origin-has-path", {"origin": {"base_url": SITE, "allowed_origins": ["https://a.test/v1"]}}),
        ("mcp-without-tools", {"mcp": {"enabled": True}}),
        ("document-not-served", DOCUMENTS | {"features": {"manifest": False}}),
        ("ard-unusable", DOCUMENTS | {"features": {"ai_catalog": True}, "ai_catalog": {"path": "/ard", "aliases": []}}),
        ("sitemap-without-query", tool({"type": "sitemap_filter", "sitemap_url": "/map.xml"})),
        ("input-unused", tool(inputs={"q": TEXT})),
        ("input-not-optional", tool(api("/api?q={{q}}"), {"q": TEXT})),
        ("cache-without-effect", tool(api(method="POST"), cache={"max_age": 5})),
        ("projection-mismatch", tool(api(project={"type": "array"}))),
        ("description-too-long", tool(description="word " * 101)),
        ("param-description-too-long", tool(api(method="POST"), {"q": TEXT | {"description": "d " * 80}})),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)  # fmt: skip
def test_advice_on_tools_and_settings_leaves_no_finding(publisher, code, tables):
    publisher.save(RULE, **{"origin": {"base_url": SITE}} | tables)
    [(finding, mend)] = advice_in(publisher.look(form()))
    publisher.apply(mend)
    assert (finding.code, advice_in(publisher.look(form()))) == (code, [])


def test_a_query_in_a_path_moves_to_its_own_key(publisher):
    publisher.save(RULE | {"paths": ["/index.php?page=contact"]})
    [mend] = [each.change for each in advice_in(publisher.look(form()))]
    moved = {"paths": ["/index.php"], "query": {"page": "contact"}}
    assert tomli.loads(mend.toml) == {"forms": [RULE | moved]}


def test_a_form_that_is_named_and_not_described_gets_a_rule(publisher):
    publisher.save()
    body = "<h2>Call back</h2>" + form(tag="toolname=call")
    publisher.apply(advice_in(publisher.look(body))[0].change)
    view = publisher.look(body)
    assert (view.cards[0].tool.name, advice_in(view)) == ("call", [])
    assert "Call back" in view.cards[0].tool.description


def test_rules_lost_to_inheritance_are_included(publisher):
    publisher.file.with_name("base.toml").write_text(tomli_w.dumps({"forms": [RULE]}))
    publisher.save(RULE | {"name": "other", "selector": "#other"}, inherits="base.toml")
    publisher.apply(advice_in(publisher.look(form()))[0].change)
    assert publisher.look(form()).cards[0].tool.name == "tool"


def test_a_rule_for_every_page_is_no_warning_where_its_form_is_not(publisher):
    publisher.save(RULE | {"selector": "#contact"})
    view = publisher.look(SEARCH, write=CONTACT)
    assert (advice_in(view), view.cards[0].offer.mend) == ([], None)


def test_a_new_rule_makes_the_form_a_tool_with_no_finding(publisher):
    publisher.file.write_text("")
    [card] = publisher.look(CONTACT).cards
    assert (card.heading, card.fields, card.button) == ("Write to us", "Email, Message", "Send")
    publisher.apply(card.offer.new_rule)
    view = publisher.look(CONTACT)
    assert list(view.cards[0].tool.input_schema["properties"]) == ["email", "message"]
    assert advice_in(view) == []


@pytest.mark.parametrize(
    "keys",
    [
        {"selector": "form#contcat"},
        {"selector": "#gone", "name": "contact", "paths": ["/a"]},
        {"selector": "#contact", "paths": ["/write"]},
    ],
)
def test_a_rule_that_misses_its_form_is_mended_and_not_doubled(publisher, keys):
    publisher.save(RULE | keys)
    search, contact = publisher.look(SEARCH + CONTACT, write=CONTACT).cards
    assert search.offer.mend is None
    publisher.apply(contact.offer.mend)
    view = publisher.look(SEARCH + CONTACT, write=CONTACT)
    assert (view.cards[1].words.description, advice_in(view)) == ("Does it.", [])


@pytest.mark.parametrize(
    ("typed", "target", "other_host"),
    [
        ("contact", "/contact", ""),
        (" /a b?x=1#form ", "/a%20b?x=1#form", ""),
        ("index.php/Fern", "/index.php/Fern", ""),
        ("site.test", "/", ""),
        ("WWW.site.test/contact?x", "/contact?x", ""),
        ("https://site.test//a", "/a", ""),
        ("site-test.localhost:8080/a", "/a", ""),
        ("127.0.0.1:8000/a", "/a", ""),
        ("other.test/a", "/a", "other.test"),
        ("//other.test/a", "/a", "other.test"),
    ],
)
def test_what_is_typed_as_the_page(typed, target, other_host):
    assert target_in(typed, {"site.test"}) == (target, other_host)


@given(st.lists(st.sampled_from([*"/\\@:.?#\t a", "http:", "a.test", "%2F", "é"])).map("".join))
def test_nothing_typed_leads_to_another_host(typed):
    assert re.fullmatch(r"/([^/\\\s]\S*)?", target_in(typed, set())[0])
