"""The inspector's routes, as middleware in front of the proxy."""

import json
import secrets
from functools import partial
from pathlib import Path
from urllib.parse import urlencode

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import (
    HTMLResponse,
    JSONResponse,
    PlainTextResponse,
    RedirectResponse,
    Response,
)
from starlette.templating import Jinja2Templates
from starlette.types import ASGIApp, Receive, Scope, Send

from webmcp_proxy.app import Proxy
from webmcp_proxy.authoring.browser import NoBrowser
from webmcp_proxy.authoring.browser.calling import parse_input
from webmcp_proxy.authoring.dev.local_site import LocalSite, host_of, is_local_request, with_query
from webmcp_proxy.authoring.inspector.framing import fit_for_the_frame
from webmcp_proxy.authoring.inspector.live_judge import explainer_script
from webmcp_proxy.authoring.inspector.manual import explained_findings
from webmcp_proxy.authoring.inspector.questions import Questions
from webmcp_proxy.authoring.inspector.saving import Saver
from webmcp_proxy.authoring.inspector.shell import answer_the_shell, shell_host
from webmcp_proxy.authoring.inspector.site_map import listed_pages, listed_tools
from webmcp_proxy.authoring.inspector.statuses import Statuses
from webmcp_proxy.authoring.inspector.typed_address import target_in
from webmcp_proxy.authoring.pages import Unavailable
from webmcp_proxy.config import Config, ConfigError
from webmcp_proxy.server.file_changes import Version, version_of
from webmcp_proxy.server.options import ServerOptions
from webmcp_proxy.server.self_reference import refuse_own_address

# The inspector asks about a page at that page's own address, so that the browser adds exactly
# the cookies that the page gets. This header says what it wants, and keeps it from the site.
QUESTION = "x-webmcp-inspector"

_HERE = Path(__file__).parent
_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript"}
# These are served as they lie in this package, since they import each other by relative paths.
_ASSETS = {
    f"/{folder}/{file.name}": file
    for folder in ("inspector/static", "browser")
    for file in (_HERE.parent / folder).iterdir()
    if file.suffix in _MEDIA_TYPES
}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; frame-src *; "
    "img-src data:; form-action 'self'; base-uri 'none'"
)
_HEADERS = {"cache-control": "no-store", "x-content-type-options": "nosniff"}


def inspector_path(config: Config) -> str:
    return f"{config.paths.namespace}/inspector"


def with_local_site(proxy: Proxy, options: ServerOptions) -> ASGIApp:
    site = LocalSite(proxy)
    return Inspector(site, proxy, options, site)


