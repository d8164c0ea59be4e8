"""Putting a saved config into effect."""

import logging
from contextlib import suppress
from pathlib import Path

from webmcp_proxy.app import Proxy
from webmcp_proxy.config import ConfigError
from webmcp_proxy.server.loops import check_no_loop
from webmcp_proxy.server.metrics import Metrics
from webmcp_proxy.server.options import ServerOptions

log = logging.getLogger("webmcp_proxy")

Fingerprint = tuple[tuple[int, ...] | None, ...]


class Reloader:
    """Polls, because file events miss symlink swaps, bind mounts and network file systems."""

    def __init__(
        self, file: Path, proxy: Proxy, options: ServerOptions, metrics: Metrics | None
    ) -> None:
        self._file, self._proxy, self._options, self._metrics = file, proxy, options, metrics
        self.is_requested = False
        self._seen = self._loaded = self._fingerprint()
        # The file may have changed since the parent process read it.
        with suppress(ConfigError):
            if (config := options.load_config(file)).model_dump() != proxy.config.model_dump():
                proxy.reconfigure(config)

    def poll(self) -> None:
        before, self._seen = self._seen, self._fingerprint()
        # A file that is still being written is not read until it has rested for one poll.
        if self.is_requested or self._seen == before != self._loaded:
            self.is_requested = False
            self._loaded = self._seen
            succeeded = self._reload()
            if self._metrics:
                self._metrics.configured(self._proxy.config)
                self._metrics.reloaded(succeeded)

    def _reload(self) -> bool:
        try:
            config = self._options.load_config(self._file)
            check_no_loop(config, self._options)
            self._proxy.reconfigure(config)
        except ConfigError as error:
            for problem in error.problems:
                log.error("reload refused, the old rules stay: %s", problem)
            return False
        log.info("config reloaded: %d rule(s), hash %s", len(config.forms), config.digest)
        return True

    def _fingerprint(self) -> Fingerprint:
        return tuple(map(_identity, self._proxy.config.sources or [self._file]))


def _identity(file: Path) -> tuple[int, ...] | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
