"""The example site's routes. It runs alone with `uvicorn webmcp_proxy.demo.site:app`."""

from pathlib import Path
from urllib.parse import parse_qsl

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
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
SLUGS = {name.lower().replace(" ", "-"): name for name in PLANTS}
SOLD_OUT = "Monstera"

templates = Jinja2Templates(HERE / "templates")


async def home(request: Request) -> Response:
    return templates.TemplateResponse(request, "home.html")


async def search(request: Request) -> Response:
    query = request.query_params.get("q", "").strip()
    plants = [(slug, name, PLANTS[name]) for slug, name in SLUGS.items()]
    found = [plant for plant in plants if query.lower() in " ".join(plant).lower()]
    return templates.TemplateResponse(request, "search.html", {"query": query, "found": found})


async def plant(request: Request) -> Response:
    name = SLUGS.get(request.path_params["slug"])
    if name is None:
        raise HTTPException(404)
    return templates.TemplateResponse(request, "plant.html", {"name": name, "care": PLANTS[name]})


async def visit(request: Request) -> Response:
    return templates.TemplateResponse(request, "visit.html", {"plants": PLANTS})


async def sitemap(request: Request) -> Response:
    paths = ["", "visit", *(f"plants/{slug}" for slug in SLUGS)]
    context = {"urls": [f"{request.base_url}{path}" for path in paths]}
    return templates.TemplateResponse(request, "sitemap.xml", context, media_type="application/xml")


async def reserve(request: Request) -> Response:
    name = (await _fields(request)).get("plant")
    if name not in PLANTS or name == SOLD_OUT:
        return JSONResponse({"message": f"Sorry, {name} is sold out."}, 409)
    return JSONResponse({"message": f"One {name} is waiting for you at the counter."})


async def book(request: Request) -> Response:
    fields = await _fields(request)
    if fields.get("website") or not fields.get("consent"):
        problem = "We can only book a tour for a person who agrees to be contacted."
        return templates.TemplateResponse(request, "notice.html", {"problem": problem}, 422)
    return RedirectResponse("/thanks", 303)


async def contact(request: Request) -> Response:
    fields = await _fields(request)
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


async def _fields(request: Request) -> dict[str, str]:
    return dict(parse_qsl((await request.body()).decode(errors="replace")))


app = Starlette(
    routes=[
        Route("/", home),
        Route("/search", search),
        Route("/plants/{slug}", plant),
        Route("/visit", visit),
        Route("/sitemap.xml", sitemap),
        Route("/reserve", reserve, methods=["POST"]),
        Route("/book", book, methods=["POST"]),
        Route("/contact", contact, methods=["POST"]),
        Route("/thanks", thanks),
        Mount("/static", StaticFiles(directory=HERE / "static")),
    ]
)
