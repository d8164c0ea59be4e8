"""What `check` predicts of a tool is what the script registers in Chromium."""

import pytest
import tomli_w

from tests.support.agent import Agent
from tests.support.page_table import document
from webmcp_proxy.authoring.checking.report import Inspection
from webmcp_proxy.authoring.pages import Page
from webmcp_proxy.authoring.stamped import StampedPage
from webmcp_proxy.config import parse_config
from webmcp_proxy.page import PageContext

A = "<label>A <input name=a></label>"
BOXES = "<label><input type=checkbox name={0} value=1>One</label><input type=checkbox name={0}>"
RADIOS = BOXES.replace("checkbox", "radio")
PERSONAL = "<input type=password name=pw><input type=checkbox name=box><input name=trap hidden>"


def named(*names, **keys):
    return [{"name": name, **keys} for name in names]


# A name, the form's content, the rule's further keys, and the parameters that are offered.
CASES = {
    "labels": (
        "<label for=l1>Your name *</label><input id=l1 name=a required><input name=b aria-label=B>"
        "<input name=c placeholder='C:'><b id=l2>D</b><input name=d aria-labelledby=l2>"
        "<input name=e title=E><p><span>Before</span><input name=f></p><input name=g>"
        "<label>H <span hidden>no</span><input name=h toolparamdescription='By hand'></label>",
        {},
        "a b c d e f g h",
    ),
    "headed": (
        "<fieldset><legend>Name</legend><label>First <input name=a></label>"
        "<label>Family name <input name=b aria-required=true></label><input name=c></fieldset>",
        {},
        "a b c",
    ),
    "types": (
        "".join(
            f"<input name={kind} type={kind} aria-label=x>"
            for kind in ("email", "url", "tel", "date", "time", "datetime-local", "month", "week")
        ),
        {},
        "email url tel date time datetime-local month week",
    ),
    "limits": (
        "<input name=a type=number min=1 max=2.5><input name=b type=range><input name=c minlength=2"
        " maxlength=9 pattern='\\d+'><input name=d pattern='[\\w-]'><textarea name=e maxlength=5>"
        "</textarea><input name=f placeholder=dd/mm/yyyy><input name=g type=email multiple>",
        {},
        "a b c d e f g",
    ),
    "lists": (
        "<select name=a required><option value=''>Pick<option>X<option disabled>Y</select>"
        "<select name=b><option value=''><option value=1 label=One></select>"
        "<select name=c multiple><option>X</select><select name=d><option value=''>First a</select>",
        {},
        "a b c d",
    ),
    "groups": (
        f"<fieldset><legend>Size</legend>{RADIOS.format('a')}</fieldset>{BOXES.format('b')}"
        f"<div role=radiogroup aria-label=C aria-required=true>{RADIOS.format('c')}</div>"
        f"{RADIOS.format('gdpr')}",
        {},
        "a b c",
    ),
    "shared_names": (
        "<input name='a[]'><input name='a[]'><input type=hidden name=b><select name=b><option>1</select>",
        {},
        "a[] b",
    ),
    "unnamed": (
        "<input id=own autocomplete=new-password><label>Your town <input></label>",
        {},
        "own your_town",
    ),
    "the_persons": (
        f"{A}{PERSONAL}<input name=x autocomplete=cc-number><input name=card_number>"
        "<input name=captcha><input type=file name=f>",
        {},
        "a",
    ),
    "out_of_reach": (
        f"{A}<input name=b disabled><input name=c readonly><input type=hidden name=d>"
        "<p style='position:absolute;left:-9999px'><input name=e></p><p aria-hidden=true><input name=f>"
        "</p><fieldset disabled><input name=g></fieldset><p style='display:none'><input name=h></p>",
        {},
        "a",
    ),
    "listed": (
        A + PERSONAL,
        {"params": named("pw", "box", "trap", description="Said")},
        "a pw box",
    ),
    "hidden_allowed": (
        "<input type=hidden name=a><input type=hidden name=b>",
        {"params": named("a", allow_hidden=True) + named("b")},
        "a",
    ),
    "param_keys": (
        "<input name=a><select name=b required><option>1<option>2</select>",
        {
            "params": [
                {"name": "a", "as": "day", "format": "date", "required": True},
                {"name": "b", "enum": ["2"], "required": False},
            ]
        },
        "day b",
    ),
    "excluded": (f"{A}<p class=no><input name=b></p><input name=c>", {"exclude": [".no"]}, "a c"),
    "read_only": (f"{A}<input type=checkbox name=b>", {"read_only": True}, "a b"),
    "script": (
        f"{A}<input name=b>{PERSONAL}",
        {"mode": "script", "params": named("a", "trap")},
        "a trap",
    ),
    "script_sweep": (A + PERSONAL, {"mode": "script", "params": [{"selector": "input"}]}, "a"),
    "draft": (A + PERSONAL, {"mode": "draft", "params": named("a", "box", "trap")}, "a box"),
}
# The same, for what is no plain form.
OTHERS = {
    "search": ("<form id=search><input name=q><input type=checkbox name=b></form>", {}, "q b"),
    "folded": ("<form id=folded><input name=q hidden><input name=r hidden></form>", {}, "q"),
    "closed": (f"<dialog><form id=closed>{A}<input name=b hidden></form></dialog>", {}, "a"),
    "outside": (f"<form id=outside>{A}</form><input name=b form=outside>", {}, "a b"),
    "container": (f"<div id=container>{A}<button>Go</button></div>", {}, "a"),
    "lone": ("<input id=lone type=search placeholder=Find>", {}, "lone"),
}
ALL = OTHERS | {
    name: (f"<form id={name} method=post>{content}<button>Send</button></form>", *rest)
    for name, (content, *rest) in CASES.items()
}
PAGE = document("".join(f"<section>{markup}</section>" for markup, _, _ in ALL.values()))
RULES = tomli_w.dumps(
    {
        "forms": [
            {"name": name, "description": "d", "selector": f"#{name}", **keys}
            for name, (_, keys, _) in ALL.items()
        ]
    }
)


@pytest.fixture(scope="module")
def registered(running_site, chromium):
    running_site.pages["/"] = PAGE
    with chromium.new_context() as context:
        return Agent(context.new_page()).visit(running_site.url, *ALL)


@pytest.fixture(scope="module")
def predicted():
    page = StampedPage(Page("page.html", PAGE.encode(), PageContext()), parse_config(RULES))
    return {tool.name: tool.input_schema for tool in Inspection(page).tools}


@pytest.mark.parametrize("name", ALL)
def test_the_prediction_is_the_scripts_schema(name, predicted, registered):
    assert list(predicted[name]["properties"]) == ALL[name][2].split()
    assert predicted[name] == registered[name]["inputSchema"]
