"""A yes or no after a real send becomes a result that holds next time, and for that outcome only."""

import pytest
import tomli_w

from webmcp_proxy.authoring.inspector.lessons import Observation, lesson
from webmcp_proxy.config import load_config

RULE = {"name": "tool", "description": "Does it.", "selector": "form"}
GIVEN = {"name": "Ada Lovelace", "email": "a@b.test", "count": 2, "kinds": ["Fern"]}


def marks(classes, *ids):
    return {"marks": [*(f".{name}" for name in classes.split()), *ids]}


def landed(path, redirected=True):
    return {"url": f"http://site.localhost{path}", "wasRedirected": redirected}


@pytest.fixture
def teach(tmp_path):
    def results(worked, seen, rule=RULE, **answer):
        (tmp_path / "webmcp.toml").write_text(tomli_w.dumps({"forms": [rule]}))
        answer = {"tool": "tool", "outcome": "sent", "untrusted": True} | answer
        facts = {"worked": worked, "answer": answer, "input": GIVEN} | seen
        change = lesson(
            load_config(tmp_path / "webmcp.toml"), "/a", Observation.model_validate(facts)
        )
        return change if isinstance(change, str) else change.after["results"]

    return results


@pytest.mark.parametrize(
    ("worked", "seen", "condition"),
    [
        (True, landed("/thanks") | marks("done"), {"paths": ["/thanks"]}),
        (True, landed("/orders/a12/envoy%C3%A9?x=1"), {"paths": ["/orders/*/envoyé"]}),
        (True, landed("/orders/12") | marks("alert alert-success"), {"selector": ".alert-success"}),
        (True, marks("success-4f2a", "#thankYou"), {"selector": "#thankYou"}),
        (False, landed("/form/failed"), {"paths": ["/form/failed"]}),
        (False, marks("errorlist"), {"selector": ".errorlist"}),
        # Each of these may be the same for the other outcome.
        (True, marks("flash message") | landed("/"), {"text": "Some words."}),
        (True, landed("/thanks", redirected=False), {"text": "Some words."}),
        (True, marks("success-or-error"), {"text": "Some words."}),
        (True, marks("not-sent"), {"text": "Some words."}),
        (False, landed("/result") | marks("done"), {"text": "Some words."}),
    ],
)  # fmt: skip
def test_a_path_or_a_mark_comes_before_text(teach, worked, seen, condition):
    outcome = "success" if worked else "error"
    assert teach(worked, seen, message="Some words.") == [{"outcome": outcome, **condition}]


@pytest.mark.parametrize(
    ("message", "text"),
    [
        ("Thanks, Ada! We will write soon. Bye now.", "We will write soon."),
        ("Danke.\nWir schreiben an A@B.test", "Wir schreiben an"),
        ("We have your booking for Tuesday, 5 January at 10 am", "We have your booking for"),
        ("Ticket A-1042 is in the queue for ferns", "in the queue for ferns"),
        ("Your fern is reserved until tomorrow.", "is reserved until"),
    ],
)
def test_no_text_that_changes_is_taken(teach, message, text):
    assert teach(True, {}, message=message) == [{"outcome": "success", "text": text}]


@pytest.mark.parametrize(
    ("worked", "answer", "reply"),
    [
        (True, {"message": "12"}, "no address, mark or words"),
        (True, {"message": "Our own words.", "untrusted": False}, "no address, mark or words"),
        (True, {"outcome": "success"}, "needs no change"),
        (False, {"outcome": "error"}, "needs no change"),
        (False, {"outcome": "error", "message": "No way.", "rule": RULE | {"preset": "contact-form-7"}}, "needs no change"),
        (True, {"tool": "renamed"}, "Send the form again"),
    ],
)  # fmt: skip
def test_when_there_is_nothing_to_learn(teach, worked, answer, reply):
    assert reply in teach(worked, {}, **answer)


def test_a_result_that_took_a_refusal_for_a_success_goes(teach):
    other = {"outcome": "success", "text": "Welcome back"}
    rule = RULE | {"results": [{"outcome": "success", "paths": ["/result"]}, other]}
    results = teach(False, landed("/result"), rule, outcome="success", message="No way.")
    assert results == [{"outcome": "error", "text": "No way."}, other]
