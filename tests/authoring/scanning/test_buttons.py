from types import SimpleNamespace

import pytest
from selectolax.lexbor import LexborHTMLParser

from webmcp_proxy.authoring.scanning.proving import _saying_the_purpose

FIELD = "<label>Phone <input name=phone></label>"
FORM = f"<form id=call method=post>{FIELD}<button>Send</button></form>"


def test_markup_alone_names_no_button_among_several(scan):
    buttons = "<button name=a>Continue shopping</button><button name=b>Place order</button>"
    rule = scan(f"<form method=post>{FIELD}{buttons}</form>").rule
    assert "submit" not in rule
    assert "button" not in rule["description"]


def test_steps_in_one_page_get_next(scan):
    step = "<div {}><input name={}><button type=button class=back>Back</button>{}</div>".format
    forward = "<button type=button class='btn next'>Next</button>"
    steps = step("", "a", forward) + step("hidden", "b", forward)
    rule = scan(
        f"<form id=quote method=post>{steps}{step('hidden', 'c', '<button class=btn>Send</button>')}"
    ).rule
    assert rule["next"] == "button.next"


@pytest.mark.parametrize("button", ["<input type=submit value=Submit>", "<button>Next</button>"])
def test_next_never_matches_on_the_last_page_of_a_wizard(scan, button):
    def step(number):
        back = "<button name=goto>Previous</button>" * (number > 0)
        return f"<main><p>Step {number + 1} of 3</p><form method=post><input type=hidden name=current_step value={number}><input name={'abc'[number]}>{back}{button}</form></main>"

    found = scan(step(0))
    pressed = [LexborHTMLParser(step(n)).css(found.rule["next"]) for n in range(3)]
    assert [[node.attrs.get("name") for node in each] for each in pressed] == [[None], [None], []]
    assert found.tools_on("/page", step(2)) == [found.rule["name"]]


@pytest.mark.parametrize(
    "buttons",
    [
        "<button>Continue</button>",
        "<button name=a>Continue shopping</button><button name=b>Send</button>",
    ],
)
def test_a_button_that_may_send_is_not_next(scan, buttons):
    assert "next" not in scan(f"<form method=post>{FIELD}{buttons}</form>").rule


@pytest.mark.parametrize(
    "markup",
    [
        "<button id=it commandfor=d command=show-modal>Call</button><dialog id=d>{}<button commandfor=d command=close>x</button></dialog>",
        "<button id=it popovertarget=d>Call</button><div id=d popover>{}</div>",
        "<a id=it data-bs-toggle=modal data-bs-target=#d>Call</a><div id=d class=modal><div>{}</div></div>",
        "<button id=it onclick=\"document.getElementById('d').showModal()\">Call</button><dialog id=d>{}</dialog>",
        "<details class=call><summary id=it>Call</summary>{}</details><details><summary>More</summary></details>",
    ],
)
def test_a_form_in_a_closed_panel_gets_open(scan, markup):
    page = markup.format(FORM)
    assert [node.id for node in LexborHTMLParser(page).css(scan(page).rule["open"])] == ["it"]


@pytest.mark.parametrize(
    ("tag", "fields", "read_only", "autosubmit"),
    [
        ("", "<input name=q><button>Go</button>", None, True),
        ("", "<input name=town><button>Search</button>", True, None),
        ("method=post", "<input name=town><button>Search</button>", True, None),
        ("hx-post=/s", "<input name=q><button>Search</button>", True, None),
        ("", "<input name=q><button>Save search</button>", None, None),
        ("method=post", "<input name=q><button>Go</button>", None, None),
        ("", "<input name=amount><button>Transfer</button>", None, None),
    ],
)
def test_only_a_search_is_a_read_and_only_a_get_is_sent_unasked(
    scan, tag, fields, read_only, autosubmit
):
    rule = scan(f"<form {tag}>{fields}</form>").rule
    assert (rule.get("read_only"), rule.get("autosubmit")) == (read_only, autosubmit)


