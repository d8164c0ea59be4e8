"""Which saved files go live, and when. The clock is the test's."""

import errno
import logging
import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.folders import save, site_text
from webmcp_proxy.config.folder import load_folder
from webmcp_proxy.server import file_changes, reloading
from webmcp_proxy.server.metrics import Metrics
from webmcp_proxy.server.options import ServerOptions


class Following:
    def __init__(self, folder, **texts):
        self.folder, self.now, self.applied, self.metrics = folder, 0, [], Metrics()
        self.failures = {}
        save(folder, **texts)
        options = ServerOptions(config_file=folder, rest_seconds=1.3)
        self.reloader = reloading.Reloader(
            load_folder(folder), options, self._apply, self.metrics, reports=True
        )
        self.wait(2)

    def _apply(self, fleet):
        self.applied.append({name: config.hosts for name, config in fleet.sites.items()})
        return self.failures

    def wait(self, seconds):
        clock = SimpleNamespace(monotonic=lambda: self.now, time=time.time)
        with patch.object(reloading, "time", clock), patch.object(file_changes, "time", clock):
            for _ in range(round(seconds / 0.2)):
                self.now += 0.2
                self.reloader.poll()
        return self.live

    def save(self, **texts):
        save(self.folder, **texts)
        return self.wait(2)

    @property
    def live(self):
        sites = self.reloader.fleet.sites
        return {name: "".join(r.description for r in c.forms) for name, c in sites.items()}

    def is_valid(self, site):
        return self.metrics.totals().get(("config_valid", site))


@pytest.fixture
def two(tmp_path, caplog):
    caplog.set_level(logging.INFO, "webmcp_proxy")
    return Following(tmp_path, a=site_text("a"), b=site_text("b"))


def test_files_that_did_not_change_are_left_alone(two):
    two.save(a=site_text("a") + "# A note.", _unused="not toml")
    (two.folder / ".#a.toml").symlink_to("an editor's lock")
    two.wait(2)
    assert two.applied == []


def test_a_writer_that_pauses_between_two_writes_is_waited_for(two):
    first, *rest = site_text("a", description="new").partition("[[forms]]")
    (two.folder / "a.toml").write_text(first)
    assert two.wait(1.2)["a"] == "d"
    with (two.folder / "a.toml").open("a") as file:
        file.writelines(rest)
    assert two.wait(1.8)["a"] == "new"
    assert len(two.applied) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells")
def test_a_file_that_is_still_open_for_writing_is_waited_for(two):
    first, *rest = site_text("a", description="new").partition("[[forms]]")
    with (two.folder / "a.toml").open("w") as file:
        print(first, file=file, flush=True)
        assert two.wait(8)["a"] == "d"
        file.writelines(rest)
    assert two.wait(2)["a"] == "new"


def test_a_newly_included_file_is_waited_for_too(two):
    rule = "[[forms]]\nname = '%s'\ndescription = '%s'\nselector = 'form'\n"
    (two.folder / "_more.toml").write_text(rule % ("x", "x"))
    save(two.folder, a=site_text("a", top="include = ['_more.toml']"))
    assert two.wait(0.8)["a"] == "d"
    (two.folder / "_more.toml").write_text(rule % ("x", "x") + rule % ("y", "y"))
    assert two.wait(2)["a"] == "dxy"
    assert len(two.applied) == 1


def test_a_site_survives_an_editor_that_moves_its_file_away_to_save(two):
    (two.folder / "a.toml").rename(two.folder / "a.toml~")
    assert "a" in two.wait(1)
    assert two.save(a=site_text("a", description="new"))["a"] == "new"


def test_a_reload_that_found_no_descriptor_is_tried_again_and_logged_once(two, caplog):
    save(two.folder, a=site_text("a", description="new"))
    with patch.object(Path, "open", side_effect=OSError(errno.EMFILE, "Too many open files")):
        assert two.wait(5)["a"] == "d"
    assert (caplog.text.count("reload refused"), two.is_valid("a")) == (1, 0)
    assert (two.wait(5)["a"], two.is_valid("a")) == ("new", 1)


