"""What the browser script costs a page: its longest task, its CPU, and the time of a call.

Run from the project's root, as `python -m benchmarks.browser`. Needs the test extra and Chromium.
"""

import gzip
import json
import shutil
import statistics
import tempfile
import time
from contextlib import contextmanager, nullcontext
from pathlib import Path

import httpx
from playwright.sync_api import sync_playwright

from tests.conftest import CHROMIUM_FLAGS
from tests.support.agent import Agent
from tests.support.page_table import document, proxied_site

RULES = "".join(
    f'[[forms]]\nname = "{name}"\ndescription = "Form."\nselector = "#{name}"\nautosubmit = true\n'
    for name in ("fetching", "navigating", "search")
)
RULES += '[[forms]]\nname = "waiting"\ndescription = "Form."\nselector = "#waiting"\n'
FIELDS = "<input name=who><input name=email type=email><textarea name=text></textarea>"
FORMS = f"""<form id=search action=/find><input name=q><button>Go</button></form>
<div><form id=navigating method=post action=/post>{FIELDS}<button>Send</button></form></div>
<div><form id=waiting method=post action=/post>{FIELDS}<button>Send</button></form></div>
<div><form id=fetching>{FIELDS}<button>Send</button></form><p id=out role=status></p></div>
<script>fetching.onsubmit = async (event) => {{
  event.preventDefault();
  await fetch("/post", {{ method: "POST", body: new FormData(fetching) }});
  out.textContent = "Thank you, " + fetching.who.value;
}}</script>"""
CARD = """<article class=card><h3><a href=/{n}>Fern number {n}</a></h3><p>Likes <b>shade</b>
and <span class=note>damp soil</span>.<ul><li><a href=/tag/{n}>Tag</a><li>In stock</ul></article>"""
# A clock, a feed that grows and shrinks, and a poll, as on a news site.
BUSY = """<aside style="position:fixed;right:0;top:0"><p id=clock></p><ul id=feed></ul></aside>
<script>
setInterval(() => (clock.textContent = "At " + Date.now()), 50);
setInterval(() => {
  feed.prepend(Object.assign(document.createElement("li"), { textContent: "News" }));
  feed.children[5]?.remove();
}, 200);
setInterval(() => fetch("/poll"), 500);
</script>"""
CALLS = 5
RUNS_SCRIPT = {"FunctionCall", "TimerFire", "EventDispatch", "RunMicrotasks", "v8.evaluateModule"}


def page_of(cards, extra=""):
    listed = "".join(CARD.format(n=n) for n in range(cards))
    return document(f"{extra}<main>{FORMS}<div class=results>{listed}</div></main>")


@contextmanager
def traced(browser, page, figures):
    """Adds the main thread's longest run of script, its longest task and all tasks, in CPU ms."""
    timeline = ["devtools.timeline", "disabled-by-default-devtools.timeline", "v8.execute"]
    browser.start_tracing(page=page, categories=timeline)
    yield
    events = json.loads(browser.stop_tracing())["traceEvents"]
    mains = {(e["pid"], e["tid"]) for e in events if e["args"].get("name") == "CrRendererMain"}
    events = [e for e in events if (e["pid"], e["tid"]) in mains and "tdur" in e]
    scripts = [e["tdur"] / 1000 for e in events if e["name"] in RUNS_SCRIPT]
    tasks = [e["tdur"] / 1000 for e in events if e["name"] == "RunTask"]
    figures += [max(scripts), max(tasks), sum(tasks)]


def loading(browser, url, has_script):
    """The page is laid out before our loader may run, so that its own first frame is left out."""
    figures, held = [], []
    with browser.new_context() as context:
        page = context.new_page()
        page.route("**/loader.*", lambda route: held.append(route))
        page.goto(url, wait_until="commit")
        page.wait_for_timeout(2500)
        with traced(browser, page, figures):
            held[0].continue_() if has_script else held[0].abort()
            page.wait_for_timeout(3000)
    return figures[1:]


