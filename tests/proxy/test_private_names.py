"""Assigning to or overriding a name that a library has dropped does nothing, so each is checked."""

import pytest
import websockets.http11
from uvicorn.protocols.http import h11_impl, httptools_impl

PROTOCOL, CYCLE = httptools_impl.HttpToolsProtocol, httptools_impl.RequestResponseCycle


@pytest.mark.parametrize(
    ("function", "names"),
    [
        (PROTOCOL.on_headers_complete, "_start_asgi_task _should_upgrade cycle pipeline app"),
        (PROTOCOL.on_response_complete, "_start_asgi_task _unset_keepalive_if_required"),
        (PROTOCOL.on_header, "headers"),
        (PROTOCOL.data_received, "parser handle_websocket_upgrade"),
        (CYCLE.send, "STATUS_LINE transport keep_alive chunked_encoding expected_content_length"),
        (h11_impl.H11Protocol.handle_events, "app cycle"),
        (websockets.http11.parse_line, "MAX_LINE_LENGTH"),
        (websockets.http11.parse_headers, "MAX_NUM_HEADERS"),
    ],
)
def test_the_library_still_uses_what_we_replace(function, names):
    assert set(names.split()) <= set(function.__code__.co_names)
