import tomllib

import pytest

from tests.support.page_table import document
from webmcp_proxy.authoring.pages import Page
from webmcp_proxy.authoring.scanning.proposals import Survey
from webmcp_proxy.authoring.scanning.writing import new_config
from webmcp_proxy.authoring.stamped import StampedPage
from webmcp_proxy.config import parse_config
from webmcp_proxy.page import PageContext


def stamped(target, markup, config):
    """Without a target, it is a saved page."""
    context = PageContext(target=target, origin=target and "https://site.test", charset="utf-8")
    return StampedPage(Page(target or "saved.html", document(markup).encode(), context), config)


class Scanned:
    def __init__(self, pages):
        """`pages` is markup by request target, or the markup of one page."""
        pages, empty = pages if isinstance(pages, dict) else {"/page": pages}, parse_config("")
        survey = Survey(empty, [stamped(*page, empty) for page in pages.items()])
        self.text = new_config(survey, "")
        self.rules = tomllib.loads(self.text).get("forms", [])
        self._config = parse_config(self.text)

    @property
    def rule(self):
        [rule] = self.rules
        return rule

    def tools_on(self, target, markup):
        """The tool that each form is, on a page that the scan need not have seen."""
        page = stamped(target, markup, self._config)
        return [page.tool_name(form.element) for form in page.forms]


@pytest.fixture
def scan():
    return Scanned
