import pytest

from tests.support.sites import config_for
from webmcp_proxy.config import parse_config

BEHIND_TLS = {"X-Forwarded-Proto": "https"}


def redirected(site, location, target="/from", **request):
    site.origin.answer(status=302, headers={"Location": location})
    answer = site.request(target, **request)
    assert answer.status == 302
    return answer.get("location")


@pytest.mark.parametrize("slash", ["", "/"])
def test_the_origins_address_becomes_the_public_one(site_with, origin, slash):
    site = site_with(origin.url + slash)
    assert redirected(site, f"{origin.url}/wp-admin/") == "http://public.test/wp-admin/"
    assert len(origin.requests) == 1


@pytest.mark.parametrize("scheme", ["http:", "HTTPS:", ""])
@pytest.mark.parametrize("rest", ["", "/", "?a=b", "/a%2Fb?c=\xe9#d"])
def test_only_the_address_changes(served, scheme, rest):
    location = f"{scheme}//127.0.0.1:{served.origin.port}{rest}"
    assert redirected(served, location, headers=BEHIND_TLS) == f"https://public.test{rest}"


@pytest.mark.parametrize(
    "location",
    ["/x", "x", "https://other.test/?to={0}/", "{0}0/", "{0}@other.test/", "https://public.test/"],
)
def test_other_urls_are_left(served, location):
    location = location.format(served.origin.url)
    assert redirected(served, location) == location


@pytest.mark.parametrize("refresh", ["0; url={}/x", "5;URL='{}/x'", "1,{}/x"])
def test_refresh_is_mapped(served, refresh):
    served.origin.answer(headers={"Refresh": refresh.format(served.origin.url)})
    assert served.request().get("refresh") == refresh.format("http://public.test")


def test_a_redirect_built_from_the_visitors_host_stays_on_https(served):
    headers = {"Host": "public.test:8443", **BEHIND_TLS}
    location = redirected(served, "http://public.test:8443/wp-admin/", headers=headers)
    assert location == "https://public.test:8443/wp-admin/"


def test_a_redirect_is_not_reported_as_a_page_without_the_form(served):
    redirected(served, "/to", "/moved")
    line = served.logged("/moved 302")
    assert "skipped=redirect" in line and "no-match" not in line


def test_a_mapping_that_would_loop_is_left_and_explained(served):
    location = f"{served.origin.url}/same?a=1"
    assert redirected(served, location, "/same?a=1") == location
    assert served.logged("origin.host_header")


def test_a_write_may_redirect_to_its_own_address(served):
    location = redirected(served, f"{served.origin.url}/same", "/same", method="POST")
    assert location == "http://public.test/same"


def test_a_move_to_https_is_not_undone(site_with, origin):
    site = site_with("http://public.test", origin=f'connect_to = "127.0.0.1:{origin.port}"')
    assert redirected(site, "https://public.test/to") == "https://public.test/to"


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_origin_and_referer_change_with_the_host(site_with, scheme):
    site = site_with(origin='host_header = "cms.test:81"')
    public = f"{scheme}://public.test"
    sent = {"Origin": public, "Referer": f"{public}/a?b=\xe9", "X-Forwarded-Proto": scheme}
    site.request(method="POST", headers={**sent, "X-Forwarded-Port": "443"})
    assert site.seen.get("origin") == f"{scheme}://cms.test:81"
    assert site.seen.get("referer") == f"{scheme}://cms.test:81/a?b=\xe9"
    assert site.seen.get("x-forwarded-host") == site.seen.get("host")
    assert site.seen.get("x-forwarded-port") is None


def test_a_foreign_origin_or_referer_stays_foreign(site_with):
    site = site_with(origin='host_header = "cms.test"')
    for foreign in (
        "null",
        "http://public.test",
        "https://public.test:8443",
        "https://public.test.other.test",
        "https://public.test@other.test",
        "https://other.test/https://public.test",
    ):
        site.request(method="POST", headers={"Origin": foreign, "Referer": foreign, **BEHIND_TLS})
        assert site.seen.get("origin") == site.seen.get("referer") == foreign
        assert site.seen.get("x-forwarded-host") == "public.test"


def test_origin_stays_when_the_host_does(served):
    served.request(method="POST", headers={"Origin": "http://public.test"})
    assert served.seen.get("origin") == "http://public.test"


def test_django_behind_tls_is_left_to_judge_by_the_referer(site_with):
    site = site_with(origin='host_header = "cms.test"')
    for origin, seen in (("https://public.test", None), ("https://a.test", "https://a.test")):
        sent = {"Origin": origin, "Referer": "https://public.test/", "Cookie": "a=1; csrftoken=x"}
        site.request(method="POST", headers=sent | BEHIND_TLS)
        assert (site.seen.get("origin"), site.seen.get("referer")) == (seen, "https://cms.test/")


@pytest.mark.parametrize(
    ("keys", "claimed", "believed"),
    [
        ("", "other.test", "public.test"),
        ("", "{origin}", "public.test"),
        ('hosts = ["shop.test"]', "SHOP.test:443", "shop.test"),
        ('hosts = ["shop.test"]', "shop.test:81", "public.test"),
        ('hosts = ["*.shop.test"]', "any.shop.test", "public.test"),
        ('[site]\nname = "s"\ndomain = "shop.test"', "shop.test", "shop.test"),
        ('[server]\ntrusted_proxies = ["127.0.0.1"]', "other.test", "other.test"),
    ],
)
def test_a_forwarded_host_counts_if_it_is_named_or_its_peer_is_listed(
    site_with, origin, keys, claimed, believed
):
    site = site_with()
    site.app.reconfigure(parse_config(f"{keys}\n" + config_for(origin.url).replace("[server]", "")))
    claim = {"X-Forwarded-Host": claimed.format(origin=f"127.0.0.1:{origin.port}")}
    assert redirected(site, f"{origin.url}/to", headers=claim) == f"http://{believed}/to"
    assert site.seen.get("x-forwarded-host") == believed


@pytest.mark.parametrize(
    ("claim", "passed_on"),
    [
        ("host=other.test", None),
        ('for=a;Host="other.test:81";proto=https', "for=a;proto=https"),
        ("host=other.test;for=a, host=other.test;for=b", "for=a, for=b"),
    ],
)
def test_a_peer_that_is_not_listed_names_no_host_to_the_origin(site_with, claim, passed_on):
    site = site_with()
    site.request(headers={"Forwarded": claim, "X-Forwarded-Server": "other.test"})
    assert (site.seen.get("forwarded"), site.seen.get("x-forwarded-server")) == (passed_on, None)
