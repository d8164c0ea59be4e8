"""HTTP by hand, for origins that misbehave and clients that look at every byte."""

import queue
import socket
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass


@dataclass
class Message:
    start_line: str
    headers: list[tuple[str, str]]
    body: bytes = b""
    is_complete: bool = True

    @property
    def status(self):
        return int(self.start_line.split()[1])

    @property
    def method(self):
        return self.start_line.split()[0]

    @property
    def target(self):
        return self.start_line.split(" ")[1]

    def all(self, name):
        return [value for key, value in self.headers if key == name]

    def get(self, name):
        values = self.all(name)
        assert len(values) <= 1, f"{name} is repeated"
        return values[0] if values else None


class Wire:
    """One end of a connection."""

    def __init__(self, sock):
        self.socket = sock
        self._reader = sock.makefile("rb")
        self.requests_read = 0

    @classmethod
    def to(cls, port, source="127.0.0.1"):
        return cls(socket.create_connection(("127.0.0.1", port), 15, (source, 0)))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self._reader.close()
        self.socket.close()

    def send(self, data):
        self.socket.sendall(data)

    def send_head(self, start_line, headers, body=b""):
        pairs = headers.items() if isinstance(headers, dict) else headers
        lines = [start_line, *(f"{name}: {value}" for name, value in pairs), "", ""]
        self.send("\r\n".join(lines).encode("latin-1") + body)

    def send_chunk(self, data):
        self.send(b"%x\r\n%s\r\n" % (len(data), data))

    def reply(self, body=b"", status=200, headers=(), content_type="text/html", length=True):
        pairs = list(headers.items() if isinstance(headers, dict) else headers)
        if content_type:
            pairs.append(("Content-Type", content_type))
        if length:
            pairs.append(("Content-Length", len(body) if length is True else length))
        self.send_head(f"HTTP/1.1 {status} Status", pairs, body)

    def begin_chunks(self, content_type="text/html", headers=None):
        chunked = {"Transfer-Encoding": "chunked", **(headers or {})}
        self.reply(headers=chunked, content_type=content_type, length=False)

    def send_request(self, target="/", method="GET", headers=(), body=None):
        pairs = list(headers.items() if isinstance(headers, dict) else headers)
        if "host" not in {name.lower() for name, _ in pairs}:
            pairs.insert(0, ("Host", "public.test"))
        if body is not None:
            pairs.append(("Content-Length", len(body)))
        self.send_head(f"{method} {target} HTTP/1.1", pairs, body or b"")

    def request(self, target="/", method="GET", headers=(), body=None):
        self.send_request(target, method, headers, body)
        answer = self.read_head()
        has_body = method != "HEAD" and answer.status not in (204, 304)
        return self.read_body(answer) if has_body else answer

    def read_head(self):
        lines = []
        while line := self._reader.readline().rstrip(b"\r\n"):
            lines.append(line.decode("latin-1"))
        if not lines:
            raise EOFError
        pairs = (line.partition(":") for line in lines[1:])
        return Message(lines[0], [(name.lower(), value.strip(" ")) for name, _, value in pairs])

    def read_chunk(self):
        """The next chunk: empty at the body's end, None if the connection closes first."""
        with suppress(ConnectionError):
            if line := self._reader.readline():
                return self._reader.read(int(line, 16) + 2)[:-2]
        return None

    def read_body(self, message):
        if message.get("transfer-encoding"):
            chunks = []
            while chunk := self.read_chunk():
                chunks.append(chunk)
            message.body, message.is_complete = b"".join(chunks), chunk is not None
        else:
            length = int(message.get("content-length") or 0)
            message.body = self._reader.read(length)
            message.is_complete = len(message.body) == length
        return message

    def read_to_end(self):
        """Raises ConnectionResetError if the peer ends with a reset."""
        return self._reader.read()

    def is_closed_by_peer(self):
        """Waits for the peer to close, and passes over whatever it sends before that."""
        self.socket.settimeout(15)
        with suppress(ConnectionError):
            while self._reader.read1(1 << 16):
                pass
        return True


class ScriptedOrigin:
    """Calls `script(request, wire)` for each request. A script that returns False hangs up."""

    def __init__(self, tls=None, path=None):
        """With a `path`, it listens on that Unix socket."""
        self.reset()
        self._tls = tls
        address, family = (
            (str(path), socket.AF_UNIX) if path else (("127.0.0.1", 0), socket.AF_INET)
        )
        self._listener = socket.create_server(address, family=family, backlog=2048)
        self.port = None if path else self._listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        threading.Thread(target=self._accept, daemon=True).start()

    def reset(self):
        self.requests = []
        self.reads_bodies = True
        self.answer(b"<form>")

    def answer(self, *arguments, **options):
        self.script = lambda request, wire: wire.reply(*arguments, **options)

    @contextmanager
    def taken_over(self):
        """Gives a function that waits for the next request, and gives its connection."""
        wires, released = queue.Queue(), threading.Event()

        def hand_over(request, wire):
            wires.put(wire)
            released.wait()
            return False

        earlier, self.script = self.script, hand_over
        try:
            yield lambda: wires.get(timeout=15)
        finally:
            self.script = earlier
            released.set()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                sock, _ = self._listener.accept()
                if self.port:
                    sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=self._serve, args=(sock,), daemon=True).start()

    def _serve(self, sock):
        with suppress(OSError, EOFError):
            if self._tls:
                sock = self._tls.wrap_socket(sock, server_side=True)
            with Wire(sock) as wire:
                while True:
                    request = wire.read_head()
                    wire.requests_read += 1
                    self.requests.append(wire.read_body(request) if self.reads_bodies else request)
                    if self.script(request, wire) is False:
                        return
