"""The site behind the proxy in the load scenarios."""

import asyncio
import itertools
import zlib
from collections.abc import AsyncIterator
from functools import cache

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket

MEGABYTE = 1 << 20
GIGABYTE = 1 << 30

_ROW = b'<div class="row"><a href="/item">An item</a><p>Some <b>words</b> about it.</p></div>\n'
_FORM = b"<form><input name=q></form>"
_serial = itertools.count()
_writes: list[bytes] = []


def page(size: int, token: int = 0) -> bytes:
    """The form comes last, so that all of the page is parsed."""
    rows = _ROW * (size // len(_ROW))
    return b"<!doctype html><head><title>%d</title></head>%s%s</html>" % (token, rows, _FORM)


@cache
def bomb() -> bytes:
    stream = zlib.compressobj(9, wbits=31, strategy=zlib.Z_RLE)
    return b"".join(stream.compress(b" " * MEGABYTE) for _ in range(1024)) + stream.flush()


async def _paused() -> AsyncIterator[bytes]:
    whole = page(20_000)
    yield whole[:1000]
    await asyncio.sleep(0.05)
    yield whole[1000:]


async def _gigabyte() -> AsyncIterator[bytes]:
    for _ in range(GIGABYTE // MEGABYTE):
        yield b"x" * MEGABYTE


async def _events() -> AsyncIterator[bytes]:
    while True:
        yield b"data: tick\n\n"
        await asyncio.sleep(1)


async def _answer(request: Request) -> Response:
    match request.path_params["name"]:
        case "page":
            return HTMLResponse(page(20_000))
        case "unique":
            body = zlib.compress(page(100_000, next(_serial)), 1, wbits=31)
            return HTMLResponse(body, headers={"content-encoding": "gzip"})
        case "huge":
            return HTMLResponse(page(10 * MEGABYTE, next(_serial)))
        case "paused":
            return StreamingResponse(_paused(), media_type="text/html")
        case "bomb":
            return HTMLResponse(bomb(), headers={"content-encoding": "gzip"})
        case "download":
            return StreamingResponse(_gigabyte(), media_type=request.query_params["type"])
        case "upload":
            return PlainTextResponse(str(sum([len(chunk) async for chunk in request.stream()])))
        case "events":
            return StreamingResponse(_events(), media_type="text/event-stream")
        case "write":
            _writes.append(await request.body())
            return HTMLResponse(page(2000))
        case "repeated-writes":
            return PlainTextResponse(str(len(_writes) - len(set(_writes))))
    return Response(b"a{}" * 700 + b"</html>", media_type="text/css")


async def _echo(socket: WebSocket) -> None:
    await socket.accept()
    async for text in socket.iter_text():
        await socket.send_text(text)


app = Starlette(
    routes=[WebSocketRoute("/echo", _echo), Route("/{name}", _answer, methods=["GET", "POST"])]
)
