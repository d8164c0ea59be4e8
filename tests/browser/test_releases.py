"""Pages in caches outlive the config and the release that stamped them."""

import base64
import hashlib
import re
import time

import httpx
import pytest

from tests.browser.pages import RULE, form, reply, script
from tests.support.page_table import document
from webmcp_proxy.browser.script import FORWARDER, of_release_0_2, spare_loader

RULES = RULE
# The tag of 0.2.0 lists the hash of its own loader, and then this one.
SPARE_OF_0_2 = "sha384-C+cGuBgn3JsG+jRnh2/by3QC5klM6D1zowSJQcfdx0543RPVKV0bYFweZTzXcDir"
STRICT = {
    "Integrity-Policy": "blocked-destinations=(script)",
    "Content-Security-Policy": "script-src 'nonce-n0' 'strict-dynamic'; require-trusted-types-for 'script'; trusted-types 'none'",
}


def integrity_of(body):
    return "sha384-" + base64.b64encode(hashlib.sha384(body).digest()).decode()


def registers_its_tool(agent):
    return agent.wait_until(lambda: agent.tools().get("t", {}).get("title"))


def violations_in(page):
    page.add_init_script(
        "window.violations = []; new ReportingObserver((reports) => violations.push(...reports.map((r) => r.type)), { types: ['csp-violation', 'integrity-violation'] }).observe()"
    )
    return lambda: page.evaluate("new Promise((done) => setTimeout(() => done(violations), 50))")


def test_the_files_whose_hashes_cached_pages_name_never_change():
    assert integrity_of(of_release_0_2("loader")) == SPARE_OF_0_2
    assert hashlib.sha256(spare_loader() + FORWARDER).hexdigest()[:16] == "79704f6adcc4f0f9"


def test_a_page_that_0_2_stamped_gets_this_script(site, agent):
    tag = f'<script defer src="/_webmcp/loader.0123456789abcdef.js" integrity="{SPARE_OF_0_2}"></script>'
    site.pages["/"] = document(form() + tag)
    agent.page.route("**/loader.v2-*", lambda route: route.abort())
    agent.page.goto(site.url)
    assert registers_its_tool(agent)


def test_a_cached_script_of_0_2_gets_the_code_for_its_calls(site):
    code = httpx.get(f"{site.url}/_webmcp/calls.c924878d4f34fb34.0123456789abcdef.js").text
    assert re.findall(r'from"([^"]+)"', code) == ["./bootstrap.0123456789abcdef.js"]


@pytest.mark.parametrize(
    ("file", "served"),
    [(r"/loader\.", of_release_0_2("loader")), (r"/bootstrap\.\w{16}", FORWARDER)],
    ids=["loader", "script"],
)
def test_our_page_accepts_what_a_replica_of_0_2_serves(site, agent, file, served):
    site.pages["/"] = document(form())
    agent.page.route(
        re.compile(file), lambda route: route.fulfill(body=served, content_type="text/javascript")
    )
    agent.page.goto(site.url)
    assert registers_its_tool(agent)


@pytest.mark.parametrize("is_stale", [False, True])
def test_strict_policies_see_no_violation(site, agent, is_stale):
    policies = (
        {"Content-Security-Policy": STRICT["Content-Security-Policy"]} if is_stale else STRICT
    )
    site.pages["/"] = reply(document(form()), **policies)
    if is_stale:
        spare = {"body": spare_loader(), "content_type": "text/javascript"}
        agent.page.route("**/loader.*", lambda route: route.fulfill(**spare))
    violations = violations_in(agent.page)
    agent.page.goto(site.url)
    assert registers_its_tool(agent)
    assert agent.result(agent.start("t", {"email": "no address"}))
    assert violations() == []


def test_a_script_that_was_changed_on_its_way_does_not_run(site, agent):
    site.pages["/"] = document(form())
    changed = {"body": "window.hasRun = true", "content_type": "text/javascript"}
    agent.page.route("**/bootstrap.*", lambda route: route.fulfill(**changed))
    with agent.page.expect_console_message(lambda message: "integrity" in message.text):
        agent.page.goto(site.url)
    assert (
        agent.page.evaluate("new Promise((done) => setTimeout(() => done(window.hasRun), 100))")
        is None
    )


def test_the_tools_are_there_when_the_page_has_loaded(site, agent):
    def slowly(route):
        time.sleep(0.3)
        route.continue_()

    listing = script("onload = () => { window.listed = document.modelContext.getTools() }")
    site.pages["/"] = document(form() + listing)
    agent.page.route("**/bootstrap.*", slowly)
    agent.page.goto(site.url)
    assert agent.page.evaluate("listed.then((tools) => tools.some(({ title }) => title))")


def test_trusted_types_that_a_front_server_adds_cost_no_tool(site, agent):
    site.pages["/"] = document(form())
    agent.page.route(
        site.url + "/",
        lambda route: route.fulfill(
            response=route.fetch(),
            headers={
                "content-type": "text/html",
                "content-security-policy": "require-trusted-types-for 'script'",
            },
        ),
    )
    agent.page.goto(site.url)
    assert registers_its_tool(agent)
