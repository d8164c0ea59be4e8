"""Each document that a config publishes: its bytes, its headers, and how it merges."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from webmcp_proxy.config import Config
from webmcp_proxy.config.documents import cache_control
from webmcp_proxy.config.site import Site
from webmcp_proxy.discovery import catalogs, texts
from webmcp_proxy.discovery.landing import landing_page
from webmcp_proxy.discovery.merging import (
    MARKDOWN_MARKERS,
    ROBOTS_MARKERS,
    merge_ai_catalog,
    merge_api_catalog,
    merge_text,
    spliced,
)
from webmcp_proxy.fetch.replies import Reply

Merge = Callable[[Reply], bytes | None]

_TEXT, _MARKDOWN = "text/plain; charset=utf-8", "text/markdown; charset=utf-8"
_JSON = "application/json; charset=utf-8"
_CONTENT_TYPES = {
    "manifest": _JSON,
    "webmcp_landing": "text/html; charset=utf-8",
    "llms_txt": _TEXT,
    "robots_txt": _TEXT,
    "agents_md": _MARKDOWN,
    "api_catalog": 'application/linkset+json; profile="https://www.rfc-editor.org/info/rfc9727"',
    "ai_catalog": _JSON,
    "agent_skills": _MARKDOWN,
    "agent_skills_index": _JSON,
}
_OWN_HEADERS = {
    "webmcp_landing": {
        "vary": "accept",
        "x-frame-options": "DENY",
        "referrer-policy": "strict-origin-when-cross-origin",
    },
    "ai_catalog": {"access-control-allow-origin": "*"},
}
_TAGGED = ("manifest", "webmcp_landing", "ai_catalog")
_INDEXABLE = ("llms_txt", "robots_txt")
_MARKDOWN_TYPES = ("text/plain", "text/markdown", "text/x-markdown")
_OLD_ARD_PATH = "/.well-known/ai-catalog.json"


@dataclass(frozen=True, slots=True)
class DiscoveryDocument:
    name: str
    path: str
    body: bytes  # This is served if the origin has no file, or is not asked for one.
    headers: dict[str, str]
    aliases: dict[str, dict[str, str]]  # The headers of the redirect at each alias.
    merge: Merge | None

    @property
    def origin_paths(self) -> list[str]:
        """Where a merge looks for the origin's file, in order."""
        has_old_path = self.name == "ai_catalog" and self.path != _OLD_ARD_PATH
        return [self.path, _OLD_ARD_PATH] if has_old_path else [self.path]

    def headers_for(self, body: bytes) -> dict[str, str]:
        if self.name not in _TAGGED:
            return dict(self.headers)
        return self.headers | {"etag": f'"{hashlib.sha256(body).hexdigest()[:16]}"'}


def documents_of(config: Config) -> list[DiscoveryDocument]:
    if config.site is None:
        return []
    contents = _contents(config, config.site)
    return [_document(config, name, *contents[name]) for name in config.served]


def _contents(config: Config, site: Site) -> dict[str, tuple[str, Merge | None]]:
    def marked(
        block: str, markers: tuple[str, str], types: tuple[str, ...], title: str = ""
    ) -> tuple[str, Merge]:
        merge = partial(merge_text, block=block, markers=markers, types=types, title=title)
        return spliced(title, block, markers), merge

    manifest = json.dumps(catalogs.manifest(config, site), indent=2, ensure_ascii=False)
    landing = landing_page(config, site)
    llms = texts.llms_txt(config, site, {"manifest": manifest, "webmcp_landing": landing})
    skill_block = texts.skill_md(config, site)
    skill = f"{texts.skill_front_matter(config, site)}\n\n{skill_block}\n"
    api, ard = catalogs.api_catalog(config, site), catalogs.ai_catalog(config, site)
    index = catalogs.skills_index(config, site, skill.encode())
    return {
        "manifest": (manifest, None),
        "webmcp_landing": (landing, None),
        "llms_txt": marked(llms, MARKDOWN_MARKERS, _MARKDOWN_TYPES, texts.llms_title(site)),
        "robots_txt": marked(texts.robots_txt(config, site), ROBOTS_MARKERS, ("text/plain",)),
        "agents_md": marked(texts.agents_md(config, site), MARKDOWN_MARKERS, _MARKDOWN_TYPES),
        "api_catalog": (_pretty(api, sort_keys=True), partial(merge_api_catalog, ours=api)),
        "ai_catalog": (_pretty(ard, sort_keys=True), partial(merge_ai_catalog, ours=ard)),
        "agent_skills": (skill, marked(skill_block, MARKDOWN_MARKERS, _MARKDOWN_TYPES)[1]),
        "agent_skills_index": (_pretty(index, sort_keys=False), None),
    }


def _pretty(data: catalogs.Json, *, sort_keys: bool) -> str:
    return json.dumps(data, indent=2, sort_keys=sort_keys, ensure_ascii=False) + "\n"


def _document(config: Config, name: str, body: str, merge: Merge | None) -> DiscoveryDocument:
    path, prefix = config.served[name], name.removeprefix("webmcp_") + "_"
    own = _OWN_HEADERS.get(name, {})
    headers = {
        "content-type": _CONTENT_TYPES[name],
        "cache-control": cache_control(config.cache, prefix),
        "x-content-type-options": "nosniff",
        **own,
        **_robots_tag(config, path, is_indexable=name in _INDEXABLE),
    }
    if name == "api_catalog" and config.site:  # RFC 9727, section 2.
        headers["link"] = f'<{config.site.url(path)}>; rel="api-catalog"'
    if hasattr(config.cache, f"{prefix}redirect_max_age"):
        prefix += "redirect_"
    redirect = {"cache-control": cache_control(config.cache, prefix), **own}
    aliases = {
        alias: redirect | _robots_tag(config, alias, is_indexable=True)
        for alias in config.aliases_of(name)
    }
    is_merged = getattr(getattr(config, name), "mode", None) == "merge"
    return DiscoveryDocument(
        name, path, body.encode(), headers, aliases, merge if is_merged else None
    )


def _robots_tag(config: Config, path: str, *, is_indexable: bool) -> dict[str, str]:
    is_hidden = path.startswith(("/.well-known/", f"{config.paths.namespace}/"))
    return {"x-robots-tag": "noindex"} if is_hidden or not is_indexable else {}
