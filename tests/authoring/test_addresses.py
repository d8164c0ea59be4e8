import base64
import json
from html import unescape
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webmcp_proxy.authoring.dev.addresses import AddressMap, local_name
from webmcp_proxy.config import Origin

SITE, LOCAL = "https://www.shop.test", "http://shop-test.localhost:8080"
MAP = AddressMap(Origin(base_url=SITE), 8080)


@pytest.mark.parametrize(
    ("url", "name"),
    [
        (SITE, "shop-test.localhost"),
        ("http://127.0.0.1:9000", "site-9000.localhost"),
        ("http://[::1]:9000", "site-9000.localhost"),
        ("http://10.0.0.7", "10-0-0-7.localhost"),
    ],
)
def test_each_site_has_its_own_name(url, name):
    assert local_name(Origin(base_url=url)) == name


def test_hosts_that_look_alike_share_no_name_and_so_no_cookies():
    long = "a" * 60
    hosts = ["my.shop.test", "my-shop.test", "my.shop-test", f"{long}.a.test", f"{long}.b.test"]
    names = {local_name(Origin(base_url=f"https://{host}:65535")) for host in hosts}
    assert len(names) == len(hosts)
    assert max(len(name.partition(".")[0]) for name in names) <= 63


@pytest.mark.parametrize(
    ("text", "mapped"),
    [
        (f"{SITE}/a", f"{LOCAL}/a"),
        ("HTTP://WWW.SHOP.TEST:80?a", f"{LOCAL}?a"),
        (f"See {SITE}.", f"See {LOCAL}."),
        ('"//www.shop.test"', '"//shop-test.localhost:8080"'),
        (r"https:\/\/www.shop.test\/a", r"http:\/\/shop-test.localhost:8080\/a"),
        ("wss://www.shop.test/", "ws://shop-test.localhost:8080/"),
    ],
)
def test_the_sites_addresses_become_local(text, mapped):
    assert MAP.to_local(text.encode()) == mapped.encode()


@pytest.mark.parametrize(
    "text",
    [
        f"{SITE}.other.test/",
        f"{SITE}-two/",
        f"{SITE}:8443/",
        f"{SITE}@other.test",
        "https://cdn.shop.test/",
        "ftp://www.shop.test/",
        "mail@www.shop.test",
        quote(SITE, safe=""),
    ],
)
def test_other_addresses_stay(text):
    assert MAP.to_local(text.encode()) == text.encode()


def test_what_may_be_sent_back_stays():
    kept = f'<INPUT title=">" value="{SITE}/"><textarea>{SITE}</textarea><guid>{SITE}</guid>'
    code = f"<script>go('{SITE}')</script>"
    page = f"{kept}{code}<a href={SITE}>".encode()
    assert MAP.markup_to_local(page, spare_code=True) == f"{kept}{code}<a href={LOCAL}>".encode()
    assert MAP.markup_to_local(page, spare_code=False).count(LOCAL.encode()) == 2


@pytest.mark.parametrize(
    "kept",
    [
        "<script>make('<textarea>')</script>",
        f'<textarea><a href="{SITE}/x"></textarea>',
        f'<option value="{SITE}">{SITE}</option>',
    ],
)
def test_so_do_an_editors_markup_and_a_choice(kept):
    page = f"{kept}<a href={SITE}>".encode()
    assert MAP.markup_to_local(page, spare_code=False) == f"{kept}<a href={LOCAL}>".encode()


@pytest.mark.parametrize("site", [SITE, "http://127.0.0.1:9000"])
@pytest.mark.parametrize("tag", ['<form action="%s/a">', '<input type=submit formaction="%s/a">'])
@pytest.mark.parametrize("signs", [{}, {58: "&#x3A;", 47: "&#x2F;"}, {47: "&#47;"}])
def test_a_form_stays_at_the_local_address_however_its_action_is_spelt(site, tag, signs):
    addresses = AddressMap(Origin(base_url=site), 8080)
    mapped = addresses.markup_to_local((tag % site.translate(signs)).encode(), spare_code=False)
    assert unescape(mapped.decode()) == tag % f"http://{addresses.local_host}"


@pytest.mark.parametrize(
    ("source", "local"),
    [
        ("www.shop.test/js/", " shop-test.localhost:8080/js/"),
        ("https://*.shop.test", " shop-test.localhost:8080"),
        ("https:", " shop-test.localhost:8080"),
        ("cdn.shop.test 'self' data: *", ""),
    ],
)
def test_a_policy_allows_the_local_address_where_it_allows_the_site(source, local):
    policy = MAP.policy_to_local(f"script-src {source}; img-src 'none'".encode())
    assert policy.decode() == f"script-src {source}{local}; img-src 'none'"


@given(st.lists(st.sampled_from([" ", "," * 30, "," * 70])))
def test_each_address_is_found_however_near_the_next(gaps):
    site, local = ("".join(each + gap for gap in gaps).encode() for each in (SITE, LOCAL))
    assert (MAP.to_local(site), MAP.to_site(local)) == (local, site)


def percent(text):
    return quote(text, safe="")


def escaped(text):
    return json.dumps(text).replace("/", r"\/")


@given(
    st.sampled_from([SITE, "http://127.0.0.1:9000"]),
    st.lists(st.sampled_from([percent, escaped, json.dumps]), max_size=2),
    st.text("ab /?=&é", max_size=9),
)
def test_a_local_address_goes_back_as_the_sites_however_it_is_spelt(site, spellings, path):
    addresses = AddressMap(Origin(base_url=site), 8080)
    sent, wanted = f"http://{addresses.local_host}/{path}", f"{site}/{path}"
    for spell in spellings:
        sent, wanted = spell(sent), spell(wanted)
    assert addresses.to_site(sent.encode()) == wanted.encode()


@given(st.binary(max_size=9), st.binary(max_size=9))
def test_it_is_recognised_in_base64(before, after):
    assert MAP.is_in(base64.b64encode(before + LOCAL.encode() + after))
    assert not MAP.is_in(base64.b64encode(before + SITE.encode() + after))
