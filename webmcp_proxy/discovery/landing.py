"""The page that tells people what agents can do on the site."""

from pathlib import Path

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup, escape

from webmcp_proxy.browser import script_for
from webmcp_proxy.catalogue import executor_tools, listed_forms, mcp_path, mcp_tools
from webmcp_proxy.config import Config
from webmcp_proxy.config.documents import LANDING_PLACEHOLDER
from webmcp_proxy.config.site import Site, url_path

_ITEM = Markup("<li><code>{}</code> - {}</li>")
_LINKED = {
    "manifest": "Manifest",
    "llms_txt": "llms.txt",
    "agents_md": "agents.md",
    "agent_skills": "SKILL.md",
}


def landing_page(config: Config, site: Site) -> str:
    script, mcp = script_for(config), mcp_path(config)
    tools = [(tool.name, tool.description) for tool in executor_tools(config)]
    tools += [(form.name, form.summary) for form in listed_forms(config)]
    fields = {
        "lang": site.locale,
        "site_name": site.name,
        "site_description": site.description,
        "config_hash": config.digest,
        "tool_list": Markup("\n").join(_ITEM.format(*tool) for tool in tools),
        "mcp_url": site.url(mcp) if mcp else "",
        "bootstrap_block": Markup(script.tag if script else ""),
        "widget_block": "",
        "widget_enabled_js": "false",
    }
    if (own := config.webmcp_landing.html) is not None:
        # Not through Jinja, to which a "{#" in the publisher's CSS would open a comment.
        return LANDING_PLACEHOLDER.sub(lambda found: escape(fields[found[1]]), own)
    served = config.served
    links = {label: url_path(served[name]) for name, label in _LINKED.items() if name in served}
    source = Path(__file__).with_name("landing.html").read_text(encoding="utf-8")
    template = Environment(autoescape=True, undefined=StrictUndefined).from_string(source)
    return template.render(fields, links=links, is_read_over_mcp=bool(mcp_tools(config)))
