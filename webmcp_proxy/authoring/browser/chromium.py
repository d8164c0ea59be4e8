"""Starting Chromium with WebMCP on, and opening a page in it."""

import json
import os
import shutil
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any

from webmcp_proxy.authoring.browser import NoBrowser
from webmcp_proxy.authoring.browser.gate import Gate
from webmcp_proxy.authoring.browser.hosting import Hosted
from webmcp_proxy.authoring.pages import Unavailable
from webmcp_proxy.urls import site_of

if TYPE_CHECKING:
    from playwright.sync_api import Browser, HttpCredentials, Page

LOAD_SECONDS = 30

_PROGRAMS = (
    *("chromium", "chromium-browser", "google-chrome", "google-chrome-stable"),
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
)
_FLAGS = (
    "--enable-blink-features=WebMCP",
    "--disable-gpu",
    # Chromium's toolbar is made of pages, which double the cost of each profile. The flag replaces
    # Playwright's own, so its last two lines repeat what we need of that.
    "--disable-features=InitialWebUI,PreloadTopChromeWebUI,WebUIReloadButton,WebUIOmniboxPopup,"
    "WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,"
    "RenderDocument,"  # With it, a tab that is closed just as a page arrives stays open for ever.
    "DestroyProfileOnBrowserClose,HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,PaintHolding,"
    "MediaRouter,OptimizationHints,NetworkTimeServiceQuerying,AimEnabled,PreconnectToSearch",
    # Nothing may go round the gate, be it UDP or the browser's own traffic.
    "--disable-quic",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--autofill-server-url=http://127.0.0.1:1/",  # By default, autofill would ask Google.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)
# The list comes as text, because Playwright would drop a key named __proto__.
# Chrome 160 renames a tool's `window` to `source`.
_LIST_TOOLS = """async () => JSON.stringify((await document.modelContext.getTools())
    .filter((tool) => (tool.source ?? tool.window) === window)
    .map(({name, description, inputSchema, annotations}) =>
        ({name, description, inputSchema, isWrite: annotations?.readOnlyHint === false})))"""


@contextmanager
def chromium() -> Iterator["Browser"]:
    try:
        from playwright.sync_api import Error, sync_playwright
    except ImportError:
        raise NoBrowser("this needs Playwright: install webmcp-proxy[browser]") from None
    named = os.environ.get("WEBMCP_CHROMIUM")
    if named and not shutil.which(named):
        raise NoBrowser(f"Chromium did not start, as WEBMCP_CHROMIUM names no program: {named}")
    program = named or next(filter(None, map(shutil.which, _PROGRAMS)), None)
    with sync_playwright() as playwright:
        launch = partial(playwright.chromium.launch, executable_path=program, args=_FLAGS)
        try:
            try:
                browser = launch(chromium_sandbox=True)  # Live sites' scripts will run in it.
            except Error:
                browser = launch()  # Root and most containers can have no sandbox.
        except Error as error:
            raise NoBrowser(
                f"Chromium did not start ({first_line(error)}); install it, run "
                "`playwright install chromium`, or name it in WEBMCP_CHROMIUM"
            ) from None
        with browser:
            yield browser


@cache
def explain_script() -> str:
    """It defines `explaining`, which has what browser/src/explain.ts exports."""
    return (files("webmcp_proxy.browser") / "built" / "explain.js").read_text("utf-8")


class Tab:
    def __init__(self, page: "Page", gate: Gate) -> None:
        self.page, self.gate = page, gate
        self.cdp = page.context.new_cdp_session(page)
        self.status = 200  # The status of the page that the tab was opened at.
        self.has_moved_on = False  # True if a new document came since the last call began.
        self._announced: dict[tuple[str, str], dict[str, Any]] = {}
        self._answers: dict[str, list[dict[str, Any]]] = defaultdict(list)
        self.cdp.on("WebMCP.toolsAdded", lambda event: self._note_tools(event["tools"]))
        self.cdp.on("WebMCP.toolResponded", lambda e: self._answers[e["invocationId"]].append(e))
        page.on("domcontentloaded", lambda _: setattr(self, "has_moved_on", True))

    def _note_tools(self, tools: list[dict[str, Any]]) -> None:
        self._announced |= {(tool["frameId"], tool["name"]): tool for tool in tools}

    def open(self, url: str) -> None:
        from playwright.sync_api import TimeoutError

        answer = self.page.goto(url, wait_until="domcontentloaded", timeout=LOAD_SECONDS * 1000)
        self.status = answer.status if answer else self.status
        with suppress(TimeoutError):  # An advert that never loads is no reason to give up.
            self.page.wait_for_load_state("load", timeout=5000)

    def set_cookies(self, header: str, url: str) -> None:
        from playwright.sync_api import Error

        for key, _, value in (pair.strip().partition("=") for pair in header.split(";")):
            with suppress(Error):  # No browser would have sent such a cookie.
                self.cdp.send("Network.setCookie", _cookie(key, value, url))

    def offers(self, name: str) -> bool:
        from playwright.sync_api import Error

        with suppress(Error):  # The tab may be between two pages, or on one without WebMCP.
            return name in self.tools()
        return False

    def invoke(self, name: str, arguments: dict[str, Any]) -> list[dict[str, Any]]:
        """Begin a call. Its answers join the list as they come."""
        frame = self.cdp.send("Page.getFrameTree")["frameTree"]["frame"]["id"]
        # From Chrome 160 on a tool has an id, which takes the place of its name.
        tool_id = self._announced.get((frame, name), {}).get("toolId")
        which = {"toolId": tool_id} if tool_id else {"toolName": name}
        self.has_moved_on = False
        begun = self.cdp.send("WebMCP.invokeTool", {"frameId": frame, **which, "input": arguments})
        return self._answers[begun["invocationId"]]

    def tools(self, to_site: Callable[[bytes], bytes] = bytes) -> dict[str, dict[str, Any]]:
        listed = json.loads(to_site(self.page.evaluate(_LIST_TOOLS).encode()))
        return {tool["name"]: tool for tool in listed}

    def evaluate_with(self, module: str, body: str) -> Any:
        """Run an async function's body in the page, with a module and `explaining` in scope."""
        code = f"{explain_script()}\n{_module(module)}\n{body}"
        return self.page.evaluate(f"async () => {{ {code} }}")

    def settle(self, quiet: int) -> None:
        """Wait until the page has not changed for so many milliseconds. One that hangs fails."""
        code = f"{_module('snapshot.js')}\nawait settled(document, {quiet}); return true"
        self.page.wait_for_function(f"async () => {{ {code} }}", timeout=LOAD_SECONDS * 1000)

    def snapshot(self) -> bytes:
        """The page as its scripts and stylesheets leave it."""
        body = "await settled(document); return snapshot(document)"
        return str(self.evaluate_with("snapshot.js", body)).encode(errors="replace")

    def wait_until(self, condition: Callable[[], object], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not condition():
            if time.monotonic() > deadline:
                return False
            self.page.wait_for_timeout(25)  # Playwright delivers events only while it waits.
        return True


@contextmanager
def blank_tab(browser: "Browser", credentials: "HttpCredentials | None" = None) -> Iterator[Tab]:
    """A tab in a fresh profile, which reaches the network only through its gate."""
    with (
        Gate() as gate,
        browser.new_context(
            proxy={"server": gate.url, "bypass": "<-loopback>"},
            service_workers="block",
            accept_downloads=False,
            http_credentials=credentials,
        ) as context,
    ):
        tab = Tab(context.new_page(), gate)
        _switch_on(tab)
        yield tab


@contextmanager
def failures_of(page_name: str) -> Iterator[None]:
    """Turns what goes wrong in the browser into Unavailable."""
    from playwright.sync_api import Error

    try:
        yield
    except Error as error:
        raise Unavailable(page_name, f"in Chromium: {first_line(error)}") from None


@contextmanager
def tab_at(browser: "Browser", hosted: Hosted, name: str, cookie: str = "") -> Iterator[Tab]:
    """Load the page in a fresh profile. If it fails, Unavailable calls it by `name`."""
    with failures_of(name), blank_tab(browser, _credentials(hosted)) as tab:
        tab.gate.allows = lambda *place: hosted.only in (None, place)
        tab.set_cookies(cookie, hosted.url)
        tab.open(hosted.url)
        is_ours = site_of(tab.page.url) == site_of(hosted.url)
        if is_ours and not tab.page.evaluate("'modelContext' in document"):
            raise Unavailable(name, "has no WebMCP in the browser, which needs https")
        yield tab


def _module(name: str) -> str:
    return Path(__file__).with_name(name).read_text("utf-8").replace("\nexport ", "\n")


def _switch_on(tab: Tab) -> None:
    from playwright.sync_api import Error

    try:
        tab.cdp.send("WebMCP.enable")
    except Error:
        raise NoBrowser("this Chromium is too old for WebMCP; version 156 has it") from None


def _credentials(hosted: Hosted) -> "HttpCredentials | None":
    if hosted.login is None:
        return None
    return {"username": hosted.login[0], "password": hosted.login[1], "origin": site_of(hosted.url)}


def _cookie(name: str, value: str, url: str) -> dict[str, Any]:
    is_secure = name.startswith(("__Secure-", "__Host-"))
    return {"name": name, "value": value, "url": url, "path": "/", "secure": is_secure}


def first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]
