import codecs
import json
import shlex
import ssl
import tomllib

import pytest
import trustme
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser
from starlette.testclient import TestClient

from tests.support.commands import Folder, serve_pages
from tests.support.page_table import document
from tests.support.servers import free_port
from tests.support.wire import ScriptedOrigin
from webmcp_proxy.app import create_app
from webmcp_proxy.config import load_config

SEARCH = '<form class="search-form" action="/find"><input name="q"><button>Search</button></form>'
NO_WRITE = ':not([method="post" i], [hx-post], :has([formmethod="post" i], textarea))'
FIELDS = '<label>Your e-mail *<input type="email" name="email"></label><textarea name="message"></textarea>'


def contact(extra="", tag="", buttons="<button>Send</button>"):
    return f'<form id="contact" method="post" {tag}>{FIELDS}{extra}{buttons}</form>'


def rules(folder, *pages):
    names = [folder.write(f"{n}.html", document(page)) for n, page in enumerate(pages)]
    return tomllib.loads(folder.run("scan", *names).stdout).get("forms", [])


def test_a_site_gets_a_config_that_works_as_it_stands(folder, origin):
    home = SEARCH + '<a href="/contact">Write</a>'
    page = SEARCH + "<h2>Ask the nursery</h2>" + contact()
    serve_pages(origin, {"/": document(home), "/contact": document(page)})
    assert folder.run("scan", origin.url, "--crawl", "-o", "webmcp.toml").exit_code == 0
    assert tomllib.loads(folder.read("webmcp.toml").decode()) == {
        "origin": {"base_url": origin.url},
        "forms": [
            {
                "name": "search",
                "description": "Search this site.",
                "selector": f"form.search-form{NO_WRITE}",
                "autosubmit": True,
            },
            {
                "name": "contact",
                "description": 'Prepare a message in the form "Ask the nursery".',
                "selector": "form#contact",
                "paths": ["/contact"],
            },
        ],
    }
    assert folder.run("check", "/", "--crawl", "--strict").exit_code == 0
    assert folder.read("webmcp.toml").startswith(b"#:schema ./webmcp.schema.json\n")
    assert json.loads(folder.read("webmcp.schema.json"))["title"] == "webmcp.toml"


@pytest.mark.parametrize(
    ("heading", "description"),
    [
        ("<h1>404</h1>", "Search this site."),
        ("<h1>Search results for: ferns</h1>", "Search this site."),
        ("<h1>Shop</h1><h2>Find a plant</h2>", 'Search with the form "Find a plant".'),
    ],
)
def test_a_search_is_not_described_by_the_title_of_its_page(folder, heading, description):
    assert [rule["description"] for rule in rules(folder, heading + SEARCH)] == [description]


def test_json_lists_every_form_in_order(folder):
    login = '<form id="login" method="post"><input name="user"><input type="password" name="pw">'
    result = folder.run("scan", "-", "--json", stdin=f"{login}</form>{SEARCH}")
    keys = ("index", "kind", "name", "selector", "mode", "autosubmit", "proposed")
    forms = [
        (0, "login", "log_in", "form#login", "auto", False, False),
        (1, "search", "search", f"form.search-form{NO_WRITE}", "auto", True, True),
    ]
    assert json.loads(result.stdout) == {
        "pages": [{"page": "-", "forms": [dict(zip(keys, form, strict=True)) for form in forms]}]
    }


@pytest.mark.parametrize(
    ("field", "reason"),
    [
        ('<input type="PASSWORD" name="x">', "password"),
        ('<input name="x" autocomplete="current-password">', "password"),
        ('<input name="x" autocomplete="one-time-code">', "password"),
        ('<input name="x" autocomplete="cc-number">', "payment card"),
        ('<label>Card number <input name="x"></label>', "payment card"),
        ('<div id="card-element"></div>', "payment card"),
    ],
)
def test_no_rule_for_passwords_and_cards(folder, field, reason):
    result = folder.run("scan", "-", stdin=contact(field))
    assert "forms" not in tomllib.loads(result.stdout)
    assert f"asks for a {reason}" in result.stdout
    assert f"asks for a {reason}" in result.stderr


@pytest.mark.parametrize(
    "form",
    [
        contact().replace("<textarea", '<textarea autocomplete="new-password"'),
        '<form method="post">Lost your password? <input name="forgotPassword"><button>Reset',
    ],
)
def test_a_mention_of_passwords_is_no_password(folder, form):
    assert len(rules(folder, form)) == 1


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "cp1251"])
def test_a_page_reads_the_same_as_served_and_as_an_editor_saves_it(folder, codec):
    page = f'<meta charset="windows-1251"><h2>Пишите</h2>{contact()}'
    assert "Пишите" in folder.run("scan", "-", stdin=page.encode(codec)).stdout


