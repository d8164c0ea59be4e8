"""The inspector's routes, as middleware in front of the proxy."""

import json
import secrets
import threading
from functools import partial
from pathlib import Path
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.templating import Jinja2Templates
from starlette.types import ASGIApp, Receive, Scope, Send

from webmcp_proxy.app import Proxy
from webmcp_proxy.authoring.acting_links import may_act
from webmcp_proxy.authoring.browser import NoBrowser
from webmcp_proxy.authoring.browser.built_page import as_built
from webmcp_proxy.authoring.browser.call_report import fields_in
from webmcp_proxy.authoring.browser.calling import Person, caller_at, parse_input
from webmcp_proxy.authoring.dev.local_site import LocalSite, is_local_request, with_query
from webmcp_proxy.authoring.inspector.cards import PageView
from webmcp_proxy.authoring.inspector.confirming import confirmation
from webmcp_proxy.authoring.inspector.framing import fit_for_the_frame
from webmcp_proxy.authoring.inspector.loaded_pages import LoadedPages
from webmcp_proxy.authoring.inspector.manual import explained_findings
from webmcp_proxy.authoring.inspector.site_map import SiteMap, listed_pages, listed_tools
from webmcp_proxy.authoring.inspector.statuses import Statuses
from webmcp_proxy.authoring.inspector.typed_address import target_in
from webmcp_proxy.authoring.pages import Page, Unavailable
from webmcp_proxy.config import Config, ConfigError
from webmcp_proxy.page import PageContext
from webmcp_proxy.server.options import ServerOptions
from webmcp_proxy.server.self_reference import refuse_own_address

# The inspector asks about a page at that page's own address, so that the browser adds exactly
# the cookies that the page gets. This header says what it wants, and keeps it from the site.
QUESTION = "x-webmcp-inspector"

