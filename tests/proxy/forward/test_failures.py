"""Origins that are down, silent or cut off, and clients that leave."""

import socket
import threading
from contextlib import ExitStack

import pytest

from tests.support.servers import free_port, wait_until
from tests.support.sites import STAMPED, reset

IMPATIENT = "read_timeout = 0.2"


def test_an_origin_that_is_down_gives_502_and_no_details(site_with):
    answer = site_with(f"http://127.0.0.1:{free_port()}").request()
    assert (answer.status, answer.get("cache-control")) == (502, "no-store")
    assert b"127.0.0.1" not in answer.body


def test_a_name_that_does_not_resolve_gives_502(site_with, monkeypatch):
    def no_such_name(*_, **__):
        raise socket.gaierror(socket.EAI_NONAME, "not known")

    monkeypatch.setattr("asyncio.BaseEventLoop.getaddrinfo", no_such_name)
    assert site_with("http://localhost:1", loop="asyncio").request().status == 502


def test_a_name_is_looked_up_once_and_any_of_its_addresses_will_do(site_with, origin, monkeypatch):
    ports, look_ups = (free_port(), origin.port), []

    async def two_addresses(loop, host, *_, **__):
        look_ups.append(host)
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", ("127.0.0.1", port)) for port in ports]

    monkeypatch.setattr("asyncio.BaseEventLoop.getaddrinfo", two_addresses)
    site = site_with("http://localhost:1", loop="asyncio")
    assert [site.request(method="POST").status for _ in range(3)] == [200] * 3
    assert look_ups == ["localhost"]


def test_a_connection_that_takes_too_long_gives_504(site_with):
    with socket.create_server(("127.0.0.1", 0)) as mute:  # It never answers the TLS handshake.
        url = f"https://127.0.0.1:{mute.getsockname()[1]}"
        assert site_with(url, origin="connect_timeout = 0.2").request().status == 504


@pytest.mark.parametrize("before", [b"", b"HTTP/1.1 200 OK\r\n", b"HTTP/1.1 103 Hints\r\n\r\n"])
def test_a_silent_origin_gives_504(site_with, before):
    with site_with(origin=IMPATIENT).by_hand() as (client, origin):
        origin.send(before)
        assert client.read_head().status == 504
        assert origin.is_closed_by_peer()


def test_silence_within_a_body_aborts_it(site_with):
    with site_with(origin="read_timeout = 1").by_hand() as (client, origin):
        origin.begin_chunks("text/plain")
        assert not client.read_body(client.read_head()).is_complete


def test_an_event_stream_has_its_own_limit(site_with):
    site = site_with(origin="read_timeout = 1\nstream_timeout = 30")
    with site.by_hand() as (listener, stream):
        stream.begin_chunks("text/event-stream")
        assert listener.read_head().status == 200
        with site.by_hand() as (other, _):
            assert other.read_head().status == 504  # So read_timeout has passed for both.
        stream.send_chunk(b"data: 1\n\n")
        assert listener.read_chunk() == b"data: 1\n\n"


def test_an_origin_that_stops_reading_gives_504(site_with):
    site = site_with(origin=IMPATIENT)
    site.origin.reads_bodies = False
    with site.origin.taken_over(), site.connect() as client:
        client.send_request("/", "POST", {"Content-Length": 1 << 30})
        sender = threading.Thread(target=client.send, args=(bytes(32 << 20),))
        sender.start()
        assert client.read_head().status == 504
        sender.join()


def test_a_full_pool_gives_503(site_with):
    site = site_with(origin="max_connections = 1")
    with site.by_hand() as (client, origin):
        assert site.request().status == 503
        origin.reply(headers={"Connection": "close"})
        assert client.read_head().status == 200
    assert site.request().status == 200


@pytest.mark.parametrize(
    "answer",
    [
        b"",
        b"SSH-2.0\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nContent-",
        b"HTTP/1.1 099 Odd\r\nContent-Length: 0\r\n\r\n",
        b"HTTP/1.1 101 Switching\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nxx",
        b"HTTP/1.1 200 OK\r\nContent-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
        b"HTTP/1.1 000 Odd\r\nContent-Length: 0\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n",
    ],
)
def test_what_is_not_http_gives_502(served, answer):
    served.origin.script = lambda request, wire: wire.send(answer) or False
    assert served.request(method="POST").status == 502
    assert served.logged("error=")


