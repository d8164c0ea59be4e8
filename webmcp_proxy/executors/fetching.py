"""The requests of tools and merges: made from scratch, and only to the sites allowed."""

import asyncio
import logging
import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import islice

import httpx
from starlette.types import ASGIApp
from w3lib.encoding import http_content_type_encoding, read_bom

from webmcp_proxy.config import Config
from webmcp_proxy.config.globs import PathSet
from webmcp_proxy.config.templates import fully_decoded
from webmcp_proxy.executors.callers import Caller
from webmcp_proxy.executors.errors import BrokenOff, ToolError
from webmcp_proxy.executors.in_process import ask_app
from webmcp_proxy.fetch.connections import USER_AGENT, Connections, describe, site_of
from webmcp_proxy.proxy.rewrite import codings
from webmcp_proxy.urls import name_of

log = logging.getLogger("webmcp_proxy")

_MAX_REDIRECTS = 5
_REDIRECTS = (301, 302, 303, 307, 308)
_SCRIPT_END = re.compile(r"\.[a-z]\w*(?=/)")  # /login.php/anything runs /login.php.


@dataclass(slots=True)
class Answer:
    url: httpx.URL  # After redirects.
    status: int
    headers: httpx.Headers
    body: bytes = b""  # Read only if the status is 2xx.

    @property
    def content_type(self) -> str:
        return str(self.headers.get("content-type", ""))

    @property
    def media_type(self) -> str:
        return self.content_type.partition(";")[0].strip().lower()

    @property
    def text(self) -> str:
        """Raises UnicodeError. UTF-8 comes first, as servers give it their default label."""
        try:
            return self.body.decode(read_bom(self.body)[0] or "utf-8").removeprefix("\ufeff")
        except UnicodeError:
            return self.body.decode(http_content_type_encoding(self.content_type) or "utf-8")

    @property
    def is_for_everyone(self) -> bool:
        """The origin knows the caller's address, so it may have answered for them alone."""
        if re.search("private|no-store", self.headers.get("cache-control", ""), re.IGNORECASE):
            return False
        return not re.search(r"\*|x-forwarded-for", self.headers.get("vary", ""), re.IGNORECASE)


@dataclass(slots=True)
class Errand:
    """What one call may do, and what it has done so far."""

    caller: Caller
    seconds: float
    shuns_excluded_paths: bool = False
    follows_redirects: bool = True
    headers: dict[str, str] = field(default_factory=dict)
    is_shareable: bool = True  # What it has read may be given to other callers too.
    may_have_acted: bool = False  # A request has left, and was not plainly refused.
    deadline: float = field(init=False)

    def __post_init__(self) -> None:
        self.deadline = asyncio.get_running_loop().time() + self.seconds


