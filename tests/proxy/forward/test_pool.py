"""Who may use a connection to the origin again, and for how long."""

import socket
import threading
from contextlib import ExitStack

import pytest

from tests.support.servers import wait_until
from tests.support.sites import STAMPED, config_for
from webmcp_proxy.config import ConfigError, parse_config

SECOND_ANSWER = b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nalice"


def counting(request, wire):
    """Says which request on its connection this is."""
    wire.reply(b"%d" % wire.requests_read, content_type="text/plain")


def counts(site, *methods):
    site.origin.script = counting
    return [int(site.request(method=method).body) for method in methods]


def test_connections_are_reused_and_counted(site_with):
    site = site_with()
    assert counts(site, "GET", "GET", "GET") == [1, 2, 3]
    assert site.app.shares.connections.used == 1


@pytest.mark.parametrize("key", ["keep_alive = false", "max_connection_age = 0.000001"])
def test_reuse_can_be_switched_off_or_capped(site_with, key):
    site = site_with(origin=key)
    assert counts(site, "GET", "GET") == [1, 1]
    assert site.seen.get("connection") == ("close" if "keep" in key else None)


def test_a_changed_origin_gets_no_old_connection(site_with, origin):
    site = site_with()
    counts(site, "GET")
    site.app.reconfigure(parse_config(config_for(origin.url, origin='host_header = "a.test"')))
    assert counts(site, "GET", "GET") == [1, 2]


@pytest.mark.parametrize("stray", [SECOND_ANSWER, SECOND_ANSWER[:9], b"\r\n", b"<!-- cached -->"])
@pytest.mark.parametrize("method", ["GET", "HEAD"])
def test_a_connection_that_speaks_while_idle_is_closed(site_with, caplog, method, stray):
    site = site_with()
    with site.by_hand(method=method) as (client, origin):
        origin.reply(content_type="text/plain", length="0")
        client.read_head()
        origin.send(stray)
        assert origin.is_closed_by_peer()
    wait_until(lambda: "the origin" in caplog.text)
    assert counts(site, "GET") == [1]


@pytest.mark.parametrize(
    ("method", "body"), [("POST", b"a=1"), ("POST", None), ("DELETE", None), ("GET", b"a=1")]
)
def test_a_write_or_a_body_has_a_connection_to_itself(site_with, method, body):
    site = site_with()
    assert counts(site, "GET") == [1]
    assert site.request(method=method, body=body).body == b"1"
    assert site.seen.get("connection") == "close"
    assert counts(site, "GET") == [2]
    assert site.app.shares.connections.used == 1


@pytest.mark.parametrize(
    "other",
    [
        {"source": "127.0.0.2"},
        *(
            {"headers": {name: "b"}}
            for name in ("Cookie", "Authorization", "X-Forwarded-For", "X-Real-IP", "Forwarded")
        ),
    ],
)
def test_a_connection_never_passes_to_another_visitor(site_with, other):
    site = site_with()
    assert counts(site, "GET") == [1]
    assert [site.request(**other).body for _ in range(2)] == [b"1", b"2"]
    assert counts(site, "GET") == [2]


def test_an_answer_that_sets_a_cookie_is_the_last_on_its_connection(site_with):
    site = site_with()
    site.origin.answer(headers={"Set-Cookie": "session=ann"})
    site.request()
    assert counts(site, "GET") == [1]


def test_idle_connections_are_bounded_and_a_flood_of_them_ends_in_resets(site_with, monkeypatch):
    monkeypatch.setattr("webmcp_proxy.proxy.forward.pool._POLITE_CLOSES_PER_SECOND", 0)
    site = site_with()
    with ExitStack() as stack:
        client, oldest = stack.enter_context(site.by_hand())
        oldest.reply()
        client.read_head()
        for visitor in range(40):
            site.request(headers={"Cookie": f"id={visitor}"})
        assert site.app.shares.connections.used <= 32
        with pytest.raises(ConnectionResetError):
            oldest.read_to_end()


def logging_in(request, wire):
    """A handshake of two steps, which logs in the connection."""
    _, _, step = (request.get("authorization") or "").partition(" ")
    if step == "hello":
        wire.is_challenged = True
    elif step and getattr(wire, "is_challenged", False):
        wire.user = step
    user = getattr(wire, "user", "")
    wire.reply(user.encode(), 200 if user else 401, content_type="text/plain")


@pytest.mark.parametrize(("scheme", "keys"), [("NTLM", ""), ("negotiate", "keep_alive = false")])
def test_a_login_stays_with_the_clients_connection(site_with, scheme, keys):
    site = site_with(origin=keys)
    site.origin.script = logging_in
    with site.connect() as ann, site.connect() as bob:
        for client, step in ((ann, "hello"), (bob, "hello"), (ann, "ann"), (bob, "bob")):
            client.request(headers={"Authorization": f"{scheme} {step}"})
        assert site.request().status == 401
        assert (ann.request().body, bob.request(method="POST").body) == (b"ann", b"bob")
    assert site.request().status == 401


@pytest.mark.parametrize(
    "behind",
    [
        {"X-Forwarded-For": "203.0.113.1"},
        {"X-Real-IP": "203.0.113.1"},
        {"Forwarded": "for=203.0.113.1"},
        {"X-Forwarded-Proto": "https"},
        {"X-Forwarded-Host": "shop.test"},
        {"Via": "1.1 front"},
    ],
)
def test_a_login_through_a_front_server_is_not_lent_to_its_next_visitor(site_with, behind):
    served = site_with()
    served.origin.script = logging_in
    with served.connect() as front:
        front.request(headers={"Authorization": "NTLM hello", **behind})
        assert front.request(headers={"Authorization": "NTLM ann", **behind}).body == b"ann"
        assert front.request(headers=behind).status == 401
        assert front.request(headers={"Authorization": "NTLM hello", **behind}).status == 401


def test_an_origin_on_a_unix_socket(site_with, origin, tmp_path_factory):
    path = tmp_path_factory.mktemp("s") / "Site.sock"
    site = site_with("http://cms.test", origin=f'connect_to = "unix:{path}"')
    assert site.request().status == 502
    with socket.create_server(str(path), family=socket.AF_UNIX) as listener:
        threading.Thread(target=lambda: origin._serve(listener.accept()[0]), daemon=True).start()
        assert (site.request().body, site.seen.get("host")) == (STAMPED, "cms.test")


@pytest.mark.parametrize(
    ("url", "address", "advice"),
    [
        ("http://cms.test", "/run/site.sock", "unix:/run/site.sock"),
        ("http://cms.test", "unix:site.sock", "whole path"),
        ("https://cms.test", "unix:/run/site.sock", "no TLS"),
    ],
)
def test_a_socket_that_cannot_work_is_refused(url, address, advice):
    with pytest.raises(ConfigError, match=advice):
        parse_config(config_for(url, origin=f'connect_to = "{address}"'))
