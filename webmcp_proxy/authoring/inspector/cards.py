"""What the inspector shows of a page: a card for each form and each tool."""

from dataclasses import dataclass, field
from typing import NamedTuple

from webmcp_proxy.authoring.checking.comparing import missed_by_the_server
from webmcp_proxy.authoring.checking.mending import Mend, Mender
from webmcp_proxy.authoring.checking.report import Inspection, Report
from webmcp_proxy.authoring.checking.tools import FormReport, Tool
from webmcp_proxy.authoring.forms.formless import as_form
from webmcp_proxy.authoring.forms.hazards import Hazards
from webmcp_proxy.authoring.forms.reading import Form, caption
from webmcp_proxy.authoring.inspector.proposing import Offer, Proposer
from webmcp_proxy.authoring.inspector.site_map import listed_tools
from webmcp_proxy.authoring.inspector.tags import Tag, tags_by_rule
from webmcp_proxy.authoring.pages import Page
from webmcp_proxy.authoring.scanning.writing import toml_of
from webmcp_proxy.authoring.stamped import StampedPage
from webmcp_proxy.config import Config, FormRule
from webmcp_proxy.findings import Finding

_SHOWN_BY_THE_CARDS = ("form-without-tool", "no-forms")
_MOST_FIELDS = 6


class Advice(NamedTuple):
    finding: Finding
    mend: Mend | None


@dataclass
class Card:
    heading: str
    tool: Tool | None
    place: str = ""  # The form's number in the snapshot.
    selector: str = ""  # For fields that have neither a form nor a tool.
    fields: str = ""
    button: str = ""
    advice: list[Advice] = field(default_factory=list)
    rule: str = ""  # As TOML.
    tags: list[Tag] = field(default_factory=list)
    offer: Offer = field(default_factory=Offer)


class PageView:
    def __init__(self, served: Page, built: Page, config: Config, site: list[StampedPage]) -> None:
        """`site` has the other pages that are known, which a new rule must suit too."""
        self._served, self._built = served, built
        inspection, self._findings = self._inspect(config)
        self._page = page = inspection.page
        self._mender = Mender(config, lambda changed: self._inspect(changed)[1])
        self._tags = tags_by_rule(StampedPage(served, config))
        others = [each for each in site if each.source.name != served.name]
        seen = {tool.name for tool in listed_tools(config, others) if tool.pages}
        lost = [rule for rule in inspection.unmatched if rule.paths or rule.name not in seen]
        self._proposer = Proposer(page, others)
        self._offers = self._proposer.offers(lost)
        self.cards = [self._form_card(report, n) for n, report in enumerate(inspection.forms)]
        for selector in self._offers:
            if isinstance(selector, str) and (node := page.document.tree.css_first(selector)):
                form = Form(as_form(node, page.document), page.schemas)
                self.cards.append(
                    self._form_card(FormReport(form, Hazards(form), None, None), selector)
                )
        self.cards += [self._card(tool, None, None) for tool in inspection.executors]
        dealt_with = {each.finding for card in self.cards for each in card.advice}
        mended = {offer.mended for offer in self._offers.values()}
        self.advice = [
            self._advice(finding, self._rule_named(finding.rule))
            for finding in self._findings
            if finding not in dealt_with
            and not (finding.code == "no-match" and finding.rule in mended)
        ]

    def _inspect(self, config: Config) -> tuple[Inspection, list[Finding]]:
        inspection = Inspection(StampedPage(self._built, config))
        missed = missed_by_the_server(StampedPage(self._served, config), inspection.page)
        for form in inspection.forms:
            if form.rule and form.rule.name in {finding.rule for finding in missed}:
                form.tool, form.findings = None, []
        page_report = inspection.report
        # A rule for every page meets pages without its form, and that is no fault.
        page_report.unmatched = [rule for rule in page_report.unmatched if rule.paths]
        report = Report(config, [page_report], missed)
        here = {None, *(rule.name for rule in inspection.page.rules)}
        here |= {tool.name for tool in inspection.tools}
        findings = [each for each in report.findings if each.rule in here] + page_report.findings
        return inspection, [each for each in findings if each.code not in _SHOWN_BY_THE_CARDS]

    def _form_card(self, report: FormReport, which: int | str) -> Card:
        form, button = report.form, report.hazards.sending_button
        seen = [
            each
            for each in form.fields
            if "data-webmcp-unseen" not in each.control.attributes
            and not report.hazards.is_out_of_view(each.control)
        ]
        by_name = {each.control.get("name") or each.wording: each for each in reversed(seen)}
        labels = [each.wording[:40] or name for name, each in reversed(by_name.items()) if name]
        disabled = (each for each in form.controls if each.get("type") == "submit")
        said = caption(button) if (button := button or next(disabled, None)) else ""
        card = self._card(report.tool, report.rule, report)
        is_search = form.is_plainly_a_search and not (
            form.heading and not form.is_headed_by_the_page
        )
        card.heading = (
            "Search" * is_search
            or form.heading
            or said
            or next(iter(labels), "")
            or "A form without words"
        )
        card.place, card.button = form.element.get("data-webmcp-form"), said
        card.fields = ", ".join(labels[:_MOST_FIELDS])
        card.fields += f" and {len(labels) - _MOST_FIELDS} more" * (len(labels) > _MOST_FIELDS)
        card.selector = which if isinstance(which, str) else ""
        card.offer = card.offer if report.rule else self._offers.get(which, card.offer)
        return card

    def _card(self, tool: Tool | None, rule: FormRule | None, report: FormReport | None) -> Card:
        name = rule.name if rule else tool and tool.name
        own = [each for each in self._findings if name and each.rule == name]
        findings = dict.fromkeys([*(report.findings if report else ()), *own])
        advice = [self._advice(finding, rule, report) for finding in findings]
        # Findings that one change clears stand together, so that it is shown once.
        order = list(dict.fromkeys(each.mend for each in advice))
        return Card(
            heading=(rule and rule.title) or name or "",
            tool=tool,
            advice=sorted(advice, key=lambda each: order.index(each.mend)),
            rule=toml_of(self._mender.as_written(rule)[1]) if rule else "",
            tags=self._tags.get(rule.name, []) if rule else [],
        )

    def _advice(
        self, finding: Finding, rule: FormRule | None, report: FormReport | None = None
    ) -> Advice:
        if finding.code == "duplicate-match" and rule and report:
            return Advice(
                finding, self._proposer.narrowed(rule, self._page.forms.index(report.form))
            )
        return Advice(finding, self._mender.for_finding(finding, rule, report, self._page.path))

    def _rule_named(self, name: str | None) -> FormRule | None:
        return next((rule for rule in self._page.rules if rule.name == name), None)
