"""Asking the app inside WebMCPMiddleware, which has no address to dial."""

import logging
from collections.abc import Callable

import httpx
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from webmcp_proxy.fetch.errors import FetchError

log = logging.getLogger("webmcp_proxy")


async def ask_app(
    app: ASGIApp,
    request: httpx.Request,
    address: str,
    inherited: Scope,
    limit: int,
    hold: Callable[[bytes], object],
) -> httpx.Response:
    """Send a request to the app. It is cut off past the limit, as httpx buffers the answer.

    `inherited` joins the app's scope. `hold` is told of each piece, and may raise FetchError.
    """
    size, is_over = 0, False

    async def bounded(scope: Scope, receive: Receive, send: Send) -> None:
        async def counted(message: Message) -> None:
            nonlocal size, is_over
            if is_over:
                raise ConnectionResetError
            hold(body := message.get("body", b""))
            size += len(body)
            if message["type"] == "http.response.body":
                is_over = size > limit or not message.get("more_body")
                message = {**message, "more_body": not is_over}
            await send(message)

        try:
            await app(
                {**scope, **inherited, "state": dict(inherited.get("state", {}))}, receive, counted
            )
        except FetchError:
            raise
        except Exception:
            if size <= limit:
                log.exception("the app failed on a request of ours")
        if not is_over:
            raise httpx.ReadError("the app did not finish its answer")

    del request.headers["accept-encoding"]
    transport = httpx.ASGITransport(bounded, client=(address, 0))
    return await transport.handle_async_request(request)
