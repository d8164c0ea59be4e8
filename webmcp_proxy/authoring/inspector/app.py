"""The inspector's routes, as middleware in front of the proxy."""

import asyncio
import hashlib
from pathlib import Path
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.templating import Jinja2Templates
from starlette.types import ASGIApp, Receive, Scope, Send

from webmcp_proxy.app import Proxy
from webmcp_proxy.authoring.browser import NoBrowser
from webmcp_proxy.authoring.browser.call_report import CallReport
from webmcp_proxy.authoring.browser.calling import Person, caller_at, parse_input
from webmcp_proxy.authoring.dev.local_site import LocalSite, is_local_request
from webmcp_proxy.authoring.fetching import Fetcher
from webmcp_proxy.authoring.inspector.view import PageView
from webmcp_proxy.authoring.pages import Page, Unavailable
from webmcp_proxy.authoring.stamped import StampedPage
from webmcp_proxy.config import Config, ConfigError
from webmcp_proxy.server.options import ServerOptions
from webmcp_proxy.urls import site_of

_HERE = Path(__file__).parent
_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript"}
_ASSETS = {f"/static/{file.name}": file for file in (_HERE / "static").iterdir()}
_HEADERS = {
    "cache-control": "no-store",
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "x-content-type-options": "nosniff",
}


def inspector_path(config: Config) -> str:
    return f"{config.paths.namespace}/inspector"


def with_local_site(proxy: Proxy, options: ServerOptions) -> ASGIApp:
    site = LocalSite(proxy)
    return Inspector(site, proxy, options, site)


class Inspector:
    def __init__(
        self, app: ASGIApp, proxy: Proxy, options: ServerOptions, site: LocalSite | None = None
    ) -> None:
        """With a `site`, pages are read with the cookies that the person has there."""
        self._app, self._proxy, self._options, self._site = app, proxy, options, site
        self._templates = Jinja2Templates(_HERE)
        self._one_browser = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        base = inspector_path(self._proxy.config)
        if scope["type"] != "http" or not f"{scope['path']}/".startswith(f"{base}/"):
            return await self._app(scope, receive, send)
        request = Request(scope, receive)
        # Behind another server, such as a tunnel, every request would seem to be local.
        if is_local_request(scope) and not {"x-forwarded-for", "forwarded"} & {*request.headers}:
            response = await self._answer(request, scope["path"].removeprefix(base))
        else:
            response = PlainTextResponse("The inspector answers only on localhost.\n", 403)
        response.headers.update(_HEADERS)
        await response(scope, receive, send)

    async def _answer(self, request: Request, route: str) -> Response:
        match request.method, route:
            case "GET" | "HEAD", "" | "/":
                return await run_in_threadpool(self._page, request)
            case "GET", "/version":
                return JSONResponse(self._version(await run_in_threadpool(self._problems)))
            case "POST", "/call":
                return await self._call(request)
            case "GET", _ if route in _ASSETS:
                file = _ASSETS[route]
                return Response(file.read_bytes(), media_type=_MEDIA_TYPES[file.suffix])
        return PlainTextResponse("Not found\n", 404)

    def _problems(self) -> list[str]:
        """What is wrong with the file as last saved. The proxy keeps its old rules meanwhile."""
        file = self._options.config_file
        try:
            if file and (file.exists() or self._proxy.config.sources):
                self._options.load_config(file)
        except ConfigError as error:
            return [str(problem) for problem in error.problems]
        return []

    def _version(self, problems: list[str], config: Config | None = None) -> str:
        config = config or self._proxy.config
        return hashlib.sha256(f"{config.digest}{config.origin}{problems}".encode()).hexdigest()[:16]

    def _page(self, request: Request) -> Response:
        config, problems = self._proxy.config, self._problems()
        path = self._path(request.query_params.get("page", "/"))
        context: dict[str, Any] = {
            "base": inspector_path(config),
            "site": config.require_origin().base_url,
            "file": Path(config.file_name).name,
            "path": path,
            "problems": problems,
            "version": self._version(problems, config),
        }
        try:
            context["view"] = PageView(StampedPage(self._fetch(path, request, config), config))
        except Unavailable as error:
            context["failure"] = str(error)
        return self._templates.TemplateResponse(request, "inspector.html", context)

    def _path(self, typed: str) -> str:
        """A path of the site, from that or from a pasted address. Never another host."""
        typed = typed.strip().partition("#")[0]
        if typed.lower().startswith(("http://", "https://")):
            typed = typed.split("/", 3)[3] if typed.count("/") > 2 else ""
        return "/" + typed.lstrip("/\\\t\r\n")

    def _cookie(self, request: Request) -> str:
        is_at_home = self._site is not None and self._site.turn_away(request.scope) is None
        return request.headers.get("cookie", "") if is_at_home else ""

    def _fetch(self, path: str, request: Request, config: Config) -> Page:
        site = config.require_origin().base_url
        with Fetcher(config, self._cookie(request).encode("latin-1")) as fetcher:
            return fetcher.get(site + path, follow=lambda url: site_of(url) == site, only_html=True)

    async def _call(self, request: Request) -> Response:
        if request.headers.get("origin") != f"http://{request.headers['host']}":
            return JSONResponse({"error": "Only the inspector's own page may call a tool."}, 403)
        try:
            order = parse_input(await request.body())
            tool, path = str(order.get("tool")), self._path(str(order.get("page")))
            arguments = parse_input(str(order.get("input")))
        except ValueError as error:
            return JSONResponse({"error": f"The input {error}"}, 400)
        config, cookie, send = self._proxy.config, self._cookie(request), order.get("send") is True

        def call_it() -> CallReport:
            url = config.require_origin().base_url + path
            with caller_at(url, config, Person(send, cookie=cookie)) as caller:
                return caller.call(tool, arguments)

        try:
            async with self._one_browser:
                call = await run_in_threadpool(call_it)
        except (Unavailable, NoBrowser) as error:
            return JSONResponse({"error": str(error)}, 502)
        return JSONResponse({"call": call.as_json(discreet=True), "notes": call.notes})
