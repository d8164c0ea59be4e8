"""The access log and the event log, both on stderr."""

import json
import logging
import sys
from datetime import UTC, datetime

from webmcp_proxy.findings import printable
from webmcp_proxy.proxy.exchange import Exchange, loggable_path

# Uvicorn's remark on how we abort a response. The cause has a line of its own.
_EXPECTED = ("ASGI callable returned without completing response.",)


def set_up_logging(log_format: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonFormatter() if log_format == "json" else _TextFormatter())
    handler.addFilter(lambda record: record.msg not in _EXPECTED)
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("webmcp_proxy").setLevel(logging.INFO)


def log_request(
    exchange: Exchange, status: int, size: int, seconds: float, log_format: str
) -> None:
    """Of the request, only the method and path are shown: the rest can hold secrets."""
    rewrite, failure = exchange.rewrite, exchange.failure
    path = loggable_path(exchange.target)
    outcome = {
        "stamped": list(rewrite.stamped) if rewrite else None,
        "skipped": exchange.skip_reason,
        "findings": sorted({finding.code for finding in rewrite.findings}) if rewrite else None,
        "cache": exchange.cache_outcome,
        "error": failure and failure.reason,
    }
    told = {key: value for key, value in outcome.items() if value}
    client, ms = exchange.client_address, round(seconds * 1000, 1)
    if log_format == "json":
        request = {"client": client, "method": exchange.method, "path": path, "status": status}
        line = json.dumps({"time": _now(), **request, "bytes": size, "ms": ms, **told})
    else:
        notes = (f" {k}={v if isinstance(v, str) else ','.join(v)}" for k, v in told.items())
        request_line = printable(f"{client.replace(' ', '')} {exchange.method} {path}")
        line = f"{_now()} {request_line} {status} {size}B {ms}ms{''.join(notes)}"
    sys.stderr.write(line + "\n")  # One write, so that workers' lines do not interleave.


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


class _TextFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return f"{_now()} {record.levelname} {super().format(record)}"


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        level = record.levelname.lower()
        return json.dumps({"time": _now(), "level": level, "message": super().format(record)})
