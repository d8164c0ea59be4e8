"""Which rules to propose for the forms that were seen."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from webmcp_proxy.authoring.scanning.built_by_script import looks_built_by_script
from webmcp_proxy.authoring.scanning.claims import search_coverage, words_true_of
from webmcp_proxy.authoring.scanning.grouping import Group, groups_of
from webmcp_proxy.authoring.scanning.page_reader import PageReader
from webmcp_proxy.authoring.scanning.proving import Keys, Proof, Prove
from webmcp_proxy.authoring.scanning.refusals import IN_A_LIST
from webmcp_proxy.authoring.scanning.scopes import Scope
from webmcp_proxy.authoring.scanning.sightings import Sighting
from webmcp_proxy.authoring.scanning.targeting import Selection, Targeting
from webmcp_proxy.authoring.scanning.wording import listed, tool_description, tool_name
from webmcp_proxy.authoring.stamped import StampedPage
from webmcp_proxy.config import Config
from webmcp_proxy.config.forms import RESULT_TOOL, SITE_FORMS_TOOL

_NEARLY_ALL = 0.8  # The share of the pages from which an agent need not be sent elsewhere.
_CART_NOTE = "A cart buys nothing, so the agent may fill it without the visitor's click."


@dataclass(frozen=True, slots=True)
class Proposal:
    rule: dict[str, Any]  # As it stands in webmcp.toml.
    name: str  # The rule's own, or its preset's.
    selector: str  # The rule's own, or its preset's.
    forms: Group
    note: str = ""

    @property
    def autosubmit(self) -> bool:
        preset = self.forms[0].preset
        return bool(self.rule.get("autosubmit") or (preset and preset.rule.get("autosubmit")))


class Survey:
    """The forms of some pages, and the rules for them. No page's tree is kept."""

    def __init__(
        self,
        config: Config,
        pages: Iterable[StampedPage],
        prove: Prove = lambda *_: None,
        needs_login: Callable[[Sighting, str], bool] = lambda *_: False,
    ) -> None:
        """Forms that the config covers get no rule. `needs_login` takes a form and its selector."""
        self._prove, self._needs_login = prove, needs_login
        self.pages: list[tuple[str, list[Sighting]]] = []
        targets: list[str | None] = []
        self.built_by_script: list[str] = []  # Pages that may have more forms in a browser.
        read: dict[str, list[Sighting]] = {}
        for number, page in enumerate(pages):
            if page.source.as_served is None and looks_built_by_script(page.document.tree):
                self.built_by_script.append(page.source.name)
            if (example := read.get(page.source.example or "")) is not None:
                found = [form.copied_to(page.source, number) for form in example]
            else:
                found = read[page.source.name] = PageReader(page, number).sightings()
            self.pages.append((page.source.name, found))
            targets.append(page.source.context.target)
        self.sightings = [sighting for _, each in self.pages for sighting in each]
        self.groups = groups_of(self.sightings)
        self.proposals: list[Proposal] = []
        self.refusals: dict[Sighting, str] = {}
        self._names = {rule.name for rule in config.forms} | {tool.name for tool in config.tools}
        self._names |= {RESULT_TOOL, SITE_FORMS_TOOL, *(f.tool for f in self.sightings if f.tool)}
        self._targeting = Targeting([forms for _, forms in self.pages], targets)
        wanted = [group for group in map(self._without_refused, self.groups) if group]
        known = [group[0].preset for group in wanted]
        self._preset_names = {preset.rule["name"] for preset in known if preset and preset.kind}
        self._rivals = Counter((group[0].purpose, group[0].language) for group in wanted)
        self._sayings = Counter((group[0].purpose, *group[0].wording[:2]) for group in wanted)
        for group in wanted:
            self._propose(group)

    @cached_property
    def proposal_for(self) -> dict[Sighting, Proposal]:
        return {form: proposal for proposal in self.proposals for form in proposal.forms}

    def name_without_rule(self, sighting: Sighting) -> str:
        return sighting.tool or tool_name(sighting.purpose, sighting.wording, self._names, False)

    def selector_on_its_page(self, sighting: Sighting) -> str:
        return self._targeting.on_its_page(sighting)

    def _without_refused(self, group: Group) -> Group:
        first = group[0]
        if tool := next((form.tool for form in group if form.tool), None):
            covered = {form.page_number for form in group if form.tool}
            self._refuse(group, f'it is the tool "{tool}" only on other pages; widen its paths')
            here = [form for form in group if form.page_number in covered]
            self._refuse(here, f'it is already the tool "{tool}"')
        elif first.refusal:
            self._refuse(group, first.refusal)
        elif not first.preset:
            self._refuse_copies(group)
        return [form for form in group if form not in self.refusals]

    def _refuse_copies(self, group: Group) -> None:
        showing = {form.page_number for form in group if form.is_shown}
        hidden = [form for form in group if not form.is_shown and form.page_number in showing]
        self._refuse(hidden, "it is a hidden copy of a form that is shown")
        group, first = [form for form in group if form not in self.refusals], group[0]
        if first.purpose in ("order", "other"):
            listed_forms = _among_several(group)
            if first.purpose == "other":
                # A post has a rating of its own, beside those of its comments.
                outside = [form for form in listed_forms if not form.is_in_an_item]
                inside = [form for form in listed_forms if form.is_in_an_item]
                listed_forms = inside + _among_several(outside)
            self._refuse(listed_forms, IN_A_LIST)
        elif first.purpose == "comment" and not showing and all(map(self._has_shown_twin, group)):
            self._refuse(group, "it is a hidden copy of a form that is shown")
        elif first.purpose == "search" and first.index is None and not showing:
            others = self.pages[first.page_number][1]
            if any(form.purpose == "search" and form.index is not None for form in others):
                self._refuse(group, "it is a box in a closed menu, and not the page's search")

    def _has_shown_twin(self, form: Sighting) -> bool:
        """True if its page shows a form that does the same, with these fields or more."""
        return any(
            (other.purpose, other.action) == (form.purpose, form.action)
            and form.names <= other.names
            for other in self.pages[form.page_number][1]
            if other.is_shown and not other.refusal
        )

    def _refuse(self, forms: Group, reason: str) -> None:
        self.refusals.update(dict.fromkeys(forms, reason))

    def _propose(self, left: Group) -> None:
        if same := self._same_search(left):
            return self._refuse(left, f'it repeats the search of "{same.name}" on its page')
        while left and (selection := self._targeting.of(left)).choice.taken:
            forms = [form for form in left if form.features in selection.choice.taken]
            # The first is tried in the browser. If it is hidden, what opens it is looked for.
            forms.sort(key=lambda form: (not form.preset, form.is_missing_page, form.is_shown))
            pages = {form.page_number for form in forms}
            twins = [form for form in left if form.page_number in pages and form not in forms]
            left = [form for form in left if form.page_number not in pages]
            draft = _common_keys(forms)
            proof = self._prove(forms, selection.choice.selector, draft)
            if proof and proof.refusal:
                self._refuse(forms + twins, proof.refusal)
                continue
            proposal = self._proposal(forms, selection, proof.keys if proof else draft, proof)
            self.proposals.append(proposal)
            self._names.add(proposal.name)
            self._refuse(twins, f'it repeats the form of "{proposal.name}" on its page')
        self._refuse(left, "no selector tells it from a different form on another page")

    def _searches_beside(self, group: Group) -> list[Proposal]:
        """The searches proposed so far that are on every page of this group."""
        pages = {form.page_number for form in group}
        searches = (each for each in self.proposals if each.forms[0].purpose == "search")
        return [each for each in searches if pages <= {form.page_number for form in each.forms}]

    def _same_search(self, group: Group) -> Proposal | None:
        """A page of hits often has the site's search a second time, and so may a closed menu."""
        first = group[0]
        is_one_box = first.wording.prompt and "," not in first.wording.fields
        if first.purpose != "search" or first.preset or not is_one_box:
            return None
        for other in self._searches_beside(group):
            twin = next(form for form in other.forms if form.page_number == first.page_number)
            is_redundant = twin.names < first.names or (
                twin.names == first.names and not first.is_shown
            )
            if twin.action == first.action and is_redundant:
                return other
        return None

    def _proposal(
        self, forms: Group, selection: Selection, keys: Keys, proof: Proof | None
    ) -> Proposal:
        first, scope, selector = forms[0], selection.scope, selection.choice.selector
        preset, said = first.preset, words_true_of(forms, scope, selector, proof)
        if proof and proof.labels and not said.fields and first.purpose != "search":
            said = said._replace(fields=listed(proof.labels))
        # A form builder's preset cannot know what its form is for.
        given = preset.rule if preset and preset.kind else {}
        is_lesser = first.purpose == "search" and bool(self._searches_beside(forms))
        coverage = search_coverage(forms, len(self.pages), is_lesser)
        has_rivals = self._rivals[first.purpose, first.language] > 1
        name = (
            self._name_in_another_language(forms, scope)
            or (given and given["name"] not in self._names and given["name"])
            or tool_name(
                first.purpose, said, self._names | self._preset_names, has_rivals, coverage
            )
        )
        in_full = self._sayings[first.purpose, *first.wording[:2]] > 1
        rule = {
            "preset": preset and preset.name,
            "name": name != given.get("name") and name,
            "description": not given and tool_description(first.purpose, said, in_full, coverage),
            "selector": not (preset and selector == preset.rule["selector"]) and selector,
            **scope.keys,
        }
        rule = {key: value for key, value in rule.items() if value}
        if (page := self._page_of(forms, scope, selector)) is not None:
            rule["page"] = page
        rule |= {key: value for key, value in keys.items() if value != []}
        is_a_cart = preset and preset.kind == "cart"
        return Proposal(rule, name, selector, forms, _CART_NOTE if is_a_cart else selection.note)

    def _page_of(self, forms: Group, scope: Scope, selector: str) -> str | None:
        """Where an agent is sent for the form. None if the rule's paths say it, or all have it."""
        placed = [form for form in forms if form.target]
        if not placed:
            return None
        nearest = min(placed, key=lambda form: ("?" in (form.target or ""), len(form.page)))
        if self._needs_login(nearest, selector):
            return ""
        count = len({form.page_number for form in forms})
        is_everywhere = not scope.paths and count >= _NEARLY_ALL * len(self.pages)
        if is_everywhere and (count > 1 or nearest.purpose == "search"):
            return None
        if nearest.is_about_the_page:
            # One product's address would be taken for the only one.
            if scope.paths:
                return None
            wide = self._targeting.wide_scope(placed)
            if not wide.query and (glob := next((g for g in wide.paths if "*" in g), None)):
                return "/" + glob.removeprefix("/")
            if count > 1:
                return None
        return None if scope.is_exact else nearest.target

    def _name_in_another_language(self, forms: Group, scope: Scope) -> str | None:
        first = forms[0]
        for earlier in self.proposals if scope.paths and first.language else ():
            if earlier.forms[0].names == first.names and "paths" in earlier.rule:
                sharing = (each for each in self.proposals if each.name == earlier.name)
                languages = {form.language for each in sharing for form in each.forms}
                if languages.isdisjoint(["", *(form.language for form in forms)]):
                    return earlier.name
        return None


def _among_several(forms: Group) -> Group:
    """Those whose page has the same form for another subject too."""
    per_page = Counter(page for page, _ in {(form.page_number, form.subject) for form in forms})
    return [form for form in forms if per_page[form.page_number] > 1]


def _common_keys(forms: Group) -> Keys:
    """The keys that hold on every page. A trap on one page is excluded on all."""
    keys = dict(forms[0].keys)
    for other in (form.keys for form in forms[1:]):
        keys["exclude"] = list(dict.fromkeys([*keys.get("exclude", ()), *other.get("exclude", ())]))
        if keys.get("params") != other.get("params"):
            keys["params"] = [p for p in keys.get("params", ()) if p in other.get("params", ())]
        for key in other.keys() & {"read_only", "open"}:
            keys.setdefault(key, other[key])
        for key in ("autosubmit", "next"):
            if keys.get(key) != other.get(key):
                keys.pop(key, None)
    return {key: value for key, value in keys.items() if value != []}
