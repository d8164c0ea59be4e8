import hashlib
import json
import subprocess
import sys

import pytest

from tests.support.configs import FORM, SITE, tool, trial_token
from tests.support.rig import page

BASE = "https://shop.example"
SKILLS = "/.well-known/agent-skills"
JSON, TEXT = "application/json; charset=utf-8", "text/plain; charset=utf-8"
MARKDOWN = "text/markdown; charset=utf-8"
LINKSET = 'application/linkset+json; profile="https://www.rfc-editor.org/info/rfc9727"'
USUAL_AGES = (300, 21600, 86400, 86400)
# Each document's path, type, cache lifetimes, whether it has an ETag, and whether it is indexable.
DOCUMENTS = {
    "manifest": ("/.well-known/webmcp", JSON, (300, 86400, 604800, 86400), True, False),
    "webmcp_landing": ("/mcp", "text/html; charset=utf-8", (300, 86400, 86400, 86400), True, False),
    "llms_txt": ("/llms.txt", TEXT, USUAL_AGES, False, True),
    "robots_txt": ("/robots.txt", TEXT, USUAL_AGES, False, True),
    "agents_md": ("/.well-known/agents.md", MARKDOWN, USUAL_AGES, False, False),
    "api_catalog": ("/.well-known/api-catalog", LINKSET, USUAL_AGES, False, False),
    "ai_catalog": ("/.well-known/ard.json", JSON, USUAL_AGES, True, False),
    "agent_skills": (f"{SKILLS}/site/SKILL.md", MARKDOWN, USUAL_AGES, False, False),
    "agent_skills_index": (f"{SKILLS}/index.json", JSON, USUAL_AGES, False, False),
}
SEARCH = tool("search", {"q": "string", "n": "integer"}, ["q"], url="/api?q={{q}}&n={{n|optional}}")
EVERYTHING = {
    "site": SITE,
    "features": {"ai_catalog": True},
    "tools": [SEARCH],
    "forms": [FORM | {"paths": ["/contact"]}],
    "mcp": {"enabled": True},
}


def start(rig, pages=None, **tables):
    return rig.start(pages, **EVERYTHING | tables).client


def read(client, document):
    return client.get(DOCUMENTS[document][0])


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_documents_headers(rig, name):
    path, content_type, ages, has_etag, is_indexable = DOCUMENTS[name]
    client = start(rig)
    answer, head = client.get(path), client.head(path)
    assert (answer.status_code, answer.headers["content-type"]) == (200, content_type)
    cache = "public, max-age={}, s-maxage={}, stale-while-revalidate={}, stale-if-error={}"
    assert answer.headers["cache-control"] == cache.format(*ages)
    etag = f'"{hashlib.sha256(answer.content).hexdigest()[:16]}"'
    assert answer.headers.get("etag") == (etag if has_etag else None)
    assert answer.headers.get("x-robots-tag") == (None if is_indexable else "noindex")
    assert answer.headers["x-content-type-options"] == "nosniff"
    assert answer.headers.get("access-control-allow-origin") == (
        "*" if name == "ai_catalog" else None
    )
    assert (head.content, head.headers["content-length"]) == (b"", str(len(answer.content)))


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_document_that_is_off_is_the_origins_and_is_not_advertised(rig, name):
    path = DOCUMENTS[name][0]
    switches = [{"features": {"ai_catalog": True, name: False}}]
    if name not in ("manifest", "webmcp_landing"):
        switches.append({name: {"mode": "passthrough"}})
    for switch in switches:
        client = start(rig, {path: page("theirs", "text/plain")}, **switch)
        answer = client.get(path)
        assert answer.text == "theirs"
        listings = [read(client, other).text for other in ("manifest", "llms_txt", "robots_txt")]
        for text in (*listings, answer.headers["link"]):
            assert all(BASE + path + end not in text for end in '")>\n')


