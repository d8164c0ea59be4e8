import json
import tomllib
from contextlib import nullcontext

import pytest
import tomli_w

from tests.support.commands import Folder, serve_pages
from tests.support.page_table import document
from webmcp_proxy import stamp
from webmcp_proxy.authoring.browser import explaining
from webmcp_proxy.config import parse_config
from webmcp_proxy.findings import Edit

AUTO = '[[forms]]\nname = "tool"\ndescription = "Does it."\nselector = "form"\n'
RULE, SCRIPT, DRAFT = (f'{AUTO}mode = "{mode}"\n' for mode in ("attributes", "script", "draft"))
FIELD, BUTTON = '<label>A <input name="a"></label>', "<button>Send</button>"


@pytest.fixture(scope="module")
def shared_tab(browser_thread):
    thread, browser = browser_thread
    tab = thread.submit(explaining.ScriptlessTab, browser, parse_config("")).result()
    yield tab
    thread.submit(tab.close).result()


@pytest.fixture
def folder(tmp_path, browser_thread, shared_tab, monkeypatch):
    """Its commands have Chromium, and share one tab, since a new one for each would be slow."""
    thread, browser = browser_thread
    monkeypatch.setattr(explaining, "chromium", lambda: nullcontext(browser))
    monkeypatch.setattr(explaining, "ScriptlessTab", lambda *_: nullcontext(shared_tab))
    folder = Folder(tmp_path)
    run = folder.run
    folder.run = lambda *words, **keys: thread.submit(run, *words, **keys).result()
    return folder


def form(extra="", tag="", button=BUTTON):
    return f"<form {tag}>{FIELD}{extra}{button}</form>"


def param(choice, description="d"):
    return f'[[forms.params]]\n{choice}\ndescription = "{description}"\n'


def result(keys, outcome="success"):
    return f'[[forms.results]]\noutcome = "{outcome}"\n{keys}\n'


def every_finding(report):
    return report["findings"] + [f for page in report["pages"] for f in page["findings"]]


def findings(report):
    return sorted(f"{finding['severity']} {finding['code']}" for finding in every_finding(report))


def fixed(config, finding):
    """The config with the finding's fix applied, as a program would from the JSON."""
    settings = tomllib.loads(config)
    for edit in (Edit(**each) for each in finding["fix"]):
        keys = settings.setdefault(edit.table, {}) if edit.table else settings
        if edit.entry:
            keys = next((each for each in keys if each.get("name") == edit.entry), keys[0])
        edit.apply_to(keys)
    return tomli_w.dumps(settings)


def check(folder, config, body, *options):
    folder.write("webmcp.toml", config)
    return folder.json("check", folder.write("page.html", document(body)), *options)


def test_the_json_of_a_clean_page(folder):
    schema = {
        "type": "object",
        "properties": {"a": {"type": "string", "description": "Told"}},
        "required": [],
    }
    tool = {"name": "tool", "description": "Does it.", "mode": "attributes", "autosubmit": False}
    assert check(folder, RULE + param('name = "a"', "Told"), form()) == {
        "findings": [],
        "pages": [
            {"page": "page.html", "tools": [{**tool, "inputSchema": schema}], "findings": []}
        ],
    }


A = param('name = "a"')
NAMED = 'toolname="x" tooldescription="d"'
SEARCH = "<form name=f action=/issue><input name=q><button>Go</button></form>"
SITE = {"site": {"name": "Site", "description": "A site.", "domain": "site.test"}}
TEXT = {"type": "string"}
NO_FIX = ("no-match", "result-out-of-reach", "insecure-origin")
RADIOS = '<input type="radio" name="r" value="1"><input type="radio" name="r" value="2">'


def tool(executor, inputs=None, **keys):
    keys |= {"input_schema": {"properties": inputs}} if inputs else {}
    return {"tools": [{"name": "read", "description": "Reads.", "executor": executor} | keys]}


