import pytest

FIELDS = "<label>Email <input type=email name=email></label><label>Message <textarea name=message></textarea></label>"


def form(fields=FIELDS, button="Send", tag=""):
    return f"<form method=post {tag}>{fields}<button>{button}</button></form>"


def test_forms_with_the_same_fields_are_told_apart_by_their_headings(scan):
    headings = ["Ask for a quote", "Report a fault", "Press enquiries", "Work with us"]
    found = scan(
        {f"/p{n}": f"<h1>{h}</h1>{form(tag='class=contact')}" for n, h in enumerate(headings)}
    )
    assert [r["name"] for r in found.rules] == [
        "ask_quote",
        "report_fault",
        "press_enquiries",
        "work",
    ]
    assert all(h in r["description"] for h, r in zip(headings, found.rules, strict=True))


def test_forms_that_say_the_same_are_told_apart_by_their_fields(scan):
    other = FIELDS + "<label>Order number <input name=order></label>"
    found = scan({"/a": "<h1>Contact</h1>" + form(), "/b": "<h1>Contact</h1>" + form(other)})
    assert ["Order number" in rule["description"] for rule in found.rules] == [False, True]


@pytest.mark.parametrize(
    ("markup", "heading"),
    [
        (
            "<article><header><h1>Visits</h1></header><div><p>Hi</p><ul></ul>{}</div></article>",
            "Visits",
        ),
        ("<h1>Ferns</h1><h2>Visits</h2><p>Hi</p>{}", "Visits"),
        ("<main><h1>Visits</h1></main><footer>{}</footer>", None),
        ("<h2>Visits</h2><ul><li><a href=/a>A</a></ul>{}", None),
        ("<h2 hidden>Visits</h2>{}", None),
        ("<div class=card-header>Visits</div><div><p>Hi</p>{}</div>", "Visits"),
    ],
)
def test_a_heading_counts_if_it_introduces_the_form(scan, markup, heading):
    assert ("Visits" in scan(markup.format(form())).rule["description"]) == bool(heading)


def test_the_question_of_a_few_fields_is_no_heading(scan):
    fields = "<fieldset><legend>Name</legend><input name=first></fieldset>" + FIELDS
    assert '"Visits"' in scan("<h1>Visits</h1>" + form(fields)).rule["description"]


@pytest.mark.parametrize(
    ("markup", "start"),
    [
        (
            "<h1>Your story</h1>" + form("<textarea name=story></textarea>"),
            'Fill in the form "Your story"',
        ),
        (
            "<h2>Waiting list</h2>" + form("<input type=email name=e>", "Sign up"),
            'Fill in the form "Waiting list"',
        ),
        (
            "<h2>Basket</h2>" + form("<input name=qty>", "Update basket"),
            'Fill in the form "Basket"',
        ),
        (
            form("<label>Word <input name=q></label>", "Save search", "class=search"),
            'Fill in a form, with the button "Save search"',
        ),
        (
            form("<input name=search><input name=with>", "Replace all", "id=search"),
            "Fill in a form",
        ),
        (form("<input type=email name=e>", "Subscribe"), "Prepare a subscription"),
    ],
)
def test_a_purpose_is_claimed_only_if_the_form_says_so(scan, markup, start):
    assert scan(markup).rule["description"].startswith(start)


def test_one_form_in_several_languages_has_one_name(scan):
    pages = {"/en/contact": "Contact", "/de/kontakt": "Kontakt", "/fr/ecrire": "Nous écrire"}
    found = scan({path: f"<h1>{title}</h1>{form()}" for path, title in pages.items()})
    assert [(r["name"], r["paths"]) for r in found.rules] == [("contact", [p]) for p in pages]


def test_one_search_in_several_languages_is_one_rule(scan):
    search = "<form role=search action={}><input name=q></form>".format
    assert (
        scan({"/en/": search("/en/search"), "/de/": search("/de/suche")}).rule["name"] == "search"
    )