_HERE = Path(__file__).parent
_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript"}
# Served as they lie in this package, since they import each other by relative paths.
_ASSETS = {
    f"/{folder}/{file.name}": file
    for folder in ("inspector/static", "browser")
    for file in (_HERE.parent / folder).iterdir()
    if file.suffix in _MEDIA_TYPES
}
_HEADERS = {
    "cache-control": "no-store",
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; frame-src *; "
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
        """With a `site`, tools are tried with the cookies that the person has there."""
        self._app, self._proxy, self._options, self._site = app, proxy, options, site
        self._templates = Jinja2Templates(_HERE / "templates")
        self._one_browser = threading.Lock()
        self._run = secrets.token_hex(4)
        self._statuses = Statuses()
        self._maps: dict[str, SiteMap] = {}
        self._loaded = LoadedPages(proxy)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request, base = Request(scope, receive), inspector_path(self._proxy.config)
        namespace = self._proxy.config.paths.namespace
        asset = scope["path"].startswith(namespace) and _ASSETS.get(scope["path"][len(namespace) :])
        if not (asset or QUESTION in request.headers or f"{scope['path']}/".startswith(f"{base}/")):
            if not scope["path"].startswith(f"{namespace}/"):
                send = self._statuses.noting(request, fit_for_the_frame(send))
            return await self._app(scope, receive, send)
        # Behind another server, such as a tunnel, every request would seem to be local.
        if not is_local_request(scope) or {"x-forwarded-for", "forwarded"} & {*request.headers}:
            response: Response = PlainTextResponse(
                "The inspector answers only on localhost.\n", 403
            )
        elif self._site and (elsewhere := self._site.turn_away(scope)):
            response = elsewhere
        elif asset:
            response = Response(asset.read_bytes(), media_type=_MEDIA_TYPES[asset.suffix])
        elif QUESTION in request.headers:
            response = await self._answer(request)
        else:
            response = await run_in_threadpool(self._get, request, scope["path"].removeprefix(base))
        response.headers.update(_HEADERS)
        await response(scope, receive, send)

    def _get(self, request: Request, route: str) -> Response:
        config = self._proxy.config
        site_map = self._map(config)
        match route:
            case "" | "/":
                # The frame would load it as if the site itself had asked, with every cookie.
                is_led_here = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
                typed = "/" if is_led_here else request.query_params.get("page", "/")
                target, other = target_in(typed, config.site_names)
                target = "/" if target.startswith(inspector_path(config)) else target
                return self._render("inspector.html", target=target, other_host=other)
            case "/status":
                version = f"{self._run} {config.digest} {hash(str(config.origin))}"
                status = {
                    "version": version,
                    "problems": self._problems(),
                    "site": site_map.changes,
                    "isCrawling": site_map.is_crawling,
                }
                return JSONResponse(status)
            case "/site":
                site_map.begin(config)
                pages = site_map.pages(config)
                lists = {"tools": listed_tools(config, pages), "pages": list(listed_pages(pages))}
                return self._render("site.html", map=site_map, **lists)
            case "/requests":
                since = request.query_params.get("since", "")
                recent = self._statuses.since(int(since)) if since.isdecimal() else []
                return JSONResponse({"count": self._statuses.count, "requests": recent})
            case "/findings":
                return self._render("findings.html", findings=explained_findings())
        return PlainTextResponse("Not found\n", 404)

    async def _answer(self, request: Request) -> Response:
        if request.headers.get("origin") != f"http://{request.headers['host']}":
            return JSONResponse({"error": "Only the inspector's own page may ask this."}, 403)
        questions = {"cards": self._cards, "call": self._call, "confirmation": self._confirmation}
        try:
            answer = questions[request.headers[QUESTION]]
            order = parse_input(self._to_site(request, await request.body()))
        except (KeyError, ValueError):
            return JSONResponse({"error": "The inspector did not understand this."}, 400)
        target = self._to_site(request, with_query(request.scope).encode("latin-1")).decode(
            "latin-1"
        )
        try:
            return JSONResponse(
                await run_in_threadpool(answer, request, "/" + target.lstrip("/"), order)
            )
        except (Unavailable, NoBrowser) as error:
            return JSONResponse({"error": str(error)}, 502)

    def _cards(self, request: Request, target: str, order: dict[str, Any]) -> object:
        config = self._proxy.config
        site, snapshot = config.require_origin().base_url, str(order.get("snapshot") or "")
        served = self._loaded.at(site + target)
        if served:
            served.require_html()
        elif snapshot:
            served = Page(site + target, b"", PageContext(target=target, origin=site))
        else:
            raise Unavailable(site + target, "leads to a file or to another site")
        # What came of a form, or of a link that acts, must not be asked for a second time.
        is_repeatable = not (order.get("submitted") or may_act(target))
        built = as_built(served, snapshot.encode(errors="replace"), config) if snapshot else served
        site_map = self._map(config)
        view = PageView(served if served.body else built, built, config, site_map.pages(config))
        if is_repeatable:
            site_map.note(built)
        return {"html": self._text("cards.html", view=view), "isRepeatable": is_repeatable}

    def _call(self, request: Request, target: str, order: dict[str, Any]) -> object:
        config, given = self._proxy.config, order.get("input")
        cookie = request.headers.get("cookie", "") if self._site else ""
        person = Person(order.get("send") is True, order.get("consent") is True, cookie)
        url = config.require_origin().base_url + target
        page = self._loaded.at(url) if order.get("isLoaded") else None
        with self._one_browser, caller_at(page or url, config, person) as caller:
            report = caller.call(str(order.get("tool")), given if isinstance(given, dict) else {})
        shown = report.as_json(discreet=True)
        for each in shown["requests"]:
            each["body"] = "\n".join(fields_in(each.get("body", "")))
        return shown

    def _confirmation(self, request: Request, target: str, order: dict[str, Any]) -> object:
        given = order.get("input") if isinstance(order.get("input"), dict) else {}
        mend = confirmation(self._proxy.config, target, order.get("answer"), given or {})
        return {"html": self._text("confirmation.html", mend=mend) if mend else ""}

    def _problems(self) -> list[str]:
        """What is wrong with the file as last saved. The proxy keeps its old rules meanwhile."""
        file = self._options.config_file
        try:
            if file and (file.exists() or self._proxy.config.sources):
                refuse_own_address(self._options.load_config(file), self._options)
        except ConfigError as error:
            return [str(problem) for problem in error.problems]
        return []

    def _map(self, config: Config) -> SiteMap:
        return self._maps.setdefault(config.require_origin().base_url, SiteMap())

    def _to_site(self, request: Request, text: bytes) -> bytes:
        return self._site.addresses(request.scope).to_site(text) if self._site else text

    def _text(self, template: str, **values: object) -> str:
        config = self._proxy.config
        return self._templates.get_template(template).render(
            base=inspector_path(config),
            site=config.require_origin().base_url,
            file=Path(config.file_name).name,
            as_json=partial(json.dumps, indent=2, ensure_ascii=False),
            **values,
        )

    def _render(self, template: str, **values: object) -> Response:
        return HTMLResponse(self._text(template, **values))
