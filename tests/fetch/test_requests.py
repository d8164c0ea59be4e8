"""Failures and redirects, with respx in place of the network."""

import asyncio
import gzip
import socket
import ssl
import tracemalloc

import httpx
import pytest

from tests.support.configs import config_of
from tests.support.servers import run_async
from webmcp_proxy.authoring.fetching import Fetcher
from webmcp_proxy.fetch.connections import Connections
from webmcp_proxy.fetch.errors import FetchError
from webmcp_proxy.fetch.requests import open_url

URL = "https://shop.test/a"


def fetch(url=URL, origin=None, seconds=30, limit=1 << 20, most_redirects=3, **options):
    async def run():
        connections, deadline = Connections(), asyncio.get_running_loop().time() + seconds
        try:
            async with open_url(
                url,
                lambda request, _: connections.send(request, origin, deadline),
                deadline=deadline,
                most_redirects=most_redirects,
                **options,
            ) as reply:
                reply.body = b"".join([piece async for piece in reply.pieces(limit)])
                return reply
        finally:
            await connections.close()

    return run_async(run())


def failure(*arguments, **options):
    with pytest.raises(FetchError) as raised:
        fetch(*arguments, **options)
    return raised.value


def bad_certificate():
    error = ssl.SSLCertVerificationError()
    error.verify_message = "certificate has expired"
    return error


@pytest.mark.parametrize(
    ("error", "cause", "kind", "detail"),
    [
        (
            httpx.ConnectError,
            socket.gaierror(-2, "Name not known"),
            "unreachable",
            "Name not known",
        ),
        (httpx.ConnectError, bad_certificate(), "unreachable", "expired; origin.ca_file"),
        (httpx.ConnectError, ssl.SSLError(1, "wrong version"), "unreachable", "wrong version"),
        (httpx.ConnectTimeout, None, "timeout", "no answer in time"),
        (httpx.ReadError, ConnectionResetError(), "lost", "10.0.0.7"),
    ],
)
def test_only_the_operator_learns_why_a_connection_failed(respx_mock, error, cause, kind, detail):
    async def run():
        async def send(request, _):
            try:
                return await connections.send(request, None, deadline)
            except error as raised:  # respx puts its own cause in place of the socket's.
                raise raised from cause

        connections, deadline = Connections(), asyncio.get_running_loop().time() + 30
        with pytest.raises(FetchError) as raised:
            async with open_url(URL, send, deadline=deadline, most_redirects=1):
                pass
        await connections.close()
        return raised.value

    respx_mock.get(URL).mock(side_effect=error("at 10.0.0.7"))
    failed = run_async(run())
    assert (failed.kind, detail in failed.detail) == (kind, True)
    assert "10.0.0.7" not in str(failed)
    assert respx_mock.calls.call_count == 1


@pytest.mark.parametrize("stalls", ["head", "body"])
def test_one_deadline_holds_for_head_and_body(respx_mock, stalls):
    async def body():
        yield b"a"
        await asyncio.Event().wait()

    async def answer(request):
        if stalls == "head":
            await asyncio.Event().wait()
        return httpx.Response(200, content=body())

    respx_mock.route().mock(side_effect=answer)
    assert failure(seconds=0.05).kind == "timeout"


@pytest.mark.parametrize(
    ("location", "target"),
    [
        ("b?c=1#d", "https://shop.test/b?c=1"),
        ("//other.test", "https://other.test/"),
        ("\\x\\..\\y", "https://shop.test/y"),
        ("HTTPS://SHOP.test:443/é".encode(), "https://shop.test/%C3%A9"),
    ],
)
def test_a_redirect_is_read_as_a_browser_reads_it(respx_mock, location, target):
    respx_mock.get(URL).mock(httpx.Response(302, headers={"location": location}))
    respx_mock.get(target).respond(text="here")
    reply = fetch()
    assert (reply.url, reply.body) == (target, b"here")


@pytest.mark.parametrize(("status", "body"), [(302, b""), (303, b""), (307, b"1"), (308, b"1")])
def test_only_some_redirects_repeat_a_post(respx_mock, status, body):
    respx_mock.post(URL).respond(status, headers={"location": "/b"})
    second = respx_mock.route(path="/b")
    fetch(json_body=b"1")
    request = second.calls.last.request
    assert (request.method, request.content) == ("POST" if body else "GET", body)


@pytest.mark.parametrize(("location", "asked"), [("/a", 4), ("", 1), ("https://[", 1)])
def test_redirects_that_lead_nowhere(respx_mock, location, asked):
    route = respx_mock.get(URL).respond(302, headers={"location": location})
    assert (failure().kind, route.call_count) == ("bad_redirect", asked)
    assert fetch(most_redirects=0).status == 302


def test_a_packed_body_is_refused_before_it_is_inflated(respx_mock):
    packed = gzip.compress(bytes(1 << 20)) * 200
    respx_mock.get(URL).mock(
        httpx.Response(200, headers={"content-encoding": "gzip"}, stream=httpx.ByteStream(packed))
    )
    tracemalloc.start()
    try:
        assert failure().kind == "too_large"
        assert tracemalloc.get_traced_memory()[1] < 20 << 20
    finally:
        tracemalloc.stop()


def test_of_a_repeated_content_type_the_last_counts_for_tools_and_commands(respx_mock):
    types = [("content-type", "text/plain"), ("content-type", "text/html; charset=utf-8")]
    respx_mock.get(URL).mock(httpx.Response(200, headers=types, content=b"<p>"))
    with Fetcher(config_of()) as fetcher:
        assert (fetch().media_type, fetcher.get(URL).skipped) == ("text/html", None)


def test_the_origin_is_dialled_as_the_config_says(respx_mock):
    origin = config_of(
        origin={"base_url": "https://shop.test", "connect_to": "app.test:8443"}
    ).origin
    route = respx_mock.get("https://app.test:8443/a")
    fetch("http://public.test/a", origin)
    request = route.calls.last.request
    assert request.headers["host"] == request.extensions["sni_hostname"] == "shop.test"


def test_a_tls_error_before_the_answer_is_a_lost_connection(respx_mock):
    respx_mock.get(URL).mock(side_effect=ssl.SSLError("bad record mac"))
    assert failure().kind == "lost"


def test_a_tls_error_within_the_answer_breaks_it_off(respx_mock):
    async def body():
        yield b"half"
        raise ssl.SSLError("bad record mac")

    respx_mock.get(URL).mock(side_effect=lambda request: httpx.Response(200, content=body()))
    assert failure().kind == "broken_off"
