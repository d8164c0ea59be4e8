import gzip
from html import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.configs import config_of, tool
from tests.support.rig import failure, json_page, page, redirect, silence
from webmcp_proxy.executors.feeds import read_feed
from webmcp_proxy.executors.html_text import text_of_page

MISMATCH = (400, "schema_mismatch", False)
NAMESPACES = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:image="urn:image"'


def urlset(*urls):
    entries = "".join(f"<url><loc>{url}</loc></url>" for url in urls)
    return page(f"<urlset {NAMESPACES}>{entries}</urlset>", "application/xml")


def index(*urls):
    entries = "".join(f"<sitemap><loc>{url}</loc></sitemap>" for url in urls)
    return page(f"<sitemapindex {NAMESPACES}>{entries}</sitemapindex>", "application/xml")


def sitemap_tool(**executor):
    return tool(type="sitemap_filter", inputs={"query": "string"}, **executor)


def urls(data):
    return [entry["url"] for entry in data["entries"]]


def test_a_sitemap_is_filtered_by_url(rig):
    sitemap = f"""\ufeff
        <?xml version="1.0" encoding="UTF-8"?><urlset {NAMESPACES}>
        <url><image:loc>https://h/fern.jpg</image:loc><loc> https://h/Fern?a=1&amp;b=2 </loc>
          <lastmod>2026-05-01</lastmod></url>
        <url><loc><![CDATA[https://h/caf%C3%A9&x]]></loc></url>
        <url><loc>https://h/ferns?a&b</loc></url><url><loc>https://h/palm</loc></url></urlset>"""
    rig.start({"/api": page(sitemap, "text/xml")}, tools=[sitemap_tool(max_results=3)])
    assert rig.data({"query": " FERN "}) == {
        "entries": [
            {"url": "https://h/Fern?a=1&b=2", "lastmod": "2026-05-01"},
            {"url": "https://h/ferns?a&b"},
        ]
    }
    assert urls(rig.data({"query": "Café"})) == ["https://h/caf%C3%A9&x"]
    assert len(urls(rig.data())) == 3
    assert rig.data({"query": "oak"}) == {"entries": []}
    assert rig.origin.requests[0].get("accept") == "application/xml, text/xml, */*"


def test_an_index_is_followed_in_order_and_only_as_far_as_needed(rig):
    base = rig.origin.url
    packed = gzip.compress(b"<urlset><url><loc>b</loc></url></urlset>")
    pages = {
        "/api": index(f"{base}/inner", f"{base}/b.xml.gz", f"{base}/c"),
        "/inner": index(f"{base}/a", f"{base}/api"),
        "/a": urlset("a", "a"),
        "/b.xml.gz": page(packed, "application/gzip"),
        "/c": urlset("c"),
    }
    rig.start(pages, tools=[sitemap_tool(url=f"{base}/api", max_results=2)])
    assert rig.data() == {"entries": [{"url": "a"}, {"url": "b"}]}
    assert rig.targets == ["/api", "/inner", "/a", "/b.xml.gz"]


@pytest.mark.parametrize("child", ["/gone", "/silent", "off the list"])
def test_a_child_that_cannot_be_read_makes_the_list_incomplete(rig, child):
    url = rig.origin.url + child if child.startswith("/") else rig.other.url
    pages = {"/api": index(f"{rig.origin.url}/a", url), "/a": urlset("a"), "/silent": silence}
    rig.start(pages, tools=[sitemap_tool(timeout=2 if child == "/silent" else 8)])
    answer = rig.call()
    assert answer.json()["data"] == {"entries": [{"url": "a"}], "incomplete": True}
    assert answer.headers["cache-control"] == "no-store"
    assert not rig.other.requests


def test_an_index_with_no_readable_child_is_an_error_and_a_huge_one_is_cut(rig):
    rig.start({"/api": index(rig.other.url)}, tools=[sitemap_tool()])
    assert failure(rig.call())[1] == "invalid_input"
    children = [f"{rig.origin.url}/a?{number}" for number in range(80)]
    rig.start({"/api": index(*children), "/a": urlset("a")}, tools=[sitemap_tool()])
    assert rig.data({"query": "z"}) == {"entries": [], "incomplete": True}
    assert len(rig.targets) == 50


def test_a_sitemap_of_full_size(rig):
    sitemap = urlset(*(f"https://shop.example/{'plants/' * 12}{n}/" for n in range(50_000)))
    rig.start({"/api": sitemap}, tools=[sitemap_tool(timeout=60)])
    assert len(urls(rig.data({"query": "/49999/"}))) == 1


