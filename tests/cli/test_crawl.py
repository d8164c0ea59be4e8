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
    root = "urlset" if kind == "url" else "sitemapindex"
    return f'<?xml version="1.0"?><{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>'


def crawled(origin):
    """Without the two requests by which scan learns the site's address and tries another Host."""
    return [request for request in origin.requests[1:] if origin.url.endswith(request.get("host"))]


@pytest.fixture
def crawl(folder, origin):
    """Gives the targets that were asked for, but for those that every crawl asks for."""

    def run(pages):
        serve_pages(origin, pages)
        run.result = folder.run("scan", origin.url, "--crawl")
        assert run.result.exit_code == 0
        assert {request.method for request in origin.requests} == {"GET"}
        return sorted(r.target for r in crawled(origin) if r.target not in ALWAYS)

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
    acting += ("/cart/remove_item/3", "/?do=post_delete")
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
    serve_pages(
        origin,
        {
            "/": "<p>Home",
            crawling.NOT_FOUND_PATH: {"body": f"<!doctype html>{FORM}", "status": 404},
        },
    )
    result = folder.run("scan", origin.url, "--crawl", "-o", "webmcp.toml")
    assert f"call {origin.url}{crawling.NOT_FOUND_PATH} search" in result.stderr
    assert b"paths" not in folder.read("webmcp.toml")
    assert folder.run("check", "/", "--crawl", "--strict").exit_code == 0


def test_words_that_only_look_like_logging_out_are_followed(crawl):
    harmless = ["/blog-office", "/catalog-outlet", "/design-outdoor"]
    assert crawl({"/": links(*harmless, "/doLogout", "/LogoutServlet")}) == ["/", *harmless]


def test_a_page_that_fails_is_named(crawl, origin):
    crawl({"/": links("/a"), "/a": {"status": 500}})
    assert f"skipped {origin.url}/a: answered with status 500" in crawl.result.stderr


def test_a_password_in_the_target_holds_for_the_whole_site(folder, origin):
    serve_pages(origin, {"/": links("/a"), "/a": FORM})
    folder.run("scan", origin.url.replace("//", "//u:pw@"), "--crawl")
    assert {request.get("authorization") for request in crawled(origin)} == {"Basic dTpwdw=="}
    assert "/a" in [request.target for request in crawled(origin)]


def check_site(folder, origin, keys=""):
    rule = 'name = "find"\ndescription = "Find."\nselector = "form"\npaths = ["/find"]'
    folder.write("webmcp.toml", f'[origin]\nbase_url = "{origin.url}"\n{keys}\n[[forms]]\n{rule}')
    return folder.json("check", "/", "--crawl")


@pytest.mark.parametrize(
    ("page", "codes"),
    [
        (FORM, []),
        ({"status": 404}, ["no-page"]),
        ({"status": 301, "headers": {"Location": "/moved"}}, ["no-page"]),
    ],
)
def test_a_rule_whose_page_is_gone_is_a_finding(folder, origin, page, codes):
    serve_pages(origin, {"/": "<p>No link", "/find": page, "/moved": FORM})
    assert [finding["code"] for finding in check_site(folder, origin)["findings"]] == codes


@pytest.mark.parametrize("known_by", ["host_header", "canonical"])
def test_the_sites_public_name_is_read_at_the_origin(folder, origin, known_by):
    with ScriptedOrigin() as public:
        home = links(f"{public.url}/a") + f'<link rel={known_by} href="{public.url}/">'
        moved = {"status": 301, "headers": {"Location": f"{public.url}/b"}}
        serve_pages(origin, {"/": home, "/a": moved, "/b": FORM})
        keys = f'host_header = "127.0.0.1:{public.port}"' * (known_by == "host_header")
        pages = [page["page"] for page in check_site(folder, origin, keys)["pages"]]
        assert (pages, public.requests) == ([f"{origin.url}/", f"{public.url}/b"], [])


COOKIE = "id=sesame; theme=dark"


