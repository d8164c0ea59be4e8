"""Starting, and draining."""

import signal
import socket
import subprocess
import sys
from contextlib import ExitStack

import psutil
import pytest

from tests.support.servers import is_listening, wait_until
from tests.support.sites import STAMPED, config_for, running_site
from tests.support.wire import Wire
from webmcp_proxy.server.sockets import CannotListen, listening_on_path


def refused(*arguments):
    command = [sys.executable, "-m", "webmcp_proxy", "serve", *arguments]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60, cwd="/")
    assert result.returncode == 2
    return result.stderr


def test_an_origin_that_is_the_proxy_itself_is_refused():
    assert "would loop" in refused("--origin", "http://localhost:8080", "--port", "8080")


@pytest.mark.parametrize("host", ["127.0.0.1:8000", "/run/proxy.sock"])
def test_a_host_with_a_port_or_a_bare_path_is_told_what_to_write(host):
    assert "--port, or unix:PATH" in refused("--host", host)


def test_a_port_in_use_is_refused_even_among_workers_that_share_theirs(two_workers):
    arguments = (
        "--origin",
        two_workers.origin.url,
        "--port",
        str(two_workers.port),
        "--workers",
        "2",
    )
    assert "choose another --port" in refused(*arguments)


@pytest.mark.parametrize("workers", ["1", "2"])
def test_sigterm_fails_readiness_then_finishes_requests_then_ends_streams(tmp_path, workers):
    limits = "drain_delay = 1.5\ndrain_timeout = 1"
    with ExitStack() as stack:
        site = stack.enter_context(running_site(tmp_path, "--workers", workers, server=limits))
        slow, slow_origin = stack.enter_context(site.by_hand("/slow", "POST", body=b"x"))
        stuck, _ = stack.enter_context(site.by_hand("/stuck"))
        listener, stream = stack.enter_context(site.by_hand("/events"))
        stream.begin_chunks("text/event-stream")
        events = listener.read_head()

        site.proxy.process.send_signal(signal.SIGTERM)
        wait_until(lambda: site.request("/_webmcp/ready").status == 503)
        assert site.request().body == STAMPED
        just_connected = stack.enter_context(site.connect())
        wait_until(lambda: not is_listening(site.port))
        assert just_connected.request(method="POST", body=b"x").body == STAMPED

        slow_origin.reply(b"<form>")
        answer = slow.read_body(slow.read_head())
        assert (answer.body, answer.get("connection")) == (STAMPED, "close")
        assert not listener.read_body(events).is_complete
        assert stuck.read_head().status == 504
        assert site.proxy.process.wait(15) == 0
        assert "Traceback" not in site.proxy.log


def test_workers_do_not_outlive_a_killed_parent(tmp_path):
    with running_site(tmp_path, "--workers", "2", server="drain_delay = 0") as site:
        children = psutil.Process(site.proxy.process.pid).children()
        site.proxy.process.kill()
        wait_until(lambda: not any(map(is_alive, children)), 30)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_unix_socket_takes_the_place_of_a_dead_one_and_is_removed(tmp_path, origin):
    path = tmp_path / "proxy.sock"
    with socket.socket(socket.AF_UNIX) as dead:
        dead.bind(str(path))
    (tmp_path / "webmcp.toml").write_text(config_for(origin.url, server="drain_delay = 0"))
    arguments = ("-c", str(tmp_path / "webmcp.toml"), "--host", f"unix:{path}")
    command = [sys.executable, "-m", "webmcp_proxy", "serve", *arguments, "--workers", "2"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            with Wire(socket.socket(socket.AF_UNIX)) as wire:
                wait_until(lambda: wire.socket.connect_ex(str(path)) == 0, 60)
                front = {"X-Forwarded-For": "203.0.113.7", "X-Forwarded-Proto": "https"}
                assert wire.request(headers=front).body == STAMPED
            assert origin.requests[-1].get("x-forwarded-proto") == "https"
            assert origin.requests[-1].get("x-forwarded-for") == "203.0.113.7"
            assert "Address already in use" in refused(*arguments)
        finally:
            process.terminate()
    assert process.returncode == 0
    assert not path.exists()


def test_a_file_is_never_taken_for_a_dead_socket(tmp_path):
    (tmp_path / "notes").write_text("kept")
    with pytest.raises(CannotListen), listening_on_path(str(tmp_path / "notes")):
        pass
    assert (tmp_path / "notes").read_text() == "kept"
