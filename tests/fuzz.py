"""Coverage-guided fuzzing of the parsers that we wrote. It is no part of the test suite.

    uv run --extra test --with atheris python -m tests.fuzz TARGET -max_total_time=60

TARGET is one of the names at the end of this file.
"""

import gzip
import io
import json
import re
import sys
import tempfile
import zlib
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

import atheris
import tomli

with atheris.instrument_imports(include=["webmcp_proxy"]):
    from webmcp_proxy import stamp
    from webmcp_proxy.authoring.inspector.config_change import ConfigChange, edited
    from webmcp_proxy.authoring.inspector.config_files import NotSaved
    from webmcp_proxy.call_route import CallRoute
    from webmcp_proxy.config import ConfigError, parse_config
    from webmcp_proxy.config.advice import config_findings
    from webmcp_proxy.config.folder import load_folder
    from webmcp_proxy.config.hosts import check_host_pattern, patterns_for
    from webmcp_proxy.config.templates import BadValue, UrlTemplate
    from webmcp_proxy.page import PageContext, csp
    from webmcp_proxy.page.parse.bounded import parse_markup
    from webmcp_proxy.page.parse.limits import Unstampable
    from webmcp_proxy.page.parse.parsing import parse_whole
    from webmcp_proxy.page.stamping import Stamping
    from webmcp_proxy.page.tokens import proven_template, shared_pieces
    from webmcp_proxy.proxy.exchange import SCOPE_KEY, Exchange
    from webmcp_proxy.proxy.failures import Failure
    from webmcp_proxy.proxy.forward.answer import Answer
    from webmcp_proxy.proxy.rewrite import validators
    from webmcp_proxy.proxy.rewrite.gzip_template import GzipTemplate
    from webmcp_proxy.server.log_reading import read_log
    from webmcp_proxy.server.log_summary import summarize
    from webmcp_proxy.stamper import page_rewriter

from tests.support import markup
from tests.support.rules import config_of, rule

CONFIGS = [
    config_of(rule(selector=selector, params=[param]), rule("second"))
    for selector in markup.FORM_SELECTORS
    for param in markup.PARAM_SELECTORS[:4]
]
AUTO_CONFIGS = [
    config_of(rule(selector=selector, params=["input"], mode="auto"))
    for selector in markup.FORM_SELECTORS
]
PAGE = b"<html><form id=a class=b><fieldset><input name=q type=radio></fieldset></form>"
CALLS = config_of(rule(mode="auto"))
FOLDER = tempfile.TemporaryDirectory()

TABLES = "[forms] [forms.params] [forms.results] [tools] tools.executor origin server site health"
KEYS = """name description selector paths query mode preset params results exclude outcome text as
    enum submit timeout status items fields hosts include inherits base_url connect_to host_header
    ca_file type url_template domain origin forms tools injection.script trusted_proxies"""
VALUES = r"""true 1 -1 nan 2027-01-01 [] {} [[]] [{}] [1] "" "a" "/a" ["/a"] ["a"] "#a" "script"
    "draft" "attributes" "success" "wpforms" "wordpress-search" "http://a" "unix:/a" "http_get"
    "a.toml" ["_server.toml"] ["b.toml"] [{name="q"}] [{name=[]}] {a="*"} "\u0000" ["*.é"]"""
TOML_WORDS = [
    *(f"\n[{table}]" for table in TABLES.split()),
    *(f"\n{key}=" for key in KEYS.split()),
    *VALUES.split(),
    '\n[[forms]]\nname="a"\ndescription="a"\nselector="form"',
    '\n[[forms]]\npreset="wordpress-search"',
    '\n[[tools]]\nname="a"\ndescription="a"\nexecutor={type="http_get",url_template="/a"}',
    'hosts=["a"]\norigin.base_url="http://a"',
]


def spelled(data, words):
    """High bytes stand for words, which random bytes would never spell."""
    return "".join(words[byte % len(words)] if byte > 127 else chr(byte) for byte in data)


def pages(data):
    words = [*markup.FORM_PIECES, *markup.OTHER_PIECES, "<form", "</form", "<input", "<script"]
    page = b"<html>" + spelled(data[2:], words).encode()
    config = CONFIGS[sum(data[:1]) % len(CONFIGS)]
    rewriter = page_rewriter(config)
    rewrite = rewriter.rewrite(page, PageContext("/", "utf-8"))
    document = parse_whole(page, "utf-8")
    plain = parse_markup(page, "utf-8")
    assert len(document.tree.css("form")) == len(plain.css("form")), page
    assert rewrite.insertions == Stamping(document, config.forms, {"t", "second"}).insertions, page
    stamped = stamp(page, config, charset="utf-8")
    tree = parse_markup(stamped, "utf-8")
    assert len(tree.css("form[toolname]")) == stamped.count(b" toolname="), page
    assert stamp(stamped, config, charset="utf-8") == stamped, page
    length, early = rewriter.decided(page[: sum(data[1:2])], PageContext("/", "utf-8"))
    assert early == [each for each in rewrite.insertions if each[0] < length], page


