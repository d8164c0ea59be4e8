"""Bytes in, insertions and findings out. Nothing here does I/O."""

from webmcp_proxy.page.context import PageContext
from webmcp_proxy.page.insertions import Insertion, splice
from webmcp_proxy.page.rewriter import PageRewriter, Rewrite

__all__ = ["Insertion", "PageContext", "PageRewriter", "Rewrite", "splice"]
