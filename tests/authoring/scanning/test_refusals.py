import pytest

OPTIONS = "<option value={0}a>A<option value={0}b>B".format


@pytest.mark.parametrize(
    ("markup", "reason"),
    [
        (
            "<form id=editform method=post><textarea name=t>Ferns.</textarea><button>Save changes</button>",
            "edits",
        ),
        (
            "<form id=editform method=post><textarea name=t></textarea><button>Save page</button>",
            "edits",
        ),
        ("<form method=post><textarea name=bio>Gardener</textarea><button>Save</button>", "edits"),
        (
            f"<form method=post><textarea name=t>{'Ferns. ' * 40}</textarea><button>OK</button>",
            "edits",
        ),
        (
            "<h1>Edit profile</h1><form method=post><input name=town value=Ely><button>OK</button>",
            "edits",
        ),
        ("<form method=post><textarea name=query></textarea><button>Execute</button>", "commands"),
        (
            "<h2>Insert: plants</h2><form method=post><input name='fields[search]'><button>Save</button>",
            "commands",
        ),
        ("<h2>SQL command</h2><form><input name=query><button>Go</button>", "commands"),
        (
            "<h1>Delete your account</h1><form method=post><input type=email name=email><button>Confirm</button>",
            "delete",
        ),
        ("<form method=post><input type=email name=email><button>Unsubscribe</button>", "delete"),
        (
            f"<form method=post><select name=language>{OPTIONS('')}</select><button>Go</button>",
            "menu",
        ),
        (f"<form><select name=x>{OPTIONS('/')}</select><button>Go</button>", "menu"),
        (f"<form><select name=x onchange=submit()>{OPTIONS('')}</select>", "menu"),
        (f"<form><select name=orderby>{OPTIONS('')}</select><button>Apply</button>", "menu"),
        (f"<form><select name=do>{OPTIONS('')}</select><button>&gt;</button>", "menu"),
        ("<form id=prefs method=post><input name=town><button>OK</button>", "settings"),
        ("<form><input type=checkbox name=a>Closed<button>Update</button>", "menu"),
        ("<form method=post><input type=checkbox name=ids[]>Fern</form>", "no button"),
        ("<form><input name=page><button>Go</button>", "menu"),
        (
            "<form id=cookie-settings method=post><input type=checkbox name=stats>Statistics<button>Save</button>",
            "consent",
        ),
        (
            "<h1>Fern</h1><ul><li><h3><a href=/ivy>Ivy</a></h3><form method=post><button>Add to cart</button>",
            "each item",
        ),
    ],
)
def test_a_form_that_could_mislead_gets_no_rule_and_a_reason(scan, markup, reason):
    found = scan(markup)
    assert found.rules == []
    assert reason in found.text.partition("without a rule")[2]


@pytest.mark.parametrize(
    "markup",
    [
        "<form id=contact method=post><input type=email name=e><textarea name=m>I like this house.</textarea><button>Send</button>",
        f"<form method=post><select name=size>{OPTIONS('')}</select><button>Add to cart</button>",
        f"<form><select name=make>{OPTIONS('')}</select><select name=model>{OPTIONS('')}</select><button>Search</button>",
        "<form method=post><input type=radio name=r>Yes<input type=radio name=r>No<button>Vote</button>",
        "<form method=post><input name=town><button disabled>Send</button>",
        "<form method=post><input name=town></form>",
        "<form method=post><x-field name=town></x-field><button>Book</button>",
        "<form role=search><input placeholder=Search><button>Clear</button>",
    ],
)
def test_their_harmless_relatives_get_one(scan, markup):
    assert len(scan(markup).rules) == 1


def test_a_post_s_own_form_is_told_from_those_of_its_comments(scan):
    rating = """<form method=post action=/stars><input type=hidden name=of value={}>
      <input type=radio name=n>1<input type=radio name=n>2<button>Rate</button></form>""".format
    comments = "".join(f"<div id=comment-{n}>{rating(n)}</div>" for n in (1, 2))
    page = f"<div class=verdict>{rating('post')}</div><section>{comments}</section>"
    assert scan(page).tools_on("/page", page) == ["rate", None, None]
    assert scan(comments).rules == []


@pytest.mark.parametrize(("link", "count"), [("Next", 1), ("Next month", 0), ("Help", 0)])
def test_a_first_step_need_have_no_field(scan, link, count):
    later = "<div hidden><input name=guest></div><div hidden><input name=town><button>Book</button>"
    assert len(scan(f"<form method=post><table></table><a>{link}</a>{later}</form>").rules) == count


def test_a_search_that_posts_is_a_read_that_the_person_sends(scan):
    rule = scan("<form method=post action=/search><input name=search><button>Search</button>").rule
    assert (rule["name"], rule["read_only"], "autosubmit" in rule) == ("search", True, False)
