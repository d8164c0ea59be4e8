import json

from tests.support.commands import serve_pages
from tests.support.page_table import document

FIELD = "<label>A <input name=a></label><button>Go</button>"


def rule(name, more="", mode="attributes"):
    keys = f'name = "{name}"\ndescription = "d"\nselector = "#{name}"\nmode = "{mode}"'
    return f"[[forms]]\n{keys}\n{more}\n"


def test_a_file_that_no_script_changes_has_no_finding(folder, in_browser):
    listed = 'paths = ["/a"]\nparams = [{ name = "a", description = "A" }]'
    folder.write("webmcp.toml", rule("one") + rule("two", listed, "script"))
    folder.write("page.html", document(f"<form id=one>{FIELD}</form><form id=two>{FIELD}</form>"))
    result = in_browser("check", "page.html", "--browser", "--strict")
    assert result.exit_code == 0
    assert "2 tool(s) on 1 page(s)" in result.stdout


def test_it_sees_what_scripts_build_and_change(folder, origin, in_browser, monkeypatch):
    monkeypatch.setattr("webmcp_proxy.authoring.checking.comparing._REGISTER_SECONDS", 0.5)
    script = f"""<script>
        grown.insertAdjacentHTML("beforeend", "<input name=late>");
        gone.remove();
        for (const id of ["followed", "missed", "newsletter"])
            document.body.insertAdjacentHTML("beforeend", `<form id=${{id}}>{FIELD}</form>`);
    </script>"""
    forms = f"<form id=grown>{FIELD}</form><form id=gone>{FIELD}</form>"
    serve_pages(origin, {"/": document(forms + script)})
    rules = rule("grown") + rule("gone") + rule("followed", "dynamic = true") + rule("missed")
    folder.write("webmcp.toml", rules)
    result = in_browser("check", origin.url, "--browser", "--json")
    [page] = json.loads(result.stdout)["pages"]
    assert [(f["severity"], f["code"], f["rule"]) for f in page["findings"]] == [
        ("warning", "browser-differs", "grown"),
        ("error", "browser-lacks-tool", "gone"),
        ("error", "built-by-script", "missed"),
        ("info", "built-by-script", None),
    ]
    assert '"late"' in page["findings"][0]["message"]
    assert "form#newsletter" in page["findings"][3]["message"]
    assert "followed" in [tool["name"] for tool in page["tools"]]


def test_the_tools_of_executors_are_listed_with_the_pages(folder, origin, in_browser):
    tool = (
        '[[tools]]\nname = "pages"\ndescription = "List pages."\n'
        f'executor = {{ type = "rss_feed", feed_url = "{origin.url}/feed" }}\n'
    )
    folder.write("webmcp.toml", f'[origin]\nbase_url = "{origin.url}"\n{tool}')
    serve_pages(origin, {"/": document("Home"), "/_webmcp/__probe": "The origin's own"})
    report = json.loads(in_browser("check", "/", "--browser", "--json").stdout)
    [page] = report["pages"]
    assert [(tool["name"], tool["mode"]) for tool in page["tools"]] == [("pages", "executor")]
    assert [finding["code"] for finding in page["findings"]] == ["no-forms"]
    assert "path-collision" in [finding["code"] for finding in report["findings"]]


def test_logged_in_it_checks_a_built_form_and_lets_no_script_write(folder, origin, in_browser):
    script = f"""<script>
        fetch("/seen", {{method: "POST"}}); navigator.sendBeacon("/beacon");
        fetch("/data").then(() => document.body.innerHTML = `<form id=a method=post>{FIELD}</form>`);
    </script>"""
    serve_pages(origin, {"/": document(script), "/data": "{}"})
    folder.write("webmcp.toml", rule("a", "autosubmit = true", "auto"))
    result = in_browser("check", origin.url, "--browser", "--json", "--cookie", "id=1")
    [page] = json.loads(result.stdout)["pages"]
    assert [finding["code"] for finding in page["findings"]] == ["autosubmit-on-write"]
    assert {(each.method, each.get("cookie")) for each in origin.requests} == {("GET", "id=1")}
