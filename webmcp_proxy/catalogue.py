"""The site's tools, forms and executors alike, as everything that lists them sees them."""

from dataclasses import dataclass
from typing import Any

from webmcp_proxy.config import Config, FormRule
from webmcp_proxy.config.site import url_path
from webmcp_proxy.config.tools import SitemapFilter, Tool


@dataclass(frozen=True, slots=True)
class ExecutorTool:
    """One of the [[tools]], which any caller can POST to."""

    name: str
    title: str | None
    description: str
    input_schema: dict[str, Any]
    annotations: dict[str, bool]
    exec_path: str

    @property
    def is_read_only(self) -> bool:
        return self.annotations["readOnlyHint"]

    def registration(self) -> dict[str, Any]:
        """What `registerTool` takes, but for `execute`."""
        return {
            "name": self.name,
            **({"title": self.title} if self.title else {}),
            "description": self.description,
            "inputSchema": self.input_schema,
            "annotations": self.annotations,
        }


def executor_tools(config: Config) -> list[ExecutorTool]:
    return [
        ExecutorTool(
            tool.name,
            tool.title,
            tool.description,
            tool.input_schema.as_json(),
            _annotations(tool),
            url_path(exec_prefix(config) + tool.name),
        )
        for tool in config.tools
    ]


def form_tools(config: Config) -> list[FormRule]:
    """The tools that exist only in a browser, on their pages."""
    return list(config.forms) if config.features.inject_html else []


def pages_of(rule: FormRule, config: Config) -> list[str]:
    """Where a form tool is, as addresses in which * stands for anything. Empty: on any page."""
    base = config.site.base_url if config.site else ""
    if {"*", "/*"} & set(rule.paths):
        return []
    return [base + glob if glob.startswith("/") else glob for glob in rule.paths]


def one_line(text: str) -> str:
    """A name or description for a list, which a line break would end."""
    return " ".join(text.split())


def form_summary(rule: FormRule, config: Config) -> str:
    pages = ", ".join(pages_of(rule, config)) or "any page that shows the form"
    return f"{one_line(rule.description)} (on {pages})"


def exec_prefix(config: Config) -> str:
    return f"{config.paths.namespace}/exec/"


def mcp_path(config: Config) -> str | None:
    return f"{config.paths.namespace}/mcp" if config.mcp.enabled else None


def _annotations(tool: Tool) -> dict[str, bool]:
    untrusted = tool.annotations.untrusted_content_hint
    consequential = tool.annotations.consequential_hint
    if untrusted is None:
        untrusted = not isinstance(tool.executor, SitemapFilter)
    if consequential is None:
        consequential = tool.method == "POST"
    return {
        "readOnlyHint": not tool.writes,
        "untrustedContentHint": untrusted,
        "consequentialHint": consequential,
    }
