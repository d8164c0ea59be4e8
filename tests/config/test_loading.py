import pickle
import subprocess
import sys

import pytest

from tests.support.configs import FORM, SITE, config_of, problems_in, the_problem_in, tool
from webmcp_proxy import ConfigError, load_config
from webmcp_proxy.config import parse_config

CLEAN = """\
[origin]
base_url = "http://127.0.0.1:8000"

[[forms]]
name = "contact"
description = \"\"\"Écrire à l’équipe.
日本語も。\"\"\"
selector = "form#contact"

  [[forms.params]]
  name = "email"
  description = "The address to reply to."
"""
MISTAKES = """\
[origin]
base_url = "127.0.0.1:8000"

[[forms]]
name = "send mail"
description = "Send."
selecter = "form"

[[forms]]
name = "search"
description = "Search."
selector = "form["
autosubmit = "yes"
paths = [
  "/fine",
  "contact",
]

[[forms]]
name = "search"
description = ""
selector = "form"

  [[forms.params]]
  description = "Which control?"

[[tools]]
name = "lookup"
description = "Look up."
executor = { type = "http_json", url_template = "/api?q={{q}}" }
"""


def load(tmp_path, data):
    file = tmp_path / "webmcp.toml"
    file.write_bytes(data)
    return load_config(file)


def test_every_problem_is_reported_at_once_with_file_line_key_and_value(tmp_path):
    with pytest.raises(ConfigError) as raised:
        load(tmp_path, MISTAKES.encode())
    assert str(raised.value).replace(f"{tmp_path}/", "").splitlines() == [
        'webmcp.toml:2: origin.base_url = "127.0.0.1:8000": must start with "http://" or "https://"',
        "webmcp.toml:4: forms[0].selector: is required",
        'webmcp.toml:5: forms[0].name = "send mail": '
        "a tool name is 1 to 128 of the characters A-Z a-z 0-9 _ - and .",
        'webmcp.toml:7: forms[0].selecter = "form": unknown key; did you mean "selector"?',
        'webmcp.toml:12: forms[1].selector = "form[": is not a valid CSS selector',
        'webmcp.toml:13: forms[1].autosubmit = "yes": must be true or false, without quotes',
        'webmcp.toml:16: forms[1].paths[1] = "contact": '
        'a path starts with "/" and has no host, as in "/contact" or "/blog/*"',
        'webmcp.toml:21: forms[2].description = "": must not be empty',
        'webmcp.toml:24: forms[2].params[0]: needs exactly one of "selector" and "name"',
        'webmcp.toml:30: tools[0].executor.url_template = "/api?q={{q}}": '
        '"q" is not declared under input_schema.properties',
    ]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_a_file_saved_on_windows_reads_like_a_clean_one(tmp_path, newline, encoding):
    config = load(tmp_path, CLEAN.replace("\n", newline).encode(encoding))
    assert config.forms[0].description == "Écrire à l’équipe.\n日本語も。"
    assert config.digest == parse_config(CLEAN).digest


def test_lines_are_counted_alike_in_a_windows_file(tmp_path):
    with pytest.raises(ConfigError) as raised:
        load(tmp_path, MISTAKES.replace("\n", "\r\n").encode("utf-8-sig"))
    assert [p.line for p in raised.value.problems] == [p.line for p in problems_in(MISTAKES)]


def test_a_legacy_encoding_is_named_not_guessed(tmp_path):
    with pytest.raises(ConfigError, match=r"toml:6: byte 0xC9 is not UTF-8; save the file as"):
        load(tmp_path, CLEAN.encode("cp1252", "replace"))


@pytest.mark.parametrize("name", ["missing.toml", "."])
def test_a_file_that_cannot_be_read(tmp_path, name):
    with pytest.raises(ConfigError, match="cannot be read: "):
        load_config(tmp_path / name)


def test_a_huge_or_deep_file_is_refused(tmp_path):
    with pytest.raises(ConfigError, match="larger than 4 MiB"):
        load(tmp_path, b"#" * (5 << 20))
    assert "nested" in the_problem_in("a = " + "[" * 5000 + "]" * 5000)


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("name = “contact”", "curly quotes"),
        ('name\u00a0= "contact"', "no-break"),
        (r'selector = "#a\:b"', "backslash"),
        ("autosubmit = True", "lower case"),
        ('selector = "form[action="/x"]"', "double quotes"),
        ("description = 'We'll write back.'", "apostrophe"),
        ("```toml", "code fence"),
        ("name = contact", "text goes in quotes"),
        ("[forms]", "has this already"),
    ],
)
def test_a_syntax_error_names_its_likely_cause(line, hint):
    [problem] = problems_in(f"[[forms]]\n{line}\n# the end\n")
    assert problem.line == 2
    assert hint in problem.message


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[orign]", 'orign: unknown key; did you mean "origin"?'),
        ("[[form]]\nname = 'a'", 'form: unknown key; did you mean "forms"?'),
        ("[injection]\nExclude_Paths = []", 'did you mean "exclude_paths"?'),
        ("[injection]\nexclude-paths = []", 'did you mean "exclude_paths"?'),
        ("base_url = 'http://a'", "it belongs under [origin]"),
        ("autosubmit = true", "it belongs under [[forms]]"),
        ("[features]\nschema_version = 1", "it belongs at the top, before any table"),
        ("[paths]\nzzz = 1", "the keys here are namespace"),
        ("[forms]\nname = 'a'", "double brackets: [[forms]]"),
        ("[[origin]]\nbase_url = 'http://a'", "single brackets: [origin]"),
        ("[injection]\nexclude_paths = '/a'", "must be a list"),
        ("[injection]\nmax_page_bytes = '5'", "must be a whole number"),
        ("[injection]\nmax_page_bytes = 0", "must be greater than 0"),
        ("schema_version = 2", "schema_version = 2: must be 1"),
        ("[server]\ntrusted_proxies = ['nginx']", "must be an IP address or a network"),
        ("[origin]\nbase_url = 'http://a/blog'", 'write "http://a"'),
        ("[origin]\nbase_url = 'http://a:99999'", "must be a host with an optional port"),
        ("[origin]\nbase_url = 'http://a'\nca_file = 'none.pem'", "cannot be read as PEM"),
    ],
)
def test_a_mistake_gets_a_message_that_says_what_to_do(text, message):
    assert message in the_problem_in(text + "\n")


