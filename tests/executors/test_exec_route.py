import gzip
import json

import pytest

from tests.support.configs import tool
from tests.support.rig import broken_off, failure, hang_up, json_page, page, redirect, silence
from tests.support.servers import free_port, wait_until
from webmcp_proxy.executors.errors import ToolError
from webmcp_proxy.executors.limiting import Limiter

API = {"/api": json_page({"a": 1})}
INVALID = (400, "invalid_input", False)
INPUTS = {
    "slug": {"type": "string", "pattern": "^[a-z]+\\d?$", "maxLength": 8},
    "n": {"type": "integer", "minimum": 1, "maximum": 5, "default": 2},
    "price": "number",
    "on": "boolean",
    "size": {"type": "integer", "enum": [1, 2]},
    "ids": {"type": "array", "items": {"type": "integer"}},
    "any": "array",
    "text": "string",
}
STRICT = tool(inputs=INPUTS, required=["slug"], method="POST")
SEARCH = tool(inputs={"q": "string", "n": "integer"}, url="/api?q={{q|optional}}&n={{n|optional}}")
WRITE = tool(method="POST")


def nested(depth):
    return json.loads("[" * depth + "]" * depth)


def test_the_envelope_and_its_headers(rig):
    answer = rig.start(API, tools=[tool()]).client.post("/_webmcp/exec/t")
    assert answer.json() == {"ok": True, "data": {"a": 1}}
    assert answer.headers["content-type"] == "application/json; charset=utf-8"
    assert answer.headers["x-content-type-options"] == "nosniff"
    assert answer.headers["x-robots-tag"] == "noindex"
    assert answer.headers["cache-control"] == (
        "public, max-age=0, s-maxage=300, stale-while-revalidate=1800, stale-if-error=86400"
    )


@pytest.mark.parametrize("method", ["GET", "HEAD", "PUT", "DELETE"])
def test_only_post_calls(rig, method):
    answer = rig.start(API, tools=[tool()]).client.request(method, "/_webmcp/exec/t")
    assert (answer.status_code, answer.headers["allow"]) == (405, "POST, OPTIONS")
    assert not rig.targets


def test_an_unknown_tool(rig):
    assert failure(rig.start(tools=[tool()]).call(name="other")) == (404, "not_found", False)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"slug": None}, '"slug" must be of type string'),
        ({"slug": 5}, '"slug" must be of type string'),
        ({"slug": "A"}, '"slug" must match the pattern'),
        ({"slug": "a\n"}, '"slug" must match the pattern'),
        ({"slug": "a٣"}, '"slug" must match the pattern'),
        ({"slug": "a" * 9}, '"slug" must have at most 8 characters'),
        ({"n": "3"}, '"n" must be of type integer'),
        ({"n": True}, '"n" must be of type integer'),
        ({"n": 1.5}, '"n" must be of type integer'),
        ({"n": 0}, '"n" must be at least 1'),
        ({"n": 6, "on": 1}, '"n" must be at most 5; "on" must be of type boolean'),
        ({"size": 3}, '"size" must be one of [1, 2]'),
        ({"ids": [1, "2"]}, '"ids[1]" must be of type integer'),
        ({"any": [{}]}, '"any[0]" must be of type'),
        ({"any": nested(9)}, '"any[0][0][0][0][0][0][0][0]" must be of type'),
    ],
)
def test_bad_input_is_refused_by_name_and_reaches_no_origin(rig, arguments, message):
    answer = rig.start(API, tools=[STRICT]).call({"slug": "a"} | arguments)
    assert failure(answer) == INVALID
    assert answer.json()["error"]["message"].startswith(message)
    assert not rig.targets


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"{",
        b"[]",
        b"null",
        b"\xff",
        b"[" * 60_000,
        b'{"slug":"a","price":NaN}',
        b'{"slug":"a","price":1e999}',
        b'{"slug":"a","text":"\\ud800"}',
    ],
    ids=lambda body: repr(body[:30]),
)
def test_a_bad_body(rig, body):
    assert failure(rig.start(API, tools=[STRICT]).call(content=body)) == INVALID
    assert not rig.targets


