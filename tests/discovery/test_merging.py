import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.configs import SITE
from tests.support.rig import broken_off, hang_up, json_page, page, redirect, silence
from webmcp_proxy.discovery import routes
from webmcp_proxy.discovery.merging import ROBOTS_MARKERS, spliced

BEGIN, END = ROBOTS_MARKERS
API, ARD = "/.well-known/api-catalog", "/.well-known/ard.json"
OLD_ARD, SKILL = "/.well-known/ai-catalog.json", "/.well-known/agent-skills/site/SKILL.md"
TEXTS = ["/llms.txt", "/robots.txt", "/.well-known/agents.md", SKILL]
ALL = [*TEXTS, API, ARD]
MERGING = {
    "site": SITE,
    "features": {"ai_catalog": True},
    "ai_catalog": {"mode": "merge"},
    "agent_skills": {"mode": "merge"},
}
OUR_LINK = {"href": "https://shop.example/.well-known/webmcp", "type": "application/json"}
ANCHOR = "https://shop.example/"


def merged(rig, path, script, **options):
    return rig.start({path: script}, **MERGING).client.get(path, **options)


def own_type(path):
    return "text/plain" if path in TEXTS else "application/json"


@pytest.mark.parametrize(
    ("theirs", "result"),
    [
        ("", "{ours}\n"),
        ("a", "a\n\n{ours}\n"),
        ("a\r\n", "a\r\n\n{ours}\n"),
        (f"a\n{BEGIN}\nold\n{END}\nb", "a\n{ours}\nb"),
        (f"{BEGIN}\nmine\n{BEGIN}\nold\n{END}", f"{BEGIN}\nmine\n{{ours}}"),
        (f"{BEGIN}\nmine\n", f"{BEGIN}\nmine\n\n{{ours}}\n"),
        (f"{END}\nmine\n{BEGIN}\n", f"{END}\nmine\n{BEGIN}\n\n{{ours}}\n"),
    ],
)
def test_our_region_is_replaced_or_appended(theirs, result):
    assert spliced(theirs, "new", ROBOTS_MARKERS) == result.format(ours=f"{BEGIN}\nnew\n{END}")


@given(st.lists(st.sampled_from(["mine", "\n", "\r\n", BEGIN, "é"])).map("".join))
def test_the_origins_text_survives_and_a_second_merge_changes_nothing(theirs):
    once = spliced(theirs, "new", ROBOTS_MARKERS)
    assert once.startswith(theirs)
    assert spliced(once, "new", ROBOTS_MARKERS) == once


@pytest.mark.parametrize("path", TEXTS)
@pytest.mark.parametrize("content_type", ["text/plain", "text/markdown", "text/x-markdown", None])
def test_a_text_file_gains_our_region(rig, path, content_type):
    answer = merged(rig, path, page("Theirs", content_type), headers={"cookie": "a=b"})
    assert rig.origin.requests[0].get("cookie") is None
    if path == "/robots.txt" and content_type not in ("text/plain", None):
        assert answer.text == "Theirs"
    else:
        begin = BEGIN if path == "/robots.txt" else "<!-- cf-webmcp:begin -->"
        assert answer.text.startswith(f"Theirs\n\n{begin}\n")
        assert "---" not in answer.text


@pytest.mark.parametrize(
    ("body", "content_type", "start"),
    [
        ("Café\r\n".encode("utf-8-sig"), "text/plain", "Café\r\n".encode()),
        ("Café\r\n".encode("utf-16"), "text/plain", "Café\r\n".encode()),
        ("Café".encode("latin-1"), "text/plain; charset=iso-8859-1", "Café".encode()),
        ("Café".encode(), "text/plain; charset=iso-8859-1", "Café".encode()),
        ("Café".encode("latin-1"), "text/plain", b"Caf\xe9"),
    ],
)
def test_a_text_file_keeps_its_characters(rig, body, content_type, start):
    answer = merged(rig, "/robots.txt", page(body, content_type))
    assert answer.content.startswith(start + b"\n")
    assert answer.content.endswith(f"{END}\n".encode())


def test_prose_in_an_unknown_charset_is_relayed(rig):
    answer = merged(rig, "/llms.txt", page(b"Caf\xe9", "text/plain"))
    assert (answer.content, answer.headers["content-type"]) == (b"Caf\xe9", "text/plain")


@pytest.mark.parametrize("path", ALL)
def test_with_no_file_at_the_origin_ours_is_served(rig, path):
    answer = merged(rig, path, page("Not here", status=404))
    assert answer.status_code == 200
    assert answer.text.startswith(
        ("---" if path == SKILL else "<!-- cf", "# Fern & Co", "# cf-webmcp", "{\n")
    )


@pytest.mark.parametrize("path", ALL)
@pytest.mark.parametrize("case", ["html", "large", "403", "500"])
def test_what_cannot_be_merged_is_relayed(rig, path, case):
    body = "a" * (2**20 + 1) if case == "large" else "Theirs"
    status = int(case) if case.isdigit() else 200
    answer = merged(
        rig, path, page(body, "text/html" if case == "html" else own_type(path), status)
    )
    assert (answer.status_code, answer.text) == (status, body)


