"""Logic that exists in Python and in the browser script must come out the same."""

import json

import pytest
import tomli_w
import turbohtml

from tests.support.judgement_cases import judgement_cases
from tests.support.page_table import document
from tests.support.result_cases import ORIGIN, TARGET, result_cases
from tests.support.rules import config_of, rule
from webmcp_proxy import stamp
from webmcp_proxy.browser.settings import result_settings
from webmcp_proxy.config.results import Result

PARAMS = [
    "> [name=a]",
    "[name=r]",
    {"name": "h", "description": "x", "allow_hidden": True},
    "input",
]
DYNAMIC = [
    rule("first", ".x", PARAMS, autosubmit=True, dynamic=True, paths=["/app"]),
    rule("second", "form", ["fieldset", "[name=r]"], dynamic=True, paths=["/app"]),
]
RULES = tomli_w.dumps({"forms": DYNAMIC})
RADIOS = "<input type=radio name=r><input type=radio name=r>"
TOOL_ATTRIBUTES = ("toolname", "tooldescription", "toolautosubmit", "toolparamdescription")


def load(tab, page):
    tab.unroute_all()
    tab.route("**/*", lambda route: route.fulfill(body=page, content_type="text/html"))
    tab.goto(ORIGIN + TARGET)


@result_cases()
def test_the_browser_reads_the_shared_cases(internals, result, page, answer):
    load(internals, page)
    read = internals.evaluate(
        """(result) => {
        const matches = result.selector && ours.shown(result.selector);
        const holds = ours.mayHold(result, { method: "GET" }, location.href);
        if (!holds || (matches && !matches[0])) return null;
        return ours.answerOf("t", result.outcome, ours.readResult(result, document, matches)) }""",
        json.loads(json.dumps(result_settings(Result(**result)))),
    )
    assert read == answer


@judgement_cases("visibility")
def test_visibility(internals, page, verdict):
    internals.set_content(page)
    judge = "ours.isUsable(it) ? 'seen' : ours.isShown(it) ? 'out of view' : 'hidden'"
    assert internals.evaluate(judge) == verdict


@judgement_cases("text")
def test_visible_text(internals, page, verdict):
    internals.set_content(page)
    assert internals.evaluate("ours.textOf(it)") == verdict


@judgement_cases("search")
def test_what_is_a_search(internals, page, verdict):
    internals.set_content(page)
    assert internals.evaluate("ours.isRead(new ours.Form(it, {}))") == verdict


@pytest.mark.parametrize(
    "markup",
    [
        "<form></form><form class=x><input name=a><p><input name=a></p></form><form></form>",
        "<form class=x toolname=own><input toolparamdescription=''><input type=submit></form><form>",
        "<form class=x toolname=second><fieldset></fieldset></form><form class=x></form>",
        "<form class=x></form><form toolname=first tooldescription></form>",
        "<form class=x id=f><input type=hidden name=h><input type=hidden><input form=g></form><input form=f>",
        f"<fieldset><form class=x><fieldset><fieldset>{RADIOS}</fieldset></fieldset></form></fieldset>",
        f"<fieldset><form class=x>{RADIOS}</form></fieldset><form><fieldset>{RADIOS}</fieldset></form>",
        f"<form class=x><fieldset>{RADIOS}{RADIOS.replace('=r>', '=s>')}</fieldset></form>",
    ],
)
def test_a_form_built_by_script_is_stamped_as_on_the_server(site, agent, markup):
    def attributes(html):
        elements = turbohtml.parse(html).select("form, input, fieldset")
        return [[each.attrs.get(name) for name in TOOL_ATTRIBUTES] for each in elements]

    expected = attributes(stamp(markup.encode(), config_of(*DYNAMIC)).decode())
    assert expected != attributes(markup)
    site.pages["/app"] = document("")
    agent.visit(f"{site.url}/app")
    agent.page.evaluate("html => { document.body.innerHTML = html }", markup)
    agent.wait_until(lambda: attributes(agent.page.inner_html("body")) != attributes(markup))
    assert attributes(agent.page.inner_html("body")) == expected


def test_a_dynamic_tool_follows_rebuilds_and_navigation(site, agent):
    site.pages["/app"] = document("<form class=x id=old></form>")
    agent.visit(f"{site.url}/app", "first")
    for action, expected in [
        (
            "old.after(Object.assign(document.createElement('form'), {className: 'x'}))",
            {"first", "second"},
        ),
        ("old.remove()", {"second"}),
        ("document.body.innerHTML = '<form class=x></form>'", {"first"}),
        ("history.pushState(0, '', '/other')", set()),
        ("history.back()", {"first"}),
    ]:
        agent.page.evaluate(action)
        agent.wait_until(lambda expected=expected: set(agent.tools()) - {"site_forms"} == expected)
