import gzip
import os
import random
import signal
import threading

import pytest

from tests.support.rules import config_of, rule
from tests.support.servers import run_async
from tests.support.sites import CODINGS, COMPRESS, DECOMPRESS
from webmcp_proxy import stamp
from webmcp_proxy.page import PageContext
from webmcp_proxy.page.parse.bounded import in_side_process
from webmcp_proxy.page.parse.limits import Unstampable
from webmcp_proxy.page.parse.side_queues import FOR_LONG_PAGES, current_usage
from webmcp_proxy.proxy.budgets import Budgets, Shares
from webmcp_proxy.proxy.rewrite import page_cache, recompressing
from webmcp_proxy.proxy.rewrite.spare_time import SpareTime
from webmcp_proxy.stamper import page_rewriter

CONFIG = config_of(rule(params=["input"], mode="auto"))
PAGE = '<head><script nonce="{0}"></script></head><p>{1}<form><input value="{0}"></form>'
LONG = "<p>x" * 7000  # Too many tags to be parsed on the event loop.


WORDS = random.Random(1).choices([f"<li class=c{n}>word{n * n} " for n in range(300)], k=2000)
ARTICLE = "".join(WORDS)


@pytest.fixture
def patient(monkeypatch):
    """Each request waits for the compression that it starts, and there is time for it."""
    monkeypatch.setattr(page_cache, "_COMPRESSION_WAIT", 30)
    monkeypatch.setattr(recompressing, "_spare_time", SpareTime())


class Address:
    def __init__(self, config=CONFIG, coding="identity"):
        self.entries, self.coding = Shares(Budgets()).cached, coding
        self.cache = page_cache.PageCache(page_rewriter(config), self.entries)

    def fetch(self, page, policy="", target="/"):
        received, context = (
            COMPRESS[self.coding](page.encode()),
            PageContext(target, policies=(policy, "")),
        )
        body, rewrite, reuse = run_async(
            self.cache.stamped(received, self.coding.encode(), context)
        )
        self.size, self.origin_size = len(body), len(received)
        self.body, self.rewrite = DECOMPRESS[self.coding](body), rewrite
        return reuse

    def reuses(self, *pages):
        """How each was served, once it is seen to be what a parse gives."""
        found = []
        for page in pages:
            found.append(self.fetch(page))
            assert self.body == stamp(page.encode(), CONFIG, path="/")
        return " ".join(found)


@pytest.mark.parametrize("coding", CODINGS)
@pytest.mark.parametrize("text", ["short", LONG], ids=len)
def test_from_the_third_version_on_a_page_is_not_parsed(coding, text):
    pages = [PAGE.format(token, text) for token in ("a", "bb", "ccc", "d")]
    assert Address(coding=coding).reuses(*pages) == "miss miss tokens tokens"


def test_a_page_that_really_changes_is_learnt_anew():
    old, new = ([PAGE.format(token, text) for token in "abc"] for text in ("old", "<form>"))
    assert Address().reuses(*old, *new, new[-1]) == "miss miss tokens miss miss tokens hit"


def test_another_visitors_page_does_not_cost_the_template():
    pages = [PAGE.format(token, "hello") for token in "abcd"]
    pages.insert(3, PAGE.format("e", "hello <b>Ann</b>"))
    assert Address().reuses(*pages) == "miss miss tokens miss tokens"


@pytest.mark.parametrize("is_in_page", [True, False])
def test_each_response_has_its_own_nonce_and_all_share_one_entry(is_in_page):
    address, sizes = Address(), []
    for nonce in ("n1", "n2", "n3", "n4"):
        reuse = address.fetch(PAGE.format(nonce * is_in_page, ""), f"script-src 'nonce-{nonce}'")
        assert f'nonce="{nonce}"></script></head>'.encode() in address.body
        sizes.append(address.entries.used)
    assert (reuse, sizes[-1]) == ("tokens", sizes[-2])


def test_a_template_counts_against_the_budget():
    address = Address()
    address.reuses(*(PAGE.format(token, "x " * 50_000) for token in "ab"))
    assert address.entries.used > 200_000


def test_a_crawler_does_not_push_out_a_page_that_is_asked_for_again():
    address = Address(config_of(rule(), server={"cache_bytes": 1 << 20}))
    page = PAGE.format("a", "x " * 50_000)
    for number in range(30):
        address.fetch(page, target=f"/{number}")
    assert address.fetch(page, target="/1") == "hit"
    assert [address.fetch(page, target="/29") for _ in "ab"] == ["miss", "hit"]


