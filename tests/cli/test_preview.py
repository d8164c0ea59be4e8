import gzip

import pytest

from tests.support.rules import config_of, rule
from tests.support.servers import free_port
from tests.support.wire import ScriptedOrigin
from webmcp_proxy.authoring.targets import read_target

RULE = """
[[forms]]
name = "contact"
description = "Write to us."
selector = "form#contact"
paths = ["/contact"]
params = [{ name = "email", description = "Reply here." }]
"""
PAGE = b'<p>caf\xe9\r\n<form id="contact">\r\n<input name="email"></form>'
STAMPED = (
    b'<p>caf\xe9\r\n<form toolname="contact" tooldescription="Write to us." id="contact">\r\n'
    b'<input toolparamdescription="Reply here." name="email"></form>'
)


@pytest.fixture(autouse=True)
def files(folder):
    folder.write("webmcp.toml", RULE)
    folder.write("page.html", PAGE)


def test_a_file_comes_out_byte_for_byte_with_its_stamps(folder):
    result = folder.run("preview", "page.html")
    assert (result.exit_code, result.stdout_bytes, result.stderr) == (0, STAMPED, "")


def test_stdin(folder):
    assert folder.run("preview", "-", stdin=PAGE).stdout_bytes == STAMPED


@pytest.mark.parametrize("path", ["/contact", "contact", "/contact/?from=home"])
def test_path_chooses_the_rules(folder, path):
    assert folder.run("preview", "page.html", "--path", path).stdout_bytes == STAMPED


def test_a_page_that_no_rule_covers_is_unchanged_and_says_so(folder):
    result = folder.run("preview", "page.html", "--path", "/about")
    assert (result.exit_code, result.stdout_bytes) == (0, PAGE)
    assert "served as it came" in result.stderr


def test_a_url_is_decoded_and_its_final_path_chooses_the_rules(folder, origin):
    def script(request, wire):
        if request.target == "/old":
            return wire.reply(status=301, headers={"Location": "/contact"})
        wire.reply(gzip.compress(PAGE), headers={"Content-Encoding": "gzip"})

    origin.script = script
    assert folder.run("preview", f"{origin.url}/old").stdout_bytes == STAMPED


def test_a_path_is_a_page_of_the_origin_reached_as_the_proxy_reaches_it(folder, origin):
    table = f'[origin]\nbase_url = "http://site.test"\nconnect_to = "127.0.0.1:{origin.port}"\n'
    folder.write("webmcp.toml", table + RULE)
    origin.answer(PAGE)
    assert folder.run("preview", "/contact?a=1").stdout_bytes == STAMPED
    assert [(r.target, r.get("host")) for r in origin.requests] == [("/contact?a=1", "site.test")]


def test_what_is_no_page_is_not_stamped(folder, origin):
    origin.answer(PAGE, content_type="text/plain")
    result = folder.run("preview", f"{origin.url}/contact")
    assert result.stdout_bytes == PAGE
    assert "not-html" in result.stderr


def test_diff_shows_only_the_changed_tags(folder):
    assert folder.run("preview", "page.html", "--diff").stdout.splitlines() == [
        "@@ line 2 @@",
        '- <form id="contact">',
        '+ <form toolname="contact" tooldescription="Write to us." id="contact">',
        "@@ line 3 @@",
        '- <input name="email">',
        '+ <input toolparamdescription="Reply here." name="email">',
    ]


def test_diff_does_not_let_a_page_steer_the_terminal(folder):
    result = folder.run("preview", "-", "--diff", stdin=b'<form id=contact title="\x1b]0;x\x07">')
    assert r"\x1b]0;x\x07" in result.stdout


def test_findings_go_to_stderr(folder):
    result = folder.run("preview", "-", stdin=b"<form id=other>")
    assert (result.exit_code, result.stdout) == (0, "<form id=other>")
    assert result.stderr.startswith("warning [no-match] contact:")


@pytest.mark.parametrize(
    ("target", "reason"),
    [("missing.html", "cannot be read"), ("http://127.0.0.1:{}/", "cannot connect")],
)
def test_a_page_that_cannot_be_had_gets_one_line(folder, target, reason):
    result = folder.run("preview", target.format(free_port()))
    assert (result.exit_code, result.stdout) == (1, "")
    [line] = result.stderr.splitlines()
    assert reason in line


def test_a_bad_config_is_status_2(folder):
    folder.write("other.toml", "[[forms]]\nname = 1")
    result = folder.run("preview", "page.html", "-c", "other.toml")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "other.toml:2" in result.stderr


def test_connect_to_holds_for_a_localhost_name_too(origin):
    origin.answer(b"<form>")
    with ScriptedOrigin() as other:
        table = {"base_url": f"http://a.localhost:{other.port}", "connect_to": origin.url[7:]}
        assert read_target("/", config_of(rule(), origin=table)).body == b"<form>"


def test_a_path_is_read_from_the_origin_even_if_that_redirects_to_its_public_address(origin):
    def canonical_redirect(request, wire):
        if request.get("host") == "public.test":
            return wire.reply(b"<form id=contact>")
        return wire.reply(status=301, headers={"Location": f"https://public.test{request.target}"})

    origin.script = canonical_redirect
    config = config_of(rule(), origin={"base_url": origin.url})
    page = read_target("/contact?a=1", config)
    assert (page.body, page.name) == (b"<form id=contact>", "https://public.test/contact?a=1")
    assert origin.requests[-1].get("x-forwarded-proto") == "https"
