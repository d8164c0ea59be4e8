"""What the proxy's log says of the calls that Chromium made."""

import json
import re

import pytest

from tests.browser.pages import ADDRESS, EMAIL, POST, RULE, form, on_submit, reply, show
from tests.support.page_table import document

RULES = f"""
{RULE}
paths = ["/"]
autosubmit = true
timeout = 2
next = ".next"
results = [{{ outcome = "success", text = "*Received*" }}, {{ outcome = "pending", text = "*Held*" }}]

[[forms]]
name = "note"
description = "A draft."
selector = "#f"
paths = ["/draft"]
mode = "draft"
params = [{{ name = "email", description = "An address." }}]

[[forms]]
name = "review"
description = "The person sends it."
selector = "#f"
paths = ["/review"]
"""
IN_PLACE = form() + on_submit(POST + "document.body.append(await reply.text())")


@pytest.fixture
def counted(site, agent):
    """Gives the calls since the test began, once a last call has been counted after them."""
    start = len(site.proxy.log)

    def calls():
        return re.findall(r"INFO call site=webmcp tool=(\w+) outcome=(\w+)", site.proxy.log[start:])

    def all_of_them(at_least=1):
        agent.wait_until(lambda: len(calls()) >= at_least)
        show(site, agent, form(), "note", "/draft")
        assert agent.ask("note", email=ADDRESS)["filled"] == ["email"]
        agent.wait_until(lambda: ("note", "drafted") in calls())
        assert calls()[-1] == ("note", "drafted")
        return calls()[:-1]

    return all_of_them


@pytest.mark.parametrize(
    ("page", "post", "outcome"),
    [
        (IN_PLACE, reply("Received"), "success"),
        (IN_PLACE, reply("No", 422), "error"),
        (IN_PLACE, reply("Down", 500), "unknown"),
        (form(), document("<p>Held"), "pending"),
        (form(), document("<p>Danke"), "sent"),
        (form(button="<button class=next>On</button>"), document(form("<input name=area>")), "continue"),
    ],
    ids=["success", "error", "unknown", "pending, next page", "sent, next page", "continue, next page"],
)  # fmt: skip
def test_a_call_is_counted_once(site, agent, counted, page, post, outcome):
    show(site, agent, page, post=post)
    assert agent.ask("t", email=ADDRESS)["outcome"] == outcome
    if "form_result" in agent.tools():
        agent.call("form_result", {})
    assert counted() == [("t", outcome)]


def test_a_filled_form_is_counted_and_then_what_came_of_it(site, agent, counted):
    show(site, agent, form(), "review", "/review")
    for address in ("typo@example.test", ADDRESS):
        agent.start_waiting("review", email=address)
    agent.page.click("#go")
    agent.page.wait_for_url("**/post")
    agent.wait_until(lambda: "form_result" in agent.every_tool())
    assert agent.form_result()["outcome"] == "sent"
    show(site, agent, form(), "review", "/review")
    assert agent.ask("review", email=ADDRESS)["outcome"] == "repeated"
    assert counted(3) == [("review", each) for each in ("waiting", "sent", "repeated")]


def test_a_persons_submission_is_not_counted(site, agent, counted):
    for page in (IN_PLACE, form()):
        show(site, agent, page, post=reply("Received"))
        agent.page.fill("#email", ADDRESS)
        agent.page.click("#go")
        agent.page.wait_for_selector("text=Received")
    assert counted(at_least=0) == []


@pytest.mark.parametrize("is_debugged", [False, True])
def test_a_report_holds_nothing_else_and_its_failure_does_not_touch_the_call(
    site, agent, is_debugged
):
    reports = []
    agent.page.context.add_cookies([{"name": "session", "value": "secret", "url": site.url}])
    agent.page.route(
        "**/_webmcp/calls", lambda route: reports.append(route.request) or route.abort()
    )
    show(site, agent, IN_PLACE.replace(EMAIL, EMAIL + "<p>Private text"), post=reply("Received"))
    if is_debugged:
        agent.page.evaluate("sessionStorage['webmcp:debug'] = '1'")
    agent.page.evaluate(
        "document.addEventListener('webmcp:call', (event) => self.told = event.detail)"
    )
    assert agent.ask("t", email=ADDRESS)["outcome"] == "success"
    [report] = agent.wait_until(lambda: reports)
    expected = {"tool": "t", "outcome": "success"}
    told = agent.page.evaluate("told")
    assert bool(told.pop("recording", None)) == is_debugged
    assert json.loads(report.post_data) == told == expected
    assert not any(report.all_headers().get(name) for name in ("cookie", "referer"))
