"""Serving the loader and the script."""

import gzip
from functools import cached_property

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from webmcp_proxy.browser.script import CURRENT, FORWARDER, BrowserScript, spare_loader
from webmcp_proxy.proxy.rewrite.codings import narrow_offer

_JAVASCRIPT = "application/javascript; charset=utf-8"
_A_YEAR = 31_536_000


class ScriptRoute:
    """Answers under any hash, since pages that name an older one live on in caches."""

    def __init__(self, script: BrowserScript, max_age: int = _A_YEAR) -> None:
        self._script, self._max_age = script, max_age
        self._loaders = f"{script.namespace}/loader."
        self._prefixes = (self._loaders, f"{script.namespace}/bootstrap.")

    def owns(self, path: str) -> bool:
        return path.startswith(self._prefixes) and path.endswith(".js")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        script, path = self._script, scope["path"]
        # During a rollout, another replica may still have the real file under an unknown hash.
        is_known = path in (script.path, script.loader_path)
        lasting = f"public, max-age={self._max_age}, immutable"
        headers = {
            "content-type": _JAVASCRIPT,
            "cache-control": lasting if is_known else "no-cache",
            "x-content-type-options": "nosniff",
            "x-robots-tag": "noindex",
            "vary": "Accept-Encoding",
        }
        if path.startswith(self._loaders):
            body = script.loader if is_known else spare_loader()
        elif not is_known and path != f"{script.namespace}/{CURRENT}":
            body = FORWARDER
        elif not script:
            body = b""
        elif b"gzip" in narrow_offer(dict(scope["headers"]).get(b"accept-encoding", b"")):
            body, headers["content-encoding"] = self._gzipped, "gzip"
        else:
            body = script.body
        await Response(body, headers=headers)(scope, receive, send)

    @cached_property
    def _gzipped(self) -> bytes:
        return gzip.compress(self._script.body, mtime=0)
