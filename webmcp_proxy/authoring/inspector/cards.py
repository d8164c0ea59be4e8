"""What the inspector shows of a page: a card for each form and each tool."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from webmcp_proxy.authoring.browser.explanation import Explanation
from webmcp_proxy.authoring.checking.comparing import missed_by_the_server
from webmcp_proxy.authoring.checking.report import Inspection, Report
from webmcp_proxy.authoring.checking.tools import CheckedTool, FormReport, Judge
from webmcp_proxy.authoring.forms.formless import as_form
from webmcp_proxy.authoring.forms.reading import Form
from webmcp_proxy.authoring.inspector.config_change import ConfigChange
from webmcp_proxy.authoring.inspector.live_judge import NO_FORM
from webmcp_proxy.authoring.inspector.proposing import Offer, Proposer
from webmcp_proxy.authoring.inspector.rewording import ToolWords, words_of
from webmcp_proxy.authoring.inspector.site_map import listed_tools
from webmcp_proxy.authoring.inspector.tags import Tag, tags_by_rule
from webmcp_proxy.authoring.inspector.written_rules import as_written, fix_as_change
from webmcp_proxy.authoring.pages import Page
from webmcp_proxy.authoring.stamped import StampedPage
from webmcp_proxy.browser.settings import rule_settings
from webmcp_proxy.config import Config, FormRule
from webmcp_proxy.findings import Finding

_SHOWN_BY_THE_CARDS = ("form-without-tool", "no-forms")
_MOST_FIELDS = 6


class Advice(NamedTuple):
    finding: Finding
    change: ConfigChange | None


@dataclass
class Card:
    heading: str
    tool: CheckedTool | None
    place: str = ""  # The form's number in the snapshot.
    selector: str = ""  # For fields that have neither a form nor a tool.
    fields: str = ""
    button: str = ""
    advice: list[Advice] = field(default_factory=list)
    rule: ConfigChange | None = None  # The rule as written, with no change yet.
    words: ToolWords | None = None
    settings: dict[str, Any] | None = None  # The rule as the browser script takes it.
    tags: list[Tag] = field(default_factory=list)
    offer: Offer = field(default_factory=Offer)


class PageView:
    def __init__(
        self, served: Page, built: Page, config: Config, site: list[StampedPage], judge: Judge
    ) -> None:
        """`site` has the other pages that are known, which a new rule must suit too."""
        self._judge = judge
        self._page = page = StampedPage(built, config)
        as_served, inspection = StampedPage(served, config), Inspection(page, judge)
        self._findings = _findings_of(inspection, as_served)
        self._tags = tags_by_rule(as_served)
        others = [each for each in site if each.source.name != served.name]
        seen = {tool.name for tool in listed_tools(config, others) if tool.pages}
        lost = [rule for rule in inspection.unmatched if rule.paths or rule.name not in seen]
        self._proposer = Proposer(page, others, judge)
        self._offers = self._proposer.offers(lost)
        self.cards = [self._form_card(report, n) for n, report in enumerate(inspection.forms)]
        for selector in self._offers:
            if isinstance(selector, str) and (node := page.document.tree.css_first(selector)):
                form = Form(as_form(node, page.document), page.index)
                self.cards.append(self._form_card(FormReport(form, None, None), selector))
        self.cards += [self._card(tool, None) for tool in inspection.executors]
        dealt_with = {each.finding for card in self.cards for each in card.advice}
        mended = {offer.mended for offer in self._offers.values()}
        self.advice = [
            self._advice(finding, None)
            for finding in self._findings
            if finding not in dealt_with
            and not (finding.code == "no-match" and finding.rule in mended)
        ]

    def _form_card(self, report: FormReport, which: int | str) -> Card:
        """`which` is the form's index, or the selector of fields that have no <form>."""
        form, card = report.form, self._card(report.tool, report)
        card.place = form.element.get("data-webmcp-form")
        card.selector = which if isinstance(which, str) else ""
        explanation = report.explanation or self._explain_without_rule(card)
        fields = [each for each in explanation.fields if each.owner and each.is_seen]
        labels = [each.label[:40] or each.name for each in fields]
        button = explanation.button or next(iter(explanation.candidates), None)
        card.button = button.text if button else ""
        has_own_heading = form.heading and not form.is_headed_by_the_page
        if explanation.reads and not has_own_heading:
            card.heading = "Search"
        else:
            fallback = card.heading or next(iter(labels), "A form without words")
            card.heading = form.heading or card.button or fallback
        card.fields = ", ".join(labels[:_MOST_FIELDS])
        if len(labels) > _MOST_FIELDS:
            card.fields += f" and {len(labels) - _MOST_FIELDS} more"
        if report.rule is None:
            card.offer = self._offers.get(which, card.offer)
        elif isinstance(which, int):
            card.offer = self._proposer.opened(report.rule, form) or card.offer
        return card

    def _explain_without_rule(self, card: Card) -> Explanation:
        selector = card.selector or f'form[data-webmcp-form="{card.place}"]'
        rule = FormRule(name="card", description="-", selector=selector)
        return self._judge.explain(self._page, rule) or NO_FORM

    def _card(self, tool: CheckedTool | None, report: FormReport | None) -> Card:
        rule = report.rule if report else None
        name = rule.name if rule else tool and tool.name
        own = [each for each in self._findings if name and each.rule == name]
        findings = dict.fromkeys([*(report.findings if report else ()), *own])
        advice = [self._advice(finding, report) for finding in findings]
        # Findings that one change clears stand together, so that it is offered once.
        changes = [each.change for each in advice]
        advice.sort(key=lambda each: changes.index(each.change))
        card = Card(heading=(rule and rule.title) or name or "", tool=tool, advice=advice)
        if report and tool:
            card.settings = rule_settings(report.rule_to_explain)
        if report and rule:
            written = as_written(rule, self._page.config)
            card.rule = ConfigChange(before=written, after=written)
            card.words = words_of(rule, written, report.explanation)
            card.tags = self._tags.get(rule.name, [])
        return card

    def _advice(self, finding: Finding, report: FormReport | None) -> Advice:
        named = (rule for rule in self._page.rules if rule.name == finding.rule)
        rule = (report and report.rule) or next(named, None)
        if finding.code == "duplicate-match" and rule and report:
            index = self._page.forms.index(report.form)
            return Advice(finding, self._proposer.narrowed(rule, index))
        return Advice(finding, fix_as_change(finding.fix, self._page.config, rule))


def _findings_of(inspection: Inspection, as_served: StampedPage) -> list[Finding]:
    """The findings about this page. A form that the server should stamp but missed is no tool."""
    missed = missed_by_the_server(as_served, inspection.page)
    for form in inspection.forms:
        if form.rule and form.rule.name in {finding.rule for finding in missed}:
            form.tool, form.findings = None, []
    page_report = inspection.report
    # A rule for every page meets pages without its form, and that is no fault.
    page_report.unmatched = [rule for rule in page_report.unmatched if rule.paths]
    report = Report(inspection.page.config, [page_report], missed)
    here = {None, *(rule.name for rule in inspection.page.rules)}
    here |= {tool.name for tool in inspection.tools}
    findings = [each for each in report.findings if each.rule in here] + page_report.findings
    return [each for each in findings if each.code not in _SHOWN_BY_THE_CARDS]
