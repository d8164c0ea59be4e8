"""What the inspector shows of a page."""

import json
import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from webmcp_proxy.authoring.changes import changed_tags
from webmcp_proxy.authoring.checking.report import Inspection, Report
from webmcp_proxy.authoring.checking.tools import FormReport, Tool
from webmcp_proxy.authoring.scanning.proposals import Survey
from webmcp_proxy.authoring.scanning.sightings import Sighting
from webmcp_proxy.authoring.scanning.writing import rule_text, toml_of
from webmcp_proxy.authoring.stamped import StampedPage
from webmcp_proxy.findings import Finding

# A field's value may be a token or a password, and so may a query or a data attribute.
_ATTRIBUTE = re.compile(r"""([^\s"'<>/=]+)\s*=\s*("[^"]*"|'[^']*'|[^\s>]*)""")
_HARMLESS = re.compile(
    r"id|class|name|type|method|role|action|src|href|rel|placeholder|autocomplete|enctype|title"
    r"|(min|max)(length)?|step|size|rows|cols|pattern|required|aria-.*|tool.*",
    re.IGNORECASE,
)
_ADDRESSES = ("action", "src", "href")
_SAMPLES = {"number": 1, "integer": 1, "boolean": False, "array": []}


class Tag(NamedTuple):
    """A changed tag, split around what was inserted."""

    line: int
    before: str
    inserted: str
    after: str


@dataclass
class Card:
    """One form, or one of the [[tools]]."""

    title: str
    kind: str
    tool: Tool | None
    findings: list[Finding] = field(default_factory=list)
    rule: str = ""  # As TOML.
    tags: list[Tag] = field(default_factory=list)
    proposal: str = ""  # As TOML.
    refusal: str = ""

    @property
    def schema(self) -> str:
        return _pretty(self.tool.input_schema) if self.tool else ""

    @property
    def sample(self) -> str:
        """An input to start from: the required parameters, or else the first."""
        schema = self.tool.input_schema if self.tool else {}
        properties = schema.get("properties", {})
        names = schema.get("required") or list(properties)[:1]
        return _pretty({name: _sample_of(properties.get(name, {})) for name in names})


class PageView:
    def __init__(self, page: StampedPage) -> None:
        inspection = Inspection(page)
        page_report = inspection.report
        report = Report(page.config, [page_report])
        self._survey = Survey(page.config, [page])
        self._tags = {
            change.offset: _tag(change.line, change.before, change.after)
            for change in changed_tags(page.source, page.stamping.insertions)
            if change.before
        }
        self._findings = [
            finding
            for finding in report.findings + page_report.findings
            if finding.code != "form-without-tool"
        ]
        pairs = zip(inspection.forms, self._survey.sightings, strict=False)
        self.cards = [self._card(form, sighting) for form, sighting in pairs]
        self.cards += [Card("[[tools]]", "", tool) for tool in inspection.executors]
        in_cards = {finding for card in self.cards for finding in card.findings}
        self.findings = [finding for finding in self._findings if finding not in in_cards]
        self.tool_count, self.form_count = len(page_report.tools), len(page.forms)
        self.severities = report.severities

    def _card(self, report: FormReport, sighting: Sighting) -> Card:
        element, rule = report.form.element, report.rule
        offsets = sorted(each.offset for each in (element, *element.controls))
        about_rule = [finding for finding in self._findings if rule and finding.rule == rule.name]
        proposal = self._survey.proposal_for.get(sighting)
        return Card(
            title=report.form.nickname,
            kind=sighting.kind.replace("_", " "),
            tool=report.tool,
            findings=list(dict.fromkeys(report.findings + about_rule)),
            rule=toml_of(rule.model_dump(mode="json", exclude_defaults=True)) if rule else "",
            tags=[self._tags[offset] for offset in offsets if offset in self._tags],
            proposal=rule_text(proposal) if proposal else "",
            refusal="" if sighting.tool else self._survey.refusals.get(sighting, ""),
        )


def _tag(line: int, before: str, after: str) -> Tag:
    name = re.split(r"[\s/>]", before, maxsplit=1)[0]
    rest = before[len(name) :]
    inserted = after[len(name) :].removesuffix(rest)
    return Tag(line, name, inserted, _ATTRIBUTE.sub(_without_secret, rest))


def _without_secret(attribute: re.Match[str]) -> str:
    name, value = attribute.groups()
    if name.lower() in _ADDRESSES and (query := re.search(r"[?;]", value)):
        return f'{name}="{value[: query.end()].lstrip(chr(34) + chr(39))}…"'
    return attribute[0] if _HARMLESS.fullmatch(name) or value in ('""', "''") else f'{name}="…"'


def _sample_of(schema: dict[str, Any]) -> object:
    return next(filter(None, schema.get("enum", ())), _SAMPLES.get(schema.get("type", ""), ""))


def _pretty(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)