@pytest.mark.parametrize("typed", [COOKIE, f" Cookie: {COOKIE}\n", f"'cookie: {COOKIE}'"])
def test_a_login_goes_to_its_site_alone_and_is_written_nowhere(folder, origin, typed, monkeypatch):
    monkeypatch.setenv("WEBMCP_COOKIE", typed)
    with ScriptedOrigin() as other:
        serve_pages(other, {"/": FORM})
        renewing = {"body": FORM, "headers": {"Set-Cookie": "id=sesame2"}}
        away = {"status": 302, "headers": {"Location": other.url}}
        serve_pages(origin, {"/": renewing, "/away": away})
        result = folder.run("scan", origin.url, f"{origin.url}/away", other.url, "-o", "a.toml")
        assert {request.get("cookie") for request in other.requests} == {None}
    sent = {(request.target, request.get("cookie")) for request in origin.requests}
    assert {("/", COOKIE), ("/away", "id=sesame2; theme=dark")} <= sent
    assert "sesame" not in result.output + folder.read("a.toml").decode()


@pytest.mark.parametrize("typed", ["sesame", "a=sesame\nb=2", "a=sesame…f3", "a=sesamé"])
def test_a_login_that_is_no_cookie_header_is_refused_unrepeated(folder, origin, typed):
    result = folder.run("scan", origin.url, "--cookie", typed)
    assert (result.exit_code, origin.requests) == (2, [])
    assert "sesam" not in result.output


def test_logged_in_it_follows_no_link_that_may_act(folder, origin):
    acting = [
        *("/issues/1/watch", "/forum?mark=all", "/index.php?action=bump", "/wp-admin/edit.php"),
        *("/t/1?h=0123456789abcdef0", "/course?sesskey=x", "/notifications/mark-all-read"),
        *("/t/2?grab", "/t/2?page=1&bump"),
    ]
    worded = """<a href=/a>Abmelden</a><a href=/a><img></a><a href=/b data-turbo-method=put>B</a>
      <a href=/c onclick="return confirm('Sure?')">C</a><a href=/d title="Close ticket"></a>
      <a href=/e aria-label="Assign this long ticket to somebody else">E</a>
      <a href=/f class="btn small"><i></i></a>"""
    harmless = ["/index.php?action=edit", "/issues/new", "/posts/how-to-move-a-tall-fern"]
    serve_pages(origin, {"/": links(*acting, *harmless) + worded})
    folder.run("scan", origin.url, "--crawl", "--cookie", COOKIE)
    assert {request.target for request in origin.requests} == {"/", *ALWAYS, *harmless}


def test_it_reads_the_frames_of_the_same_site(crawl):
    frames = "<iframe src=/a></iframe><iframe data-src=/b src=about:blank></iframe>"
    assert crawl({"/": FORM + frames}) == ["/", "/a", "/b"]


def test_a_login_follows_from_the_private_address_to_the_public_one(folder, origin):
    def home(request, wire):
        if request.get("host") == "site.test":
            return wire.reply(FORM.encode())
        return wire.reply(b"", 302, {"Location": "http://site.test/"})

    origin.script = home
    folder.write(
        "webmcp.toml",
        f'[origin]\nbase_url = "http://site.test"\nconnect_to = "127.0.0.1:{origin.port}"\n',
    )
    folder.run("scan", origin.url, "-c", "webmcp.toml", "--cookie", COOKIE)
    assert (origin.requests[1].get("host"), origin.requests[1].get("cookie")) == (
        "site.test",
        COOKIE,
    )


def test_the_many_views_of_one_script_do_not_crowd_out_another(crawl, monkeypatch):
    monkeypatch.setattr(crawling, "MOST_PAGES", 10)
    targets = [*(f"/people.php?letter={n}" for n in range(30)), "/topic.php?id=1"]
    assert "/topic.php?id=1" in crawl({"/": links(*targets), **dict.fromkeys(targets, FORM)})