@pytest.mark.parametrize(
    ("alias", "name", "cache"),
    [
        ("/.well-known/webmcp.json", "manifest", "public, max-age=300, s-maxage=86400, stale-"),
        ("/AGENTS.md", "agents_md", "public, max-age=86400, s-maxage=604800"),
        ("/agents.md", "agents_md", "public, max-age=86400, s-maxage=604800"),
        ("/.well-known/ai-catalog.json", "ai_catalog", "public, max-age=300, s-maxage=21600"),
        *(
            (f"{SKILLS}/site/{file}", "agent_skills", "public, max-age=86400, s-maxage=604800")
            for file in ("SKILLS.md", "skill.md", "skills.md")
        ),
    ],
)
def test_an_alias_redirects(rig, alias, name, cache):
    answer = start(rig).get(alias)
    assert (answer.status_code, answer.headers["location"]) == (301, DOCUMENTS[name][0])
    assert answer.headers["cache-control"].startswith(cache)
    assert ("x-robots-tag" in answer.headers) == alias.startswith("/.well-known/")
    assert ("access-control-allow-origin" in answer.headers) == (name == "ai_catalog")


@pytest.mark.parametrize("name", ["manifest", "webmcp_landing", "ai_catalog"])
def test_a_document_that_the_client_has_is_not_sent_again(rig, name):
    client, path = start(rig), DOCUMENTS[name][0]
    first = client.get(path).headers
    tag = first["etag"]
    for known, status in {tag: 304, f'"a", W/{tag}': 304, "*": 304, '"a"': 200}.items():
        answer = client.get(path, headers={"if-none-match": known})
        assert (answer.status_code, bool(answer.content)) == (status, status == 200)
        assert all(answer.headers[key] == first[key] for key in ("etag", "cache-control"))


def test_the_api_catalog_names_itself_in_a_link(rig):
    path = DOCUMENTS["api_catalog"][0]
    assert start(rig).head(path).links["api-catalog"]["url"] == BASE + path


def test_paths_and_cache_settings_can_be_changed(rig):
    client = start(
        rig,
        {"/_webmcp/health": page("theirs"), "/api": page("1")},
        paths={"namespace": "/agents"},
        manifest={"path": "/outils/é.json", "aliases": ["/m"]},
        cache={"manifest_max_age": 1, "bootstrap_max_age": 2},
    )
    assert client.get("/m").headers["location"] == "/outils/%C3%A9.json"
    answer = client.get("/outils/é.json")
    assert answer.headers["cache-control"].startswith("public, max-age=1,")
    assert answer.json()["tools"][0]["endpoint"] == f"{BASE}/agents/exec/search"
    assert client.post("/agents/exec/search", json={"q": "a"}).json()["data"] == 1
    assert client.get("/agents/health").json()["status"] == "ok"
    assert client.get("/_webmcp/health").text == "theirs"
    assert "Disallow: /agents/\n" in read(client, "robots_txt").text


def test_the_manifest(rig):
    client = start(rig)
    text = read(client, "manifest").text
    manifest = json.loads(text)
    assert text == json.dumps(manifest, indent=2)
    script = client.get(manifest["links"].pop("bootstrap").removeprefix(BASE))
    assert script.headers["content-type"] == "application/javascript; charset=utf-8"
    assert script.headers["cache-control"] == "public, max-age=31536000, immutable"
    expected = {
        "schema_version": 1,
        "site": SITE,
        "tools": [
            {
                "name": "search",
                "description": "The search tool.",
                "inputSchema": SEARCH["input_schema"],
                "endpoint": f"{BASE}/_webmcp/exec/search",
                "method": "POST",
                "transport": "cf-webmcp/1",
            }
        ],
        "forms": [{"name": "contact", "description": "Write to us.", "pages": [f"{BASE}/contact"]}],
        "links": {
            "self": f"{BASE}/.well-known/webmcp",
            "landing": f"{BASE}/mcp",
            "health": f"{BASE}/_webmcp/health",
            "api_catalog": f"{BASE}/.well-known/api-catalog",
            "agent_skills": f"{BASE}{SKILLS}/site/SKILL.md",
            "agent_skills_index": f"{BASE}{SKILLS}/index.json",
            "mcp": f"{BASE}/_webmcp/mcp",
        },
        "generated_at": client.get("/_webmcp/health").json()["deployed_at"],
        "config_hash": rig.app.config.digest,
    }
    assert list(manifest.items()) == list(expected.items())


