"""The request path: from the client to the origin, and its answer back."""

import time

from starlette.types import Receive, Scope, Send

from webmcp_proxy.config import Config
from webmcp_proxy.proxy.budgets import Share
from webmcp_proxy.proxy.exchange import Exchange, exchange_of
from webmcp_proxy.proxy.failures import CLIENT_LEFT, Failure, client_left, send_error_page
from webmcp_proxy.proxy.forward.connection import OriginConnection
from webmcp_proxy.proxy.forward.dialing import Dialer
from webmcp_proxy.proxy.forward.header_policy import (
    check_request,
    framing,
    headers_for_client,
    headers_for_origin,
)
from webmcp_proxy.proxy.forward.pool import OriginPool
from webmcp_proxy.proxy.forward.request_body import Body, read_body
from webmcp_proxy.proxy.forward.timeouts import Timeouts
from webmcp_proxy.proxy.forward.websocket import handshake, relay_websocket
from webmcp_proxy.proxy.headers import Headers, index, may_have_body, media_type

_LARGE_CHUNK = 128 << 10


async def relay(
    config: Config, dialer: Dialer, pool: OriginPool, scope: Scope, receive: Receive, send: Send
) -> None:
    exchange, origin, is_websocket = exchange_of(scope), dialer.origin, scope["type"] != "http"
    connection, has_started = None, False
    pool.shares.requests.add(1)
    try:
        check_request(exchange, scope.get("http_version"))
        _check_room(pool.shares.requests, origin.max_connections, config.server.max_connections)
        with Timeouts(receive, pool.ticker, origin.read_timeout) as timeouts:
            headers = headers_for_origin(scope["headers"], exchange, origin)
            body: Body = b""
            if is_websocket:
                headers = handshake(headers, scope)
                timeouts.allow(origin.read_timeout)
            elif may_have_body(scope.get("http_version"), exchange.headers):
                body = await read_body(receive, timeouts, config.server.client_timeout)
            else:
                timeouts.await_answer()
            headers += framing(exchange, body)

            asked_at = time.perf_counter()
            connection = await pool.ask(dialer, scope, exchange, headers, body)
            exchange.origin_seconds = time.perf_counter() - asked_at

            answer, status = connection.answer, connection.answer.status
            answered = headers_for_client(status, answer.headers, exchange, origin)
            if is_websocket:
                return await relay_websocket(connection, headers, answered, timeouts, receive, send)
            if status < 200:
                raise Failure(502, "bad-response", f"the origin answered {status} unasked")

            is_events = not answer.is_whole and _is_event_stream(answered)
            silence = origin.stream_timeout if is_events else origin.read_timeout
            has_started = True
            timeouts.allow_any_wait()  # The server notices if the client stalls.
            await send({"type": "http.response.start", "status": status, "headers": answered})
            last_chunk = await _relay_until_last(connection, silence, exchange, timeouts, send)
        pool.release(connection)
        connection = None
        if last_chunk is not None:
            await send({"type": "http.response.body", "body": last_chunk, "more_body": False})
    except Failure as failure:
        await _report(failure, exchange, send, is_websocket, has_started)
    except OSError:  # How some servers say, in `send`, that the client has gone.
        exchange.failure = client_left()
    finally:
        pool.shares.requests.add(-1)
        if connection is not None:
            pool.release(connection)


async def _relay_until_last(
    connection: OriginConnection, silence: float, exchange: Exchange, timeouts: Timeouts, send: Send
) -> bytes | None:
    """Gives the last chunk unsent, so that the connection is free while the client reads it."""
    while not exchange.unwanted:
        timeouts.allow(silence)
        chunk = await connection.read_body()
        if connection.answer.is_whole:
            return chunk
        timeouts.allow_any_wait()
        await send({"type": "http.response.body", "body": chunk, "more_body": True})
        if len(chunk) > _LARGE_CHUNK:
            del chunk
            # The server takes this once the client has caught up. Till then, read no more.
            await send({"type": "http.response.body", "body": b"", "more_body": True})
    return None


def _check_room(requests: Share, site_limit: int, process_limit: int) -> None:
    if requests.used > site_limit:
        raise Failure(503, "pool-full", "origin.max_connections requests are in flight")
    if not requests.has_room(-1, process_limit):
        raise Failure(503, "pool-full", "this site has its share of server.max_connections")


def _is_event_stream(headers: Headers) -> bool:
    return media_type(index(headers).get(b"content-type", b"")) == b"text/event-stream"


async def _report(
    failure: Failure, exchange: Exchange, send: Send, is_websocket: bool, has_started: bool
) -> None:
    exchange.failure = failure
    # The exchange outlives the request's frames, and must not form a cycle with them.
    failure.__traceback__ = failure.__context__ = None
    # Once the head has left, returning without the body's end aborts the connection.
    if not has_started and failure.status != CLIENT_LEFT:
        await send_error_page(send, failure.status, "websocket.http" if is_websocket else "http")
