"""One form on one page, reduced to what a rule for it needs."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from webmcp_proxy.authoring.forms.kinds import Kind
from webmcp_proxy.authoring.pages import Page
from webmcp_proxy.authoring.scanning.purposes import Purpose
from webmcp_proxy.authoring.scanning.selector_parts import FormFeatures
from webmcp_proxy.authoring.scanning.wording import FormWords
from webmcp_proxy.config.presets import Preset


class Button(NamedTuple):
    text: str
    attributes: dict[str, str]
    selector: str | None  # Within its form.


@dataclass(frozen=True, slots=True, eq=False)
class Sighting:
    source: Page
    target: str | None  # None for a file, and for the page that any missing path shows.
    is_missing_page: bool
    language: str
    index: int | None  # Among the page's forms. None for fields that have no <form>.
    kind: Kind
    purpose: Purpose
    names: frozenset[str]  # Of its fields.
    identity: Hashable  # The same for one form wherever it appears.
    likeness: Hashable  # The same for variants of one form. None if nothing would show that.
    preset_identity: Hashable  # That of a preset's form, if the preset's rule would take this too.
    subject: int  # Differs between the forms of a list, but not between copies of one.
    features: FormFeatures
    selector: str | None  # A preset's, or the one for fields that have no <form>.
    preset: Preset | None
    wording: FormWords
    page_title: str  # The page's main heading.
    action: str
    is_shown: bool
    is_about_the_page: bool  # Other pages of this template have it, each for its own subject.
    is_in_an_item: bool  # Of a list, as in one comment of many.
    has_fields_to_come: bool  # On a later step.
    guard: str  # What its selector must end in.
    buttons: tuple[Button, ...]
    own_button: Button | None  # The one that sends, where only the markup can tell.
    suspect_names: frozenset[str]  # Of fields that look like a trap, a test or consent.
    may_be_sent_unasked: bool
    tool: str | None  # The tool that it is already.
    refusal: str | None  # Why it should be none.
    keys: dict[str, Any]  # Of its rule, those that do not depend on other pages.

    @property
    def page_number(self) -> int:
        return self.features.page

    @property
    def page(self) -> str:
        return self.source.name

    def copied_to(self, page: Page, number: int) -> "Sighting":
        """The same form, on another page of the same template."""
        source = replace(self.source, name=page.name, context=page.context)
        features = replace(self.features, page=number)
        return replace(self, source=source, target=page.context.target, features=features)

    @property
    def needs_the_script(self) -> bool:
        """True if the browser script's judgement could add a key to its rule."""
        is_unmarked_search = self.may_be_sent_unasked and "autosubmit" not in self.keys
        return not self.preset and (len(self.buttons) > 1 or is_unmarked_search)
