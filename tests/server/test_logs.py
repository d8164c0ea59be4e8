import re

import pytest

from tests.support.sites import running_site

SECRETS = {"Cookie": "s=secret", "Authorization": "Basic secret", "Referer": "http://a/?secret"}


def test_one_line_per_request_says_what_was_stamped(site):
    site.request("/one")
    pattern = r"\S+Z 127\.0\.0\.1 GET /one 200 \d+B [\d.]+ms stamped=t cache=miss"
    assert re.fullmatch(pattern, site.logged("/one"))
    assert site.log.count("/one") == 1


@pytest.mark.parametrize(
    "answer",
    [
        b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nSet-Cookie: secret\r\n\r\n<p>secret",
        b"HTTP/1.1 200 OK\r\nSet-Cookie secret\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nSet-Cookie: secret\r\n",
    ],
)
def test_no_secret_is_logged(site, answer):
    site.origin.script = lambda request, wire: wire.send(answer) or False
    site.request("/private;jsessionid=secret?token=secret", "POST", SECRETS, b"secret")
    assert site.logged("POST /private ")
    assert "secret" not in site.log


def test_a_visitor_cannot_forge_a_line(site):
    site.request("/forged%0A", headers={"X-Forwarded-For": "a\tGET /x\x9b"})
    assert "a\\tGET/x\\x9b GET /forged%0A 200" in site.logged("/forged")


def test_without_the_access_log_a_finding_is_still_logged_once(tmp_path):
    with running_site(tmp_path, "--no-access-log") as site:
        site.origin.answer(b"<form></form><form></form>")
        for page in ("/a", "/b"):
            site.request(page)
    assert "GET" not in site.log
    assert site.log.count("first seen on /a") == 1 == site.log.count("first seen")
