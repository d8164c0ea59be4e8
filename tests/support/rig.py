"""A running proxy in front of a scripted origin, both of which each test sets up anew."""

import json
from contextlib import contextmanager

import httpx

from tests.support.configs import config_of
from tests.support.servers import asgi_server
from tests.support.wire import ScriptedOrigin
from webmcp_proxy import create_app


def page(body, content_type="text/html", status=200, **headers):
    data = body.encode() if isinstance(body, str) else body
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return lambda request, wire: wire.reply(data, status, named, content_type)


def json_page(data, content_type="application/json", **options):
    return page(json.dumps(data), content_type, **options)


def redirect(location, status=302):
    return page("", status=status, location=location)


def silence(request, wire):
    return not wire.is_closed_by_peer()


def hang_up(request, wire):
    return False


def broken_off(content_type):
    def script(request, wire):
        wire.reply(b"[1", content_type=content_type, length=100)
        return False

    return script


def serve_pages(origin, pages):
    """`pages` maps paths to scripts. The rest is not found."""
    missing = page("Not here", status=404)
    origin.script = lambda request, wire: pages.get(request.target.partition("?")[0], missing)(
        request, wire
    )


class Rig:
    def __init__(self, origin, other, client):
        self.origin, self.other, self.client = origin, other, client
        self.url = str(client.base_url)
        self.app = None

    def start(self, pages=None, **tables):
        """A new app, so that no limit or cache is left from the last test."""
        for server in (self.origin, self.other):
            server.reset()
        self.client.cookies.clear()
        serve_pages(self.origin, pages or {})
        self.app = create_app(self.config(**tables))
        return self

    def config(self, origin=None, **tables):
        return config_of(origin={"base_url": self.origin.url, **(origin or {})}, **tables)

    def call(self, arguments=None, name="t", **options):
        return self.client.post(f"/_webmcp/exec/{name}", json=arguments, **options)

    def data(self, arguments=None, name="t", **options):
        answer = self.call(arguments, name, **options)
        assert (answer.status_code, answer.json()["ok"]) == (200, True), answer.text
        return answer.json()["data"]

    @property
    def targets(self):
        return [request.target for request in self.origin.requests]


def failure(answer):
    """The status, code and `retriable` of an error's envelope."""
    envelope = answer.json()
    assert envelope["ok"] is False
    assert list(envelope["error"]) == ["code", "message", "retriable"]
    assert answer.headers["cache-control"] == "no-store"
    return answer.status_code, envelope["error"]["code"], envelope["error"]["retriable"]


@contextmanager
def running_rig():
    used = set()

    async def current(scope, receive, send):
        if scope["type"] != "lifespan":
            used.add(rig.app)
            return await rig.app(scope, receive, send)
        await receive()
        await send({"type": "lifespan.startup.complete"})
        await receive()
        for app in used:
            await app(scope, nothing, nothing)
        await send({"type": "lifespan.shutdown.complete"})

    async def nothing(message=None):
        pass

    with (
        ScriptedOrigin() as origin,
        ScriptedOrigin() as other,
        asgi_server(current, proxy_headers=False) as url,
        httpx.Client(base_url=url, trust_env=False, timeout=30) as client,
    ):
        rig = Rig(origin, other, client)
        yield rig
