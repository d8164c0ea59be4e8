"""What a three-line rule makes of a search."""

import pytest

from tests.browser.pages import RULE, on_submit, reply, script, show
from tests.support.page_table import document

RULES = f"""{RULE}
autosubmit = true
results = [
  {{ outcome = "success", selector = "#listed", items = "li", fields = {{ title = "b", text = "p" }} }},
]
"""
BOX = "<form id=f action=/find><input name=q id=q><button>Go</button></form>"
MENU = (
    "<nav><ul><li><a href=/m1>Ferns</a><li><a href=/m2>Palms</a><li><a href=/m3>Pots</a></ul></nav>"
)
TITLES = ["Boston fern", "Tree fern"]


def each(row):
    return "".join(row.format(n=n, title=title) for n, title in enumerate(TITLES))


LIST = f"<ul>{each('<li><a href=/{n}>{title}</a>')}</ul>"


@pytest.fixture
def search(site, agent):
    def run(page, words="fern", start=BOX):
        found = page if callable(page) else document(MENU + BOX + page)
        show(site, agent, MENU + start, find=found)
        return agent.start("t", {"q": words})

    return run


@pytest.mark.parametrize(
    "page",
    [
        LIST + "<div class=pagination><a href=/p/2>fern 2</a><a href=/p/3>fern 3</a><a href=/p/4>fern 4</a></div>",
        each("<article><a href=/tag/ferns>Ferns</a><h2><a href=/{n}>{title}</a></h2><a href=/{n}#more>Read more</a></article>"),
        "<ul><li><a href='/find?q=fern&by=date'>Newest ferns</a><li><a href='/find?q=ferns'>ferns</a></ul>" + LIST,
        f"<table>{each('<tr><td>{title}<td><a href=/{n}><img alt=Open></a>')}</table>",
        f"{LIST}<section class=related><ul>{'<li><h3><a href=/r>Fern food</a></h3>' * 5}</ul></section>",
    ],
    ids=["pages", "articles", "sorting", "rows", "related"],
)  # fmt: skip
def test_one_call_gives_the_hits_and_the_person_sees_them(search, site, agent, page):
    answer = agent.answer(search(page))["output"]
    assert [(item["title"], item["url"]) for item in answer["items"]] == [
        (each, f"{site.url}/{n}") for n, each in enumerate(TITLES)
    ]
    assert "Read more" not in str(answer)
    assert (answer["outcome"], answer["on_this_page"]) == ("success", 2)
    agent.page.wait_for_url("**/find?q=fern")


def test_the_text_of_a_results_items_is_cut_to_excerpts(search, agent):
    text = "It grows slowly. " * 14 + "Water a fern weekly."
    page = f"<ul id=listed>{f'<li><b>Care</b><p>{text}</p>' * 6}</ul>"
    items = agent.answer(search(page))["output"]["items"]
    assert len(items) >= 5
    assert all(item["text"].endswith("Water a fern weekly.") for item in items)


def test_hits_that_a_script_adds_come_from_the_next_page(search, agent):
    call = search("<div id=out></div>" + script(f"setTimeout(() => out.innerHTML = '{LIST}', 300)"))
    assert agent.answer(call)["output"]["outcome"] == "loading"
    assert [item["title"] for item in agent.result(call)["items"]] == TITLES


@pytest.mark.parametrize(
    "words",
    [
        "<p>No results for moss.</p>",
        "<p class=no-results>Brak moss.</p>",
        "<p>Brak moss.</p><h2>Popularne</h2>",
    ],
)
def test_other_posts_under_no_results_are_no_hits(search, agent, words):
    answer = agent.result(search(f"<main>{words}{LIST}</main>", "moss"))
    assert (answer["outcome"], "items" in answer) == ("sent", False)
    assert "moss." in answer["message"]


def test_a_search_that_would_open_a_window(search, agent):
    assert (
        agent.result(search(LIST, start=BOX.replace("<form", "<form target=_blank")))[
            "on_this_page"
        ]
        == 2
    )


def test_a_search_that_fails_may_be_retried(search, agent):
    answer = agent.result(search(reply(document(LIST), 500)))
    assert (answer["outcome"], "may be retried" in answer["message"]) == ("error", True)
    assert agent.ask("t", q="fern")["outcome"] == "error"


def test_a_search_in_doubt_does_not_lock_its_tool(site, agent):
    post = "out.innerHTML = await (await fetch('/ask', { method: 'POST', body: q.value })).text()"
    show(site, agent, BOX + "<div id=out></div>" + on_submit(post), ask=reply(status=500))
    assert agent.ask("t", q="fern")["outcome"] == "unknown"
    site.pages["/ask"] = LIST
    assert agent.ask("t", q="tree")["on_this_page"] == 2