def test_of_a_form_around_the_whole_page_the_main_part_is_taken(scan):
    rule = scan(
        "<form method=post id=aspnetForm><input type=hidden name=__VIEWSTATE>"
        "<header><input name=search><input type=submit id=find value=Search></header>"
        f"<h1>Call back</h1>{FIELD}<label>Name <input name=n></label><input type=submit id=send value=Send>"
    ).rule
    assert (rule["name"], rule["exclude"]) == (
        "call_back",
        ['[name="search"]'],
    )


HIDDEN_SUBMIT = "<input type=submit value=Send style=display:none>"
TRAP = "<p hidden><label>Website <input name=url></label></p>"
NAME = "<label>Name <input name=n></label>"


@pytest.mark.parametrize(
    "markup",
    [
        f"<form method=post>{FIELD}<button name=go>Continue</button>{HIDDEN_SUBMIT}</form>",
        f"<form method=post>{FIELD}{TRAP}<button name=go>Continue</button>{HIDDEN_SUBMIT}</form>",
        f"<form method=post>{FIELD}<button type=button id=go>Continue</button>{HIDDEN_SUBMIT}</form>",
        f"<form method=post><p><button type=button id=g>Continue with Google</button></p>{FIELD}<button>Join</button></form>",
        f"<form method=post>{FIELD}<p><button type=button id=m>Next month</button></p>{NAME}<button>Book</button></form>",
        f"<form method=post>{FIELD}<p><button type=button id=m>Weiterempfehlen</button></p>{NAME}<button>Senden</button></form>",
        f"<dialog><form method=post>{FIELD}<button name=a>Continue</button>{NAME}<button name=b>Send</button></form></dialog>",
        f"<main>Step 1 of 2<form method=post><input type=hidden name=step value=1>{FIELD}<button>Subscribe</button></form></main>",
    ],
)
def test_without_a_later_step_nothing_is_pressed_unasked(scan, markup):
    assert "next" not in scan(markup).rule


@pytest.mark.parametrize(
    "steps",
    [
        f"<p>{FIELD}<button type=button id=on>Next step</button></p><p>{NAME}<button>Send</button></p>",
        f"<p>{FIELD}<button id=on>Next: your name</button></p><p hidden>{NAME}<button id=go>Send</button></p>",
        f"<p>{FIELD}</p><p hidden>{NAME}</p><button type=button id=on>Weiter</button>{HIDDEN_SUBMIT}",
    ],
)
def test_other_layouts_of_steps(scan, steps):
    assert scan(f"<form method=post>{steps}</form>").rule["next"] == "#on"


@pytest.mark.parametrize("words", ["Add to cart", "Accept all", "Delete"])
def test_a_button_that_decides_something_is_no_opener(scan, words):
    page = f"<button data-bs-target=#d>{words}</button><div id=d class=modal>{FORM}</div>"
    assert "open" not in scan(page).rule


@pytest.mark.parametrize("tag", ["", "action=/lead onsubmit='return false'"])
def test_personal_details_that_a_script_may_send_wait_for_the_person(scan, tag):
    rule = scan(f"<form {tag}>{FIELD}<button>Find me a gardener</button></form>").rule
    assert (rule.get("read_only"), rule.get("autosubmit")) == (None, None)


def test_a_directory_is_still_a_search(scan):
    assert scan("<form action=/staff><input name=surname><button>Find</button>").rule["read_only"]


def test_a_trap_that_only_some_pages_have_is_excluded(scan):
    pages = {"/a": FORM, "/b": FORM.replace(FIELD, f"{FIELD}<input name=honeypot>")}
    assert scan(pages).rule["exclude"] == ['[name="honeypot"]']


@pytest.mark.parametrize(
    ("captions", "chosen"),
    [
        (["Create", "Create and continue"], "Create"),
        (["Create label only", "Publish"], None),
        (["Post notice", "Preview post"], "Post notice"),
    ],
)
def test_of_several_buttons_that_send_only_the_plain_one_is_named(captions, chosen):
    candidates = [SimpleNamespace(text=text) for text in captions]
    button = _saying_the_purpose(SimpleNamespace(purpose="other"), candidates)
    assert (button and button.text) == chosen
