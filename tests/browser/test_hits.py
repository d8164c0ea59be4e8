"""Which forms are reads, and which hits a page has. These call the script's functions directly."""

import pytest

SITE = "http://127.0.0.1"
MENU = "<div><a href=/m1>Home</a> <a href=/m2>Shop</a> <a href=/m3>About us</a></div>"
PLANTS = {"Hosta": "£4", "Ivy": "£6", "Kentia palm": "£9"}
TWO = ["Hosta", "Ivy"]
SHOWN = "ours.linesOf(document.body).map(({ text }) => ours.hashOf(text))"
FIND = """([input, shownBefore, wasAsked]) => ours.hitsOn(document, {
    words: ours.searchWordsIn(input), url: document.URL, controlNames: [], shownBefore, wasAsked })"""


def rows(row="<li><a href=/{name}>{name}</a> {price}", names=PLANTS):
    return "".join(row.format(name=name, price=PLANTS[name]) for name in names)


def item(name, text=None):
    return {"title": name, "url": f"{SITE}/{name}"} | ({"text": text} if text else {})


@pytest.fixture
def hits(internals):
    def find(page, given=None, before="", was_asked=True):
        def show(body):
            internals.set_content(f"<base href={SITE}>{MENU}{body}")

        show(before)
        shown = internals.evaluate(SHOWN)
        show(page)
        found = internals.evaluate(FIND, [given or {"q": "shade"}, shown, was_asked])
        assert not found or found["on_this_page"] == len(found["items"])
        return found["items"] if found else []

    return find


@pytest.mark.parametrize(
    "row",
    [
        "<li><a href=/{name}>{name}</a> - {price}",
        "<li><a href=/{name}><h2>{name}</h2><del>£99</del> {price}</a><a class=button href=/buy/{name}>Buy</a>",
        "<dt><a href=/{name}>{name}</a><dd>{price}</dd>",
        "<h3><a href=/{name}>{name}</a></h3><p>{price}</p>",
        "<div class=head><a href=/{name}>{name}</a></div><div class=body>{price}</div>",
        "<div><a href=/{name}><img alt=''></a><a href=/{name}>{name}</a><p>{price}</p><button>Buy</button></div>",
    ],
    ids=["line", "card", "terms", "headings", "two blocks", "picture"],
)
def test_a_row_is_one_item_with_its_text(hits, row):
    assert hits(f"<main>{rows(row, TWO)}</main>") == [item("Hosta", "£4"), item("Ivy", "£6")]


def test_a_row_of_several_links(hits):
    path = "<div class=item><h3><a href=/ann>ann</a> / <a href=/{name}>{name}</a></h3>shade</div>"
    assert hits(rows(path, ["Ivy"])) == [item("Ivy", "shade") | {"title": "ann/Ivy"}]
    byline = "<li><a href=/{name}>{name}</a> by <a href=/ann>Ann Lee</a>"
    assert hits(rows(byline, TWO)) == [item(name, "by Ann Lee") for name in TWO]
    cells = "<tr><td><a href=/ann>Ann</a><td><a href=/{name}>{name}</a><td>{price}"
    assert hits(f"<table>{rows(cells, TWO)}</table>")[1] == item("Ivy", "Ann | £6")


def test_an_only_hit_needs_no_row(hits):
    topic = "<div class=name><a href=/Shade>Shade</a><small>by Ann</small></div>"
    assert hits(topic) == [item("Shade", "by Ann")]
    assert hits("<h5>1) <a href=/Shade>Shade</a></h5><p>Cool</p>") == [item("Shade", "Cool")]
    assert hits("<main><ol><li><a href=/Ivy>Ivy</a></ol></main>") == [item("Ivy")]
    assert hits("<section>Did you mean <a href=/other>shades</a>?</section>") == []


def test_a_table_that_says_it_has_no_footer_is_none(hits):
    assert len(hits(f"<div class=grid-empty-footer><ul class=results>{rows()}</ul></div>")) == 3


def test_a_hit_is_its_topic_and_not_its_author(hits):
    both = "Topic: <a href=/t>Where ivy grows</a> Post: <a href=/p>Where ivy grows</a>"
    row = f"<tr><td><a href=/member?id=1>Ann</a><td><a href=/f>Plants</a><td>{both}<td>In shade"
    assert hits(f"<table>{row}</table>")[0]["title"] == "Where ivy grows"


