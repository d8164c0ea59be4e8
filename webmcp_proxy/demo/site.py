"""The example site's routes. It runs alone with `uvicorn webmcp_proxy.demo.site:app`."""

import re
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
# Each tool's lines of the config, for the pages to show.
RULES = {
    found[1]: found[0]
    for found in re.finditer(
        r'\[\[\w+\]\]\nname = "(\w+)"(\n.+)+', (HERE / "webmcp.toml").read_text(encoding="utf-8")
    )
}

templates = Jinja2Templates(HERE / "templates")
templates.env.globals.update(plants=PLANTS, rules=RULES)


async def home(request: Request) -> Response:
    return templates.TemplateResponse(request, "home.html")


async def search(request: Request) -> Response:
    """The plants that have the most of the words."""
    query = request.query_params.get("q", "").strip()
    words = _words(query)
    hits = {slug: len(words & _words(f"{name} {PLANTS[name]}")) for slug, name in SLUGS.items()}
    most = max(*hits.values(), 1)
    found = {slug: name for slug, name in SLUGS.items() if hits[slug] == most}
    return templates.TemplateResponse(request, "search.html", {"query": query, "found": found})


def _words(text: str) -> set[str]:
    """Each word is cut short, so that "ferns" finds "fern", and "shady" finds "shade"."""
    return {word.removesuffix("s")[:4] for word in re.findall(r"\w{3,}", text.lower())} - {"and"}


async def plant(request: Request) -> Response:
    name = SLUGS.get(request.path_params["slug"])
    if name is None:
        raise HTTPException(404)
    return templates.TemplateResponse(request, "plant.html", {"name": name})


async def visit(request: Request) -> Response:
    chosen = request.query_params.get("plant")
    context = {"chosen": chosen if chosen in PLANTS else None}
    return templates.TemplateResponse(request, "visit.html", context)


async def sitemap(request: Request) -> Response:
    paths = ["", "visit", *(f"plants/{slug}" for slug in SLUGS)]
    context = {"urls": [f"{request.base_url}{path}" for path in paths]}
    return templates.TemplateResponse(request, "sitemap.xml", context, media_type="application/xml")


async def reserve(request: Request) -> Response:
    name = (await _fields(request)).get("plant")
    done = f"One {name} is waiting for you at the counter."
    return _answer(request, _problem_with(name), done)


async def deliver(request: Request) -> Response:
    fields = await _fields(request)
    return _answer(request, _problem_with(fields.get("plant")) or _missing(fields, "address"))


async def book(request: Request) -> Response:
    fields = await _fields(request)
    if fields.get("website") or not fields.get("consent"):
        return _answer(request, "We can only book a tour for a person who agrees to be contacted.")
    return _answer(request, _missing(fields, "email", "day"))


async def contact(request: Request) -> Response:
    fields = await _fields(request)
    done = f"Thank you. We will reply to {fields.get('email')}."
    return _answer(request, _missing(fields, "email", "message"), done)


async def thanks(request: Request) -> Response:
    return _notice(request, "Thank you", "We have your request, and will write to you soon.")


async def not_found(request: Request, _error: Exception) -> Response:
    return _notice(request, "Nothing grows here", "There is no page at this address.", 404)


def _problem_with(plant: str | None) -> str | None:
    if plant not in PLANTS:
        return "Please choose one of our plants."
    return f"Sorry, {plant} is sold out." if plant == SOLD_OUT else None


def _missing(fields: dict[str, str], *names: str) -> str | None:
    missing = ", ".join(name for name in names if not fields.get(name, "").strip())
    return f"Please fill in: {missing}." if missing else None


def _answer(request: Request, problem: str | None, done: str = "") -> Response:
    if request.headers.get("accept") == "application/json":
        answer = {"sent": not problem, "message": problem or done}
        return JSONResponse(answer, 422 if problem else 200)
    if problem:
        return _notice(request, "Not sent", problem, 422)
    return RedirectResponse("/thanks", 303)


def _notice(request: Request, title: str, text: str, status: int = 200) -> Response:
    context = {"title": title, "text": text, "is_problem": status == 422}
    return templates.TemplateResponse(request, "notice.html", context, status)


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
        Route("/deliver", deliver, methods=["POST"]),
        Route("/book", book, methods=["POST"]),
        Route("/contact", contact, methods=["POST"]),
        Route("/thanks", thanks),
        Mount("/static", StaticFiles(directory=HERE / "static")),
    ],
    exception_handlers={404: not_found},
)
