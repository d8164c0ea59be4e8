"""The tables of the discovery documents, and how long caches may keep each."""

import re
import unicodedata
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, PrivateAttr, model_validator

from webmcp_proxy.config.files import ConfigRelativePath, read_text
from webmcp_proxy.config.values import Age, Route, Table, Text, optional_table

# Each discovery document has a table of this name, and a switch of this name in [features].
NAMES = (
    "manifest",
    "webmcp_landing",
    "llms_txt",
    "robots_txt",
    "agents_md",
    "api_catalog",
    "ai_catalog",
    "agent_skills",
    "agent_skills_index",
)
Mode = Literal["merge", "replace", "synthesize", "passthrough"]

LANDING_PLACEHOLDER = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_LANDING_FIELDS = (
    "lang",
    "site_name",
    "site_description",
    "config_hash",
    "tool_list",
    "mcp_url",
    "bootstrap_block",
    "widget_block",
    "widget_enabled_js",
)
_SKILL_FOLDER = "/.well-known/agent-skills/site/"
_MAX_SKILL_NAME = 64
# Unicode does not decompose these letters into an ASCII letter and an accent.
_ASCII_SPELLINGS = str.maketrans("øđłıðħŧŋĸ", "odlidhtnk") | str.maketrans(
    {"ß": "ss", "æ": "ae", "œ": "oe", "þ": "th"}
)

DocumentPath = Annotated[Route, Field(description="Where the document is served.")]
Aliases = Annotated[tuple[Route, ...], Field(description="Paths that redirect to it.")]


class Manifest(Table):
    """The tools, as JSON."""

    path: DocumentPath = "/.well-known/webmcp"
    aliases: Aliases = ("/.well-known/webmcp.json",)


def _check_landing_template(file: Path) -> Path:
    used = LANDING_PLACEHOLDER.findall(read_text(file))
    if unknown := [name for name in used if name not in _LANDING_FIELDS]:
        known = ", ".join(_LANDING_FIELDS)
        raise ValueError(f"holds {{{{{unknown[0]}}}}}, but the placeholders are {known}")
    if used.count("bootstrap_block") > 1:
        raise ValueError("holds {{bootstrap_block}} more than once")
    return file


class Landing(Table):
    """A page that tells people about the tools."""

    path: DocumentPath = "/mcp"
    template: Annotated[ConfigRelativePath, AfterValidator(_check_landing_template)] | None = Field(
        None, description="An HTML file to serve in place of the built-in page."
    )

    _html: str | None = PrivateAttr(None)

    @model_validator(mode="after")
    def _read_template(self) -> Self:
        self._html = read_text(self.template) if self.template else None
        return self

    @property
    def html(self) -> str | None:
        """The template as it was when the config was loaded."""
        return self._html


class LlmsTxt(Table):
    """llms.txt."""

    path: DocumentPath = "/llms.txt"
    mode: Mode = "merge"


class RobotsTxt(Table):
    """robots.txt."""

    path: DocumentPath = "/robots.txt"
    mode: Literal["merge", "passthrough"] = "merge"


class AgentsMd(Table):
    """agents.md."""

    path: DocumentPath = "/.well-known/agents.md"
    mode: Mode = "merge"
    aliases: Aliases = ("/AGENTS.md", "/agents.md")


class ApiCatalog(Table):
    """The API catalog of RFC 9727."""

    path: DocumentPath = "/.well-known/api-catalog"
    mode: Mode = "merge"


class AiCatalog(Table):
    """The ARD catalog."""

    path: DocumentPath = "/.well-known/ard.json"
    mode: Literal["synthesize", "merge", "passthrough"] = "synthesize"
    aliases: Aliases = ("/.well-known/ai-catalog.json",)
    skill_type: Literal[
        "application/ai-skill+md",
        'text/markdown; profile="urn:air:agent-skills"',
        "application/agent-skills+md",
    ] = Field("application/ai-skill+md", description="The media type of the entry.")
    host_identifier: str = Field("", description="In place of the did:web: identifier.")
    representative_queries: tuple[Text, ...] = Field(
        (), max_length=5, description="Questions that the site can answer."
    )
    tags: tuple[Text, ...] = Field((), description="Keywords for the entry.")


def as_skill_name(text: str) -> str:
    decomposed = unicodedata.normalize("NFKD", text)
    letters = (c for c in decomposed if not unicodedata.category(c).startswith("M"))  # No accents.
    plain = "".join(letters).lower().translate(_ASCII_SPELLINGS)
    return re.sub("[^a-z0-9]+", "-", plain).strip("-")[:_MAX_SKILL_NAME].strip("-")