def test_a_body_past_the_cap_is_refused_and_one_at_it_is_not(rig):
    rig.start(API, tools=[tool()])
    assert rig.call(content=b"{}".ljust(65536)).status_code == 200
    for body in (b"{}".ljust(65537), iter([b"{}", b" " * 65535])):
        assert failure(rig.call(content=body)) == (413, "invalid_input", False)
    assert len(rig.targets) == 1


def test_a_post_sends_the_declared_input_with_its_defaults(rig):
    given = {"slug": "a1", "size": 1.0, "any": [1, nested(7)], "text": "é"}
    rig.start(API, tools=[STRICT]).data(given | {"undeclared": {"a": 1}})
    [request] = rig.origin.requests
    assert (request.method, request.get("content-type")) == ("POST", "application/json")
    assert json.loads(request.body) == given | {"n": 2}
    assert b'"size":1,' in request.body


def test_a_default_reaches_the_url(rig):
    rig.start(API, tools=[tool(inputs={"n": INPUTS["n"]}, url="/api?n={{n}}")]).data()
    assert rig.targets == ["/api?n=2"]


BOMB = page(gzip.compress(b" " * (64 << 20), 1), "application/json", content_encoding="gzip")
FAILURES = {
    "404": (page("", status=404), (404, "not_found", False)),
    "429": (page("", status=429, retry_after="9"), (429, "rate_limited", True)),
    "403": (page("secret", status=403), (502, "origin_4xx", False)),
    "503": (page("secret", status=503), (502, "origin_5xx", True)),
    "html": (page("<p>secret"), (400, "schema_mismatch", False)),
    "nan": (page("NaN"), (400, "schema_mismatch", False)),
    "deep": (json_page(nested(65)), (400, "schema_mismatch", False)),
    "very deep": (page("[" * 100_000), (400, "schema_mismatch", False)),
    "large": (json_page("a" * (2 << 20)), (502, "response_too_large", False)),
    "large once inflated": (BOMB, (502, "response_too_large", False)),
    "hang-up": (hang_up, (502, "internal", True)),
    "broken off": (broken_off("application/json"), (502, "internal", True)),
    "redirect loop": (redirect("/api"), (502, "internal", False)),
    "redirect to nowhere": (page("", status=302), (502, "internal", False)),
    "redirect to no site": (redirect("mailto:a@shop.example"), INVALID),
}


@pytest.mark.parametrize("case", FAILURES)
def test_an_origins_failure_has_its_code_and_is_not_cached(rig, case):
    script, expected = FAILURES[case]
    rig.start({"/api": script}, tools=[tool()])
    for answer in (rig.call(), rig.call()):
        assert failure(answer) == expected
        assert "retry-after" not in answer.headers
        assert "secret" not in answer.text
    assert len(rig.targets) == (12 if case == "redirect loop" else 2)


def test_the_deepest_answer_allowed(rig):
    assert rig.start({"/api": json_page(nested(64))}, tools=[tool()]).data() == nested(64)


def drip(request, wire):
    wire.begin_chunks("application/json")
    wire.send_chunk(b"[")
    return silence(request, wire)


@pytest.mark.parametrize("script", [silence, drip])
def test_a_read_that_times_out_may_be_retried(rig, script):
    rig.start({"/api": script}, tools=[tool(timeout=0.2)])
    assert failure(rig.call()) == (502, "timeout", True)


@pytest.mark.parametrize("entry", [tool(), WRITE])
def test_an_origin_that_is_down_may_be_tried_again_and_stays_unnamed(rig, entry):
    port = free_port()
    answer = rig.start(origin={"connect_to": f"127.0.0.1:{port}"}, tools=[entry]).call()
    assert failure(answer) == (502, "internal", True)
    assert str(port) not in answer.text


@pytest.mark.parametrize(
    ("script", "code"),
    [
        (silence, "timeout"),
        (hang_up, "internal"),
        (page("", status=500), "origin_5xx"),
        (page("<p>Thanks"), "schema_mismatch"),
        (redirect("/gone", 303), "not_found"),
    ],
)
def test_a_write_in_doubt_is_sent_once_and_is_not_retriable(rig, script, code):
    rig.start({"/api": script}, tools=[tool(method="POST", timeout=1 if script is silence else 8)])
    answer = rig.call()
    assert failure(answer)[1:] == (code, False)
    assert "outcome is unknown" in answer.json()["error"]["message"]
    assert rig.targets.count("/api") == 1


