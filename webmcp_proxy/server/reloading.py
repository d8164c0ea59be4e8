"""Putting a saved config into effect."""

import logging
import signal
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from webmcp_proxy.config import Config, ConfigError
from webmcp_proxy.server.metrics import Metrics
from webmcp_proxy.server.options import ServerOptions
from webmcp_proxy.server.self_reference import check_no_loop

log = logging.getLogger("webmcp_proxy")

Fingerprint = tuple[tuple[int, ...] | None, ...]


class Reloader:
    """Polls, because file events miss symlink swaps, bind mounts and network file systems."""

    def __init__(
        self,
        config: Config,
        options: ServerOptions,
        apply: Callable[[Config], None],
        metrics: Metrics | None,
        *,
        reports: bool,
    ) -> None:
        """Every process reloads, but only the one that `reports` logs and counts it."""
        self.config, self._options, self._apply = config, options, apply
        self._metrics, self._reports = metrics if reports else None, reports
        self.is_requested = False
        self._seen = self._loaded = self._fingerprint()
        if file := options.config_file:
            with suppress(ConfigError):  # The file may have changed since it was first read.
                if (saved := options.load_config(file)).model_dump() != config.model_dump():
                    self._use(saved)
        if self._metrics:
            self._metrics.configured(self.config)

    def listen_for_sighup(self) -> None:
        if self._options.config_file and hasattr(signal, "SIGHUP"):
            signal.signal(signal.SIGHUP, lambda *_: setattr(self, "is_requested", True))

    def poll(self) -> None:
        if (file := self._options.config_file) is None:
            return
        before, self._seen = self._seen, self._fingerprint()
        # A file that is still being written is not read until it has rested for one poll.
        if self.is_requested or self._seen == before != self._loaded:
            self.is_requested = False
            self._loaded = self._seen
            problems = self._reload(file)
            if self._reports:
                self._report(problems)

    def _reload(self, file: Path) -> Sequence[object]:
        try:
            self._use(self._options.load_config(file))
        except ConfigError as error:
            return error.problems
        except Exception as error:  # Whatever is saved, the site must stay up.
            return [repr(error)]
        return []

    def _use(self, config: Config) -> None:
        check_no_loop(config, self._options)
        self._apply(config)
        self.config = config

    def _report(self, problems: Sequence[object]) -> None:
        if self._metrics:
            self._metrics.reloaded(None if problems else self.config)
        for problem in problems:
            log.error("reload refused, the old rules stay: %s", problem)
        if not problems:
            rules, digest = len(self.config.forms), self.config.digest
            log.info("config reloaded: %d rule(s), hash %s", rules, digest)

    def _fingerprint(self) -> Fingerprint:
        files = self.config.sources or [self._options.config_file]
        return tuple(_identity(file) for file in files if file)


def _identity(file: Path) -> tuple[int, ...] | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
