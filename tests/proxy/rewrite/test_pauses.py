"""Pages that pause, and the budget for pages that are held."""

import asyncio
from itertools import pairwise
from select import select

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.servers import run_async, wait_until
from tests.support.sites import CODINGS, DECOMPRESS, STAMPED, coded, flushed, stream_reader
from webmcp_proxy import WebMCPMiddleware, stamp
from webmcp_proxy.config import parse_config
from webmcp_proxy.proxy.rewrite.held_page import HeldPage

HEAD = b"<!doctype html><head><link rel=stylesheet href=/a.css></head>"


@pytest.mark.parametrize("coding", CODINGS)
def test_a_head_that_is_flushed_early_arrives_early(site, coding):
    parts = flushed([HEAD + b"<form><input", b"></form><p>", b"end"], coding)
    read = stream_reader(coding)
    with site.by_hand() as (client, origin):
        origin.begin_chunks(headers={"ETag": '"1"', "Connection": "close", **coded(coding)})
        origin.send_chunk(parts[0])
        head = client.read_head()
        assert read(client.read_chunk()) == HEAD
        origin.send_chunk(parts[1])
        assert read(client.read_chunk()) == STAMPED + b"<input></form><p>"
        origin.send_chunk(parts[2])
        origin.send_chunk(b"")
        assert read(client.read_body(head).body) == b"end"
    assert head.is_complete and head.get("etag").startswith('W/"1-')


def test_a_page_that_never_pauses_leaves_as_it_comes(site_with, monkeypatch):
    monkeypatch.setattr("webmcp_proxy.proxy.rewrite.held_page.PAUSE", 60)
    with site_with().by_hand() as (client, origin):
        origin.begin_chunks()
        wait_until(lambda: origin.send_chunk(b"<p>") or select([client.socket], [], [], 0)[0])
        assert client.read_head().get("content-length") is None


def test_any_number_of_pauses_is_followed(site_with, monkeypatch):
    monkeypatch.setattr("webmcp_proxy.proxy.rewrite.held_page.PAUSE", 0)
    monkeypatch.setattr("webmcp_proxy.proxy.rewrite.held_page._REPARSE_BYTES", 1 << 20)
    with site_with().by_hand() as (client, origin):
        origin.begin_chunks()
        origin.send_chunk(HEAD)
        client.read_head()
        assert client.read_chunk() == HEAD
        for _ in range(200):
            origin.send_chunk(b"<p>line</p>")
            assert client.read_chunk() == b"<p>line</p>"


def test_the_origins_length_is_dropped_from_a_page_that_leaves_in_parts(site):
    with site.by_hand() as (client, origin):
        origin.reply(HEAD, headers={"Connection": "close"}, length=len(HEAD) + 6)
        head = client.read_head()
        origin.send(b"<form>")
        assert client.read_body(head).body == HEAD + STAMPED


def test_a_duplicate_that_comes_too_late_is_an_error_finding(served):
    with served.by_hand() as (client, origin):
        origin.begin_chunks(headers={"Connection": "close"})
        origin.send_chunk(b"<form></form>")
        head = client.read_head()
        origin.send(b"11\r\n<form toolname=t>\r\n0\r\n\r\n")
        assert client.read_body(head).body.startswith(STAMPED)
    assert served.logged("error [late-duplicate]")


@pytest.mark.parametrize("coding", CODINGS)
def test_a_page_that_outgrows_the_limit_after_a_pause_arrives_whole(site_with, coding):
    parts = [HEAD, b"<form>" + b"x" * 2000, b"end"]
    first, *rest = flushed(parts, coding)
    with site_with(injection="max_page_bytes = 1000").by_hand() as (client, origin):
        origin.begin_chunks(headers=coded(coding))
        origin.send_chunk(first)
        head = client.read_head()
        for part in (*rest, b""):
            origin.send_chunk(part)
        assert DECOMPRESS[coding](client.read_body(head).body) == b"".join(parts)


@pytest.mark.parametrize("rest", [b"\xff" * 20, b""])
def test_a_coding_that_breaks_after_a_pause_aborts_the_page(site, rest):
    with site.by_hand() as (client, origin):
        origin.begin_chunks(headers={"Connection": "close", **coded("gzip")})
        origin.send_chunk(flushed([HEAD, b""], "gzip")[0])
        head = client.read_head()
        origin.send((b"14\r\n%s\r\n" % rest if rest else b"") + b"0\r\n\r\n")
        assert not client.read_body(head).is_complete