@pytest.mark.parametrize(("kind", "root"), [("sitemap_filter", "urlset"), ("rss_feed", "rss")])
def test_xml_that_declares_entities_or_is_something_else_is_refused(rig, kind, root):
    for body in (
        f'<!DOCTYPE a [<!ENTITY e SYSTEM "{rig.other.url}/e">]><{root}>&e;</{root}>',
        f'<!DOCTYPE a [<!ENTITY e "ha">]><{root}>&e;</{root}>',
        f"<{root}><item>",
        "<html><p>Not found</p></html>",
    ):
        rig.start({"/api": page(body, "text/xml")}, tools=[tool(type=kind)])
        assert failure(rig.call()) == MISMATCH
        assert not rig.other.requests


RSS = """<?xml version="1.0" encoding="Shift_JIS"?>
<!DOCTYPE rss SYSTEM "rss.dtd">
<rss xmlns:media="urn:media" xmlns:atom="http://www.w3.org/2005/Atom"><channel><title>Feed</title>
<item><media:title>Photo</media:title><title>日本 &amp; <![CDATA[it&#8217;s <b>]]>&nbsp;R&D\x0b</title>
  <atom:link rel="self" href="https://h/self"/><link><![CDATA[https://h/1?a&b]]></link>
  <pubDate>Fri, 01 May 2026 10:00:00 +0000</pubDate>
  <description><![CDATA[<p>One</p><p>Two [&hellip;]</p>]]></description></item>
<item/><item><title>Past the limit</title></item></channel></rss>"""
ATOM = """<feed xmlns="http://www.w3.org/2005/Atom">
<entry><title>a &lt;b&gt; c</title><link rel="replies" href="https://h/c"/><link href="https://h/1"/>
  <published>1</published><updated>2</updated><summary type="html">&lt;i>a&lt;/i> &amp;amp; b</summary></entry>
<entry><link rel="related" href="https://h/2"/><content type="xhtml">
  <div xmlns="http://www.w3.org/1999/xhtml"><p>One</p><p>T<b>w</b>o</p></div></content></entry></feed>"""
RDF = """<rdf:RDF xmlns:rdf="urn:rdf" xmlns="http://purl.org/rss/1.0/"
  xmlns:dc="http://purl.org/dc/elements/1.1/"><channel/>
<item><title>a</title><link>https://h/1</link><dc:date>2026</dc:date></item></rdf:RDF>"""


@pytest.mark.parametrize(
    ("feed", "items"),
    [
        (
            RSS.encode("shift_jis"),
            [
                (
                    "日本 & it’s <b> R&D",
                    "https://h/1?a&b",
                    "Fri, 01 May 2026 10:00:00 +0000",
                    "One Two […]",
                ),
                ("", "", None, ""),
            ],
        ),
        (ATOM, [("a <b> c", "https://h/1", "2", "a & b"), ("", "https://h/2", None, "One Two")]),
        (RDF, [("a", "https://h/1", "2026", "")]),
    ],
    ids=["rss", "atom", "rdf"],
)
def test_a_feed(rig, feed, items):
    rig.start({"/api": page(feed, "application/xml")}, tools=[tool(type="rss_feed", max_items=2)])
    keys = ("title", "url", "published", "summary")
    assert rig.data() == {"items": [dict(zip(keys, item, strict=True)) for item in items]}


@given(st.text(st.characters(categories=["L", "N", "P", "S", "Zs"])))
def test_an_escaped_title_comes_back_as_written(title):
    feed = f"<feed><entry><title>{escape(title)}</title></entry></feed>"
    assert read_feed(feed.encode(), "", "", 1)[0]["title"] == " ".join(title.split())


@pytest.mark.parametrize("title", ["Search&register", "Tips&notes;", "?a=1&copy=2"])
def test_an_ampersand_in_an_rss_title_starts_no_entity(title):
    feed = f"<rss><channel><item><title>{escape(title)}</title></item></channel></rss>"
    assert read_feed(feed.encode(), "", "", 1)[0]["title"] == title


def test_a_relative_link_in_a_feed_is_made_absolute():
    feed = b"""<feed xml:base="/blog/"><entry><link href="a"/></entry>
    <entry xml:base="2027/"><link href="b"/></entry><entry><link href="//["/></entry></feed>"""
    links = [item["url"] for item in read_feed(feed, "", "https://h/feed", 3)]
    assert links == ["https://h/blog/a", "https://h/blog/2027/b", ""]


def test_an_answer_that_names_a_file_or_a_url_is_not_followed(rig, tmp_path):
    file = tmp_path / "feed.xml"
    file.write_text(ATOM)
    for body in (str(file), file.as_uri(), f"{rig.other.url}/feed"):
        rig.start({"/api": page(body, "text/xml")}, tools=[tool(type="rss_feed")])
        assert failure(rig.call()) == MISMATCH
        assert not rig.other.requests


