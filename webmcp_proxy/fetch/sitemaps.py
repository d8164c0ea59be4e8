"""Reading a sitemap piece by piece, so that one of full size takes little memory."""

import codecs
from collections.abc import Iterator
from typing import NamedTuple, NoReturn
from xml.parsers import expat

from w3lib.encoding import html_to_unicode

from webmcp_proxy.fetch.errors import FetchError, broken_off, too_large
from webmcp_proxy.fetch.xml import repair_xml
from webmcp_proxy.proxy.rewrite import codings

MAX_SITEMAP_BYTES = 50 << 20  # The sitemap protocol sets this limit.
_SNIFFED_BYTES = 1024  # The first bytes show the compression and the charset.
_STEP = 64 << 10
# These bound the memory that hostile XML can take. No real sitemap comes near them.
_MAX_DEPTH, _MAX_NAMES, _MAX_TEXT_BETWEEN_TAGS = 32, 1000, 1 << 20


class Entry(NamedTuple):
    url: str
    lastmod: str
    is_sitemap: bool  # An index lists further sitemaps.


class SitemapReader:
    """Parses a sitemap or a sitemap index as it arrives, plain or gzipped."""

    def __init__(self, content_type: str) -> None:
        self._content_type, self._opening = content_type, b""
        self._unpacker: codings.Decoder | None = None
        self._decoder: codecs.IncrementalDecoder | None = None
        self._size, self._unparsed = 0, ""
        self._open: list[str] = []
        self._fields: dict[str, str] = {}
        self._entries: list[Entry] = []
        self._parser = parser = expat.ParserCreate(namespace_separator=" ")
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler, parser.EntityDeclHandler = self._text, _refuse

    def feed(self, data: bytes, *, is_last: bool = False) -> Iterator[list[Entry]]:
        """Yield the entries that the data completes, in small batches. Raises FetchError."""
        if self._unpacker is None:
            self._opening = data = self._opening + data
            if len(data) < _SNIFFED_BYTES and not is_last:
                return
            is_gzipped = data.startswith(b"\x1f\x8b")
            self._unpacker = codings.Decoder(b"gzip" if is_gzipped else codings.IDENTITY)
        try:
            for piece in self._unpacker.feed(data):
                for start in range(0, len(piece), _STEP):
                    yield self._parse(piece[start : start + _STEP], is_last=False)
        except codings.Undecodable:
            raise broken_off() from None
        if is_last:
            if not self._unpacker.is_complete:
                raise broken_off()
            yield self._parse(b"", is_last=True)

    def _parse(self, data: bytes, *, is_last: bool) -> list[Entry]:
        self._size += len(data)
        if self._size > MAX_SITEMAP_BYTES:
            raise too_large(MAX_SITEMAP_BYTES)
        if self._decoder is None:
            encoding = html_to_unicode(self._content_type, data)[0]
            self._decoder = codecs.getincrementaldecoder(encoding)("replace")
        text = self._unparsed + self._decoder.decode(data, is_last)
        if self._parser.CurrentByteIndex <= 0:
            text = text.lstrip("\ufeff \t\r\n")
        # Cut before a tag, so that no reference is split while the XML is repaired.
        cut = len(text) if is_last else max(text.rfind("<"), 0)
        self._unparsed, self._entries = text[cut:], []
        try:
            self._parser.Parse(repair_xml(text[:cut]), is_last)
        except expat.ExpatError:
            _refuse()
        if len(self._unparsed) > _MAX_TEXT_BETWEEN_TAGS or len(self._parser.intern) > _MAX_NAMES:
            _refuse()
        return self._entries

    def _start(self, name: str, _attributes: object) -> None:
        if not self._open:
            self._namespace = name[: name.rfind(" ") + 1]
            if name.removeprefix(self._namespace) not in ("urlset", "sitemapindex"):
                _refuse()
        # Elements of other namespaces, such as <image:loc>, keep their prefix and do not count.
        self._open.append(name.removeprefix(self._namespace))
        if len(self._open) > _MAX_DEPTH:
            _refuse()

    def _text(self, text: str) -> None:
        if len(self._open) == 3 and (name := self._open[2]) in ("loc", "lastmod"):
            self._fields[name] = (self._fields.get(name, "") + text)[:_STEP]

    def _end(self, _name: str) -> None:
        name = self._open.pop()
        if len(self._open) == 1:
            fields, self._fields = self._fields, {}
            if name in ("url", "sitemap") and (url := fields.get("loc", "").strip()):
                changed = fields.get("lastmod", "").strip()
                self._entries.append(Entry(url, changed, name == "sitemap"))


def _refuse(*_: object) -> NoReturn:
    raise FetchError("unreadable", "the site's answer is not a sitemap")
