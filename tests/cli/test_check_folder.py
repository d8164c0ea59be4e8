"""`check -c DIR`, and what keeps `serve -c DIR` from starting."""

import pytest

from tests.support.commands import Folder
from tests.support.folders import save, site_text


@pytest.fixture
def here(tmp_path):
    save(tmp_path, a=site_text("a.test"), b=site_text("*.b.test"))
    return Folder(tmp_path)


def test_every_site_is_checked(here):
    result = here.run("check", "-c", ".", "--strict")
    assert (result.exit_code, result.stdout.count("is valid")) == (0, 2)
    assert here.json("check", "-c", ".")["sites"].keys() == {"a", "b"}


def test_all_bad_files_are_named_and_the_good_ones_still_checked(here):
    save(here.path, c="[origin]\nbase_url = 'http://c'", d="hosts = ['d']", **{"e copy": ""})
    result = here.run("check", "-c", ".")
    assert (result.exit_code, result.stdout.count("is valid")) == (2, 2)
    for problem in (
        "c.toml: hosts is required",
        "d.toml: origin.base_url is",
        "e copy.toml: a site",
    ):
        assert problem in result.stderr


@pytest.mark.parametrize("command", ["check", "serve"])
@pytest.mark.parametrize(
    ("files", "arguments", "message"),
    [
        ({"c": site_text("c", "A.test:443")}, (), 'c.toml:2: hosts[1] = "a.test": a.toml claims'),
        ({"_server": "[server]\nworkers = 2"}, (), "_server.toml:2: server.workers"),
        ({"a": None, "b": None, "_base": ""}, (), "holds no site"),
        ({"a": "x", "b": "y"}, (), "b.toml:1: not valid TOML"),
        ({}, ("--origin", "http://staging"), "each site of a folder has its own origin"),
    ],
)
def test_a_folder_that_cannot_be_served(here, command, files, arguments, message):
    save(here.path, **files)
    result = here.run(command, "-c", ".", *arguments)
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_a_sites_own_server_table_is_a_warning_unless_it_agrees(here):
    limits = "[server]\ndrain_delay = 5"
    save(here.path, a=site_text("a.test", more=limits))
    result = here.run("check", "-c", ".", "--strict")
    assert (result.exit_code, "only in _server.toml: server.drain_delay" in result.stdout) == (
        1,
        True,
    )
    save(here.path, _server=limits)
    assert here.run("check", "-c", ".", "--strict").exit_code == 0


def test_a_path_is_checked_on_every_site_and_a_url_on_its_own(here, origin):
    save(
        here.path, a=site_text("127.0.0.1", origin=origin.url), b=site_text("b", origin=origin.url)
    )
    sites = here.json("check", "-c", ".", "/", f"{origin.url}/only")["sites"]
    assert {name: len(report["pages"]) for name, report in sites.items()} == {"a": 2, "b": 1}
    assert "among its hosts" in here.run("check", "-c", ".", "http://localhost:9/").stderr


def test_another_command_asks_for_one_file(here):
    assert "works on one site" in here.run("preview", "-c", ".", "/").stderr
