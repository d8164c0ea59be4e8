"""The [[tools]] that the proxy runs itself."""

from functools import cached_property
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from webmcp_proxy.config.documents import Freshness
from webmcp_proxy.config.schemas import InputSchema
from webmcp_proxy.config.selectors import Selector
from webmcp_proxy.config.templates import UrlTemplate
from webmcp_proxy.config.values import Count, Flag, Seconds, Table, Text, ToolName, optional_table

MAIN_CONTENT = "main, article, [role=main]"


def _check_template(text: str) -> str:
    UrlTemplate(text)
    return text


def _check_fixed_url(text: str) -> str:
    if UrlTemplate(text).placeholders:
        raise ValueError("cannot have placeholders")
    return text


def _check_media_pattern(pattern: str) -> str:
    if "/" not in pattern and pattern != "*":
        raise ValueError('must be a media type, as in "text/csv" or "text/*"')
    return pattern.partition(";")[0].strip().lower()


FixedUrl = Annotated[str, AfterValidator(_check_fixed_url), Field(description="A URL or a path.")]
Template = Annotated[
    str, AfterValidator(_check_template), Field(description="A URL or a path, with {{inputs}}.")
]


class _Executor(Table):
    timeout: Seconds = Field(8, description="Seconds that a call may take in all.")


class SitemapFilter(_Executor):
    """Lists the sitemap's URLs that contain the input `query`."""

    type: Literal["sitemap_filter"]
    sitemap_url: FixedUrl
    max_results: Count = Field(20, le=200, description="The most URLs to return.")


class RssFeed(_Executor):
    """Lists the items of an RSS or Atom feed."""

    type: Literal["rss_feed"]
    feed_url: FixedUrl
    max_items: Count = Field(20, le=200, description="The most items to return.")


class DomExtract(_Executor):
    """Returns the text of a page."""

    type: Literal["dom_extract"]
    url_template: Template
    selector: Selector = Field(MAIN_CONTENT, description="What to read.")
    strip: tuple[Selector, ...] = Field(
        ("nav", "footer", "aside", "script", "style", "noscript"), description="What to leave out."
    )
    max_chars: Count = Field(8000, le=100_000, description="The text is cut here.")


class Projection(Table):
    """Which parts of a JSON answer to return."""

    type: Literal["raw", "array", "first"] = Field(
        "raw", description="All of it, each element's fields, or the first element's."
    )
    fields: dict[str, Text] = Field(
        default_factory=dict, description='Output keys and dotted paths: title = "title.rendered".'
    )


class HttpJson(_Executor):
    """Calls a JSON API."""

    type: Literal["http_json"]
    url_template: Template
    method: Literal["GET", "POST"] = Field("GET", description="POST sends the input as JSON.")
    project: Projection = optional_table()


class HttpGet(_Executor):
    """Returns a text file."""

    type: Literal["http_get"]
    url_template: Template
    method: Literal["GET"] = "GET"
    max_bytes: Count = Field(1 << 20, le=10_000_000, description="A larger file is an error.")
    allowed_content_types: tuple[Annotated[str, AfterValidator(_check_media_pattern)], ...] = Field(
        (
            "text/*",
            "application/json",
            "application/xml",
            "application/rss+xml",
            "application/atom+xml",
        ),
        description="The media types that may be returned.",
    )


Executor = SitemapFilter | RssFeed | DomExtract | HttpJson | HttpGet
_URL_KEYS = {"sitemap_filter": "sitemap_url", "rss_feed": "feed_url"}


class Annotations(Table):
    """What the agent is told about a tool. The defaults follow from its executor."""

    read_only_hint: Flag | None = Field(None, description="It changes nothing.")
    untrusted_content_hint: Flag | None = Field(None, description="It returns others' text.")
    consequential_hint: Flag | None = Field(None, description="It is hard to undo.")


class Burst(Table):
    """A limit for this tool alone."""

    burst: Count | None = Field(None, description="Calls per client in 10 seconds.")


class Tool(Table):
    """A tool that the proxy runs by fetching a URL."""

    name: ToolName = Field(description="The tool's name.")
    title: Text | None = Field(None, description="A name for people.")
    description: Text = Field(description="What the tool does, for the agent.")
    input_schema: InputSchema = optional_table()
    executor: Executor = Field(discriminator="type")
    annotations: Annotations = optional_table()
    cache: Freshness = optional_table()
    rate_limit: Burst = optional_table()

    @property
    def url_key(self) -> str:
        return _URL_KEYS.get(self.executor.type, "url_template")

    @cached_property
    def url(self) -> UrlTemplate:
        return UrlTemplate(getattr(self.executor, self.url_key))

    @property
    def method(self) -> str:
        return self.executor.method if isinstance(self.executor, HttpJson) else "GET"

    @property
    def writes(self) -> bool:
        hint = self.annotations.read_only_hint
        return self.method == "POST" if hint is None else not hint

    def sample_url(self) -> str:
        """A URL that a call could ask for. Raises ValueError if the schema's values do not fit."""
        properties = self.input_schema.properties.items()
        return self.url.sample({name: p.enum[0] if p.enum else p.default for name, p in properties})

    def freshness(self, defaults: Freshness) -> Freshness | None:
        """How long an answer may be reused. A POST or a write is cached only with s_maxage."""
        own = self.cache.model_dump(exclude_unset=True)
        if (self.method == "POST" or self.writes) and not own.get("s_maxage"):
            return None
        return defaults.model_copy(update=own)
