"""A page read whole, with a config's rules applied to it."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache

import tinycss2
from selectolax.lexbor import LexborNode

from webmcp_proxy.authoring.forms.reading import Form, PageIndex
from webmcp_proxy.authoring.pages import Page, Unavailable
from webmcp_proxy.browser.script import loaders_in
from webmcp_proxy.config import Config, FormRule
from webmcp_proxy.config.globs import path_of
from webmcp_proxy.config.selectors import list_parts
from webmcp_proxy.page import Rewrite
from webmcp_proxy.page.parse.document import Element
from webmcp_proxy.page.parse.limits import Unstampable
from webmcp_proxy.page.parse.parsing import page_encoding, parse_whole
from webmcp_proxy.page.rewriter import page_too_large
from webmcp_proxy.page.stamping import Stamping
from webmcp_proxy.stamper import page_rewriter
from webmcp_proxy.urls import pathname_of


class StampedPage:
    def __init__(self, source: Page, config: Config, *, as_served: bool = True) -> None:
        """Raises Unavailable for what is no page, or one that the proxy could not read.

        Unless `as_served`, the rules apply even where the proxy would leave the page alone.
        """
        self.source, self.config = source, config
        self.path = source.context.target and path_of(source.context.target)
        self.is_excluded = bool(self.path and self.path in config.injection.excluded)
        source.require_html()
        try:
            if len(source.body) > config.injection.max_page_bytes:
                raise page_too_large(config)
            self.document = parse_whole(
                source.body, page_encoding(source.body, source.context.charset)
            )
        except Unstampable as refusal:
            raise Unavailable(source.name, f"cannot be stamped: {refusal}") from None
        pages = page_rewriter(config)
        self.skipped = source.skipped or pages.why_not(self.path)
        self.rules = [] if self.skipped and as_served else pages.rules_for(source.context)
        found = self._rules_with_a_form()
        names = {rule.name for rule in found}
        # These are the rules for this path whose selector finds no form.
        self.unmatched = [rule for rule in self.rules if rule.name not in names]
        self.stamping = Stamping(self.document, found, {rule.name for rule in config.forms})
        self.index = PageIndex(self.document)
        self.forms = [Form(element, self.index) for element in self.document.forms]

    @cached_property
    def beyond_the_forms(self) -> Rewrite:
        """The proxy's other insertions. One rule that needs the script is enough to cause them."""
        rules = [rule for rule in self.rules if rule.needs_script][:1]
        rewrite = self.source.rewritten_by(page_rewriter(self.config), rules)
        rewrite.findings = [finding for finding in rewrite.findings if finding.rule is None]
        return rewrite

    @cached_property
    def has_script(self) -> bool:
        """True if the page loads our script once the proxy has rewritten it."""
        texts = (self.source.body, *(text for _, text in self.beyond_the_forms.insertions))
        return any(loaders_in(text, self.config) for text in texts)

    def container_for(self, rule: FormRule) -> LexborNode | None:
        """What the selector of an unmatched rule finds in place of a form."""
        if _selects_only_forms(rule.selector):
            return None
        return self.document.tree.css_first(self.document.linear(rule.selector))

    def rule_of(self, form: Element) -> FormRule | None:
        return self.stamping.taken.get(form)

    @cached_property
    def _came_through_a_proxy(self) -> bool:
        return loaders_in(self.source.as_served or self.source.body, self.config) > 0

    def was_stamped(self, form: Element) -> bool:
        """True if a proxy stamped the form. A proxy puts its attributes before all others."""
        first = [*form.attributes][:2]
        return first == ["toolname", "tooldescription"] and self._came_through_a_proxy

    def tool_name(self, form: Element) -> str | None:
        """The name that a form has by hand, or else from a rule."""
        if "toolname" in form.attributes:
            return form.get("toolname")
        return rule.name if (rule := self.rule_of(form)) else None

    @cached_property
    def canonical_path(self) -> str:
        """The path that the page says it has, which is all that a saved page knows of it."""
        link = self.document.tree.css_first('link[rel="canonical" i]')
        return pathname_of((link and link.attrs.get("href")) or "")

    def _rules_with_a_form(self) -> list[FormRule]:
        """A selector runs only if a form's tag has its word, since hundreds of rules add up."""
        tags = repr([form.attributes for form in self.document.forms]).lower().encode()
        return [
            rule
            for rule in self.rules
            if any(word in tags for word in rule.reach.words)
            and self.document.forms_matching(rule.selector)
        ]


@lru_cache(maxsize=4096)
def _selects_only_forms(selector: str) -> bool:
    for part in list_parts(selector):
        tokens = tinycss2.parse_component_value_list(part)
        gaps = [n for n, t in enumerate(tokens) if t.type == "whitespace" or t in (">", "+", "~")]
        subject = tokens[gaps[-1] + 1 if gaps else 0]
        if subject.type != "ident" or subject.lower_value != "form":
            return False
    return True


def stamped_pages(
    sources: Iterable[Page | Unavailable],
    config: Config,
    say: Callable[[str], None],
    *,
    as_served: bool = True,
) -> Iterator[StampedPage | Unavailable]:
    for source in sources:
        try:
            yield (
                source
                if isinstance(source, Unavailable)
                else StampedPage(source, config, as_served=as_served)
            )
        except Unavailable as error:
            if isinstance(source, Page) and source.is_crawled:
                say(f"skipped {error}")
            else:
                yield error
