"""The files that a config's pages load, each only when it is needed.

Every visitor gets the loader. With WebMCP, that fetches the script, which holds the settings and
all the code, so that an open tab never needs a file from a replica of another release.
"""

import base64
import hashlib
import json
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from webmcp_proxy.browser.settings import settings_for
from webmcp_proxy.config import Config
from webmcp_proxy.config.site import url_path
from webmcp_proxy.page import csp
from webmcp_proxy.page.head import script_tag

LOADER_EDITION = "v2-"  # Tells our loaders' names from those in pages that 0.2 stamped.
CURRENT = "bootstrap.current.js"
# Served under every hash of the script but the current one, and listed in its integrity, so
# a page cached before a change or an upgrade still runs. These bytes must never change.
FORWARDER = b'import "./bootstrap.current.js";\n'


@dataclass(frozen=True)
class BrowserScript:
    settings: str  # It is JSON, or empty for a config that needs no script.
    namespace: str
    has_integrity: bool
    runs_tools: bool

    def __bool__(self) -> bool:
        return bool(self.settings)

    @property
    def body(self) -> bytes:
        # Parsed as JSON, a key such as __proto__ stays a key.
        quoted = self.settings.replace("\\", "\\\\").replace("'", "\\'")
        return f"const SETTINGS=JSON.parse('{quoted}');{_built('main')}".encode()

    @cached_property
    def path(self) -> str:
        return f"{self.namespace}/bootstrap.{_version(self.body)}.js"

    @cached_property
    def loader(self) -> bytes:
        integrity = [_integrity(self.body, FORWARDER)] if self.has_integrity else []
        return _loader_of(self.path.rpartition("/")[2], *integrity)

    @cached_property
    def loader_path(self) -> str:
        return f"{self.namespace}/loader.{LOADER_EDITION}{_version(self.loader)}.js"

    @cached_property
    def source(self) -> csp.Script:
        spares = (spare_loader(), of_release_0_2("loader"))  # A replica of 0.2 serves the second.
        return csp.Script(
            url_path(self.loader_path),
            _integrity(self.loader, *spares) if self.has_integrity else None,
            loads=(url_path(self.path),),
            requests=url_path(f"{self.namespace}/exec/") if self.runs_tools else None,
        )

    @property
    def tag(self) -> str:
        return script_tag(self.source).decode()


def script_for(config: Config) -> BrowserScript:
    """False for a config that needs none."""
    settings = settings_for(config)
    is_needed = settings["rules"] or settings["tools"]
    return BrowserScript(
        json.dumps(settings, separators=(",", ":")) if is_needed else "",
        config.paths.namespace,
        config.features.subresource_integrity,
        runs_tools=bool(config.tools),
    )


def loaders_in(page: bytes, config: Config) -> int:
    """How often the page names a loader, of any version."""
    return page.count(f"{config.paths.namespace}/loader.".encode())


def spare_loader() -> bytes:
    """Served under every hash of the loader but the current one, as FORWARDER is for the script."""
    return _loader_of(CURRENT)


@cache
def of_release_0_2(name: str) -> bytes:
    """A built file of 0.2, for the pages and scripts of that release that caches still hold."""
    return (Path(__file__).parent / "release_0_2" / f"{name}.js").read_bytes()


def _loader_of(*file_and_integrity: str) -> bytes:
    return _built("loader").replace("MAIN", json.dumps(file_and_integrity)).encode()


@cache
def _built(name: str) -> str:
    return (Path(__file__).parent / "built" / f"{name}.js").read_text(encoding="utf-8")


def _version(body: bytes) -> str:
    return hashlib.sha256(body).hexdigest()[:16]


def _integrity(*bodies: bytes) -> str:
    digests = (base64.b64encode(hashlib.sha384(body).digest()).decode() for body in bodies)
    return " ".join(f"sha384-{digest}" for digest in digests)
