"""The one browser script."""

from webmcp_proxy.browser.script import BrowserScript, script_for

__all__ = ["BrowserScript", "script_for"]
