"""What to offer for a form that is no tool: a mended rule if one was meant for it, or a new one."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from typing import NamedTuple

from webmcp_proxy.authoring.browser.explanation import Explanation
from webmcp_proxy.authoring.checking.tools import Judge
from webmcp_proxy.authoring.forms.reading import Form
from webmcp_proxy.authoring.inspector.config_change import ConfigChange, Keys
from webmcp_proxy.authoring.inspector.live_judge import NO_FORM
from webmcp_proxy.authoring.inspector.written_rules import rule_change
from webmcp_proxy.authoring.scanning.openers import Openers
from webmcp_proxy.authoring.scanning.page_reader import PageReader
from webmcp_proxy.authoring.scanning.proposals import Proposal, Survey
from webmcp_proxy.authoring.scanning.proving import Proof, proof_on
from webmcp_proxy.authoring.scanning.sightings import Sighting
from webmcp_proxy.authoring.scanning.writing import rule_text, toml_of
from webmcp_proxy.authoring.stamped import StampedPage
from webmcp_proxy.config import FormRule

_ALIKE = 0.7


class Offer(NamedTuple):
    new_rule: ConfigChange | None = None
    name: str = ""  # The new rule's own, or its preset's.
    description: str = ""
    mend: ConfigChange | None = None
    mended: str = ""  # The name of the rule that `mend` changes.
    reason: str = ""  # Why a rule is mended, or why none is offered.


@dataclass
class _LivePage:
    """The page in the inspector's frame, as `scan` asks about it."""

    page: StampedPage
    judge: Judge
    runs_scripts: bool = True

    def explain(self, rule: FormRule) -> Explanation:
        return self.judge.explain(self.page, rule) or NO_FORM

    def find_opener(self, rule: FormRule) -> str | None:
        """We press nothing in the publisher's page. Their own click has marked the opener."""
        return None


class Proposer:
    def __init__(self, page: StampedPage, others: list[StampedPage], judge: Judge) -> None:
        """What is offered for `page` also suits the `others`."""
        self._page, self._others, self._judge = page, others, judge

    @cached_property
    def _survey(self) -> Survey:
        return Survey(self._page.config, [self._page, *self._others], self._prove)

    def _prove(self, forms: list[Sighting], selector: str, draft: Keys) -> Proof | None:
        """Only the forms of the live page can be tried, and only those get a card."""
        forms = sorted(forms, key=lambda form: form.page_number != 0)
        if forms[0].page_number != 0:
            return None
        return proof_on(_LivePage(self._page, self._judge), forms, selector, draft)

    def offers(self, lost: list[FormRule]) -> dict[int | str, Offer]:
        """Each offer stands under its form's index, or the selector of fields without a <form>.

        `lost` are the rules that should have found a form on the page, and did not.
        """
        if all(each.tool for each in PageReader(self._page, 0).sightings()):
            return {}
        survey = self._survey
        bare = [each for each in survey.pages[0][1] if not each.tool]
        offered = {each: self._widened(each) or self._new_rule(each) for each in bare}
        for rule in lost:
            free = [each for each in bare if offered[each].new_rule and not offered[each].mend]
            likeness = {each: _likeness(rule, each, survey.proposal_for[each]) for each in free}
            best = max(likeness, key=likeness.__getitem__, default=None)
            if best and (likeness[best] >= _ALIKE or (rule.paths and len(free) == 1)):
                selector = survey.proposal_for[best].selector
                offered[best] = offered[best]._replace(
                    mend=rule_change(rule, self._page.config, selector=selector),
                    mended=rule.name,
                    reason=f'The rule "{rule.name}" finds no form. It seems meant for this one.',
                )
        return {(s.selector or "") if s.index is None else s.index: o for s, o in offered.items()}

    def narrowed(self, rule: FormRule, index: int) -> ConfigChange:
        """The rule, with a selector for one form alone."""
        selector = self._survey.selector_on_its_page(self._survey.pages[0][1][index])
        return rule_change(rule, self._page.config, selector=selector)

    def opened(self, rule: FormRule, form: Form) -> Offer | None:
        """The rule with `open`, if it has none and the form showed only after a click."""
        node = form.element.node
        if rule.open or rule.mode == "attributes" or not node.css_first("[data-webmcp-shown-by]"):
            return None
        opener = Openers(self._page.document.tree).of(node)
        reason = "This form showed only after your click. An agent needs to know what to press."
        mend = rule_change(rule, self._page.config, open=opener)
        return Offer(mend=mend, reason=reason) if opener else None

    def _new_rule(self, form: Sighting) -> Offer:
        proposal = self._survey.proposal_for.get(form)
        if proposal is None:
            return Offer(reason=self._survey.refusals.get(form, ""))
        comment = rule_text(proposal).removesuffix(toml_of(proposal.rule))
        # The comment may name a preset's tool, which the publisher is about to rename.
        change = ConfigChange(
            after=proposal.rule, comment=re.sub(r'The tool ".*?"\. ', "", comment)
        )
        return Offer(change, proposal.name, FormRule.model_validate(proposal.rule).description)

    def _widened(self, form: Sighting) -> Offer | None:
        """The rule that has this same form on other pages, made to have it here too."""
        page, survey = self._page, self._survey
        group = next(group for group in survey.groups if form in group)
        names = {each.tool for each in group} - {each.tool for each in survey.pages[0][1]}
        rule = next((rule for rule in page.config.forms if rule.name in names), None)
        if rule is None or page.skipped or page.path is None:
            return None
        changes: Keys = {}
        if page.path not in rule.pages:
            changes["paths"] = [*rule.paths, page.path]
        if not page.document.tree.css_first(rule.selector):
            changes["selector"] = f"{rule.selector}, {survey.selector_on_its_page(form)}"
        if not changes:
            return None
        mend = rule_change(rule, page.config, **changes)
        reason = f'This form is the tool "{rule.name}" on other pages, but not here.'
        return Offer(mend=mend, mended=rule.name, reason=reason)


def _likeness(rule: FormRule, form: Sighting, proposal: Proposal) -> float:
    """How likely the rule was meant for the form, from 0 to 1, by the best of four clues."""
    listed = {param.name for param in rule.params if param.name}
    own, proposed = (each.removeprefix("form") for each in (rule.selector, proposal.selector))
    return max(
        1 if form.preset and form.preset.name == rule.preset else 0,
        0.9 if any(word in rule.name for word in (proposal.name, form.purpose)) else 0,
        SequenceMatcher(None, own, proposed).ratio(),
        len(listed & form.names) / len(listed) if listed else 0,
    )
