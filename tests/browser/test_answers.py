"""What a three-line rule tells the agent of a write that stays in its page."""

import pytest

from tests.browser.pages import ADDRESS, EMAIL, POST, RULE, form, on_submit, reply, script, show

RULES = RULE + "autosubmit = true\ntimeout = 3\n"
AROUND = "<nav><a href=/a>Home</a></nav><main><h1>Contact</h1><div>{}<div id=out></div><p id=faded style=opacity:0>Merci.</p></div></main><aside id=side></aside>"
SAYS = "out.innerHTML = '{}';".format


@pytest.fixture
def ask(site, agent):
    def load_and_call(code, fields=EMAIL, **pages):
        show(site, agent, AROUND.format(form(fields)) + on_submit(code), **pages)
        return agent.ask("t", email=ADDRESS)

    return load_and_call


@pytest.mark.parametrize(
    "after",
    [
        SAYS("<p role=alert>Merci.</p>"),
        "f.outerHTML = '<p>Merci.</p>'",
        "document.body.insertAdjacentHTML('beforeend', '<div class=toast>Merci.</div>')",
        "alert('Merci.')",
        SAYS("Merci.<iframe hidden src=/pixel></iframe>"),
        "faded.style.opacity = 1",
        "out.attachShadow({ mode: 'open' }).innerHTML = '<p>Merci.'",
        "setTimeout(() => out.textContent = 'Merci.', 400)",
        SAYS("<p>Merci.<p hidden class=error>Failed<p class=error style=position:absolute;left:-9999px>Failed"),
        SAYS("Merci.") + "side.innerHTML = '<p class=error>The chat is down.</p>'",
        SAYS("Merci.") + "f.reset(); email.ariaInvalid = true; email.insertAdjacentHTML('afterend', '<b class=error>Required</b>')",
        SAYS("Merci.") + "f.className = 'ng-invalid'; setInterval(() => side.textContent = 'At ' + Date.now(), 20)",
    ],
    ids=["alert role", "replaced", "toast", "alert()", "tracking frame", "faded", "shadow", "late", "hidden error", "other error", "reset", "busy"],
)  # fmt: skip
def test_a_write_that_went_through_is_sent_in_the_sites_words(ask, site, after):
    assert ask(POST + after) == {
        "tool": "t",
        "outcome": "sent",
        "message": "Merci.",
        "untrusted": True,
    }
    assert site.posted("/post") == [{"email": ADDRESS}]


FILLER = "<p>Some <b>text</b>." * 3000
FAR_AWAY = """<style>.later { display: none } body:has(.done) .later { display: block }</style>
<section><div><p class=later>Merci.</div><div id=old><p>Wait.</div><div><span id=host></span></div></section>
<script>host.attachShadow({ mode: 'open' }).innerHTML = '<div><p>Wait.'</script>"""


@pytest.mark.parametrize(
    "after",
    [
        "old.firstChild.firstChild.data = 'Merci.'",
        "f.className = 'done'",
        "host.shadowRoot.querySelector('p').textContent = 'Merci.'",
    ],
    ids=["text", "a style alone", "shadow tree"],
)
def test_news_is_found_far_from_the_form_on_a_long_page(site, agent, after):
    show(site, agent, f"<main>{form()}</main>{FILLER}{FAR_AWAY}{on_submit(POST + after)}")
    assert agent.ask("t", email=ADDRESS)["message"] == "Merci."


def test_a_form_that_wraps_a_long_page_is_refused_by_its_fields_tip(site, agent):
    field = f"<div>{EMAIL}<div id=tip class=error style=opacity:0><p>Déjà pris</div></div>"
    show(
        site,
        agent,
        form(field + FILLER) + on_submit(POST + "tip.style.opacity = 1; f.append('Oh')"),
    )
    assert agent.ask("t", email=ADDRESS)["fields"] == {"email": "Déjà pris"}