def test_a_write_that_was_refused_is_not_in_doubt(rig):
    answer = rig.start({"/api": page("", status=422)}, tools=[WRITE]).call()
    assert answer.json()["error"]["message"] == "the site answered with HTTP 422"


def test_a_write_without_an_answers_body_succeeds(rig):
    assert rig.start({"/api": page("", status=201)}, tools=[WRITE]).data() is None


@pytest.mark.parametrize("entry", [WRITE, tool(extra={"annotations": {"read_only_hint": False}})])
@pytest.mark.parametrize(
    ("headers", "is_allowed"),
    [
        ({}, True),
        ({"sec-fetch-site": "same-origin", "origin": "https://public.test"}, True),
        ({"origin": "http://localhost", "host": "localhost"}, True),
        ({"sec-fetch-site": "cross-site", "origin": "https://app.test"}, True),
        ({"sec-fetch-site": "cross-site"}, False),
        ({"sec-fetch-site": "same-site", "origin": "https://blog.public.test"}, False),
        ({"origin": "https://other.test"}, False),
        ({"origin": "null"}, False),
    ],
)
def test_another_sites_page_cannot_write(rig, entry, headers, is_allowed):
    rig.start(API, tools=[entry], cors={"allowed_origins": ["https://app.test"]})
    answer = rig.call(headers=headers)
    assert (answer.status_code, len(rig.targets)) == ((200, 1) if is_allowed else (403, 0))


def test_cors_is_for_the_listed_origins_alone(rig):
    rig.start(API, tools=[tool()], cors={"allowed_origins": ["https://app.test/"]})

    def cors(method, origin):
        answer = rig.client.request(method, "/_webmcp/exec/t", headers={"origin": origin})
        assert answer.status_code == (204 if method == "OPTIONS" else 200)
        assert answer.headers["vary"] == "origin"
        return {k[15:]: v for k, v in answer.headers.items() if k.startswith("access-control-")}

    assert cors("OPTIONS", "https://app.test") == {
        "allow-origin": "https://app.test",
        "allow-headers": "content-type",
        "allow-methods": "POST, OPTIONS",
        "max-age": "86400",
    }
    assert cors("POST", "https://app.test") == {
        "allow-origin": "https://app.test",
        "expose-headers": "x-webmcp-cache",
    }
    assert cors("POST", "https://app.test.other.test") == cors("OPTIONS", "null") == {}


def cache_states(rig, *inputs, **options):
    return [rig.call(arguments, **options).headers["x-webmcp-cache"] for arguments in inputs]


def test_the_cache_goes_by_the_declared_input_and_the_host(rig):
    rig.start(API, tools=[SEARCH])
    inputs = {"q": "a", "n": 1}, {"n": 1, "q": "a", "noise": 1}, {"q": "b", "n": 1}
    assert cache_states(rig, *inputs) == ["MISS", "HIT", "MISS"]
    assert cache_states(rig, inputs[0], headers={"host": "other.test"}) == ["MISS"]
    assert len(rig.targets) == 3


@pytest.mark.parametrize(
    ("entry", "states"),
    [
        (WRITE, ["BYPASS", "BYPASS"]),
        (WRITE | {"cache": {"max_age": 5}}, ["BYPASS", "BYPASS"]),
        (WRITE | {"cache": {"s_maxage": 5}}, ["MISS", "HIT"]),
        (tool(extra={"cache": {"s_maxage": 0}}), ["BYPASS", "BYPASS"]),
        (tool(extra={"annotations": {"read_only_hint": False}}), ["BYPASS", "BYPASS"]),
    ],
)
def test_what_is_cached(rig, entry, states):
    assert cache_states(rig.start(API, tools=[entry]), {}, {}) == states
    assert len(rig.targets) == 2 - states.count("HIT")