class Inspector:
    def __init__(
        self, app: ASGIApp, proxy: Proxy, options: ServerOptions, site: LocalSite | None = None
    ) -> None:
        """With a `site`, the inspector can save, and tries tools with the person's cookies."""
        self._app, self._proxy, self._options, self._site = app, proxy, options, site
        self._templates = Jinja2Templates(_HERE / "templates")
        self._run = secrets.token_hex(4)
        self._statuses = Statuses()
        self._questions = Questions(proxy)
        self._saver = Saver(options.config_file or Path(), options.origin)
        self._sound_files: list[Version | None] = []  # As they were when they last loaded.

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request, base = Request(scope, receive), inspector_path(self._proxy.config)
        namespace, path, shell = (
            self._proxy.config.paths.namespace,
            scope["path"],
            self._shell(scope),
        )
        asset = path.startswith(namespace) and _ASSETS.get(path.removeprefix(namespace))
        is_shell = self._site and host_of(scope) == shell_host(self._site.addresses(scope).name)
        is_question = QUESTION in request.headers
        if not (is_shell or asset or is_question or f"{path}/".startswith(f"{base}/")):
            if not path.startswith(f"{namespace}/"):
                send = self._statuses.noting(request, fit_for_the_frame(send, shell))
            return await self._app(scope, receive, send)
        route = path.removeprefix(base)
        # Behind another server, such as a tunnel, every request would seem to be local.
        if not is_local_request(scope) or {"x-forwarded-for", "forwarded"} & {*request.headers}:
            response: Response = PlainTextResponse("The inspector answers only locally.\n", 403)
        elif self._site and not is_shell and (elsewhere := self._site.turn_away(scope)):
            response = elsewhere
        elif asset:
            response = Response(asset.read_bytes(), media_type=_MEDIA_TYPES[asset.suffix])
        elif is_shell and request.method == "POST":
            response = await answer_the_shell(request, route, self._saver)
        elif is_shell:
            response = self._shell_page(request, route)
        elif is_question:
            response = await self._answer(request)
        else:
            response = await run_in_threadpool(self._get, request, route)
        ancestors = shell if shell and not is_shell else "'none'"
        response.headers["content-security-policy"] = f"{_POLICY}; frame-ancestors {ancestors}"
        response.headers.update(_HEADERS)
        await response(scope, receive, send)

    def _shell(self, scope: Scope) -> str:
        """The origin of the page that saves. Empty where there is no file to save to."""
        return f"http://{shell_host(self._site.addresses(scope).local_host)}" if self._site else ""

    def _shell_page(self, request: Request, route: str) -> Response:
        if route not in ("", "/") or self._site is None:
            return PlainTextResponse("Not found\n", 404)
        typed, local = _typed_page(request), self._site.addresses(request.scope).local_host
        path = f"{inspector_path(self._proxy.config)}?{urlencode({'page': typed})}"
        page = self._text(request, "shell.html", target=typed, cards_page=f"http://{local}{path}")
        return HTMLResponse(page)

    def _get(self, request: Request, route: str) -> Response:
        config, site_map = self._proxy.config, self._questions.site_map
        render = partial(self._text, request)
        match route:
            case "" | "/":
                typed, shell = _typed_page(request), self._shell(request.scope)
                if shell and request.headers.get("sec-fetch-dest") == "document":
                    return RedirectResponse(f"{shell}/?{urlencode({'page': typed})}")
                target, other = target_in(typed, config.site_names)
                target = "/" if target.startswith(inspector_path(config)) else target
                return HTMLResponse(render("inspector.html", target=target, other_host=other))
            case "/status":
                status = {
                    "version": f"{self._run} {config.digest} {hash(str(config.origin))}",
                    "problems": self._problems(),
                    "site": site_map.changes,
                    "isCrawling": site_map.is_crawling,
                }
                return JSONResponse(status)
            case "/site":
                site_map.begin(config)
                pages = site_map.pages(config)
                lists = {"tools": listed_tools(config, pages), "pages": list(listed_pages(pages))}
                return HTMLResponse(render("site.html", map=site_map, **lists))
            case "/requests":
                since = request.query_params.get("since", "")
                recent = self._statuses.since(int(since)) if since.isdecimal() else []
                return JSONResponse({"count": self._statuses.count, "requests": recent})
            case "/explainer":
                return Response(explainer_script(), media_type=_MEDIA_TYPES[".js"])
            case "/findings":
                return HTMLResponse(render("findings.html", findings=explained_findings()))
        return PlainTextResponse("Not found\n", 404)

    async def _answer(self, request: Request) -> Response:
        if request.headers.get("origin") != f"http://{request.headers['host']}":
            return JSONResponse({"error": "Only the inspector's own page may ask this."}, 403)
        asked = self._to_site(request, with_query(request.scope).encode("latin-1"))
        target = "/" + asked.decode("latin-1").lstrip("/")
        cookie = request.headers.get("cookie", "") if self._site else ""
        try:
            order = parse_input(self._to_site(request, await request.body()))
            question, render = request.headers[QUESTION], partial(self._text, request)
            answer = partial(self._questions.answer, question, target, order, cookie, render)
            return JSONResponse(await run_in_threadpool(answer))
        except (Unavailable, NoBrowser) as error:
            return JSONResponse({"error": str(error)}, 502)
        except ValueError:
            return JSONResponse({"error": "The inspector did not understand this."}, 400)

    def _problems(self) -> list[str]:
        """What is wrong with the file as last saved. The proxy keeps its old rules meanwhile."""
        file, sources = self._options.config_file, self._proxy.config.sources
        versions = [version_of(each) for each in (file, *sources) if each]
        try:
            if file and versions != self._sound_files and (file.exists() or sources):
                refuse_own_address(self._options.load_config(file), self._options)
        except ConfigError as error:
            return [str(problem) for problem in error.problems]
        self._sound_files = versions
        return []

    def _to_site(self, request: Request, text: bytes) -> bytes:
        return self._site.addresses(request.scope).to_site(text) if self._site else text

    def _text(self, request: Request, template: str, **values: object) -> str:
        config = self._proxy.config
        return self._templates.get_template(template).render(
            base=inspector_path(config),
            shell=self._shell(request.scope),
            site=config.require_origin().base_url,
            file=Path(config.file_name).name,
            as_json=partial(json.dumps, indent=2, ensure_ascii=False),
            **values,
        )


def _typed_page(request: Request) -> str:
    """Another site may not choose it, as the frame loads it with every cookie."""
    is_from_elsewhere = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
    is_in_the_shell = request.headers.get("sec-fetch-dest") == "iframe"  # No other may frame it.
    return (
        "/" if is_from_elsewhere and not is_in_the_shell else request.query_params.get("page", "/")
    )
