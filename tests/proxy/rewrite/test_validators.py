"""Conditional and range requests."""

from email.utils import formatdate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.sites import STAMPED, config_for
from webmcp_proxy.config import parse_config
from webmcp_proxy.proxy.rewrite import validators

DATE = "Wed, 21 Oct 2015 07:28:00 GMT"


def static_file(tag='"v1"', content_type="text/html", body=b"<form>"):
    """A script that treats conditions and ranges as a web server does."""

    def script(request, wire):
        headers = {"Last-Modified": DATE, "Accept-Ranges": "bytes"} | ({"ETag": tag} if tag else {})
        tags, ranges = request.get("if-none-match"), request.get("range")
        if tags in ("*", tag) if tags else request.get("if-modified-since") == DATE:
            wire.reply(b"", 304, {"ETag": tag} if tag else {}, None, length=False)
        elif not ranges or request.get("if-range") not in (None, tag, DATE):
            wire.reply(body, 200, headers, content_type)
        elif ranges == "bytes=1-2":
            wire.reply(body[1:3], 206, {"Content-Range": "bytes 1-2/6", **headers}, content_type)
        elif "," in ranges:
            part = f"\r\n--b\r\nContent-Type: {content_type}\r\n\r\n<\r\n--b--\r\n"
            wire.reply(part.encode(), 206, headers, "multipart/byteranges; boundary=b")
        else:
            wire.reply(b"<p>Out of range", 416, {"Content-Range": "bytes */6"})

    return script


@pytest.mark.parametrize("origin_tag", ['"v1"', 'W/"v1"', None])
def test_a_page_revalidates_until_a_rule_changes(site_with, origin, origin_tag):
    site = site_with()
    origin.script = static_file(origin_tag)
    first = site.request()
    tag = first.get("etag")
    assert tag.startswith("W/") and tag != origin_tag
    assert first.get("last-modified") is first.get("accept-ranges") is None

    again = site.request(headers={"If-None-Match": tag})
    assert (again.status, again.get("etag"), again.get("vary")) == (304, tag, None)
    assert len(origin.requests) == 2

    site.app.reconfigure(parse_config(config_for(origin.url).replace('"d"', '"new"')))
    changed = site.request(headers={"If-None-Match": tag, "If-Modified-Since": DATE})
    assert (changed.status, changed.body) == (200, STAMPED.replace(b'"d"', b'"new"'))
    assert changed.get("etag") != tag


@pytest.mark.parametrize(("sent", "relayed"), [(None, None), ("Cookie", "Cookie, Accept-Encoding")])
def test_a_304_erases_no_header_that_a_cache_has(site_with, origin, sent, relayed):
    site = site_with()
    named = '[site]\ndomain = "public.test"\nname = "A site"'
    site.app.reconfigure(parse_config(config_for(origin.url) + named))
    origin.answer(headers={"ETag": '"1"', "Vary": "Cookie", "Link": "</a.css>; rel=preload"})
    first = site.request()
    assert "a.css" in first.get("link") and "webmcp" in first.get("link")
    origin.answer(b"", 304, {"Vary": sent} if sent else {}, None, length=False)
    again = site.request(headers={"If-None-Match": first.get("etag")})
    assert (again.status, again.get("vary"), again.get("link")) == (304, relayed, None)


def test_switching_off_and_on_again_reaches_browsers(site_with, origin):
    site = site_with()
    origin.script = static_file()
    stamped = site.request()
    site.app.reconfigure(parse_config(config_for(origin.url) + "[features]\ninject_html = false"))
    plain = site.request(headers={"If-None-Match": stamped.get("etag")})
    assert (plain.status, plain.body) == (200, b"<form>")
    site.app.reconfigure(parse_config(config_for(origin.url)))
    assert site.request(headers={"If-None-Match": plain.get("etag")}).body == STAMPED


def test_replicas_agree_on_a_tag(served, site_with):
    other = site_with()
    served.origin.script = other.origin.script = static_file()
    assert served.request().get("etag") == other.request().get("etag")


def test_a_page_with_no_form_is_tagged_too(site):
    site.origin.script = static_file(body=b"<p>")
    assert site.request().get("etag").startswith('W/"v1-')


def test_lists_and_stars_are_understood(site):
    site.origin.script = static_file()
    tag = site.request().get("etag")
    for condition in (f'"x,y", W/"v0-wms00000000" ,{tag}', tag.removeprefix("W/"), "*"):
        answer = site.request(headers={"If-None-Match": condition})
        assert (answer.status, answer.get("etag")) == (304, tag)


@pytest.mark.parametrize("condition", [{"If-None-Match": '"v1"'}, {"If-Modified-Since": DATE}])
@pytest.mark.parametrize("accept", [{}, {"Accept": "text/html"}])
def test_the_origins_validators_confirm_no_page(site, condition, accept):
    site.origin.script = static_file()
    answer = site.request(headers=condition | accept)
    assert (answer.status, answer.body) == (200, STAMPED)


