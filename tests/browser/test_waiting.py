"""A form that is left to the person, who may take any way before sending it."""

import pytest

from tests.browser.pages import ADDRESS, EMAIL, POST, RULE, form, on_submit, reply, script, show
from tests.support.page_table import document

RULES = RULE + "timeout = 4\n"
THANKS = "f.outerHTML = '<p>Thank you.'"
NAME = "<label>Name <input name=name></label>"


def press(agent, button="#go"):
    """What `form_result` says once the press has been judged."""
    agent.page.click(button)
    return agent.form_result()


def test_a_call_answers_at_once_and_form_result_follows_the_form(site, agent):
    tool = show(site, agent, form(EMAIL + NAME))
    assert tool["description"] == "A tool. The person then sends it."
    assert not tool["annotations"]["consequentialHint"]
    assert agent.form_result()["outcome"] == "unknown"

    waiting = agent.call("t", {"email": ADDRESS, "name": "Ann"})["output"]
    assert waiting == {
        "tool": "t",
        "outcome": "waiting",
        "message": 'Filled in, not sent. Ask the person to check it and press "Send". Then call form_result.',
        "filled": ["email", "name"],
    }
    assert agent.form_result() == waiting
    assert agent.page.is_visible("[data-webmcp-waiting] [data-webmcp-submit]:focus")

    agent.page.fill("[name=name]", "Anne")
    agent.page.keyboard.press("Enter")
    agent.page.wait_for_url("**/post")
    answer = agent.form_result()
    assert (answer["outcome"], answer["changed"]) == ("sent", ["name"])
    agent.page.go_back()
    assert agent.form_result() == answer
    assert site.posted("/post") == [{"email": ADDRESS, "name": "Anne"}]


def test_calling_again_corrects_the_form_and_bad_input_leaves_it_waiting(site, agent):
    show(site, agent, form() + on_submit(POST + THANKS))
    agent.start_waiting("t", email="first@example.test")
    agent.start_waiting("t", email=ADDRESS)
    assert agent.ask("t", email="none")["outcome"] == "error"
    assert press(agent)["outcome"] == "sent"
    assert site.posted("/post") == [{"email": ADDRESS}]


def test_a_preview_and_a_download_are_no_sending(site, agent):
    buttons = "<button id=look name=preview>Preview</button><button id=go>Send</button>"
    buttons += "<a id=terms href=/terms>Terms</a>"
    again = form(EMAIL.replace("id=email", f"value={ADDRESS}"), "method=post action=/done", buttons)
    terms = reply("Terms", type="text/plain", **{"Content-Disposition": "attachment"})
    pages = {"post": document(f"<p>{ADDRESS}{again}"), "terms": terms, "done": document("Thanks")}
    show(site, agent, form(button=buttons), **pages)
    agent.start_waiting("t", email=ADDRESS)
    agent.page.click("#look")
    agent.page.wait_for_url("**/post")
    assert agent.form_result()["outcome"] == "waiting"
    with agent.page.expect_download():
        agent.page.click("#terms")
    assert agent.form_result()["outcome"] == "waiting"
    assert press(agent)["outcome"] == "sent"


def test_a_page_that_asks_to_confirm_is_no_sending(site, agent):
    hidden = f"<input type=hidden name=e value={ADDRESS}><input type=hidden name=n value=Ann>"
    ask = f"<p>Ann?<form method=post action=/done>{hidden}<button id=go>OK</button></form>"
    show(site, agent, form(EMAIL + NAME), post=document(ask), done=document("<p>Kia ora"))
    agent.start_waiting("t", email=ADDRESS, name="Ann")
    assert [press(agent)["outcome"] for _ in range(2)] == ["waiting", "sent"]


def test_a_preview_that_must_be_confirmed_is_no_sending(site, agent):
    ask = (
        f"<form method=post action=/done><h2>{ADDRESS}</h2><button id=go>Submit it</button></form>"
    )
    page = form(button="<button id=go>Preview</button>")
    show(site, agent, page, post=document(ask), done=document("<p>Kia ora"))
    agent.start_waiting("t", email=ADDRESS)
    answer = press(agent)
    assert (answer["outcome"], '"Submit it"' in answer["message"]) == ("waiting", True)
    assert press(agent)["outcome"] == "sent"


