"""Listing and calling a page's tools in Chromium, over the DevTools protocol as an agent does."""

import json
import time
from contextlib import suppress

from playwright.sync_api import Error

ASK_FORM_RESULT = """async () => {
    const tool = (await document.modelContext.getTools()).find(({name}) => name == "form_result");
    return tool && document.modelContext.executeTool(tool, {});
}"""


class Agent:
    def __init__(self, page):
        self.page = page
        self._answers = {}
        self._cdp = page.context.new_cdp_session(page)
        self._cdp.on("WebMCP.toolResponded", self._record)
        self._cdp.send("WebMCP.enable")

    def _record(self, event):
        # The protocol leaves JSON unparsed when its only non-ASCII text is Latin-1.
        if isinstance(output := event.get("output"), str) and output.startswith(("{", "[")):
            event["output"] = json.loads(output)
        self._answers.setdefault(event["invocationId"], []).append(event)

    def visit(self, url, *expected):
        """Load a page, wait for the expected tools, and give all of them by name."""
        self.page.goto(url)
        self.wait_until(lambda: set(expected) <= set(self.every_tool()))
        return self.tools()

    def tools(self):
        """All but `form_result`, which stands beside any form's tool."""
        return {name: tool for name, tool in self.every_tool().items() if name != "form_result"}

    def every_tool(self):
        # As text, since a page that has replaced the browser's globals breaks Playwright's copying.
        tools = self.page.evaluate(
            """async () => JSON.stringify((await document.modelContext.getTools()).map(
                ({name, title, description, inputSchema, annotations}) =>
                    ({name, title, description, inputSchema, annotations})))"""
        )
        return {tool["name"]: tool for tool in json.loads(tools)}

    def start(self, name, arguments):
        """Begin a call, and give its id."""
        frame = self._cdp.send("Page.getFrameTree")["frameTree"]["frame"]["id"]
        call = {"frameId": frame, "toolName": name, "input": arguments}
        return self._cdp.send("WebMCP.invokeTool", call)["invocationId"]

    def answers(self, call):
        return self._answers.get(call, [])

    def answer(self, call):
        """Wait for the call's first answer: `status`, and `output` or `errorText`."""
        return self.wait_until(lambda: self.answers(call))[0]

    def call(self, name, arguments):
        return self.answer(self.start(name, arguments))

    def result(self, call):
        """What a call comes to once its form has gone, be it on the next page."""
        output = self.answer(call)["output"]
        if output and isinstance(output, list):
            return output[0]["result"]
        if output and output.get("outcome") not in ("loading", "waiting"):
            return output
        return self.form_result(other_than=("loading", "waiting"))

    def form_result(self, other_than=("loading",)):
        """Ask `form_result` until it gives an outcome other than these."""

        def told():
            with suppress(Error):  # The page may be changing.
                answer = json.loads(self.page.evaluate(ASK_FORM_RESULT) or "null")
                return answer and answer.get("outcome") not in other_than and answer

        return self.wait_until(told)

    def ask(self, name, /, **arguments):
        return self.result(self.start(name, arguments))

    def start_waiting(self, name, /, **arguments):
        """Make a call that leaves the form to the person, and give its id."""
        call = self.start(name, arguments)
        answer = self.answer(call)["output"]
        assert answer["outcome"] == "waiting", answer
        return call

    def wait_until(self, condition, seconds=20):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < deadline, "the condition never came true"
            self.page.wait_for_timeout(20)  # Playwright delivers events only while it waits.
        return result