def test_a_hint_that_is_always_red_is_no_refusal(ask):
    hints = "<span class=error>* required</span><p class=text-danger>We never share it."
    assert ask(POST + SAYS("Merci."), EMAIL + hints)["outcome"] == "sent"


@pytest.mark.parametrize(
    ("after", "fields"),
    [
        ("email.insertAdjacentHTML('afterend', '<span class=not-valid-tip>Déjà pris</span>')", {"email": "Déjà pris"}),
        (SAYS("<p id=why class=MuiAlert-colorError>Déjà pris") + "email.setAttribute('aria-describedby', 'why')", {"email": "Déjà pris"}),
        (SAYS("Déjà pris") + "email.ariaInvalid = true", {"email": "refused by the page"}),
        ("f.hidden = email.ariaInvalid = true; email.insertAdjacentHTML('afterend', '<b class=error>Déjà pris</b>'); setTimeout(() => f.hidden = false, 700)", {"email": "Déjà pris"}),
        ("f.className = 'failed'; f.append('Déjà pris')", None),
        ("document.body.insertAdjacentHTML('afterbegin', '<p class=alert-danger>Déjà pris</p>')", None),
    ],
    ids=["tip", "described", "invalid", "shown late", "form", "page"],
)  # fmt: skip
def test_error_marks_make_a_200_a_refusal(ask, after, fields):
    answer = ask(POST + after)
    assert (answer["outcome"], answer["isError"], answer["message"]) == ("error", True, "Déjà pris")
    assert answer.get("fields") == fields


@pytest.mark.parametrize(
    ("post", "outcome"),
    [
        (reply(status=422), "error"),
        (reply('{"errors": {"email": ["Déjà pris"]}}'), "error"),
        (reply('{"success": false}'), "error"),
        (reply('{"error": null, "message": "Déjà pris"}'), "unknown"),
        (reply('{"success": true}'), "sent"),
        (reply(status=503), "unknown"),
        (reply(status=303, location="/gone"), "unknown"),
        (lambda request, wire: False, "unknown"),
    ],
    ids=["422", "named", "flag", "not named", "yes", "503", "redirect to 404", "hang-up"],
)
def test_the_requests_own_answer_counts(ask, site, post, outcome):
    answer = ask(POST + SAYS("Déjà pris"), post=post)
    assert (answer["outcome"], "isError" in answer) == (outcome, outcome == "error")
    assert "Déjà pris" in answer["message"]
    assert len(site.posted("/post")) == 1


@pytest.mark.parametrize(
    "objection",
    ["alert('Not that one')", SAYS("<p class=error>Not that one"), SAYS("Not that one")],
    ids=["alert", "mark", "words"],
)
def test_a_refusal_with_no_request_can_be_corrected(ask, agent, site, objection):
    answer = ask(
        f"if (email.value == '{ADDRESS}') {{ {objection}; return }} {POST} {SAYS('Merci.')}"
    )
    assert (answer["outcome"], answer["message"]) == ("error", "Nothing was sent. Not that one")
    assert agent.ask("t", email="other@example.test")["outcome"] == "sent"
    assert site.posted("/post") == [{"email": "other@example.test"}]


@pytest.mark.parametrize(
    "send",
    [
        "navigator.sendBeacon('/post', new FormData(f))",
        "await early('/post', { method: 'POST', body: new FormData(f) })",
        "await fetch(new Request('/post', { method: 'POST', body: JSON.stringify(email.value) }))",
    ],
    ids=["beacon", "a fetch taken early", "Request"],
)
def test_a_form_that_left_by_another_way_is_never_called_unsent(site, agent, send):
    early = script("const early = fetch.bind(window)")
    show(site, agent, AROUND.format(form()) + early + on_submit(f"{send}; {SAYS('Merci.')}"))
    answer = agent.ask("t", email=ADDRESS)
    assert answer["outcome"] in ("sent", "unknown")
    assert "Merci." in answer["message"]


