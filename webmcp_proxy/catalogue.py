"""The site's tools, forms and executors alike, as everything that lists them sees them."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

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
        """The argument of `registerTool`, without its `execute`."""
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


def mcp_tools(config: Config) -> list[ExecutorTool]:
    return [tool for tool in executor_tools(config) if tool.is_read_only and config.mcp.enabled]


def form_tools(config: Config) -> list[FormRule]:
    """The tools that exist only in a browser, on their pages."""
    return list(config.forms) if config.features.inject_html else []


@dataclass(frozen=True, slots=True)
class ListedForm:
    """A form tool as the documents list it. Rules that differ only in their pages are one."""

    name: str
    description: str
    pages: list[str]  # Addresses in which * stands for anything. Empty: any page.

    @property
    def summary(self) -> str:
        pages = ", ".join(self.pages) or "any page that shows the form"
        return f"{one_line(self.description)} (on {pages})"


def listed_forms(config: Config) -> list[ListedForm]:
    pages: dict[tuple[str, str], list[str]] = {}
    for rule in form_tools(config):
        if addresses := _addresses(rule, config):
            pages.setdefault((rule.name, rule.description), []).extend(addresses)
    return [
        ListedForm(name, description, [] if "*" in each else list(dict.fromkeys(each)))
        for (name, description), each in pages.items()
    ]


def page_of(rule: FormRule, config: Config) -> str:
    """Where an agent should go for a rule's form. Empty if the rule does not say."""
    if rule.page is not None:
        page, is_glob = rule.page, "*" in rule.page
    else:
        glob = next(iter(_open_globs(rule, config)), None)
        if glob is None or (glob == "*" and not rule.query):
            return ""
        page = glob.replace(" ", "%20").replace("#", "%23") + _query_of(rule)
        is_glob = "*" in page or "?" in glob
    return f"pages like {page}" if is_glob else page


def _addresses(rule: FormRule, config: Config) -> list[str]:
    base = config.site.base_url if config.site else ""
    globs = [glob + _query_of(rule) for glob in _open_globs(rule, config)]
    if globs and rule.page:
        globs = [rule.page, *(glob for glob in globs if glob != "*")]
    return [base + glob if glob.startswith("/") else glob for glob in globs]


def _open_globs(rule: FormRule, config: Config) -> list[str]:
    """A rule's paths, without those that are excluded from rewriting."""
    globs = ["*" if glob == "/*" else glob for glob in rule.paths or ["*"]]
    return [glob for glob in globs if glob not in config.injection.excluded]


def _query_of(rule: FormRule) -> str:
    return "?" + urlencode(rule.query, safe="*/") if rule.query else ""


def one_line(text: str) -> str:
    """Joins a text's lines, since a line break would end an entry of a list."""
    return " ".join(text.split())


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