def test_the_watch_goes_on_after_a_refusal(site, agent):
    refuse = "if (email.value.includes('visitor')) return email.ariaInvalid = true;"
    show(site, agent, form() + on_submit(refuse + POST + THANKS))
    agent.start_waiting("t", email=ADDRESS)
    assert list(press(agent)["fields"]) == ["email"]
    agent.page.fill("#email", "other@example.test")
    assert press(agent)["changed"] == ["email"]


def test_what_only_the_person_can_mend_keeps_it_waiting(site, agent):
    box = "<label><input type=checkbox id=box name=terms required> I agree</label>"
    tool = show(site, agent, form(EMAIL + box))
    assert "I agree" in tool["description"]
    assert "I agree" in agent.call("t", {"email": ADDRESS})["output"]["message"]
    answer = press(agent)
    assert (answer["outcome"], list(answer["fields"])) == ("waiting", ["terms"])
    agent.page.check("#box")
    assert press(agent)["outcome"] == "sent"


def test_an_answer_that_comes_too_late_still_counts(site, agent):
    def slow(request, wire):
        site.released.wait(20)
        return wire.reply(headers={"Access-Control-Allow-Origin": "*"})

    post = POST.replace("'/post'", f"'{site.origin.url}/post'")  # The proxy would not wait so long.
    show(site, agent, form() + on_submit(post + THANKS), post=slow)
    agent.start_waiting("t", email=ADDRESS)
    assert press(agent)["outcome"] == "unknown"
    site.released.set()
    assert agent.form_result(other_than=("unknown", "loading"))["outcome"] == "sent"


def test_an_autosave_is_no_sending(site, agent):
    save = script(f"email.onkeyup = async (event) => {{ if (event.isTrusted) {{ {POST} }} }}")
    show(site, agent, form() + save, post=reply('{"success": true}', type="application/json"))
    agent.start_waiting("t", email=ADDRESS)
    with agent.page.expect_response("**/post"):
        agent.page.press("#email", "End")
    assert agent.form_result()["outcome"] == "waiting"


@pytest.mark.parametrize("way", ["#reset", "#away"])
def test_when_the_input_is_gone_the_outcome_is_unknown(site, agent, way):
    ways = "<input type=reset id=reset><a id=away href=/post>Away</a>"
    show(site, agent, form(EMAIL + ways))
    agent.start_waiting("t", email=ADDRESS)
    answer = press(agent, way)
    assert (answer["outcome"], "saw no send" in answer["message"]) == ("unknown", True)


def test_a_page_that_sends_itself_onward_is_followed(site, agent):
    relay = "<form method=post action=/done></form><p>One moment"
    relay += script("setTimeout(() => document.forms[0].submit(), 300)")
    show(site, agent, form(), post=document(relay), done=document("<p class=error>Kāo"))
    call = agent.start_waiting("t", email=ADDRESS)
    agent.page.click("#go")
    answer = agent.result(call)
    assert (answer["outcome"], "Kāo" in answer["message"]) == ("unknown", True)


def test_the_page_around_a_frame_tells_how_its_form_stands(site, agent):
    site.pages = {
        "/": document("<iframe src=/inner></iframe>"),
        "/inner": document(form()),
        "/post": document("<p>Thank you."),
    }
    agent.visit(site.url, "t", "form_result")
    agent.page.evaluate(
        """async (email) => { const host = document.modelContext;
        await host.executeTool((await host.getTools()).find(({name}) => name == "t"), {email}) }""",
        ADDRESS,
    )
    assert agent.form_result()["outcome"] == "waiting"
    agent.page.frame_locator("iframe").locator("#go").click()
    assert agent.form_result()["outcome"] == "sent"


def test_chromium_files_no_issue_and_a_counter_changes_no_tool(site, agent):
    issues, cdp = [], agent.page.context.new_cdp_session(agent.page)
    cdp.on("Audits.issueAdded", issues.append)
    cdp.send("Audits.enable")
    field = "<label>Note (<b id=n>9</b> left) <input name=note oninput=n.textContent--></label>"
    show(site, agent, form(field))
    agent.page.evaluate("() => { document.modelContext.ontoolchange = () => window.changed = 1 }")
    agent.page.type("input", "abc")
    agent.page.wait_for_timeout(1200)
    assert not agent.page.evaluate("window.changed")
    assert "ModelContext" not in str(issues)
