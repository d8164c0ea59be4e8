"""What to offer for a form that is no tool: a mended rule if one was meant for it, or a new one."""

from difflib import SequenceMatcher
from functools import cached_property
from typing import NamedTuple

from webmcp_proxy.authoring.checking.mending import Mend, Mender
from webmcp_proxy.authoring.checking.setting_changes import Keys
from webmcp_proxy.authoring.scanning.proposals import Proposal, Survey
from webmcp_proxy.authoring.scanning.sightings import PageReader, Sighting
from webmcp_proxy.authoring.scanning.writing import rule_text
from webmcp_proxy.authoring.stamped import StampedPage
from webmcp_proxy.config import FormRule

_ALIKE = 0.7


class Offer(NamedTuple):
    new_rule: str = ""  # As TOML.
    mend: Mend | None = None
    mended: str = ""  # The name of the rule that `mend` replaces.
    reason: str = ""  # Why a rule is mended, or why none is offered.


class Proposer:
    def __init__(self, page: StampedPage, others: list[StampedPage]) -> None:
        """What is offered for `page` also suits the `others`."""
        self._page, self._mender = page, Mender(page.config)
        self._others = others

    @cached_property
    def _survey(self) -> Survey:
        return Survey(self._page.config, [self._page, *self._others])

    def offers(self, lost: list[FormRule]) -> dict[int | str, Offer]:
        """By a form's index, or by the selector of fields that have no <form>.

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
                keys = self._keys_of(rule) | {"selector": survey.proposal_for[best].selector}
                offered[best] = offered[best]._replace(
                    mend=self._mender.replacing(rule, keys),
                    mended=rule.name,
                    reason=f'The rule "{rule.name}" finds no form. It seems meant for this one.',
                )
        return {(s.selector or "") if s.index is None else s.index: o for s, o in offered.items()}

    def narrowed(self, rule: FormRule, index: int) -> Mend:
        """The rule, with a selector for one form alone."""
        selector = self._survey.selector_on_its_page(self._survey.pages[0][1][index])
        return self._mender.replacing(rule, self._keys_of(rule) | {"selector": selector})

    def _new_rule(self, form: Sighting) -> Offer:
        proposal = self._survey.proposal_for.get(form)
        reason = self._survey.refusals.get(form, "")
        return Offer(rule_text(proposal) if proposal else "", reason=reason)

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
        mend = self._mender.replacing(rule, self._keys_of(rule) | changes)
        reason = f'This form is the tool "{rule.name}" on other pages, but not here.'
        return Offer(mend=mend, mended=rule.name, reason=reason)

    def _keys_of(self, rule: FormRule) -> Keys:
        return self._mender.as_written(rule)[1]


def _likeness(rule: FormRule, form: Sighting, proposal: Proposal) -> float:
    """From 0 to 1, by the best of its preset, its name, its selector and its params."""
    listed = {param.name for param in rule.params if param.name}
    own, proposed = (each.removeprefix("form") for each in (rule.selector, proposal.selector))
    return max(
        bool(form.preset and form.preset.name == rule.preset),
        0.9 * any(word in rule.name for word in (proposal.name, form.purpose)),
        SequenceMatcher(None, own, proposed).ratio(),
        len(listed & form.names) / len(listed) if listed else 0,
    )