def tokens(data):
    """A page with @ for each token, then three lines that fill them."""
    words = [*markup.FORM_PIECES, *markup.OTHER_PIECES, *["@"] * 20, *["\n"] * 10, "<form id=@>"]
    words += ["<form ", "<input ", " class=", " id=", " type=", "form", "script", "--", "toolname"]
    page, *fills = [*spelled(data[1:], words).split("\n"), "a", "x", "b"]
    first, second, third = (page.replace("@", fill).encode() for fill in fills[:3])
    rewriter = page_rewriter(AUTO_CONFIGS[sum(data[:1]) % len(AUTO_CONFIGS)])
    context = PageContext("/", "utf-8")
    with suppress(Unstampable):
        pieces = shared_pieces([first], second)
        template = pieces and proven_template(second, pieces, rewriter, context)
        if fit := template and template.fit(rewriter, third, context):
            rewrite = fit.rewrite
            assert rewrite.insertions == rewriter.rewrite(third, context).insertions, (page, fills)


def templates(data):
    words = ["{{a}}", "{{b|optional}}", "{{a|default:x}}", "{{b|map:k=v}}", "{{", "}}", "/", "?k="]
    words += ["&j=", "..", "%2e", "%2f", "%25", "\\", "#", "\n", "\n"]
    text, a, b, *_ = [*spelled(data, words).split("\n"), "", ""]
    try:
        template = UrlTemplate("https://site.test/" + text)
    except ValueError:
        return
    with suppress(BadValue):
        url = urlsplit(template.resolve({"a": a, "b": b}))
        assert url.netloc == "site.test", (text, a, b)
        if template.caller_steers_the_path:
            assert ".." not in re.split(r"[/\\]", unquote(url.path)), (text, a, b)


def conditions(data):
    words = ['"', "W/", "-wms", "-wmw", "-wmd", "0123abcd", ", ", "9999999999", "*", "+9999"]
    words += ["Thu, 01 Jan 1970 00:00:00 ", "GMT", "31 Feb 2027 ", "99:99:99 "]
    value = re.sub(r"[\x00-\x1f\x7f]", "", spelled(data, words)).encode()
    for name in (b"etag", b"last-modified"):
        if tag := validators.our_tag({name: value}, b"0123abcd"):
            sent = {b"if-none-match": tag}
            assert validators.for_origin([*sent.items()], sent, "GET", b"0123abcd")[1], value
            assert validators.for_origin([*sent.items()], sent, "GET", b"ffffffff") == ([], None)
    sent = dict.fromkeys((b"if-match", b"if-none-match", b"if-range"), value)
    for method in ("GET", "PUT"):
        assert b"if-match" in dict(
            validators.for_origin([*sent.items()], sent, method, b"0123abcd")[0]
        )


def policies(data):
    words = ["script-src ", "default-src ", "sandbox ", "'self' ", "'nonce-", "' ", "; ", ", ", "*"]
    words += ["'strict-dynamic' ", "https:", "//", "site.test", ":443", "/_webmcp/", "[::1]", "\n"]
    header, _, host = spelled(data, words).partition("\n")
    origin = (
        f"https://{host}"
        if re.fullmatch(r"(?:[\w.~-]+|\[[0-9a-f:.]+\])(?::\d{0,5})?", host)
        else None
    )
    parsed = csp.parse_policies(header)
    verdict = csp.judge(parsed, [], csp.Script("/_webmcp/x.js", "sha384-x"), origin)
    assert verdict.nonce is None or re.fullmatch(r"[\w+/=-]+", verdict.nonce, re.ASCII)
    assert not csp.judge(
        [*parsed, {"script-src": []}], [], csp.Script("/x.js", None), origin
    ).is_allowed


def configs(data):
    with suppress(ConfigError):
        config = parse_config(spelled(data, TOML_WORDS))
        config_findings(config)
        assert config.digest and stamp(PAGE, config, path="/a?a=1")


def folders(data):
    texts = [*spelled(data, TOML_WORDS).split("|"), "", ""]
    for name, text in zip(("a", "b", "_server"), texts, strict=False):
        Path(FOLDER.name, f"{name}.toml").write_text(text, "utf-8")
    with suppress(ConfigError):
        fleet = load_folder(Path(FOLDER.name))
        claimed = [host for site in fleet.sites.values() for host in set(site.hosts)]
        assert len(claimed) == len(set(claimed)), texts


def hosts(data):
    words = ["*.", ".", ":", ":80", "[::1]", "xn--", "a" * 60, *"éßİ。²＊／＠\u212a\xad"]
    written = spelled(data, words)
    assert all(pattern.isascii() for pattern in patterns_for(written)), written
    with suppress(ValueError):
        pattern = check_host_pattern(written)
        assert check_host_pattern(pattern) == pattern, written
        if len(pattern) < 250:
            assert pattern in patterns_for(pattern.replace("*", "a.b").upper() + ":80"), written


