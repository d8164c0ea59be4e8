"""Origins that close their connection while we have stopped reading, or are still writing."""

import socket
import threading
import time
from contextlib import suppress

import pytest

from tests.support.servers import wait_until

pytestmark = pytest.mark.parametrize("loop", ["uvloop", "asyncio"])


@pytest.fixture
def tls_site(site_with, secure, loop):
    return site_with("https://www.news.test", secure, loop, origin=secure.dial + secure.trust)


def in_pieces(pieces, states_length):
    def script(request, wire):
        length = states_length and sum(map(len, pieces))
        wire.reply(pieces[0], 200, {"Connection": "close"}, "image/png", length)
        for piece in pieces[1:]:
            time.sleep(0.0002)
            wire.send(piece)
        wire.socket.setblocking(False)
        with suppress(OSError):
            wire.socket.unwrap()  # Says goodbye, and waits for no reply.
        return False

    return script


@pytest.mark.parametrize("states_length", [False, True])
def test_tls_loses_nothing_while_pieces_gather(tls_site, states_length):
    pieces = [b"a" * 1000, b"b" * 1000, b"c" * 1000]
    with tls_site.by_hand(method="POST"):
        tls_site.origin.script = in_pieces(pieces, states_length)
        assert {tls_site.request().body for _ in range(15)} == {b"".join(pieces)}


def test_tls_loses_nothing_while_a_client_reads_slowly(tls_site):
    body = b"a" * 6_000_000
    tls_site.origin.script = in_pieces([body], states_length=False)
    with tls_site.connect() as client:
        client.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 16)
        client.send_request()
        client.read_head()
        received = 0
        while chunk := client.read_chunk():
            received += len(chunk)
            time.sleep(len(chunk) / 2e7)
    assert (received, chunk) == (len(body), b"")


@pytest.mark.parametrize("drains", [False, True])
def test_a_refusal_that_ends_with_the_connection_outruns_the_upload(site_with, loop, drains):
    site, uploaded = site_with(loop=loop), [0]
    site.origin.reads_bodies = False

    def upload():
        with suppress(OSError):
            while True:
                client.send(bytes(1 << 16))
                uploaded[0] += 1

    def has_stalled():
        before = uploaded[0]
        time.sleep(0.05)
        return before == uploaded[0]

    with site.origin.taken_over() as next_wire, site.connect() as client:
        client.send_request("/", "POST", {"Content-Length": 1 << 30})
        thread = threading.Thread(target=upload)
        thread.start()
        origin = next_wire()
        wait_until(has_stalled)
        origin.reply(b"too large", 413, content_type="text/plain", length=False)
        origin.socket.shutdown(socket.SHUT_WR)
        if drains:
            origin.is_closed_by_peer()
        answer = client.read_body(client.read_head())
        client.socket.shutdown(socket.SHUT_RDWR)
        thread.join()
    assert (answer.status, answer.body, answer.is_complete) == (413, b"too large", True)
    wait_until(lambda: site.app.shares.connections.used == 0)


@pytest.mark.parametrize("size", [200_000, 8_000_000])
def test_a_refusal_reaches_the_client_though_the_origin_hangs_up_on_the_upload(
    site_with, loop, size
):
    site = site_with(loop=loop)
    site.origin.reads_bodies = False
    site.origin.script = lambda request, wire: wire.reply(b"expired", 403) or False

    def upload():
        with suppress(OSError):
            client.send_request("/", "POST", body=bytes(size))

    for _ in range(10):
        with site.connect() as client:
            thread = threading.Thread(target=upload)
            thread.start()
            assert client.read_head().status == 403
            thread.join()
