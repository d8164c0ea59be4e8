"""Widgets that bend the rules of ARIA, or take a value only in their own way."""

import pytest

from tests.browser.pages import RULE, form, script, show
from tests.browser.test_widgets import CALENDAR, KEPT, POINTER, TURNING, parameters

RULES = RULE + "autosubmit = true"


def test_a_box_that_builds_its_value_from_keys(site, agent):
    keys = "event.preventDefault(); value = kept.value += event.key"
    show(
        site,
        agent,
        form(f'{KEPT}<input name=count oninput="value = kept.value" onkeypress="{keys}">'),
    )
    agent.ask("t", count="12")
    assert site.posted("/post") == [{"kept": "12", "count": "12"}]


def test_a_list_that_gives_its_value_as_its_label(site, agent):
    choose = (
        "kept.value = face.ariaLabel = face.textContent = event.target.textContent; hidden = true"
    )
    fields = f"""{KEPT}<label>Tree</label><div id=face class=label role=combobox aria-controls=trees
    tabindex=0 onclick="trees.hidden = false">Choose</div>
    <ul id=trees role=listbox hidden onclick="{choose}"><li role=option>Ash<li role=option>Birch</ul>"""
    show(site, agent, form(fields))
    agent.ask("t", tree="Birch")
    assert site.posted("/post") == [{"kept": "Birch"}]


@pytest.mark.parametrize(("name", "posted"), [("", {}), ("name=gate", {"gate": "on"})])
def test_a_switch_around_a_box_that_is_not_drawn(site, agent, name, posted):
    flip = "kept.value = ariaChecked = firstChild.checked = true"
    switch = f'<div role=switch aria-checked=false onclick="{flip}"><input type=checkbox {name} hidden>Gate</div>'
    show(site, agent, form(KEPT + switch.replace("role=", "aria-label=Gate role=")))
    agent.ask("t", gate=True)
    assert site.posted("/post") == [{"kept": "true", **posted}]


@pytest.mark.parametrize(("style", "names"), [(POINTER, ["mark"]), ("", [])])
def test_radios_that_show_only_a_picture(site, agent, style, names):
    stars = "".join(
        f"<span {style}><input type=radio name=mark value={each} style=opacity:0>★</span>"
        for each in "123"
    )
    assert list(parameters(site, agent, form(stars))) == names


def test_an_icon_is_no_part_of_a_label(site, agent):
    field = "<label>Last visit <input><i class=icon aria-hidden=true>event</i></label>"
    assert list(parameters(site, agent, form(field))) == ["last_visit"]


@pytest.mark.parametrize(
    "fields",
    [
        "<input name=who><input type=search role=combobox aria-label=Town>",
        "<select aria-hidden=true hidden></select><p role=combobox><input type=search></p>",
        "<div role=combobox><select name=town hidden></select><input type=search name=words></div>",
    ],
)
def test_the_box_that_filters_a_list_makes_no_search(site, agent, fields):
    assert not show(site, agent, form(fields, tag=""))["annotations"].get("readOnlyHint")


def test_a_note_for_screen_readers_is_no_calendars_heading(site, agent):
    note = "<p aria-live=polite style='height:1px;overflow:hidden'>Chosen: 2 March 2027</p>"
    arrow = "<button type=button class=next onclick=turn(1)>+</button>"
    show(site, agent, form(CALENDAR.replace("ARROWS", note + arrow)) + script(TURNING))
    agent.ask("t", day="2027-05-09")
    assert site.posted("/post") == [{"day": "9 May 2027"}]


@pytest.mark.parametrize(("state", "fault"), [("", "the person"), ("disabled", "does not offer")])
def test_a_calendar_whose_arrow_does_nothing(site, agent, state, fault):
    arrow = f"<button type=button class=next {state}>+</button>"
    show(site, agent, form(CALENDAR.replace("ARROWS", arrow)) + script(TURNING))
    assert fault in agent.ask("t", day="2027-05-09")["fields"]["day"]
