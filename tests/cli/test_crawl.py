import gzip

import pytest

from tests.support.commands import serve_pages
from tests.support.wire import ScriptedOrigin
from webmcp_proxy.authoring import crawling

FORM = "<form role=search><input name=q></form>"
ALWAYS = ("/robots.txt", "/sitemap.xml", crawling.NOT_FOUND_PATH)


def links(*targets):
    return FORM + "".join(f'<a href="{target}">x</a>' for target in targets)


def text(body):
    return {"body": body, "content_type": "text/plain"}


def sitemap(kind, *urls):
    entries = "".join(f"<{kind}><loc> {url} </loc></{kind}>" for url in urls)
    return f'<?xml version="1.0"?><set xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</set>'


@pytest.fixture
def crawl(folder, origin):
    """Gives the targets that were asked for, but for those that every crawl asks for."""

    def run(pages):
        serve_pages(origin, pages)
        run.result = folder.run("scan", origin.url, "--crawl")
        assert run.result.exit_code == 0
        assert {request.method for request in origin.requests} == {"GET"}
        return sorted(r.target for r in origin.requests if r.target not in ALWAYS)

    return run


def test_each_page_is_fetched_once_with_progress_on_stderr(crawl, origin):
    pages = {"/": links("a", "/a#top", "/", "mailto:x"), "/a": '<base href="/b/">' + links("c")}
    assert crawl({**pages, "/b/c": links("/a")}) == ["/", "/a", "/b/c"]
    assert f"[3] {origin.url}/b/c" in crawl.result.stderr
    assert crawl.result.stdout.count("[[forms]]") == 1


def test_it_stays_on_the_site(crawl, origin):
    with ScriptedOrigin() as other:
        pages = {
            "/": links(other.url, "/away"),
            "/away": {"status": 302, "headers": {"Location": other.url}},
            "/robots.txt": text(f"Sitemap: {other.url}/map.xml\nSitemap: {origin.url}/map.xml"),
            "/map.xml": text(sitemap("url", f"{other.url}/page")),
        }
        assert crawl(pages) == ["/", "/away", "/map.xml"]
        assert not other.requests


def test_it_reads_sitemaps_and_their_indexes(crawl, origin):
    pages = {
        "/": FORM,
        "/sitemap.xml": text(sitemap("sitemap", f"{origin.url}/a.xml.gz", f"{origin.url}/bad.xml")),
        "/a.xml.gz": text(gzip.compress(sitemap("url", f"{origin.url}/unlinked").encode())),
        "/bad.xml": text("<oops"),
    }
    assert crawl(pages) == ["/", "/a.xml.gz", "/bad.xml", "/unlinked"]


def test_it_honours_robots_txt_also_after_a_redirect(crawl):
    pages = {
        "/": links("/private/a", "/private/open", "/x?sort=1", "/hop"),
        "/hop": {"status": 302, "headers": {"Location": "/private/b"}},
        "/robots.txt": text(
            "\ufeffUser-agent: *\nDisallow: /private/\nAllow: /private/open\nDisallow: /*?sort="
        ),
    }
    assert crawl(pages) == ["/", "/hop", "/private/open"]


@pytest.mark.parametrize("robots", [{"status": 503}, text("User-agent: webmcp-proxy\nDisallow: /")])
def test_a_site_that_forbids_it_or_cannot_say_is_not_crawled(crawl, robots):
    assert crawl({"/": links("/a"), "/robots.txt": robots}) == ["/"]
    assert "robots.txt" in crawl.result.stderr


def test_it_follows_no_link_that_may_act_or_is_no_page(crawl):
    acting = ("/logout", "/?add-to-cart=5", "/post/1/delete", "/x?_wpnonce=1", "/a.PDF", "/feed/")
    assert crawl({"/": links(*acting) + "<a rel=nofollow href=/n>x</a>"}) == ["/"]


def test_it_is_bounded_and_takes_promising_pages_first(crawl, monkeypatch):
    monkeypatch.setattr(crawling, "MOST_PAGES", 6)
    asked = crawl({"/": links(*(f"/news/{n}" for n in range(500)), "/shop/fern", "/kontakt")})
    assert len(asked) == 5  # And the missing page.
    assert {"/shop/fern", "/kontakt"} < set(asked)
    assert "Stopped at the limit" in crawl.result.stderr


def test_it_stops_when_the_site_is_busy(crawl):
    pages = {f"/{n}": {"status": 429} for n in range(50)}
    assert len(crawl({"/": links(*pages), **pages})) <= 1 + crawling.AT_ONCE


def test_a_search_that_only_the_page_for_missing_paths_has_is_found(folder, origin):
    serve_pages(origin, {"/": "<p>Home", crawling.NOT_FOUND_PATH: {"body": FORM, "status": 404}})
    result = folder.run("scan", origin.url, "--crawl", "-o", "webmcp.toml")
    assert f"call {origin.url}{crawling.NOT_FOUND_PATH} search" in result.stderr
    assert b"paths" not in folder.read("webmcp.toml")
    assert folder.run("check", "/", "--crawl", "--strict").exit_code == 0
