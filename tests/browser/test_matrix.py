"""What a call must come to, in each mode, for forms that navigate and forms that fetch."""

import html
from contextlib import ExitStack
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support.page_table import document, proxied_site

RULE = """
[[forms]]
name = "search"
description = "Search."
selector = "#search"
mode = "MODE"
autosubmit = true
params = [{ name = "q", description = "Words." }, { name = "limit", description = "How many." }]
  [[forms.results]]
  outcome = "success"
  paths = ["/find", "/MODE/ajax"]
  selector = "#found"
  items = "li"
  fields = { title = "a", url = "a@href" }

[[forms]]
name = "contact"
description = "Write to us."
selector = "#contact"
mode = "MODE"
autosubmit = AUTOSUBMIT
params = [{ name = "email", description = "Reply to." }, { name = "text", description = "Text." }]
results = [
  { outcome = "error", selector = ".login-needed" },
  { outcome = "success", selector = ".thanks" },
]
"""
DRAFT_RULE = """
[[forms]]
name = "contact"
description = "Draft a message."
selector = "#contact"
mode = "draft"
params = [{ name = "email", description = "Reply to." }, { name = "text", description = "Text." }]
"""
FORMS = """
<form id=search action=/find><input name=q required><input name=limit type=number>
<button>Go</button></form>
<form id=contact action=/send method=post>
<input name=email type=email required><textarea name=text required maxlength=20></textarea>
<button>Send</button></form><div id=out></div>
"""
BY_FETCH = """<script>
for (const form of document.forms) form.onsubmit = async (event) => {
  event.preventDefault();
  const body = new URLSearchParams(new FormData(form));
  out.innerHTML = form.id == "search" ? "<ul id=found></ul>" : "";
  const response = await (form.method == "get"
    ? fetch(form.action + "?" + body) : fetch(form.action, { method: "POST", body }));
  out.innerHTML = response.status < 500 ? await response.text() : "<p class=login-needed>No</p>";
};
</script>"""
MESSAGE = {"email": "visitor@example.test", "text": "Hello"}
SUBMITTING = ["attributes", "script", "script-by-fetch"]


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    """One proxy per config, started when first needed."""
    started = {}
    with ExitStack() as stack:

        def site_for(rules):
            if rules not in started:
                folder = tmp_path_factory.mktemp("matrix")
                started[rules] = stack.enter_context(proxied_site(folder, rules))
            return started[rules]

        yield site_for


@pytest.fixture
def open_site(sites, agent):
    opened = []

    def open_in(mode, autosubmit=True):
        name, _, by_fetch = mode.partition("-")
        rules = RULE.replace("MODE", name).replace("AUTOSUBMIT", str(autosubmit).lower())
        site = sites(DRAFT_RULE if mode == "draft" else rules)
        site.reset()
        opened.append(site)

        def find(request, wire):
            word = parse_qs(urlsplit(request.target).query)["q"][0]
            items = "".join(f"<li><a href=/{n}>{html.escape(word)} {n}</a>" for n in (1, 2))
            wire.reply(document(f"<ul id=found>{items * (word != 'nothing')}</ul>").encode())

        site.pages = {
            f"/{name}/ajax": document(FORMS + BY_FETCH * bool(by_fetch)),
            "/find": find,
            "/send": document("<p class=thanks>Thanks, <b>we</b> have it.</p>"),
        }
        agent.visit(f"{site.url}/{name}/ajax", "contact")
        return site

    yield open_in
    for site in opened:
        site.released.set()


def refusal(answer):
    if answer["status"] == "Error":
        return answer["errorText"]
    assert (answer["output"]["outcome"], answer["output"]["isError"]) == ("error", True)
    return answer["output"]["message"]


@pytest.mark.parametrize("mode", SUBMITTING)
def test_a_search_answers_with_what_the_page_shows(open_site, agent, mode):
    site = open_site(mode)
    answer = agent.ask("search", q="</script>é")
    answer.pop("url", None)
    assert answer == {
        "tool": "search",
        "outcome": "success",
        "items": [{"title": f"</script>é {n}", "url": f"{site.url}/{n}"} for n in (1, 2)],
        "on_this_page": 2,
        "untrusted": True,
    }
    assert agent.page.inner_text("#found li") == "</script>é 1"
    # Our script reads the hits off the HTML, and then shows the person that page.
    assert len(site.requests_to("/find")) == 1 + (mode == "script")


