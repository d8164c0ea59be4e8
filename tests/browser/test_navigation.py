"""Writes that lead to another page, and forms of several steps."""

import re
from urllib.parse import parse_qsl

import pytest

from tests.browser.pages import ADDRESS, EMAIL, POST, RULE, form, on_submit, reply, script, show
from tests.support.page_table import document

RULES = f"""
[injection]
exclude_paths = ["/beyond"]
{RULE}
paths = ["/"]
autosubmit = true
timeout = 1

[[forms]]
name = "steps"
description = "Only the last step needs the person."
selector = "#f"
paths = ["/steps"]
next = ".next"
results = [{{ outcome = "pending", text = "WE WILL*call" }}]
"""
MENU = "<nav><a href=/>Home</a> {}</nav><p>Always here."


def go(site, agent, **pages):
    show(site, agent, MENU.format("") + form(), **pages)
    return agent.start("t", {"email": ADDRESS})


def test_the_next_page_gives_the_answer(site, agent):
    thanks = document(MENU.format("New entry") + "<main><h1>Danke</h1><p hidden>Fehler</main>")
    call = go(site, agent, post=reply(status=303, location="/done"), done=thanks)
    first = agent.answer(call)["output"]
    assert (first["outcome"], "form_result" in first["message"]) == ("loading", True)
    expected = {"outcome": "sent", "message": "Danke", "url": f"{site.url}/done", "untrusted": True}
    assert agent.result(call) == {"tool": "t", **expected}
    assert agent.every_tool()["form_result"]["annotations"]["readOnlyHint"]

    agent.page.reload()
    agent.page.wait_for_load_state("networkidle")
    assert agent.form_result() == {"tool": "t", **expected}
    show(site, agent, form())
    assert "Not sent, as it repeats" in agent.ask("t", email=ADDRESS)["message"]
    assert site.posted("/post") == [{"email": ADDRESS}]


@pytest.mark.parametrize(
    ("post", "outcome"),
    [
        (document(form(f"<div><ul class=errorlist><li>Vergeben</ul>{EMAIL}</div>")), "error"),
        ("Vergeben", "sent"),
        (reply("<h1>Vergeben</h1>", 500), "unknown"),
        (reply(document("<p>Vergeben"), 409), "error"),
        (document("<p class=error>Vergeben, leider</p><a href=/>Los</a>"), "unknown"),
        (document("<h1>Danke, nichts ist Vergeben</h1><p class=spam-hint>Siehe Spam"), "sent"),
        ("<!doctype html><body id=error-page><p>Vergeben", "unknown"),
        (reply(document("<p>Vergeben"), 500), "unknown"),
        (document("<p>Vergeben<form><input type=password></form>"), "unknown"),
        (document("<p id=late></p>" + script("setTimeout(() => late.append('Vergeben'), 500)")), "sent"),
    ],
    ids=["marks", "bare", "bare 500", "409", "only an error", "a hint", "error page", "500", "login", "written by script"],
)  # fmt: skip
def test_what_the_next_page_comes_to(site, agent, post, outcome):
    answer = agent.result(go(site, agent, post=post))
    assert (answer["outcome"], "Vergeben" in answer["message"]) == (outcome, True)


@pytest.mark.parametrize(
    ("query", "outcome"), [("refused=1", "error"), ("status=failed", "error"), ("error=0", "sent")]
)
def test_an_address_that_says_the_form_was_refused(site, agent, query, outcome):
    again = document(form() + "<p role=alert>Vergeben")
    call = go(site, agent, post=reply(status=303, location=f"/again?{query}"), again=again)
    assert agent.result(call)["outcome"] == outcome


def test_a_missing_page_after_another_sites_redirect_is_no_refusal(site, agent):
    page = form(tag=f"method=post action={site.origin.url}/post")
    show(
        site,
        agent,
        page,
        post=reply(status=303, location=f"{site.url}/gone"),
        gone=reply(document("No"), 404),
    )
    agent.start("t", {"email": ADDRESS})
    agent.page.wait_for_url("**/gone")
    assert agent.form_result()["outcome"] == "unknown"


def test_another_button_that_brings_the_form_back_is_no_sending(site, agent):
    buttons = "<button id=find>Choose street</button><button id=go>Send</button>"
    page = form("<input name=zip value=12345>", button=buttons)
    show(site, agent, page, "steps", "/steps", post=document(page + "<p>Pick a street."))
    call = agent.start_waiting("steps", zip="12345")
    agent.page.click("#find")
    assert agent.result(call)["outcome"] == "unknown"


@pytest.mark.parametrize(
    ("tag", "button"),
    [
        ("method=post", ""),
        ("method=post enctype=multipart/form-data", ""),
        ("method=post accept-charset=iso-8859-1", ""),
        ("", "formmethod=post formenctype=multipart/form-data"),
        ("method=post", "formmethod=get"),
        ("method=post rel=noreferrer", ""),
        ("method=post", "onclick=this.form.submit()"),
    ],
)
def test_the_request_is_the_one_that_a_persons_click_makes(site, agent, tag, button):
    fields = "<textarea name=text></textarea><input type=hidden name=_charset_><input type=file name=none>"
    page = form(
        fields, f"action=/post {tag}", f"<button id=go name=op value=1 {button}>Send</button>"
    )
    extra = script(
        "document.addEventListener('formdata', (event) => event.formData.append('more', 1))"
    )
    extra += script(
        "const {submit} = f; HTMLFormElement.prototype.submit = function () { this.append(Object.assign(document.createElement('input'), {name: 'token'})); submit.call(this) }"
    )
    extra += script("f.onsubmit = () => { setTimeout(() => f.reset()) }")
    show(site, agent, page + extra)
    agent.ask("t", text="é\nb")
    show(site, agent, page + extra)
    agent.page.fill("textarea", "é\nb")
    agent.page.click("#go")
    agent.page.wait_for_url("**/post*")
    ours, theirs = (
        (
            each.method,
            each.target,
            "referer" in str(each.headers).lower(),
            re.sub(rb"Boundary\w+", b"", each.body),
        )
        for each in site.requests_to("/post")
    )
    assert ours == theirs


