"""What reaches the origin of a request, and the client of an answer."""

import hashlib
import random

import httpx
import pytest
from starlette.middleware.gzip import GZipMiddleware

from tests.support.servers import asgi_server
from tests.support.sites import STAMPED, config_for
from webmcp_proxy import create_app
from webmcp_proxy.config import parse_config

STRANGER = "127.0.0.2"
CLAIMS = [
    ("X-Forwarded-For", "203.0.113.1"),
    ("X-Forwarded-For", "203.0.113.2"),
    ("X-Forwarded-Host", "first.test, claimed.test"),
    ("X-Forwarded-Proto", "http, https"),
    ("X-Forwarded-Port", "1"),
    ("X_Forwarded_For", "203.0.113.3"),
    ("X-Real-IP", "203.0.113.4"),
    ("Forwarded", "for=203.0.113.5"),
]
HOP_HEADERS = [
    ("Connection", "X-One"),
    ("Connection", "keep-alive, x-TWO"),
    *((name, "1") for name in ("X-One", "X-Two", "Proxy-Connection", "Keep-Alive", "Trailer")),
    *((name, "1") for name in ("Proxy-Authenticate", "Proxy-Authorization", "Upgrade")),
    ("TE", "trailers"),
]


def names(message):
    return {name for name, _ in message.headers}


def test_hop_by_hop_headers_end_here_both_ways(site):
    site.origin.answer(headers=[*HOP_HEADERS, ("Alt-Svc", 'h3=":443"'), ("X-Kept", "1")])
    answer = site.request(headers=[*HOP_HEADERS, ("X-Kept", "1")])
    dropped = {name.lower() for name, _ in HOP_HEADERS} | {"alt-svc"}
    assert not dropped & (names(site.seen) | names(answer))
    assert site.seen.get("x-kept") == answer.get("x-kept") == "1"


def test_connection_cannot_remove_our_headers_or_the_framing(site):
    listed = {"Connection": "x-forwarded-for, host, content-length"}
    site.request(method="POST", headers=listed, body=b"a=1")
    assert site.seen.get("x-forwarded-for") == "127.0.0.1"
    assert (site.seen.get("host"), site.seen.body) == ("public.test", b"a=1")


