"""Clients that are old, slow, many or wrong."""

from contextlib import ExitStack, suppress

import pytest

from tests.support.servers import wait_until
from tests.support.sites import STAMPED, config_for

GET = b"GET / HTTP/1.1\r\nHost: a.test\r\n\r\n"


@pytest.mark.parametrize("method", ["GET", "FROBNICATE"])
@pytest.mark.parametrize("is_cut", [False, True])
def test_http_1_0_gets_no_chunks_and_a_reset_for_a_cut(site, method, is_cut):
    with site.origin.taken_over() as next_wire, site.connect() as client:
        client.send(f"{method} / HTTP/1.0\r\n\r\n".encode())
        origin = next_wire()
        origin.begin_chunks("text/plain", {"Connection": "close"})
        origin.send_chunk(b"part")
        assert client.read_head().get("transfer-encoding") is None
        if is_cut:
            origin.close()
            with pytest.raises(ConnectionResetError):
                client.read_to_end()
        else:
            origin.send_chunk(bytes(3 << 20))
            origin.send_chunk(b"")
            assert client.read_to_end() == b"part" + bytes(3 << 20)


def test_an_http_1_0_client_may_leave_before_its_answer(site):
    with site.origin.taken_over() as next_wire, site.connect() as client:
        client.send(b"GET /gone HTTP/1.0\r\n\r\n")
        origin = next_wire()
        client.close()
        origin.begin_chunks("text/plain")
        assert origin.is_closed_by_peer()
    assert " 499 " in site.logged("/gone")


def test_http_1_0_keeps_a_known_length(site):
    assert site.send_raw(b"GET / HTTP/1.0\r\n\r\n").body == STAMPED
    assert site.seen.get("host") == f"127.0.0.1:{site.origin.port}"


@pytest.mark.parametrize("garbage", [b"\x16\x03\x01\x02\x00", b"GET /a b HTTP/1.1\r\n\r\n"])
def test_what_is_not_a_request_gives_400(site, garbage):
    assert site.send_raw(garbage).status == 400


@pytest.mark.parametrize(
    "opening",
    [GET[:-2], b"POST / HTTP/1.1\r\nHost: a.test\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n"],
    ids=["header", "trailer"],
)
def test_a_field_without_end_is_refused(site, opening):
    with site.connect() as client, suppress(ConnectionError):
        client.send(opening + b"X-A: " + b"a" * 600_000)
        assert client.read_head().status == 431
    assert not any(request.is_complete for request in site.origin.requests)


def test_a_refused_request_is_logged(site):
    site.send_raw(b"GET /?secret HTTP/1.1\r\nBad Name: secret\r\n\r\n")
    assert "error=bad-request" in site.logged("127.0.0.1 - - 400")


def test_pipelined_requests_are_answered_in_order(site):
    site.origin.script = lambda request, wire: wire.reply(request.target.encode())
    with site.connect() as client:
        client.send(b"".join(GET.replace(b"/", b"/%d" % n, 1) for n in range(16)) + b"\0garbage")
        answers = [client.read_body(client.read_head()).body for _ in range(16)]
        assert client.read_to_end() == b""
    assert answers == [b"/%d" % n for n in range(16)]


def test_a_pipeline_has_a_limit(site):
    with site.connect() as client:
        client.send(GET * 1000)
        assert 16 < client.read_to_end().count(b"HTTP/1.1 200") < 100


def test_a_client_that_leaves_a_pipeline_frees_the_origin(site):
    with site.origin.taken_over() as next_wire, site.connect() as client:
        client.send(GET * 2)
        origin = next_wire()
        client.close()
        assert origin.is_closed_by_peer()


def test_clients_that_stall_are_dropped(site):
    limits = "header_timeout = 0.3\nclient_timeout = 0.3\nkeepalive_timeout = 0.3"
    site.proxy.reconfigure(config_for(site.origin.url, server=limits))
    with ExitStack() as stack:
        idle = stack.enter_context(site.connect())
        idle.request()
        _, origin = stack.enter_context(site.by_hand())
        silent, unfinished = (
            stack.enter_context(site.connect()),
            stack.enter_context(site.connect()),
        )
        unfinished.send(GET[:-2])
        origin.socket.settimeout(15)
        with pytest.raises(ConnectionError):  # Its client reads nothing.
            origin.begin_chunks("video/mp4")
            while True:
                origin.send_chunk(bytes(1 << 20))
        assert all(client.is_closed_by_peer() for client in (idle, silent, unfinished))


def test_connections_past_the_cap_get_503_but_health_answers(site):
    site.proxy.reconfigure(config_for(site.origin.url, server="max_connections = 2"))
    with site.connect() as first, site.connect() as second:
        assert first.request().status == second.request().status == 200
        assert site.request().status == 503
        assert site.request("/_webmcp/health").status == 200
    wait_until(lambda: site.request().status == 200)