def test_a_page_is_held_for_a_limited_time(site_with):
    with site_with(injection="max_page_seconds = 0.2").by_hand() as (client, origin):
        origin.begin_chunks()
        origin.send_chunk(b"<form>")
        client.read_head()
        assert client.read_chunk() == b"<form>"


def test_a_stated_length_past_the_limit_is_not_waited_for(site):
    with site.by_hand() as (client, origin):
        origin.reply(b"<form>", length=1 << 30)
        assert client.read_head().get("content-length") == str(1 << 30)


@pytest.mark.parametrize("ending", ["finished", "cut", "left"])
def test_pages_share_a_budget_and_give_it_back(site_with, ending):
    site = site_with(server="max_buffered_bytes = 1000")
    filler = b"x" * 600
    site.origin.answer(filler + b"<form>")
    with site.origin.taken_over() as next_wire, site.connect() as client:
        client.send_request()
        holder = next_wire()
        holder.begin_chunks(headers={"Connection": "close"})
        holder.send_chunk(filler)
        client.read_head()
        site.origin.answer(filler + b"<form>")
        assert site.request().body == filler + b"<form>"
        {"finished": lambda: holder.send_chunk(b""), "cut": holder.close, "left": client.close}[
            ending
        ]()
        wait_until(lambda: site.request().body == filler + STAMPED)


RULES = parse_config("""
[[forms]]
name = "a"
description = "é"
selector = "form#a"
params = [{name = "q", description = "Q"}, {name = "r", description = "R"}]

[[forms]]
name = "b"
description = "B"
selector = "div form"
""")
MARKUP = [
    *(b"<form id=a>", b"<form>", b"</form>", b"<div>", b"</div>", b"<fieldset>", b"</fieldset>"),
    *(b"<input name=q>", b"<input name=q form=a>", b"<input type=radio name=r>", b"<p>"),
    *(b"<script>'<form id=a>'</script>", b"<!-- <form> -->", "é日 text".encode(), b"\r\n"),
]


async def through_middleware(chunks, coding):
    """Every chunk but the last is followed by a pause."""
    sent, paused = [], asyncio.Event()
    during_pause = HeldPage._during_pause

    async def app(scope, receive, send):
        headers = [(b"content-type", b"text/html"), (b"content-encoding", coding.encode())]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        for chunk in chunks[:-1]:
            paused.clear()
            await send({"type": "http.response.body", "body": chunk, "more_body": True})
            await paused.wait()
        await send({"type": "http.response.body", "body": chunks[-1]})

    async def send(message):
        sent.append(message)

    async def observed(page, arrivals):
        await during_pause(page, arrivals)
        paused.set()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("webmcp_proxy.proxy.rewrite.held_page.PAUSE", 0)
        patch.setattr(HeldPage, "_during_pause", observed)
        scope = {"type": "http", "method": "GET", "path": "/", "headers": []}
        async with asyncio.timeout(15):
            await WebMCPMiddleware(app, RULES)(scope, None, send)
    assert not sent[-1]["more_body"]
    return b"".join(message["body"] for message in sent[1:])


def split(data, whole):
    cuts = sorted(data.draw(st.lists(st.integers(0, len(whole)), max_size=4)))
    return [whole[start:end] for start, end in pairwise([0, *cuts, len(whole)])]


@given(st.sampled_from(CODINGS), st.lists(st.sampled_from(MARKUP), min_size=3), st.data())
def test_any_split_into_pauses_gives_the_whole_pages_bytes(coding, markup, data):
    page = b"".join(markup)
    # The origin flushes where it likes, and the network cuts that up again.
    chunks = flushed(split(data, page), coding)
    chunks[:1] = split(data, chunks[0])
    body = run_async(through_middleware(chunks, coding))
    assert DECOMPRESS[coding](body) == stamp(page, RULES, path="/")


def test_a_coded_page_that_is_cut_after_a_pause_is_the_start_of_the_stamped_one(site):
    first, second, _ = flushed([b"<p>Early", b"<form></form><p>Late", b"r"], "gzip")
    with site.by_hand() as (client, origin):
        origin.reply(first, headers=coded("gzip"), length=False)
        head = client.read_head()
        origin.send(second)
        origin.close()
        answer = client.read_body(head)
    assert not answer.is_complete
    assert stream_reader("gzip")(answer.body) == b"<p>Early" + STAMPED + b"</form><p>Late"
