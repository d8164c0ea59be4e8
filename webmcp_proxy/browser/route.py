"""Serving the script."""

import gzip
from functools import cached_property

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from webmcp_proxy.browser.script import CURRENT, FORWARDER, BrowserScript
from webmcp_proxy.proxy.rewrite.codings import narrow_offer

_JAVASCRIPT = "application/javascript; charset=utf-8"
_A_YEAR = 31_536_000


class ScriptRoute:
    """Answers under any hash, since pages that name an older one live on in caches."""

    def __init__(self, script: BrowserScript, max_age: int = _A_YEAR) -> None:
        self._script, self._max_age = script, max_age
        self._prefix, _, self._suffix = script.path_of("*").rpartition("*")

    def owns(self, path: str) -> bool:
        return path.startswith(self._prefix) and path.endswith(self._suffix)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        script = self._script
        # During a rollout, another replica may still have the real script under this hash.
        body, cache_control = FORWARDER, "no-cache"
        if scope["path"] == script.path:
            body, cache_control = script.body, f"public, max-age={self._max_age}, immutable"
        elif scope["path"] == script.path_of(CURRENT):
            body = script.body
        headers = {
            "content-type": _JAVASCRIPT,
            "cache-control": cache_control,
            "x-content-type-options": "nosniff",
            "x-robots-tag": "noindex",
            "vary": "Accept-Encoding",
        }
        offer = dict(scope["headers"]).get(b"accept-encoding", b"")
        if body == script.body and b"gzip" in narrow_offer(offer):
            body, headers["content-encoding"] = self._gzipped, "gzip"
        await Response(body, headers=headers)(scope, receive, send)

    @cached_property
    def _gzipped(self) -> bytes:
        return gzip.compress(self._script.body, mtime=0)