@pytest.mark.parametrize(
    ("method", "status", "rest", "body"),
    [
        ("GET", 200, b"Content-Length: 6\r\n\r\n<form><!-- cached -->", STAMPED),
        ("GET", 200, b"Transfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\n\r\nmore", b"a"),
        ("POST", 204, b"Content-Length: 2\r\n\r\n{}", b""),
        ("HEAD", 200, b"Content-Length: 6\r\n\r\n<form>", b""),
    ],
)
def test_bytes_past_the_end_of_an_answer_are_dropped(site, method, status, rest, body):
    head = b"HTTP/1.1 %d OK\r\nContent-Type: text/html\r\n" % status
    site.origin.script = lambda request, wire: wire.send(head + rest)
    for _ in range(2):
        answer = site.request(method=method)
        assert (answer.status, answer.body) == (status, body)


@pytest.mark.parametrize("is_under_way", [False, True])
def test_a_broken_chunk_ends_the_answer_at_once(site, is_under_way):
    with site.by_hand() as (client, origin):
        start = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n"
        origin.send(start if is_under_way else start + b"zz\r\n")
        answer = client.read_head()
        if is_under_way:
            origin.send(b"zz\r\n")
        answer = client.read_body(answer)
    assert answer.status == 502 or not answer.is_complete


def test_an_error_page_is_not_logged_as_a_rule_that_misses(site_with, caplog):
    caplog.set_level("INFO")
    assert site_with(f"http://127.0.0.1:{free_port()}").request().status == 502
    assert "no-match" not in caplog.text


@pytest.mark.parametrize("value", [b"a\0b", b"a\r\n b", b"a\x01b", b"a\x7fb\x1b"])
def test_a_fold_or_control_character_in_a_header_becomes_a_space(served, value):
    answer = b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\nX-A: %s\r\n\r\n" % value
    served.origin.script = lambda request, wire: wire.send(answer)
    assert served.request().get("x-a") == "a b"


@pytest.mark.parametrize(
    "framing", ["Content-Length: 99\r\n", "Transfer-Encoding: chunked\r\n", ""]
)
@pytest.mark.parametrize("content_type", ["text/html", "image/png"])
@pytest.mark.parametrize("is_under_way", [False, True])
def test_a_cut_body_never_looks_complete(site, content_type, framing, is_under_way):
    with site.by_hand() as (client, origin):
        head = f"HTTP/1.1 200 OK\r\nContent-Type: {content_type}\r\n{framing}\r\n".encode()
        origin.send(head + (b"3\r\n<p>\r\n" if "chunked" in framing else b"<p>"))
        answer = client.read_head() if is_under_way else None
        if not framing:
            reset(origin)  # For such a body, a plain close is the proper end.
        origin.close()
        answer = client.read_body(answer or client.read_head())
    assert answer.status == 502 or not answer.is_complete


def test_a_page_that_is_cut_before_any_of_it_left_gives_502(site):
    site.origin.script = lambda request, wire: wire.reply(b"<form>", length=99) or False
    assert site.request().status == 502


def hanging_up_on_reuse(request, wire):
    return wire.reply(b"<form>") if wire.requests_read == 1 else False


@pytest.mark.parametrize(("method", "body"), [("GET", None), ("OPTIONS", None)])
def test_a_stale_connection_is_replaced_by_a_new_one(site_with, method, body):
    site = site_with()
    everyone_is_here = threading.Barrier(3)
    site.origin.script = lambda request, wire: (everyone_is_here.wait(15), wire.reply())
    with ExitStack() as stack:  # Leave three connections in the pool.
        clients = [stack.enter_context(site.connect()) for _ in range(3)]
        for client in clients:
            client.send_request()
        assert {client.read_head().status for client in clients} == {200}
    site.origin.script = hanging_up_on_reuse
    assert site.request(method=method, body=body).body == STAMPED
    assert [request.body for request in site.origin.requests[3:]] == [body or b""] * 2


@pytest.mark.parametrize(
    ("method", "body"),
    [
        ("POST", b"x"),
        ("POST", None),
        ("PATCH", b"x"),
        ("PUT", b"x"),
        ("DELETE", None),
        ("MOVE", None),
    ],
)
def test_a_write_is_never_sent_again(site_with, method, body):
    site = site_with()
    site.request(method=method, body=body)
    site.origin.script = lambda request, wire: False
    assert site.request(method=method, body=body).status == 502
    assert len(site.origin.requests) == 2


