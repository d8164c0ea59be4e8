"""What all the pages of one site have in common, under one config."""

import logging
import secrets
from collections.abc import Iterable

from webmcp_proxy.findings import Finding, printable
from webmcp_proxy.page import PageRewriter
from webmcp_proxy.proxy.budgets import Shares
from webmcp_proxy.proxy.exchange import loggable_path
from webmcp_proxy.proxy.rewrite.page_cache import PageCache

log = logging.getLogger("webmcp_proxy")


class SitePages:
    def __init__(self, rewriter: PageRewriter, shares: Shares) -> None:
        self.rewriter, self.config, self.shares = rewriter, rewriter.config, shares
        self.digest = self.config.digest.encode()
        self.withdraw_early_tags()
        self.cache = PageCache(rewriter, shares.cached)
        self._logged: set[tuple[str, str | None]] = set()

    def withdraw_early_tags(self) -> None:
        """Stop confirming the ETags of pages that left in parts, as one has lost its stamps.

        Such a tag leaves before the page's fate is known, so it gets a digest of its own. That
        digest is random, because no other worker would learn of the loss.
        """
        self.early_digest = secrets.token_hex(4).encode()

    def log_once(self, findings: Iterable[Finding], target: str) -> None:
        for finding in findings:
            if (finding.code, finding.rule) not in self._logged:
                self._logged.add((finding.code, finding.rule))
                level = logging.INFO if finding.severity == "info" else logging.WARNING
                log.log(level, "%s (first seen on %s)", finding, printable(loggable_path(target)))
