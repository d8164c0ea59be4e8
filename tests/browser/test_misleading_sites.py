"""Ordinary habits of sites that could lead to a false outcome, a second send, or stored input."""

from tests.browser.pages import ADDRESS, EMAIL, RULE, form, on_submit, reply, script, show
from tests.support.page_table import document

RULES = f"""{RULE}
paths = ["/"]
autosubmit = true
{RULE}
paths = ["/person"]
"""
JSON = "application/json"


def test_a_check_on_blur_is_no_send(site, agent):
    consent = "<label><input type=checkbox name=terms required> I accept the terms</label>"
    check = script("email.onblur = () => fetch('/check', {method: 'POST', body: email.value})")
    show(
        site,
        agent,
        form(EMAIL + consent) + check,
        path="/person",
        check=reply('{"success": true}', type=JSON),
    )
    agent.start_waiting("t", email=ADDRESS)
    agent.page.click("#email")
    agent.page.wait_for_timeout(2500)
    agent.page.click("#go", delay=80)
    answer = agent.form_result()
    assert site.posted("/post") == []
    assert answer["outcome"] == "waiting"


def test_a_check_after_a_declined_question_is_no_send(site, agent):
    code = "f.onsubmit = () => confirm('Send?'); email.onchange = () => fetch('/check', {method: 'POST', body: email.value})"
    show(
        site,
        agent,
        form() + script(code),
        path="/person",
        check=reply('{"success": true}', type=JSON),
    )
    agent.start_waiting("t", email=ADDRESS)
    agent.page.wait_for_timeout(2000)
    agent.page.click("#go")
    assert agent.form_result()["outcome"] == "waiting"
    agent.page.fill("#email", "other@example.test")
    agent.page.keyboard.press("Tab")
    agent.page.wait_for_timeout(300)
    assert agent.form_result()["outcome"] == "waiting"


def test_a_redirect_with_a_query_does_not_hide_a_repeat(site, agent):
    writes = []

    def page(request, wire):
        if request.method == "POST":
            writes.append(request.body)
            return reply(status=303, location="/?sent=1")(request, wire)
        flash = "<p class=success>Thank you.</p>" * ("sent" in request.target)
        return reply(document(flash + form(tag="method=post")))(request, wire)

    show(site, agent, form(tag="method=post"))
    site.pages["/"] = page
    assert agent.ask("t", email=ADDRESS)["outcome"] == "sent"
    assert agent.ask("t", email=ADDRESS)["outcome"] == "repeated"
    assert len(writes) == 1


def test_an_old_error_in_the_address_is_no_refusal(site, agent):
    def page(request, wire):
        flash = "<p class=success>Thank you, your message has been sent.</p>" * (
            request.method == "POST"
        )
        if request.method == "POST" and b"taken" in request.body:
            return reply(status=303, location="/?error=1")(request, wire)
        return reply(document(flash + form(tag="method=post")))(request, wire)

    show(site, agent, form(tag="method=post"))
    site.pages["/"] = page
    assert agent.ask("t", email="taken@example.test")["outcome"] == "error"
    answer = agent.ask("t", email=ADDRESS)
    assert answer["outcome"] == "sent"


def test_the_input_is_not_stored(site, agent):
    show(site, agent, form(), post=document(f"<p>Thank you. We will write to {ADDRESS}."))
    assert ADDRESS in agent.ask("t", email=ADDRESS)["message"]
    stored = agent.page.evaluate("({...sessionStorage})")
    assert [key for key, text in stored.items() if ADDRESS in text] == []


def test_a_reload_that_brings_the_old_values_back_ends_waiting(site, agent):
    show(site, agent, form(EMAIL.replace("id=email", "value=old@example.test")), path="/person")
    agent.start_waiting("t", email=ADDRESS)
    agent.page.reload()
    assert agent.page.input_value("[name=email]") == "old@example.test"
    assert agent.form_result()["outcome"] == "unknown"


def test_the_pages_own_refusal_is_no_write(site, agent):
    show(
        site,
        agent,
        form() + on_submit("event.respondWith(Promise.resolve({success: false, message: 'Busy'}))"),
    )
    agent.call("t", {"email": ADDRESS})
    assert agent.call("t", {"email": ADDRESS})["output"] == {"success": False, "message": "Busy"}


def test_a_redirect_to_a_login_by_email_is_no_acceptance(site, agent):
    login = document(
        "<h1>Sign in</h1><form><label>Username <input name=user autocomplete=username></label><button>Continue</button></form>"
    )
    show(site, agent, form(), post=reply(status=303, location="/login?next=/post"), login=login)
    answer = agent.ask("t", email=ADDRESS)
    assert answer["outcome"] == "unknown"


def test_a_button_outside_the_form_that_sends_by_get_and_locks_it(site, agent):
    send = "await fetch('/book?e=' + email.value); email.disabled = true; f.append('Kia ora')"
    bar = (
        f"""<footer><button id=bar onclick="(async () => {{ {send} }})()">Book</button></footer>"""
    )
    show(site, agent, form() + bar, path="/person", book="ok")
    agent.start_waiting("t", email=ADDRESS)
    agent.page.click("#bar")
    answer = agent.form_result()
    assert (answer["outcome"], answer["message"]) == ("sent", "Kia ora")


def test_a_form_that_comes_back_at_a_login_address_is_judged(site, agent):
    page = form(tag="method=post action=/login")
    show(site, agent, page, login=document("<p class=success>Link sent.</p>" + page))
    assert agent.ask("t", email=ADDRESS)["outcome"] == "sent"


def test_a_refusal_that_shows_the_input_in_another_form(site, agent):
    other = (
        "<p class=error>Kao.</p><form id=full><textarea name=text>My long reply</textarea></form>"
    )
    show(site, agent, form("<textarea name=text></textarea>"), post=document(other))
    assert agent.ask("t", text="My long reply")["outcome"] == "error"
