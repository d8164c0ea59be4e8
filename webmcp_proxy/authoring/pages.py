"""A page that a command works on, from a file or from the site."""

import re
from dataclasses import dataclass, field

from webmcp_proxy.config import FormRule
from webmcp_proxy.findings import printable
from webmcp_proxy.page import PageContext, PageRewriter, Rewrite
from webmcp_proxy.proxy.headers import HeaderIndex, media_type

NOT_FOUND_PATH = "/no-such-page/webmcp"  # A crawl asks for it, to see the page for an error.

_SAVE_AGAIN = 'save the page as "HTML only"'
_NOT_HTML = {
    rb"\s*\Z": "is empty",
    rb"%PDF-": "is a PDF, not a web page",
    rb"(From|MIME-Version): |bplist": f"is a web archive; {_SAVE_AGAIN}",
    rb"\{\\rtf|PK\x03\x04": f"is a word processor's file or an archive; {_SAVE_AGAIN}",
    rb"\xff\xfe|\xfe\xff": "is in UTF-16, which the proxy passes through; save it as UTF-8",
    rb"\x1f\x8b": "is compressed with gzip; unpack it, or give curl --compressed",
    rb"[^<]{0,512}\x00|\x89PNG|\xff\xd8\xff": "is not a web page",
}


class Unavailable(Exception):
    """A page could not be had. The message is one line, and says why."""

    def __init__(self, target: str, reason: str) -> None:
        target = re.sub(r"(?<=://)[^/]*@", "", target)
        super().__init__(printable(f"{target}: {reason}"))
        self.target, self.reason = target, reason


@dataclass(frozen=True, slots=True)
class Page:
    name: str  # The file as given, or the URL that answered.
    body: bytes
    context: PageContext
    headers: HeaderIndex = field(default_factory=dict)  # Empty for a file.
    skipped: str | None = None  # Why the proxy would not read such a response.
    is_crawled: bool = False  # Nobody asked for it by name, so it is no failure if it is no page.
    as_served: bytes | None = None  # If `body` is what a browser made of it.
    example: str | None = None  # An earlier page, which a browser has built in this one's place.
    cookie: str = field(default="", repr=False)  # The login with which it was fetched.

    @property
    def is_fetched(self) -> bool:
        return self.context.origin is not None

    @property
    def is_error(self) -> bool:
        """A crawl asks for a missing page on purpose."""
        return self.context.status >= 400 and not self.is_crawled

    def rewritten_by(self, pages: PageRewriter, rules: list[FormRule] | None = None) -> Rewrite:
        if self.skipped:
            return Rewrite(skipped=self.skipped)
        return pages.rewrite(self.body, self.context, rules)

    def require_html(self) -> None:
        if self.skipped == "not-html":
            kind = media_type(self.headers.get(b"content-type", b"")).decode("latin-1")
            raise Unavailable(self.name, f"is {kind or 'of no stated type'}, not a web page")
        for opening, reason in _NOT_HTML.items():
            if re.match(opening, self.body):
                raise Unavailable(self.name, reason)