@pytest.mark.parametrize("mode", SUBMITTING)
def test_a_write_answers_with_what_the_page_shows(open_site, agent, mode):
    site = open_site(mode)
    result = agent.ask("contact", **MESSAGE)
    assert (result["outcome"], result["message"]) == ("success", agent.page.inner_text(".thanks"))
    assert site.posted("/send") == [MESSAGE]


@pytest.mark.parametrize("mode", [*SUBMITTING, "draft"])
@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"text": "Hello"}, "email"),
        ({**MESSAGE, "email": "no address"}, "email"),
        ({**MESSAGE, "text": {"a": 1}}, "text"),
        ({**MESSAGE, "other": "x"}, "other"),
    ],
    ids=["missing", "format", "type", "unknown"],
)
def test_bad_input_is_refused_by_name(open_site, agent, mode, arguments, named):
    site = open_site(mode)
    assert named in refusal(agent.call("contact", arguments))
    assert not site.requests_to("/send")
    if mode != "attributes":
        assert agent.page.input_value("[name=text]") == ""


@pytest.mark.parametrize("mode", SUBMITTING)
def test_no_results_is_said_plainly(open_site, agent, mode):
    open_site(mode)
    result = agent.ask("search", q="nothing")
    assert (result["items"], result["on_this_page"], result["message"]) == ([], 0, "No results.")


@pytest.mark.parametrize("mode", SUBMITTING)
def test_a_read_that_times_out_may_be_retried(open_site, agent, mode):
    site = open_site(mode)
    site.pages["/find"] = site.hang
    result = agent.ask("search", q="fern")
    assert result["outcome"] == "error"
    assert "may be retried" in result["message"]


@pytest.mark.parametrize("mode", SUBMITTING)
def test_a_write_that_times_out_is_unknown_and_sent_once(open_site, agent, mode):
    site = open_site(mode)
    site.pages["/send"] = site.hang
    result = agent.ask("contact", **MESSAGE)
    assert result["outcome"] == "unknown"
    assert "Do not send it again" in result["message"]
    if mode == "script-by-fetch":
        assert agent.ask("contact", **MESSAGE)["earlier"] == "unknown"
    assert len(site.requests_to("/send")) == 1


@pytest.mark.parametrize("mode", SUBMITTING)
def test_logged_out_is_an_error_with_no_private_data(open_site, agent, mode):
    site = open_site(mode)
    page = document(
        "<p class=login-needed>Please log in.<input type=hidden value=secret></p>secret"
    )
    site.pages["/send"] = lambda request, wire: wire.reply(page.encode(), 403)
    answer = agent.ask("contact", **MESSAGE)
    assert (answer["outcome"], answer["message"]) == ("error", "Please log in.")
    assert "secret" not in str(answer)


@pytest.mark.parametrize("mode", SUBMITTING)
def test_without_autosubmit_nothing_is_sent_until_the_click(open_site, agent, mode):
    site = open_site(mode, autosubmit=False)
    call = agent.start("contact", MESSAGE)
    agent.page.wait_for_selector("#contact button:focus")
    agent.page.evaluate("fetch('/later')")  # Whatever the page had sent would be there first.
    assert not site.requests_to("/send")
    assert [each["output"]["outcome"] for each in agent.answers(call)] in ([], ["waiting"])
    agent.page.click("#contact button")
    assert agent.result(call)["outcome"] == "success"
    assert site.posted("/send") == [MESSAGE]


def test_a_draft_is_filled_and_left_to_the_person(open_site, agent):
    site = open_site("draft")
    assert agent.ask("contact", **MESSAGE) == {"submitted": False, "filled": ["email", "text"]}
    assert not site.requests_to("/send")
    assert agent.page.evaluate("document.activeElement.form.id") == "contact"
    outline = "getComputedStyle(document.querySelector('[name=text]')).outlineStyle"
    assert agent.page.evaluate(outline) == "solid"
    agent.page.click("#contact button")
    agent.page.wait_for_url("**/send")
    assert site.posted("/send") == [MESSAGE]