def api(url="/api", **keys):
    return {"type": "http_json", "url_template": url} | keys


@pytest.mark.parametrize(
    ("expected", "config", "body"),
    [
        ("warning no-match", RULE.replace('"form"', '"#no"'), form(tag=NAMED)),
        ("warning param-no-match", RULE + param('name = "b"'), form()),
        (
            "warning param-matches-many",
            RULE + param('selector = "input"'),
            form("<label>B <input name=b></label>"),
        ),
        ("warning param-dropped", RULE + param('name = "b"'), form("<input name=b readonly>")),
        (
            "warning param-dropped",
            RULE,
            form("<input type=hidden name=b><input type=checkbox name=b>"),
        ),
        (
            "warning param-dropped",
            SCRIPT + A + param('name = "b"'),
            form("<input type=file name=b>"),
        ),
        ("warning param-undescribed", RULE, form('<input name="b" placeholder="Unread">')),
        (
            "warning param-undescribed",
            RULE,
            form(f"<fieldset><legend>R</legend>{RADIOS}</fieldset>"),
        ),
        ("warning unnamed-control", RULE, form("<input>")),
        ("error unnamed-control", RULE, form("<input required>")),
        ("error duplicate-name", "", form(tag=NAMED) * 2),
        ("error invalid-name", "", form(tag='toolname="a b" tooldescription="d"')),
        ("error missing-name", "", form(tag='tooldescription="d"')),
        ("error missing-description", "", form(tag='toolname="x"')),
        ("warning empty-description", "", form(tag='toolname="x" tooldescription')),
        ("warning required-file", RULE, form("<input type=file name=f required>")),
        (
            "error required-file",
            RULE + "autosubmit = true",
            form("<input type=file name=f required>"),
        ),
        (
            "warning required-not-listed",
            SCRIPT + "autosubmit = true\n" + A,
            form("<input name=b required>"),
        ),
        ("warning no-params", SCRIPT, form()),
        ("warning no-params", DRAFT, form()),
        ("error no-submit-button", RULE, form(button="")),
        ("error misleading-button", RULE, form("<button>Delete all</button>")),
        ("warning misleading-button", RULE, form("<button>Preview</button>")),
        ("warning search-may-write", AUTO + "autosubmit = true", SEARCH),
        (
            "warning search-may-write",
            AUTO.replace('"form"', '"#no, [name=f]"') + "autosubmit = true",
            SEARCH,
        ),
        ("warning reserved-name", AUTO.replace('"tool"', '"form_result"'), form()),
        ("warning hidden-input", RULE + param('name = "h"'), form("<input type=hidden name=h>")),
        ("warning group-without-fieldset", RULE + param('name = "r"'), form(RADIOS)),
        (
            "warning exposed-password",
            "[injection]\nscript = false\n" + AUTO,
            form("<input type=password name=b>"),
        ),
        (
            "warning exposed-password",
            AUTO + param('selector = "#b"'),
            form("<input type=password id=b>"),
        ),
        ("error submit-no-match", SCRIPT + 'submit = "#no"\n' + A, form()),
        ("warning submit-matches-many", SCRIPT + 'submit = "button"\n' + A, form(BUTTON)),
        ("warning exposed-password", RULE, form("<input type=password name=b>")),
        (
            "warning exposed-password",
            SCRIPT + A + param('name = "b"'),
            form("<input type=password name=b>"),
        ),
        ("warning exposed-card", RULE, form("<input name=cvv>")),
        ("warning exposed-honeypot", RULE, form("<input name=b hidden>", "method=post")),
        ("warning exposed-captcha", RULE, form("<input name=captcha>")),
        (
            "warning exposed-consent",
            RULE,
            form("<label><input type=checkbox name=b>I agree</label>"),
        ),
        ("warning autosubmit-on-write", RULE + "autosubmit = true", form(tag="method=POST")),
        (
            "warning autosubmit-on-write",
            "",
            form(tag=f"{NAMED} toolautosubmit", button="<button formmethod=post>"),
        ),
        ("warning autosubmit-on-write", AUTO + "autosubmit = true", form(tag="hx-post=/a")),
        ("warning autosubmit-on-write", AUTO + "autosubmit = true", form(button="<button>Book")),
        ("warning autosubmit-on-write", AUTO + "autosubmit = true", form(button="<button>Delete")),
        (
            "error submit-no-match",
            '[[forms]]\npreset = "wpforms"\nname = "a"\nsubmit = "#no"',
            form(tag="class=wpforms-form"),
        ),
        ("warning submits-by-script", RULE, form(tag='onsubmit="event.preventDefault()"')),
        (
            "warning submits-on-change",
            RULE,
            form('<label>B<input name=b onchange="form.submit()"></label>'),
        ),
        ("info result-out-of-reach", RULE, form(tag="target=_blank")),
        ("warning name-too-long", RULE.replace("tool", "n" * 31), form()),
        ("warning name-too-long", "", form(tag=NAMED.replace("x", "n" * 31))),
        ("warning description-too-long", RULE.replace("Does it.", "d" * 501), form()),
        ("warning param-description-too-long", RULE + param('name = "a"', "d" * 151), form()),
        (
            "warning param-description-too-long",
            RULE,
            form(f"<label>{'d' * 151}<input name=b></label>"),
        ),
        (
            "warning too-many-tools",
            "",
            "".join(form(tag=NAMED.replace("x", f"t{n}")) for n in range(41)),
        ),
        ("info form-without-tool", "", form()),
        ("info no-forms", "", "<p>"),
        (
            "warning success-on-plain-visit",
            RULE + result('selector = ".done"'),
            form() + "<p class=done>",
        ),
        ("warning success-on-plain-visit", RULE + result("status = 200"), form()),
        (
            "warning success-on-plain-visit",
            RULE + 'paths = ["/a"]\n' + result('paths = ["/a/"]'),
            form(),
        ),
        (
            "warning results-path-excluded",
            '[injection]\nexclude_paths = ["/t*"]\n' + RULE + result('paths = ["/thanks"]'),
            form(),
        ),
        (
            "warning rule-path-excluded",
            '[injection]\nexclude_paths = ["/t*"]\n' + RULE + 'paths = ["/to"]',
            form(),
        ),
        ("warning switched-off", "[features]\ninject_html = false\n" + RULE, form(tag=NAMED)),
        ("warning insecure-origin", '[origin]\nbase_url = "http://shop.test"\n' + RULE, form()),
        ("info insecure-origin", '[origin]\nbase_url = "http://cms:8000"\n' + RULE, form()),
    ],
    ids=lambda value: value.partition(" ")[2][:24],
)
def test_a_fault_gives_one_finding_and_its_fix_clears_it(folder, expected, config, body):
    report = check(folder, config, body)
    assert findings(report) == [expected]
    [finding] = every_finding(report)
    is_the_pages_own = not config and finding["code"] != "missing-description"
    assert bool(finding["fix"]) == (finding["code"] not in NO_FIX and not is_the_pages_own)
    if finding["fix"]:
        after = check(folder, fixed(config, finding), body)
        assert (findings(after), bool(after["pages"][0]["tools"])) == ([], True)