def test_a_page_that_costs_too_much_is_tried_ever_more_rarely(monkeypatch):
    tries = []

    def refuse(*job):
        tries.append(job)
        raise Unstampable("too-costly", "")

    address = Address()
    with monkeypatch.context() as patch:
        patch.setattr(page_cache, "bounded", refuse)
        for token in range(16):
            address.fetch(PAGE.format(token, ""))
    assert (address.rewrite.skipped, len(tries)) == ("too-costly", 5)
    assert address.reuses(PAGE.format("mended", "")) == "miss"


def test_a_costly_page_costs_no_other_page_at_its_address_the_stamps(monkeypatch):
    def refuse(*job):
        raise Unstampable("too-costly", "")

    address = Address()
    with monkeypatch.context() as patch:
        patch.setattr(page_cache, "bounded", refuse)
        for _ in range(5):
            address.fetch(PAGE.format("a", "<p>An editor's long list"))
    assert address.reuses(PAGE.format("a", "")) == "miss"


def test_a_hung_side_process_costs_one_page_its_stamps():
    address = Address(config_of(rule(), injection={"max_page_seconds": 1}))
    os.kill(run_async(in_side_process(os.getpid, 0)), signal.SIGSTOP)
    with pytest.raises(Unstampable) as refusal:
        address.fetch(PAGE.format("a", LONG))
    assert refusal.value.code == "too-slow"
    assert Address().reuses(PAGE.format("a", LONG)) == "miss"


def test_a_page_does_not_queue_for_long_and_is_stamped_the_next_time(monkeypatch):
    address, is_over = Address(), threading.Event()
    with monkeypatch.context() as patch:
        patch.setattr("webmcp_proxy.proxy.rewrite.offloading._QUEUE_SECONDS", 0.01)
        patch.setattr(current_usage.get(), "quarantined_until", 0)
        FOR_LONG_PAGES.submit(current_usage.get(), lambda: is_over.wait(15))
        with pytest.raises(Unstampable, match="other pages"):
            address.fetch(PAGE.format("a", LONG))
        is_over.set()
    assert address.reuses(PAGE.format("a", LONG)) == "miss"
    assert address.rewrite.insertions


@pytest.mark.parametrize("coding", ["gzip", "br", "zstd"])
def test_a_page_that_repeats_gets_about_as_small_as_the_origin_made_it(
    patient, coding, monkeypatch
):
    monkeypatch.setitem(COMPRESS, "gzip", lambda page: gzip.compress(page, mtime=0))
    address, page = Address(coding=coding), PAGE.format("a", ARTICLE)
    address.reuses(page)
    at_first, used = address.size, address.entries.used
    assert address.reuses(*[page] * 5) == "hit hit hit hit hit"
    our_tags = 400
    assert address.size < min(at_first, 1.02 * address.origin_size + our_tags)
    assert used - address.entries.used == at_first - address.size


def test_a_template_is_compressed_once_and_again_when_a_token_changes_length(patient):
    address, sizes = Address(coding="gzip"), []
    for token in ("a1", "b2", "c3", "d4", *(f"long{'x' * n}" for n in range(6))):
        address.reuses(PAGE.format(token, ARTICLE))
        sizes.append(address.size)
    is_small = [size < 0.95 * sizes[0] for size in sizes]
    assert is_small == [False] * 3 + [True] + [False] * 4 + [True] * 2


def test_a_compressed_template_takes_each_pages_own_nonce(patient):
    address = Address(coding="gzip")
    for nonce in ("aaaa", "bbbb", "cccc", "dddd", "eeee"):
        address.fetch(PAGE.format(nonce, ARTICLE), f"script-src 'nonce-{nonce}'")
        assert address.body.count(nonce.encode()) == 3


def test_a_template_with_many_tokens_of_varying_length_is_not_made_larger(patient):
    address, sizes = Address(coding="gzip"), []
    for length in range(1, 6):
        address.reuses(PAGE.format("a", f"<i id={'x' * length}></i>{''.join(WORDS[:20])}" * 100))
        sizes.append(address.size)
    assert max(sizes) < 1.5 * sizes[0]


def test_spare_time_runs_out_and_slow_jobs_stop_first(monkeypatch):
    async def free_after(cpu_seconds):
        spare, clock = SpareTime(), iter([0, cpu_seconds])
        monkeypatch.setattr("time.thread_time", lambda: next(clock))
        job = spare.start(int, print)
        assert not spare.is_free()
        await job
        return spare.is_free(), spare.is_free(for_slow_job=True)

    found = [run_async(free_after(seconds)) for seconds in (0.1, 1.8, 9)]
    assert found == [(True, True), (True, False), (False, False)]
