"""Which answers are stamped, in which codings, and the headers that they leave with."""

import gzip

import pytest

from tests.support.servers import Command, wait_until
from tests.support.sites import CODINGS, COMPRESS, DECOMPRESS, RULE, STAMPED, Site, coded

DIGESTS = dict.fromkeys(
    ("content-digest", "repr-digest", "digest", "content-md5", "signature", "signature-input"), "x"
)


@pytest.mark.parametrize("status", [200, 201, 404, 422, 500])
def test_a_page_is_stamped_under_any_status(site, status):
    site.origin.answer(b"<form>", status)
    answer = site.request()
    assert (answer.status, answer.body) == (status, STAMPED)


@pytest.mark.parametrize("coding", CODINGS)
def test_a_page_leaves_in_the_coding_it_came_in_with_a_true_length(site, coding):
    site.origin.answer(COMPRESS[coding](b"<form>"), headers=coded(coding))
    with site.connect() as client:
        for _ in range(2):
            answer = client.request(headers={"Accept-Encoding": "gzip, br, zstd"})
            assert DECOMPRESS[coding](answer.body) == STAMPED
            assert (answer.get("content-encoding") or "identity") == coding
            assert answer.get("content-length") == str(len(answer.body))


def test_a_page_of_unknown_length_is_stamped(site):
    with site.by_hand() as (client, origin):
        origin.send(b"HTTP/1.0 200 OK\r\nContent-Type: TEXT/HTML;charset=x\r\n\r\n<form>")
        origin.close()
        answer = client.read_body(client.read_head())
    assert (answer.body, answer.is_complete) == (STAMPED, True)


@pytest.mark.parametrize(
    ("target", "content_type", "headers", "reason"),
    [
        ("/", "text/plain", {}, "not-html"),
        ("/", None, {}, "not-html"),
        ("/", "application/xhtml+xml", {}, "not-html"),
        ("/", "text/html", {"Content-Disposition": "Attachment; filename=a"}, "attachment"),
        ("/", "text/html", {"Cache-Control": "public, No-Transform"}, "no-transform"),
        ("/", "text/html", {"Content-Encoding": "compress"}, "unknown-coding"),
        ("/", "text/html", {"Content-Encoding": "gzip, br"}, "unknown-coding"),
        ("/", "text/html", {"Content-Encoding": "gzip"}, "undecodable"),
        ("/excluded/x", "text/html", {}, "excluded"),
    ],
)
def test_the_rest_is_unchanged_and_the_reason_logged(served, target, content_type, headers, reason):
    kept = {"etag": '"1"', "last-modified": "x", "accept-ranges": "bytes", **DIGESTS, **headers}
    served.origin.answer(b"<form>", headers=kept, content_type=content_type)
    answer = served.request(target)
    assert (answer.body, answer.get("content-length"), answer.get("vary")) == (b"<form>", "6", None)
    assert {name: answer.get(name.lower()) for name in kept} == kept
    assert served.logged(f"skipped={reason}")


def test_a_legacy_charset_is_kept(site):
    site.origin.answer(b"\xa9<form>", content_type="text/html; charset=iso-8859-1")
    answer = site.request()
    assert answer.body == b"\xa9" + STAMPED
    assert answer.get("content-type") == "text/html; charset=iso-8859-1"


@pytest.mark.parametrize(
    ("offer", "narrowed"),
    [
        (None, None),
        ("gzip, deflate, br, zstd, dcb", "gzip, br, zstd"),
        ("gzip;q=0, br;q=0.5", "br;q=0.5"),
        ("deflate", "identity"),
        ("", "identity"),
        ("br;q=0, *", "gzip, zstd, identity"),
    ],
)
def test_the_origin_is_offered_only_codings_that_both_handle(site, offer, narrowed):
    site.request(headers={} if offer is None else {"Accept-Encoding": offer})
    assert site.seen.get("accept-encoding") == narrowed


def test_the_offer_is_left_off_our_paths(site):
    site.request("/excluded/x", headers={"Accept-Encoding": "deflate"})
    assert site.seen.get("accept-encoding") == "deflate"


@pytest.mark.parametrize(
    ("sent", "merged"),
    [
        ([], ["Accept-Encoding"]),
        (["Cookie", "Origin"], ["Cookie, Origin, Accept-Encoding"]),
        (["accept-encoding", "Cookie"], ["accept-encoding", "Cookie"]),
        (["*"], ["*"]),
    ],
)
def test_vary_is_merged(site, sent, merged):
    site.origin.answer(b"<form>", headers=[("Vary", value) for value in sent])
    assert site.request().all("vary") == merged


def test_freshness_is_left(site):
    fresh = {"cache-control": "max-age=60", "expires": "Wed, 21 Oct 2037 07:28:00 GMT", "age": "7"}
    site.origin.answer(b"<form>", headers=fresh)
    answer = site.request()
    assert {name: answer.get(name) for name in fresh} == fresh


