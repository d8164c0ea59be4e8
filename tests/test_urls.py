import pytest

from tests.support.configs import SITE, config_of
from webmcp_proxy.urls import hostname_of, name_of, pathname_of, resolved, site_of


@pytest.mark.parametrize(
    ("address", "site", "hostname", "path"),
    [
        ("HTTPS://a:b@Shop.test:443/a/../é?q#f", "https://shop.test", "shop.test", "/%C3%A9"),
        ("http://[::1]:8080", "http://[::1]:8080", "::1", "/"),
        ("http://shop.test\\@other.test/", "http://shop.test", "shop.test", "/@other.test/"),
        ("//shop.test/a", "", "shop.test", "/a"),
        ("/a?b", "", "", "/a"),
        ("http://[", "", "", ""),
    ],
)
def test_the_parts_are_those_that_a_browser_sees(address, site, hostname, path):
    assert (site_of(address), hostname_of(address), pathname_of(address)) == (site, hostname, path)


def test_a_link_is_resolved_without_its_fragment():
    assert resolved(" ../b\n#c", "https://shop.test/a/") == "https://shop.test/b"


def test_the_sites_names():
    origin = {"base_url": "http://web.1:81", "connect_to": "10.0.0.7", "host_header": "cms.test"}
    names = config_of(origin=origin, site=SITE).site_names
    assert names == {"web.1:81", "10.0.0.7:81", "cms.test", "shop.example"}
    assert all(
        name_of(url) in names for url in ("http://Shop.example:80/a", "//cms.test?a", "cms.test")
    )
    assert name_of("https://shop.example:8443/") not in names