@pytest.mark.parametrize(
    ("field", "param"),
    [
        ("<label>Town (required) <input name='item_meta[3]'></label>", {"as": "town"}),
        (
            "<fieldset><legend>Name *</legend><label>First <input name=input_1.3></label></fieldset>",
            {"as": "first_name"},
        ),
        ("Town: <input name=ort>", {"description": "Town"}),
        ("<label><input type=checkbox name=urgent> Urgent</label>", {}),
        ("<label>Town <input name='enquiry[town]'></label>", None),
        ("<label>Town <input name=address2></label>", None),
        ("<label>Email <input name=field_7></label>", None),
        ("<label><input type=checkbox name=x> I agree to the terms</label>", None),
        ("<label><input type=checkbox name=x> Keep me posted</label>", None),
        ("<label><input type=checkbox name=x> Ich akzeptiere die AGB</label>", None),
        ("<label><input type=checkbox name=x> Sutinku su <a href=/t>taisyklėmis</a></label>", None),
        ("<label><input type=checkbox name=x required> Gerai</label>", None),
        ("<label><input type=checkbox name=x> Tilaa uutiskirje</label>", None),
        ("<label><input type=checkbox name=x> Подписаться на рассылку</label>", None),
        # A param would make the script offer what it keeps for the person.
        ("<label>Password <input name=field_2></label>", None),
        ("<label>PIN <input name=field_2></label>", None),
        ("<label>Town <input name=field9c41e2-1a></label>", {"as": "town"}),
        ("<label>Name <input name=field_2 autocomplete=cc-family-name></label>", None),
    ],
)
def test_a_param_is_written_only_where_it_adds_something(scan, field, param):
    params = scan(form(FIELDS + f"<p>{field}</p>")).rule.get("params", [])
    assert [{k: v for k, v in p.items() if k != "name"} for p in params] == [param] * (
        param is not None
    )


@pytest.mark.parametrize(
    ("field", "excluded"),
    [
        ("<label>Leave this field empty <input name=x></label>", ['[name="x"]']),
        (
            "<input type=radio name=consent value=1><input type=radio name=consent value=0>",
            ['[name="consent"]'],
        ),
        ("<label>Leave blank if you're human <input name=x></label>", ['[name="x"]']),
        ("<label>Website <input name=hp_site></label>", ['[name="hp_site"]']),
        ("<label>Company (leave blank if none) <input name=x></label>", None),
        ("<label>No. HP <input name=no_hp></label>", None),  # A mobile number, in Indonesian.
        ("<label>Jars of honey <input name=honey></label>", None),
        ("<label>Power <input name=hp required></label>", None),
        ("<input name=x style='display:none'>", None),
        ("<input name=x tabindex=-1 aria-hidden=true>", None),  # As a drawn select keeps its value.
    ],
)
def test_what_only_its_words_give_away_is_excluded(scan, field, excluded):
    assert scan(form(FIELDS + field)).rule.get("exclude") == excluded


@pytest.mark.parametrize(
    ("heading", "prompt", "description"),
    [
        ("Latest news", "Search…", "Search this site."),
        ("", "Suchbegriff eingeben", "Search this site."),
        ("", "Search plants", 'Search with the form "Search plants".'),
        ("Find a shop", "Town", 'Search with the form "Find a shop".'),
    ],
)
def test_a_search_is_described_by_what_it_covers(scan, heading, prompt, description):
    markup = f"<h2>{heading}</h2><form><input name=q placeholder='{prompt}'></form>"
    assert scan(markup).rule["description"] == description


def test_forms_that_say_nothing_are_numbered_in_order(scan):
    page = "".join(
        f"<form method=post><input name=a{n}><button>OK</button></form>" for n in range(6)
    )
    assert [rule["name"] for rule in scan({None: page}).rules] == [
        "form",
        *(f"form_{n}" for n in range(2, 7)),
    ]


@pytest.mark.parametrize("heading", ["Open orders (3 found)", "Open orders [12]"])
def test_a_count_is_no_part_of_a_title(scan, heading):
    rule = scan(f"<h1>{heading}</h1>" + form("<input name=town>")).rule
    assert (rule["name"], rule["description"]) == ("open_orders", 'Fill in the form "Open orders".')


@pytest.mark.parametrize("button", ["£4.50 – Add to cart", "Add to cart (1.200,00 €)"])
def test_nor_is_a_price_part_of_a_button(scan, button):
    rule = scan({"/": "Home", "/shop/fern/": form("<input name=qty>", button)}).rule
    assert rule["description"].endswith('with the button "Add to cart".')


def test_like_searches_are_named_by_where_they_are_sent(scan):
    def page(name):
        fields = "<input name=q placeholder=Search><input name=town placeholder=Town>"
        return f"<h1>{name}</h1><form role=search action=/{name}/>{fields}</form>"

    pages = {f"/{name}/": page(name) for name in ("walks", "gardens")}
    rules = scan(dict.fromkeys(["/", "/a", "/b"], "Text") | pages).rules
    assert all("by words, Town" in rule["description"] for rule in rules)


def test_a_subtitle_is_no_part_of_a_name(scan):
    heading = "<h2>New release<div>Releases organise versions</div></h2>"
    assert scan(heading + form("<input name=version>")).rule["name"] == "new_release"


def test_a_bare_verb_is_the_last_choice_for_a_name(scan):
    page = form("<input name=hours>", "Save", "id=time-sheet action=/update")
    assert scan(page).rule["name"] == "time_sheet"


