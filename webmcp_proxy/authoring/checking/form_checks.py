"""What the checks of a form's fields and of its sending have in common."""

from collections.abc import Iterable

from webmcp_proxy.authoring.checking import fixes
from webmcp_proxy.authoring.checking.tools import CheckedTool, FormReport
from webmcp_proxy.authoring.stamped import StampedPage

_MOST_NAMES = 8


class FormChecks:
    def __init__(self, report: FormReport, tool: CheckedTool, page: StampedPage) -> None:
        self.form, self.rule, self.explanation = report.form, report.rule, report.explanation
        self.tool, self.page, self.report = tool, page, report.report
        self.is_attribute_tool = tool.mode == "attributes"
        # The advice, and the fix, by which our script comes to stand behind the form.
        self.use_auto = _way_to_auto(report, page)
        self.to_auto = (
            () if report.is_named_by_hand else fixes.switch_to_auto(self.rule, page.config)
        )


def _way_to_auto(report: FormReport, page: StampedPage) -> str:
    if report.is_named_by_hand:
        return "take toolname off the form in the page, and give it a rule"
    if not page.config.injection.script:
        return 'set script = true under [injection], and mode = "auto"'
    if report.rule and report.rule.mode == "auto":
        return "let our script run on the page"
    return 'set mode = "auto"'


def quoted(names: Iterable[str]) -> str:
    listed = [f'"{name[:60]}"' for name in names]
    shown = ", ".join(listed[:_MOST_NAMES])
    return f"{shown} and {len(listed) - _MOST_NAMES} more" if len(listed) > _MOST_NAMES else shown