def test_nothing_is_sent_again_on_a_new_connection_or_once_an_answer_began(site_with):
    site = site_with()
    site.origin.script = lambda request, wire: False
    assert site.request().status == 502
    site.origin.answer()
    site.request()
    site.origin.script = lambda request, wire: wire.send(b"HTTP/1.1 2") or False
    assert site.request().status == 502
    assert len(site.origin.requests) == 3


@pytest.mark.parametrize("content_type", [None, "text/html", "text/event-stream"])
def test_a_client_that_leaves_frees_the_origin(site, content_type):
    with site.by_hand("/left") as (client, origin):
        if content_type:
            origin.begin_chunks(content_type)
            origin.send_chunk(b"<p>")
            client.read_head()
        client.close()
        assert origin.is_closed_by_peer()
    if site.proxy:
        assert " 499 " in site.logged("/left")


@pytest.mark.parametrize("framing", [{"Content-Length": 99}, {"Transfer-Encoding": "chunked"}])
def test_a_cut_upload_never_looks_complete(site, framing):
    site.origin.reads_bodies = False
    with site.origin.taken_over() as next_wire, site.connect() as client:
        client.send_request("/", "POST", framing)
        client.send_chunk(b"part")
        origin = next_wire()
        client.close()
        assert not origin.read_body(site.seen).is_complete


def test_an_upload_that_stalls_gives_408(site_with):
    site = site_with(server="client_timeout = 0.3")
    with site.connect() as client:
        client.send_request("/", "POST", {"Content-Length": 99})
        client.send(b"part")
        assert client.read_head().status == 408
    assert not wait_until(lambda: site.origin.requests)[0].is_complete


def test_each_chunk_of_a_stream_arrives_before_the_next_is_sent(site):
    for content_type in ("text/event-stream", "application/x-ndjson"):
        with site.by_hand(headers={"Accept-Encoding": "gzip"}) as (client, origin):
            origin.begin_chunks(content_type, {"Connection": "close"})
            assert client.read_head().get("content-encoding") is None
            for event in (b"data: 1\n\n", b"data: 2\n\n", b""):
                origin.send_chunk(event)
                assert client.read_chunk() == event


class TestTls:
    def test_connect_to_keeps_the_name_for_host_and_certificate(self, site_with, secure):
        site = site_with("https://www.news.test", secure, origin=secure.dial + secure.trust)
        for cookie in ("a=1", "a=\xe9"):
            assert site.request(headers={"Cookie": cookie}).body == STAMPED
            assert (site.seen.get("host"), site.seen.get("cookie")) == ("www.news.test", cookie)

    def test_origin_takes_the_origins_scheme(self, site_with, secure):
        site = site_with("https://www.news.test", secure, origin=secure.dial + secure.trust)
        site.request(method="POST", headers={"Origin": "http://public.test"})
        assert site.seen.get("origin") == "https://www.news.test"

    @pytest.mark.parametrize("loop", ["uvloop", "asyncio"])
    def test_a_new_connection_resumes_the_session(self, site_with, secure, loop):
        site = site_with("https://www.news.test", secure, loop, origin=secure.dial + secure.trust)
        secure.script = lambda request, wire: wire.reply(b"%d" % wire.socket.session_reused)
        assert [site.request(method="POST").body for _ in range(3)] == [b"0", b"1", b"1"]

    def test_a_body_may_end_with_the_connection(self, site_with, secure):
        site = site_with("https://www.news.test", secure, origin=secure.dial + secure.trust)
        secure.script = lambda request, wire: wire.reply(b"<form>", length=False) or False
        answer = site.request()
        assert (answer.body, answer.is_complete) == (STAMPED, True)

    def test_the_visitors_host_never_decides_the_certificate(self, site_with, secure):
        keys = secure.dial + secure.trust + 'host_header = "visitor"'
        wrong = site_with("https://other.test", secure, origin=keys)
        assert wrong.request(headers={"Host": "www.news.test"}).status == 502
        assert site_with("https://www.news.test", secure, origin=keys).request().status == 200

    def test_an_unknown_authority_gives_502(self, site_with, secure):
        assert (
            site_with("https://www.news.test", secure, origin=secure.dial).request().status == 502
        )
        assert not secure.requests