def selectors(data):
    words = ["form", "#a", ".b", "[name", "=q]", "^=", ":not(", ":has(", ":is(", ":nth-child("]
    words += ["2n+1", " of ", ")", " > ", " ~ ", ", ", "\\", "/*", "*/", "|", " i]", "é", "::"]
    css = json.dumps(spelled(data[1:], words), ensure_ascii=False)
    key = ["selector={}", 'selector="form"\nparams=[{{selector={}}}]'][sum(data[:1]) % 2]
    with suppress(ConfigError):
        config = parse_config('[[forms]]\nname="a"\ndescription="a"\n' + key.format(css))
        assert stamp(PAGE, config)


def logs(data):
    time = "2027-01-01T09:30:00.120Z"
    words = [f"\n{time} INFO call site=", " tool=a outcome=sent", f"\n{time} - GET /a 200 1B 1ms"]
    words += [" stamped=a", " missed=a", " site=", f'\n{{"time":"{time}"', ',"message":"call"']
    words += [f',"{key}":' for key in ("site", "tool", "outcome", "stamped", "missed", "path")]
    words += [',"method":"GET","status":200', '"sent"', '["a"]', "[]", "{}", "}", '{"log":"']
    words += [r'"\ud800"', "null", "\x1f\x8b"]
    log = io.BufferedReader(io.BytesIO(spelled(data, words).encode("latin-1")))
    with suppress(OSError, EOFError, zlib.error):
        json.dumps(summarize(read_log(log)))


def calls(data):
    words = ['{"tool":', ',"outcome":', '"t"', '"sent"', '"drafted"', "}", "[" * 100, "\xff\xfe"]
    body, sent = spelled(data, words).encode("latin-1"), []
    scope = {"type": "http", "method": "POST", "path": "/", "headers": [], "client": ("::1", 1)}
    exchange = scope[SCOPE_KEY] = Exchange(scope, CALLS)

    async def receive():
        return {"type": "http.request", "body": body}

    async def send(message):
        sent.append(message)

    with suppress(StopIteration):
        CallRoute(CALLS)(scope, receive, send).send(None)  # Nothing waits, so it needs no loop.
    assert sent[0]["status"] == (204 if len(body) <= 256 else 413), body
    assert exchange.call is None or exchange.call[0] == "t", body


def answers(data):
    """An origin's answer reads the same, wherever its bytes are split."""
    words = ["HTTP/1.1 200 OK\r\n", "HTTP/1.1 103 Hints\r\n", "\r\n", "\r\n\r\n", "\n", ": ", " "]
    words += ["Content-Length", "Transfer-Encoding: chunked", "X(ms)", "3\r\nabc\r\n", "0", "3"]
    raw = spelled(data[1:], words).encode()

    def read(*parts):
        answer = Answer(is_head=False)
        with suppress(Failure):
            for part in parts:
                if part and not answer.is_whole:
                    answer.feed(part)
            return answer.is_whole and (answer.status, answer.headers, b"".join(answer.pieces))
        return False

    split = sum(data[:1])
    assert read(raw) == read(raw[:split], raw[split:]), (raw, split)


def gzip_templates(data):
    """A page with @ for each token, then a line that fills them."""
    page, token, *_ = [*spelled(data[1:], ["@", "\n", "<form class=a>", "\0" * 9]).split("\n"), ""]
    pieces = page.encode().split(b"@")
    tokens = [token.encode()] * (len(pieces) - 1)
    varies = sum(data[:1])
    lengths = [None if varies & 2**at else len(each) for at, each in enumerate(tokens)]
    filled = token.encode().join(pieces)
    assert gzip.decompress(GzipTemplate(pieces, lengths).encode(filled, tokens)) == filled, data


def edits(data):
    """A save keeps each line that is a comment, or is refused."""
    words = [*TOML_WORDS, "\n# note\n", "\n  ", "\n[[forms.results]]", " # why"]
    text = '[[forms]]\nname="a"\n' + spelled(data, words)
    with suppress(tomli.TOMLDecodeError, NotSaved):
        before = tomli.loads(text)["forms"][0]
        after = before | {"name": "b", "title": 'The "b"', "submit": "#send"}
        changed = edited(text, ConfigChange(before=before, after=after), 0)
        assert tomli.loads(changed)["forms"][0]["name"] == "b", text
        assert changed.count("\n# note\n") >= text.count("\n# note\n") - str(before).count("# note")


if __name__ == "__main__":
    targets = {
        "pages": pages,
        "tokens": tokens,
        "templates": templates,
        "validators": conditions,
        "csp": policies,
        **{each.__name__: each for each in (configs, folders, hosts, selectors, logs, calls)},
        **{each.__name__: each for each in (answers, gzip_templates, edits)},
    }
    atheris.Setup([sys.argv[0], "-max_len=120", *sys.argv[2:]], targets[sys.argv[1]])
    atheris.Fuzz()