@pytest.mark.parametrize(
    ("files", "shown", "outcome"),
    [
        (["/search/search_index.json"], "Preparing the search", "error"),
        (["/search/search_index.json"], LIST, "success"),
        (["/searchindex.json", "/searchindex.js"], "Brak", "sent"),
        (["/search/suggestions.js"], "Brak", "sent"),
        (["/research-index.js"], "Brak", "sent"),
        (["/search-index.js"], "No results for fern.", "sent"),
    ],
    ids=["missing", "found anyway", "second try", "another file", "a like name", "not needed"],
)
def test_a_search_whose_index_did_not_load(search, site, agent, files, shown, outcome):
    site.pages["/searchindex.js"] = "{}"
    load = script(
        f"const loading = Promise.all({files}.map(async (each) => (await fetch(each)).text()))"
    )
    page = (
        BOX
        + "<div id=out></div>"
        + load
        + on_submit(f"await loading; await fetch('/find?q=fern'); out.innerHTML = '{shown}'")
    )
    assert agent.result(search(reply(), start=page))["outcome"] == outcome


@pytest.mark.parametrize(("digest", "outcome"), [("20523", "error"), ("NEXT_REDIRECT", "sent")])
def test_an_exception_that_react_streams_under_status_200(search, agent, digest, outcome):
    page = BOX + on_submit("await (await fetch('/find?q=fern')).text(); f.outerHTML = '<p>Hoppla'")
    answer = agent.result(search(reply(f'0:["$L5"]\n5:E{{"digest":"{digest}"}}\n'), start=page))
    assert (answer["outcome"], "Hoppla" in answer["message"]) == (outcome, True)


def test_a_search_that_goes_straight_to_its_only_hit(search, site, agent):
    site.pages["/product"] = document(f"<h1>Hart's-tongue fern</h1><p>£7</p>{LIST}")
    answer = agent.result(search(reply(status=302, location="/product")))
    [item] = answer["items"]
    assert (item["title"], item["url"]) == ("Hart's-tongue fern", f"{site.url}/product")
    assert item["text"].startswith("£7")


def test_hits_in_place_need_not_be_new(search, site, agent):
    page = (
        BOX
        + "<div id=out></div>"
        + on_submit("out.innerHTML = await (await fetch('/find?q=' + q.value)).text()")
    )
    first = agent.result(search(reply(LIST), start=page))
    assert first["on_this_page"] == 2
    assert agent.ask("t", q="fern") == first


def test_a_box_that_unfolds_when_pointed_at_is_offered(search, agent):
    folded = BOX.replace("id=q", "id=q style=width:0;padding:0;border:0;opacity:0")
    assert agent.result(search(LIST, start=folded))["on_this_page"] == 2


@pytest.mark.parametrize(
    ("found", "outcome", "titles"),
    [
        (reply(each("<li>{title}")), "success", TITLES),
        (reply(), "sent", []),
        (reply(status=500), "error", []),
    ],
    ids=["hits", "none", "failure"],
)
def test_a_lone_box_that_searches_as_one_types(search, agent, found, outcome, titles):
    typing = "let t; f.oninput = () => { clearTimeout(t); t = setTimeout(async () => out.innerHTML = await (await fetch('/find?q=' + f.value)).text(), 300) }"
    page = "<input id=f type=search name=q><ul id=out></ul>" + script(typing)
    answer = agent.result(search(found, start=page))
    assert (answer["outcome"], answer.get("items", [])) == (
        outcome,
        [{"title": title} for title in titles],
    )


@pytest.mark.parametrize(("path", "outcome"), [("get_rows", "error"), ("save_search", "unknown")])
def test_a_search_that_posts_is_a_read_if_its_request_is_named_so(site, agent, path, outcome):
    ask = on_submit(f"fetch('/{path}', {{ method: 'POST', body: q.value }})")
    show(site, agent, BOX + ask, **{path: reply(status=500)})
    assert agent.ask("t", q="fern")["outcome"] == outcome


def test_a_hit_may_keep_the_searchs_words_in_its_address(site, agent):
    box = "<form id=f action=/find><input type=hidden name=route value=search><input name=q></form>"
    rows = each("<li><a href='/find?route=item&id={n}&q=fern'>{title}</a>")
    sorting = "<li><a href='/find?route=search&q=fern&sort=name'>Ferns by name</a>" * 3
    show(site, agent, box, find=document(f"<ul>{sorting}</ul><ul>{rows}</ul>"))
    assert [item["title"] for item in agent.ask("t", q="fern")["items"]] == TITLES


@pytest.mark.parametrize("way", ["redirect", "refresh"])
def test_a_search_that_leads_elsewhere_is_run_once(site, agent, way):
    onward = {
        "redirect": reply(status=302, location="/found"),
        "refresh": "<!doctype html><meta http-equiv=refresh content='2;URL=found'><p>Wait.",
    }
    show(site, agent, BOX, find=onward[way], found=document(LIST))
    assert agent.ask("t", q="fern")["on_this_page"] == 2
    agent.page.wait_for_url("**/found")
    assert len(site.requests_to("/find")) == 1
