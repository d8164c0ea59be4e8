"""`dev` in front of a scripted origin, shared by the tests of a module."""

import re
from contextlib import contextmanager

import httpx

from tests.support.commands import serve_pages
from tests.support.servers import Command, wait_until


class Dev(Command):
    def __init__(self, folder, origin, config):
        (folder / "webmcp.toml").write_text(config)
        super().__init__(folder, "dev")
        self.origin, self.config = origin, config
        self.local, self.host = wait_until(lambda: re.findall("Open (http://(.*))/", self.log))[0]

    @contextmanager
    def serving(self, pages):
        """For one test, with a `client` that asks under the local name."""
        self.pages = pages
        self.origin.reset()
        serve_pages(self.origin, pages)
        with httpx.Client(base_url=self.url, headers={"host": self.host}) as self.client:
            yield
        if self.config_file.read_text() != self.config:
            self.reconfigure(self.config)

    def sent(self):
        return [each for each in self.origin.requests if each.method == "POST"]