@pytest.mark.parametrize(
    "form",
    [
        SEARCH.replace("<form", "<form method=POST"),
        SEARCH.replace("<button", "<button formmethod=post"),
        '<form><input name="amount"><button>Transfer</button></form>',
        '<form class="search"><input type="email" name="q"><button>Alert me</button></form>',
    ],
)
def test_only_a_get_search_is_sent_without_a_click(folder, form):
    [rule] = rules(folder, form)
    assert "autosubmit" not in rule


@pytest.mark.parametrize(
    "generated",
    ["f-8a3c91", "wpcf7-f5-p1-o1", "css-abcdef", "sc-bdVaJa", "Search_form__aBcDe", ":r1:"],
)
def test_generated_ids_and_classes_are_avoided(folder, generated):
    [rule] = rules(
        folder, SEARCH.replace('class="search-form"', f'id="{generated}" class="{generated}"')
    )
    assert rule["selector"] == 'form[action$="/find"]' + NO_WRITE


def test_a_position_holds_on_pages_with_more_siblings(folder):
    box, login = (
        f"<div>{SEARCH}</div>",
        f"<div>{SEARCH.replace('<b', '<input type=password><b')}</div>",
    )
    found = rules(folder, box, login + box)
    taken = LexborHTMLParser(login + box).css(found[0]["selector"])
    assert [form.css_matches("[type=password]") for form in taken] == [False]


def test_a_selector_always_says_something_of_its_form(folder):
    [rule] = rules(
        folder, '<form id="form" class="inline"><input name="q"><button>Go</button></form>'
    )
    assert rule["selector"] == 'form:has([name="q"])' + NO_WRITE


def test_one_form_on_many_pages_is_one_rule_although_one_page_has_it_twice(folder):
    header = f"<header>{SEARCH}</header>"
    [rule] = rules(folder, header, header + f"<main>{SEARCH}</main>", header)
    assert rule["selector"] == f"header form.search-form{NO_WRITE}"


def test_what_differs_between_pages_stays_out_of_the_rule(folder):
    cart = (
        '<h1>{0}</h1><form class="cart" method="post" action="/product/{0}/">'
        '<input type="number" name="quantity"><button>Add to cart</button></form>'
    )
    [rule] = rules(folder, cart.format("fern"), cart.format("ivy"))
    assert (rule["name"], rule["selector"]) == ("add_to_cart", "form.cart")
    assert "fern" not in rule["description"]


def test_a_description_claims_no_more_than_the_form_says(folder):
    [rule] = rules(
        folder, '<form method="post"><h2>Book a tour</h2><input type="email" name="a"><button>Go'
    )
    assert (rule["name"], rule["description"][:31]) == (
        "book_tour",
        'Fill in the form "Book a tour".',
    )


def test_different_forms_get_different_names(folder):
    shop = SEARCH.replace("/find", "/shop").replace('"q"', '"q" placeholder="Search products"')
    assert [rule["name"] for rule in rules(folder, SEARCH + shop)] == ["search", "search_products"]


def test_a_form_for_each_item_of_a_list_gets_no_rule(folder):
    item = (
        '<form method="post"><input type="hidden" name="id" value="{}"><button>Buy</button></form>'
    )
    assert rules(folder, item.format(1) + item.format(2)) == []


def test_a_form_named_by_hand_is_left_alone_and_keeps_its_name(folder):
    by_hand = contact(tag='toolname="search" tooldescription="d"')
    [rule] = rules(folder, by_hand + SEARCH)
    assert rule["name"] != "search"


OLD = (
    '# Mine, café\n[[forms]] # keep\nname = "contact"\ndescription = "d"\nselector = ".search-form"'
)