def test_the_catalogs(rig):
    site = SITE | {"domain": "Shop.Example:8443"}
    client = start(rig, site=site, ai_catalog={"tags": ["plants"]})
    base = "https://shop.example:8443"
    link = {"href": f"{base}/.well-known/webmcp", "type": "application/json"}
    linkset = {"linkset": [{"anchor": f"{base}/", "webmcp": [link]}]}
    assert read(client, "api_catalog").text == json.dumps(linkset, indent=2) + "\n"
    entry = {
        "capabilities": ["search", "contact"],
        "description": "Plants by post.",
        "displayName": "Fern & Co",
        "identifier": "urn:air:shop.example:skill:fern-co",
        "tags": ["plants"],
        "type": "application/ai-skill+md",
        "url": f"{base}{SKILLS}/site/SKILL.md",
    }
    host = {"displayName": "Fern & Co", "identifier": "did:web:shop.example%3A8443"}
    ard = {"entries": [entry], "host": host}
    assert read(client, "ai_catalog").text == json.dumps(ard, indent=2) + "\n"


def test_the_skill_and_its_index(rig):
    skills = {"description": 'Say "hi":\nnow', "hints": [{"heading": "Delivery", "body": "Slow."}]}
    client = start(rig, agent_skills=skills)
    skill = read(client, "agent_skills")
    assert skill.text.startswith(
        '---\nname: "fern-co"\ndescription: "Say \\"hi\\": now"\n---\n\n# Fern & Co\n\n'
        "## Tools available on this site\n\n"
        "- `search(q: string, n?: integer)` - The search tool.\n"
        f"- `contact` (form) - Write to us. (on {BASE}/contact)\n"
    )
    assert skill.text.endswith(
        f"## Delivery\n\nSlow.\n\n## Full machine-readable tool schema\n\nFor `search`: {BASE}/.well-known/webmcp\n"
    )
    assert read(client, "agent_skills_index").json() == {
        "$schema": "https://schemas.agentskills.io/discovery/0.2.0/schema.json",
        "skills": [
            {
                "name": "fern-co",
                "type": "skill-md",
                "description": 'Say "hi": now',
                "url": f"{SKILLS}/site/SKILL.md",
                "digest": f"sha256:{hashlib.sha256(skill.content).hexdigest()}",
            }
        ],
    }


def test_the_text_documents(rig):
    client = start(rig, tools=[SEARCH | {"description": "Two\nlines."}])
    assert read(client, "robots_txt").text == (
        "# cf-webmcp:begin\nUser-agent: *\nDisallow: /_webmcp/\n"
        f"Agentmap: {BASE}/.well-known/ard.json\n# cf-webmcp:end\n"
    )
    llms, agents = read(client, "llms_txt").text, read(client, "agents_md").text
    assert llms.startswith(
        "# Fern & Co\n\n> Plants by post.\n\n<!-- cf-webmcp:begin -->\n## WebMCP\n"
    )
    assert f"- WebMCP page: [{BASE}/mcp]({BASE}/mcp) (~" in llms
    assert "### Tools\n\n- `search` - Two lines.\n" in llms
    assert "- `search`: Two lines.\n- `contact` (form): Write to us." in agents
    assert [line for line in agents.splitlines() if line.startswith("#")] == [
        "## WebMCP on this site",
        "### Available tools",
        "### How agents connect",
        "### Operational notes",
        "### What to avoid",
    ]
    assert f"{BASE}/_webmcp/mcp" in llms and f"{BASE}/_webmcp/mcp" in agents


def test_forms_are_not_advertised_while_pages_are_left_alone(rig):
    client = start(rig, features={"inject_html": False, "ai_catalog": True})
    assert not any("contact" in read(client, name).text for name in DOCUMENTS)


def test_the_landing_page_keeps_text_as_text_and_lets_mcp_clients_pass(rig):
    client = start(rig, {"/mcp": page("theirs")}, tools=[SEARCH | {"description": "<b>{{lang}}"}])
    answer = client.get("/mcp")
    assert "<li><code>search</code> - &lt;b&gt;{{lang}}</li>" in answer.text
    assert f"{BASE}/_webmcp/mcp" in answer.text
    assert (answer.headers["vary"], answer.headers["x-frame-options"]) == ("accept", "DENY")
    assert answer.headers["referrer-policy"] == "strict-origin-when-cross-origin"
    assert client.get("/mcp", headers={"accept": "text/event-stream"}).text == "theirs"
    assert client.post("/mcp").text == "theirs"