@pytest.mark.parametrize(
    ("code", "tables"),
    [
        ("glob-has-question-mark", {"injection": {"exclude_paths": ["/b?page=2"]}}),
        ("glob-has-question-mark", {"forms": [{"preset": "wpforms", "name": "a", "paths": ["/?p=1"]}]}),
        ("allowed-origin-has-path", {"origin": {"base_url": "https://site.test", "allowed_origins": ["https://a.test/v1"]}}),
        ("mcp-without-tools", {"mcp": {"enabled": True}}),
        ("document-not-served", SITE | {"features": {"manifest": False}}),
        ("ard-unusable", SITE | {"features": {"ai_catalog": True}, "ai_catalog": {"path": "/ard", "aliases": []}}),
        ("sitemap-without-query", tool({"type": "sitemap_filter", "sitemap_url": "/map.xml"})),
        ("input-unused", tool(api(), {"q": TEXT})),
        ("input-not-optional", tool(api("/api?q={{q}}"), {"q": TEXT})),
        ("cache-without-effect", tool(api(method="POST"), cache={"max_age": 5})),
        ("projection-mismatch", tool(api(project={"type": "array"}))),
        ("description-too-long", tool(api(), description="word " * 101)),
        ("param-description-too-long", tool(api(method="POST"), {"q": TEXT | {"description": "d " * 80}})),
        ("reserved-name", tool(api(), name="site_forms")),
        ("inherited-forms-replaced", {"inherits": "base.toml", "forms": [{"preset": "wpforms"}]}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)  # fmt: skip
def test_the_fix_for_a_setting_or_tool_clears_its_finding(tmp_path, code, tables):
    folder, config = (
        Folder(tmp_path),
        tomli_w.dumps({"origin": {"base_url": "https://site.test"}} | tables),
    )
    folder.write("base.toml", AUTO)
    folder.write("webmcp.toml", config)
    [finding] = folder.json("check")["findings"]
    folder.write("webmcp.toml", fixed(config, finding))
    assert (finding["code"], folder.json("check")["findings"]) == (code, [])


def test_without_chromium_it_checks_the_rest_and_says_once_what_it_left_out(tmp_path):
    folder = Folder(tmp_path)
    folder.write("webmcp.toml", AUTO + 'autosubmit = true\nsubmit = "#no"')
    pages = [folder.write(name, document(form(tag="method=post"))) for name in ("a.html", "b.html")]
    done = folder.run("check", *pages, "--json")
    report = json.loads(done.stdout)
    assert set(findings(report)) == {"error submit-no-match", "warning autosubmit-on-write"}
    assert [*report["pages"][0]["tools"][0]] == ["name", "description", "mode", "autosubmit"]
    [line] = done.stderr.splitlines()
    assert line.startswith("The tools' parameters and buttons were not checked")
    assert "\n  tool tool  autosubmit\n" in folder.run("check", pages[0]).stdout
    assert folder.run("check", pages[0], "--browser").exit_code == 2


def test_the_fix_for_no_transform_brings_the_tool(folder, origin):
    serve_pages(
        origin, {"/": {"body": document(form()), "headers": {"Cache-Control": "no-transform"}}}
    )
    folder.write("webmcp.toml", AUTO)
    finding = every_finding(folder.json("check", origin.url))[0]
    folder.write("webmcp.toml", fixed(AUTO, finding))
    report = folder.json("check", origin.url)
    assert (findings(report), len(report["pages"][0]["tools"])) == ([], 1)


@pytest.mark.parametrize(
    ("config", "body"),
    [
        (RULE + "autosubmit = true", form(button="")),
        (RULE + param('name = "r"'), form(f"<fieldset>{RADIOS}</fieldset>")),
        (SCRIPT + param('name = "a"'), form("<input type=password name=b><input required>")),
        (SCRIPT + 'submit = "#go"\n' + A, form("<button>Clear</button><a id=go>Go</a>")),
        (DRAFT + A, form(button="")),
        (SCRIPT + A, form("<button>Preview</button>")),
        (
            AUTO.replace('"form"', '"[role=search]"') + "autosubmit = true",
            SEARCH.replace("name=f", "role=search"),
        ),
        (AUTO + 'autosubmit = true\npreset = "woocommerce-cart"', form(tag="method=post")),
        (RULE + result('selector = ".done"'), form() + "<p class=done hidden>"),
        (RULE + result('paths = ["/thanks"]'), form()),
        (RULE.replace("tool", "n" * 30).replace("Does it.", "d" * 500), form()),
        (
            RULE,
            form("<input type=reset><input type=hidden><input disabled><input type=file name=f>"),
        ),
    ],
)
def test_what_is_sound_gives_no_finding(folder, config, body):
    assert findings(check(folder, config, body)) == []


EVERY_TRAP = form(
    "<input type=password name=p><input name=cvv><input name=h hidden><input required>"
    f"<input type=hidden name=b><input type=checkbox name=b>{RADIOS}<input type=file name=f required>"
    '<input name=c onchange="form.submit()"><button>Delete all</button>',
    'method=post onsubmit="return false"',
)
NINJA = '[[forms]]\npreset = "ninja-forms"\n'


@pytest.mark.parametrize(
    ("config", "body"),
    [
        (AUTO + param('name = "b"'), EVERY_TRAP),
        (AUTO, form(button="")),
        (AUTO + "autosubmit = true\nread_only = true", form(tag="method=post")),
        (AUTO + 'next = "#on"\nsubmit = "#end"\n' + param('name = "later"'), form()),
        (AUTO + 'submit = "#go"', form(button="") + "<button id=go>Go</button>"),
        (AUTO.replace('"form"', '"#q"'), "<input id=q type=search>"),
        (AUTO.replace('"form"', '"main"'), f"<main>{form()}</main>"),
        (AUTO + 'open = "#show"', f"<button id=show>Write</button><dialog>{form()}</dialog>"),
        (NINJA, "<div class=nf-form-cont></div>"),
        ('[[forms]]\npreset = "wordpress-comments"', form(tag="action=/wp-comments-post.php")),
    ],
)
def test_auto_needs_no_warning(folder, config, body):
    report = check(folder, config, body)
    assert (findings(report), [t["mode"] for t in report["pages"][0]["tools"]]) == ([], ["auto"])


@pytest.mark.parametrize(
    ("expected", "config", "body"),
    [
        (
            "warning no-match",
            AUTO.replace('"form"', '"main form"'),
            "<main>The form has gone.</main>",
        ),
        ("warning no-match", NINJA, "<p>The form has gone."),
        (
            "info no-match",
            '[[forms]]\npreset = "woocommerce-coupon"',
            "<div class=woocommerce><p class=wc-empty-cart-message>Your cart is empty.</div>",
        ),
        ("info no-match", AUTO, "<div id=root></div><script></script>"),
    ],
)
def test_a_missing_form_is_a_warning_unless_it_may_yet_come(folder, expected, config, body):
    assert findings(check(folder, config, body)) == sorted([expected, "info no-forms"])


@pytest.mark.parametrize(
    ("policy", "code", "modes"),
    [
        ("script-src 'none'", "csp-blocks-script", ["attributes"]),
        ("sandbox allow-scripts allow-forms", "csp-blocks-script", ["attributes"]),
        ("default-src 'none'; script-src 'self'", "csp-blocks-requests", ["auto", "executor"]),
    ],
)
def test_a_policy_that_defeats_the_script_is_an_error(folder, origin, policy, code, modes):
    tool = '[[tools]]\nname = "read"\ndescription = "d"\nexecutor = { type = "dom_extract", url_template = "/" }'
    headers = {"Content-Security-Policy": policy}
    serve_pages(origin, {"/": {"body": document(form()), "headers": headers}})
    folder.write("webmcp.toml", AUTO + tool)
    report = folder.json("check", "/", "--origin", origin.url)
    assert findings(report) == [f"error {code}"]
    assert [each["mode"] for each in report["pages"][0]["tools"]] == modes


@pytest.mark.parametrize(
    ("severity", "other"),
    [
        ("info", form("<input type=hidden name=id value=1>", "class=narrow")),
        ("warning", form("<input type=hidden name=id value=2>")),
        ("warning", form("<input type=hidden name=id value=1>", "action=/b")),
    ],
)
def test_a_second_match_is_a_warning_unless_it_is_a_copy(folder, severity, other):
    body = form("<input type=hidden name=id value=1>") + other
    assert f"{severity} duplicate-match" in findings(check(folder, RULE, body))


def test_a_rule_whose_name_another_form_has_by_hand_is_a_warning(folder):
    body = form(tag="id=a") + form(tag=NAMED.replace("x", "tool"))
    assert "warning duplicate-match" in findings(
        check(folder, AUTO.replace('"form"', '"#a"'), body)
    )


def test_either_search_of_known_software_will_do(folder):
    body = "<form role=search><input name=s></form><form class=searchform action=/><input name=s>"
    report = check(folder, '[[forms]]\npreset = "wordpress-search"', body)
    assert "info duplicate-match" in findings(report)


def test_a_rule_of_which_only_the_opener_is_there_is_not_vouched_for(folder):
    report = check(folder, AUTO + 'open = "#show"', "<button id=show>Write</button>")
    assert (findings(report), len(report["pages"][0]["tools"])) == (["info no-match"], 1)


@pytest.mark.parametrize(("german", "code"), [("<p>Weg", "no-match"), ({"status": 404}, "no-page")])
def test_rules_that_share_a_name_are_judged_apart(folder, origin, german, code):
    links = "<a href=/en/a>en</a><a href=/de/a>de</a>"
    serve_pages(origin, {"/": links, "/en/a": document(form()), "/de/a": german})
    folder.write("webmcp.toml", "".join(f'{AUTO}paths = ["/{at}/*"]\n' for at in ("en", "de")))
    report = folder.json("check", origin.url, "--crawl")
    assert [finding["code"] for finding in report["findings"]] == [code]


@pytest.mark.parametrize(
    ("running", "expected"),
    [
        (AUTO, []),
        (AUTO.replace('"tool"', '"old"'), ["info already-stamped"]),
        (AUTO.replace("Does", "Did"), ["info already-stamped"]),
    ],
)
def test_a_page_from_a_running_proxy_is_judged_by_this_config(folder, running, expected):
    page = stamp(document(form(tag="class=ajax")).encode(), parse_config(running))
    folder.write("webmcp.toml", AUTO)
    report = folder.json("check", folder.write("page.html", page))
    [tool] = report["pages"][0]["tools"]
    assert (tool["name"], tool["description"][:8], findings(report)) == (
        "tool",
        "Does it.",
        expected,
    )


def test_a_form_for_the_site_s_public_address_is_within_reach(folder, origin):
    serve_pages(origin, {"/": document(form(tag="action=https://shop.test/send"))})
    settings = f'[origin]\nbase_url = "{origin.url}"\nhost_header = "shop.test"\n'
    folder.write("webmcp.toml", settings + AUTO)
    assert findings(folder.json("check", "/")) == []


def test_a_fragment_has_no_script_tool(folder):
    folder.write("webmcp.toml", SCRIPT + A)
    report = folder.json("check", folder.write("part.html", form()))
    assert (findings(report), report["pages"][0]["tools"]) == (["warning no-script"], [])


@pytest.mark.parametrize(
    ("expected", "keys"),
    [
        ([], 'selector = "ul"\nitems = "li"\nfields = { url = "a@href" }'),
        (["warning result-no-match"], 'selector = "ol"'),
        (["warning result-no-match"], 'items = ".hit"'),
        (["warning result-no-match"], 'items = "li"\nfields = { title = "h2" }'),
        (["warning result-matches-many"], 'selector = "li"'),
    ],
)
def test_results_are_tried_on_their_own_page(folder, expected, keys):
    config = RULE + result('query = { a = "*" }\n' + keys)
    body = form() + "<ul><li><a href=/1>1</a><li>2</ul>"
    assert findings(check(folder, config, body, "--path", "/?a=fern")) == expected


@pytest.mark.parametrize(
    ("expected", "has_tool", "headers"),
    [
        (["error webmcp-disabled"], False, {"Origin-Agent-Cluster": "?0"}),
        (["error webmcp-disabled"], False, {"Permissions-Policy": "camera=(), tools=()"}),
        (["error webmcp-disabled"], False, {"Content-Security-Policy": "sandbox allow-forms"}),
        (
            [],
            True,
            {"Permissions-Policy": "tools=(self), devtools=()", "Origin-Agent-Cluster": "?1"},
        ),
        ([], True, {"Content-Security-Policy": "sandbox allow-scripts allow-same-origin"}),
        (
            ["info form-without-tool", "warning not-rewritten"],
            False,
            {"Cache-Control": "no-transform"},
        ),
    ],
)
def test_headers(folder, origin, expected, has_tool, headers):
    serve_pages(origin, {"/": {"body": document(form()), "headers": headers}})
    folder.write("webmcp.toml", RULE)
    report = folder.json("check", origin.url)
    assert (findings(report), bool(report["pages"][0]["tools"])) == (expected, has_tool)


def test_a_policy_that_blocks_the_script_leaves_no_tool(folder, origin):
    policy = {"Content-Security-Policy": "script-src 'none'"}
    serve_pages(origin, {"/": {"body": document(form()), "headers": policy}})
    folder.write("webmcp.toml", SCRIPT + A)
    report = folder.json("check", origin.url)
    assert (findings(report), report["pages"][0]["tools"]) == (["error csp-blocks-script"], [])


def test_an_error_page_fails_the_check(folder, origin):
    serve_pages(origin, {"/": {"body": document(form()), "status": 500}})
    folder.write("webmcp.toml", RULE)
    assert findings(folder.json("check", origin.url)) == ["error bad-status"]


def test_a_rule_for_every_page_is_at_fault_only_if_no_page_has_its_form(folder):
    other = RULE.replace('"tool"', '"other"').replace('"form"', '"#no"')
    folder.write("webmcp.toml", RULE + other)
    report = folder.json("check", folder.write("a.html", form()), folder.write("b.html", "<p>"))
    assert [(f["code"], f["rule"]) for f in report["findings"]] == [("no-match", "other")]
    assert findings(report) == ["info no-forms", "warning no-match"]


@pytest.mark.parametrize(
    "selector",
    [
        "form#Ab",
        "FORM.c",
        '[action$="/X" i]',
        "#no, .c",
        "main > form",
        ":not(.no).c",
        "p+form",
        "#\\41 b",
    ],
)
def test_no_matching_rule_is_passed_over(folder, selector):
    config = RULE.replace('"form"', f"'{selector}'")
    body = "<main><p></p>" + form(tag='id="Ab" class="b c" action="/x"')
    assert len(check(folder, config, body)["pages"][0]["tools"]) == 1


@pytest.mark.parametrize(
    ("body", "options", "status"),
    [
        (form(), ["--strict"], 0),
        (form("<input>"), [], 0),
        (form("<input>"), ["--strict"], 1),
        (form(button=""), [], 1),
    ],
)
def test_exit_status(folder, body, options, status):
    folder.write("webmcp.toml", RULE)
    assert folder.run("check", "-", *options, stdin=body).exit_code == status


def test_text_for_a_person_names_each_tool_and_keeps_page_text_harmless(folder):
    folder.write("webmcp.toml", RULE)
    lines = folder.run(
        "check", "-", stdin=form('<input name="b\x1b[2J" required>')
    ).stdout.splitlines()
    assert lines[1] == r"  tool tool(a?, b\x1b[2J)  attributes"
    assert lines[2].startswith(
        r'  warning [param-undescribed] tool: no label or param describes "b\x1b'
    )
    assert lines[-1].endswith("1 tool(s) on 1 page(s). 0 error(s), 1 warning(s).")
