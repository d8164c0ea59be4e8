"""The circumstances in which a page is served."""

from typing import NamedTuple


class PageContext(NamedTuple):
    """All that a rewrite depends on, besides the config and the page."""

    target: str | None = None  # The raw path and query. None meets every rule.
    charset: str | None = None  # The Content-Type header names it.
    method: str = "GET"
    status: int = 200
    origin: str | None = None  # The site's public address.
    policies: tuple[str, str] = ("", "")  # Content-Security-Policy: enforced, and report-only.
    is_navigation: bool | None = None  # None where no browser asked, as for a file.
    # A form has led the whole tab here, or it is an error page. No cache hands it to a script.
    is_surely_a_page: bool = False
