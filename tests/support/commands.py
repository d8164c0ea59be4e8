"""Running a command in this process, in a folder of its own."""

import json
from contextlib import chdir

from click.testing import CliRunner

from webmcp_proxy.cli import main


class Folder:
    def __init__(self, path):
        self.path = path

    def write(self, name, content):
        data = content.encode() if isinstance(content, str) else content
        (self.path / name).write_bytes(data)
        return name

    def read(self, name):
        return (self.path / name).read_bytes()

    def run(self, *arguments, stdin=None):
        """It finds no Chromium. The fixture `in_browser` lends it one."""
        runner = CliRunner(env={"WEBMCP_CHROMIUM": "none"})
        with chdir(self.path):
            return runner.invoke(main, arguments, input=stdin, catch_exceptions=False)

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json").stdout)


def serve_pages(origin, pages):
    """`pages` maps a target to a body, or to the arguments of `Wire.reply`. The rest is 404."""

    def script(request, wire):
        page = pages.get(request.target, pages.get(request.target.partition("?")[0]))
        if page is None:
            return wire.reply(b"Not found", 404)
        page = page if isinstance(page, dict) else {"body": page}
        body = page.get("body", b"")
        wire.reply(**{**page, "body": body.encode() if isinstance(body, str) else body})

    origin.script = script
