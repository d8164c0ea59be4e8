"""The page that tells people what agents can do on the site."""

from pathlib import Path

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup, escape

from webmcp_proxy.browser import script_for
from webmcp_proxy.catalogue import ListedForm, executor_tools, listed_forms, mcp_path, mcp_tools
from webmcp_proxy.config import Config
from webmcp_proxy.config.documents import LANDING_PLACEHOLDER
from webmcp_proxy.config.site import Site, url_path

_ITEM = Markup("<li><code>{}</code> - {}</li>")
_LINK = Markup('<a href="{0}">{0}</a>')
_LINKED = {
    "manifest": "Manifest",
    "llms_txt": "llms.txt",
    "agents_md": "agents.md",
    "agent_skills": "SKILL.md",
}


def landing_page(config: Config, site: Site) -> str:
    script, mcp = script_for(config), mcp_path(config)
    items = [_ITEM.format(tool.name, tool.description) for tool in executor_tools(config)]
    items += [_form_item(form, site) for form in listed_forms(config)]
    fields = {
        "lang": site.locale,
        "site_name": site.name,
        "site_description": site.description,
        "config_hash": config.digest,
        "tool_list": Markup("\n").join(items),
        "mcp_url": site.url(mcp) if mcp else "",
        "bootstrap_block": Markup(script.tag if script else ""),
        "widget_block": "",
        "widget_enabled_js": "false",
    }
    if (own := config.webmcp_landing.html) is not None:
        # Jinja is not used here, since it would read a "{#" in the publisher's CSS as a comment.
        return LANDING_PLACEHOLDER.sub(lambda found: escape(fields[found[1]]), own)
    served = config.served
    links = {label: url_path(served[name]) for name, label in _LINKED.items() if name in served}
    source = Path(__file__).with_name("landing.html").read_text(encoding="utf-8")
    template = Environment(autoescape=True, undefined=StrictUndefined).from_string(source)
    return template.render(fields, links=links, is_read_over_mcp=bool(mcp_tools(config)))


def _form_item(form: ListedForm, site: Site) -> Markup:
    """Links to each page that is no glob. The link is a path, so it also works under `dev`."""
    paths = [page.removeprefix(site.base_url) for page in form.pages]
    if not paths:
        return _ITEM.format(form.name, form.summary)
    places = Markup(", ").join(
        path if "*" in path or path.startswith(("//", "/\\")) else _LINK.format(path)
        for path in paths
    )
    return _ITEM.format(form.name, Markup("{} (on {})").format(form.description, places))
