import pytest

from webmcp_proxy.authoring.pages import Unavailable
from webmcp_proxy.authoring.targets import read_target
from webmcp_proxy.config import parse_config


@pytest.fixture
def file(tmp_path):
    (tmp_path / "my pagé.html").write_text("<form>")
    return tmp_path / "my pagé.html"


@pytest.mark.parametrize(
    ("typed", "target"),
    [
        ("contact", "/contact"),
        ("/contact#form", "/contact"),
        ("https://example.test/contact/?a=1#form", "/contact/?a=1"),
        ("https://example.test", "/"),
        ("example.test/contact", "/contact"),
        ("index.php/contact", "/index.php/contact"),
        (" /über uns ", "/%C3%BCber%20uns"),
    ],
)
def test_the_path_of_a_file_may_be_pasted(file, typed, target):
    assert read_target(str(file), parse_config(""), typed).context.target == target


def test_a_file_url_is_read(file):
    assert read_target(file.as_uri() + "#form", parse_config("")).body == b"<form>"


@pytest.mark.parametrize(
    "typed", ["https:/a.test", "https//a.test", "ftp://a.test", "view-source:https://a.test"]
)
def test_a_mistyped_address_is_not_only_a_missing_file(typed):
    with pytest.raises(Unavailable, match="starts with https://"):
        read_target(typed, parse_config(""))
