import base64
import time

import httpx
import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from tests.support.configs import SITE, trial_token
from tests.support.rig import page
from tests.support.servers import wait_until
from webmcp_proxy.discovery.links import link_tags

BASE = "https://shop.example"
LINKS = [
    f'<{BASE}/.well-known/webmcp>; rel="webmcp"; title="WebMCP tool catalogue"',
    f'<{BASE}/.well-known/api-catalog>; rel="api-catalog"; title="API catalogue (RFC 9727 Linkset)"',
    f'<{BASE}/.well-known/ard.json>; rel="ard"; title="AI agent catalog (ARD)"',
    f'<{BASE}/.well-known/agent-skills/site/SKILL.md>; rel="agent-skills"; '
    'title="Agent Skill (SKILL.md)"',
    f'<{BASE}/llms.txt>; rel="describedby"; type="text/markdown"; title="Site index for LLMs"',
]
ONE, TWO = trial_token(), trial_token(feature="Other")


def test_the_link_header_follows_the_origins_on_every_response(rig):
    pages = {"/a.css": page("a{}", "text/css", link="</b>; rel=next")}
    tables = {"features": {"ai_catalog": True}, "injection": {"exclude_paths": ["/gone"]}}
    client = rig.start(pages, site=SITE, **tables).client
    assert client.get("/a.css").headers.get_list("link") == [", ".join(["</b>; rel=next", *LINKS])]
    assert client.get("/gone").headers["link"] == ", ".join(LINKS)


def test_links_can_be_switched_off(rig):
    rig.start(site=SITE, features={"link_header": False, "link_tag": False})
    assert "link" not in rig.client.get("/").headers
    assert link_tags(rig.app.config) == b""


def test_link_tags_are_escaped_ascii(rig):
    features = {"api_catalog": False, "agent_skills": False}
    site = SITE | {"domain": "bücher.example"}
    config = rig.config(site=site, features=features, manifest={"path": "/é&amp;"})
    base = "https://xn--bcher-kva.example"
    assert link_tags(config).decode("ascii") == (
        f'<link rel="webmcp" href="{base}/%C3%A9&amp;amp;">'
        f'<link rel="describedby" type="text/markdown" href="{base}/llms.txt">'
        f'<link rel="alternate" type="text/markdown" href="{base}/llms.txt">'
    )


NOT_MODIFIED = page("", None, 304)


@pytest.mark.parametrize(
    ("script", "headers", "tokens"),
    [
        (page("<p>"), {}, [ONE, TWO]),
        (page("<p>", status=422), {}, [ONE, TWO]),
        (page("<p>", origin_trial=TWO), {}, [TWO, ONE]),
        (page("a{}", "text/css"), {"accept": "text/html"}, []),
        (NOT_MODIFIED, {"accept": "text/html,*/*"}, [ONE, TWO]),
        (NOT_MODIFIED, {"sec-fetch-dest": "iframe"}, [ONE, TWO]),
        (NOT_MODIFIED, {"sec-fetch-dest": "image"}, []),
    ],
)
def test_pages_carry_the_trial_tokens(rig, script, headers, tokens):
    rig.start({"/": script}, origin_trial={"tokens": [ONE, trial_token(expiry=1), TWO]})
    assert rig.client.get("/", headers=headers).headers.get_list("origin-trial") == tokens


def test_so_does_the_landing_page_until_a_token_expires(rig, monkeypatch):
    rig.start(site=SITE, origin_trial={"tokens": [ONE]})
    assert rig.client.get("/mcp").headers.get_list("origin-trial") == [ONE]
    monkeypatch.setattr(time, "time", lambda: 2**32)
    assert "origin-trial" not in rig.client.get("/mcp").headers


def test_a_token_switches_webmcp_on_in_chromium(rig, launch_chromium):
    key = Ed25519PrivateKey.generate()
    public = base64.b64encode(key.public_key().public_bytes_raw()).decode()
    token = trial_token(sign=key.sign, origin=rig.url, expiry=int(time.time()) + 86400)
    with launch_chromium(f"--origin-trial-public-key={public}") as browser:
        tab = browser.new_page()
        for tokens in ([], [token]):
            rig.start({"/": page("<p>")}, origin_trial={"tokens": tokens})
            tab.goto(rig.url)
            assert tab.evaluate("'modelContext' in document") == bool(tokens)


def test_an_expired_token_is_logged_at_the_start_and_on_a_reload(origin, serve):
    config = f"[origin_trial]\ntokens = ['{trial_token(expiry=1)}']\n"
    proxy = serve(config, "--origin", origin.url)
    assert wait_until(lambda: proxy.log.count("trial-token-expired")) == 1
    proxy.config_file.write_text(config + "[features]\ninject_html = false\n")
    wait_until(lambda: "config reloaded" in proxy.log)
    assert proxy.log.count("trial-token-expired") == 2


def test_saving_a_parent_reloads_its_child(origin, serve, tmp_path):
    parent = tmp_path / "parent.toml"
    parent.write_text("")
    proxy = serve("inherits = 'parent.toml'\n", "--origin", origin.url)
    parent.write_text(f"[origin_trial]\ntokens = ['{ONE}']\n")
    wait_until(lambda: httpx.get(proxy.url).headers.get("origin-trial") == ONE)