def test_a_trail_that_names_the_search_is_no_hit(hits):
    assert hits("<ol class=crumbs><li><a href=/all>Posts about shade</a></ol>") == []


def test_two_rows_with_one_address_are_two_hits(hits):
    found = hits(f"<ul>{rows('<li><a href=/>{name}</a>', TWO)}</ul>")
    assert [each["title"] for each in found] == TWO


def test_results_in_several_lists_are_joined_and_given_once(hits):
    lists = [f"<ul class=results>{rows(names=names)}</ul>" for names in (["Ivy"], TWO)]
    assert [each["title"] for each in hits("".join(lists))] == ["Ivy", "Hosta"]


@pytest.mark.parametrize(
    ("given", "was_asked"),
    [
        ({"max": 6}, True),
        ({"max": 6}, False),
        ({"light": ["Shade"]}, False),
        ({"q": "shade"}, True),
    ],
)
def test_hits_that_were_listed_before_count(hits, given, was_asked):
    choice = "<label><input type=checkbox checked>Shade</label>" if "light" in given else ""
    before, after = (f"{choice}<main><ul>{rows(names=each)}</ul></main>" for each in (PLANTS, TWO))
    assert [each["title"] for each in hits(after, given, before, was_asked)] == TWO


@pytest.mark.parametrize(("given", "was_asked"), [({"q": "shade"}, True), ({"max": 6}, False)])
def test_a_page_that_has_ignored_the_form_has_no_hits(hits, given, was_asked):
    page = f"<main><ul>{rows()}</ul><p>See <a href=/a>the map</a> or <a href=/b>call</a>.</main>"
    assert hits(page, given, page, was_asked) == []


def test_a_filtered_table_needs_no_links(hits):
    row = "<tr><td>{name}<td>{price}"
    before, after = (f"<table><tr><th>Plant{rows(row, each)}</table>" for each in (PLANTS, TWO))
    assert hits(after, {"max": 6}, before) == [{"title": "Hosta | £4"}, {"title": "Ivy | £6"}]


@pytest.mark.parametrize(
    ("message", "count"),
    [
        ("<aside><p>No products found.</p></aside>", 3),
        ("<div class=sidebar><p class=no-results>Brak</p></div>", 3),
        ("<p>No products in the basket.</p>", 3),
        ("<p hidden>No results.</p>", 3),
        ("<p>Showing 10 results.</p>", 3),
        ("<p>No plants match your choice.</p>", 0),
        ("<div class='alert alert-info'>Keine Treffer.</div>", 0),
        ("<p>0 results</p>", 0),
    ],
)
def test_only_the_contents_own_nothing_found_hides_a_list(hits, message, count):
    assert len(hits(f"{message}<ul>{rows()}</ul>")) == count


@pytest.mark.parametrize(
    ("markup", "reads"),
    [
        ("<form id=it class=product-filters><select name=a></select>", True),
        ("<form id=it aria-label='Filter plants'><select name=a></select>", True),
        ("<form id=it><h2>Filter by price</h2><input name=a><button>Apply</button>", True),
        ("<form id=it><input name=a><input type=submit value=Filtern>", True),
        ("<form id=it role=search><input name=a><button>Book</button>", True),
        ("<form id=it><input name=a><button>Apply</button>", False),
        ("<form id=it><h2>Filter coffee</h2><input name=a><button>Go</button>", False),
        ("<form id=it class=new-filter><input name=a><button>Go</button>", False),
        ("<form id=it class=filter><input name=a><button>Save filter</button>", False),
        ("<form id=it><input name=q><button>Create an alert</button>", False),
        ("<form id=it class=filter method=post><input name=a>", False),
        ("<form id=it class=filter hx-delete=/a><input name=a>", False),
        ("<form method=post><div id=it><input type=search></div>", False),
    ],
)
def test_a_filter_is_a_read_if_it_is_named_so_and_nothing_says_that_it_writes(
    internals, markup, reads
):
    internals.set_content(markup)
    assert internals.evaluate("ours.isRead(new ours.Form(it, {}))") == reads
    assert internals.evaluate("ours.isRead(new ours.Form(it, { readOnly: true }))")
