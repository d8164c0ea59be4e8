"""Bytes in, insertions and findings out. Nothing here touches a network or a file."""

from webmcp_proxy.page.context import PageContext
from webmcp_proxy.page.insertions import Insertion, splice
from webmcp_proxy.page.rewriter import PageRewriter, Rewrite

__all__ = ["Insertion", "PageContext", "PageRewriter", "Rewrite", "splice"]
