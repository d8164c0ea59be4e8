"""Rules must hold, and be true, on pages that the scan did not see."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webmcp_proxy.authoring.scanning.scopes import wide_scope
from webmcp_proxy.config.presets import presets

WRITE = "<input name=title placeholder=Title><textarea name=text></textarea>"
EMAIL = "<input type=email name=email>"


def writes_like(tag, fields):
    return [
        f"<form {tag} method=POST>{fields}<button>Create</button></form>",
        f"<form {tag} hx-post=/new>{fields}<button>Create</button></form>",
        f"<form {tag}>{fields}<button formmethod=post>Create</button></form>",
        f"<form {tag}>{fields}<textarea name=note></textarea><button>Create</button></form>",
    ]


@pytest.mark.parametrize("tag", ["name=record action=record", "id=search", "role=search", ""])
@pytest.mark.parametrize("target", ["/find", None])
def test_a_search_takes_no_form_that_writes(scan, tag, target):
    fields = "<input name=search_text>"
    search = f"<form {tag}>{fields}<button>Search</button></form>"
    found = scan({target: search})
    assert found.tools_on("/find", search) == ["search"]
    for write in writes_like(tag, fields):
        assert found.tools_on("/find", write) == [None]


@pytest.mark.parametrize("preset", [p for p in presets().values() if p.kind == "search"])
def test_nor_does_a_search_preset(preset):
    guard = ':not([method="post" i], [hx-post], :has([formmethod="post" i], textarea))'
    assert preset.rule["selector"].endswith(guard)


def test_a_search_that_changes_its_action_by_section_is_one_rule(scan):
    def page(action, section):
        form = f"<form action={action}><input type=hidden name={section}><input name=q></form>"
        return f"<div hidden>{form}</div><header><div id=quick>{form}</div></header>"

    found = scan({"/": page("/search", "all"), "/shop": page("/shop/search", "shop")})
    assert "or the section" in found.rule["description"]
    assert found.tools_on("/news", page("/news/search", "news")) == [None, "search"]


def test_searches_beside_the_site_s_own_say_what_they_cover(scan):
    header = "<header><form id=search action=/search><input name=q></form></header>"
    again = "<form id=full action=/search><input name=q><input type=checkbox name=old></form>"
    members = "<form class=member-search action=/members><input name=keyword></form>"
    menu = "<div hidden><input type=search id=branches></div>"
    pages = {"/": header + menu, "/search": header + again, "/members": header + members}
    assert [(rule["name"], rule["description"]) for rule in scan(pages).rules] == [
        ("search", "Search this site."),
        ("search_members", "Search or filter with this page's own form."),
    ]


def test_a_filter_whose_fields_vary_is_one_rule(scan):
    def page(*names):
        fields = "".join(f"<input type=number name={name}>" for name in names)
        return f"<form id=filters>{fields}<button>Apply</button></form>"

    assert scan({"/a": page(*"abcd"), "/b": page(*"aefg")}).rule["read_only"]


def test_a_form_whose_fields_bear_its_subject_s_number_is_one_rule(scan):
    def event(number):
        fields = f"<input type=hidden name=event_id><input name=seats[{number}]>{EMAIL}"
        return f"<h1>Talk {number}</h1><form name=booking method=post>{fields}<button>Book"

    found = scan({"/": "Home", "/events/soil/": event(1), "/events/seeds/": event(2)})
    assert found.rule["paths"] == ["/events/*"]


@pytest.mark.parametrize(
    ("seen", "unseen"),
    [
        ("/issues/new", "/projects/shop/issues/new"),
        ("/ann/nursery/issues/new", "/bo/shop/issues/new"),
        ("/ann/nursery/issues/1", "/bo/shop/issues/27"),
        ("/forum/plants-1/topic/create/", "/forum/tools-2/topic/create/"),
        ("/posting.php?mode=post&f=2", "/posting.php?mode=post&f=3"),
    ],
)
def test_paths_cover_the_same_page_of_another_project(scan, seen, unseen):
    form = f"<h2>New request</h2><form method=post>{WRITE}<button>Create</button></form>"
    found = scan({"/": "Home", seen: form})
    assert found.tools_on(unseen, form) == ["new_request"]
    assert found.tools_on("/account", form) == [None]
    assert found.rule["page"] == seen


segments = st.sampled_from(["a", "new", "7", "my-post", "x.php", "é", "a b", "*", ""])
paths = st.lists(segments, min_size=1, max_size=5).map(lambda parts: "/" + "/".join(parts))


@given(st.lists(paths, min_size=1, max_size=5), st.sampled_from([1, 3]))
def test_a_widened_scope_covers_the_pages_that_it_came_from(targets, a_series):
    assert len(wide_scope(targets, [], a_series).covered(targets)) == len(targets)


def test_a_form_in_every_page_s_sidebar_needs_no_paths(scan):
    page = f"<div id=sidebar><form method=post>{EMAIL}<button>Subscribe</button></form></div>"
    found = scan(dict.fromkeys(["/", "/a", "/b", "/c"], page))
    assert found.tools_on("/new-post", page) == ["subscribe"]
    assert "page" not in found.rule


def test_a_rule_for_every_topic_names_none(scan):
    def forum(name):
        fields = f"<fieldset><legend>Create topic in “{name}”</legend>{WRITE}</fieldset>"
        return f"<h1>{name}</h1><form id=new-post method=post>{fields}<button>Submit</button>"

    rule = scan({"/": "Home", "/forum/ferns/": forum("Ferns")}).rule
    assert (rule["name"], rule["paths"]) == ("create_topic", ["/forum/*"])
    assert "fern" not in rule["description"].lower()


def test_an_agent_is_sent_to_pages_like_a_product_s(scan):
    cart = "<form class=cart method=post><input type=hidden name=qty><button>Add to cart</button>"
    rule = scan({"/": "Home", "/shop/fern/": cart}).rule
    assert rule["page"] == "/shop/*"
    assert [(each["name"], each["allow_hidden"]) for each in rule["params"]] == [("qty", True)]


@pytest.mark.parametrize(
    ("posts", "page"),
    [
        (["/ferns/", "/palms/"], None),
        (["/?p=1", "/?p=2"], None),
        (["/about/", "/blog/ferns/"], "/blog/*"),
        (["/ann/nursery/issues/1"], "/*/issues/*"),
    ],
)
def test_an_agent_is_never_sent_to_one_post_of_many(scan, posts, page):
    form = "<form id=comments method=post><textarea name=comment></textarea><button>Post comment"
    found = scan({"/": "Home", "/hours/": "Open daily"} | dict.fromkeys(posts, form))
    assert found.rule.get("page") == page


def test_a_known_cart_is_filled_without_a_click(scan):
    found = scan("<form class=cart method=post><button class=single_add_to_cart_button>Add")
    assert found.rule["autosubmit"]
    assert "# A cart buys nothing" in found.text


@pytest.mark.parametrize(
    "heading",
    [
        "<h3>No comments yet</h3>",
        "<h3>3 replies</h3>",
        "<h4>Normal file <button>Unescape</button><button>Escape</button></h4>",
        "<div><div style=display:none><h2>All done</h2></div></div>",
        "<h2>Thank you!</h2>",
        "<h1><a href=//wordpress.test>Powered by WordPress</a></h1>",
    ],
)
def test_what_is_no_title_names_no_tool(scan, heading):
    rule = scan(f"{heading}<form method=post><input name=a><button>Order seeds now</button>").rule
    assert rule["name"] == "order_seeds"
    assert 'the form "' not in rule["description"]


def test_a_new_issue_is_no_comment(scan):
    form = f"<form class='comment form' method=post>{WRITE}<button>Create Request</button>"
    assert scan(form).rule["name"] == "create_request"


@pytest.mark.parametrize(
    "record",
    [
        "<textarea name=description>It drops its leaves.</textarea>",
        "<h3>Modify ticket</h3><input name=summary value=Leaves>",
        "<input type=hidden name=_method value=patch><input name=title value=Leaves>",
    ],
)
def test_of_a_form_that_also_edits_a_record_only_the_note_is_offered(scan, record):
    def form(fields):
        return f"<form id=issue method=post>{fields}<button>Submit</button></form>"

    found = scan({"/issues/1": form(f"{record}<textarea name=notes></textarea>")})
    assert found.rule["exclude"] == [':is(input, select, textarea)[name]:not([name="notes"])']
    assert found.tools_on("/issues/new", form(WRITE)) == [None]


def test_a_hidden_copy_does_not_cost_a_form_its_rule(scan):
    def box(kind):
        fields = f"<input type=hidden name=id value={kind}><input name=town>"
        return f"<form class='ask {kind}' method=post>{fields}<button>OK</button></form>"

    page = f"<div hidden>{box('spare')}</div>{box('first')}"
    found = scan(page)
    assert found.tools_on("/page", page) == [None, found.rule["name"]]
