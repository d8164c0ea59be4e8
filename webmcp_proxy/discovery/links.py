"""Links to the documents, as a header and as tags."""

from html import escape

from webmcp_proxy.config import Config

_MARKDOWN = {"type": "text/markdown"}
# Each document's relation, further attributes and title.
_LINKS: dict[str, tuple[str, dict[str, str], str]] = {
    "manifest": ("webmcp", {}, "WebMCP tool catalogue"),
    "api_catalog": ("api-catalog", {}, "API catalogue (RFC 9727 Linkset)"),
    "ai_catalog": ("ard", {}, "AI agent catalog (ARD)"),
    "agent_skills": ("agent-skills", {}, "Agent Skill (SKILL.md)"),
    "llms_txt": ("describedby", _MARKDOWN, "Site index for LLMs"),
}


def link_header(config: Config) -> bytes:
    """The value to add to every response, or nothing."""
    links = []
    for name, url in _urls(config).items() if config.features.link_header else ():
        relation, attributes, title = _LINKS[name]
        parameters = {"rel": relation, **attributes, "title": title}
        links.append("; ".join([f"<{url}>", *(f'{k}="{v}"' for k, v in parameters.items())]))
    return ", ".join(links).encode("ascii")


def link_tags(config: Config) -> bytes:
    """The tags for a page's head, or nothing."""
    tags = []
    for name, url in _urls(config).items() if config.features.link_tag else ():
        relation, attributes, _ = _LINKS[name]
        for rel in (relation, "alternate") if name == "llms_txt" else (relation,):
            pairs = {"rel": rel, **attributes, "href": url}.items()
            tags.append("<link" + "".join(f' {k}="{escape(v)}"' for k, v in pairs) + ">")
    return "".join(tags).encode("ascii")


def _urls(config: Config) -> dict[str, str]:
    site, served = config.site, config.served
    return {name: site.url(served[name]) for name in _LINKS if site and name in served}
