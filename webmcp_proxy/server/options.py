"""What the command line decides, and a reload cannot change."""

from dataclasses import dataclass
from pathlib import Path

from webmcp_proxy.config import Config, load_config


@dataclass(frozen=True, slots=True)
class ServerOptions:
    host: str = "127.0.0.1"  # Or "unix:PATH".
    port: int = 8080
    workers: int = 1
    access_log: bool = True
    log_format: str = "text"
    metrics_host: str | None = None
    metrics_port: int | None = None
    config_file: Path | None = None  # Or a folder. Watched for changes, also before it exists.
    origin: str | None = None  # Takes the place of the file's.
    rest_seconds: float = 0  # How long a file that was written in place must stay unchanged.

    @property
    def socket_path(self) -> str | None:
        return self.host.removeprefix("unix:") if self.host.startswith("unix:") else None

    def load_config(self, file: Path) -> Config:
        return load_config(file, origin=self.origin)