@pytest.mark.parametrize("condition", [{"If-None-Match": '"v1"'}, {"If-Modified-Since": DATE}])
@pytest.mark.parametrize(
    ("target", "headers", "requests"),
    [("/a.png", {}, 1), ("/a", {"Sec-Fetch-Dest": "image"}, 1), ("/a", {}, 2)],
)
def test_assets_keep_theirs(site, condition, target, headers, requests):
    site.origin.script = static_file(content_type="image/png")
    answer = site.request(target, headers=condition | headers)
    assert (answer.status, answer.get("etag")) == (304, '"v1"')
    assert len(site.origin.requests) == requests


def test_a_guard_on_a_write_is_never_dropped(site):
    for sent, seen in [('"v1"', '"v1"'), ("*", "*"), ('W/"v1-wms00000000"', '"v1"')]:
        for guard in ("if-match", "if-none-match"):
            site.request(method="PUT", headers={guard: sent}, body=b"x")
            assert site.seen.get(guard) == seen


@pytest.mark.parametrize("ranges", ["bytes=1-2", "bytes=0-0,2-3", "bytes=20-"])
def test_a_range_of_a_page_gives_the_whole_page(site, ranges):
    site.origin.script = static_file()
    answer = site.request(headers={"Range": ranges})
    assert (answer.status, answer.body, answer.get("content-range")) == (200, STAMPED, None)


@pytest.mark.parametrize(
    ("ranges", "status", "body"),
    [("bytes=1-2", 206, b"fo"), ("bytes=0-0,2-3", 206, b"--b--\r\n"), ("bytes=20-", 416, b"range")],
)
@pytest.mark.parametrize("target", ["/film", "/film.mp4"])
def test_ranges_of_other_content_pass(site, target, ranges, status, body):
    site.origin.script = static_file(content_type="video/mp4")
    answer = site.request(target, headers={"Range": ranges})
    assert (answer.status, answer.body[-len(body) :]) == (status, body)


def test_a_fragment_is_never_stamped(site):
    site.origin.answer(b"<form>", 206, {"Content-Range": "bytes 0-5/60"})
    answer = site.request(headers={"Range": "bytes=0-5"})
    assert (answer.status, answer.body, len(site.origin.requests)) == (206, b"<form>", 2)


def test_if_range_with_our_tag_is_never_translated(site):
    site.origin.script = static_file()
    tag = site.request().get("etag")
    answer = site.request(headers={"Range": "bytes=1-2", "If-Range": tag})
    assert (answer.status, answer.body) == (200, STAMPED)
    assert site.seen.get("range") is site.seen.get("if-range") is None


opaque = st.lists(st.sampled_from(["a", "1", ",", "W/", "-wms", "-wmd", "0123abcd", "\xe9"]))
origin_validators = st.one_of(
    st.builds(
        lambda weak, parts: (b"etag", f'{weak}"{"".join(parts)}"'.encode("latin-1")),
        st.sampled_from(["", "W/"]),
        opaque,
    ),
    st.integers(0, 2**32).map(lambda t: (b"last-modified", formatdate(t, usegmt=True).encode())),
)


def asked(tag, digest):
    headers = [(b"if-none-match", tag), (b"if-modified-since", b"whenever")]
    return validators.for_origin(headers, dict(headers), "GET", digest)


@given(origin_validators)
def test_a_tag_unwraps_to_the_origins_validator_under_its_own_rules_only(validator):
    name, value = validator
    tag = validators.our_tag({name: value}, b"0123abcd")
    condition = b"if-none-match" if name == b"etag" else b"if-modified-since"
    assert asked(tag, b"0123abcd") == ([(condition, value)], {name: value})
    assert asked(tag, b"ffffffff") == ([], None)


def test_a_damaged_validator_gives_a_usable_tag_or_none():
    gave_a_tag = set()
    scraps = st.sampled_from(["", '"', "W/", " ", ",", ":", "-", "+", "0", "9" * 14, "GMT", "\xe9"])

    @given(origin_validators, st.integers(0, 29), st.integers(0, 4), scraps)
    def check(validator, start, length, scrap):
        name, value = validator
        damaged = value[:start] + scrap.encode("latin-1") + value[start + length :]
        tag = validators.our_tag({name: damaged}, b"0" * 8)
        gave_a_tag.add((name, tag is not None))
        if tag:
            _, confirmed = asked(tag, b"0" * 8)
            assert validators.our_tag(confirmed, b"0" * 8) == tag

    check()
    assert len(gave_a_tag) == 4  # Tags and dates, each both usable and not.


@pytest.mark.parametrize("loses_stamps", [False, True])
def test_the_tag_of_a_page_that_left_in_parts_holds_only_if_it_was_stamped(site_with, loses_stamps):
    site = site_with(injection="max_page_bytes = 100")
    with site.by_hand() as (client, origin):
        origin.begin_chunks(headers={"ETag": '"v1"', "Connection": "close"})
        origin.send_chunk(b"<p>Early")
        first = client.read_head()
        origin.send_chunk(b"<form>".rjust(200 if loses_stamps else 0))
        origin.send_chunk(b"")
        assert (STAMPED in client.read_body(first).body) != loses_stamps
    site.origin.script = static_file()
    again = site.request(headers={"If-None-Match": first.get("etag")})
    assert again.status == (200 if loses_stamps else 304)
    assert (again.get("etag") == first.get("etag")) != loses_stamps
