from contextlib import suppress
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webmcp_proxy.config.templates import BadValue, UrlTemplate

PATH_PIECES = [
    ".",
    "..",
    "/",
    "\\",
    "%2e",
    "%2F",
    "%252e",
    "%5c",
    "a",
    "?",
    "#",
    "@",
    ";",
    "é",
    "%",
]


@pytest.mark.parametrize(
    ("template", "value", "url"),
    [
        ("/s?q={{ a }}", "a b&c/é#(x)", "/s?q=a%20b%26c%2F%C3%A9%23(x)"),
        ("/p/{{a}}", "x/y z?100%41", "/p/x/y%20z%3F100%2541"),
        ("/p/{{a}}", "v1..2/.hidden", "/p/v1..2/.hidden"),
        ("https://h{{a}}", "/caf%C3%A9/é/100%", "https://h/caf%C3%A9/%C3%A9/100%25"),
        ("{{a}}", "/about", "/about"),
        ("/s?q={{a}}", True, "/s?q=true"),
        ("/s?q={{a}}", 0, "/s?q=0"),
        ("/s?q={{a}}", 10.0, "/s?q=10"),
        ("/s?q={{a}}", 0.00001, "/s?q=0.00001"),
        ("/s?q={{a}}", 1e21, "/s?q=1e%2B21"),
        ("/s?q={{a}}", [1, "b", [False]], "/s?q=1%2Cb%2Cfalse"),
        ("/s?q={{a}}", "../..", "/s?q=..%2F.."),
        ("/s?n={{a|default:10}}", None, "/s?n=10"),
        ("/s?n={{ a | default: x y }}", "", "/s?n=x%20y"),
        ("/s?n={{a|default:}}", None, "/s?n="),
        ("/s?n={{a|default:10}}", False, "/s?n=false"),
        ("/s?a={{a|optional}}", None, "/s"),
        ("/s?a={{a|optional}}&b=1", "", "/s?b=1"),
        ("/s?b=1&a={{a|optional}}&c={{a|optional}}&d", None, "/s?b=1&d"),
        ("/s?a={{a|optional}}", 0, "/s?a=0"),
        ("/s?s={{a|map:true=in, false=out}}", False, "/s?s=out"),
        ("/s?s={{a|map:true=in|optional}}", None, "/s"),
        ("https://{{a|map:en=www,fr=fr}}.h/", "en", "https://www.h/"),
    ],
)
def test_resolves(template, value, url):
    assert UrlTemplate(template).resolve({"a": value}) == url


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("/s?q={{a}}", None),
        ("/s?q={{a}}", ""),
        ("/s?q={{a|map:x=y}}", "z"),
        ("/s?q={{a|map:x=y}}", None),
        *(
            ("/p/{{a}}", v)
            for v in ("..", "a/./b", "a\\..\\b", "%2e%2E/b", "%25252e", "..;x/b", "a\0")
        ),
        ("/p/.{{a}}", "."),
        ("/p/x{{a}}", "/../y"),
        ("{{a}}", "about"),
        ("{{a}}", "//other.example/"),
        ("/{{a}}", "/other.example/"),
        ("{{a}}", "https://other.example/"),
    ],
)
def test_refuses(template, value):
    with pytest.raises(BadValue):
        UrlTemplate(template).resolve({"a": value})


@pytest.mark.parametrize(
    ("template", "is_whole"),
    [
        ("https://h{{a}}", True),
        ("https://h:8{{a}}?x={{b}}", True),
        ("https://h/{{a}}/", True),
        ("{{a}}", True),
        ("https://h/docs/{{a}}", False),
        ("https://h/?p={{a}}", False),
        ("https://h?p={{a}}", False),
        ("https://{{a}}.h/", False),
    ],
)
def test_knows_when_the_caller_gives_the_whole_path(template, is_whole):
    assert UrlTemplate(template).is_whole_path is is_whole


@given(st.text(min_size=1))
def test_a_query_value_arrives_as_given_and_adds_no_parameter(value):
    url = UrlTemplate("https://h/s?q={{a}}&n=1").resolve({"a": value})
    assert parse_qs(urlsplit(url).query) == {"q": [value], "n": ["1"]}


@given(st.lists(st.sampled_from(PATH_PIECES), min_size=1).map("".join))
def test_a_path_value_never_leaves_its_folder(value):
    with suppress(BadValue):
        parts = urlsplit(UrlTemplate("https://h/docs/{{a}}").resolve({"a": value}))
        assert (parts.netloc, parts.query, parts.fragment) == ("h", "", "")
        assert unquote(parts.path) == f"/docs/{value}"
        assert ".." not in unquote(unquote(parts.path)).replace("\\", "/").split("/")