def test_an_items_own_fields_come_before_those_of_extensions():
    feed = b"""<rss xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:a="http://www.w3.org/2005/Atom"
    xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd"><channel><item>
    <dc:title>No</dc:title><itunes:summary>No</itunes:summary><a:link href="/no"/><dc:date>1</dc:date>
    <title>A <b>fern</b></title><description>Green</description><link>/fern</link><pubDate>2</pubDate>
    </item></channel></rss>"""
    item = {"title": "A fern", "url": "https://h/fern", "published": "2", "summary": "Green"}
    assert read_feed(feed, "", "https://h/feed", 1) == [item]


def test_a_sitemap_whose_entries_have_lost_its_namespace(rig):
    sitemap = page(f'<urlset {NAMESPACES}><url xmlns=""><loc>a</loc></url></urlset>', "text/xml")
    assert urls(rig.start({"/api": sitemap}, tools=[sitemap_tool()]).data()) == ["a"]


def extracted(html, **executor):
    [entry] = config_of(tools=[tool(type="dom_extract", **executor)]).tools
    return text_of_page(html.encode(), "text/html", entry.executor)


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<main><h1>One</h1><p>Two<br>three<p>f<b>ou</b>r<li>five<td>", "One Two three four five"),
        ("<main>Fish &amp; chips&nbsp;&#8364;5", "Fish & chips €5"),
        ("<p>out<main><article>once</article></main><article>again", "once again"),
        ("<main role=main>once", "once"),
        ("<main>a<nav>menu<aside>x</aside></nav>b<script>c</script>", "a b"),
        ("<aside><article>related</article></aside><main>a", "a"),
        ("<main>a<p hidden>b</p><template>c</template>", "a"),
        ("<div hidden><article>draft</article></div><p>a", "a"),
        ("<body style='visibility:hidden'><main>soon shown", "soon shown"),
        ("<p>Loading</p><div hidden id=S:0><main>streamed", "streamed"),
        ("<main>a<p style='backface-visibility:hidden;--display:none'>b", "a b"),
        ("<main>a<p style='content-visibility:hidden'>b", "a"),
        ("<main><var>n</var>th <dfn>API</dfn>s, $<data>5</data>.00", "nth APIs, $5.00"),
        ("<nav>menu</nav><p>no main part", "no main part"),
    ],
)
def test_the_text_of_a_page(html, text):
    assert extracted(html) == text


def test_a_selector_of_the_publishers_own_has_no_fallback():
    assert extracted("<p>a", selector=".price") == ""


def test_a_match_that_is_also_stripped_is_left_out():
    assert extracted("<p>a<p class=ad>b<p>c", selector="p", strip=[".ad", "p.ad"]) == "a c"


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["<p>", "<div>", "<li>", "<article>", "<br>"]),
            st.text("ab&<é", min_size=1),
        )
    )
)
def test_words_in_separate_blocks_come_out_once_and_apart(blocks):
    html = "<main>" + "".join(tag + escape(word) for tag, word in blocks)
    assert extracted(html).split() == [word for _, word in blocks]


def test_a_page_is_read_in_its_charset_and_cut(rig):
    html = "<meta charset=windows-1252><main>Café   crème</main>".encode("cp1252")
    tools = [tool(f"t{n}", type="dom_extract", max_chars=n) for n in (9, 10)]
    rig.start({"/api": redirect("/here"), "/here": page(html)}, tools=tools)
    url = f"{rig.url}/here"
    assert rig.data(name="t10") == {"url": url, "text": "Café crème", "truncated": False}
    assert rig.data(name="t9") == {"url": url, "text": "Café crèm", "truncated": True}


@pytest.mark.parametrize("script", [page("<main>a", "text/plain"), page("<div>" * 100_000)])
def test_what_is_no_readable_page(rig, script):
    assert failure(rig.start({"/api": script}, tools=[tool(type="dom_extract")]).call()) == MISMATCH


@pytest.mark.parametrize(
    ("kind", "body", "content_type"),
    [
        ("dom_extract", "<main>Fern" + "<p>some <a href=/x>text</a>" * 45_000, "text/html"),
        (
            "rss_feed",
            "<rss><item><title>Fern</title></item>" + "<a/>" * 50_000 + "</rss>",
            "text/xml",
        ),
        ("http_json", '["Fern"' + ", []" * 50_000 + "]", "application/json"),
    ],
    ids=["page", "feed", "json"],
)
def test_a_large_answer_is_parsed_in_a_side_process(rig, monkeypatch, kind, body, content_type):
    def not_here(*arguments, **options):
        raise AssertionError

    for name in ("html_text._parse", "feeds._first_items", "json_data.read_json"):
        monkeypatch.setattr(f"webmcp_proxy.executors.{name}", not_here)
    rig.start({"/api": page(body, content_type)}, tools=[tool(type=kind, timeout=60)])
    assert "Fern" in str(rig.data())


