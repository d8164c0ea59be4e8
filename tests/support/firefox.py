"""The system's Firefox with real keys and clicks, over WebDriver BiDi. Playwright needs its own build."""

import itertools
import json
import os
import socket
import subprocess
from contextlib import contextmanager

from websockets.sync.client import connect

from tests.support.servers import free_port, is_listening, wait_until

ENTER, TAB, CONTROL = "\ue007", "\ue004", "\ue009"
# `>>>` leads into a shadow root.
_FIND = "(css) => css.split('>>>').reduce((at, each) => (at?.shadowRoot ?? at)?.querySelector(each), document)"


@contextmanager
def firefox(program, folder):
    """It reaches only this machine: every other request goes to a port of ours that refuses it."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        preferences = {"proxy.type": 1, "proxy.failover_direct": "false"}
        for scheme in ("http", "ssl"):
            preferences[f"proxy.{scheme}"] = '"127.0.0.1"'
            preferences[f"proxy.{scheme}_port"] = closed.getsockname()[1]
        lines = [f'user_pref("network.{name}", {value});' for name, value in preferences.items()]
        folder.mkdir()
        (folder / "user.js").write_text("\n".join(lines))
        port, quiet = free_port(), {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        command = [program, "--headless", "--profile", folder, f"--remote-debugging-port={port}"]
        with subprocess.Popen(command, env=os.environ | {"HOME": str(folder)}, **quiet) as process:
            try:
                wait_until(lambda: is_listening(port), 90)
                with connect(f"ws://127.0.0.1:{port}/session", proxy=None, max_size=None) as wire:
                    yield Firefox(wire)
            finally:
                process.terminate()


class Firefox:
    """`depth` counts first frames inward from the tab's own page."""

    def __init__(self, wire):
        self._wire, self._ids = wire, itertools.count(1)
        self.send("session.new", capabilities={})
        self._tab = self.send("browsingContext.create", type="tab")["context"]
        size = {"width": 1400, "height": 850}
        self.send("browsingContext.setViewport", context=self._tab, viewport=size)

    def send(self, method, /, **params):
        self._wire.send(json.dumps({"id": next(self._ids), "method": method, "params": params}))
        return json.loads(self._wire.recv(60)).get("result", {})

    def visit(self, url):
        self.send("browsingContext.navigate", context=self._tab, url=url, wait="complete")

    def run(self, css, expression, depth=0):
        """An expression about the element `it`, as soon as it is truthy."""
        return self._remote(css, expression, depth)["value"]

    def click(self, css, depth=0):
        ready = (
            "!it.disabled && it.checkVisibility() && !it.scrollIntoView({block: 'center'})?.x && it"
        )
        element = {"sharedId": self._remote(css, ready, depth)["sharedId"]}
        move = {
            "type": "pointerMove",
            "x": 0,
            "y": 0,
            "origin": {"type": "element", "element": element},
        }
        press = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._perform("pointer", [move, *press], depth)

    def keys(self, text, depth=0):
        presses = [{"type": kind, "value": key} for key in text for kind in ("keyDown", "keyUp")]
        self._perform("key", presses, depth)

    def retype(self, css, text, depth=0):
        self.click(css, depth)
        presses = [("keyDown", CONTROL), ("keyDown", "a"), ("keyUp", "a"), ("keyUp", CONTROL)]
        self._perform("key", [{"type": kind, "value": key} for kind, key in presses], depth)
        self.keys(text, depth)

    def _perform(self, device, actions, depth):
        source = {"type": device, "id": device, "actions": actions}
        self.send("input.performActions", context=self._context(depth), actions=[source])

    def _context(self, depth):
        [context] = self.send("browsingContext.getTree", root=self._tab)["contexts"]
        for _ in range(depth):
            context = (context["children"] or [context])[0]
        return context["context"]

    def _remote(self, css, expression, depth):
        code = f"((it) => it && ({expression}))(({_FIND})({json.dumps(css)}))"

        def look():
            target = {"context": self._context(depth)}
            answer = self.send(
                "script.evaluate", expression=code, target=target, awaitPromise=False
            )
            return answer.get("result", {}).get("value") and answer["result"]

        return wait_until(look, 60)
