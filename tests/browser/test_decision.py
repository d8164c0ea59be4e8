"""The script's pure judgements: evidence to outcome, a value's meaning, and an answer's size."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

OK, REFUSED, FAILED = ({"request": {"status": s}, "mayHaveLeft": True} for s in (200, 422, 500))
SUCCESS = {"result": {"outcome": "success"}}
MARKS = {"refusal": {"isFresh": True}}
WORDS = {"hasNews": True, "isFormUnmoved": True}
few = settings(max_examples=100)


def decide(internals, evidence, is_read=False):
    return internals.evaluate("it => ours.decide(it)", {"isRead": is_read, **evidence})


@pytest.mark.parametrize(
    ("evidence", "outcome"),
    [
        (FAILED, "unknown"),
        (FAILED | SUCCESS, "unknown"),
        (FAILED | MARKS, "unknown"),
        (FAILED | {"result": {"outcome": "error", "namesStatus": True}}, "error"),
        ({"request": {"status": 404, "isRedirected": True}}, "unknown"),
        ({"request": {"status": 0}} | SUCCESS, "unknown"),
        ({"request": {}, "isTimedOut": True} | MARKS, "unknown"),
        (OK | {"asksForLogin": True}, "unknown"),
        (REFUSED | {"isContradictory": True}, "unknown"),
        (OK | SUCCESS | MARKS, "success"),
        (OK | {"result": {"outcome": "pending"}}, "pending"),
        (REFUSED, "error"),
        (OK | MARKS, "error"),
        (OK | MARKS | {"isNextStep": True}, "error"),
        ({"objection": "Five digits"}, "error"),
        (WORDS, "error"),
        (WORDS | {"soundsGood": True}, "unknown"),
        (WORDS | {"mayHaveLeft": True}, "unknown"),
        (OK | {"isNextStep": True}, "continue"),
        (WORDS | {"isNextStep": True}, "continue"),
        (OK | WORDS | {"objection": "Thanks!"}, "sent"),
        (OK, "sent"),
        ({"request": {}, "mayHaveLeft": True}, "unknown"),
        ({}, "unknown"),
    ],
)
def test_the_outcome_of_a_write(internals, evidence, outcome):
    assert decide(internals, evidence) == outcome


@pytest.mark.parametrize(
    ("evidence", "outcome"),
    [
        (OK | {"hits": {}}, "success"),
        (OK | SUCCESS, "success"),
        (FAILED | {"hits": {}}, "error"),
        ({"request": {}, "isTimedOut": True}, "error"),
        (OK | SUCCESS | {"isSearchBroken": True}, "error"),
        (OK | WORDS, "sent"),
        ({}, "error"),
    ],
)
def test_the_outcome_of_a_read(internals, evidence, outcome):
    assert decide(internals, evidence, is_read=True) == outcome


FLAGS = ["hasNews", "soundsGood", "isFormUnmoved", "isNextStep", "asksForLogin", "isBusy"]


@few
@given(st.dictionaries(st.sampled_from(FLAGS), st.booleans()), st.integers(200, 599), st.booleans())
def test_no_page_talks_a_status_away(internals, flags, status, redirected):
    request = {"request": {"status": status, "isRedirected": redirected}, "mayHaveLeft": True}
    outcome = decide(internals, flags | request)
    allowed = {"sent", "continue"} if status < 400 else {"error"} if status < 500 else set()
    assert outcome in allowed | {"unknown"}


@pytest.mark.parametrize(
    ("given_text", "held", "is_the_same"),
    [
        ("2025550143", "(202) 555-0143", True),
        ("202.555.0143", "(202) 555-0143", True),
        ("0123456789", "01.23.45.67.89", True),
        ("ls1 4ap", "LS1 4AP", True),
        ("a\nb ", "a\r\nb", True),
        ("1200", "$1,200.00", True),
        ("19.9", "19,90 €", True),
        ("+1 202 555 0143", "(120) 255-5014", False),
        ("+44 20 7946 0000", "442079460000", False),
        ("2025550143", "+1 (202) 555-0143", False),
        ("1999", "19.99", False),
        ("1.5", "15", False),
        ("1.125", "1125", False),
        ("1,500", "1.50", False),
        ("-5", "5", False),
        ("a.b@example.test", "ab@example.test", False),
        ("Zoë", "Zo", False),
        ("Hello", "", False),
    ],
)
def test_what_a_mask_may_do(internals, given_text, held, is_the_same):
    assert (
        internals.evaluate("pair => ours.meansTheSame(...pair)", [given_text, held]) == is_the_same
    )


@few
@given(st.text("0123456789abcé", min_size=2, max_size=20), st.data())
def test_a_value_that_lost_a_character_is_never_the_same(internals, text, data):
    at = data.draw(st.integers(0, len(text) - 1))
    assert not internals.evaluate(
        "pair => ours.meansTheSame(...pair)", [text, text[:at] + text[at + 1 :]]
    )


long_text = st.builds(str.__mul__, st.text(max_size=5), st.integers(0, 500))


@few
@given(long_text, st.lists(long_text, max_size=30), st.lists(long_text, max_size=30), long_text)
def test_an_answer_fits_its_budget(internals, message, items, reasons, url):
    answer = internals.evaluate(
        """([message, items, reasons, url]) => ours.answerOf("t", "error",
            { message, items, url, fields: new Map(reasons.map((each, n) => ["f" + n, each])) })""",
        [message, items, reasons, url],
    )
    assert len(json.dumps(answer, ensure_ascii=False)) <= 1500
    assert answer.get("url", url) == url