@pytest.mark.parametrize("selector", ["", "form[", "form >", "form:nope", "a,", "[a=“b”]"])
def test_a_bad_selector(selector):
    assert the_problem_in(forms=[FORM | {"selector": selector}]).startswith("forms[0].selector = ")


@pytest.mark.parametrize("name", ["", "a b", "é", "a/b", "a" * 129, "a\n"])
def test_a_name_that_the_browser_would_drop(name):
    assert "a tool name is" in the_problem_in(forms=[FORM | {"name": name}])


def test_forms_and_tools_share_their_names():
    assert "forms[0] has it too" in the_problem_in(forms=[FORM], tools=[tool("contact")])


@pytest.mark.parametrize(
    "text",
    [
        "[origin]\nbase_url = 'http://admin:s3cret@a'",
        "[health]\ntoken = ['s3cret']",
        "[health]\ntokn = 's3cret'",
        "health = 's3cret'",
        "[[health]]\ntoken = 's3cret'",
        "[[helth]]\ntoken = 's3cret'",
        "[server]\nhealth_token = 's3cret'",
        "[health]\ntoken = s3cret",
    ],
)
def test_a_message_shows_no_secret(text):
    assert "s3cret" not in the_problem_in(text + "\n")


def test_the_health_token_is_in_neither_the_digest_nor_a_dump():
    config = config_of(health={"token": "s3cret"})
    assert config.digest == config_of().digest
    assert "s3cret" not in repr(config) + config.model_dump_json()
    assert config.model_dump() != config_of(health={"token": "other"}).model_dump()


def test_a_message_cannot_steer_the_terminal():
    [problem] = problems_in('"\\u001b[2J" = "\\u009b"\n')
    assert str(problem).isprintable()


def test_the_digest_follows_the_rules_but_not_the_plumbing():
    plain = config_of(forms=[FORM])
    assert plain.digest == config_of(forms=[FORM], origin={"base_url": "http://a"}).digest
    assert plain.digest != config_of(forms=[FORM | {"autosubmit": True}]).digest


def test_an_origin_given_apart_takes_the_files_place():
    assert parse_config(CLEAN, origin="HTTP://Other:80/").origin.base_url == "http://other"
    assert parse_config("", origin="http://other").origin.base_url == "http://other"


def test_a_config_and_an_error_can_go_to_a_worker():
    config = config_of(site=SITE, tools=[tool()], health={"token": "s3cret"})
    assert pickle.loads(pickle.dumps(config)).model_dump() == config.model_dump()
    error = ConfigError(problems_in(MISTAKES))
    assert str(pickle.loads(pickle.dumps(error))) == str(error)


def test_reading_a_config_imports_nothing_heavy():
    code = (
        "import sys, webmcp_proxy.catalogue, webmcp_proxy.discovery.links;"
        f"webmcp_proxy.config.parse_config({CLEAN!r}); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"httpx", "jinja2", "starlette", "jsonschema", "mcp", "regress"} & set(modules)


def test_an_inline_table_may_span_lines_and_its_problems_keep_their_line():
    text = (
        "forms = [{\n  name = 'a',\n  description = 'd',\n  # selector = 'x'\n  selector = %s,\n}]"
    )
    assert parse_config(text % "'form'").forms[0].selector == "form"
    assert [problem.line for problem in problems_in(text % "7")] == [5]
    assert [problem.line for problem in problems_in(text % "form")] == [5]


def test_a_copy_keeps_nothing_that_was_worked_out_from_the_old_values():
    config = parse_config("", origin="http://one.example")
    digest, _, _ = config.digest, config.own_origins, config.origin.authority
    origin = config.origin.model_copy(update={"base_url": "http://two.example"})
    forms = parse_config("forms = [{name = 'a', description = 'd', selector = 'form'}]").forms
    copy = config.model_copy(update={"origin": origin, "forms": forms})
    assert (copy.origin.authority, copy.own_origins) == ("two.example", {"http://two.example"})
    assert copy.digest != digest == config.digest
