"""Beside other requests, the pieces of an answer are gathered. None may be lost or held."""

import random

import pytest

from tests.support.servers import wait_until
from tests.support.sites import STAMPED, reset


@pytest.fixture
def busy(site):
    with site.by_hand() as (client, origin):
        yield site
        origin.reply(headers={"Connection": "close"})
        client.read_head()


def test_each_event_of_a_stream_arrives_before_the_next_is_sent(busy):
    with busy.by_hand() as (client, origin):
        origin.begin_chunks("text/event-stream")
        assert client.read_head().status == 200
        for event in (b"data: 1\n\n", b"data: 2\n\n", b""):
            origin.send_chunk(event)
            assert client.read_chunk() == event


@pytest.mark.parametrize("content_type", ["text/html", "image/png"])
def test_a_body_in_many_pieces_arrives_whole(busy, content_type):
    sizes = random.Random(1).choices([1, 300, 9_000, 70_000, 300_000], k=30)
    pieces = [b"<form>", *(b"%d" % (n % 10) * size for n, size in enumerate(sizes))]

    def in_pieces(request, wire):
        wire.begin_chunks(content_type)
        for piece in (*pieces, b""):
            wire.send_chunk(piece)

    busy.origin.script = in_pieces
    start = STAMPED if content_type == "text/html" else pieces[0]
    assert busy.request().body == start + b"".join(pieces[1:])


@pytest.mark.parametrize("is_reset", [False, True])
def test_only_an_orderly_close_ends_a_body_that_states_no_length(busy, is_reset):
    with busy.by_hand() as (client, origin):
        origin.send(b"HTTP/1.1 200 OK\r\nContent-Type: image/png\r\n\r\nab")
        head = client.read_head()
        origin.send(b"cd")
        if is_reset:
            reset(origin)
        origin.close()
        answer = client.read_body(head)
        assert answer.is_complete != is_reset
        assert is_reset or answer.body == b"abcd"


def test_a_connection_that_gathered_is_used_again(site_with):
    site = site_with()
    with site.by_hand(method="POST"), site.by_hand() as (client, origin):
        origin.begin_chunks("text/plain")
        head = client.read_head()
        origin.send_chunk(b"")
        assert client.read_body(head).is_complete
        wait_until(lambda: site.app.shares.requests.used == 1)
        client.send_request("/next")
        assert origin.read_head().target == "/next"
