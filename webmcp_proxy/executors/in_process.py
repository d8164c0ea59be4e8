"""Asking the app inside WebMCPMiddleware, which has no address to dial."""

import logging

import httpx
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from webmcp_proxy.executors.callers import Caller

log = logging.getLogger("webmcp_proxy")


async def ask_app(
    app: ASGIApp, request: httpx.Request, caller: Caller, limit: int
) -> httpx.Response:
    """httpx collects the whole answer, so the app is cut off once that is over the limit."""
    size, is_over = 0, False

    async def bounded(scope: Scope, receive: Receive, send: Send) -> None:
        async def counted(message: Message) -> None:
            nonlocal size, is_over
            if is_over:
                raise ConnectionResetError
            size += len(message.get("body", b""))
            if message["type"] == "http.response.body":
                is_over = size > limit or not message.get("more_body")
                message = {**message, "more_body": not is_over}
            await send(message)

        try:
            await app({**scope, "state": dict(caller.app_state)}, receive, counted)
        except Exception:
            if size <= limit:
                log.exception("the app failed on a request of ours")
        if not is_over:
            raise httpx.ReadError("the app did not finish its answer")

    del request.headers["accept-encoding"]
    transport = httpx.ASGITransport(bounded, client=(caller.address, 0))
    return await transport.handle_async_request(request)
