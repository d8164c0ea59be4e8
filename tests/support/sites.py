"""A scripted origin with a proxy in front of it, and the rule that the proxy's tests share."""

import gzip
import socket
import struct
import zlib
from contextlib import contextmanager
from dataclasses import dataclass

import brotli

from tests.support.servers import Command, wait_until
from tests.support.wire import ScriptedOrigin, Wire
from webmcp_proxy.proxy.rewrite.codings import zstd

RULE = """
[injection]
exclude_paths = ["/excluded/*"]
{injection}
[[forms]]
name = "t"
description = "d"
selector = "form"
mode = "attributes"
"""
STAMPED = b'<form toolname="t" tooldescription="d">'

CODINGS = ("identity", "gzip", "br", "zstd")
COMPRESS = {"identity": bytes, "gzip": gzip.compress, "br": brotli.compress, "zstd": zstd.compress}
DECOMPRESS = {
    "identity": bytes,
    "gzip": gzip.decompress,
    "br": brotli.decompress,
    "zstd": zstd.decompress,
}


def config_for(url, origin="", server="", injection=""):
    tables = f'[origin]\nbase_url = "{url}"\n{origin}\n[server]\n{server}\n'
    return tables + RULE.format(injection=injection)


def coded(coding):
    return {} if coding == "identity" else {"Content-Encoding": coding}


def flushed(parts, coding):
    """One coded stream, flushed after each part as an origin would, with its end in the last."""
    if coding == "gzip":
        stream = zlib.compressobj(wbits=31)
        out = [stream.compress(part) + stream.flush(zlib.Z_SYNC_FLUSH) for part in parts]
        out[-1] += stream.flush()
    elif coding == "br":
        stream = brotli.Compressor(quality=4)
        out = [stream.process(part) + stream.flush() for part in parts]
        out[-1] += stream.finish()
    elif coding == "zstd":
        stream = zstd.ZstdCompressor()
        out = [stream.compress(part, stream.FLUSH_BLOCK) for part in parts]
        out[-1] += stream.flush()
    else:
        out = list(parts)
    return out


def stream_reader(coding):
    """A function from the next coded bytes to what a browser can already read of them."""
    br = brotli.Decompressor()
    return {
        "identity": bytes,
        "gzip": zlib.decompressobj(31).decompress,
        "br": lambda data: br.process(data) + b"".join(iter(lambda: br.process(b""), b"")),
        "zstd": zstd.ZstdDecompressor().decompress,
    }[coding]


def reset(wire):
    """Make the coming close a TCP reset."""
    wire.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))


@dataclass
class Site:
    origin: ScriptedOrigin
    port: int
    proxy: Command | None = None
    _log_start: int = 0

    def reset(self):
        self.origin.reset()
        self._log_start = len(self.proxy.log) if self.proxy else 0
        return self

    def connect(self, source="127.0.0.1"):
        return Wire.to(self.port, source)

    def request(self, *arguments, source="127.0.0.1", **options):
        with self.connect(source) as wire:
            return wire.request(*arguments, **options)

    def send_raw(self, data):
        with self.connect() as wire:
            wire.send(data)
            return wire.read_body(wire.read_head())

    @contextmanager
    def by_hand(self, *arguments, **options):
        """Send a request, and give the client's end and the origin's to the test."""
        script = self.origin.script
        with self.origin.taken_over() as next_wire, self.connect() as client:
            client.send_request(*arguments, **options)
            origin = next_wire()
            self.origin.script = script
            yield client, origin

    @property
    def seen(self):
        """The last request that reached the origin."""
        return self.origin.requests[-1]

    @property
    def log(self):
        return self.proxy.log[self._log_start :]

    def logged(self, text):
        """Wait for a line of the log that holds the text."""
        return wait_until(lambda: [line for line in self.log.splitlines() if text in line])[0]


@contextmanager
def running_site(folder, *arguments, **tables):
    with ScriptedOrigin() as origin:
        (folder / "webmcp.toml").write_text(config_for(origin.url, **tables))
        with Command(folder, "serve", *arguments) as proxy:
            yield Site(origin, proxy.port, proxy)
