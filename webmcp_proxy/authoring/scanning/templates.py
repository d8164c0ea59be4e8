"""Telling that a page is made like others, so that a browser need not load it too."""

import re
from collections import defaultdict
from collections.abc import Hashable

from webmcp_proxy.authoring.pages import Page, Unavailable
from webmcp_proxy.authoring.scanning.built_by_script import looks_built_by_script
from webmcp_proxy.authoring.scanning.page_reader import PageReader
from webmcp_proxy.authoring.scanning.purposes import ON_MANY_PAGES
from webmcp_proxy.authoring.stamped import StampedPage
from webmcp_proxy.config import Config

_ENOUGH = 2  # Two pages of a template show which of its words differ from page to page.
_BUILDS_FIELDS = re.compile(r"<input|<textarea|\bforms?\b", re.IGNORECASE)


class Templates:
    def __init__(self) -> None:
        self._examples: dict[Hashable, list[str]] = defaultdict(list)

    def example_for(self, page: Page) -> str | None:
        """The name of an earlier page that stands for this one. Else this one is noted."""
        template = _template_of(page)
        examples = self._examples[template] if template else []
        if len(examples) >= _ENOUGH:
            return examples[0]
        examples.append(page.name)
        return None


def _template_of(page: Page) -> Hashable:
    """Its forms, its scripts, and the empty places in which those could build more."""
    try:
        served = StampedPage(page, Config())
    except Unavailable:
        return None
    tree = served.document.tree
    if page.context.status != 200 or looks_built_by_script(tree):
        return None
    forms = tuple(
        (form.identity, form.refusal, form.language, form.is_shown)
        + (() if form.purpose in ON_MANY_PAGES else (_without_numbers(form.wording.heading),))
        for form in PageReader(served, 0).sightings()
    )
    scripts = (
        (node.attrs.get("src") or "").partition("?")[0]
        or " ".join(_BUILDS_FIELDS.findall(node.text()))
        for node in tree.css("script")
    )
    places = (
        f"{node.tag} {node.id} {node.attrs.get('class')}"
        for node in tree.css("body :not(:has(*))")
        if (node.tag in ("div", "section") or "-" in (node.tag or "")) and not node.text().strip()
    )
    return forms, frozenset(map(_without_numbers, (*scripts, *places)))


def _without_numbers(text: str) -> str:
    return re.sub(r"\d+", "0", text)
