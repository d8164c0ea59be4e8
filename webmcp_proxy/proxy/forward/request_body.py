"""Reading a request's body from the client, as fast as the origin takes it."""

from collections.abc import AsyncIterator

from starlette.types import Receive

from webmcp_proxy.proxy.failures import Failure, client_left
from webmcp_proxy.proxy.forward.timeouts import Timeouts

Body = bytes | AsyncIterator[bytes]


async def read_body(receive: Receive, timeouts: Timeouts, client_timeout: float) -> Body:
    """The request's body: bytes if it came in one piece, or else a stream."""

    async def next_chunk() -> tuple[bytes, bool]:
        timeouts.allow(client_timeout, _client_stalled)
        message = await receive()
        if message["type"] == "http.disconnect":
            raise client_left()
        timeouts.allow(timeouts.origin_timeout, _origin_stalled)
        return message.get("body", b""), message.get("more_body", False)

    async def stream(chunk: bytes, more: bool) -> AsyncIterator[bytes]:
        yield chunk
        while more:
            try:
                chunk, more = await next_chunk()
            except Failure as failure:
                timeouts.fail(failure)
                raise  # The origin must never see a cut upload end as if it were whole.
            yield chunk
        timeouts.await_answer()

    chunk, more = await next_chunk()
    if more:
        return stream(chunk, more)
    timeouts.await_answer()
    return chunk


def _client_stalled() -> Failure:
    return Failure(408, "client-timeout", "the client stopped sending its body")


def _origin_stalled() -> Failure:
    return Failure(504, "write-timeout", "the origin stopped reading the request")
