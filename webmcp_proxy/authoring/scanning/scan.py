"""One run of `scan`: from its targets to the rules for their forms."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress

from webmcp_proxy.authoring.fetching import Fetcher
from webmcp_proxy.authoring.pages import Page, Unavailable
from webmcp_proxy.authoring.scanning.browsing import ScanBrowser
from webmcp_proxy.authoring.scanning.proposals import Survey
from webmcp_proxy.authoring.scanning.settings import NO_TRANSFORM_TABLE, origin_behind, origin_table
from webmcp_proxy.authoring.scanning.sightings import Sighting
from webmcp_proxy.authoring.stamped import StampedPage, stamped_pages
from webmcp_proxy.authoring.targets import read_targets
from webmcp_proxy.config import Config
from webmcp_proxy.urls import site_of


class Scan:
    def __init__(
        self, config: Config, reaching: Config, cookie: str, say: Callable[[str], None]
    ) -> None:
        """Forms that `config` covers get no rule. `reaching` says how to reach the origin."""
        self._config, self._reaching, self._cookie, self._say = config, reaching, cookie, say
        self._first_fetched: Page | None = None
        self.has_failed = self.has_built = self.has_met_no_transform = False

    def survey(
        self, targets: Sequence[str], path: str | None, *, crawl: bool, browser: bool | None
    ) -> Survey:
        """`browser` is None to use Chromium if it is there."""
        targets = self._at_public_address(targets)
        with ExitStack() as stack:
            fetcher = stack.enter_context(Fetcher(self._reaching, self._cookie))
            chromium = stack.enter_context(ScanBrowser(self._reaching, fetcher, self._say, browser))
            progress = self._say if crawl else None
            sources = read_targets(
                targets, self._reaching, path, progress, chromium.build, fetcher=fetcher
            )
            return Survey(self._config, self._pages(sources), chromium.prove, self._needs_login)

    def settings(self) -> str:
        """The tables of a new config, as TOML."""
        origin = origin_table(self._first_fetched, self._reaching.origin)
        return f"{origin}\n{NO_TRANSFORM_TABLE}" if self.has_met_no_transform else origin

    def _at_public_address(self, targets: Sequence[str]) -> Sequence[str]:
        """A site that knows the proxy's address leads there, where nothing may run yet."""
        private = site_of(targets[0])
        origin = None if self._reaching.origin else origin_behind(targets[0], self._cookie)
        if origin is None:
            return targets
        self._reaching = self._reaching.model_copy(update={"origin": origin})
        return [
            origin.base_url + target.removeprefix(private) if site_of(target) == private else target
            for target in targets
        ]

    def _pages(self, sources: Iterable[Page | Unavailable]) -> Iterator[StampedPage]:
        for page in stamped_pages(sources, self._config, self._say, as_served=False):
            # The page for a missing address is one of the site's templates, if it has forms.
            if isinstance(page, StampedPage) and page.source.is_error:
                status = page.source.context.status
                if status != 404 or not page.forms:
                    page = Unavailable(page.source.name, f"answered with status {status}")
            if isinstance(page, Unavailable):
                self._say(str(page))
                self.has_failed = True
                continue
            if page.source.is_fetched:
                self._first_fetched = self._first_fetched or page.source
            self.has_built |= page.source.as_served is not None
            self.has_met_no_transform |= page.source.skipped == "no-transform"
            yield page

    def _needs_login(self, form: Sighting, selector: str) -> bool:
        """True in doubt too, as for a form that a script builds, so no private page is listed."""
        if not form.source.cookie:
            return False
        with Fetcher(self._reaching) as stranger, suppress(Unavailable):
            page = stranger.get(form.page, follow=lambda _: False, only_html=True)
            return page.is_error or not StampedPage(page, Config()).document.tree.css(selector)
        return True
