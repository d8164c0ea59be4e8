"""A command's TARGET, read into a page."""

import sys
from dataclasses import dataclass, field
from pathlib import Path

from webmcp_proxy.config import Config
from webmcp_proxy.findings import printable
from webmcp_proxy.page import PageRewriter, Rewrite, Visit
from webmcp_proxy.proxy.headers import HeaderIndex


class Unavailable(Exception):
    """A page could not be had. The message is one line, and says why."""

    def __init__(self, target: str, reason: str) -> None:
        super().__init__(printable(f"{target}: {reason}"))


@dataclass(frozen=True, slots=True)
class Page:
    name: str  # The file as given, or the URL that answered.
    body: bytes
    visit: Visit
    headers: HeaderIndex = field(default_factory=dict)  # Empty for a file.
    skipped: str | None = None  # Why the proxy would not read such a response.

    def rewritten_by(self, pages: PageRewriter) -> Rewrite:
        return (
            Rewrite(skipped=self.skipped) if self.skipped else pages.rewrite(self.body, self.visit)
        )


def read_target(target: str, config: Config, path: str | None = None) -> Page:
    """`path` is the request target that a file stands for."""
    visit = Visit(target=path and "/" + path.removeprefix("/"))
    if target == "-":
        return Page(target, sys.stdin.buffer.read(), visit)
    is_url = target.lower().startswith(("http://", "https://"))
    try:
        if not is_url and not (config.origin and target[:1] == "/" and _is_no_file(target)):
            return Page(target, Path(target).read_bytes(), visit)
    except OSError as error:
        raise Unavailable(target, f"cannot be read: {error.strerror}") from None

    from webmcp_proxy.authoring.fetching import fetch_page  # httpx is slow to import.

    return fetch_page(
        target if is_url else config.require_origin().base_url + target, config, visit.target
    )


def _is_no_file(target: str) -> bool:
    return not Path(target).exists() or Path(target).is_dir()
