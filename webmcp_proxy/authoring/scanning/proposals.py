"""Which rules to propose for the forms that were seen."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import quote

from webmcp_proxy.authoring.scanning.selectors import Chooser
from webmcp_proxy.authoring.scanning.sightings import Mode, Sighting, sightings_on
from webmcp_proxy.authoring.scanning.wording import Said, tool_description, tool_name
from webmcp_proxy.authoring.stamped import StampedPage
from webmcp_proxy.config import Config

# Forms that belong to a template, so that other pages than those scanned will have them too.
_ON_MANY_PAGES = ("search", "newsletter", "comment", "order")
_MOST_PATHS = 3


@dataclass(frozen=True, slots=True)
class Proposal:
    rule: dict[str, Any]  # As it stands in webmcp.toml.
    forms: list[Sighting]
    script_reasons: list[str]


class Survey:
    """The forms of some pages. A page is read once, and is not kept."""

    def __init__(self, config: Config, pages: Iterable[StampedPage]) -> None:
        """Forms that the config covers get no rule."""
        self.pages = [(page.source.name, sightings_on(page, n)) for n, page in enumerate(pages)]
        self.sightings = [sighting for _, each in self.pages for sighting in each]
        self.proposals: list[Proposal] = []
        self.refusals: dict[Sighting, str] = {}
        self.groups: dict[Hashable, list[Sighting]] = defaultdict(list)
        self._names = {rule.name for rule in config.forms} | {tool.name for tool in config.tools}
        self._names |= {sighting.tool for sighting in self.sightings if sighting.tool}
        self._choosers: dict[frozenset[int] | None, Chooser] = {}
        for sighting in self.sightings:
            self.groups[sighting.identity, sighting.refusal].append(sighting)
        # The most widespread form of a kind gets the plainest name.
        for group in sorted(self.groups.values(), key=len, reverse=True):
            self._consider(group)

    @cached_property
    def proposal_for(self) -> dict[Sighting, Proposal]:
        return {form: proposal for proposal in self.proposals for form in proposal.forms}

    def name_without_rule(self, sighting: Sighting) -> str:
        return sighting.tool or tool_name(sighting.purpose, sighting.said, self._names)

    def selector_on_its_page(self, sighting: Sighting) -> str:
        return self._chooser(frozenset([sighting.handle.page])).choose([sighting.handle])[0]

    def _consider(self, group: list[Sighting]) -> None:
        if tool := next((form.tool for form in group if form.tool), None):
            covered = {form.handle.page for form in group if form.tool}
            self._refuse(group, f'it is the tool "{tool}" only on other pages; widen its paths')
            here = [form for form in group if form.handle.page in covered]
            return self._refuse(here, f'it is already the tool "{tool}"')
        if group[0].refusal:
            return self._refuse(group, group[0].refusal)
        if group[0].purpose in ("order", "other"):
            per_page = Counter(form.handle.page for form in group)
            repeated = [form for form in group if per_page[form.handle.page] > 1]
            self._refuse(repeated, "each item of a list has one, and a rule can take only one")
        left = [form for form in group if form not in self.refusals]
        while left and (proposal := self._propose(left)):
            self.proposals.append(proposal)
            self._names.add(proposal.rule["name"])
            taken, pages = set(proposal.forms), {form.handle.page for form in proposal.forms}
            twins = [form for form in left if form.handle.page in pages and form not in taken]
            self._refuse(twins, f'it repeats the form of "{proposal.rule["name"]}" on its page')
            left = [form for form in left if form.handle.page not in pages]
        self._refuse(left, "no selector tells it from a different form on another page")

    def _refuse(self, forms: list[Sighting], reason: str) -> None:
        self.refusals.update(dict.fromkeys(forms, reason))

    def _propose(self, group: list[Sighting]) -> Proposal | None:
        handles = [form.handle for form in group]
        selector, taken = self._chooser(None).choose(handles)
        paths = {form.path for form in group}
        is_confined = None not in paths and len(paths) <= _MOST_PATHS
        if not selector and is_confined:
            same_path = frozenset(s.handle.page for s in self.sightings if s.path in {*paths, None})
            selector, taken = self._chooser(same_path).choose(handles)
        elif group[0].purpose in _ON_MANY_PAGES or len(paths) == len(self.pages) > 1:
            is_confined = False
        if not selector:
            return None
        return self._proposal([f for f in group if f.handle in taken], selector, is_confined)

    def _proposal(self, forms: list[Sighting], selector: str, is_confined: bool) -> Proposal:
        first = forms[0]
        said = Said.by_all([form.said for form in forms])
        if len(forms) == 1 and first.purpose == "order":
            said = said._replace(heading="")  # Most likely the name of one product.
        reasons = list(dict.fromkeys(reason for form in forms for reason in form.script_reasons))
        mode: Mode = "script" if reasons else "attributes"
        autosubmit = all(form.autosubmit for form in forms)
        rule = {
            "name": tool_name(first.purpose, said, self._names),
            "description": tool_description(first.purpose, said, autosubmit),
            "selector": selector,
            "paths": is_confined and sorted({_glob_for(form.path or "") for form in forms}),
            "mode": reasons and mode,
            "submit": reasons and first.submit,
            "autosubmit": autosubmit,
            "params": first.params[mode],
        }
        return Proposal({key: value for key, value in rule.items() if value}, forms, reasons)

    def _chooser(self, pages: frozenset[int] | None) -> Chooser:
        if pages not in self._choosers:
            numbers = range(len(self.pages)) if pages is None else pages
            self._choosers[pages] = Chooser(s.handle for n in numbers for s in self.pages[n][1])
        return self._choosers[pages]


def _glob_for(path: str) -> str:
    spelled = "".join(quote(c) if c in " %" or not c.isprintable() else c for c in path)
    return spelled.replace("*", "?")  # A glob has no way to spell a literal star.