@pytest.mark.parametrize("path", [API, ARD])
@pytest.mark.parametrize(
    "body",
    [
        "{",
        "[]",
        '{"linkset":[{}],"entries":[1]}',
        '{"linkset":[],"entries":[],"a":%s}' % ("[" * 64 + "]" * 64),
    ],
    ids=range(4),
)
def test_a_catalog_of_another_structure_is_relayed(rig, path, body):
    assert merged(rig, path, page(body, "application/json")).text == body


@pytest.mark.parametrize("path", ALL)
def test_a_redirect_off_the_list_is_relayed_and_not_followed(rig, path):
    answer = merged(rig, path, redirect(f"{rig.other.url}/file", 301))
    assert (answer.status_code, answer.headers["location"]) == (301, f"{rig.other.url}/file")
    assert answer.headers["cache-control"] == "no-store"
    assert not rig.other.requests


def test_a_redirect_within_the_site_is_followed(rig):
    rig.start({"/llms.txt": redirect("/b"), "/b": page("Theirs", "text/plain")}, site=SITE)
    assert rig.client.get("/llms.txt").text.startswith("Theirs\n\n<!--")


@pytest.mark.parametrize("path", ALL)
@pytest.mark.parametrize("status", [502, 503, 504, "loop"])
def test_when_the_origin_fails_our_part_does_not_stand_in_for_its_file(
    rig, monkeypatch, path, status
):
    if status == 504:
        monkeypatch.setattr(routes, "MERGE_SECONDS", 0.1)
    scripts = {502: hang_up, 503: broken_off(own_type(path)), 504: silence, "loop": redirect(path)}
    answer = merged(rig, path, scripts[status])
    assert answer.status_code == (502 if status == "loop" else status)
    assert answer.headers["cache-control"] == "no-store"
    assert answer.headers.get("retry-after") == ("60" if status == 503 else None)


def test_a_private_file_stays_out_of_shared_caches(rig):
    answer = merged(rig, "/llms.txt", page("Theirs", "text/plain", cache_control="private"))
    assert answer.headers["cache-control"] == "no-store"


@pytest.mark.parametrize("mode", ["synthesize", "replace"])
def test_the_other_modes_do_not_ask_the_origin(rig, mode):
    rig.start(site=SITE, agents_md={"mode": mode})
    assert "## WebMCP" in rig.client.get("/AGENTS.md", follow_redirects=True).text
    assert not rig.targets


@pytest.mark.parametrize(
    ("script", "status", "cache"),
    [
        (page("Theirs", "text/markdown"), 200, None),
        (page("<p>Any path gets this page"), 301, "public, max-age=86400, s-maxage=604800"),
        (page("Log in", status=401), 401, None),
        (page("", status=500), 301, "no-store"),
        (hang_up, 301, "no-store"),
    ],
)
def test_an_alias_hides_no_file_of_the_origins(rig, script, status, cache):
    answer = merged(rig, "/AGENTS.md", script)
    assert (answer.status_code, answer.headers.get("cache-control")) == (status, cache)


@pytest.mark.parametrize(
    ("theirs", "result"),
    [
        ([{"anchor": "x"}], [{"anchor": "x"}, {"anchor": ANCHOR, "webmcp": [OUR_LINK]}]),
        ([{"anchor": ANCHOR, "a": 1}], [{"a": 1, "anchor": ANCHOR, "webmcp": [OUR_LINK]}]),
        ([{"anchor": ANCHOR, "webmcp": [1]}], [{"anchor": ANCHOR, "webmcp": [1, OUR_LINK]}]),
        ([{"anchor": ANCHOR, "webmcp": [OUR_LINK]}], [{"anchor": ANCHOR, "webmcp": [OUR_LINK]}]),
    ],
)
def test_the_api_catalog_gains_our_link(rig, theirs, result):
    answer = merged(rig, API, json_page({"z": 1, "linkset": theirs}, "application/linkset+json"))
    assert answer.text == json.dumps({"linkset": result, "z": 1}, separators=(",", ":")) + "\n"


@pytest.mark.parametrize("path", [ARD, OLD_ARD])
@pytest.mark.parametrize(
    ("entry", "count"),
    [
        ({"identifier": "other"}, 2),
        ({"identifier": "urn:air:shop.example:skill:fern-co"}, 1),
        ({"identifier": "other", "url": f"https://shop.example{SKILL}"}, 1),
    ],
)
def test_the_ard_catalog_gains_our_entry(rig, path, entry, count):
    theirs = json_page({"host": "theirs", "entries": [entry]}, "application/ai-catalog+json")
    catalog = rig.start({path: theirs}, **MERGING).client.get(ARD).json()
    assert (catalog["host"], catalog["entries"][0], len(catalog["entries"])) == (
        "theirs",
        entry,
        count,
    )


def test_an_origin_that_leads_back_to_the_proxy_ends_in_an_error(rig):
    rig.start(site=SITE, origin={"base_url": rig.url})
    assert rig.client.get("/llms.txt").status_code == 508
