"""Each preset, alone in its rule, called in Chromium on a page that behaves as its software."""

import pytest
from selectolax.lexbor import LexborHTMLParser

from tests.config.presets.imitations import SEARCHES, WRITES
from tests.support.page_table import document, proxied_site
from tests.support.rig import redirect
from webmcp_proxy.config.presets import PRESET_NAMES, presets

RULES = "".join(
    f'[[forms]]\npreset = "{name}"\nname = "{name}"\npaths = ["/{name}"]\n' for name in PRESET_NAMES
)


@pytest.fixture(scope="module")
def running_site(tmp_path_factory):
    with proxied_site(tmp_path_factory.mktemp("site"), RULES) as site:
        yield site


@pytest.fixture
def site(running_site):
    running_site.reset()
    return running_site


def open_form(agent, site, name):
    """Gives the names of the tool's parameters."""
    site.pages[f"/{name}"] = document((WRITES | SEARCHES)[name].form)
    return set(agent.visit(f"{site.url}/{name}", name)[name]["inputSchema"]["properties"])


def send(agent, name):
    call = agent.start_waiting(name, **WRITES[name].given)
    agent.page.click("[data-webmcp-submit]")
    return agent.result(call)


@pytest.mark.parametrize("name", PRESET_NAMES)
def test_a_served_page_is_recognised_by_its_preset_alone(name):
    tree = LexborHTMLParser((WRITES | SEARCHES)[name].form)
    assert [each.name for each in presets().values() if tree.css(each.recognise)] == [name]


@pytest.mark.parametrize("name", WRITES)
def test_an_accepted_write_arrives_once_and_no_trap_is_offered(agent, site, name):
    write = WRITES[name]
    site.pages[write.lands_on.partition("#")[0] or write.action] = write.answer(write.accepted)
    if write.lands_on:
        site.pages[write.action] = redirect(write.lands_on)
    assert open_form(agent, site, name) == set(write.given)
    answer = send(agent, name)
    assert answer["outcome"] == write.outcome
    assert answer["message"] in ("Taken.", "The comment is published.")
    assert site.posted(write.action) == [write.sent or write.given]


@pytest.mark.parametrize("name", [name for name, write in WRITES.items() if write.refused])
def test_a_refusal_with_the_status_200_is_an_error(agent, site, name):
    write = WRITES[name]
    site.pages[write.action] = write.answer(write.refused)
    open_form(agent, site, name)
    answer = send(agent, name)
    assert (answer["outcome"], answer["message"]) == ("error", "Turned down.")


def test_a_comment_that_is_not_shown_is_no_success(agent, site):
    """So it is with one that was taken for spam."""
    write = WRITES["wordpress-comments"]
    site.pages |= {write.action: redirect("/post#comment-3"), "/post": document(write.accepted)}
    open_form(agent, site, "wordpress-comments")
    assert send(agent, "wordpress-comments")["outcome"] == "sent"


def search_for_tea(agent, site, name, page):
    site.pages |= dict.fromkeys(("/find", "/find/search/", "/find/search.html"), page)
    open_form(agent, site, name)
    answer = agent.ask(name, **{SEARCHES[name].parameter: "tea"})
    assert answer["outcome"] == "success", answer
    return answer["items"]


@pytest.mark.parametrize("name", SEARCHES)
def test_a_search_gives_its_hits_and_nothing_beside_them(agent, site, name):
    hit = {"title": "Tea", "url": f"{site.url}/tea", **SEARCHES[name].extra}
    assert search_for_tea(agent, site, name, SEARCHES[name].hits) == [hit]


@pytest.mark.parametrize("name", [name for name, search in SEARCHES.items() if search.no_hits])
def test_other_links_on_a_page_without_hits_are_no_hits(agent, site, name):
    assert search_for_tea(agent, site, name, SEARCHES[name].no_hits) == []