@pytest.mark.parametrize(("method", "body"), [("GET", None), ("POST", b"x")])
def test_no_header_is_invented(site, method, body):
    site.request(method=method, body=body)
    ours = {"x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "cdn-loop"}
    assert names(site.seen) - ours == {"host", *(("content-length", "connection") if body else ())}


@pytest.mark.parametrize("method", ["GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "PROPFIND"])
def test_methods_go_through_with_their_body(site, method):
    assert site.request(method=method, body=b"\0\xff").body == STAMPED
    assert (site.seen.method, site.seen.body) == (method, b"\0\xff")


def test_a_method_that_nobody_knows_goes_through(served):
    with served.connect() as client:
        for method in ("GET", "FROBNICATE", "GET"):
            assert client.request(method=method, body=b"x").body == STAMPED
            assert (served.seen.method, served.seen.body) == (method, b"x")


def test_an_offer_of_h2c_keeps_its_body(served):
    offer = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": ""}
    assert served.request(method="POST", headers=offer, body=b"a=1").status == 200
    assert (served.seen.body, served.seen.get("upgrade")) == (b"a=1", None)


@pytest.mark.parametrize("status", [201, 299, 404, 418, 500, 503, 599, 999])
def test_statuses_go_through(served, status):
    served.origin.answer(b"body", status, content_type="text/plain")
    answer = served.request()
    assert (answer.status, answer.body) == (status, b"body")


def test_connect_is_refused(served):
    assert served.request(f"127.0.0.1:{served.origin.port}", "CONNECT").status == 405
    assert not served.origin.requests


def test_a_strangers_claims_are_discarded_and_that_is_logged_once(served):
    for _ in range(2):
        served.request(headers=CLAIMS, source=STRANGER)
    told = [(n, v) for n, v in served.seen.headers if "forwarded" in n or "real" in n]
    assert told == [
        ("x-forwarded-for", STRANGER),
        ("x-forwarded-host", "public.test"),
        ("x-forwarded-proto", "http"),
    ]
    served.request(target="/later")
    served.logged("/later")
    assert served.proxy.log.count("server.trusted_proxies") == 1


def test_a_trusted_peer_is_believed(site):
    site.request(headers=CLAIMS)
    assert site.seen.get("x-forwarded-for") == "203.0.113.1, 203.0.113.2, 127.0.0.1"
    assert site.seen.get("x-forwarded-host") == "claimed.test"
    assert site.seen.get("x-forwarded-proto") == "https"
    assert site.seen.get("x-real-ip") == "203.0.113.4"
    assert site.seen.get("x_forwarded_for") is None


def test_the_visitors_host_is_kept_with_its_port(site):
    site.request(headers={"Host": "www.news.test:9386"})
    assert site.seen.get("host") == "www.news.test:9386"


@pytest.mark.parametrize("choice", ["origin", "cms.test:81"])
def test_host_header_overrides_it(site_with, origin, choice):
    site = site_with(origin=f'host_header = "{choice}"')
    site.request()
    assert site.seen.get("host") == (f"127.0.0.1:{origin.port}" if choice == "origin" else choice)
    assert site.seen.get("x-forwarded-host") == "public.test"


@pytest.mark.parametrize("hosts", ["", "Host: a.test\r\nHost: b.test\r\n", "Host: a.test/x\r\n"])
def test_a_host_that_is_in_doubt_is_refused(site, hosts):
    assert site.send_raw(f"GET / HTTP/1.1\r\n{hosts}\r\n".encode()).status == 400
    assert not site.origin.requests


@pytest.mark.parametrize(
    "target",
    [
        "/?b=2&a=1&b=3",
        "/a%2Fb/c%20d/@e",
        "//other.test/x",
        "/a/../b/./c//d",
        "/%7e%zz;v=1?%&=&&x=%FF+y?z",
        "/a[0]|^`{}?q[]={}",
    ],
)
def test_the_target_arrives_as_it_was_sent(site, target):
    site.request(target)
    assert (site.seen.target, site.seen.get("host")) == (target, "public.test")


@pytest.mark.parametrize(
    ("sent", "seen"),
    [
        ("/x?", "/x?"),
        ("*", "*"),
        ("/caf\xc3\xa9?q=\xe9", "/caf%C3%A9?q=%E9"),
        ("http://other.test/x?y", "/x?y"),
    ],
)
def test_rare_targets_reach_the_one_origin(served, sent, seen):
    served.request(sent, "OPTIONS")
    assert served.seen.target == seen


def test_repeated_headers_stay_apart_and_in_order(site):
    cookies = ["b=2; Expires=Wed, 21 Oct 2037 07:28:00 GMT", 'a="1,2"; HttpOnly', "b=\xe9"]
    site.origin.answer(b"<form>", headers=[("Set-Cookie", cookie) for cookie in cookies])
    answer = site.request(headers=[("X-A", "2"), ("X-B", "0"), ("X-A", "1")])
    assert answer.all("set-cookie") == cookies
    assert site.seen.all("x-a") == ["2", "1"]


def test_one_visitors_cookie_is_not_sent_for_another(site):
    site.origin.answer(headers={"Set-Cookie": "s=1"})
    site.request()
    site.request()
    assert site.seen.get("cookie") is None


@pytest.mark.parametrize("body", [None, b"caf\xe9\r\n\r\n", b"\xe9" * 300_000], ids=["0", "8", "n"])
def test_header_bytes_in_any_charset_arrive_intact(site, body):
    for cookie in ("a=caf\xe9", "a=caf\xc3\xa9", "a=plain"):
        site.request(method="PUT", headers={"Cookie": cookie}, body=body)
        assert (site.seen.get("cookie"), site.seen.body) == (cookie, body or b"")


def test_long_headers_go_through(site):
    policy = "default-src " + "a.test " * 9000 + "b.test"
    site.origin.answer(headers={"Content-Security-Policy": policy})
    answer = site.request(headers={"Cookie": "a=" + "x" * 30_000})
    assert answer.get("content-security-policy") == policy
    assert len(site.seen.get("cookie")) == 30_002


def test_there_is_one_date_and_one_server(site):
    site.origin.answer(headers={"Date": "Wed, 21 Oct 2015 07:28:00 GMT", "Server": "cms"})
    answer = site.request()
    assert len(answer.all("date")) == len(answer.all("server")) == 1
    if site.proxy:
        assert (answer.get("server"), answer.get("date")[12:16]) == ("cms", "2015")


def test_so_too_when_middleware_wraps_the_app(origin):
    origin.answer(headers={"Date": "Wed, 21 Oct 2015 07:28:00 GMT", "Server": "cms"})
    with asgi_server(GZipMiddleware(create_app(parse_config(config_for(origin.url))))) as url:
        headers = httpx.get(url, trust_env=False).headers
    assert len(headers.get_list("date")) == len(headers.get_list("server")) == 1


def test_a_missing_date_is_supplied(site):
    assert site.request().get("date").endswith("GMT")


def test_via_is_relayed_and_never_added(site):
    site.request(headers={"Via": "1.1 edge"})
    assert site.seen.all("via") == ["1.1 edge"]


def test_a_request_that_comes_round_again_ends_in_508(site):
    site.request(headers={"CDN-Loop": "edge"})
    again = [("CDN-Loop", value) for value in site.seen.all("cdn-loop")]
    assert again[0] == ("CDN-Loop", "edge")
    assert site.request(headers=again).status == 508
    assert len(site.origin.requests) == 1


def test_an_upload_keeps_its_length(site):
    body = random.Random(1).randbytes(5 << 20)
    site.request(method="POST", body=body)
    assert site.seen.get("content-length") == str(len(body))
    assert site.seen.get("transfer-encoding") is None
    assert hashlib.md5(site.seen.body).digest() == hashlib.md5(body).digest()


def test_an_upload_is_streamed(site):
    site.origin.reads_bodies = False
    with site.origin.taken_over() as next_wire, site.connect() as client:
        client.send_request("/", "POST", {"Transfer-Encoding": "chunked"})
        client.send_chunk(b"first")
        origin = next_wire()
        assert origin.read_chunk() == b"first"
        client.send_chunk(b"")
        assert origin.read_chunk() == b""
        origin.reply(b"done")
        assert client.read_body(client.read_head()).body == b"done"


def test_an_answer_may_come_before_the_upload_ends(site):
    site.origin.reads_bodies = False
    with site.origin.taken_over() as next_wire, site.connect() as client:
        client.send_request("/", "POST", {"Content-Length": 1 << 30})
        client.send(b"x" * 1000)
        origin = next_wire()
        origin.reply(b"too large", 413)
        answer = client.read_body(client.read_head())
        assert (answer.status, answer.body) == (413, b"too large")
        assert origin.is_closed_by_peer()


@pytest.mark.parametrize("method", ["GET", "POST", "DELETE"])
def test_no_body_in_means_no_chunks_out(site, method):
    site.request(method=method)
    assert site.seen.get("transfer-encoding") is None
    assert site.seen.get("content-length") in (None, "0")


@pytest.mark.parametrize(
    "framing",
    [
        "1.1\r\nContent-Length: 5\r\nTransfer-Encoding: chunked",
        "1.1\r\nContent-Length: 5\r\nContent-Length: 4",
        "1.1\r\nContent-Length: -5",
        "1.1\r\nTransfer-Encoding: gzip, chunked",
        "1.0\r\nTransfer-Encoding: chunked",
    ],
)
@pytest.mark.parametrize("method", ["POST", "FROBNICATE"])
def test_framing_that_is_in_doubt_is_refused(served, method, framing):
    request = f"{method} / HTTP/{framing}\r\nHost: a.test\r\n\r\n0\r\n\r\n"
    assert served.send_raw(request.encode()).status == 400
    assert not served.origin.requests


def test_100_continue_is_answered_here(site):
    with site.connect() as client:
        client.send_request("/", "POST", {"Expect": "100-continue", "Content-Length": 3})
        assert client.read_head().status == 100
        client.send(b"a=1")
        assert client.read_head().status == 200
    assert (site.seen.get("expect"), site.seen.body) == (None, b"a=1")


def test_an_interim_answer_is_never_the_final_one(site):
    with site.by_hand() as (client, origin):
        origin.send(b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n")
        origin.reply(b"<form>")
        answer = client.read_body(client.read_head())
    assert (answer.status, answer.body, answer.get("link")) == (200, STAMPED, None)


def test_trailers_are_dropped_both_ways(served):
    def script(request, wire):
        wire.begin_chunks("text/plain", {"Trailer": "X-Sum"})
        wire.send(b"1\r\nx\r\n0\r\nX-Sum: 1\r\n\r\n")

    served.origin.script = script
    answer = served.send_raw(
        b"POST / HTTP/1.1\r\nHost: a.test\r\nTE: trailers\r\nTransfer-Encoding: chunked\r\n\r\n"
        b"1\r\ny\r\n0\r\nX-Forwarded-For: 203.0.113.9\r\n\r\n"
    )
    assert (served.seen.body, served.seen.get("x-forwarded-for")) == (b"y", "127.0.0.1")
    assert served.seen.get("te") is None
    assert (answer.body, answer.get("trailer"), answer.get("x-sum")) == (b"x", None, None)


def test_our_own_routes_never_reach_the_origin(site):
    assert b'"status":"ok"' in site.request("/_webmcp/health").body
    assert site.request("/_webmcp/ready").status == 200
    assert site.request("/_webmcp/other").status == 404
    assert not site.origin.requests
