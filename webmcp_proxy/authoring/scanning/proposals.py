"""Which rules to propose for the forms that were seen."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from webmcp_proxy.authoring.scanning.building import looks_built_by_script
from webmcp_proxy.authoring.scanning.grouping import Group, groups_of
from webmcp_proxy.authoring.scanning.purposes import ABOUT_THE_PAGE
from webmcp_proxy.authoring.scanning.refusals import IN_A_LIST
from webmcp_proxy.authoring.scanning.scopes import Scope
from webmcp_proxy.authoring.scanning.selecting import Selecting, Selection
from webmcp_proxy.authoring.scanning.sightings import PageReader, Sighting
from webmcp_proxy.authoring.scanning.wording import Said, tool_description, tool_name
from webmcp_proxy.authoring.stamped import StampedPage
from webmcp_proxy.config import Config
from webmcp_proxy.config.forms import RESULT_TOOL


@dataclass(frozen=True, slots=True)
class Proposal:
    rule: dict[str, Any]  # As it stands in webmcp.toml.
    name: str  # The rule's own, or its preset's.
    selector: str  # Likewise.
    forms: Group
    note: str = ""

    @property
    def autosubmit(self) -> bool:
        preset = self.forms[0].preset
        return bool(self.rule.get("autosubmit") or (preset and preset.rule.get("autosubmit")))


class Survey:
    """The forms of some pages. A page is read once, and is not kept."""

    def __init__(self, config: Config, pages: Iterable[StampedPage]) -> None:
        """Forms that the config covers get no rule."""
        self.pages: list[tuple[str, list[Sighting]]] = []
        targets: list[str | None] = []
        self.built_by_script: list[str] = []  # Pages that may have more forms in a browser.
        self.needs_no_transform_ignored = False
        for number, page in enumerate(pages):
            self.needs_no_transform_ignored |= page.source.skipped == "no-transform"
            if page.source.as_served is None and looks_built_by_script(page.document.tree):
                self.built_by_script.append(page.source.name)
            self.pages.append((page.source.name, PageReader(page, number).sightings()))
            targets.append(page.source.context.target)
        self.sightings = [sighting for _, each in self.pages for sighting in each]
        self.groups = groups_of(self.sightings)
        self.proposals: list[Proposal] = []
        self.refusals: dict[Sighting, str] = {}
        self._names = {rule.name for rule in config.forms} | {tool.name for tool in config.tools}
        self._names |= {RESULT_TOOL, *(form.tool for form in self.sightings if form.tool)}
        self._selecting = Selecting([forms for _, forms in self.pages], targets)
        wanted = [group for group in map(self._without_refused, self.groups) if group]
        self._rivals = Counter((group[0].purpose, group[0].language) for group in wanted)
        self._sayings = Counter((group[0].purpose, *group[0].said[:2]) for group in wanted)
        for group in wanted:
            self._propose(group)

    @cached_property
    def proposal_for(self) -> dict[Sighting, Proposal]:
        return {form: proposal for proposal in self.proposals for form in proposal.forms}

    def name_without_rule(self, sighting: Sighting) -> str:
        return sighting.tool or tool_name(sighting.purpose, sighting.said, self._names, False)

    def selector_on_its_page(self, sighting: Sighting) -> str:
        return self._selecting.on_its_page(sighting)

    def _without_refused(self, group: Group) -> Group:
        first = group[0]
        if tool := next((form.tool for form in group if form.tool), None):
            covered = {form.handle.page for form in group if form.tool}
            self._refuse(group, f'it is the tool "{tool}" only on other pages; widen its paths')
            here = [form for form in group if form.handle.page in covered]
            self._refuse(here, f'it is already the tool "{tool}"')
        elif first.refusal:
            self._refuse(group, first.refusal)
        elif first.purpose in ("order", "other") and not first.preset:
            per_page = Counter(page for page, _ in {(f.handle.page, f.subject) for f in group})
            self._refuse([form for form in group if per_page[form.handle.page] > 1], IN_A_LIST)
        return [form for form in group if form not in self.refusals]

    def _refuse(self, forms: Group, reason: str) -> None:
        self.refusals.update(dict.fromkeys(forms, reason))

    def _propose(self, left: Group) -> None:
        while left and (selection := self._selecting.of(left)).choice.taken:
            forms = [form for form in left if form.handle in selection.choice.taken]
            proposal = self._proposal(forms, selection)
            self.proposals.append(proposal)
            self._names.add(proposal.name)
            pages = {form.handle.page for form in forms}
            twins = [form for form in left if form.handle.page in pages and form not in forms]
            self._refuse(twins, f'it repeats the form of "{proposal.name}" on its page')
            left = [form for form in left if form.handle.page not in pages]
        self._refuse(left, "no selector tells it from a different form on another page")

    def _proposal(self, forms: Group, selection: Selection) -> Proposal:
        first, scope, selector = forms[0], selection.scope, selection.choice.selector
        preset, keys, said = first.preset, _common_keys(forms), _said_by(forms, scope)
        # A form builder's preset cannot know what its form is for.
        given = preset.rule if preset and preset.kind else {}
        has_rivals = self._rivals[first.purpose, first.language] > 1
        name = (
            self._name_in_another_language(forms, scope)
            or (given and given["name"] not in self._names and given["name"])
            or tool_name(first.purpose, said, self._names, has_rivals)
        )
        in_full = self._sayings[first.purpose, *first.said[:2]] > 1
        description = tool_description(first.purpose, said, "autosubmit" in keys, in_full)
        rule = {
            "preset": preset and preset.name,
            "name": name != given.get("name") and name,
            "description": not given and description,
            "selector": not (preset and selector == preset.rule["selector"]) and selector,
            **scope.keys,
        }
        rule = {key: value for key, value in rule.items() if value} | keys
        return Proposal(rule, name, selector, forms, selection.note)

    def _name_in_another_language(self, forms: Group, scope: Scope) -> str | None:
        first = forms[0]
        for earlier in self.proposals if scope.paths and first.language else ():
            if earlier.forms[0].names == first.names and "paths" in earlier.rule:
                sharing = (each for each in self.proposals if each.name == earlier.name)
                languages = {form.language for each in sharing for form in each.forms}
                if languages.isdisjoint(["", *(form.language for form in forms)]):
                    return earlier.name
        return None


def _said_by(forms: Group, scope: Scope) -> Said:
    first, said = forms[0], Said.by_all([form.said for form in forms])
    is_for_unseen_pages = first.purpose in ABOUT_THE_PAGE or (first.target and not scope.is_exact)
    may_name_the_page = first.purpose == "order" or first.is_headed_by_the_page
    if len(forms) == 1 and is_for_unseen_pages and may_name_the_page:
        return said._replace(heading="")  # Such as one product.
    return said


def _common_keys(forms: Group) -> dict[str, Any]:
    """What holds on every page. A trap on one is excluded on all."""
    keys = dict(forms[0].keys)
    for other in (form.keys for form in forms[1:]):
        keys["exclude"] = list(dict.fromkeys([*keys.get("exclude", ()), *other.get("exclude", ())]))
        if keys.get("params") != other.get("params"):
            keys["params"] = [p for p in keys.get("params", ()) if p in other.get("params", ())]
        if "read_only" in other:
            keys.setdefault("read_only", other["read_only"])
        for key in ("autosubmit", "submit", "next"):
            if keys.get(key) != other.get(key):
                keys.pop(key, None)
    return {key: value for key, value in keys.items() if value != []}