def test_a_comment_with_a_website_is_a_blogs(scan):
    fields = (
        "<textarea placeholder='Your comment'></textarea><input name=email><input name=website>"
    )
    assert scan(form(fields, "Submit")).rule["name"] == "comment"


@pytest.mark.parametrize(("text", "rules"), [("", 1), ("An old post.", 0)])
def test_an_editor_for_a_new_topic_edits_nothing(scan, text, rules):
    fields = f"<input name=subject><textarea name=message>{text}</textarea>"
    assert len(scan(form(fields, "Submit", "id=editor name=addform")).rules) == rules


STARS = "<input type=radio name=stars value=1>1<input type=radio name=stars value=2>2"


@pytest.mark.parametrize(
    "byline",
    ["Written by Ada", "Ada, 3 hours ago", "vor 3 Tagen", "Ada | May 3, 2031", "2031-05-03"],
)
def test_a_byline_is_no_title(scan, byline):
    rule = scan(f"<h5>{byline}</h5>{form(STARS, 'Rate')}").rule
    assert rule["name"] == "rate"
    assert rule["description"] == 'Fill in a form, with the button "Rate".'


def test_a_title_may_name_a_day(scan):
    title = "Help at the plant fair on 3 May 2031"
    assert title in scan(f"<h2>{title}</h2>{form()}").rule["description"]


@pytest.mark.parametrize(("heading", "button"), [("Reservations", "Send"), ("Dinner", "Book")])
def test_a_booking_that_takes_a_message_is_no_message(scan, heading, button):
    rule = scan(f"<h1>{heading}</h1>{form(button=button, tag='class=contact')}").rule
    assert rule["description"] == f'Fill in the form "{heading}".'


@pytest.mark.parametrize(
    ("path", "action", "name"),
    [("/board/", "/board/search/", "search_board"), ("/find-plants/", "/", "search_plants")],
)
def test_a_second_search_is_named_after_its_section(scan, path, action, name):
    site = "<form role=search action=/search><input name=q></form>"
    own = f"<form action={action}><input name=keywords><button>Search</button></form>"
    found = scan({"/": site, "/a": site, "/b": site, path: own})
    assert [rule["name"] for rule in found.rules] == ["search", name]
    assert found.rules[1]["description"] != "Search this site."


@pytest.mark.parametrize(
    ("heading", "button", "name"),
    [
        ("Your details", "Create voucher", "create_voucher"),
        ("Gift voucher", "Create voucher", "gift_voucher"),
        ("Gift voucher", "Create", "gift_voucher"),
    ],
)
def test_a_button_that_says_what_is_made_outweighs_a_heading_that_does_not(
    scan, heading, button, name
):
    rule = scan(f"<h2>{heading}</h2>" + form("<input name=a><input name=b>", button)).rule
    assert rule["name"] == name
    assert (button in rule["description"]) == (name == "create_voucher")


@pytest.mark.parametrize(("text", "count"), [("", 1), ("Dear all", 0)])
def test_a_blank_form_that_asks_for_an_email_address_edits_nothing(scan, text, count):
    fields = f"<input type=email name=from><textarea name=letter>{text}</textarea>"
    assert len(scan("<h1>Letters to the editor</h1>" + form(fields)).rules) == count


@pytest.mark.parametrize(
    ("markup", "is_a_search"),
    [
        ("<form action=/club><input name=zz class=club-search-box></form>", True),
        ("<div class=top-search><form action=/club><input name=zz></form></div>", True),
        ("<div class=top-search><form method=post><input name=zz></form></div>", False),
        ("<div class=top-search><form><input name=zz placeholder='Add a tag'></form></div>", False),
        ("<div class=research><form action=/club><input name=zz></form></div>", False),
    ],
)
def test_a_lone_box_is_a_search_by_its_classes(scan, markup, is_a_search):
    rule = scan(markup).rule
    assert (rule["name"] == "search") == rule.get("read_only", False) == is_a_search


def test_a_hidden_shorter_copy_of_a_comment_form_is_no_second_tool(scan):
    box = "<textarea name=words></textarea>"
    shown = form(f"<input name=nick>{box}", "Reply", "id=full")
    assert (
        "full"
        in scan(shown + f"<div hidden>{form(box, 'Reply', 'id=quick')}</div>").rule["selector"]
    )


@pytest.mark.parametrize(("caption", "count"), [("Send", 1), ("Cancel", 0), ("", 0)])
def test_fields_without_a_form_may_be_sent_by_a_drawn_button(scan, caption, count):
    markup = f"<div id=guestbook>{FIELDS}<span class=guestbook-submit>{caption}</span></div>"
    assert len(scan(markup).rules) == count
