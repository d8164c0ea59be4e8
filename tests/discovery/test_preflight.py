import pytest

from tests.support.configs import FORM, SITE, config_of, tool
from tests.support.rig import json_page, page, redirect, silence
from tests.support.servers import free_port
from webmcp_proxy.discovery.preflight import preflight


def events(request, wire):
    wire.begin_chunks("text/event-stream")
    return silence(request, wire)


def findings(config):
    return [(finding.severity, finding.code) for finding in preflight(config)]


COLLISION = [("error", "path-collision")]
APPENDS, IMPOSSIBLE = [("info", "merge-appends")], [("warning", "merge-impossible")]
MCP_SERVER = [("warning", "mcp-server-at-landing")]


@pytest.mark.parametrize(
    ("pages", "expected"),
    [
        ({}, []),
        (
            {"/mcp": redirect("/"), "/": page("Home"), "/.well-known/webmcp": page("", status=403)},
            [],
        ),
        ({"/mcp": page("Our master control programme")}, COLLISION),
        ({"/mcp": page("a" * 2**21)}, COLLISION),
        ({"/.well-known/webmcp.json": json_page({})}, COLLISION),
        ({"/.well-known/agent-skills/site/skill.md": page("a", "text/markdown")}, COLLISION),
        ({"/_webmcp/__probe": page("a")}, COLLISION),
        ({"/AGENTS.md": page("a", "text/markdown")}, []),
        ({"/robots.txt": page("a", "text/plain")}, APPENDS),
        ({"/.well-known/api-catalog": json_page({"linkset": []})}, APPENDS),
        ({"/.well-known/api-catalog": json_page({})}, IMPOSSIBLE),
        ({"/llms.txt": page("<p>")}, IMPOSSIBLE),
        ({"/llms.txt": page("", status=403)}, IMPOSSIBLE),
        ({"/llms.txt": page("a" * 2**21, "text/plain")}, IMPOSSIBLE),
        ({"/mcp": events}, MCP_SERVER),
        ({"/mcp": json_page({"jsonrpc": "2.0"}, status=405)}, MCP_SERVER),
    ],
)
def test_verdicts(rig, pages, expected):
    assert findings(rig.start(pages, site=SITE).app.config) == expected
    assert {request.method for request in rig.origin.requests} == {"GET"}


def test_a_page_that_answers_every_path_is_no_collision(rig):
    rig.start(site=SITE).origin.answer(b"<div id=app>")
    assert set(findings(rig.app.config)) == set(IMPOSSIBLE)


@pytest.mark.parametrize("taken", [None, "/mcp"])
def test_nor_is_one_that_names_the_path(rig, taken):
    def any_path(request, wire):
        words = "Ours" if request.target == taken else f"{request.target} was not found"
        return page(f"<link rel=canonical href={request.target}><p>{words}")(request, wire)

    rig.start(site=SITE).origin.script = any_path
    assert findings(rig.app.config).count(COLLISION[0]) == bool(taken)


def test_an_origin_that_is_down_is_one_warning():
    config = config_of(site=SITE, origin={"base_url": f"http://127.0.0.1:{free_port()}"})
    assert findings(config) == [("warning", "preflight-failed")]


def test_it_asks_nothing_when_there_is_nothing_to_hide(rig):
    assert findings(rig.start(forms=[FORM]).app.config) == []
    assert findings(config_of(site=SITE, tools=[tool()])) == []
    assert not rig.targets
