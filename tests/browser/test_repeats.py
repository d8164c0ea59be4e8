"""Nothing is sent twice, and what is no repeat is sent."""

import pytest

from tests.browser.pages import POST, RULE, form, on_submit, script, show

RULES = RULE + "autosubmit = true\n"
ADDED = POST + "out.innerHTML = `<p class=success>Added ${++out.dataset.n}`;"


def cart(hidden="", after=""):
    page = form(f"<label>Quantity <input type=number name=n></label>{hidden}")
    return f"{page}<div id=out data-n=0></div>{on_submit(ADDED + after)}"


def outcomes(agent, *quantities):
    return [agent.call("t", {"n": each})["output"]["outcome"] for each in quantities]


def test_only_the_last_write_can_be_repeated(site, agent):
    show(site, agent, cart())
    assert outcomes(agent, 2, 3, 2, 2) == ["sent", "sent", "sent", "repeated"]
    assert [each["n"] for each in site.posted("/post")] == ["2", "3", "2"]


@pytest.mark.parametrize(
    ("name", "second"), [("product", "sent"), ("csrf_token", "waiting")], ids=["thing", "token"]
)
def test_hidden_values_tell_one_thing_from_another(site, agent, name, second):
    show(site, agent, cart(f"<input type=hidden name={name} value=1>"), path="/a")
    assert outcomes(agent, 1) == ["sent"]
    show(site, agent, cart(f"<input type=hidden name={name} value=2>"), path="/b")
    assert outcomes(agent, 1) == [second]


@pytest.mark.parametrize(
    "page",
    [
        cart("<input type=hidden name=state value=1>", "f.state.value++"),
        cart(after="sessionStorage.clear()"),
        script(
            "Date.now = () => new Date(); Array.prototype.toJSON = function () { return this[0]?.name ? this : 'list' }"
        )
        + cart(),
    ],
    ids=["renewed values", "cleared storage", "replaced built-ins"],
)
def test_the_page_cannot_make_us_forget(site, agent, page):
    show(site, agent, page)
    assert outcomes(agent, 1, 1) == ["sent", "repeated"]
    show(site, agent, page)
    assert outcomes(agent, 1) == ["repeated"]
