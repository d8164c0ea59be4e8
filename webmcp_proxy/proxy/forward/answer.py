"""One answer of the origin, as its bytes arrive. httptools parses them."""

import re

import httptools

from webmcp_proxy.proxy.failures import Failure
from webmcp_proxy.proxy.headers import Headers, index, last_value

MAX_HEAD_BYTES = 1 << 20  # Four times what Chromium accepts.
_MAX_HEADERS = 1024
_JUNK = b"?"  # Stands for stray bytes, which httptools does not show.

_HEAD_END = re.compile(rb"\n\r?\n")
_INTERIM = re.compile(rb"HTTP/\d\.\d 1(?!01)\d\d\s")
_BARE_CR = re.compile(rb"\r(?!\n)")
# A line that is no header, with the folded lines that continue it.
_SLOPPY_LINE = re.compile(rb"\n(?![\w!#$%&'*+.^`|~-]++ *+:|[ \t]|\r?\n|\Z).*+(?:\n[ \t].*+)*+")
_FRAMING_NAME = re.compile(rb"\W*(?:content-length|transfer-encoding)(?![\w-])", re.IGNORECASE)


class Answer:
    """`feed` until it is whole. If the connection ends or fails first, call `end`."""

    status = 0  # Stays 0 until the head has been read.
    is_whole = False
    keeps_alive = False
    sets_cookie = False
    past_end = b""  # Not empty if bytes followed the answer. After a 101, it holds all of them.
    _bytes_without_body = 0  # Counts heads, or chunk sizes and trailers.

    def __init__(self, is_head: bool) -> None:
        self.headers: Headers = []
        self.pieces: list[bytes] = []  # The body so far. The reader empties this list.
        self._is_head = is_head
        self._unfinished_head = bytearray()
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
        rest = memoryview(data) if self.status else self._read_head(data)
        if self.is_whole:
            self.past_end = bytes(rest)
        elif rest:
            self._parse(rest)
        if self.is_whole:
            return self._let_go()
        is_body = len(self.pieces) > pieces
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
            raise httptools.HttpParserError  # A second answer must not join this one.

    def on_header(self, name: bytes, value: bytes) -> None:
        if not self.status:  # Trailers are dropped.
            name = name.lower().rstrip()
            self.headers.append((name, value.rstrip(b" \t")))
            if name == b"set-cookie":
                self.sets_cookie = True

    def on_headers_complete(self) -> None:
        status = self._parser.get_status_code()
        if not status or len(self.headers) > _MAX_HEADERS:
            raise httptools.HttpParserError
        self.status, self.keeps_alive = status, status != 101 and self._parser.should_keep_alive()
        self.is_whole = self._is_head  # httptools cannot be told that such an answer has no body.

    def on_message_complete(self) -> None:
        self.is_whole = True

    def _read_head(self, data: bytes) -> memoryview:
        """Parses the head once all of it is here, and gives what follows. Skips interim answers."""
        if unfinished := self._unfinished_head:
            searched = max(len(unfinished) - 2, 0)
            unfinished += data
            if len(unfinished) > 8 and not _HEAD_END.search(unfinished, searched):
                return memoryview(b"")
            data = bytes(unfinished)
            unfinished.clear()
        data, start = data.lstrip(b"\r\n"), 0
        while found := _HEAD_END.search(data, start):
            if not _INTERIM.match(data, start):
                self._parse(_without_sloppy_lines(data[start : found.end()]))
                if not self.status:
                    raise _not_http()
                return memoryview(data)[found.end() :]
            start = found.end()
            while data.startswith((b"\r", b"\n"), start):
                start += 1
        if not b"HTTP/".startswith(data[start : start + 5]):
            raise _not_http()
        unfinished += data[start:]
        return memoryview(b"")

    def _parse(self, data: bytes | memoryview) -> None:
        try:
            self._parser.feed_data(data)
        except httptools.HttpParserUpgrade:
            self.is_whole = True
        except httptools.HttpParserError:
            if not self.is_whole:
                raise _not_http() from None
            self.past_end = _JUNK

    def _let_go(self) -> None:
        """The parser points back here, and the body must not wait for the garbage collector."""
        del self._parser


def _without_sloppy_lines(head: bytes) -> bytes:
    """PHP sends whatever `header()` is given, and browsers pass over what is no header."""
    return _SLOPPY_LINE.sub(_drop_unless_framing, _BARE_CR.sub(b" ", head))


def _drop_unless_framing(line: re.Match[bytes]) -> bytes:
    if _FRAMING_NAME.match(line[0]):
        raise _not_http()  # We cannot know where the origin means the body to end.
    return b""


def _not_http() -> Failure:
    return Failure(502, "bad-response", "the origin's answer is not valid HTTP")