def _check_skill_name(name: str) -> str:
    if name != as_skill_name(name):
        raise ValueError('a skill name is up to 64 of a-z, 0-9 and inner hyphens, as in "my-site"')
    return name


class Hint(Table):
    """A section of your own in SKILL.md."""

    heading: Text = Field(description="Its heading.")
    body: Text = Field(description="Its text, in Markdown.")


class AgentSkills(Table):
    """SKILL.md."""

    path: DocumentPath = f"{_SKILL_FOLDER}SKILL.md"
    mode: Mode = "synthesize"
    aliases: Aliases = tuple(
        _SKILL_FOLDER + name for name in ("SKILLS.md", "skill.md", "skills.md")
    )
    name: Annotated[str, AfterValidator(_check_skill_name)] = Field(
        "", description="The skill's name. Default: made from site.name."
    )
    description: str = Field("", description="Default: site.description.")
    hints: tuple[Hint, ...] = ()


class AgentSkillsIndex(Table):
    """The index that names SKILL.md and its digest."""

    path: DocumentPath = "/.well-known/agent-skills/index.json"
    mode: Literal["synthesize", "passthrough"] = "synthesize"


class Freshness(Table):
    """Seconds for which a tool's answer may be reused."""

    max_age: Age = Field(0, description="By the caller.")
    s_maxage: Age = Field(300, description="By the proxy. 0 switches its cache off.")
    swr: Age = Field(1800, description="Sent as stale-while-revalidate.")
    sie: Age = Field(86400, description="Sent as stale-if-error.")

    def at_most(self, seconds: float) -> "Freshness":
        capped = {key: int(seconds) for key, age in vars(self).items() if age > seconds}
        return self.model_copy(update=capped) if capped else self


class Cache(Table):
    """The Cache-Control of each of our routes, in seconds."""

    manifest_max_age: Age = 300
    manifest_s_maxage: Age = 86400
    manifest_swr: Age = 604800
    manifest_sie: Age = 86400
    landing_max_age: Age = 300
    landing_s_maxage: Age = 86400
    landing_swr: Age = 86400
    landing_sie: Age = 86400
    llms_txt_max_age: Age = 300
    llms_txt_s_maxage: Age = 21600
    llms_txt_swr: Age = 86400
    llms_txt_sie: Age = 86400
    robots_txt_max_age: Age = 300
    robots_txt_s_maxage: Age = 21600
    robots_txt_swr: Age = 86400
    robots_txt_sie: Age = 86400
    agents_md_max_age: Age = 300
    agents_md_s_maxage: Age = 21600
    agents_md_swr: Age = 86400
    agents_md_sie: Age = 86400
    api_catalog_max_age: Age = 300
    api_catalog_s_maxage: Age = 21600
    api_catalog_swr: Age = 86400
    api_catalog_sie: Age = 86400
    ai_catalog_max_age: Age = 300
    ai_catalog_s_maxage: Age = 21600
    ai_catalog_swr: Age = 86400
    ai_catalog_sie: Age = 86400
    agent_skills_max_age: Age = 300
    agent_skills_s_maxage: Age = 21600
    agent_skills_swr: Age = 86400
    agent_skills_sie: Age = 86400
    agent_skills_index_max_age: Age = 300
    agent_skills_index_s_maxage: Age = 21600
    agent_skills_index_swr: Age = 86400
    agent_skills_index_sie: Age = 86400
    agents_md_redirect_max_age: Age = 86400
    agents_md_redirect_s_maxage: Age = 604800
    agent_skills_redirect_max_age: Age = 86400
    agent_skills_redirect_s_maxage: Age = 604800
    bootstrap_max_age: Age = 31536000
    widget_max_age: Age = Field(31536000, description="Has no effect.")
    executor_defaults: Freshness = optional_table()


def cache_control(table: Cache | Freshness, prefix: str = "") -> str:
    """The Cache-Control value made from the table's keys with a prefix, such as "manifest_"."""
    directives = {
        "max-age": "max_age",
        "s-maxage": "s_maxage",
        "stale-while-revalidate": "swr",
        "stale-if-error": "sie",
    }
    ages = {name: getattr(table, prefix + key, None) for name, key in directives.items()}
    return ", ".join(
        ["public", *(f"{name}={age}" for name, age in ages.items() if age is not None)]
    )
