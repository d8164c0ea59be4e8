"""Rewriting without a server."""

from webmcp_proxy.browser import script_for
from webmcp_proxy.config import Config
from webmcp_proxy.discovery.links import link_tags
from webmcp_proxy.page import PageContext, PageRewriter, splice
from webmcp_proxy.page.head import HeadTags
from webmcp_proxy.page.parse.bounded import bounded
from webmcp_proxy.page.parse.limits import Unstampable

# By identity, since hashing a config costs more than stamping a page. An entry keeps its config
# alive, so the id cannot be reused.
_recent: dict[int, PageRewriter] = {}


def page_rewriter(config: Config) -> PageRewriter:
    """The rewriter that the server, the middleware and the commands all use for a config."""
    pages = _recent.get(id(config))
    if pages is None:
        script = script_for(config)
        tags = HeadTags(link_tags(config), script.source if script else None)
        pages = PageRewriter(config, tags)
        if len(_recent) >= 16:
            _recent.clear()
        _recent[id(config)] = pages
    return pages


def stamp(
    html: bytes,
    config: Config,
    *,
    path: str | None = None,
    charset: str | None = None,
    method: str = "GET",
    status: int = 200,
) -> bytes:
    """Return the page with the config's insertions, or as it came if it cannot be stamped.

    `path` is the raw request target, query included; left out, the page meets every rule.
    `charset` is the Content-Type header's; without one, the page's own declaration holds.
    """
    if isinstance(html, str):
        raise TypeError("stamp() takes the page as bytes; pass html.encode()")
    page = bytes(html)
    context = PageContext(target=path, charset=charset, method=method.upper(), status=status)
    if len(page) > config.injection.max_page_bytes:
        return page
    try:
        return splice(page, bounded(page_rewriter(config).rewrite, page, context).insertions)
    except Unstampable:
        return page