def test_a_refusal_comes_back_from_the_side_process(rig):
    rig.start({"/api": page("a" * 200_000)}, tools=[tool(timeout=60)])
    assert failure(rig.call()) == MISMATCH


def test_a_pattern_that_backtracks_cannot_freeze_the_proxy(rig):
    words = {"type": "string", "pattern": r"^(\w+\s?)*$"}
    rig.start({"/api": json_page(1)}, tools=[tool(inputs={"q": words})])
    assert "too long to check" in rig.call({"q": "a" * 60 + "!"}).text
    assert "must match" in rig.call({"q": "a!"}).text
    assert rig.data({"q": "two words"}) == 1


POSTS = [{"title": {"rendered": "A"}, "tags": ["x", "y"]}, 5]
FIELDS = {"title": "title.rendered", "tag": "tags.1", "far": "tags.2", "gone": "a.b"}
FIRST = {"title": "A", "tag": "y", "far": None, "gone": None}


@pytest.mark.parametrize(
    ("project", "data"),
    [
        ({"fields": FIELDS}, POSTS),
        ({"type": "array", "fields": FIELDS}, [FIRST, dict.fromkeys(FIELDS)]),
        ({"type": "first", "fields": FIELDS}, FIRST),
        ({"type": "first"}, {}),
    ],
)
def test_a_projection(rig, project, data):
    assert rig.start({"/api": json_page(POSTS)}, tools=[tool(project=project)]).data() == data


@pytest.mark.parametrize(
    ("kind", "data", "expected"),
    [("array", {}, MISMATCH), ("first", "a", MISMATCH), ("first", [], (404, "not_found", False))],
)
def test_a_projection_that_does_not_fit(rig, kind, data, expected):
    rig.start({"/api": json_page(data)}, tools=[tool(project={"type": kind})])
    assert failure(rig.call()) == expected


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8"])
def test_json_that_is_labelled_with_a_legacy_charset(rig, encoding):
    answer = page('["Müller", 1.5]'.encode(encoding), "application/json; charset=ISO-8859-1")
    assert rig.start({"/api": answer}, tools=[tool()]).data() == ["Müller", 1.5]


@pytest.mark.parametrize("body", [b"[1e999]", b"[NaN]", b'["\xe9"]'])
def test_json_that_cannot_be_passed_on(rig, body):
    rig.start({"/api": page(body, "application/json")}, tools=[tool()])
    assert failure(rig.call()) == MISMATCH


def test_a_default_is_not_held_to_the_callers_constraints(rig):
    inputs = {"c": {"type": "string", "pattern": "^[a-z]+$", "default": ""}}
    rig.start({"/api": json_page(1)}, tools=[tool(inputs=inputs, url="/api?c={{c|optional}}")])
    assert (rig.data(), failure(rig.call({"c": ""}))[1]) == (1, "invalid_input")
    assert rig.targets == ["/api"]


def test_compressed_json_with_a_byte_order_mark(rig):
    body = gzip.compress('\ufeff["é"]'.encode())
    rig.start({"/api": page(body, "application/json", content_encoding="gzip")}, tools=[tool()])
    assert rig.data() == ["é"]


@pytest.mark.parametrize(
    ("body", "content_type", "text"),
    [
        ("é;ü".encode("latin-1"), "Text/CSV; charset=ISO-8859-1", "é;ü"),
        ("<meta charset=latin1>é".encode(), "text/plain", "<meta charset=latin1>é"),
    ],
)
def test_a_file_is_returned_as_text(rig, body, content_type, text):
    rig.start({"/api": page(body, content_type)}, tools=[tool(type="http_get")])
    assert rig.data() == {"status": 200, "content_type": content_type.lower(), "body": text}
    assert rig.origin.requests[0].get("accept") is None


@pytest.mark.parametrize(
    ("executor", "code"),
    [
        ({}, "content_type_blocked"),
        ({"max_bytes": 1}, "content_type_blocked"),
        ({"allowed_content_types": ["image/*"], "max_bytes": 4}, None),
        ({"allowed_content_types": ["IMAGE/SVG+XML"]}, None),
        ({"allowed_content_types": ["*"], "max_bytes": 3}, "response_too_large"),
    ],
)
def test_a_files_type_and_size_are_checked(rig, executor, code):
    rig.start({"/api": page("<a/>", "image/svg+xml")}, tools=[tool(type="http_get", **executor)])
    answer = rig.call()
    assert failure(answer) == (502, code, False) if code else answer.json()["ok"]
