"""Predicted schemas, against Chromium's."""

import pytest

from tests.authoring.controls import FORMS
from tests.support.commands import serve_pages
from tests.support.page_table import document
from tests.support.servers import Command

SCRIPT_FORM = """
<label>Name <input name="name" required minlength="2" maxlength="9" pattern="[a-z]+"></label>
<input name="mail" type="email"><input name="site" type="url"><input name="day" type="date">
<input name="n" type="number" min="0.5" max="x"><input name="r" type="range"><input id="only-id">
<textarea name="text" maxlength="50" pattern="a"></textarea>
<select name="one"><option> A  a <option value="b" label="Bee">B<option disabled>C
  <optgroup disabled><option>D</optgroup></select>
<select name="many" multiple><option>1<option>2</select>
<label><input type="radio" name="size" value="s" required> Small </label><input type="radio" name="size">
<input type="checkbox" name="tags" value="1"><input type="checkbox" name="tags" value="2">
<input type="hidden" name="box" value="0"><input type="checkbox" name="box" value="1">
<input type="password" name="secret"><input type="hidden" name="token"><input type="file" name="file">
<input name="fixed" readonly><input name="off" disabled><p hidden><input name="trap"></p><button>Go</button>
"""
NAMES = [
    "name",
    "mail",
    "site",
    "day",
    "n",
    "r",
    "text",
    "one",
    "many",
    "size",
    "tags",
    "box",
    "secret",
    "token",
    "file",
    "fixed",
    "off",
    "trap",
]
EACH = [f'{{ name = "{name}", description = "About {name}" }}' for name in NAMES]
PARAMS = {
    "each": [*EACH, '{ selector = "#only-id", description = "By id" }'],
    "sweeping": ['{ selector = "input, select, textarea", description = "All" }'],
    "hidden": ['{ name = "token", description = "Token", allow_hidden = true }'],
}


def predicted(folder, target):
    [page] = folder.json("check", target)["pages"]
    return {tool["name"]: tool["inputSchema"] for tool in page["tools"]}


def test_every_kind_of_control(folder, origin, agent):
    forms = (f'<form toolname="t{n}" tooldescription="d">{f}</form>' for n, f in enumerate(FORMS))
    serve_pages(origin, {"/": document("\n".join(forms))})
    folder.write("webmcp.toml", "")
    ours = predicted(folder, origin.url)
    assert len(ours) == len(FORMS)
    agent.visit(origin.url, *ours)
    for name, tool in agent.tools().items():
        assert ours[name] == tool["inputSchema"], FORMS[int(name[1:])]


def test_script_and_draft_tools(folder, origin, agent):
    names = [f"{mode}-{style}" for mode in ("script", "draft") for style in PARAMS]
    forms = "".join(f'<form id="{name}">{SCRIPT_FORM}</form>' for name in names)
    serve_pages(origin, {"/": document(forms)})
    rules = "".join(
        f'[[forms]]\nname = "{name}"\ndescription = "d"\nselector = "#{name}"\n'
        f'mode = "{name.split("-")[0]}"\nparams = [{", ".join(PARAMS[name.split("-")[1]])}]\n'
        for name in names
    )
    folder.write("webmcp.toml", f'[origin]\nbase_url = "{origin.url}"\n{rules}')
    with Command(folder.path, "serve") as proxy:
        real = agent.visit(proxy.url, *names)
    assert predicted(folder, "/") == {name: tool["inputSchema"] for name, tool in real.items()}


@pytest.mark.parametrize(("between", "description"), [(0, "Near; Far"), (5000, "Near")])
def test_a_label_far_down_the_page_comes_too_late(folder, between, description):
    form = "<form toolname=t tooldescription=d><label for=a>Near</label><input id=a name=a></form>"
    folder.write("webmcp.toml", "")
    folder.write("page.html", f"{form}{'<p>x' * between}<label for=a>Far</label>")
    assert predicted(folder, "page.html")["t"]["properties"]["a"]["description"] == description