@pytest.mark.parametrize(("page", "digest"), [(b"<form>", None), (b"<p>", "x")])
def test_digests_stay_only_while_they_are_true(site, page, digest):
    site.origin.answer(page, headers=DIGESTS)
    answer = site.request()
    assert {answer.get(name) for name in DIGESTS} == {digest}


def test_head_has_no_body_and_no_false_length(site):
    with site.connect() as client:
        site.origin.answer(content_type="image/png", length=100)
        assert client.request(method="HEAD").get("content-length") == "100"
        site.origin.answer(headers={"ETag": '"1"'}, length=6)
        head = client.request(method="HEAD")
        site.origin.answer(b"<form>", headers={"ETag": '"1"'})
        page = client.request()
    assert head.get("content-length") is head.get("transfer-encoding") is None
    assert (page.body, page.get("etag")) == (STAMPED, head.get("etag"))


@pytest.mark.parametrize("status", [204, 304])
@pytest.mark.parametrize("content_type", ["text/html", "image/png"])
def test_answers_without_a_body_have_no_length(site, status, content_type):
    with site.connect() as client:
        site.origin.answer(status=status, content_type=content_type, length=100 * (status == 304))
        answer = client.request("/excluded/x")
        site.origin.answer(status=status, content_type=content_type, length="0")
        assert client.request().get("content-length") is None
        site.origin.answer(b"<form>")
        assert client.request().body == STAMPED
    assert answer.status == status
    assert answer.get("content-length") is answer.get("transfer-encoding") is None


def test_with_nothing_to_insert_the_origins_own_coded_bytes_leave(site):
    body = gzip.compress(b"<p>no form " * 500, compresslevel=9, mtime=12345)
    site.origin.answer(body, headers=coded("gzip"))
    assert site.request().body == body


def test_the_same_bytes_are_remembered_but_never_status_or_headers(served):
    def visit(page, cookie, status=200):
        headers = {"Set-Cookie": cookie, **coded("gzip")}
        served.origin.answer(gzip.compress(page, mtime=0), status, headers)
        answer = served.request("/remembered")
        return answer.status, answer.get("set-cookie"), gzip.decompress(answer.body)

    assert visit(b"Ann<form>", "s=1") == (200, "s=1", b"Ann" + STAMPED)
    assert visit(b"Ann<form>", "s=2") == (200, "s=2", b"Ann" + STAMPED)
    assert visit(b"Bob<form>", "s=3") == (200, "s=3", b"Bob" + STAMPED)
    assert visit(b"Bob<form>", "s=4", 404) == (404, "s=4", b"Bob" + STAMPED)
    served.logged("/remembered 404")
    outcomes = [
        line.split("cache=")[1].split()[0] for line in served.log.splitlines() if "/remem" in line
    ]
    assert outcomes == ["miss", "hit", "miss", "miss"]


@pytest.mark.parametrize("coding", CODINGS)
@pytest.mark.parametrize("size", [600_000, 3_000_000])
def test_large_pages_are_stamped(served, coding, size):
    filler = b"x" * size
    served.origin.answer(COMPRESS[coding](filler + b"<form>"), headers=coded(coding))
    assert DECOMPRESS[coding](served.request().body) == filler + STAMPED


@pytest.mark.parametrize("coding", CODINGS)
def test_a_page_past_the_limit_leaves_as_it_came(site_with, coding):
    site = site_with(injection="max_page_bytes = 1000")
    body = COMPRESS[coding](b"<form>" + b"x" * 995)
    site.origin.answer(body, headers={"ETag": '"1"', **coded(coding)})
    answer = site.request()
    assert (answer.body, answer.get("etag")) == (body, '"1"')


def test_a_fault_in_the_stamper_costs_only_the_stamps(site_with, monkeypatch):
    site = site_with()
    monkeypatch.setattr("webmcp_proxy.page.PageRewriter.rewrite", lambda *_: 1 / 0)
    answer = site.request()
    assert (answer.status, answer.body) == (200, b"<form>")


def test_stray_bytes_behind_gzip_do_not_cost_the_stamps(site):
    site.origin.answer(gzip.compress(b"<form>") + b"\n", headers=coded("gzip"))
    assert gzip.decompress(site.request().body) == STAMPED


def test_an_origin_alone_is_enough_to_serve(tmp_path, origin):
    with Command(tmp_path, "serve", "--origin", origin.url) as proxy:
        assert Site(origin, proxy.port).request().body == b"<form>"
        assert "there are no rules" in proxy.log
        proxy.config_file.write_text(RULE.format(injection=""))
        wait_until(lambda: Site(origin, proxy.port).request().body == STAMPED)
