"""Putting saved configs into effect. It runs in a thread, since a disk may be slow."""

import logging
import signal
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from webmcp_proxy.config import Config, ConfigError
from webmcp_proxy.config.errors import Problem
from webmcp_proxy.config.folder import (
    ONLY_SITE,
    PROCESS,
    SiteConfigs,
    file_of,
    folder_findings,
    host_conflicts,
    load_member,
    site_names,
)
from webmcp_proxy.server.file_changes import FileChanges, Version
from webmcp_proxy.server.logs import about_site, log_finding
from webmcp_proxy.server.metrics import Metrics
from webmcp_proxy.server.options import ServerOptions
from webmcp_proxy.server.self_reference import refuse_own_address

log = logging.getLogger("webmcp_proxy")

_POLL_SECONDS = 0.2
_FIRST_RETRY, _SLOWEST_RETRY = 0.5, 10
# While files come back into an emptied folder, a site may miss its file for this many seconds.
_REFILL_SECONDS = 60

# Puts a fleet into effect, and gives the sites that had to stay as they were.
Apply = Callable[[SiteConfigs], dict[str, Exception]]


@dataclass
class _Followed:
    """A site's file, and how the last attempt to load it went."""

    file: Path
    sources: set[Path]
    versions: dict[Path, Version | None] | None = None  # Unknown for a config that we were handed.
    problems: Sequence[Problem] = ()
    retry_after: float = 0  # The cause may pass, as a lack of file descriptors does.
    retry_at: float = float("inf")
    blocked: Config | None = None  # A sound config that claims another site's host.


