"""Checking one page after another, with Chromium if there is one."""

from collections.abc import Callable, Iterable, Iterator

from webmcp_proxy.authoring.browser import NoBrowser
from webmcp_proxy.authoring.browser.explaining import Explainer
from webmcp_proxy.authoring.checking.report import Inspection, PageReport
from webmcp_proxy.authoring.pages import Page, Unavailable
from webmcp_proxy.authoring.stamped import StampedPage, stamped_pages
from webmcp_proxy.config import Config


def page_reports(
    sources: Iterable[Page | Unavailable],
    config: Config,
    say: Callable[[str], None],
    *,
    runs_scripts: bool,
) -> Iterator[PageReport]:
    """Raises NoBrowser only if `runs_scripts`. Otherwise it says what it had to leave out."""
    with Explainer(config) as explainer:
        judge: Explainer | None = explainer
        comparer = None
        if runs_scripts:
            from webmcp_proxy.authoring.browser.hosting import Hosting  # It imports the server.
            from webmcp_proxy.authoring.checking.comparing import Comparer

            comparer = Comparer(explainer.browser, explainer.enter_context(Hosting(config)))

        def report_on(page: StampedPage) -> PageReport:
            nonlocal judge
            try:
                report = Inspection(page, judge).report
            except NoBrowser as error:
                if comparer:
                    raise
                say(f"The tools' parameters and buttons were not checked: {error}")
                judge = None
                report = Inspection(page).report
            if comparer:
                comparer.amend(report, page)
            return report

        for page in stamped_pages(sources, config, say):
            try:
                if isinstance(page, Unavailable):
                    raise page
                yield report_on(page)
            except Unavailable as error:
                say(str(error))
                yield PageReport.of_failure(error)
