import pytest
import tomli_w

from tests.support.configs import FORM, SITE, tool
from webmcp_proxy import ConfigError, load_config


@pytest.fixture
def family(tmp_path):
    def load(parent, child, inherits="base/parent.toml"):
        (tmp_path / "base").mkdir(exist_ok=True)
        (tmp_path / "base/parent.toml").write_text(tomli_w.dumps(parent))
        (tmp_path / "child.toml").write_text(tomli_w.dumps({"inherits": inherits, **child}))
        return load_config(tmp_path / "child.toml")

    return load


def test_a_childs_table_replaces_the_whole_of_its_parents(family):
    config = family(
        {"site": SITE, "features": {"manifest": False}, "forms": [FORM]},
        {"features": {"llms_txt": False}, "forms": [FORM | {"name": "other"}]},
    )
    assert config.site.name == SITE["name"]
    assert (config.features.manifest, config.features.llms_txt) == (True, False)
    assert [rule.name for rule in config.forms] == ["other"]


def test_tools_add_up_with_the_parents_first(family):
    config = family(
        {"tools": [tool("a"), tool("b"), tool("c")]}, {"tools": [tool("d"), tool("a", url="/new")]}
    )
    assert [t.name for t in config.tools] == ["b", "c", "d", "a"]
    assert config.tools[3].executor.url_template == "/new"


def test_a_file_name_starts_beside_the_file_that_holds_it_and_all_are_watched(family, tmp_path):
    (tmp_path / "base").mkdir()
    (tmp_path / "base/page.html").write_text("<h1>{{site_name}}</h1>")
    config = family({"webmcp_landing": {"template": "page.html"}}, {})
    assert config.webmcp_landing.html == "<h1>{{site_name}}</h1>"
    names = ("child.toml", "base/parent.toml", "base/page.html")
    assert config.sources == tuple(tmp_path / name for name in names)


def test_a_problem_is_reported_where_it_was_written(family):
    with pytest.raises(ConfigError) as raised:
        family(
            {"paths": {"namespace": "x"}, "tools": [tool("a"), tool("b", method="PUT")]},
            {"tools": [tool("a", method="HEAD")]},
        )
    seen = []
    for problem in raised.value.problems:
        with open(problem.file) as file:  # noqa: PTH123
            line = file.readlines()[problem.line - 1].strip()
        seen.append((problem.file.rpartition("/")[2], line, problem.message.split()[0]))
    assert seen == [
        ("parent.toml", 'namespace = "x"', "paths.namespace"),
        ("parent.toml", 'method = "PUT"', "tools[1].executor.method"),
        ("child.toml", 'method = "HEAD"', "tools[0].executor.method"),
    ]


@pytest.mark.parametrize(
    ("parent", "inherits", "message"),
    [
        ({}, "gone.toml", "cannot be read"),
        ({}, "child.toml", "only one level"),
        ({"inherits": "x.toml"}, "base/parent.toml", "only one level"),
        ({}, 5, "must be text"),
        ({}, "", "must not be empty"),
        ({}, "a\tb", "cannot be read"),
        ({}, "a\0b", "control character"),
    ],
)
def test_a_bad_parent(family, parent, inherits, message):
    with pytest.raises(ConfigError, match=f"child.toml:1: inherits = .*{message}"):
        family(parent, {}, inherits)
