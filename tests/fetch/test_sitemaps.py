import gzip
import tracemalloc
from html import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webmcp_proxy.fetch.errors import FetchError
from webmcp_proxy.fetch.sitemaps import SitemapReader

ROOT = '<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">'
PADDING = f"<!--{' ' * 1024}-->"  # Past what the reader collects before it starts.


def urls_in(data, step=1 << 16, content_type="text/xml"):
    reader = SitemapReader(content_type)
    for start in [*range(0, len(data), step), len(data)]:
        for entries in reader.feed(data[start : start + step], is_last=start == len(data)):
            yield from (entry.url for entry in entries)


@given(
    st.lists(st.text("aé日/?&=", min_size=1, max_size=12), max_size=5),
    st.sampled_from([escape, str, "<![CDATA[{}]]>".format]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from([bytes, gzip.compress]),
    st.integers(1, 40),
)
def test_the_urls_are_the_same_however_they_are_written_or_cut(urls, spell, charset, pack, step):
    entries = "".join(f"<url><loc>{spell(url)}</loc></url>" for url in urls)
    data = pack(f'\n<?xml version="1.0"?>{PADDING}{ROOT}{entries}</urlset>'.encode(charset))
    assert list(urls_in(data, step)) == urls


def test_a_declared_charset_holds():
    text = f'<?xml version="1.0" encoding="ISO-8859-1"?>{ROOT}<url><loc>é</loc></url></urlset>'
    assert list(urls_in(text.encode("latin-1"))) == ["é"]


def test_memory_does_not_grow_with_the_file():
    entry = f"<url><loc>https://shop.test/{'a' * 900}</loc></url>"
    data = f"{ROOT}{entry * 8000}</urlset>".encode()
    tracemalloc.start()
    try:
        assert sum(1 for _ in urls_in(data)) == 8000
        assert tracemalloc.get_traced_memory()[1] < len(data) / 4
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "text",
    [
        "",
        "<html><body>Not found</body></html>",
        f"{ROOT}<url><loc>a</loc></url>",
        f'<!DOCTYPE urlset [<!ENTITY a "b">]>{ROOT}</urlset>',
        ROOT + "<a>" * 100 + "</a>" * 100 + "</urlset>",
        ROOT + "".join(f"<a{number}/>" for number in range(2000)) + "</urlset>",
        ROOT + "a" * (2 << 20) + "</urlset>",
    ],
    ids=["empty", "page", "cut off", "entity", "deep", "endless names", "endless text"],
)
def test_what_is_no_sitemap_is_refused(text):
    with pytest.raises(FetchError, match="not a sitemap"):
        list(urls_in(text.encode()))