@pytest.mark.parametrize(
    "saved",
    [
        OLD.encode(),
        OLD.encode("utf-8-sig"),
        OLD.replace("\n", "\r\n").encode() + b"\r\n",
        codecs.BOM_UTF16_LE + OLD.replace("\n", "\r\n").encode("utf-16-le"),
        codecs.BOM_UTF16_BE + OLD.encode("utf-16-be"),
    ],
)
def test_an_existing_config_only_gains_what_it_lacks(folder, saved):
    folder.write("webmcp.toml", saved)
    folder.write("page.html", document(SEARCH + "<h2>Écrivez</h2>" + contact()))
    folder.run("scan", "page.html", "-o", "webmcp.toml")
    extended = folder.read("webmcp.toml")
    assert extended.startswith(saved)
    tools = folder.json("check", "page.html")["pages"][0]["tools"]
    assert [tool["name"] for tool in tools] == ["contact", "contact_ecrivez"]
    assert "Écrivez" in tools[1]["description"]
    folder.run("scan", "page.html", "-o", "webmcp.toml")
    assert folder.read("webmcp.toml") == extended
    assert sorted(file.name for file in folder.path.iterdir()) == ["page.html", "webmcp.toml"]


@pytest.mark.parametrize(
    "content",
    [
        "my notes, not TOML",
        'forms = [{ name = "a", description = "d", selector = "#a" }]',
        'inherits = "parent.toml"',
    ],
)
def test_a_file_that_cannot_take_more_rules_is_left_as_it_is(folder, content):
    folder.write("parent.toml", OLD.replace(".search-form", "#a"))
    folder.write("webmcp.toml", content)
    result = folder.run("scan", "-", "-o", "webmcp.toml", stdin=SEARCH)
    assert (result.exit_code, folder.read("webmcp.toml")) == (2, content.encode())


@pytest.fixture(scope="module")
def untrusted_origin():
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(tls)
    with ScriptedOrigin(tls) as server:
        yield f"https://127.0.0.1:{server.port}/"


@pytest.mark.parametrize("command", ["scan", "check"])
@pytest.mark.parametrize(
    ("target", "reason"),
    [
        ("http://127.0.0.1:{closed}/", "cannot connect"),
        ("{tls}", "bad certificate"),
        ("{origin}/a.pdf", "is application/pdf, not a web page"),
        ("{origin}/loop", "redirects without end"),
        ("a.pdf", "is a PDF"),
        ("webmcp.toml", "is empty"),
        ("a.mhtml", "is a web archive"),
        ("notepad.html", "is in UTF-16"),
        ("example.test", "starts with https://"),
        ("/contact-page", "needs [origin]"),
        ("http://[bad", "http://[bad"),
    ],
)
def test_what_cannot_be_read_gets_one_line(
    folder, origin, untrusted_origin, command, target, reason
):
    pdf = {"body": "%PDF-1.7", "content_type": "application/pdf"}
    serve_pages(origin, {"/a.pdf": pdf, "/loop": {"status": 302, "headers": {"Location": "/loop"}}})
    folder.write("webmcp.toml", "")
    folder.write("a.pdf", b"%PDF-1.7\n")
    folder.write("a.mhtml", f"From: <Saved by Blink>\r\n\r\n{SEARCH}")
    folder.write("notepad.html", SEARCH.encode("utf-16"))
    result = folder.run(
        command, target.format(closed=free_port(), tls=untrusted_origin, origin=origin.url)
    )
    [line] = result.output.splitlines()
    assert (result.exit_code, result.stdout) == (1, "")
    assert reason in line


def test_a_page_with_no_forms_gets_one_line_and_no_file(folder):
    result = folder.run("scan", "-", "-o", "webmcp.toml", stdin="<p>Hello")
    [line] = result.output.splitlines()
    assert (result.exit_code, list(folder.path.iterdir())) == (0, [])
    assert "no forms found" in line


words = st.sampled_from(["search", "a", "form", "Search", "contact", "x-1", 'q"\\', "a b", "é", ""])
prose = st.text(st.characters(codec="utf-8", exclude_characters="<&"), max_size=700)
controls = st.builds(
    str.format,
    st.sampled_from(
        [
            "<label>{1}<input name='{0}' required></label>",
            "<input type=radio name='{0}'>",
            "<input type=checkbox name='{0}'>{1}",
            "<input type=hidden name='{0}'>",
            "<input type=file name='{0}' required>",
            "<textarea id='{0}'></textarea>",
            "<select name='{0}'><option>1</select>",
            "<button name='{0}'>{1}</button>",
            "<button>Delete</button>",
            "<button type=button class='{0}'>Go</button>",
            "<button formmethod=post>Search</button>",
            "<legend>{1}</legend>",
        ]
    ),
    words,
    prose,
)
forms = st.builds(
    "<{0} class='{1}'><form id='{2}' class='{3}' action='/{4}' method={5}>{6}</form></{0}>".format,
    st.sampled_from(["div", "header", "table", "x-y", "a:b"]),
    *[words] * 4,
    st.sampled_from(["get", "post"]),
    st.lists(controls, max_size=5).map("".join),
)
pages = st.lists(forms, min_size=1, max_size=4).map(lambda each: document("".join(each)))