def test_a_form_that_a_timer_sends_is_not_called_unsent(site, agent):
    later = f"{SAYS('Checking')} setTimeout(async () => {{ {POST} {SAYS('Merci.')} }}, 2700)"
    show(site, agent, AROUND.format(form()) + on_submit(later))
    assert agent.ask("t", email=ADDRESS)["outcome"] != "error"


def test_a_page_that_asks_first_may_yet_send(site, agent):
    question = "<dialog open style=position:static>Sure? <button id=yes>Yes</button><button>No</button></dialog>"
    then = f"yes.onclick = async () => {{ {POST} {SAYS('Merci.')} }}"
    show(site, agent, AROUND.format(form()) + on_submit(SAYS(question) + then))
    call = agent.start_waiting("t", email=ADDRESS)
    agent.page.click("#yes")
    assert agent.result(call)["outcome"] == "sent"


def test_a_button_that_is_left_after_success_is_no_next_step(ask):
    assert (
        ask(POST + "f.innerHTML = '<p class=success>Merci.</p><button>Again</button>'")["outcome"]
        == "sent"
    )


def test_a_trackers_own_form_is_not_taken_for_ours(ask):
    tracker = SAYS(
        "<form id=px method=post action=/pixel target=sink></form><iframe name=sink hidden></iframe>"
    )
    assert ask(tracker + "px.submit();" + POST + "f.append('Merci.')")["outcome"] == "sent"


def test_analytics_alone_is_no_proof_of_sending(ask):
    assert (
        ask("fetch('/event', { method: 'POST', body: 'submit' })", event="ok")["outcome"]
        == "unknown"
    )


def test_a_short_value_tells_the_form_from_the_analytics(site, agent):
    send = "fetch('/event', { method: 'POST', body: 'n=2' }); await fetch('/cart', { method: 'POST', body: JSON.stringify({ n: 1 }) });"
    show(
        site,
        agent,
        AROUND.format(form("<input name=n>")) + on_submit(send + SAYS("Merci.")),
        cart="ok",
    )
    assert agent.ask("t", n="1")["outcome"] == "sent"


def test_a_second_request_that_is_refused_does_not_invite_a_resend(ask):
    both = "".join(f"{{ {POST.replace('/post', path)} }}" for path in ("/mail", "/crm"))
    assert ask(both, mail="ok", crm=reply(status=400))["outcome"] == "unknown"


@pytest.mark.parametrize(("kind", "outcome"), [("success", "sent"), ("error", "error")])
def test_a_message_that_is_left_as_it_was_counts_again(ask, agent, kind, outcome):
    first = ask(f"{POST} if (!out.textContent) {SAYS(f'<p class={kind}>Same words')}")
    assert (first["outcome"], first["message"]) == (outcome, "Same words")
    assert agent.ask("t", email="other@example.test") == first


def test_an_old_error_does_not_outweigh_new_words(site, agent):
    page = AROUND.format(form(EMAIL + "<p class=error>Old complaint</p>"))
    show(site, agent, page + on_submit(POST + SAYS("Merci.")))
    assert agent.ask("t", email=ADDRESS)["message"] == "Merci."


def test_the_same_write_is_sent_once_and_only_its_hash_is_kept(ask, agent, site):
    ask(POST + SAYS("Merci."))
    agent.page.reload()
    agent.wait_until(lambda: agent.tools().get("t", {}).get("title"))
    again = agent.ask("t", email=ADDRESS)
    assert (again["outcome"], again["earlier"], "isError" in again) == ("repeated", "sent", False)
    assert all(words in again["message"] for words in ("Not sent", "the person must", "Merci."))
    assert len(site.posted("/post")) == 1
    assert "visitor" not in agent.page.evaluate("JSON.stringify(sessionStorage)")

    agent.page.evaluate(
        "() => { const now = performance.now.bind(performance); performance.now = () => now() + 601e3 }"
    )
    assert agent.ask("t", email=ADDRESS)["message"] == "Merci."
    assert len(site.posted("/post")) == 2


