"""Serving the loader and the script."""

import gzip
import re
from functools import lru_cache

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from webmcp_proxy.browser.script import (
    CURRENT,
    FORWARDER,
    LOADER_EDITION,
    BrowserScript,
    of_release_0_2,
    spare_loader,
)
from webmcp_proxy.proxy.rewrite.codings import narrow_offer

_JAVASCRIPT = "application/javascript; charset=utf-8"
_A_YEAR = 31_536_000
# The script of 0.2 fetches this file at its first call, and caches keep that script for a year.
_CALLS_OF_0_2 = "calls.c924878d4f34fb34"


class ScriptRoute:
    """Answers under any hash, since pages that name an older one live on in caches."""

    def __init__(self, script: BrowserScript, max_age: int = _A_YEAR) -> None:
        self._script, self._max_age = script, max_age
        namespace = re.escape(script.namespace)
        stems = f"loader|bootstrap|{re.escape(_CALLS_OF_0_2)}"
        self._paths = re.compile(rf"{namespace}/(?:{stems})\.[\w-]+\.js", re.ASCII)

    def owns(self, path: str) -> bool:
        return bool(self._paths.fullmatch(path))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        body, is_final = self._file(scope["path"])
        lasting = f"public, max-age={self._max_age}, immutable"
        headers = {
            "content-type": _JAVASCRIPT,
            "cache-control": lasting if is_final else "no-cache",
            "x-content-type-options": "nosniff",
            "x-robots-tag": "noindex",
            "vary": "Accept-Encoding",
        }
        offer = dict(scope["headers"]).get(b"accept-encoding", b"")
        if len(body) > 1000 and b"gzip" in narrow_offer(offer):
            body, headers["content-encoding"] = _gzipped(body), "gzip"
        await Response(body, headers=headers)(scope, receive, send)

    def _file(self, path: str) -> tuple[bytes, bool]:
        """The file's bytes, and whether they are the same for ever."""
        script = self._script
        stem, version, _ = path.rpartition("/")[2].rsplit(".", 2)
        if path == script.loader_path:
            return script.loader, True
        if path == script.path or path.endswith(CURRENT):
            return script.body if script else b"", path == script.path
        if stem == _CALLS_OF_0_2:
            its_script = f"./bootstrap.{version}.js".encode()
            return of_release_0_2("calls").replace(b"./main.js", its_script), True
        # During a rollout, another replica may still have the real file under an unknown hash.
        if stem == "bootstrap":
            return FORWARDER, False
        is_ours = version.startswith(LOADER_EDITION)
        return spare_loader() if is_ours else of_release_0_2("loader"), False


@lru_cache(maxsize=64)
def _gzipped(body: bytes) -> bytes:
    return gzip.compress(body, mtime=0)