def test_a_later_page_is_not_taken_for_the_answer(site, agent):
    call = go(site, agent, post=reply(status=303, location="/beyond"), beyond=document("Thanks"))
    assert agent.answer(call)["output"]["outcome"] == "loading"
    agent.page.wait_for_url("**/beyond")
    show(site, agent, form())
    assert agent.form_result()["outcome"] == "unknown"
    assert agent.ask("t", email=ADDRESS)["earlier"] == "unknown"
    assert len(site.posted("/post")) == 1


def test_a_page_that_stays_after_all_says_unknown(site, agent):
    go(site, agent, post=reply(status=204))
    assert agent.form_result()["outcome"] == "unknown"


BY_XHR = "const x = new XMLHttpRequest(); x.open('POST', '/post'); x.send(email.value); x.onload = () => "


@pytest.mark.parametrize(
    ("send", "status", "outcome"),
    [(POST, 200, "sent"), (BY_XHR, 200, "sent"), (POST, 500, "unknown")],
)
def test_a_page_that_sends_by_script_and_then_moves_on(site, agent, send, status, outcome):
    page = form() + on_submit(send + "location.href = '/done'")
    show(site, agent, page, post=reply(status=status), done=document("<p>Danke"))
    assert agent.ask("t", email=ADDRESS)["outcome"] == outcome


def test_a_wizard_on_the_server(site, agent):
    back = "<button name=goto value=0 formnovalidate>Zurück</button>"
    last = form(
        "<input name=area type=number required>", "method=post", back + "<button id=go>OK</button>"
    )

    def steps(request, wire):
        sent = dict(parse_qsl(request.body.decode()))
        first = form(tag="method=post", button="<button class=next>OK</button>")
        page = "<p>We will give you a call." if "area" in sent else last if sent else first
        return reply(document(page))(request, wire)

    site.pages["/steps"] = steps
    agent.visit(f"{site.url}/steps")
    agent.wait_until(lambda: agent.tools().get("steps", {}).get("title"))
    answer = agent.ask("steps", email=ADDRESS)
    assert (answer["outcome"], answer["parameters"]) == ("continue", {"area": "required; number"})
    assert agent.tools()["steps"]["inputSchema"]["required"] == ["area"]
    call = agent.start_waiting("steps", area=40)
    assert len(site.requests_to("/steps")) == 2
    agent.page.click("[data-webmcp-submit]")
    answer = agent.result(call)
    assert (answer["outcome"], answer["message"]) == ("pending", "We will give you a call.")
    assert site.posted("/steps")[1:] == [{"email": ADDRESS}, {"area": "40"}]


def test_a_wizards_last_step_is_not_sent_twice(site, agent):
    step = "if (two.hidden) return [one.hidden, two.hidden] = [true, false];"
    fields = f"<div id=one>{EMAIL}</div><div id=two hidden><input name=area></div>"
    show(site, agent, form(fields) + on_submit(step + POST + "f.append('Danke')"))
    assert agent.ask("t", email=ADDRESS)["outcome"] == "continue"
    agent.wait_until(lambda: "area" in str(agent.tools()))
    assert agent.ask("t", area="40")["message"] == "Danke"
    assert agent.ask("t", area="40")["message"].startswith("Not sent, as it repeats")
    assert site.posted("/post") == [{"email": ADDRESS, "area": "40"}]


def test_the_person_is_not_left_with_a_button_that_our_value_disabled(site, agent):
    check = "email.oninput = () => { go.disabled = email.ariaInvalid = true; email.insertAdjacentHTML('afterend', '<b class=error>No</b>') }"
    show(site, agent, form() + script(check), "steps", "/steps")
    assert agent.ask("steps", email=ADDRESS)["fields"] == {"email": "No"}


def test_steps_within_one_page(site, agent):
    one = f"<div id=one>{EMAIL}<button type=button class=next onclick='one.hidden = true; two.hidden = false'>On</button></div>"
    two = "<div id=two hidden><input name=area><button id=go>Send</button></div>"
    show(site, agent, form(one + two, button=""), "steps", "/steps")
    assert agent.ask("steps", email=ADDRESS)["outcome"] == "continue"
    agent.wait_until(lambda: "area" in agent.tools()["steps"]["inputSchema"]["properties"])
    call = agent.start_waiting("steps", area="40")
    agent.page.click("#go")
    assert agent.result(call)["outcome"] == "sent"
    assert site.posted("/post") == [{"email": ADDRESS, "area": "40"}]


def test_a_page_that_goes_on_before_our_script_has_run(site, agent):
    # The page gets no script, so that ours cannot win the race.
    page = document("<script>location.replace('/thanks')</script>")
    onward = reply(page, **{"cache-control": "no-transform"})
    show(site, agent, form(), post=onward, thanks=document("<p>Kia ora"))
    answer = agent.ask("t", email=ADDRESS)
    assert (answer["outcome"], answer["message"]) == ("sent", "Kia ora")
