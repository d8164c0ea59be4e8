import pytest

from webmcp_proxy.authoring.pages import NOT_FOUND_PATH

NEWSLETTER = "<form method=post><input type=email name=email><button>Subscribe</button></form>"
LOGIN = "<form method=post><input type=email name=email><input type=password name=p><button>Log in</button></form>"
DELETE = "<form method=post><input type=email name=email><button>Delete my account</button></form>"


def test_a_weak_selector_gets_paths(scan):
    found = scan({"/": "Home", "/news": NEWSLETTER})
    assert found.tools_on("/news", NEWSLETTER) == ["subscribe"]
    assert found.tools_on("/login", LOGIN) == found.tools_on("/account", DELETE) == [None]


def test_a_weak_selector_on_every_page_is_not_widened(scan):
    found = scan(dict.fromkeys(["/", "/account/a", "/account/b", "/account/c"], NEWSLETTER))
    assert found.tools_on("/account/delete", DELETE) == [None]


def test_a_form_in_the_footer_is_found_on_other_pages_too(scan):
    footer = f"<footer>{NEWSLETTER}</footer>"
    found = scan({"/": footer, "/a": footer})
    assert found.tools_on("/account", DELETE + footer) == [None, "subscribe"]


def test_a_search_is_never_a_write_on_another_page(scan):
    found = scan("<form><input name=q><button>Go</button></form>")
    assert found.tools_on("/quiz", "<form method=post><input name=q></form>") == [None]


def test_a_saved_page_has_no_path_so_its_selector_is_tight(scan):
    found = scan({None: f"<aside>{NEWSLETTER}</aside>"})
    assert found.tools_on("/", f"{DELETE}<aside>{NEWSLETTER}</aside>") == [None, "subscribe"]
    assert found.tools_on("/", f"<aside>{LOGIN}</aside>") == [None]
    assert "Add paths" in found.text


@pytest.mark.parametrize(
    "saved", ["search.html", "../search/index.html", "https://a.test/news/search"]
)
def test_the_addresses_of_a_saved_page_are_not_relied_on(scan, saved):
    form = "<form action='{}'><input name=q><button>Search</button></form>".format
    assert scan({None: form(saved)}).tools_on("/", form("?")) == ["search"]


def product(name, tag="", strip=""):
    form = f"<form method=post action=/shop/{name}/ {tag}><input name=quantity><button>Add to cart</button></form>"
    return f"<title>{name}</title><main><h1>{name}</h1>{form}</main>{strip}"


@pytest.mark.parametrize("tag", ["", "class=cart", "id=buy-{}"])
@pytest.mark.parametrize("seen", [["fern"], ["fern", "palm", "moss"]])
def test_a_new_product_has_the_tool(scan, seen, tag):
    found = scan({"/": "Home"} | {f"/shop/{n}/": product(n, tag.format(n)) for n in seen})
    assert found.tools_on("/shop/ivy/", product("ivy", tag.format("ivy"))) == ["add_to_cart"]
    assert "fern" not in found.rule["description"]


def test_the_cart_is_not_that_of_a_product_beside_this_one(scan):
    strip = "<article><h3><a href=/shop/moss/>Moss</a></h3><form class=cart method=post><button>Add to cart</button></form></article>"
    found = scan({"/shop/fern/": product("fern", "class=cart", strip), "/sold-out": strip})
    page = strip + product("ivy", "class=cart")
    assert found.tools_on("/shop/ivy/", page) == [None, "add_to_cart"]


def test_pages_of_one_script_are_told_apart_by_their_query(scan):
    found = scan({"/index.php": "Home", "/index.php?page=news&utm_source=x": NEWSLETTER})
    assert (found.rule["paths"], found.rule["query"]) == (["/index.php"], {"page": "news"})


@pytest.mark.parametrize(
    "probe", [NOT_FOUND_PATH, f"/en{NOT_FOUND_PATH}/", "/?from=%2Fno-such-page%2Fwebmcp"]
)
def test_the_path_that_a_crawl_makes_up_is_in_no_rule(scan, probe):
    found = scan({"/news": NEWSLETTER, probe: NEWSLETTER})
    assert found.rule["paths"] == ["/news"]
    assert "no-such-page" not in found.text


def test_a_known_form_gets_its_preset_and_no_more(scan):
    search = "<form class=search-form role=search><input type=search name=s></form>"
    assert scan(search).rule == {"preset": "wordpress-search"}


def test_a_search_that_a_preset_takes_anyway_gets_no_second_rule(scan):
    search = "<form {} role=search><input name=s></form>".format
    found = scan({"/a": search("id=top"), "/b": search("class=search-form") * 2})
    assert found.rules == [{"preset": "wordpress-search"}]


def test_the_form_that_sorts_the_hits_is_not_the_shop_s_search(scan):
    form = "<form>{}<input type=hidden name=post_type value=product></form>".format
    page = form("<select name=orderby></select><input type=hidden name=s>") + form("<input name=s>")
    assert scan(page).tools_on("/", page) == [None, "search_products"]


@pytest.mark.parametrize(
    "markup",
    [
        "<form class=searchform><input type=hidden name=s value=session><input name=query></form>",
        "<form class=search-form method=post><input name=s><button>Search</button></form>",
        "<form class=cart action=//shop.test><button class=single_add_to_cart_button>Buy</button>",
    ],
)
def test_a_form_that_only_looks_like_a_known_one_gets_no_preset(scan, markup):
    assert "preset" not in scan(markup).rule


def test_a_form_builder_s_forms_each_get_a_rule(scan):
    form = "<h2>{1}</h2><div class=wpcf7><form class=wpcf7-form method=post><input type=hidden name=_wpcf7 value={0}><input name=a><input type=submit></form></div>".format
    page = form(8, "Quotes") + form(9, "Visits")
    found = scan(page)
    assert {rule["preset"] for rule in found.rules} == {"contact-form-7"}
    assert found.tools_on("/page", page) == ["quotes", "visits"]


@pytest.mark.parametrize(
    ("markup", "selector", "autosubmit"),
    [
        ("<input type=search name=q hx-get=/plants>", 'input[name="q"]', True),
        (
            "<div class=site-search><input name=query><button>Go</button></div>",
            "div.site-search",
            True,
        ),
        (
            "<div id=signup><p><input type=email></p><p><button>Subscribe</button></p></div>",
            "#signup",
            None,
        ),
    ],
)
def test_fields_without_a_form_get_a_rule(scan, markup, selector, autosubmit):
    rule = scan(f"<main><h1>Plants</h1>{markup}</main>").rule
    assert (rule["selector"].partition(":not(")[0], rule.get("autosubmit")) == (
        selector,
        autosubmit,
    )


@pytest.mark.parametrize(
    "markup",
    [
        "<input name=a>",
        pytest.param(
            "".join(f"<p><input name=row{n}><button>Save</button>" for n in range(30)), id="rows"
        ),
        "<div><input type=checkbox>Dark<button>OK</button></div>",
        "<div><button aria-label=Close></button><textarea name=embed></textarea></div>",
        "<div><input readonly value=https://a.test><button>Copy</button></div>",
    ],
)
def test_a_stray_field_gets_none(scan, markup):
    assert scan(markup).rules == []


@pytest.mark.parametrize("inside", ["", "<div><form><input name=nf-field-1></form></div>"])
def test_a_preset_knows_its_form_before_and_after_a_script_builds_it(scan, inside):
    rule = scan(f"<div class=nf-form-cont id=nf-form-2-cont>{inside}</div>").rule
    assert (rule["preset"], rule["selector"]) == ("ninja-forms", '[id="nf-form-2-cont"] form')
