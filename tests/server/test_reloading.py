import signal
import time

import pytest

from tests.support.servers import Command, replace_file, wait_until
from tests.support.sites import STAMPED, Site, config_for


def described(site, description):
    return config_for(site.origin.url).replace('"d"', f'"{description}"')


def serves(site, description):
    return site.request().body == STAMPED.replace(b'"d"', f'"{description}"'.encode())


def test_a_file_saved_in_place_or_renamed_takes_effect(site):
    file = site.proxy.config_file
    first_half, *second_half = described(site, "e").partition("[[forms]]")
    file.write_text(first_half)
    time.sleep(0.6)  # The writer's pause, after which the file is valid but has no rule.
    with file.open("a") as rest:
        rest.writelines(second_half)
    wait_until(lambda: serves(site, "e"))
    assert "1 rule(s)" in site.logged("config reloaded")
    file.with_suffix(".new").write_text(described(site, "f"))
    file.with_suffix(".new").replace(file)
    wait_until(lambda: serves(site, "f"))


def test_a_swapped_symlink_takes_effect(tmp_path, origin):
    """The layout of a Kubernetes ConfigMap."""

    def publish(version):
        (tmp_path / version).mkdir()
        (tmp_path / version / "webmcp.toml").write_text(described(Site(origin, 0), version))
        (tmp_path / "..next").symlink_to(version)
        (tmp_path / "..next").replace(tmp_path / "..data")

    publish("one")
    (tmp_path / "webmcp.toml").symlink_to("..data/webmcp.toml")
    with Command(tmp_path, "serve") as proxy:
        assert serves(Site(origin, proxy.port), "one")
        publish("two")
        wait_until(lambda: serves(Site(origin, proxy.port), "two"))


def test_sighup_reloads(site):
    site.proxy.process.send_signal(signal.SIGHUP)
    assert site.logged("config reloaded")
    assert serves(site, "d")


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("[[forms]]\nname = ", "webmcp.toml:2"),
        ("", "origin.base_url is required"),
        ("[origin]\nbase_url = 'http://localhost:{port}'", "would loop"),
    ],
)
def test_a_bad_file_leaves_the_old_rules_and_says_why(site, text, reason):
    replace_file(site.proxy.config_file, text.format(port=site.port))
    assert reason in site.logged("reload refused")
    assert serves(site, "d")


def test_rewriting_can_be_switched_off(site):
    site.proxy.reconfigure(described(site, "d") + "[features]\ninject_html = false")
    assert site.request().body == b"<form>"
    assert site.logged("skipped=switched-off")


def test_a_request_keeps_the_rules_it_began_with(site):
    with site.by_hand() as (client, origin):
        site.proxy.reconfigure(described(site, "e"))
        origin.reply(b"<form>")
        assert client.read_body(client.read_head()).body == STAMPED