# Shrinking a failure would take minutes.
@settings(max_examples=settings.default.max_examples // 2, phases=[Phase.generate])
@given(st.lists(pages, min_size=1, max_size=3))
def test_whatever_the_pages_the_proposals_are_sound(tmp_path_factory, site):
    folder = Folder(tmp_path_factory.mktemp("site"))
    names = [folder.write(f"{number}.html", page) for number, page in enumerate(site)]
    scanned = folder.json("scan", *names, "-o", "webmcp.toml")["pages"]
    checked = folder.json("check", *names)
    for markup, page, report in zip(site, scanned, checked["pages"], strict=True):
        tree = LexborHTMLParser(markup)
        for form, node in zip(page["forms"], tree.css("form"), strict=True):
            assert {match.mem_id for match in tree.css(form["selector"])} == {node.mem_id}
            assert not (form["autosubmit"] and node.attrs["method"] == "post")
        proposed = [form["name"] for form in page["forms"] if form["proposed"]]
        assert [tool["name"] for tool in report["tools"]] == proposed
        for finding in checked["findings"] + report["findings"]:
            assert finding["severity"] != "error"
            assert not finding["code"].endswith(("too-long", "no-match", "duplicate-match"))
            assert not finding["code"].startswith("exposed")


@pytest.mark.parametrize("before", ["\n", "# My rules\n"])
def test_a_file_without_settings_gains_the_origin_too(folder, origin, before):
    serve_pages(origin, {"/": document(SEARCH)})
    folder.run("scan", origin.url, "-o", folder.write("webmcp.toml", before))
    assert folder.read("webmcp.toml").startswith(before.encode())
    assert folder.run("check", "/", "--strict").exit_code == 0


def test_a_config_that_says_how_to_reach_the_origin_is_kept_to(folder, origin):
    serve_pages(origin, {"/": document(SEARCH)})
    old = f'[origin]\nbase_url = "http://shop.test"\nconnect_to = "127.0.0.1:{origin.port}"\n'
    pasted = old + folder.run("scan", "/", "-c", folder.write("old.toml", old)).stdout
    folder.run("scan", "/", "-c", "old.toml", "-o", "new.toml")
    assert tomllib.loads(pasted) == tomllib.loads(folder.read("new.toml").decode())


def test_a_form_that_a_rule_covers_only_elsewhere_is_named(folder, origin):
    serve_pages(origin, {"/": "<p>Home", "/a%20b": contact(), "/help": contact()})
    folder.run("scan", origin.url, f"{origin.url}/a%20b", "-o", "webmcp.toml")
    assert folder.json("check", "/a%20b")["pages"][0]["tools"][0]["name"] == "contact"
    said = folder.run("scan", "/a%20b", "/help", "-o", "webmcp.toml").stderr
    assert 'on /help: it is the tool "contact" only on other pages' in said


def test_a_star_in_a_path_does_not_widen_the_rule(folder, origin):
    serve_pages(origin, {"/": "<p>Home", "/a*": contact()})
    written = tomllib.loads(folder.run("scan", origin.url, f"{origin.url}/a*").stdout)
    assert written["forms"][0]["paths"] == ["/a?"]


BUILT = """<div id=root></div><style>.gone { display: none }</style><script>
  root.innerHTML = location.pathname == "/" ? "<a href=/visit>Visit</a>" : `<h1>Book a visit</h1>
    <form method=post><label>Town <input name=f_1></label>
    <p class=gone><label>Fax <input name=f_2></label></p><button>Book</button></form>`
</script>"""


def test_a_page_that_a_script_builds_is_pointed_out(folder):
    said = folder.run("scan", "-", stdin=document(SEARCH + BUILT)).stderr
    assert "JavaScript seems to build -; add --browser" in said
    assert "--browser" not in folder.run("scan", "-", stdin=document(SEARCH)).stderr


def test_the_browser_sees_what_scripts_build_link_and_hide(in_browser, origin):
    serve_pages(origin, {"/": document(BUILT), "/visit": document(BUILT)})
    [rule] = tomllib.loads(in_browser("scan", origin.url, "--crawl").stdout)["forms"]
    assert (rule["name"], rule["paths"]) == ("book_visit", ["/visit"])
    assert rule["params"] == [{"name": "f_1", "as": "town"}]


@pytest.mark.parametrize(
    ("under_another_name", "host_header"),
    [
        ({"body": document(SEARCH).encode()}, None),
        ({"status": 400}, "origin"),
        ({"status": 301, "headers": {"Location": "/"}}, "origin"),
        ({"body": b"<title>It works</title>"}, "origin"),
    ],
)
def test_the_visitor_s_host_is_replaced_only_if_the_site_refuses_it(
    folder, origin, under_another_name, host_header
):
    def script(request, wire):
        is_own = origin.url.endswith(request.get("host"))
        wire.reply(**{"body": document(SEARCH).encode()} if is_own else under_another_name)

    origin.script = script
    written = tomllib.loads(folder.run("scan", origin.url).stdout)
    assert written["origin"].get("host_header") == host_header


def test_a_site_that_sends_no_transform_gets_the_key_that_overrides_it(folder, origin):
    page = {"body": document(SEARCH), "headers": {"Cache-Control": "private, no-transform"}}
    serve_pages(origin, {"/": page})
    assert "ignore_no_transform = true" in folder.run("scan", origin.url).stdout
    old = folder.write("old.toml", "[injection]\nscript = true\n")
    assert "set injection.ignore_no_transform" in folder.run("scan", origin.url, "-o", old).stderr
    folder.run("scan", origin.url, "-o", "webmcp.toml")
    with TestClient(create_app(load_config(folder.path / "webmcp.toml"))) as visitor:
        answer = visitor.get("/")
    assert 'toolname="search"' in answer.text
    assert answer.headers["cache-control"] == "private, no-transform"


def test_the_browser_finds_the_button_that_shows_a_form_and_sends_nothing(in_browser, origin):
    page = f"""<style>.panel {{ transition: 9s }} .panel:not(.on) {{ visibility: hidden }}</style><div class=panel>{contact()}</div>
      <button class=like onclick="fetch('/like', {{method: 'POST'}}); location = '/away'">Like</button>
      <button class=write onclick="document.querySelector('.panel').classList.add('on')">Write</button>"""
    serve_pages(origin, {"/": document(page)})
    [rule] = tomllib.loads(in_browser("scan", origin.url, "--browser").stdout)["forms"]
    assert rule["open"] == "button.write"
    assert {request.target for request in origin.requests} <= {"/", "/favicon.ico"}


SEVERAL_BUTTONS = {
    "<button name=clear>Clear</button><button name=go>Send</button>": 'button[name="go"]',
    "<input type=submit value=Vorschau><input type=submit id=ok value=Senden>": "#ok",
    "<button name=a>Create</button><button name=b>Create and add more</button>": 'button[name="a"]',
    "<button>Call me back</button>": None,
}


def test_the_script_says_which_button_a_saved_page_s_rule_names(folder, in_browser):
    forms = [
        f"<form id={'abcd'[n]}x method=post><input name=phone{'abcd'[n]}>{buttons}</form>"
        for n, buttons in enumerate(SEVERAL_BUTTONS)
    ]
    unmarked = "<form action=/staff><input name=town><button>Find</button></form>"
    never_run = "<script>document.forms[0].remove()</script>"
    page = folder.write("a.html", document("".join(forms) + unmarked + never_run))
    *writes, search = tomllib.loads(in_browser("scan", page).stdout)["forms"]
    assert [rule.get("submit") for rule in writes] == list(SEVERAL_BUTTONS.values())
    assert search["autosubmit"]


def test_the_next_steps_can_be_pasted_into_a_shell(folder):
    page = "<form id=search><label>Title <input name=field_1></label><button>Search</button>"
    said = folder.run("scan", folder.write("a.html", page), "-o", "my site.toml").stderr
    assert shlex.split(said.rpartition("or: ")[2]) == [
        *("webmcp-proxy", "call", "a.html", "search", '{"title": "test"}', "--send"),
        *("-c", "my site.toml"),
    ]


def test_the_password_in_a_target_is_written_nowhere(folder, origin):
    serve_pages(origin, {"/": document(SEARCH)})
    result = folder.run("scan", origin.url.replace("//", "//u:sesame@"), "-o", "a.toml", "--json")
    assert "sesame" not in result.output + folder.read("a.toml").decode()


def test_a_config_whose_origin_is_on_the_command_line_gains_rules(folder, origin):
    serve_pages(origin, {"/": document(SEARCH)})
    folder.write("a.toml", "[origin]\nread_timeout = 5\n")
    assert folder.run("scan", "/", "--origin", origin.url, "-o", "a.toml").exit_code == 0
    assert b"[[forms]]" in folder.read("a.toml")
