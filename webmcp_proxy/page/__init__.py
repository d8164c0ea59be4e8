"""Bytes in, insertions and findings out. Nothing here does I/O."""

from webmcp_proxy.page.insertions import Insertion, splice
from webmcp_proxy.page.rewriter import PageRewriter, Rewrite
from webmcp_proxy.page.visit import Visit

__all__ = ["Insertion", "PageRewriter", "Rewrite", "Visit", "splice"]