def test_the_landing_page_links_to_each_forms_page(rig):
    rule = {"name": "t", "description": "D", "selector": "form", "paths": ["/p/*", "//h"]}
    page = start(rig, forms=[rule | {"page": '/p/a?b="<'}]).get("/mcp").text
    assert '(on <a href="/p/a?b=&#34;&lt;">/p/a?b=&#34;&lt;</a>, /p/*, //h)' in page


def test_a_landing_path_gets_its_final_slash(rig):
    answer = start(rig, webmcp_landing={"path": "/ai/"}).get("/ai")
    assert (answer.status_code, answer.headers["location"]) == (308, "/ai/")
    assert (answer.headers["cache-control"], answer.headers["vary"]) == ("no-store", "accept")


def test_a_landing_template(rig, tmp_path):
    file = tmp_path / "page.html"
    file.write_text("a{#b{% {{ site_name }}|{{tool_list}}|{{widget_block}}{{widget_enabled_js}}")
    client = start(rig, forms=[], webmcp_landing={"template": str(file)})
    assert client.get("/mcp").text == (
        "a{#b{% Fern &amp; Co|<li><code>search</code> - The search tool.</li>|false"
    )


@pytest.mark.parametrize(
    "path", ["/_webmcp/", "/_webmcp/other", "/_webmcp/widget.0123456789abcdef.js"]
)
def test_the_rest_of_the_namespace_is_never_proxied(rig, path):
    answer = start(rig).get(path)
    assert (answer.status_code, answer.headers["cache-control"]) == (404, "no-store")
    assert not rig.targets


def test_health(rig):
    answer = start(rig, origin_trial={"tokens": [trial_token(expiry=86400)]}).get("/_webmcp/health")
    assert (answer.headers["content-type"], answer.headers["cache-control"]) == (JSON, "no-store")
    report = answer.json()
    assert (report["schema_version"], report["config_hash"]) == (1, rig.app.config.digest)
    trial = {"feature": "WebMCP", "expires_at": "1970-01-02T00:00:00.000Z", "expired": True}
    assert report["origin_trials"] == [trial]
    assert [executor["name"] for executor in report["executors"]] == ["search"]
    assert not rig.targets


@pytest.mark.parametrize(
    ("table", "variable", "given", "status"),
    [
        ({"public": False}, None, "", 404),
        ({"token": "a"}, None, "", 401),
        ({"token": "a"}, None, "Bearer b", 401),
        ({"token": "é", "public": False}, None, "bearer é", 200),
        ({"token": "a"}, "WEBMCP_HEALTH_TOKEN", "Bearer a", 401),
        ({"token": "a"}, "CF_WEBMCP_HEALTH_TOKEN", "Bearer from-outside", 200),
    ],
)
def test_health_can_be_closed(rig, monkeypatch, table, variable, given, status):
    if variable:
        monkeypatch.setenv(variable, "from-outside")
    client = start(rig, health=table)
    answer = client.get("/_webmcp/health", headers={b"authorization": given.encode()})
    assert answer.status_code == status
    assert "/health" not in read(client, "agents_md").text
    assert client.get("/_webmcp/ready").status_code == 200


def test_without_site_nothing_is_published(rig):
    client = rig.start(
        {"/": page("<head></head><form></form>")}, forms=[FORM], injection={"script": False}
    ).client
    for path in (row[0] for row in DOCUMENTS.values()):
        assert client.get(path).text == "Not here"
    answer = client.get("/")
    stamped = '<head></head><form toolname="contact" tooldescription="Write to us."></form>'
    assert (answer.text, answer.headers.get("link")) == (stamped, None)


def test_nor_is_any_of_it_imported():
    code = (
        "import sys, webmcp_proxy as w, webmcp_proxy.config as c;"
        "w.create_app(c.parse_config('', origin='http://127.0.0.1:1')); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"webmcp_proxy.optional_routes", "httpx", "jinja2", "jsonschema", "mcp"} & set(
        modules
    )
