"""The JSON documents."""

import hashlib
from dataclasses import asdict
from typing import Any
from urllib.parse import unquote

from webmcp_proxy.browser import script_for
from webmcp_proxy.catalogue import executor_tools, listed_forms, mcp_path
from webmcp_proxy.config import Config
from webmcp_proxy.config.site import Site, url_path
from webmcp_proxy.config.values import timestamp
from webmcp_proxy.discovery.texts import skill_description
from webmcp_proxy.urls import hostname_of

Json = dict[str, Any]


def manifest(config: Config, site: Site) -> Json:
    served, script = config.served, script_for(config)
    has_health = config.health.public or config.health.required_token()
    paths = {
        "self": served.get("manifest"),
        "landing": served.get("webmcp_landing"),
        "bootstrap": unquote(script.path) if script else None,
        "health": f"{config.paths.namespace}/health" if has_health else None,
        **{
            name: served.get(name) for name in ("api_catalog", "agent_skills", "agent_skills_index")
        },
        "mcp": mcp_path(config),
    }
    tools = [
        {
            "name": tool.name,
            "description": tool.description,
            "inputSchema": tool.input_schema,
            "endpoint": site.base_url + tool.exec_path,
            "method": "POST",
            "transport": "cf-webmcp/1",
        }
        for tool in executor_tools(config)
    ]
    forms = list(map(asdict, listed_forms(config)))
    return {
        "schema_version": 1,
        "site": {"domain": site.domain, "name": site.name, "description": site.description},
        "tools": tools,
        **({"forms": forms} if forms else {}),
        "links": {name: site.url(path) for name, path in paths.items() if path},
        "generated_at": timestamp(config.changed_at),
        "config_hash": config.digest,
    }


def api_catalog(config: Config, site: Site) -> Json:
    link = {"href": site.url(config.manifest.path), "type": "application/json"}
    return {"linkset": [{"anchor": site.url("/"), "webmcp": [link]}]}


def ai_catalog(config: Config, site: Site) -> Json:
    table = config.ai_catalog
    names = [tool.name for tool in config.tools] + [form.name for form in listed_forms(config)]
    optional = {
        "description": config.agent_skills.description or site.description,
        "representativeQueries": list(table.representative_queries),
        "tags": list(table.tags),
    }
    entry = {
        "capabilities": list(dict.fromkeys(names)),
        "displayName": site.name,
        "identifier": f"urn:air:{hostname_of(f'//{site.domain}')}:skill:{config.skill_name}",
        "type": table.skill_type,
        "url": site.url(config.agent_skills.path),
        **{key: value for key, value in optional.items() if value},
    }
    did = "did:web:" + site.base_url.partition("://")[2].replace(":", "%3A")
    return {
        "entries": [entry] if config.features.agent_skills else [],
        "host": {"displayName": site.name, "identifier": table.host_identifier or did},
    }


def skills_index(config: Config, site: Site, skill: bytes) -> Json:
    entry = {
        "name": config.skill_name,
        "type": "skill-md",
        "description": skill_description(config, site),
        "url": url_path(config.agent_skills.path),
        "digest": f"sha256:{hashlib.sha256(skill).hexdigest()}",
    }
    schema = "https://schemas.agentskills.io/discovery/0.2.0/schema.json"
    return {"$schema": schema, "skills": [entry]}