def test_a_folder_that_cannot_be_listed_keeps_its_sites(two):
    with patch.object(os, "scandir", side_effect=OSError(errno.EMFILE, "Too many open files")):
        assert two.wait(5).keys() == {"a", "b"}


def test_an_emptied_folder_keeps_its_sites_while_their_files_come_back(two, caplog):
    two.save(_server="[server]\ncache_bytes = 1")
    two.save(a=None, b=None, _server=None)
    assert (two.wait(90).keys(), two.is_valid("_server")) == ({"a", "b"}, 0)
    assert caplog.text.count("holds no site") == 1
    two.save(a=site_text("a", description="new"))
    assert (two.wait(50), two.is_valid("_server")) == ({"a": "new", "b": "d"}, 1)
    assert two.reloader.fleet.process.server.cache_bytes == 1
    assert two.wait(15) == {"a": "new"}


def test_the_series_of_a_rule_go_with_it(two):
    def rules():
        return {series[-1] for series in two.metrics.totals() if series[:2] == ("stamps", "a")}

    (old,) = rules()
    two.save(a=site_text("a").replace(f"'{old}'", "'renamed'"))
    two.metrics.add([(("stamps", "a", old), 1)])  # A request that was under way.
    assert rules() == {"renamed"}


def test_a_parent_that_comes_late_or_is_mended_is_noticed(two):
    child = "inherits = '_base.toml'\nhosts = ['a']"
    assert two.save(a=child)["a"] == "d"
    save(two.folder, _base="not toml")
    two.wait(12)
    assert two.save(_base=site_text(description="base")) == {"a": "base", "b": "d"}


def test_a_site_that_cannot_be_built_keeps_its_old_rules(two, caplog):
    two.failures = {"a": MemoryError()}
    changed = {name: site_text(name, description="new") for name in "ab"}
    save(two.folder, **changed)
    assert two.wait(0.4) == {"a": "d", "b": "new"}
    assert "MemoryError" in caplog.text
    two.failures = {}
    assert two.wait(2)["a"] == "new"


def test_a_host_stays_with_its_site_until_that_lets_go(two, caplog):
    assert two.save(b=site_text("b", "A", description="new"))["b"] == "d"
    assert 'b.toml:2: hosts[1] = "a": a.toml claims this host too' in caplog.text
    assert (two.is_valid("a"), two.is_valid("b")) == (1, 0)
    two.applied.clear()
    two.save(a=site_text("c"))
    assert two.applied == [{"a": ("c",), "b": ("b", "a")}]
    assert two.is_valid("b") == 1


def test_renaming_a_file_leaves_no_moment_without_its_host(two):
    (two.folder / "a.toml").rename(two.folder / "c.toml")
    two.wait(3)
    assert two.applied[-1] == {"b": ("b",), "c": ("a",)}
    assert all(("a",) in hosts.values() for hosts in two.applied)
    assert two.is_valid("a") is None


TEXTS = st.one_of(st.none(), st.just("not toml"), st.sets(st.sampled_from("xyz"), min_size=1))


@settings(max_examples=25)
@given(st.lists(st.dictionaries(st.sampled_from("abc"), TEXTS), max_size=5))
def test_no_host_ever_has_two_sites_and_a_sound_folder_goes_live_whole(rounds):
    with TemporaryDirectory() as folder:
        following, saved = Following(Path(folder), a=site_text("x")), {"a": {"x"}}
        for changes in [*rounds, {"a": {"z"}, "b": {"x"}, "c": {"y"}}]:
            changes = {name: new for name, new in changes.items() if new or saved.get(name)}
            saved |= changes
            following.save(
                **{
                    n: site_text(*sorted(t)) if isinstance(t, set) else t
                    for n, t in changes.items()
                }
            )
    for applied in following.applied:
        hosts = [host for each in applied.values() for host in each]
        assert len(hosts) == len(set(hosts))
    live = {name: config.hosts for name, config in following.reloader.fleet.sites.items()}
    assert live == {"a": ("z",), "b": ("x",), "c": ("y",)}
