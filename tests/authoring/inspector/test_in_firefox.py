"""The inspector and the demo in Firefox, with real keys and clicks."""

import pytest
import tomli

from tests.support.commands import Folder, serve_pages
from tests.support.firefox import ENTER, TAB, firefox
from tests.support.page_table import document
from tests.support.servers import Command

CARDS = 1  # The cards are in a frame of the shell.
FORM = """<h2>Write to us</h2><form id="write" method="post" action="/send">
  <label>Town <input name="town" required></label><button>Send</button></form>"""


@pytest.fixture(scope="module")
def browser(program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("firefox") / "profile"
    with firefox(program("firefox-esr", "firefox"), folder) as browser:
        yield browser


def test_from_no_file_to_a_taught_tool_behind_a_login(browser, origin, tmp_path):
    headers = {"Set-Cookie": "id=1; SameSite=Strict; HttpOnly", "X-Frame-Options": "DENY"}
    pages = {
        "/": {"body": document(FORM), "headers": headers},
        "/send": {"status": 303, "headers": {"Location": "/thanks"}},
        "/thanks": document("<main><p>Thank you, we will write.</p>"),
    }
    serve_pages(origin, pages)
    with Command(tmp_path, "dev", "--origin", origin.url) as dev:
        browser.visit(dev.log.split("Inspector: ")[1].split()[0])
        browser.retype("#name-1", f"write{TAB}We'll answer. ", CARDS)
        browser.click("[data-save]", CARDS)
        browser.click("#save")

        browser.retype("[data-parameter=town]", f"Ely{ENTER}", CARDS)
        assert browser.run(".output > pre", "it.textContent", CARDS) == "POST /send\ntown = Ely"
        assert "/send" not in [each.target for each in origin.requests]
        browser.run("#called", "it.hidden", CARDS)
        browser.click("[name=send]", CARDS)
        browser.click(".lesson button", CARDS)
        browser.click("#save")
        browser.run("#more-1", "it.textContent.includes('/thanks')", CARDS)

    [sent] = [each for each in origin.requests if each.method == "POST"]
    assert (sent.body, sent.get("cookie")) == (b"town=Ely", "id=1")
    [rule] = tomli.loads(dev.config_file.read_text())["forms"]
    assert (rule["name"], "We'll answer." in rule["description"]) == ("write", True)
    assert rule["results"] == [{"outcome": "success", "paths": ["/thanks"]}]
    assert Folder(tmp_path).run("check", "--strict", "/").exit_code == 0


def test_the_demo_tells_the_story_of_a_call(browser, tmp_path):
    panel = "[data-tool=contact] >>> "
    with Command(tmp_path, "demo") as demo:
        browser.visit(demo.url)
        browser.retype(f"{panel}[data-parameter=name]", f"Ada{TAB}ada@example.org{ENTER}")
        browser.run(f"{panel}.person", "true")
        assert browser.run("#contact [name=name]", "it.value") == "Ada"
        browser.click("#contact button")
        browser.run(f"{panel}.story", "it.textContent.includes('reply to ada@example.org')")
