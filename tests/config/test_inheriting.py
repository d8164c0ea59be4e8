import pytest
import tomli_w

from tests.support.configs import FORM, SITE, tool
from webmcp_proxy import ConfigError, load_config
from webmcp_proxy.config.advice import config_findings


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
        ({}, "child.toml", "goes in a circle"),
        ({}, "base/../child.toml", "goes in a circle"),
        ({}, 5, "must be text"),
        ({}, "", "must not be empty"),
        ({}, "a\tb", "cannot be read"),
        ({}, "a\0b", "control character"),
    ],
)
def test_a_bad_parent(family, parent, inherits, message):
    with pytest.raises(ConfigError, match=f"child.toml:1: inherits = .*{message}"):
        family(parent, {}, inherits)


@pytest.fixture
def files(tmp_path):
    """Writes each NAME.toml, and loads the first."""

    def load(origin=None, /, **contents):
        for name, tables in contents.items():
            (tmp_path / f"{name}.toml").write_text(tomli_w.dumps(tables))
        return load_config(tmp_path / f"{next(iter(contents))}.toml", origin=origin)

    return load


def rules(*names):
    return [FORM | {"name": name} for name in names]


def told(config):
    return [(finding.code, finding.severity) for finding in config_findings(config)]


def test_inherits_chains_and_the_nearest_file_wins(files):
    config = files(
        a={"inherits": "b.toml", "tools": [tool("x", url="/a")]},
        b={"inherits": "c.toml", "paths": {"namespace": "/b"}},
        c={"paths": {"namespace": "/c"}, "forms": rules("f"), "tools": [tool("x"), tool("y")]},
    )
    assert (config.paths.namespace, config.forms[0].name) == ("/b", "f")
    assert [(t.name, t.executor.url_template) for t in config.tools] == [("y", "/api"), ("x", "/a")]
    assert [file.stem for file in config.sources] == ["a", "b", "c"]
    assert told(config) == []


def test_a_long_circle_is_spelled_out(files):
    circle = "a.toml inherits b.toml inherits c.toml inherits b.toml"
    with pytest.raises(ConfigError, match=f"c.toml:1: .*{circle}"):
        files(a={"inherits": "b.toml"}, b={"inherits": "c.toml"}, c={"inherits": "b.toml"})


def test_included_rules_follow_a_files_own_and_come_once(files):
    config = files(
        a={"inherits": "p.toml", "include": ["b.toml", "c.toml"], "forms": rules("a")},
        p={"include": ["d.toml"]},
        b={"include": ["c.toml", "a.toml"], "forms": rules("b")},
        c={"forms": rules("c"), "tools": [tool("t")]},
        d={"forms": rules("d")},
    )
    assert [rule.name for rule in (*config.forms, *config.tools)] == [*"abcdt"]
    assert {file.stem for file in config.sources} == {*"apbcd"}
    assert told(config) == []


@pytest.mark.parametrize(
    ("own", "severity"),
    [(rules("a", "kept"), "warning"), (rules("kept", "lost"), "info"), ([], "info")],
)
def test_replacing_a_parents_forms_is_a_finding(files, own, severity):
    config = files(a={"inherits": "b.toml", "forms": own}, b={"forms": rules("kept", "lost")})
    assert told(config) == [("inherited-forms-replaced", severity)]
    assert severity == "info" or "gone: lost;" in config.file_findings[0].message


def test_including_the_parent_keeps_its_forms_as_the_finding_advises(files):
    config = files(
        a={"inherits": "b.toml", "include": ["b.toml"], "forms": rules("a")},
        b={"site": SITE, "forms": rules("b"), "tools": [tool("t")]},
    )
    assert [rule.name for rule in (*config.forms, *config.tools)] == ["a", "b", "t"]
    assert told(config) == []


def test_what_an_included_file_has_beside_rules_is_not_dropped_silently(files):
    config = files(a={"include": ["b.toml"]}, b={"injection": {"exclude_paths": ["/x"]}})
    assert told(config) == [("include-leaves-out", "warning")]


@pytest.mark.parametrize(
    ("include", "other", "message"),
    [
        ("b.toml", {}, "a.toml:1: include = .*must be a list"),
        (["gone.toml"], {}, r"a.toml:2: include\[0\] = .*cannot be read"),
        (["b.toml"], {"forms": FORM}, r"b.toml:1: forms: .*double brackets"),
        (["b.toml"], {"forms": rules("a b")}, r"b.toml:\d: forms\[0\].name"),
        (["b.toml"], {"forms": rules("a")}, r"b.toml:\d: forms\[0\].name = .a.: "),
    ],
)
def test_a_bad_include(files, include, other, message):
    with pytest.raises(ConfigError, match=message):
        files(a={"include": include, "forms": rules("a")}, b=other)


@pytest.mark.parametrize(
    ("origin", "dialled"),
    [("https://staging.example", "staging.example"), ("http://www.example", "203.0.113.1")],
)
def test_another_origin_is_not_sought_at_the_address_of_the_files_own(files, origin, dialled):
    table = {"base_url": "https://www.example", "connect_to": "203.0.113.1"}
    assert files(origin, a={"origin": table}).origin.dial_url.endswith(f"//{dialled}")
