"""What the browser script costs a page: its longest task, its CPU, and the time of a call.

Run from the project's root, as `python -m benchmarks.browser`. Needs the test extra and Chromium.
"""

import gzip
import json
import shutil
import statistics
import tempfile
import time
from contextlib import contextmanager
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
FIELDS = "<input name=who><input name=email type=email><textarea name=text></textarea>"
FORMS = f"""<form id=search action=/find><input name=q><button>Go</button></form>
<div><form id=navigating method=post action=/post>{FIELDS}<button>Send</button></form></div>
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
CALLS = 7


def page_of(cards, extra=""):
    listed = "".join(CARD.format(n=n) for n in range(cards))
    return document(f"{extra}<main>{FORMS}<div class=results>{listed}</div></main>")


@contextmanager
def traced(browser, page, figures):
    """Adds the longest task of the page's main thread, and the sum of all, in ms of CPU."""
    browser.start_tracing(page=page, categories=["disabled-by-default-devtools.timeline"])
    yield
    events = json.loads(browser.stop_tracing())["traceEvents"]
    mains = {(e["pid"], e["tid"]) for e in events if e["args"].get("name") == "CrRendererMain"}
    tasks = [e for e in events if e["name"] == "RunTask" and (e["pid"], e["tid"]) in mains]
    spent = [task.get("tdur", 0) / 1000 for task in tasks]
    figures += [max(spent), sum(spent)]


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
    return figures


def call(agent, site, tool, number):
    """Milliseconds from the call to its final answer."""
    agent.page.goto(site.url)
    agent.wait_until(lambda: agent.tools().get(tool, {}).get("title"))
    agent.page.wait_for_timeout(500)
    given = {"who": f"Visitor {number}", "email": "visitor@example.test", "text": "Hello there"}
    started = time.perf_counter()
    answer = agent.ask(tool, **({"q": "fern"} if tool == "search" else given))
    spent = (time.perf_counter() - started) * 1000
    assert answer["outcome"] in ("sent", "success"), answer
    if tool == "search":
        agent.page.wait_for_url("**/find?*")
    return spent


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
            print(f"A call on a {size} page: median ms to the answer")
            for tool in ("fetching", "navigating", "search"):
                times = [call(agent, site, tool, f"{size}{n}") for n in range(CALLS)]
                print(f"  {tool:20}{statistics.median(times):6.0f}")

        figures = []
        agent.page.goto(site.url)
        agent.page.wait_for_timeout(2000)
        with traced(browser, agent.page, figures):
            agent.ask("fetching", who="Last")
        print(f"The longest task of a call on the large page: {figures[0]:.0f} ms")
        for url in sorted(url for url in files if url.endswith(".js")):
            print(
                url.rpartition("/")[2], len(gzip.compress(httpx.get(url).content)), "bytes gzipped"
            )


if __name__ == "__main__":
    main()