def test_after_unknown_the_person_sends(ask, agent, site):
    assert ask(POST, post=reply(status=500))["outcome"] == "unknown"
    assert agent.ask("t", email=ADDRESS)["earlier"] == "unknown"
    agent.start_waiting("t", email="other@example.test")
    assert len(site.posted("/post")) == 1
    agent.page.click("#go")
    agent.wait_until(lambda: len(site.posted("/post")) == 2)


def test_the_pages_own_answer_stands(ask):
    code = "event.respondWith(Promise.resolve({ ticket: 7, byAgent: event.agentInvoked }))"
    assert ask(code) == {"ticket": 7, "byAgent": True}


@pytest.mark.parametrize(("status", "outcome"), [(200, "sent"), (500, "unknown")])
def test_a_form_that_posts_into_a_hidden_frame(site, agent, status, outcome):
    frame = "<iframe name=sink hidden onload=\"out.textContent = this.contentDocument.querySelector('p')?.textContent\"></iframe>"
    landed = reply(f"<!doctype html><head></head><p>Merci.</p>{form()}", status)
    show(
        site,
        agent,
        AROUND.format(form(tag="method=post action=/post target=sink")) + frame,
        post=landed,
    )
    call = agent.start("t", {"email": ADDRESS})
    assert agent.result(call)["outcome"] == outcome
    assert "Merci." in agent.result(call)["message"]
    assert agent.page.evaluate("async () => (await document.modelContext.getTools()).length") == 2


def test_a_bare_answer_for_a_frame_gets_no_script(site, agent):
    page = form(tag="method=post action=/post target=sink") + "<iframe name=sink hidden></iframe>"
    show(site, agent, page, post='{"id": 7}')
    agent.ask("t", email=ADDRESS)
    assert agent.page.evaluate("sink.document.body.innerHTML") == '{"id": 7}'


def test_the_tool_outlives_a_stamped_fragment(site, agent):
    fragment = form(EMAIL + "<p class=error>Try again</p>")
    swap = "const old = f; old.insertAdjacentHTML('afterend', await reply.text()); setTimeout(() => old.remove(), 50)"
    show(site, agent, AROUND.format(form()) + on_submit(POST + swap), post=reply(fragment, 422))
    for address in (ADDRESS, "other@example.test"):
        assert agent.ask("t", email=address)["outcome"] == "error"
        agent.wait_until(lambda: agent.tools().get("t", {}).get("title"))
    assert len(site.posted("/post")) == 2


def test_a_refusal_that_the_page_keeps_to_itself_has_its_reason(ask, site):
    answer = ask(POST, post=reply('{"message": "Too late."}', 422, "application/json"))
    assert (answer["outcome"], answer["message"]) == ("error", "Too late.")


def test_the_colour_of_a_badge_is_no_verdict(ask):
    badge = "f.outerHTML = '<p>Kia ora <b class=\"badge is-danger\">Urgent</b>'"
    assert ask(POST + badge)["outcome"] == "sent"


def test_a_complaint_about_an_unseen_box_is_not_held_against_the_next_field(ask):
    fields = f"<section><div id=box><textarea name=text hidden></textarea></div>{EMAIL}</section>"
    answer = ask(POST + "box.insertAdjacentHTML('beforeend', '<p class=error>Too short')", fields)
    assert (answer["outcome"], "fields" in answer) == ("error", False)


def test_a_complaint_that_fades_in_is_awaited(ask):
    tip = (
        "<style>@keyframes in { from { opacity: 0 } }</style><div>"
        + EMAIL
        + "<p id=tip class=error></div>"
    )
    fade = "tip.textContent = 'Taken.'; tip.style.animation = 'in 200ms step-end';"
    answer = ask(POST + SAYS("<p class=error>Not valid.") + "email.ariaInvalid = true;" + fade, tip)
    assert answer["fields"] == {"email": "Taken."}
