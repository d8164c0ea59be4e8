import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.metrics import scrape
from tests.support.servers import free_port, is_listening, wait_until
from tests.support.sites import STAMPED, config_for, running_site
from tests.support.wire import Wire

SECRETS = {"Cookie": "s=secret", "Authorization": "Basic secret", "Referer": "http://a/?secret"}


def test_one_line_per_request_says_what_was_stamped(site):
    site.request("/one")
    pattern = r"\S+Z 127\.0\.0\.1 GET /one 200 \d+B [\d.]+ms stamped=t cache=miss"
    pattern += r" origin_ms=[\d.]+ host=public\.test id=[0-9a-f]{16}"
    assert re.fullmatch(pattern, site.logged("/one"))
    assert site.log.count("/one") == 1


@pytest.mark.parametrize(
    "answer",
    [
        b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nSet-Cookie: secret\r\n\r\n<p>secret",
        b"HTTP/1.1 200 OK\r\nSet-Cookie secret\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nSet-Cookie: secret\r\n",
    ],
)
def test_no_secret_is_logged(site, answer):
    site.origin.script = lambda request, wire: wire.send(answer) or False
    site.request("/private;jsessionid=secret?token=secret", "POST", SECRETS, b"secret")
    assert site.logged("POST /private ")
    assert "secret" not in site.log


def test_a_visitor_cannot_forge_a_line(site):
    site.request("/forged%0A", headers={"X-Forwarded-For": "a\tGET /x\x9b"})
    assert "a\\tGET/x\\x9b GET /forged%0A 200" in site.logged("/forged")


def test_without_the_access_log_a_finding_is_still_logged_once(tmp_path):
    with running_site(tmp_path, "--no-access-log") as site:
        site.origin.answer(b"<p>No form.")
        for page in ("/a", "/b"):
            site.request(page)
    assert "GET" not in site.log
    assert site.log.count("first seen on /a") == 1 == site.log.count("first seen")


def test_a_failure_and_its_request_have_one_id(tmp_path):
    # A repeated failure is not logged, so this needs a proxy that has seen none.
    with running_site(tmp_path) as site:
        site.origin.script = lambda request, wire: wire.send(b"not HTTP\r\n\r\n") or False
        site.request("/failing")
        request_id = site.logged("/failing").rpartition(" ")[2]
        assert "ERROR 502 bad-response" in site.logged(f"({request_id})")


def test_a_front_servers_id_is_logged_and_passed_on(site):
    site.request("/theirs", headers={"X-Request-Id": "front-7"})
    assert site.logged("/theirs").endswith(" id=front-7")
    assert site.seen.get("x-request-id") == "front-7"


def test_neither_host_nor_id_can_add_a_note_to_the_line(site):
    site.request("/notes", headers={"Host": "a stamped=x", "X-Request-Id": "b stamped=x"})
    assert "stamped=x" not in site.logged("/notes")


@contextmanager
def logging_to(stderr, folder, origin):
    (folder / "webmcp.toml").write_text(config_for(origin.url, server="drain_delay = 0"))
    port, metrics_port = free_port(), free_port()
    command = [sys.executable, "-m", "webmcp_proxy", "serve", "--port", str(port)]
    command += ["--metrics-port", str(metrics_port)]
    with subprocess.Popen(command, cwd=folder, stderr=stderr) as process:
        try:
            wait_until(lambda: is_listening(port) and is_listening(metrics_port), 60)
            with Wire.to(port) as wire:
                yield wire, lambda: scrape(metrics_port)["log_lines_dropped_total",]
            process.send_signal(signal.SIGTERM)
            assert process.wait(15) == 0
        finally:
            process.kill()


def test_a_log_that_nobody_reads_stops_neither_requests_nor_the_exit(tmp_path, origin):
    with logging_to(subprocess.PIPE, tmp_path, origin) as (wire, dropped):
        for _ in range(100):
            assert wire.request("/" + "x" * 60_000).body == STAMPED
        wait_until(dropped)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux")
def test_a_full_disk_costs_no_request(tmp_path, origin):
    with Path("/dev/full").open("wb") as full, logging_to(full, tmp_path, origin) as running:
        wire, dropped = running
        for _ in range(20):
            assert wire.request(method="POST", body=b"a=1").body == STAMPED
        wait_until(lambda: dropped() == 21)  # With the line that announced the start.