class Fetcher:
    def __init__(self, config: Config, connections: Connections, app: ASGIApp | None) -> None:
        """`app`, if given, stands in for the origin."""
        self._config, self._connections, self._app = config, connections, app
        self._excluded = PathSet(glob.lower() for glob in config.injection.exclude_paths)
        self._own_names = set(map(_name_in, config.own_origins))
        self._own_names.update(config.origin.names if config.origin else ())

    async def fetch(
        self,
        url: str,
        errand: Errand,
        *,
        limit: int,
        accept: str | None = None,
        json_body: bytes | None = None,
        vet: Callable[[Answer], None] | None = None,
    ) -> Answer:
        """GET a URL or a path, or POST to it. `vet` sees a 2xx before its body is read."""
        try:
            target = httpx.URL(errand.caller.site + url if url.startswith("/") else url)
        except (httpx.InvalidURL, ValueError):
            raise ToolError("invalid_input", "the input does not make a valid URL") from None
        try:
            async with asyncio.timeout_at(errand.deadline):
                return await self._follow(target, errand, limit, accept, json_body, vet)
        except TimeoutError:
            message = f"the site did not answer within {errand.seconds:g} s"
            raise ToolError("timeout", message, retriable=True) from None

    async def _follow(
        self,
        url: httpx.URL,
        errand: Errand,
        limit: int,
        accept: str | None,
        json_body: bytes | None,
        vet: Callable[[Answer], None] | None,
    ) -> Answer:
        for hop in range(_MAX_REDIRECTS + 1):
            is_own = self._admit(url, errand, "a redirect" if hop else "the URL")
            request = _request(url, errand, accept, json_body, is_own)
            response = await self._send(request, errand, limit, is_own)
            try:
                answer = Answer(url, response.status_code, response.headers)
                errand.is_shareable &= answer.is_for_everyone
                if hop == 0 and response.is_client_error:
                    errand.may_have_acted = False
                if response.is_success:
                    if vet:
                        vet(answer)
                    answer.body = await _read(response, limit)
                if answer.status not in _REDIRECTS or not errand.follows_redirects:
                    return replace(answer, url=self._public(url, errand)) if is_own else answer
            finally:
                await response.aclose()
            url = _redirect_target(answer)
            json_body = json_body if answer.status in (307, 308) else None
        raise ToolError("internal", f"the site redirected more than {_MAX_REDIRECTS} times")

    def _admit(self, url: httpx.URL, errand: Errand, source: str) -> bool:
        """Whether the URL is the site's own. Raises ToolError if it must not be fetched."""
        origin = site_of(url)
        is_own = origin not in self._config.other_origins
        # The site's names are never dialled: they stand for the origin. Behind TLS it may well
        # write them with its own scheme.
        names = (*self._own_names, _name_in(errand.caller.site))
        if is_own and not (url.scheme in ("http", "https") and _name_in(origin) in names):
            raise ToolError("invalid_input", f"{source} leads to a site that is not allowed")
        # On a listed site too, which is often this one under a second name.
        if errand.shuns_excluded_paths and self.is_excluded(url.path):
            raise ToolError("invalid_input", f"{source} leads to a path that is closed to tools")
        return is_own

    def _public(self, url: httpx.URL, errand: Errand) -> httpx.URL:
        """One of the site's own URLs, as the caller can use it."""
        site = self._config.site
        if site_of(url) in (errand.caller.site, site and site.base_url):
            return url
        return httpx.URL(errand.caller.site).copy_with(raw_path=url.raw_path)

    def is_excluded(self, path: str) -> bool:
        """Under any spelling that some origin would take for an excluded path."""
        plain = re.sub(";[^/]*", "", fully_decoded(path)).lower()
        plain = posixpath.normpath("/" + plain.lstrip("/"))
        scripts = (plain[: found.end()] for found in islice(_SCRIPT_END.finditer(plain), 8))
        spellings = (path.lower(), plain, *scripts)
        return any(spelling in self._excluded for spelling in spellings)

    async def _send(
        self, request: httpx.Request, errand: Errand, limit: int, is_own: bool
    ) -> httpx.Response:
        before, errand.may_have_acted = errand.may_have_acted, True
        try:
            if is_own and self._app:
                return await ask_app(self._app, request, errand.caller, limit)
            return await self._connections.send(request, self._config.origin if is_own else None)
        except httpx.TransportError as error:
            log.warning("a request to %s failed: %s", site_of(request.url), describe(error))
            if isinstance(error, httpx.ConnectError):
                errand.may_have_acted = before
            raise ToolError(
                "internal", "the connection to the site failed", retriable=True
            ) from None


def _name_in(origin: str) -> str:
    return name_of(origin)


def _request(
    url: httpx.URL, errand: Errand, accept: str | None, json_body: bytes | None, is_own: bool
) -> httpx.Request:
    headers = {
        "user-agent": USER_AGENT,
        "accept": accept,
        "accept-encoding": "gzip",
        "content-type": None if json_body is None else "application/json",
        "x-forwarded-for": errand.caller.address,
        "x-forwarded-host": url.netloc.decode() if is_own else None,
        "x-forwarded-proto": url.scheme if is_own else None,
        **errand.headers,
    }
    sent = {name.encode(): value.encode("latin-1") for name, value in headers.items() if value}
    method = "GET" if json_body is None else "POST"
    return httpx.Request(method, url, headers=sent, content=json_body)


def _redirect_target(answer: Answer) -> httpx.URL:
    try:
        return answer.url.join(answer.headers["location"]).copy_with(fragment=None, userinfo=b"")
    except (KeyError, httpx.InvalidURL, ValueError):
        raise ToolError("internal", "the site redirected to no usable address") from None


async def _read(response: httpx.Response, limit: int) -> bytes:
    """Decoded here, in steps, because httpx would inflate a whole chunk before we could count."""
    coding = response.headers.get("content-encoding", "").strip().lower().encode()
    if coding and coding not in codings.KNOWN:
        raise ToolError("schema_mismatch", "the site's answer is in an unknown coding")
    decoder, body = codings.Decoder(coding or codings.IDENTITY), bytearray()
    try:
        async for chunk in response.aiter_raw():
            for piece in decoder.feed(chunk):
                body += piece
                if len(body) > limit:
                    raise too_large(limit)
    except (httpx.TransportError, codings.Undecodable):
        raise BrokenOff from None
    if not decoder.is_complete:
        raise BrokenOff
    return bytes(body)


def too_large(limit: int) -> ToolError:
    return ToolError("response_too_large", f"the site's answer is larger than {limit} bytes")