def by_tool(agent, tool, given):
    answer = agent.ask(tool, **given)
    assert answer["outcome"] in ("sent", "success"), answer


def until_waiting(agent, tool, given):
    agent.start_waiting(tool, **given)


def by_hand(agent, tool, given):
    """The site's own time: the form is sent with no call, until its answer is in the page."""
    agent.page.evaluate(
        """([form, given]) => { for (const name in given) window[form][name].value = given[name];
        setTimeout(() => window[form].requestSubmit()) }""",
        [tool, given],
    )
    shown = {
        "fetching": "out.textContent",
        "navigating": "!window.out",
        "search": "location.search",
    }
    agent.page.wait_for_function(f"{shown[tool]} && document.readyState == 'complete'", polling=10)


def sending(agent, site, send, tool, trace=None):
    """Milliseconds from the start to the final answer, on a page that is newly loaded."""
    agent.page.goto(site.url)
    agent.wait_until(lambda: agent.tools().get(tool, {}).get("title"))
    agent.page.evaluate("sessionStorage.clear()")  # Or a write would not be sent again.
    agent.page.wait_for_timeout(300)
    given = {"who": "Visitor", "email": "visitor@example.test", "text": "Hello there"}
    with trace or nullcontext():
        started = time.perf_counter()
        send(agent, tool, {"q": "fern"} if tool == "search" else given)
        spent = (time.perf_counter() - started) * 1000
        if tool == "search":
            agent.page.wait_for_url("**/find?*")
        agent.page.wait_for_timeout(100)  # For the answer to be drawn.
    return spent


def row(browser, agent, site, tool):
    """Timed without the trace, which slows the page."""
    ways, call, hand = (by_tool, by_hand), [], []
    times = [
        statistics.median(sending(agent, site, way, tool) for _ in range(CALLS)) for way in ways
    ]
    for way, figures in zip(ways, (call, hand), strict=True):
        sending(agent, site, way, tool, traced(browser, agent.page, figures))
    return [*times, call[0], call[1], hand[1]]


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        proxied_site(Path(folder), RULES) as site,
        sync_playwright() as playwright,
    ):
        options = {"executable_path": shutil.which("chromium")}
        plain = playwright.chromium.launch(**options, args=CHROMIUM_FLAGS)
        flags = [*CHROMIUM_FLAGS, "--enable-features=WebMCP"]
        browser = playwright.chromium.launch(**options, args=flags)
        site.pages = {"/post": document("<p>Thank you."), "/poll": "ok", "/find": page_of(20)}

        site.pages["/"] = page_of(2000, BUSY)
        print("Three seconds of a large, busy page: longest task, and all tasks, in ms of CPU")
        for name, which, has_script in [
            ("no script of ours", plain, False),
            ("without WebMCP", plain, True),
            ("with WebMCP", browser, True),
        ]:
            print(f"  {name:20}{'{:6.0f}{:6.0f}'.format(*loading(which, site.url, has_script))}")

        agent, files = Agent(browser.new_page()), set()
        agent.page.on("request", lambda request: files.add(request.url))
        for size, page in [("small", page_of(5)), ("large, busy", page_of(2000, BUSY))]:
            site.pages["/"] = page
            print(f"A {size} page, in ms: the median to the answer, by a call and by hand;")
            print("a call's longest run of script; the longest task, by a call and by hand")
            for tool in ("fetching", "navigating", "search"):
                figures = row(browser, agent, site, tool)
                print(f"  {tool:20}{''.join(f'{each:6.0f}' for each in figures)}", flush=True)
            waits = (sending(agent, site, until_waiting, "waiting") for _ in range(CALLS))
            print(f"  {'until waiting':20}{statistics.median(waits):6.0f}")

        for url in sorted(url for url in files if url.endswith(".js")):
            print(
                url.rpartition("/")[2], len(gzip.compress(httpx.get(url).content)), "bytes gzipped"
            )


if __name__ == "__main__":
    main()
