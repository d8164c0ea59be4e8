import queue
import threading
from base64 import b64encode
from hashlib import sha1

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect
from websockets.sync.server import serve
from websockets.utils import accept_key

from tests.support.servers import Command, wait_until
from tests.support.sites import config_for


@pytest.fixture(scope="module")
def chat(tmp_path_factory):
    """An echoing origin behind `serve`. `ended` gets each connection as it closes."""
    ended = queue.Queue()

    def echo(socket):
        try:
            while (message := socket.recv()) not in ("close", "vanish"):
                socket.send(message)
            socket.close(4001, "bye") if message == "close" else socket.socket.shutdown(2)
        except ConnectionClosed:
            ended.put(socket)

    def set_cookies(socket, request, response):
        response.headers["Set-Cookie"] = "a=1"
        response.headers["Set-Cookie"] = "b=2"

    def choose(socket, offered):
        return offered[-1] if offered else None

    options = {"process_response": set_cookies, "select_subprotocol": choose, "max_size": None}
    with serve(echo, "127.0.0.1", 0, **options) as origin:
        threading.Thread(target=origin.serve_forever, daemon=True).start()
        folder = tmp_path_factory.mktemp("chat")
        url = f"http://127.0.0.1:{origin.socket.getsockname()[1]}"
        (folder / "webmcp.toml").write_text(config_for(url))
        with Command(folder, "serve") as proxy:
            proxy.ended = ended
            yield proxy
        assert "Traceback" not in proxy.log


def opened(port, target="/", **options):
    return connect(f"ws://127.0.0.1:{port}{target}", proxy=None, max_size=None, **options)


def test_handshake_messages_and_the_clients_close_are_relayed(chat):
    options = {"origin": "https://public.test", "additional_headers": {"Cookie": "s=1"}}
    with opened(chat.port, "/a%2Fb?c=1&c=2", subprotocols=["one", "two"], **options) as socket:
        assert socket.subprotocol == "two"
        assert socket.response.headers.get_all("Set-Cookie") == ["a=1", "b=2"]
        assert len(socket.response.headers.get_all("Date")) == 1
        for message in ("é", b"\xff", "", b"", bytes(3 << 20)):
            socket.send(message)
            assert socket.recv(15) == message
        socket.close(4000, "done")
    seen = chat.ended.get(timeout=15)
    assert (seen.protocol.close_rcvd.code, seen.protocol.close_rcvd.reason) == (4000, "done")
    assert seen.request.path == "/a%2Fb?c=1&c=2"
    headers = seen.request.headers
    assert (headers["Cookie"], headers["Origin"]) == ("s=1", "https://public.test")
    assert (headers["Host"], headers["X-Forwarded-For"]) == (chat.url[7:], "127.0.0.1")


def test_a_client_that_vanishes_closes_the_origins_side(chat):
    with opened(chat.port) as socket:
        socket.socket.shutdown(2)
        assert chat.ended.get(timeout=15)


@pytest.mark.parametrize(("how", "close"), [("close", (4001, "bye")), ("vanish", (1011, ""))])
def test_the_origins_end_closes_the_clients_side(chat, how, close):
    with opened(chat.port) as socket, pytest.raises(ConnectionClosed) as end:
        socket.send(how)
        socket.recv(15)
    assert (end.value.rcvd.code, end.value.rcvd.reason) == close


def test_a_reload_leaves_it_open(chat):
    with opened(chat.port) as socket:
        chat.reconfigure(chat.config_file.read_text().replace('"d"', '"new"'))
        socket.send("still here")
        assert socket.recv(15) == "still here"
        socket.send("close")


HANDSHAKE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": b64encode(bytes(16)).decode(),
}


@pytest.mark.parametrize("status", [200, 302, 401])
def test_a_refusal_is_relayed(site, status):
    site.origin.answer(b"no", status, {"Location": "/in", "Date": "then", "Set-Cookie": "a=1"})
    answer = site.request(headers=HANDSHAKE)
    assert (answer.status, answer.body, answer.get("location")) == (status, b"no", "/in")
    assert (answer.get("content-type"), answer.get("set-cookie")) == ("text/html", "a=1")
    assert len(answer.all("date")) == len(site.origin.requests) == 1


@pytest.mark.parametrize("fault", [{"Sec-WebSocket-Protocol": "x"}, {"Sec-WebSocket-Accept": "x"}])
def test_a_wrong_handshake_gives_502(served, fault):
    def script(request, wire):
        key = request.get("sec-websocket-key").encode() + b"258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
        accept = {"Sec-WebSocket-Accept": b64encode(sha1(key).digest()).decode()}
        upgrade = {"Connection": "Upgrade", "Upgrade": "websocket"}
        wire.send_head("HTTP/1.1 101 Switching", upgrade | accept | fault)
        return False

    served.origin.script = script
    with pytest.raises(InvalidStatus, match="502"), opened(served.port, subprotocols=["one"]):
        pass


def test_a_handshake_may_have_the_head_of_any_request(served):
    served.origin.answer(b"no", 403)
    many = {f"X-{number}": "1" for number in range(200)}
    answer = served.request(headers=HANDSHAKE | many | {"Cookie": "a=\xe9" + "x" * 30_000})
    assert (answer.status, served.seen.get("cookie")) == (403, "a=\xe9" + "x" * 30_000)


def test_a_message_right_behind_the_handshake_is_relayed(served):
    def script(request, wire):
        accept = {"Sec-WebSocket-Accept": accept_key(request.get("sec-websocket-key"))}
        upgrade = {"Connection": "Upgrade", "Upgrade": "websocket"}
        wire.send_head("HTTP/1.1 101 Switching", upgrade | accept, b"\x81\x02hi\x88\x02\x11\x31")
        return False

    served.origin.script = script
    with opened(served.port) as socket, pytest.raises(ConnectionClosed, match="4401"):
        assert socket.recv(15) == "hi"
        socket.recv(15)


def test_an_origin_that_stops_reading_is_given_up(site_with):
    site, is_over = site_with(origin="read_timeout = 1"), threading.Event()

    def script(request, wire):
        accept = {"Sec-WebSocket-Accept": accept_key(request.get("sec-websocket-key"))}
        upgrade = {"Connection": "Upgrade", "Upgrade": "websocket"}
        wire.send_head("HTTP/1.1 101 Switching", upgrade | accept)
        is_over.wait(60)
        return False

    site.origin.script = script
    try:
        with opened(site.port, compression=None) as socket, pytest.raises(ConnectionClosed) as end:
            socket.send(bytes(15 << 20))
            socket.recv(15)
        assert end.value.rcvd.code == 1011
        wait_until(lambda: site.app.shares.connections.used == 0)
    finally:
        is_over.set()
