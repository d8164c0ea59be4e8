"""Over real sockets."""

import asyncio

import httpx

from tests.support.configs import config_of
from tests.support.servers import run_async
from webmcp_proxy.fetch import connections


def test_a_unix_origin_is_reached_and_an_idle_connection_is_closed(tmp_path_factory):
    path = tmp_path_factory.mktemp("s") / "s"
    origin = config_of(origin={"base_url": "http://shop.test", "connect_to": f"unix:{path}"}).origin

    async def run():
        closed = asyncio.Event()

        async def answer(reader, writer):
            head = await reader.readuntil(b"\r\n\r\n")
            writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(head), head))
            await reader.read()
            writer.close()
            closed.set()

        async with await asyncio.start_unix_server(answer, path):
            deadline = asyncio.get_running_loop().time() + 0.5 - connections._IDLE_SECONDS
            request = httpx.Request("GET", "http://shop.test/a")
            response = await connections.Connections().send(request, origin, deadline)
            assert b"host: shop.test" in (await response.aread()).lower()
            await asyncio.wait_for(closed.wait(), 30)

    run_async(run())