@pytest.mark.parametrize(
    "header",
    [
        {"cache_control": "private"},
        {"cache_control": "no-store"},
        {"cache_control": "No-Cache"},
        {"cache_control": "max-age=0, must-revalidate"},
        {"cache_control": 'max-age=60, s-maxage="0"'},
        {"cache_control": "max-age=-1"},
        {"cache_control": "max-age=60", "age": "60"},
        {"expires": "0"},
        {"expires": "Wed, 11 Jan 1984 05:00:00 GMT"},
        {"pragma": "no-cache"},
        {"set_cookie": "session=new"},
        {"vary": "X-Forwarded-For"},
        {"vary": "*"},
    ],
)
def test_an_answer_meant_for_one_caller_goes_to_no_other(rig, header):
    rig.start({"/api": json_page(1, **header)}, tools=[tool()])
    assert [rig.call().headers["cache-control"] for _ in range(2)] == ["no-store"] * 2
    assert len(rig.targets) == 2


def test_an_answer_is_kept_no_longer_than_the_origin_allows(rig):
    headers = {"cache_control": "max-age=0, s-maxage=60", "age": "10", "vary": "X-Forwarded-Proto"}
    rig.start({"/api": json_page(1, **headers)}, tools=[tool()])
    assert "s-maxage=50, stale-while-revalidate=50," in rig.call().headers["cache-control"]
    assert cache_states(rig, {}) == ["HIT"]


def test_two_sites_with_the_same_config_share_no_answer_and_no_limit(rig):
    for number in (1, 2):
        limit = {"requests_per_minute_per_ip": 1}
        assert (
            rig.start({"/api": json_page(number)}, tools=[tool()], rate_limit=limit).data()
            == number
        )


def test_a_tools_cache_keys_join_the_defaults_and_its_answer_expires(rig):
    entry = tool(extra={"cache": {"s_maxage": 1}})
    rig.start(
        API,
        tools=[entry],
        cache={"executor_defaults": {"swr": 7}},
        rate_limit={"requests_per_minute_per_ip": 9999},
    )
    assert "s-maxage=1, stale-while-revalidate=7," in rig.call().headers["cache-control"]
    wait_until(lambda: cache_states(rig, {}) == ["MISS"])


def statuses(rig, *addresses, name="t"):
    return [rig.call(name=name, headers={"x-forwarded-for": a}).status_code for a in addresses]


def test_the_limit_counts_cache_hits_by_the_real_address(rig):
    rig.start(API, tools=[tool()], rate_limit={"requests_per_minute_per_ip": 2})
    one_client = "192.0.2.1", "198.51.100.9, 192.0.2.1:4711", "::ffff:192.0.2.1"
    assert statuses(rig, *one_client, "192.0.2.2") == [200, 200, 429, 200]
    one_network = "2001:db8::1", "[2001:db8::2]:4711", "2001:db8::3"
    assert statuses(rig, *one_network, "2001:db8:0:1::1") == [200, 200, 429, 200]
    answer = rig.call(headers={"x-forwarded-for": "192.0.2.1"})
    assert failure(answer) == (429, "rate_limited", True)
    assert 0 < int(answer.headers["retry-after"]) <= 60


def test_a_client_that_is_not_trusted_cannot_name_its_own_address(rig):
    limit = {"requests_per_minute_per_ip": 1}
    rig.start(API, tools=[tool()], rate_limit=limit, server={"trusted_proxies": []})
    assert statuses(rig, "192.0.2.1", "192.0.2.2") == [200, 429]
    assert rig.origin.requests[0].get("x-forwarded-for") == "127.0.0.1"


def test_a_burst_limit_is_per_tool(rig):
    rig.start(API, tools=[tool(extra={"rate_limit": {"burst": 1}}), tool("free")])
    assert statuses(rig, "192.0.2.1", "192.0.2.1") == [200, 429]
    assert statuses(rig, "192.0.2.1", name="free") == [200]


def test_a_reload_empties_the_cache_and_keeps_the_count(rig):
    tables = {"tools": [tool()], "rate_limit": {"requests_per_minute_per_ip": 2}}
    rig.start(API, **tables).data()
    rig.app.reconfigure(rig.config(**tables))
    assert cache_states(rig, {}) == ["MISS"]
    assert rig.call().status_code == 429


def test_a_window_ends():
    now = 0.0
    limiter = Limiter(lambda: now)
    limiter.count("client", None, 1, 60)
    now = 59.5
    with pytest.raises(ToolError, match="try again in 1 s"):
        limiter.count("client", None, 1, 60)
    now = 60
    limiter.count("client", None, 1, 60)
