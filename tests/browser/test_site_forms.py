"""The tool that says where the forms of other pages are."""

import json

import pytest

from tests.browser.pages import form
from tests.support.configs import FORM, config_of
from tests.support.page_table import document
from webmcp_proxy.browser.settings import settings_for

MANY = [f"booking_{n}" for n in range(30)]
RULES = "".join(
    f'[[forms]]\nname = "{name}"\ndescription = "About {name}."\nselector = "#{name}"\n{where}\n'
    for name, where in [
        ("contact", 'paths = ["/contact/"]'),
        ("cart", 'paths = ["/product/*"]'),
        ("letter", 'page = "/news"'),
        *((name, f'page = "/book/{name}"') for name in MANY),
    ]
)


def listed(*rules, **tables):
    config = config_of(forms=[FORM | rule for rule in rules], **tables)
    return [each["page"] for each in settings_for(config)["siteForms"]]


@pytest.mark.parametrize(
    ("rule", "pages"),
    [
        ({}, []),
        ({"paths": ["/*"]}, []),
        ({"paths": ["/a", "/b"]}, ["/a"]),
        ({"paths": ["/c#/a b"]}, ["/c%23/a%20b"]),
        ({"paths": ["/product/*"]}, ["pages like /product/*"]),
        ({"paths": ["/?"]}, ["pages like /?"]),
        ({"paths": ["/"], "query": {"page_id": "7"}}, ["/?page_id=7"]),
        ({"paths": ["/admin/new", "/new"]}, ["/new"]),
        ({"paths": ["/admin/new"]}, []),
        ({"paths": ["/product/*"], "page": "/product/fern?size=2"}, ["/product/fern?size=2"]),
        ({"paths": ["/a"], "page": ""}, []),
    ],
)
def test_a_rules_address(rule, pages):
    assert listed(rule, injection={"exclude_paths": ["/admin/*"]}) == pages


def test_a_rule_or_tool_of_that_name_keeps_it():
    executor = {"type": "http_json", "url_template": "/a"}
    tool = {"name": "site_forms", "description": "d", "executor": executor}
    assert listed({"page": "/a"}, {"name": "site_forms"}) == []
    assert listed({"page": "/a"}, tools=[tool]) == []


def test_a_page_without_a_form_says_where_each_one_is(site, agent):
    site.pages["/"] = document("<h1>Welcome</h1>")
    tool = agent.visit(site.url, "site_forms")["site_forms"]
    assert tool["annotations"]["readOnlyHint"]
    assert "contact: /contact/ ; cart: pages like /product/* ;" in tool["description"]
    assert 450 < len(tool["description"]) <= 500
    answers = [agent.call("site_forms", {})["output"]]
    while "next" in answers[-1]:
        start = int(answers[-1]["next"].split()[-1])
        answers.append(agent.call("site_forms", {"from": start})["output"])
    forms = [each for answer in answers for each in answer["forms"]]
    assert [each["name"] for each in forms] == ["contact", "cart", "letter", *MANY]
    assert forms[2] == {"name": "letter", "description": "About letter.", "page": "/news"}
    assert max(len(json.dumps(answer)) for answer in answers) <= 1500


def test_it_leaves_out_this_pages_forms_and_changes_only_with_them(site, agent):
    site.pages["/contact"] = document(form().replace("id=f", "id=letter"))
    before = agent.visit(f"{site.url}/contact", "site_forms", "letter")["site_forms"]["description"]
    assert "contact" not in before
    assert "letter" not in before
    agent.page.evaluate("""() => {
        const host = document.modelContext, register = host.registerTool.bind(host)
        self.names = []
        host.registerTool = (tool, options) => (names.push(tool.name), register(tool, options))
        letter.insertAdjacentHTML("afterbegin", "<input name=town>")
    }""")
    agent.wait_until(lambda: "letter" in agent.page.evaluate("names"))
    assert "site_forms" not in agent.page.evaluate("names")
    agent.page.evaluate("letter.remove()")
    agent.wait_until(lambda: "/news" in agent.tools().get("site_forms", {}).get("description", ""))
