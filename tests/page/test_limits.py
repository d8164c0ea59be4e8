import os
import sys
from functools import partial
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.rules import config_of, rule
from tests.support.servers import run_async
from webmcp_proxy import stamp
from webmcp_proxy.page import PageContext
from webmcp_proxy.page.parse.bounded import bounded, bounded_async, parse_markup
from webmcp_proxy.page.parse.limits import MAX_BYTES, Unstampable, is_surely_cheap
from webmcp_proxy.side_process import Job, SideProcess
from webmcp_proxy.stamper import page_rewriter

CONFIG = config_of(rule())
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps memory")


def repeated(unit, count):
    return "".join(unit.replace("{}", str(n)) for n in range(count))


def peak_bytes(pid="self"):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) << 10


COSTLY = {
    "unclosed fonts": repeated('<p><font color="#{}" face=Arial>Line', 2000),
    "stray text in a table": "<table>" + "<tr><td>x</td></tr>&nbsp;" * 50_000,
    "a long link left open": "<p><a href='" + "x" * 300_000 + "'>" + "<p>x" * 2000,
    "a crowded link left open": "<p><a" + repeated(" a{}", 1000) + ">" + "<p>x" * 2000,
    "depth": "<div>" * 100_000,
    "attributes": "<p" + repeated(" a{}='>'", 80_000) + ">",
    "attributes added to the body": "".join(
        "<body" + repeated(f" a{n}-{{}}", 900) + ">" for n in range(90)
    ),
}


@pytest.mark.parametrize("kind", COSTLY)
def test_costly_markup_is_not_taken_for_cheap(kind):
    assert not is_surely_cheap(COSTLY[kind].encode())


@linux_only
@pytest.mark.parametrize("kind", ["unclosed fonts", "depth"])
def test_costly_markup_passes_through_and_the_next_page_is_stamped(kind):
    page = COSTLY[kind].encode() + b"<form>"
    assert stamp(page, CONFIG) == page
    assert b"toolname" in stamp(b"<p>x" * 10_000 + b"<form>", CONFIG)


@linux_only
def test_a_tree_is_refused_to_a_command_too():
    with pytest.raises(Unstampable, match="more than 128 MB") as refusal:
        parse_markup(COSTLY["stray text in a table"].encode(), "utf-8")
    assert refusal.value.code == "too-costly"
    assert len(parse_markup(b"<p>x" * 10_000, "utf-8").css("p")) == 10_000


@pytest.mark.parametrize(
    "page",
    [
        "<ul>" + "<li><a href=x>x<ul><li>y</ul>" * 12_000 + "</ul>",
        "<p><font size=2>x" * 12_000,
        "<table>" + "<tr><td><font color=red>a<td><b>b" * 12_000 + "</table>",
        "<select>" + "<optgroup><option>a<option>b" * 12_000 + "</select>",
        "<div>" * 5000,
        "<p" + repeated(" a{}", 5000) + ">",
    ],
    ids=lambda page: page[:20],
)
def test_sloppy_markup_within_the_caps_is_stamped(page):
    assert b"toolname" in stamp(page.encode() + b"<form>", CONFIG)


def test_unclosed_fieldsets_are_stamped_within_the_cap_on_time():
    page = "<form>" + repeated("<fieldset>" + "<input type=radio name=r{}>" * 2, 3000)
    stamped = stamp(page.encode(), config_of(rule(params=["input"])))
    assert stamped.count(b"<fieldset toolparamdescription") == 3000


def test_a_page_with_too_many_fields_passes_through():
    rewrite = page_rewriter(CONFIG).rewrite(b"<form>" + b"<input>" * 30_000, PageContext())
    assert rewrite.skipped == "too-costly"


def test_an_ordinary_page_stays_in_this_process():
    row = '<li class="item"><a href="/a/{}"><i class="icon"></i> <b>Fern {}</b></a></li>\n'
    assert is_surely_cheap(repeated(row, 400).encode())


def where_it_was_parsed(page):
    parse_markup(page, "utf-8")
    return os.getpid()


def test_a_job_moves_only_when_in_doubt():
    for run in (bounded, lambda *job: run_async(bounded_async(*job))):
        assert run(where_it_was_parsed, b"<p>x") == os.getpid()
        assert run(where_it_was_parsed, b"<p>x" * 10_000) != os.getpid()


def test_the_side_process_rewrites_as_this_one_does():
    results = [{"outcome": "success", "selector": "ul", "items": "li"}]
    pages = page_rewriter(config_of(rule(params=["input"], dynamic=True, results=results)))
    page = b"<!doctype html><head></head><form><input></form><ul>" + b"<li>a" * 7000
    assert pages.rewrite(page, PageContext("/")).answers
    for method in (pages.rewrite, pages.decided):
        assert bounded(method, page, PageContext("/")) == method(page, PageContext("/"))


SLOPPY = [
    *["<p>", "</p>", "<div>", "</div>", "<li>", "<table>", "<tr>", "<td>", "</td>", "</table>"],
    *["<font color=#{}>", "<b>", "</b>", "<i class=a{} id=b{}>", "<a href={}>", "</a>", "<nobr>"],
    *["<svg>", "<template>", "<select>", "<body a{}>", "</body>", "</x a={}>", "<!---->", "\0"],
    *["some text", "&nbsp;", "long " * 400, "<a href='" + "x" * 5000 + "'>", "<button>", "<h2>"],
    *["<B" + repeated(" a{}", 60) + " n={}>", "<A" + repeated(" a{}", 60) + ">", "<b x='>' y={}>"],
]
UNITS = st.lists(st.sampled_from(SLOPPY), min_size=1, max_size=4).map("".join)


def growth_in_parsing(markup):
    """Run in a process of its own. Writing 5 there resets the peak."""
    Path("/proc/self/clear_refs").write_text("5")
    before = peak_bytes()
    parse_markup(markup, "utf-8")
    return peak_bytes() - before


@pytest.fixture(scope="module")
def laboratory():
    process = SideProcess()
    yield process
    process.kill()


@linux_only
@settings(max_examples=settings().max_examples // 4)
@given(st.lists(st.tuples(UNITS, st.sampled_from([1, 5, 50])), min_size=1, max_size=3))
def test_what_is_taken_for_cheap_is_cheap(laboratory, runs):
    """Each shape is grown as far as the estimate lets it."""
    markup, scale = b"", 1
    while is_surely_cheap(larger := "".join(repeated(u, n * scale) for u, n in runs).encode()):
        markup, scale = larger, scale * 3 // 2 + 1
    job = Job(partial(growth_in_parsing, markup), 4 * MAX_BYTES, max_cpu_seconds=2)
    assert laboratory.run(job) <= MAX_BYTES


def test_size():
    def skipped(length):
        pages = page_rewriter(config_of(rule(), injection={"max_page_bytes": 100}))
        return pages.rewrite(b"x" * length, PageContext()).skipped

    assert (skipped(100), skipped(101)) == (None, "too-large")
