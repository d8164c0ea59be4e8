"""A site made of a table of pages, behind a running proxy."""

import threading
from contextlib import contextmanager
from urllib.parse import parse_qsl

from tests.support.servers import Command
from tests.support.wire import ScriptedOrigin


def document(body, head=""):
    return (
        '<!doctype html><html><head><meta charset="utf-8"><link rel="icon" href="data:,">'
        f"{head}</head><body>{body}</body></html>"
    )


class Site:
    """`pages` maps a path to HTML, or to a function of the request and the wire."""

    def __init__(self, origin, proxy):
        self.origin, self.proxy, self.url = origin, proxy, proxy.url
        self.reset()

    def reset(self):
        self.pages = {}
        self.headers = {}
        self.released = threading.Event()  # Ends the wait of a page that hangs.
        self.origin.reset()
        self.origin.script = self._answer

    def requests_to(self, path):
        return [each for each in self.origin.requests if each.target.partition("?")[0] == path]

    def posted(self, path):
        return [dict(parse_qsl(each.body.decode())) for each in self.requests_to(path)]

    def hang(self, request, wire):
        self.released.wait(30)
        return False

    def _answer(self, request, wire):
        page = self.pages.get(request.target.partition("?")[0])
        if callable(page):
            return page(request, wire)
        status = 200 if page else 404
        return wire.reply((page or "").encode(), status, self.headers, "text/html; charset=utf-8")


@contextmanager
def proxied_site(folder, rules):
    with ScriptedOrigin() as origin:
        settings = f'[origin]\nbase_url = "{origin.url}"\nread_timeout = 2\n'
        (folder / "webmcp.toml").write_text(settings + rules, encoding="utf-8")
        with Command(folder, "serve") as proxy:
            yield Site(origin, proxy)
