"""What is held for visitors stays within the process's budgets, and each site gets its share."""

import gc
import socket
from contextlib import ExitStack

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.servers import asgi_server, wait_until
from tests.support.sites import CODINGS, STAMPED, Site, coded, config_for, flushed
from tests.support.wire import Wire
from webmcp_proxy import create_app
from webmcp_proxy.config import parse_config
from webmcp_proxy.proxy.budgets import Budgets, Shares
from webmcp_proxy.proxy.forward.answer import Answer
from webmcp_proxy.proxy.rewrite.codings import ENCODER_BYTES
from webmcp_proxy.proxy.rewrite.page_cache import _LastPage


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 5), st.integers(1, 40))))
def test_caches_share_a_limit_and_no_entry(puts):
    budgets = Budgets()
    sites = [Shares(budgets) for _ in range(3)]
    for site, key, size in puts:
        sites[site].cached.put(key, (site, size), size, 100)
        assert budgets.cached.used <= 100
    for number, site in enumerate(sites):
        entries = list(filter(None, map(site.cached.get, range(6))))
        assert {owner for owner, _ in entries} <= {number}
        assert site.cached.used == sum(size for _, size in entries)
        site.close()
    assert budgets.cached.used == 0


def test_a_busy_site_evicts_its_own_entries_first():
    budgets = Budgets()
    quiet, busy = Shares(budgets).cached, Shares(budgets).cached
    quiet.put("home", "page", 10, 100)
    for key in range(50):
        busy.put(key, "page", 10, 100)
    assert (quiet.get("home"), busy.used) == ("page", 90)


def test_a_hung_origin_leaves_room_for_other_sites(origin):
    budgets, config = Budgets(), parse_config(config_for(origin.url, server="max_connections = 4"))
    with ExitStack() as stack:
        urls = [stack.enter_context(asgi_server(create_app(config, budgets))) for _ in range(2)]
        hung, other = (Site(origin, int(url.rpartition(":")[2])) for url in urls)
        while (status := hung.request().status) == 200:
            stack.enter_context(hung.by_hand())
        assert (status, budgets.requests.used < 4) == (503, True)
        assert other.request().body == STAMPED


def test_the_caches_keys_count_too(site_with):
    site = site_with()
    site.origin.answer(b"", headers={"Content-Security-Policy": "img-src " + "a.test " * 5000})
    site.request("/" + "x" * 20_000)
    assert site.app.shares.cached.used > 55_000


def test_an_open_stream_keeps_no_pages_of_an_old_config(site_with, origin):
    site = site_with(server="cache_bytes = 100_000")
    origin.answer(b"<form>" + b"x" * 20_000)
    with ExitStack() as streams:
        for _ in range(3):
            for number in range(5):
                site.request(f"/{number}")
            streams.enter_context(site.by_hand())
            site.app.reconfigure(site.app.config)
        gc.collect()
        page = b"<form>" + b"x" * 20_000
        entries = [o for o in gc.get_objects() if isinstance(o, _LastPage) and o.received == page]
        assert 0 < len(entries) <= 4


@pytest.mark.parametrize("coding", CODINGS[1:])
def test_the_encoder_of_a_paused_page_counts(site_with, coding):
    site = site_with()
    with site.by_hand() as (client, origin):
        origin.begin_chunks(headers=coded(coding))
        origin.send_chunk(flushed([b"<p>", b""], coding)[0])
        client.read_head()
        assert site.app.shares.held.used > ENCODER_BYTES
    wait_until(lambda: site.app.shares.held.used == 0)


def stalled_reader(site):
    sock = socket.socket()
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    sock.settimeout(30)
    sock.connect(("127.0.0.1", site.port))
    return Wire(sock)


@pytest.mark.parametrize("has_folder", [True, False])
def test_slow_readers_leave_stamping_on(site_with, monkeypatch, tmp_path, has_folder):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path if has_folder else tmp_path / "none"))
    site = site_with(server="max_buffered_bytes = 25_000_000\ncache_bytes = 0")
    filler, shares = bytes(range(97, 123)) * 300_000, site.app.shares
    site.origin.answer(b"<form>" + filler)
    with ExitStack() as stack:
        readers = [stack.enter_context(stalled_reader(site)) for _ in range(4)]
        for reader in readers:
            reader.send_request()
            head = reader.read_head()
            wait_until(lambda: shares.held.used < 2 * len(filler) or not has_folder)
        site.origin.answer(b"<form>" + filler[:500_000])
        assert site.request().body.startswith(STAMPED)
        assert (shares.spooled.used > len(filler)) == has_folder
        readers[-1].socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 20)
        body = readers[-1].read_body(head).body
        assert body.removesuffix(filler) == (STAMPED if has_folder else b"<form>")
    wait_until(lambda: shares.held.used == shares.spooled.used == 0)


@pytest.mark.parametrize("content_type", ["video/mp4", "text/html"])
def test_a_download_that_is_left_is_freed_without_the_collector(site_with, content_type):
    def bodies():
        return sum(isinstance(each, Answer) for each in gc.get_objects())

    site = site_with()
    gc.collect()
    gc.disable()
    try:
        before = bodies()
        with site.by_hand() as (client, origin):
            origin.begin_chunks(content_type)
            origin.send_chunk(b"<p>")
            client.read_head()
            client.close()
            assert origin.is_closed_by_peer()
        wait_until(lambda: bodies() <= before, 5)
    finally:
        gc.enable()