class Reloader:
    def __init__(
        self,
        fleet: SiteConfigs,
        options: ServerOptions,
        apply: Apply,
        metrics: Metrics | None,
        *,
        reports: bool,
    ) -> None:
        """Every process reloads, but only the one that `reports` logs and counts it."""
        self.fleet, self._options, self._apply = fleet, options, apply
        self._metrics, self._reports = metrics if reports else None, reports
        self.is_requested = False
        self._has_lost_folder, self._refills_until = False, 0.0
        self._path = options.config_file or Path()
        self._changes = FileChanges(options.rest_seconds)
        self._followed = {name: self._follow(name) for name in (*fleet.configs, *fleet.refused)}
        for name, config in fleet.configs.items():
            self._report_config(name, config)
        for name, problems in fleet.refused.items():
            self._followed[name].problems = problems
            self._report_refusal(name, problems)

    def start(self) -> None:
        is_a_pipe = self._path.is_fifo() or self._path.is_char_device()  # It cannot be read twice.
        if self._options.config_file and not is_a_pipe:
            threading.Thread(target=self._run, name="reloader", daemon=True).start()

    def on_sighup(self, handler: Callable[[], object] = lambda: None) -> None:
        def request(*_: object) -> None:
            self.is_requested = True
            handler()

        if self._options.config_file and hasattr(signal, "SIGHUP"):
            signal.signal(signal.SIGHUP, request)

    def _run(self) -> None:
        while True:
            try:
                self.poll()
            except Exception:
                log.exception("reloading failed")
                time.sleep(_SLOWEST_RETRY)
            time.sleep(_POLL_SECONDS)

    def poll(self) -> None:
        names = self._names_in_folder() if self.fleet.is_folder else {ONLY_SITE}
        if not names:
            return
        if is_requested := self.is_requested:
            self.is_requested, self._refills_until = False, 0
        for name in names - self._followed.keys():
            self._followed[name] = self._follow(name)
        files = {file for followed in self._followed.values() for file in followed.sources}
        self._changes.keep_only(files)
        self._changes.look(files)
        loaded: dict[str, Config | None] = {}
        is_refilling = time.monotonic() < self._refills_until
        for name, followed in self._followed.items():
            if is_refilling and self._changes.versions[followed.file] is None:
                continue
            if name not in names:
                if is_requested or self._changes.is_finished(followed.file):
                    loaded[name] = None
            elif (is_requested or self._is_due(followed)) and (
                config := self._load(name, followed, is_requested)
            ):
                loaded[name] = config
        if loaded:
            self._put_into_effect(loaded)

    def _names_in_folder(self) -> set[str]:
        """Empty if the folder has no site or cannot be listed. A lost mount looks like that."""
        try:
            names, reason = site_names(self._path), "holds no site"
        except OSError as error:
            names, reason = [], f"cannot be read: {error.strerror}"
        if not names:
            self._refills_until = time.monotonic() + _REFILL_SECONDS
            if not self._has_lost_folder:
                self._report_refusal(PROCESS, [Problem(str(self._path), None, reason)])
        elif self._has_lost_folder and self._metrics:
            self._metrics.reloaded(PROCESS, succeeded=not self._followed[PROCESS].problems)
        self._has_lost_folder = not names
        return {PROCESS, *names} if names else set()

    def _follow(self, name: str) -> _Followed:
        file = self._path if name == ONLY_SITE else file_of(self._path, name)
        config = self.fleet.configs.get(name)
        followed = _Followed(file, {file, *(config.sources if config else ())})
        if config and not config.sources:
            followed.versions = {file: None}  # It runs on defaults until the file appears.
        return followed

    def _versions(self, followed: _Followed) -> dict[Path, Version | None]:
        return {file: self._changes.versions[file] for file in followed.sources}

    def _is_due(self, followed: _Followed) -> bool:
        if self._versions(followed) == followed.versions and time.monotonic() < followed.retry_at:
            return False
        return all(map(self._changes.is_finished, followed.sources))

    def _load(self, name: str, followed: _Followed, is_requested: bool) -> Config | None:
        """The config, if there is one to put into effect."""
        is_new_save = followed.versions not in (None, self._versions(followed))
        config, problems = self._read(name, followed.file)
        if config:
            followed.sources = {followed.file, *config.sources}
        else:
            followed.sources |= {Path(problem.file).absolute() for problem in problems}
        # It may have been written while we read, or name a further file that still is.
        self._changes.look(followed.sources)
        if not is_requested and not all(map(self._changes.is_finished, followed.sources)):
            followed.retry_at = 0
            return None
        followed.versions, followed.blocked = self._versions(followed), None
        if config is None:
            self._refuse(name, problems, is_news=is_requested or is_new_save)
            return None
        followed.retry_after, followed.retry_at = 0, float("inf")
        if time.monotonic() < self._refills_until and is_new_save:
            self._refills_until = time.monotonic() + _REFILL_SECONDS  # The copy is still under way.
        # Kubernetes replaces every file of a folder when one changes.
        may_skip = not (is_requested or followed.problems or (is_new_save and name == ONLY_SITE))
        return None if may_skip and _is_same(config, self.fleet.configs.get(name)) else config

    def _read(self, name: str, file: Path) -> tuple[Config | None, Sequence[Problem]]:
        try:
            if name == ONLY_SITE:
                config = self._options.load_config(file)
            else:
                config = load_member(self._path, name)
            if name != PROCESS:
                refuse_own_address(config, self._options)
            return config, ()
        except ConfigError as error:
            return None, error.problems
        except Exception as error:  # Whatever is saved, the site must stay up.
            return None, [Problem(str(file), None, repr(error))]

    def _put_into_effect(self, loaded: dict[str, Config | None]) -> None:
        """None removes a site. All changes come at once, so a host can move between files."""
        old = self.fleet
        changes = {name: f.blocked for name, f in self._followed.items() if f.blocked} | loaded
        configs = self._without_conflicts(changes, is_news=loaded.__contains__)
        unavailable = {name: old.unavailable[name] for name in old.unavailable.keys() - changes}
        fleet = SiteConfigs(configs, {name: old.refused[name] for name in unavailable}, unavailable)
        for name, error in self._apply(fleet).items():
            self._refuse(name, [Problem(str(self._followed[name].file), None, repr(error))], False)
            changes.pop(name, None)
            configs.pop(name)
            configs |= {name: old.configs[name]} if name in old.configs else {}
        self.fleet = fleet
        for name, config in changes.items():
            if config is None:
                del self._followed[name]
            else:
                self._followed[name].problems, self._followed[name].blocked = (), None
            self._report_change(name, config)

    def _without_conflicts(
        self, changes: dict[str, Config | None], is_news: Callable[[str], bool]
    ) -> dict[str, Config]:
        """Takes those out of `changes` that claim another's host, and gives what is left."""
        while True:
            configs = {name: c for name, c in (self.fleet.configs | changes).items() if c}
            conflicts: dict[str, list[Problem]] = {}
            for name, problem in host_conflicts(configs, self.fleet.configs):
                conflicts.setdefault(name, []).append(problem)
            if not conflicts.keys() & changes.keys():
                return configs
            for name, problems in conflicts.items():
                self._followed[name].blocked = changes.pop(name)
                self._followed[name].problems = problems
                if is_news(name):
                    self._report_refusal(name, problems)

    def _refuse(self, name: str, problems: Sequence[Problem], is_news: bool) -> None:
        followed = self._followed[name]
        is_news = is_news or tuple(problems) != tuple(followed.problems)
        followed.problems = problems
        followed.retry_after = min(2 * followed.retry_after, _SLOWEST_RETRY) or _FIRST_RETRY
        if is_news:
            followed.retry_after = _FIRST_RETRY
            self._report_refusal(name, problems)
        followed.retry_at = time.monotonic() + followed.retry_after

    def _report_refusal(self, name: str, problems: Sequence[Problem]) -> None:
        if self._metrics:
            self._metrics.reloaded(name, succeeded=False)
        has_old_rules = name in self.fleet.configs
        what = "reload refused, the old rules stay" if has_old_rules else "site not served"
        with about_site(name):
            for problem in problems if self._reports else ():
                log.error("%s: %s", what, problem)

    def _report_change(self, name: str, config: Config | None) -> None:
        if self._metrics and config:
            self._metrics.reloaded(name, succeeded=True)
        elif self._metrics:
            self._metrics.forget(name)
        if config:
            self._report_config(name, config)
        with about_site(name):
            if self._reports and config:
                log.info("config reloaded: %d rule(s), hash %s", len(config.forms), config.digest)
            elif self._reports:
                log.info("site removed")

    def _report_config(self, name: str, config: Config) -> None:
        if self._metrics:
            self._metrics.configured(name, config)
        if self._reports and name != ONLY_SITE:
            with about_site(name):
                for finding in folder_findings(name, config, self.fleet.process):
                    log_finding(finding)


def _is_same(new: Config, old: Config | None) -> bool:
    def settings(config: Config) -> object:
        return config.model_dump(), config.webmcp_landing.html, config.file_findings

    return old is not None and settings(new) == settings(old)
