"""The tables that say what the site is, and which of our routes it has."""

import os
from functools import cached_property
from typing import Annotated
from urllib.parse import quote

from pydantic import AfterValidator, Field, SecretStr, field_validator

from webmcp_proxy.config.serving import Authority, OriginUrl, normal_origin
from webmcp_proxy.config.values import Count, Flag, Route, Table, Text

_TOKEN_VARIABLES = ("WEBMCP_HEALTH_TOKEN", "CF_WEBMCP_HEALTH_TOKEN")


class Site(Table):
    """The site as the public knows it. With this table, discovery documents are published."""

    domain: Authority = Field(description='The public host, as in "example.com".')
    name: Text = Field(description="The site's name.")
    description: str = Field("", description="What the site offers.")
    locale: Text = Field("en", description="The landing page's language.")
    public_url: OriginUrl | None = Field(None, description="In place of https://<domain>.")

    @cached_property
    def base_url(self) -> str:
        return self.public_url or normal_origin(f"https://{self.domain}")

    def url(self, path: str) -> str:
        return self.base_url + url_path(path)


def url_path(route: str) -> str:
    """One of our routes as a URL or a header spells it."""
    return quote(route, safe="/!$&'*+,;=:@")


class Features(Table):
    """Switches. Those for documents and links take effect only with [site]."""

    inject_html: Flag = Field(True, description="Rewrite pages at all.")
    subresource_integrity: Flag = Field(True, description="Give the script tag its hash.")
    count_calls: Flag = Field(True, description="Have the script report each call's outcome.")
    manifest: Flag = Field(True, description="Serve the manifest.")
    webmcp_landing: Flag = Field(True, description="Serve the landing page.")
    link_header: Flag = Field(True, description="Name the documents in a Link header.")
    link_tag: Flag = Field(True, description="Name the documents in <link> tags.")
    llms_txt: Flag = Field(True, description="Serve llms.txt.")
    robots_txt: Flag = Field(True, description="Add to robots.txt.")
    agents_md: Flag = Field(True, description="Serve agents.md.")
    api_catalog: Flag = Field(True, description="Serve the RFC 9727 API catalog.")
    ai_catalog: Flag = Field(False, description="Serve the ARD catalog.")
    agent_skills: Flag = Field(True, description="Serve SKILL.md.")
    agent_skills_index: Flag = Field(True, description="Serve the index of skills.")
    fallback_widget: Flag = Field(False, description="Has no effect; see [mcp].")


class Paths(Table):
    """Where our own routes live."""

    namespace: Route = Field("/_webmcp", description="Nothing under this reaches the origin.")

    @field_validator("namespace")
    @classmethod
    def _has_no_final_slash(cls, path: str) -> str:
        if path.endswith("/"):
            raise ValueError('must not end in "/"')
        return path


class Health(Table):
    """Who may read the health route."""

    public: Flag = Field(True, description="Answer without a token, if none is set.")
    token: SecretStr | None = Field(
        None, description="Required as a bearer token. WEBMCP_HEALTH_TOKEN takes its place."
    )

    def required_token(self) -> str:
        own = self.token.get_secret_value() if self.token else ""
        for variable in _TOKEN_VARIABLES:
            if token := os.environ.get(variable):
                return token.strip()
        return own.strip()


def _check_page_origin(origin: str) -> str:
    if "*" in origin or "://" not in origin:
        raise ValueError('must be one exact origin, as in "https://app.example.com"')
    return normal_origin(origin) if origin.lower().startswith("http") else origin


class Cors(Table):
    """Other sites whose pages may call the tools."""

    allowed_origins: tuple[Annotated[str, AfterValidator(_check_page_origin)], ...] = Field(
        (), description="Exact origins. They may call tools that write, too."
    )


class RateLimit(Table):
    """How often one client may call tools. Each worker counts for itself."""

    requests_per_minute_per_ip: Count = Field(60, description="Calls a minute, of all tools.")


class Mcp(Table):
    """The MCP endpoint, for assistants without a browser."""

    enabled: Flag = Field(False, description="Serve the read-only tools at <namespace>/mcp.")


class Dev(Table):
    """Accepted for cf-webmcp's sake."""

    origin: str | None = Field(None, description="Has no effect.")
