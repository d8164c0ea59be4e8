"""An agent that does as a document says gets what it was promised."""

import re

import pytest

from tests.support.configs import FORM, SITE, tool
from tests.support.mcp_client import ask_mcp
from tests.support.rig import json_page, page

BASE = "https://shop.example"
AGENTS, SKILL = "/.well-known/agents.md", "/.well-known/agent-skills/site/SKILL.md"
MANIFEST = "/.well-known/webmcp"
DOCUMENTS = (AGENTS, SKILL, MANIFEST, "/llms.txt", "/mcp", "/.well-known/api-catalog")
PAGE = page("<!doctype html><head></head><body><form><input name=a><button>Send</button></form>")
PAGES = {"/": PAGE, "/contact": PAGE, "/de": PAGE, "/api": json_page(1)}
READ, WRITE = tool("search"), tool("order", method="POST")
FORMS = [FORM | {"paths": ["/contact"]}, FORM | {"paths": ["/de"], "query": {"lang": "de"}}]
MCP = {"mcp": {"enabled": True}}
CONFIGS = {
    "nothing": {"health": {"public": False}},
    "forms only": {"forms": FORMS},
    "forms and mcp": {"forms": FORMS, **MCP},
    "a write and mcp": {"tools": [WRITE], **MCP},
    "everything": {"forms": FORMS, "tools": [READ, WRITE], **MCP},
    "no pages": {"forms": FORMS, "tools": [READ], "features": {"inject_html": False}},
}


@pytest.fixture(params=CONFIGS)
def tables(request, rig):
    rig.start(PAGES, site=SITE, **CONFIGS[request.param])
    return CONFIGS[request.param]


def named_in(text, opening):
    """The tools of the sentence that starts so."""
    line = re.search(f"^(- )?{opening}.*", text, re.MULTILINE)
    names = re.findall(r"`(\w+)`", line[0]) if line else []
    assert names or not line
    return names


@pytest.mark.parametrize("path", [AGENTS, SKILL])
def test_each_way_in_reaches_the_tools_that_it_names(rig, tables, path):
    text, manifest = rig.client.get(path).text, rig.client.get(MANIFEST).json()
    with_schema = [entry["name"] for entry in manifest["tools"] if "inputSchema" in entry]
    assert named_in(text, r"(The \[manifest|For )") == with_schema
    assert ("schema" in text) == bool(with_schema)
    over_http = named_in(text, "Over HTTP")
    assert over_http == [entry["name"] for entry in tables.get("tools", [])]
    assert all(rig.data(name=name) == 1 for name in over_http)
    listed = []
    if "mcp" in tables:
        listed = ask_mcp(f"{rig.url}/_webmcp/mcp", lambda client: client.list_tools()).tools
    assert named_in(text, "With an MCP client") == [entry.name for entry in listed]
    for other in (path, "/llms.txt", "/mcp"):
        assert ("/_webmcp/mcp" in rig.client.get(other).text) == bool(listed)
    assert ("browser" in text) == (
        bool(tables.keys() & {"forms", "tools"}) and "features" not in tables
    )


def test_every_address_in_every_document_answers(rig, tables):
    texts = " ".join(rig.client.get(path).text for path in DOCUMENTS)
    paths = set(re.findall(rf'(?:{BASE}|href=")(/[\w./?=-]*)', texts)) - {"/_webmcp/exec/"}
    assert len(paths) > 5
    for path in paths:
        takes_a_post = path.startswith(("/_webmcp/exec/", "/_webmcp/mcp"))
        assert rig.client.get(path).status_code == (405 if takes_a_post else 200), path


def test_a_browser_finds_each_tool_where_it_is_said_to_be(rig, agent):
    rig.start(PAGES, site=SITE, **CONFIGS["everything"])
    [form] = rig.client.get(MANIFEST).json()["forms"]
    assert form["pages"] == [f"{BASE}/contact", f"{BASE}/de?lang=de"]
    everywhere = named_in(rig.client.get(AGENTS).text, "In a browser")
    for address in form["pages"]:
        tools = agent.visit(address.replace(BASE, rig.url), "contact", *everywhere)
        assert list(tools["contact"]["inputSchema"]["properties"]) == ["a"]


def test_rules_that_share_a_name_are_listed_once_and_excluded_pages_not_at_all(rig):
    forms = [*FORMS, FORM | {"name": "closed", "paths": ["/admin/a"]}]
    tables = {"injection": {"exclude_paths": ["/admin/*"]}, "features": {"ai_catalog": True}}
    rig.start(site=SITE, forms=forms, **tables)
    for path in (AGENTS, SKILL, "/llms.txt", "/mcp"):
        text = rig.client.get(path).text
        assert (text.count("Write to us."), "closed" in text) == (1, False)
    assert rig.client.get("/.well-known/ard.json").json()["entries"][0]["capabilities"] == [
        "contact"
    ]


@pytest.mark.parametrize(
    "theirs",
    [None, "", "\n", "<!-- cf-webmcp:begin -->\nold\n<!-- cf-webmcp:end -->\n", "# Ours\n"],
)
def test_llms_txt_opens_with_one_heading(rig, theirs):
    rig.start({} if theirs is None else {"/llms.txt": page(theirs, "text/plain")}, site=SITE)
    text = rig.client.get("/llms.txt").text
    assert re.findall("^# .*", text, re.MULTILINE) == [text.partition("\n")[0]]
