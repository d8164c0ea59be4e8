"""One answer of the origin, as its bytes arrive. httptools parses them."""

from io import BytesIO

import httptools

from webmcp_proxy.proxy.failures import Failure
from webmcp_proxy.proxy.headers import Headers, index, last_value

MAX_HEAD_BYTES = 1 << 20  # Four times what Chromium accepts.
_MAX_HEADERS = 1024
_JUNK = b"?"  # Stands for stray bytes, which httptools does not show.


class Answer:
    """`feed` until it is whole. If the connection ends or fails first, call `end`."""

    status = 0  # Until the head has been read.
    is_whole = False
    keeps_alive = False
    past_end = b""  # How the bytes behind it begin. After a 101, all of them.
    _bytes_without_body = 0  # Of heads, or of chunk sizes and trailers.

    def __init__(self, is_head: bool) -> None:
        self.headers: Headers = []
        self.pieces: list[bytes] = []  # Of the body. The reader empties this list.
        self._is_head = is_head
        self.on_body = self.pieces.append
        self._parser = httptools.HttpResponseParser(self)
        # Browsers accept all of these.
        self._parser.set_dangerous_leniencies(
            lenient_headers=True,
            lenient_optional_cr_before_lf=True,
            lenient_spaces_after_chunk_size=True,
        )

    def feed(self, data: bytes) -> None:
        """Raises Failure."""
        pieces = len(self.pieces)
        if self._is_head:
            self._parse_head_alone(data)
        else:
            self._parse(data)
        if self.is_whole:
            return self._let_go()
        is_body = self.status and len(self.pieces) > pieces
        self._bytes_without_body = 0 if is_body else self._bytes_without_body + len(data)
        if self._bytes_without_body > MAX_HEAD_BYTES:
            raise Failure(502, "bad-response", "the origin's headers are too large")

    def end(self, is_orderly: bool) -> None:
        """A body that states no length is whole if the connection ended in order."""
        headers = index(self.headers)
        is_chunked = last_value(headers.get(b"transfer-encoding", b"")).lower() == b"chunked"
        is_framed = is_chunked or b"content-length" in headers
        self.is_whole, self.keeps_alive = is_orderly and bool(self.status) and not is_framed, False
        self._let_go()

    def on_message_begin(self) -> None:
        if self.is_whole:
            self.past_end = _JUNK

    def on_header(self, name: bytes, value: bytes) -> None:
        if not self.status:  # Trailers are dropped.
            self.headers.append((name.lower().rstrip(), value.rstrip(b" \t")))

    def on_headers_complete(self) -> None:
        if self.is_whole:
            self.past_end = b"HTTP/"
            raise httptools.HttpParserError  # Its body must not join this one's.
        status = self._parser.get_status_code()
        if 100 <= status < 200 and status != 101:
            return self.headers.clear()
        if not status or len(self.headers) > _MAX_HEADERS:
            raise httptools.HttpParserError
        self.pieces.clear()  # Of an interim answer.
        self.status, self.keeps_alive = status, status != 101 and self._parser.should_keep_alive()
        self.is_whole = self._is_head

    def on_message_complete(self) -> None:
        self.is_whole = bool(self.status)

    def _parse(self, data: bytes) -> None:
        try:
            self._parser.feed_data(data)
        except httptools.HttpParserUpgrade as upgrade:
            self.is_whole, self.past_end = True, data[upgrade.args[0] :]
        except httptools.HttpParserError:
            if not self.is_whole:
                raise Failure(
                    502, "bad-response", "the origin's answer is not valid HTTP"
                ) from None
            self.past_end = self.past_end or _JUNK

    def _parse_head_alone(self, data: bytes) -> None:
        """httptools cannot be told that the answer to a HEAD has no body."""
        lines = BytesIO(data)
        while not self.is_whole and (line := lines.readline()):
            self._parse(line)
        self.past_end = lines.read()

    def _let_go(self) -> None:
        """The parser points back here, and the body must not wait for the garbage collector."""
        del self._parser
