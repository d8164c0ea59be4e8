"""The example site's routes. It runs alone with `uvicorn webmcp_proxy.demo.site:app`."""

from pathlib import Path
from urllib.parse import parse_qsl

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.templating import Jinja2Templates

HERE = Path(__file__).parent
PLANTS = {
    "Boston fern": "Soft, arching fronds. Likes shade and damp air.",
    "Maidenhair fern": "Fine leaves on black stems. Never let it dry out.",
    "Monstera": "Large split leaves. Bright shade, water weekly.",
    "Snake plant": "Upright and hardy. Puts up with dark corners.",
    "String of pearls": "A trailing succulent. Full sun and little water.",
}

templates = Jinja2Templates(HERE / "templates")


async def home(request: Request) -> Response:
    return templates.TemplateResponse(request, "home.html")


async def search(request: Request) -> Response:
    query = request.query_params.get("q", "").strip()
    found = {
        name: care for name, care in PLANTS.items() if query.lower() in f"{name} {care}".lower()
    }
    return templates.TemplateResponse(request, "search.html", {"query": query, "found": found})


async def contact(request: Request) -> Response:
    fields = dict(parse_qsl((await request.body()).decode(errors="replace")))
    missing = [name for name in ("email", "message") if not fields.get(name, "").strip()]
    status, text = 200, f"Thank you. We will reply to {fields.get('email')}."
    if missing:
        status, text = 422, f"Please fill in: {', '.join(missing)}."
    if request.headers.get("accept") == "application/json":
        return JSONResponse({"sent": not missing, "message": text}, status)
    if missing:
        return templates.TemplateResponse(request, "notice.html", {"problem": text}, status)
    return RedirectResponse("/thanks", 303)


async def thanks(request: Request) -> Response:
    return templates.TemplateResponse(request, "notice.html")


app = Starlette(
    routes=[
        Route("/", home),
        Route("/search", search),
        Route("/contact", contact, methods=["POST"]),
        Route("/thanks", thanks),
        Mount("/static", StaticFiles(directory=HERE / "static")),
    ]
)
