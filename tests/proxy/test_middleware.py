"""WebMCPMiddleware around a Starlette app."""

import asyncio
import gzip
from contextlib import asynccontextmanager

import pytest
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, StreamingResponse
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.testclient import TestClient
from websockets.sync.client import connect

from tests.support.servers import asgi_server, run_async
from tests.support.sites import RULE, STAMPED, Site
from webmcp_proxy import WebMCPMiddleware
from webmcp_proxy.config import parse_config

CONFIG = parse_config(RULE.format(injection=""))
FILLER = b"<p>" + b"x" * 100_000


def application(file, middleware=()):
    async def parts(*parts):
        for part in parts:
            if part is None:
                raise RuntimeError("the app fails")
            yield part

    async def endless():
        yield b"<p>early"
        await asyncio.Event().wait()

    async def echo(request):
        return HTMLResponse(await request.body() + request.state.greeting + b"<form>", 422)

    async def talk(socket):
        await socket.accept()
        await socket.send_text("<form>")
        await socket.close()

    @asynccontextmanager
    async def lifespan(app):
        yield {"greeting": b"!"}

    routes = {
        "/": lambda _: HTMLResponse(FILLER + b"<form>"),
        "/json": lambda _: JSONResponse("<form>"),
        "/file": lambda _: FileResponse(file),
        "/stream": lambda _: StreamingResponse(parts(b"<fo", b"rm>"), media_type="text/html"),
        "/broken": lambda _: StreamingResponse(parts(b"<form>", None), media_type="text/html"),
        "/endless": lambda _: StreamingResponse(endless(), media_type="text/html"),
        "/raises": lambda _: 1 / 0,
        "/echo": echo,
    }
    routes = [Route(path, view, methods=["GET", "POST"]) for path, view in routes.items()]
    return Starlette(
        routes=[*routes, WebSocketRoute("/talk", talk)], middleware=middleware, lifespan=lifespan
    )


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("static") / "page.html"
    path.write_bytes(FILLER + b"<form>")
    return path


@pytest.fixture(scope="module", params=["around-gzip", "within-gzip"])
def site(request, file):
    if request.param == "around-gzip":
        app = WebMCPMiddleware(application(file, [Middleware(GZipMiddleware)]), CONFIG)
    else:
        app = application(file, [Middleware(GZipMiddleware), Middleware(WebMCPMiddleware, CONFIG)])
    with asgi_server(app) as url:
        yield Site(None, int(url.rpartition(":")[2]))


@pytest.mark.parametrize("target", ["/", "/file"])
def test_pages_are_stamped_compressed_or_not(site, target):
    assert site.request(target).body == FILLER + STAMPED
    answer = site.request(target, headers={"Accept-Encoding": "gzip"})
    assert gzip.decompress(answer.body) == FILLER + STAMPED


def test_a_file_revalidates_and_gives_no_ranges(site):
    tag = site.request("/file").get("etag")
    assert site.request("/file", "HEAD").get("etag") == tag
    for ranges in ("bytes=0-9", "bytes=0-1,50-60", "bytes=999999-"):
        answer = site.request("/file", headers={"Range": ranges})
        assert (answer.status, answer.body) == (200, FILLER + STAMPED)


def test_the_rest_is_left(site):
    assert site.request("/json").body == b'"<form>"'
    with connect(f"ws://127.0.0.1:{site.port}/talk", proxy=None) as socket:
        assert socket.recv() == "<form>"


def test_bodies_and_lifespan_state_reach_the_app(site):
    answer = site.request("/echo", "POST", body=b"hello")
    assert (answer.status, answer.body) == (422, b"hello!" + STAMPED)


def test_a_streamed_page_is_stamped_and_keeps_its_early_part(site):
    assert site.request("/stream").body == STAMPED
    with site.connect() as client:
        client.send_request("/endless")
        client.read_head()
        assert client.read_chunk() == b"<p>early"


@pytest.mark.parametrize("target", ["/raises", "/broken"])
def test_an_exception_gives_500(site, target):
    assert site.request(target).status == 500


def test_health_is_answered(site):
    assert site.request("/_webmcp/health").status == 200


def test_the_test_client_works_and_sees_exceptions(file):
    with TestClient(WebMCPMiddleware(application(file), CONFIG)) as client:
        assert client.get("/file").content == FILLER + STAMPED
        with pytest.raises(ZeroDivisionError):
            client.get("/raises")


def test_a_server_that_sends_files_itself_still_gets_stamps(file):
    sent = []

    async def send(message):
        sent.append(message.get("body", b""))

    scope = {
        "type": "http",
        "asgi": {"spec_version": "2.4"},
        "method": "GET",
        "path": "/",
        "headers": [],
        "extensions": {"http.response.pathsend": {}},
    }
    run_async(WebMCPMiddleware(FileResponse(file), CONFIG)(scope, None, send))
    assert b"".join(sent) == FILLER + STAMPED


@pytest.mark.parametrize(
    "header", [{"range": "bytes=0-"}, {"if-modified-since": "Fri, 01 Jan 2100 00:00:00 GMT"}]
)
def test_a_page_under_a_mount_can_be_asked_for_again(tmp_path, header):
    (tmp_path / "a.html").write_text("<form>")
    app = Starlette(routes=[Mount("/files", StaticFiles(directory=tmp_path))])
    client = TestClient(WebMCPMiddleware(app, CONFIG), headers={"accept-encoding": "gzip"})
    answer = client.get("/files/a.html", headers=header)
    assert (answer.status_code, answer.content) == (200, STAMPED)
