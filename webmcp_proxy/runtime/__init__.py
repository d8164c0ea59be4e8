"""The one browser script."""

from webmcp_proxy.runtime.script import BrowserScript, script_for

__all__ = ["BrowserScript", "script_for"]
