"""What the command line decides, and a reload cannot change."""

from dataclasses import dataclass
from pathlib import Path

from webmcp_proxy.config import Config, load_config


@dataclass(frozen=True, slots=True)
class ServerOptions:
    host: str = "127.0.0.1"  # A Unix socket is given as "unix:PATH".
    port: int = 8080
    workers: int = 1
    access_log: bool = True
    log_format: str = "text"
    metrics_host: str | None = None
    metrics_port: int | None = None
    config_file: Path | None = None  # This file or folder is watched, even before it exists.
    origin: str | None = None  # This replaces the config's origin.base_url.
    rest_seconds: float = 0  # How long a file that was written in place must stay unchanged.

    @property
    def socket_path(self) -> str | None:
        return self.host.removeprefix("unix:") if self.host.startswith("unix:") else None

    def load_config(self, file: Path) -> Config:
        return load_config(file, origin=self.origin)
