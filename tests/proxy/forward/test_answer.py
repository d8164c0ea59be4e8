"""Reading an answer gives the same however the network cuts it."""

from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webmcp_proxy.proxy.failures import Failure
from webmcp_proxy.proxy.forward.answer import MAX_HEAD_BYTES, Answer

OK = b"HTTP/1.1 200 OK\r\n"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n"
INTERIM = b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n"


def read(wire, cuts=(), *, is_head=False, is_orderly=True):
    answer = Answer(is_head)
    for start, end in pairwise([0, *sorted({cut % len(wire) for cut in cuts} - {0}), len(wire)]):
        answer.feed(wire[start:end])
    if not answer.is_whole:
        answer.end(is_orderly)
    return answer


@st.composite
def answers(draw, framings=("length", "chunks", "none")):
    parts = draw(st.lists(st.binary(min_size=1, max_size=30), max_size=4))
    names, values = (
        st.sampled_from([b"X-A", b"set-cookie"]),
        st.sampled_from([b"", b"a b", b"\xe9"]),
    )
    headers = draw(st.lists(st.tuples(names, values), max_size=4))
    body = sent = b"".join(parts)
    framing = draw(st.sampled_from(framings))
    if framing == "length":
        headers.append((b"Content-Length", b"%d" % len(body)))
    elif framing == "chunks":
        headers.append((b"Transfer-Encoding", b"chunked"))
        sent = b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in parts)
        sent += b"0\r\n" + draw(st.sampled_from([b"", b"X-Trailer: 1\r\n"])) + b"\r\n"
    head = INTERIM * draw(st.integers(0, 2)) + OK + b"".join(b"%s: %s \r\n" % h for h in headers)
    return head + b"\r\n" + sent, [(name.lower(), value) for name, value in headers], body


@given(answers(), st.lists(st.integers(0, 999), max_size=8))
def test_any_cuts_give_the_same_answer(case, cuts):
    wire, headers, body = case
    answer = read(wire, cuts)
    assert (answer.status, answer.headers, b"".join(answer.pieces)) == (200, headers, body)
    assert answer.is_whole
    assert not answer.past_end


@given(answers(("length", "chunks")), st.integers(0, 999), st.booleans())
def test_an_answer_that_stops_short_is_never_whole(case, length, is_orderly):
    wire = case[0]
    assert not read(wire[: 1 + length % (len(wire) - 1)], is_orderly=is_orderly).is_whole


@given(answers(("length", "chunks")), answers(), st.integers(0, 999))
def test_a_second_answer_is_noticed_and_joins_nothing(first, second, length):
    wire, headers, body = first
    for stray in (second[0], second[0][: 1 + length % len(second[0])]):
        answer = read(wire + stray)
        assert (answer.headers, b"".join(answer.pieces)) == (headers, body)
        assert answer.past_end


@pytest.mark.parametrize("framing", [b"Content-Length: 9", b"Transfer-Encoding: chunked"])
def test_the_answer_to_a_head_ends_with_its_headers(framing):
    head = OK + framing + b"\r\n\r\n"
    answer = Answer(is_head=True)
    answer.feed(head)
    assert (answer.is_whole, answer.keeps_alive, answer.past_end) == (True, True, b"")
    for stray in (b"2\r\nhi", b"0\r\n\r\n", b"5"):
        answer = read(head + stray, is_head=True)
        assert answer.past_end
        assert not answer.pieces


SLOPPY = [b"X-Time(ms): 3", b"X[id]: 7", b"X-Gr\xc3\xb6: 1", b"No-Colon", b": a", b"X A: b\r\n c"]


@given(answers(), st.sampled_from(SLOPPY), st.integers(0, 9), st.lists(st.integers(0, 999)))
def test_a_line_that_is_no_header_is_passed_over(case, line, place, cuts):
    wire, headers, body = case
    interim, _, rest = wire.partition(OK)
    lines = rest.split(b"\r\n")
    lines.insert(place % (len(headers) + 1), line)
    answer = read(interim + OK + b"\r\n".join(lines), cuts)
    assert (answer.headers, b"".join(answer.pieces), answer.is_whole) == (headers, body, True)


def test_a_bare_carriage_return_starts_no_header():
    assert read(OK + b"X-A: a\rSet-Cookie: b\r\n\r\n").headers == [(b"x-a", b"a Set-Cookie: b")]


@pytest.mark.parametrize(
    "line",
    [
        b"Content-Length",
        b"Content-Length 5",
        b"Transfer-Encoding\v: chunked",
        b"\0Content-Length: 5",
    ],
)
def test_a_sloppy_line_about_the_bodys_end_is_refused(line):
    with pytest.raises(Failure):
        read(OK + line + b"\r\n\r\n")


@pytest.mark.parametrize("start", [b"SSH-2.0", b"\r\n<html>", INTERIM + b"x"])
def test_what_is_not_http_is_refused_at_once(start):
    with pytest.raises(Failure):
        Answer(is_head=False).feed(start)


def test_a_connection_that_switched_protocols_carries_no_other_request():
    head = b"HTTP/1.1 101 X\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n"
    for is_head in (False, True):
        answer = read(head + b"frame", is_head=is_head)
        assert (answer.keeps_alive, answer.past_end) == (False, b"frame")


def test_too_many_headers_are_refused():
    assert len(read(OK + b"A: b\r\n" * 1024 + b"\r\n").headers) == 1024
    with pytest.raises(Failure):
        read(OK + b"A: b\r\n" * 1025 + b"\r\n")


def test_a_space_before_the_colon_is_dropped():
    assert read(OK + b"Content-Length : 0\r\n\r\n").headers == [(b"content-length", b"0")]


@pytest.mark.parametrize(
    ("start", "endless"),
    [
        (OK + b"X-A: ", b"a"),
        (OK, b"A: b\r\n"),
        (b"", INTERIM),
        (CHUNKED + b"0\r\nX-A: ", b"a"),
    ],
)
def test_endless_headers_are_refused(start, endless):
    answer = Answer(is_head=False)
    answer.feed(start + endless * (MAX_HEAD_BYTES // 2 // len(endless)))
    with pytest.raises(Failure, match="too large"):
        answer.feed(endless * (MAX_HEAD_BYTES // len(endless)))
